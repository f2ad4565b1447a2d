"""The flat structure that edits are generated from: brackets, operands and operator chains.

It ignores precedence, since misplaced brackets are among the faults to repair, and it accepts any
token sequence in either language. For Octave's syntax tree, see `octave_parser.py`.
"""

import keyword
import re
from collections import Counter
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby
from typing import ClassVar

from mlclass._core.source.lexer import (
    OCTAVE_KEYWORDS,
    Language,
    Token,
    TokenKind,
    get_line_number,
    tokenize,
)

BINARY_OPERATORS = {"+", "-", "*", "/", "//", "%", "@", "**", "^", ".*", "./", ".^", "\\"}
BINARY_OPERATORS |= {"==", "<", ">", "<=", ">="}
ASSIGNMENT_OPERATORS = {"=", "+=", "-=", "*=", "/="}
_SIZE_QUERY = re.compile(r"\b(?:len|length|size|numel|rows|columns)\((\w+)|(\w+)\.(?:shape|size)\b")
_KEYWORD_ARGUMENT = re.compile(r"[(,] *(\w+)=(?!=)")
_RESERVED_WORDS = frozendict({
    Language.PYTHON: frozenset(keyword.kwlist) - {"True", "False", "None"},
    Language.OCTAVE: OCTAVE_KEYWORDS - {"end"},  # which is an operand in an index
})  # fmt: skip
# A statement that begins with one of these computes nothing.
_NON_COMPUTING = {"def", "function", "import", "from", "@", "assert", "raise", "global", "end"}
_OUTPUT_WORDS = {"print", "printf", "fprintf", "disp", "plt"}

type Item = Token | Group


@dataclass(frozen=True, eq=False)
class Group:
    """A pair of brackets and its contents, or a whole statement."""

    text: str  # the opening bracket, or "" for a statement
    start: int
    end: int
    items: tuple[Item, ...]
    kind: ClassVar[str] = "group"

    def split_at_commas(self) -> list[tuple[int, int]]:
        """Return the (start, end) of each non-empty part between its commas."""
        runs = groupby(self.items, lambda item: item.text == ",")
        parts = [list(items) for is_comma, items in runs if not is_comma]
        return [(part[0].start, part[-1].end) for part in parts]


@dataclass(frozen=True, eq=False)
class Operand:
    """A name, literal or bracket, with the attributes, calls and indices that follow it."""

    items: tuple[Item, ...]
    sign: Item | None  # a unary minus, which lies before `start`
    is_target: bool  # of an assignment or a loop

    @property
    def start(self) -> int:
        return self.items[0].start

    @property
    def end(self) -> int:
        return self.items[-1].end


@dataclass(frozen=True, eq=False)
class Chain:
    """Operands joined by binary operators of any precedence, directly inside `group`."""

    operands: tuple[Operand, ...]
    operators: tuple[Item, ...]
    group: Group

    @property
    def start(self) -> int:
        return (self.operands[0].sign or self.operands[0]).start

    @property
    def end(self) -> int:
        return self.operands[-1].end


