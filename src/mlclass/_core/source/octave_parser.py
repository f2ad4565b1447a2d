"""Parse a .m file into statements, blocks and function headers.

Parsing never fails. A statement with a syntax error is kept without its expressions, the error's
line is recorded, and parsing resumes on the next line. Statements are disjoint and in source order.
"""

from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path

from mlclass._core.source.lexer import (
    OCTAVE_BLOCK_BRANCHES,
    OCTAVE_BLOCK_CLOSERS,
    OCTAVE_BLOCK_OPENERS,
    OCTAVE_KEYWORDS,
    Language,
    Token,
    TokenKind,
    get_line_number,
    tokenize,
)
from mlclass._core.source.octave_expressions import (
    Expression,
    ExpressionKind,
    ExpressionParser,
    OctaveSyntaxError,
)
from mlclass._core.source.reader import read_octave_source

_SEPARATORS = ("\n", ";", ",", "")
_KEYWORDS_WITH_EXPRESSION = {"case", "classdef", "elseif", "if", "switch", "until", "while"}
_CLASS_SECTIONS = {"enumeration", "events", "methods", "properties"}  # keywords only in a classdef
# The block to which a branch or closing keyword belongs, unless it is spelled "end" + the opener.
_OPENERS = frozendict(
    case="switch",
    catch="try",
    elseif="if",
    end_try_catch="try",
    end_unwind_protect="unwind_protect",
    otherwise="switch",
    until="do",
    unwind_protect_cleanup="unwind_protect",
    **{"else": "if"},
)


@dataclass(frozen=True, eq=False)
class OctaveStatement:
    """A simple statement, or the keyword that opens, continues or closes a block.

    `keyword` is "" for an expression, assignment or command. `tokens` includes a trailing ";" or
    ",". `parent` is the header of the enclosing block; for a branch such as `elseif`, it is the
    previous branch; for a function that follows one without an `end`, it is that function.
    """

    keyword: str
    tokens: tuple[Token, ...]
    expressions: tuple[Expression, ...]
    parent: OctaveStatement | None = field(repr=False)

    @property
    def start(self) -> int:
        return self.tokens[0].start

    @property
    def end(self) -> int:
        return self.tokens[-1].end


@dataclass(frozen=True)
class FunctionHeader:
    """A function's signature. An ignored parameter is "~"."""

    name: str
    outputs: tuple[str, ...]
    parameters: tuple[str, ...]
    line: int
    statement: OctaveStatement


@dataclass(frozen=True)
class OctaveProgram:
    """A parsed .m file. `error_lines` holds the 1-based line of each syntax error."""

    text: str
    tokens: tuple[Token, ...]
    statements: tuple[OctaveStatement, ...]
    functions: tuple[FunctionHeader, ...]
    error_lines: tuple[int, ...]

    @property
    def is_script(self) -> bool:
        """Whether it has statements, and does not begin with a function or class definition."""
        return bool(self.statements) and self.statements[0].keyword not in ("function", "classdef")


def parse_octave_file(path: Path) -> OctaveProgram:
    """Read and parse the .m file at `path`."""
    return parse_octave(read_octave_source(path))


@lru_cache(maxsize=256)  # more than the .m files of one course exercise and its search path
def parse_octave(text: str) -> OctaveProgram:
    """Parse `text`, the source of a .m file."""
    tokens = tokenize(text, Language.OCTAVE)
    parser = _StatementParser(tokens)
    statements = parser.parse_statements()
    headers = (_build_header(s, text) for s in statements if s.keyword == "function")
    error_lines = sorted({get_line_number(text, offset) for offset in parser.error_offsets})
    return OctaveProgram(
        text, tuple(tokens), tuple(statements), tuple(filter(None, headers)), tuple(error_lines)
    )


def get_assignment_targets(assignment: Expression) -> tuple[Expression, ...]:
    """Return the targets of `assignment`: several for `[a, b] = f()`."""
    target = assignment.children[0]
    if target.kind is ExpressionKind.MATRIX:
        return tuple(element for row in target.children for element in row.children)
    return (target,)


def _build_header(statement: OctaveStatement, text: str) -> FunctionHeader | None:
    """Return the signature of a `function` statement, or None if that has a syntax error."""
    if not statement.expressions:
        return None
    [signature] = statement.expressions
    outputs: tuple[Expression, ...] = ()
    if signature.kind is ExpressionKind.ASSIGNMENT:
        outputs, signature = get_assignment_targets(signature), signature.children[1]
    name, *parameters = signature.children if signature.kind == "index" else (signature,)
    # A parameter with a default value is an assignment.
    parameters = [node.children[0] if node.kind == "assignment" else node for node in parameters]
    return FunctionHeader(
        name=text[name.start : name.end],
        outputs=tuple(node.text for node in outputs),
        parameters=tuple(node.text for node in parameters),
        line=get_line_number(text, statement.start),
        statement=statement,
    )


