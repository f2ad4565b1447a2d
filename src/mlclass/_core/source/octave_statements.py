"""Build the statement table of a .m file from its parse tree."""

import bisect
import re
from collections.abc import Iterator
from pathlib import Path

from mlclass._core.source.lexer import OCTAVE_KEYWORDS, Token, TokenKind, parse_number
from mlclass._core.source.octave_expressions import Expression, ExpressionKind
from mlclass._core.source.octave_parser import (
    OctaveProgram,
    OctaveStatement,
    get_assignment_targets,
    parse_octave_file,
)
from mlclass._core.source.reader import replace_undecodable
from mlclass._core.source.statements import Statement, StatementTable, normalise_terms

_JUMPS = frozendict(
    {"break": "break", "until": "break", "continue": "continue", "return": "return"}
)
_KEYWORDS_WITHOUT_TERM = ("for", "parfor", "function", "else")
_STRING_KEY = re.compile(r"""["'](\w+)["']""")


def build_octave_table(file: Path) -> StatementTable:
    """Return the statement on each line of `file`. A line without code has an empty one."""
    program = parse_octave_file(file)
    table: StatementTable = {}
    merged_into: dict[OctaveStatement | None, Statement] = {}
    for lines, group in _group_by_line(program):
        statement = _merge_statements(
            group, program, file, lines[0], merged_into.get(group[0].parent)
        )
        merged_into |= dict.fromkeys(group, statement)
        table |= dict.fromkeys(lines, statement)
    return {
        line: table.get(line) or Statement(file=file, absolute_line=line, line=line)
        for line in range(1, program.text.count("\n") + 2)
    }


def _group_by_line(program: OctaveProgram) -> list[tuple[range, list[OctaveStatement]]]:
    """Return each run of statements that share lines, with the range of those lines."""
    line_starts = [0, *(match.end() for match in re.finditer("\n", program.text))]
    groups: list[tuple[range, list[OctaveStatement]]] = []
    for statement in program.statements:
        first_line = bisect.bisect(line_starts, statement.start)
        group = [statement]
        if groups and first_line in groups[-1][0]:
            lines, earlier = groups.pop()
            first_line, group = lines[0], [*earlier, statement]
        groups.append((range(first_line, bisect.bisect(line_starts, statement.end - 1) + 1), group))
    return groups


def _merge_statements(
    group: list[OctaveStatement],
    program: OctaveProgram,
    file: Path,
    line: int,
    parent: Statement | None,
) -> Statement:
    """Return the table entry for `group`, the statements that share `line`."""
    writes: list[str] = []
    reads: list[str] = []
    spellings: list[str | float] = []
    for statement in group:
        targets = list(_find_targets(statement))
        writes += [variable.text for variable, _, _ in targets]
        reads += [variable.text for variable, _, is_update in targets if is_update]
        operands = _exclude_target_names(statement, [target for _, target, _ in targets])
        reads += _find_reads(operands)
        spellings += _find_spellings(operands)
        if statement.keyword == "for":
            spellings += writes[-1:]
    headers = [header for header in program.functions if header.statement is group[0]]
    return Statement(
        file=file,
        absolute_line=line,
        line=line,
        code=replace_undecodable(program.text[group[0].start : group[-1].end]),
        keyword=group[0].keyword,
        jump=next((_JUMPS[s.keyword] for s in group if s.keyword in _JUMPS), None),
        writes=tuple(writes),
        modifies=frozenset(writes).union(*map(_find_incremented, group)),
        reads=tuple(dict.fromkeys(reads)),
        parameters=headers[0].parameters if headers else (),
        terms=normalise_terms(spellings),
        parent=parent,
    )


def _walk(statement: OctaveStatement) -> Iterator[Expression]:
    for expression in statement.expressions:
        yield from expression.walk()


def _get_access_chain(node: Expression) -> list[Expression]:
    """Return `node` and its successive bases: `s.a(1)`, `s.a`, `s`."""
    chain = [node]
    while chain[-1].kind in (ExpressionKind.INDEX, ExpressionKind.FIELD):
        chain.append(chain[-1].children[0])
    return chain


def _find_targets(statement: OctaveStatement) -> Iterator[tuple[Expression, Expression, bool]]:
    """Yield each assigned variable, its whole target, and whether its old value is used."""
    nodes = statement.expressions if statement.keyword == "function" else _walk(statement)
    for node in nodes:
        if node.kind is ExpressionKind.ASSIGNMENT:
            for target in get_assignment_targets(node):
                variable = _get_access_chain(target)[-1]
                if variable.kind is ExpressionKind.NAME:
                    yield variable, target, variable is not target or node.text != "="


def _exclude_target_names(statement: OctaveStatement, targets: list[Expression]) -> list[Token]:
    """Return the tokens of `statement` other than the variables and fields of `targets`."""
    name_ends = {node.end for target in targets for node in _get_access_chain(target)}
    tokens = (
        statement.tokens[1:] if statement.keyword in _KEYWORDS_WITHOUT_TERM else statement.tokens
    )
    ignored_ends = {node.end for node in _walk(statement) if node.kind == "placeholder"}
    return [token for token in tokens if token.end not in name_ends | ignored_ends]


def _find_reads(tokens: list[Token]) -> Iterator[str]:
    dot_end = -1
    for token in tokens:
        if token.kind is TokenKind.NAME and token.start == dot_end:
            yield f".{token.text}"
        elif token.text.isidentifier() and token.text not in OCTAVE_KEYWORDS:
            yield token.text  # a name, or a command's argument, as in `save file.mat x`
        elif key := _STRING_KEY.fullmatch(token.text):
            yield f".{key[1]}"
        elif token.text == ".":
            dot_end = token.end


def _find_spellings(tokens: list[Token]) -> Iterator[str | float]:
    for token in tokens:
        if token.kind is TokenKind.NUMBER:
            yield parse_number(token.text)
        elif token.kind is TokenKind.SYMBOL or token.text.isidentifier():
            yield token.text


def _find_incremented(statement: OctaveStatement) -> set[str]:
    """Return the variables that `statement` changes by `++` or `--`."""
    return {
        _get_access_chain(node.children[0])[-1].text
        for node in _walk(statement)
        if node.kind is ExpressionKind.POSTFIX and node.text in ("++", "--")
    }
