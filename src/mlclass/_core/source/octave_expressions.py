"""Parse Octave expressions into trees, by precedence climbing.

Invariant: a node spans `text[start:end]`, and its children lie inside that span, in source order.
So the source of any subexpression can be cut out and evaluated.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import StrEnum, auto

from mlclass._core.source.lexer import OCTAVE_KEYWORDS, Token, TokenKind


class ExpressionKind(StrEnum):
    """The type of a node. The comments give its `text`, then its `children`."""

    NAME = auto()  # the identifier, or `end` in an index
    NUMBER = auto()  # the literal
    STRING = auto()  # the literal with its quotes, or a command's argument
    PLACEHOLDER = auto()  # ":" as a whole index, or "~" as an ignored output or parameter
    PREFIX = auto()  # the operator; the operand
    POSTFIX = auto()  # "'", ".'", "++" or "--"; the operand
    BINARY = auto()  # the operator; both operands
    RANGE = auto()  # ":"; start, optional step, stop
    ASSIGNMENT = auto()  # "=", "+=" and so on; the target and the value
    INDEX = auto()  # "(" or "{"; the array or function, then the arguments
    FIELD = auto()  # the field's name, or "" if it is computed; the struct, then that expression
    PARENTHESES = auto()  # "("; the contents
    MATRIX = auto()  # "[", or "{" for a cell array; the rows
    ROW = auto()  # ""; the elements
    HANDLE = auto()  # "@"; the function's name
    LAMBDA = auto()  # "@"; the parameters, then the body
    COMMAND = auto()  # ""; the function's name, then the arguments


@dataclass(frozen=True, eq=False)
class Expression:
    kind: ExpressionKind
    text: str
    start: int
    end: int
    children: tuple[Expression, ...] = ()

    def walk(self) -> Iterator[Expression]:
        """Yield this node and all its subexpressions, parents first, in source order."""
        pending = [self]
        while pending:
            node = pending.pop()
            yield node
            pending += reversed(node.children)


class OctaveSyntaxError(ValueError):
    """The token at `offset` cannot continue the statement."""

    def __init__(self, offset: int) -> None:
        super().__init__(f"invalid Octave syntax at offset {offset}")
        self.offset = offset


ASSIGNMENT_OPERATORS = "= += -= *= /= \\= ^= **= |= &= .*= ./= .\\= .^= .**="
# Octave 7 still accepts .+ and .-, which Octave 10 rejects.
# From the loosest binding to the tightest. Prefix operators lie between the last two rows.
_OPERATOR_ROWS = (
    *(ASSIGNMENT_OPERATORS, "||", "&&", "|", "&", "< <= == != ~= >= >", ":", "+ - .+ .-"),
    *("* / \\ .* ./ .\\", "^ .^ ** .** ' .'"),
)
_PRECEDENCE = frozendict(
    (operator, level) for level, row in enumerate(_OPERATOR_ROWS, 1) for operator in row.split()
)
_POWER = _PRECEDENCE["^"]
_CLOSING_BRACKETS = frozendict({"(": ")", "[": "]", "{": "}"})
_TERMINATORS = ("", "\n", ",", ";", ")", "]", "}")


class ExpressionParser:
    """A cursor over `tokens`. Its methods raise OctaveSyntaxError on invalid input."""

    def __init__(self, tokens: Sequence[Token]) -> None:
        end = tokens[-1].end if tokens else 0
        self.tokens = [*tokens, Token(TokenKind.NEWLINE, "", end, end)]
        self.index = 0
        self.open_brackets: list[str] = []

    def peek(self, distance: int = 0) -> Token:
        """Return the token `distance` after the next. At the end of input, its text is empty."""
        while self.open_brackets[-1:] == ["("] and self.tokens[self.index].text == "\n":
            self.index += 1
        return self.tokens[min(self.index + distance, len(self.tokens) - 1)]

    def advance(self, expected_text: str | None = None) -> Token:
        """Consume and return the next token, which must have `expected_text` if that is given."""
        token = self.peek()
        if not token.text or expected_text not in (None, token.text):
            raise OctaveSyntaxError(token.start)
        self.index += 1
        return token

    def parse_expression(self, min_precedence: int = 1) -> Expression:
        """Parse the longest expression whose operators bind at least as `min_precedence` does."""
        left = self._parse_operand(max(min_precedence, _POWER))
        while (precedence := _PRECEDENCE.get(self.peek().text, 0)) >= min_precedence:
            if self._starts_element():
                break
            left = self._parse_operation(left, precedence)
        return left

    def parse_command(self) -> Expression:
        """Parse a call in command syntax, such as `hold on`."""
        parts = [self._parse_leaf(ExpressionKind.NAME)]
        while self.peek().kind is TokenKind.WORD:
            parts.append(self._parse_leaf(ExpressionKind.STRING))
        return self._build(ExpressionKind.COMMAND, "", parts[0].start, *parts)

    def _build(
        self, kind: ExpressionKind, text: str, start: int, *children: Expression
    ) -> Expression:
        """Return a node from `start` to the last token consumed."""
        index = self.index - 1
        while self.tokens[index].kind is TokenKind.NEWLINE:
            index -= 1
        return Expression(kind, text, start, self.tokens[index].end, children)

    def _parse_leaf(self, kind: ExpressionKind) -> Expression:
        token = self.advance()
        return Expression(kind, token.text, token.start, token.end)

    def _starts_element(self) -> bool:
        """Return whether a space ends a matrix element here, as in `[a -b]` and `[a (b)]`."""
        token = self.peek()
        if self.open_brackets[-1:] not in (["["], ["{"]):
            return False
        if self.tokens[self.index - 1].end == token.start:
            return False
        is_sign = token.text in ("+", "-") and self.peek(1).start == token.end
        return is_sign or token.text in ("(", "{")

    def _parse_operation(self, left: Expression, precedence: int) -> Expression:
        operator = self.advance()
        if operator.kind is TokenKind.TRANSPOSE:
            transposed = self._build(ExpressionKind.POSTFIX, operator.text, left.start, left)
            return self._parse_indexing(transposed)
        is_doubled = operator.text in ("+", "-") and self.peek().text == operator.text
        if is_doubled and self.peek(1).text in _TERMINATORS:
            self.advance()
            return self._build(ExpressionKind.POSTFIX, operator.text * 2, left.start, left)
        if precedence == _PRECEDENCE["="]:
            if left.kind not in ("name", "index", "field", "matrix"):
                raise OctaveSyntaxError(operator.start)
            value = self.parse_expression()
            return self._build(ExpressionKind.ASSIGNMENT, operator.text, left.start, left, value)
        right = self.parse_expression(precedence + 1)
        if operator.text != ":":
            return self._build(ExpressionKind.BINARY, operator.text, left.start, left, right)
        has_step = left.kind is ExpressionKind.RANGE and len(left.children) == 2
        bounds = left.children if has_step else (left,)
        return self._build(ExpressionKind.RANGE, ":", left.start, *bounds, right)

    def _parse_operand(self, prefix_precedence: int) -> Expression:
        token = self.peek()
        is_alone = self.peek(1).text in _TERMINATORS and self.open_brackets
        if token.text in (":", "~", "!") and is_alone:
            return self._parse_leaf(ExpressionKind.PLACEHOLDER)
        if token.text in ("+", "-", "~", "!"):
            self.advance()
            operand = self.parse_expression(prefix_precedence)
            return self._build(ExpressionKind.PREFIX, token.text, token.start, operand)
        if token.text == "@":
            return self._parse_function_handle()
        return self._parse_indexing(self._parse_primary())

    def _parse_primary(self) -> Expression:
        token = self.peek()
        if token.text in ("[", "{"):
            return self._parse_matrix()
        if token.text == "(":
            contents = self._parse_arguments()
            if len(contents) != 1:
                raise OctaveSyntaxError(token.start)
            return self._build(ExpressionKind.PARENTHESES, "(", token.start, *contents)
        is_last_index = token.text == "end" and self.open_brackets
        is_keyword = token.text in OCTAVE_KEYWORDS and not is_last_index
        if is_keyword or token.kind not in (TokenKind.NAME, TokenKind.NUMBER, TokenKind.STRING):
            raise OctaveSyntaxError(token.start)
        return self._parse_leaf(ExpressionKind(token.kind))

    def _parse_indexing(self, base: Expression) -> Expression:
        """Parse the calls, indices and fields that follow `base`."""
        while (token := self.peek()).text in ("(", "{", ".") and not self._starts_element():
            if token.text == ".":
                base = self._parse_field(base)
            else:
                arguments = self._parse_arguments()
                base = self._build(ExpressionKind.INDEX, token.text, base.start, base, *arguments)
        return base

    def _parse_field(self, base: Expression) -> Expression:
        self.advance(".")
        if self.peek().text == "(":
            computed_name = self._parse_primary()
            return self._build(ExpressionKind.FIELD, "", base.start, base, computed_name)
        if (name := self.advance()).kind is not TokenKind.NAME:
            raise OctaveSyntaxError(name.start)
        return self._build(ExpressionKind.FIELD, name.text, base.start, base)

    def _parse_arguments(self) -> list[Expression]:
        """Parse a bracketed, comma-separated list."""
        closing = _CLOSING_BRACKETS[self.advance().text]
        self.open_brackets.append("(")
        arguments: list[Expression] = []
        while self.peek().text != closing:
            if arguments:
                self.advance(",")
            arguments.append(self.parse_expression())
        self.advance()
        self.open_brackets.pop()
        return arguments

    def _parse_matrix(self) -> Expression:
        opening = self.advance()
        self.open_brackets.append(opening.text)
        rows: list[list[Expression]] = [[]]
        while (token := self.peek()).text != _CLOSING_BRACKETS[opening.text]:
            if token.text in (";", "\n"):
                self.advance()
                rows.append([])
            elif token.text == ",":
                self.advance()
            else:
                rows[-1].append(self.parse_expression())
        self.advance()
        self.open_brackets.pop()
        nodes = (
            Expression(ExpressionKind.ROW, "", row[0].start, row[-1].end, tuple(row))
            for row in rows
            if row
        )
        return self._build(ExpressionKind.MATRIX, opening.text, opening.start, *nodes)

    def _parse_function_handle(self) -> Expression:
        start = self.advance("@").start
        if self.peek().text == "(":
            parameters = self._parse_arguments()
            body = self.parse_expression()
            return self._build(ExpressionKind.LAMBDA, "@", start, *parameters, body)
        if self.peek().kind is not TokenKind.NAME:
            raise OctaveSyntaxError(self.peek().start)
        name = self._parse_leaf(ExpressionKind.NAME)
        while self.peek().text == ".":
            name = self._parse_field(name)
        return self._build(ExpressionKind.HANDLE, "@", start, name)