class _StatementParser(ExpressionParser):
    def __init__(self, tokens: list[Token]) -> None:
        super().__init__(tokens)
        self.error_offsets: list[int] = []
        # For each open block, its opening keyword and the header of its current branch.
        self.open_blocks: list[tuple[str, OctaveStatement]] = []

    def parse_statements(self) -> list[OctaveStatement]:
        statements = []
        while (token := self.peek()).text:
            if token.text in _SEPARATORS:
                self.advance()
            else:
                statements.append(self.parse_statement())
                self.update_blocks(statements[-1])
        # A function may end with the file.
        if any(opener != "function" for opener, _ in self.open_blocks):
            self.error_offsets.append(token.start)
        return statements

    def parse_statement(self) -> OctaveStatement:
        first_index = self.index
        keyword = self.parse_keyword()
        expressions: tuple[Expression, ...] = ()
        try:
            expressions = tuple(self.parse_operands(keyword))
        except (OctaveSyntaxError, RecursionError) as error:
            self.error_offsets.append(getattr(error, "offset", self.tokens[first_index].start))
            self.open_brackets.clear()
            self.index = first_index
            while self.peek().kind is not TokenKind.NEWLINE:
                self.advance()
        if self.peek().text in (";", ","):
            self.advance()
        parent = self.open_blocks[-1][1] if self.open_blocks else None
        tokens = tuple(self.tokens[first_index : self.index])
        return OctaveStatement(keyword, tokens, expressions, parent)

    def parse_keyword(self) -> str:
        """Consume and return the keyword that begins a statement, or "" if there is none."""
        text = self.peek().text
        in_class = bool(self.open_blocks) and self.open_blocks[-1][0] == "classdef"
        if text in OCTAVE_KEYWORDS or (in_class and text in _CLASS_SECTIONS):
            return self.advance().text
        return ""

    def parse_operands(self, keyword: str) -> list[Expression]:
        """Parse the rest of the statement that begins with `keyword`."""
        if not keyword:
            return [self.parse_simple_statement()]
        if keyword in _KEYWORDS_WITH_EXPRESSION or keyword == "function":
            return [self.parse_expression()]
        if keyword in ("for", "parfor"):
            return [self.parse_loop_header()]
        if keyword == "catch":
            names_error = self.peek().kind is TokenKind.NAME and self.peek(1).text in _SEPARATORS
            is_keyword = self.peek().text in OCTAVE_KEYWORDS
            return [self.parse_expression()] if names_error and not is_keyword else []
        declarations = []
        if keyword in ("global", "persistent", *_CLASS_SECTIONS):
            while self.peek().text not in _SEPARATORS:
                declarations.append(self.parse_expression())
        return declarations

    def parse_simple_statement(self) -> Expression:
        is_command = self.peek().kind is TokenKind.NAME and self.peek(1).kind is TokenKind.WORD
        expression = self.parse_command() if is_command else self.parse_expression()
        following = self.peek()
        ends_branch = following.text in OCTAVE_BLOCK_CLOSERS | OCTAVE_BLOCK_BRANCHES
        if following.text not in _SEPARATORS and not ends_branch:
            raise OctaveSyntaxError(following.start)
        return expression

    def parse_loop_header(self) -> Expression:
        """Parse `i = 1:n` or `(i = 1:n)`, and return the assignment."""
        is_parenthesised = self.peek().text == "("
        if is_parenthesised:
            self.advance()
            self.open_brackets.append("(")
        assignment = self.parse_expression()
        if assignment.kind is not ExpressionKind.ASSIGNMENT:
            raise OctaveSyntaxError(assignment.start)
        if is_parenthesised:
            if self.peek().text == ",":  # parfor's worker count
                self.advance()
                self.parse_expression()
            self.advance(")")
            self.open_brackets.pop()
        return assignment

    def update_blocks(self, statement: OctaveStatement) -> None:
        """Open, continue or close a block, as the keyword of `statement` requires."""
        keyword = statement.keyword
        if keyword in OCTAVE_BLOCK_OPENERS or keyword in _CLASS_SECTIONS:
            self.open_blocks.append((keyword, statement))
        elif keyword in OCTAVE_BLOCK_BRANCHES or keyword in OCTAVE_BLOCK_CLOSERS:
            opener = self.open_blocks.pop()[0] if self.open_blocks else None
            expected_opener = _OPENERS.get(keyword, keyword.removeprefix("end"))
            if not opener or expected_opener not in ("", opener):
                self.error_offsets.append(statement.start)
            if opener and keyword in OCTAVE_BLOCK_BRANCHES:
                self.open_blocks.append((opener, statement))