class Outline:
    """The outline of `text`. With `lines`, only the statements on those lines are editable.

    `scalars` are the variables that are known to hold no array. A statement that prints or plots is
    editable only if `edits_outputs`.
    """

    def __init__(
        self,
        text: str,
        language: Language,
        lines: Collection[int] | None = None,
        scalars: Collection[str] = (),
        edits_outputs: bool = False,
    ) -> None:
        self.text, self.language, self.lines, self.scalars = text, language, lines, scalars
        self.fixed_words = _NON_COMPUTING if edits_outputs else _NON_COMPUTING | _OUTPUT_WORDS
        self.is_octave = language is Language.OCTAVE
        self.tokens = tokenize(text, language)
        self.statements = list(self._group_statements())

    def get_text(self, part: Item | Operand | Chain) -> str:
        """Return the source of `part`."""
        return self.text[part.start : part.end]

    @cached_property
    def editable_statements(self) -> list[Group]:
        """The statements that compute something, and that span one of `lines` if it is set."""
        return [
            statement
            for statement in self.statements
            if statement.items[0].text not in self.fixed_words
            and statement.items[0].kind != TokenKind.STRING
            and (self.lines is None or self._spans_any_line(statement, self.lines))
        ]

    @cached_property
    def groups(self) -> list[Group]:
        """The editable statements and all the brackets in them, breadth first."""
        queue = list(self.editable_statements)
        for group in queue:  # grows
            queue += [item for item in group.items if isinstance(item, Group)]
        return queue

    @cached_property
    def chains(self) -> list[Chain]:
        return [chain for group in self.groups for chain in self._find_chains(group)]

    @cached_property
    def operands(self) -> list[Operand]:
        return [operand for chain in self.chains for operand in chain.operands]

    @cached_property
    def variables(self) -> dict[str, int]:
        """Each parameter and assigned name, with the offset from which it has a value."""
        offsets: dict[str, int] = {}
        for statement in self.statements:
            for item in _find_bound_items(statement):
                if item.kind == TokenKind.NAME and item.text not in _RESERVED_WORDS[self.language]:
                    offsets.setdefault(item.text, statement.end)
        return offsets

    @cached_property
    def unused_variables(self) -> set[str]:
        """The variables whose value is never read. A query of the size is not a read."""
        counts = Counter(token.text for token in self.tokens)
        counts.subtract("".join(groups) for groups in _SIZE_QUERY.findall(self.text))
        for statement in self.statements[1:]:  # nor is the name of a keyword argument
            counts.subtract(_KEYWORD_ARGUMENT.findall(self.get_text(statement)))
        return {name for name in self.variables if counts[name] <= 1} - {"_", "self"}

    @cached_property
    def unassigned_names(self) -> list[str]:
        """The names that are read, or declared as Octave outputs, but never assigned."""
        items = [
            operand.items[0]
            for operand in self.operands
            if all(item.text != "(" for item in operand.items[1:3])
        ]
        for statement in self.statements:
            if len(statement.items) > 3 and statement.items[0].text == "function":
                outputs = statement.items[1]
                items += outputs.items if isinstance(outputs, Group) else [outputs]
        names = dict.fromkeys(item.text for item in items if item.kind == TokenKind.NAME)
        return [name for name in names if name not in {*self.variables, "np", "self", "end"}]

    def is_scalar(self, operand: Operand) -> bool:
        """Return whether `operand` consists of numbers and `scalars`."""
        tokens = (token for token in self.tokens if operand.start <= token.start < operand.end)
        return all(token.text in self.scalars for token in tokens if token.kind is TokenKind.NAME)

    def _spans_any_line(self, statement: Group, lines: Collection[int]) -> bool:
        first, last = (get_line_number(self.text, end) for end in (statement.start, statement.end))
        return any(first <= line <= last for line in lines)

    def _group_statements(self) -> Iterator[Group]:
        """Yield each statement. A bracket that is never closed extends to the end of the text."""
        stack: list[list[Item]] = [[]]  # each inner list begins with its opening bracket

        def close_bracket(closing: Token | None) -> None:
            opening, *items = stack.pop()
            end = (closing or opening).end
            stack[-1].append(Group(opening.text, opening.start, end, tuple(items)))

        for token in self.tokens:
            if token.text in ("\n", ";") and len(stack) == 1:
                if items := tuple(stack[0]):
                    yield Group("", items[0].start, items[-1].end, items)
                stack = [[]]
            elif token.text in (")", "]", "}") and len(stack) > 1:
                close_bracket(token)
            elif token.text in ("(", "[", "{"):
                stack.append([token])
            elif token.kind is not TokenKind.NEWLINE or self.is_octave:
                stack[-1].append(token)
        while len(stack) > 1:
            close_bracket(None)
        if items := tuple(stack[0]):
            yield Group("", items[0].start, self.tokens[-1].end, items)

    def _find_chains(self, group: Group) -> Iterator[Chain]:
        items = group.items
        target_count = 0 if group.text else _find_index(items, {*ASSIGNMENT_OPERATORS, "in"})
        operands: list[Operand] = []
        operators: list[Item] = []
        index = 0
        while index < len(items):
            sign = items[index] if items[index].text == "-" else None
            start = index + 1 if sign else index
            end = self._find_operand_end(group, start)
            following = items[end].text if end < len(items) else ""
            is_keyword_argument = group.text and following == "="
            if end > start and not is_keyword_argument:
                operands.append(Operand(items[start:end], sign, index < target_count))
                if following in BINARY_OPERATORS:
                    operators.append(items[end])
                    index = end + 1
                    continue
            if operands:
                yield Chain(tuple(operands), tuple(operators[: len(operands) - 1]), group)
            operands, operators, index = [], [], max(end, index + 1)

    def _find_operand_end(self, group: Group, index: int) -> int:
        """Return the index after the operand at `group.items[index]`, or `index` if none starts."""
        items = group.items
        if index == len(items) or items[index].text in _RESERVED_WORDS[self.language]:
            return index
        if items[index].kind not in ("name", "number", "string", "group"):
            return index
        spaces_separate = self.is_octave and group.text in ("[", "{")
        while (index := index + 1) < len(items):
            item = items[index]
            starts_element = spaces_separate and items[index - 1].end < item.start
            if item.text == "." and index + 1 < len(items):
                index += 1
            elif item.kind not in ("group", "transpose") or starts_element:
                break
        return index


def _find_index(items: tuple[Item, ...], texts: set[str]) -> int:
    """Return the index of the first of `items` whose text is in `texts`, or 0 if there is none."""
    return next((index for index, item in enumerate(items) if item.text in texts), 0)


def _find_bound_items(statement: Group) -> Iterator[Item]:
    """Yield the parameters of a function header, or the assignment targets of `statement`."""
    if statement.items[0].text in ("def", "function"):
        brackets = (item for item in statement.items if isinstance(item, Group))
        yield from next((group.items for group in brackets if group.text == "("), ())
        return
    targets = statement.items[: _find_index(statement.items, {"=", "in"})]
    for previous, item in zip([None, *targets], targets, strict=False):
        is_index = previous and previous.kind == TokenKind.NAME and previous.end == item.start
        if isinstance(item, Group) and not is_index:
            yield from item.items
        elif not previous or previous.text != ".":
            yield item
