"""The statement table: what each line reads and writes, and its enclosing blocks.

Both languages share one record, so the tracer can align a port with its original.
`python_statements.py` and `octave_statements.py` build the tables.
"""

import re
from collections.abc import Iterable, Set
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from mlclass._core.source.lexer import Language, Token, TokenKind, parse_number

# Spellings of one operation in the two languages, mapped to one term.
SYNONYMS = frozendict({
    **dict.fromkeys(["@", ".*", "dot", "matmul", "multiply"], "*"),
    **dict.fromkeys(["**", ".^", "power", "square", "sumsq"], "^"),
    **dict.fromkeys(["len", "length", "shape", "numel", "rows", "columns"], "size"),
    "./": "/",
    "argmax": "max",
    "argmin": "min",
    "argsort": "sort",
    "absolute": "abs",
    **dict.fromkeys(["loadtxt", "loadmat", "genfromtxt", "readcsv", "csvread", "dlmread"], "load"),
})  # fmt: skip
# Terms that two translations of one formula need not share.
STOP_TERMS = frozenset({
    *"()[]{},;:.=", "", "np", "numpy", "math", "linalg", "array", "asarray", "matrix", "ravel",
    "flatten", "item", "float", "double", "copy", "values", "axis", "return", "end", "none",
    "print", "fprintf", "printf", "disp", "format",
})  # fmt: skip
_COMPOUND_ASSIGNMENT = re.compile(r"(\.?[-+*/^@]+)=")

type Position = tuple[Path, int]  # a file and an absolute line, which are the same in every run


@dataclass(frozen=True, eq=False, kw_only=True)
class Statement:
    """A simple statement or a block header. Statements that share a line are merged into one."""

    file: Path
    absolute_line: int  # its first line, counted through all of a notebook's code cells
    cell: int | None = None
    line: int  # its first line as an editor shows it, so within the cell
    code: str = ""
    keyword: str = ""  # of the block that it opens or continues: "for", "if", "def" and so on
    jump: str | None = None  # "break", "continue" or "return"; `until` counts as "break"
    writes: tuple[str, ...] = ()  # assigned variables; for an Octave function header, its outputs
    modifies: frozenset[str] = frozenset()  # `writes`, and `a` in `a.append(x)` or `a++`
    # In source order. A field, attribute or string key has a leading dot. A function header
    # reads its name, then its parameters.
    reads: tuple[str, ...] = ()
    parameters: tuple[str, ...] = ()  # of a function header
    index_names: frozenset[str] = frozenset()  # the names in Python's subscripts
    terms: frozenset[str] = frozenset()  # normalised names, numbers and operators, outside strings
    parent: Statement | None = field(default=None, repr=False)  # an `elif` has its `if`

    @property
    def position(self) -> Position:
        return self.file, self.absolute_line

    @property
    def language(self) -> Language:
        return Language.from_suffix(self.file.suffix)

    @cached_property
    def is_loop(self) -> bool:
        return self.keyword in ("for", "parfor", "while", "do")

    @cached_property
    def is_conditional(self) -> bool:
        """Whether it evaluates a condition that selects the next statement."""
        return self.keyword in ("if", "elif", "elseif", "while", "until", "switch", "match")

    @property
    def is_function_header(self) -> bool:
        return self.keyword in ("def", "function")

    @cached_property
    def blocks(self) -> tuple[Statement, ...]:
        """The headers of its enclosing blocks within its function, innermost first."""
        if not self.parent or self.parent.is_function_header or self.parent.keyword == "class":
            return ()
        return self.parent, *self.parent.blocks

    @cached_property
    def loop(self) -> Statement | None:
        """The header of its innermost enclosing loop."""
        return next((block for block in self.blocks if block.is_loop), None)

    def __str__(self) -> str:
        return f"{self.file.name}{f', cell {self.cell}' if self.cell else ''}, line {self.line}"


type StatementTable = dict[int, Statement]  # each statement under every absolute line that it spans


def compute_dice_similarity(left: Set[object], right: Set[object]) -> float:
    """Return the Dice coefficient of two sets: 0 if disjoint, 1 if equal."""
    return 2 * len(left & right) / (len(left) + len(right)) if left or right else 1.0


def normalise_name(name: str) -> str:
    """Return `name` without underscores or case, so that `J_history` matches `jHistory`.

    A single letter keeps its case, since formulas distinguish X from x.
    """
    name = name.replace("_", "").replace("λ", "lambda")
    return name.lower() if len(name) > 1 else name


def normalise_terms(spellings: Iterable[str | float]) -> frozenset[str]:
    """Return the language-independent terms for `spellings`: names, operators and numbers."""
    return frozenset(map(_normalise_term, spellings)) - STOP_TERMS


def normalise_tokens(tokens: Iterable[Token]) -> frozenset[str]:
    """Return the terms for the names, numbers and operators among `tokens`."""
    return normalise_terms(
        parse_number(token.text) if token.kind is TokenKind.NUMBER else token.text
        for token in tokens
        if token.kind in (TokenKind.NAME, TokenKind.NUMBER, TokenKind.SYMBOL)
    )


def _normalise_term(spelling: str | float) -> str:
    if not isinstance(spelling, str):
        return f"{spelling:g}"
    compound = _COMPOUND_ASSIGNMENT.fullmatch(spelling)
    term = compound[1] if compound else normalise_name(spelling)
    return SYNONYMS.get(term, term)
