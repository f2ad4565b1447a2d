"""Static features of a .m file, from its tokens and parse tree."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import pairwise
from pathlib import Path

from mlclass._core.source.lexer import TokenKind, get_line_number, parse_number
from mlclass._core.source.octave_expressions import Expression, ExpressionKind
from mlclass._core.source.octave_parser import OctaveProgram, parse_octave_file
from mlclass.grader.discovery.static_features import StaticFeatures

# Tokens that occur in no unsolved template, and in almost every solution.
COMPUTATION_TOKEN = re.compile(
    r"\.?[-/\\^]=?|[<>]=?|==|\+=|\.\*|sum\w*|exp|log|mean|std|p?inv|max|min|fmin\w+|randn?|eye|svd"
)
OCTAVE_ONLY_TOKENS = {
    "endfor", "endfunction", "endif", "endwhile", "end_try_catch", "unwind_protect", "until",
    "columns", "rows", "printf", "sumsq", "!", "!=", "+=", "-=", "*=", "/=",
}  # fmt: skip


def extract_features(file: Path, callees: Sequence[Path]) -> StaticFeatures:
    """Return the features of `file`, together with `callees`, the learner's files that it calls."""
    program = parse_octave_file(file)
    tokens = [token for path in (file, *callees) for token in parse_octave_file(path).tokens]
    numbers = [parse_number(token.text) for token in tokens if token.kind is TokenKind.NUMBER]
    vectors = filter(None, map(_read_vector, _walk_expressions(program)))
    variables = _find_assigned_names(program)
    own_operations = frozenset(token.text for token in program.tokens) - variables
    return StaticFeatures(
        file.stem,
        file,
        frozenset(token.text for token in tokens if token.text.isidentifier()) - variables,
        (*(int(number) if number.is_integer() else number for number in numbers), *vectors),
        own_operations=own_operations,
        has_computation=any(map(COMPUTATION_TOKEN.fullmatch, own_operations)),
        ignores_parameter=_ignores_parameter(program),
        calls_learner_code=bool(callees),
        requires_course_signature=True,
    )


def has_empty_body(file: Path) -> bool:
    """Return whether `file` has only a function header, and optionally its `end`."""
    keywords = [statement.keyword for statement in parse_octave_file(file).statements]
    return keywords in (["function"], ["function", "end"], ["function", "endfunction"])


def get_header_line(file: Path) -> int:
    """Return the line of the first function header in `file`, or 1 if it has none."""
    program = parse_octave_file(file)
    headers = (statement for statement in program.statements if statement.keyword == "function")
    return next((get_line_number(program.text, header.start) for header in headers), 1)


def find_octave_only_syntax(file: Path) -> list[str]:
    """Return the keywords, functions and syntax in `file` that MATLAB would reject."""
    program = parse_octave_file(file)
    texts = {token.text for token in program.tokens} - _find_assigned_names(program)
    constructs = sorted(texts & OCTAVE_ONLY_TOKENS)
    if any(map(_is_chained_index, _walk_expressions(program))):
        constructs.append("chained indexing, as in f(x)(i)")
    return constructs


def _walk_expressions(program: OctaveProgram) -> Iterator[Expression]:
    """Yield every expression and subexpression of `program`."""
    for statement in program.statements:
        for root in statement.expressions:
            yield from root.walk()


def _read_vector(node: Expression) -> tuple[float, ...]:
    """Return the entries of `node` if it is a matrix of numbers, and otherwise ()."""
    rows = node.children if node.kind is ExpressionKind.MATRIX else ()
    entries = [entry for row in rows for entry in row.children]
    is_numeric = all(entry.kind is ExpressionKind.NUMBER for entry in entries)
    return tuple(parse_number(entry.text) for entry in entries) if is_numeric else ()


def _is_chained_index(node: Expression) -> bool:
    """Return whether `node` has the form `f(x)(i)` or `(x)(i)`."""
    is_index = node.kind is ExpressionKind.INDEX and node.text == "("
    return is_index and node.children[0].text == "("


def _find_assigned_names(program: OctaveProgram) -> set[str]:
    """Return the tokens before each `=`, which a syntax error does not hide."""
    return {name.text for name, following in pairwise(program.tokens) if following.text == "="}


def _ignores_parameter(program: OctaveProgram) -> bool:
    counts = Counter(token.text for token in program.tokens)
    parameters = program.functions[0].parameters if program.functions else ()
    return any(counts[name] == 1 for name in parameters if name != "~")
