"""Split Python or Octave source into tokens, whether or not it parses.

Invariants: lexing never fails; tokens are non-empty, in order and disjoint; each token's text is
`text[start:end]`; only whitespace, comments and line continuations lie between tokens.
"""

import re
from collections.abc import Iterator
from enum import StrEnum, auto
from typing import NamedTuple, Self


class Language(StrEnum):
    """A source language. Its value is its file suffix."""

    PYTHON = ".py"
    OCTAVE = ".m"

    @classmethod
    def from_suffix(cls, suffix: str) -> Self:
        """Return OCTAVE for ".m", and PYTHON for any other `suffix`, such as ".ipynb"."""
        return cls(".m" if suffix == ".m" else ".py")


class TokenKind(StrEnum):
    NAME = auto()  # an identifier or a keyword
    NUMBER = auto()
    STRING = auto()
    TRANSPOSE = auto()
    SYMBOL = auto()
    NEWLINE = auto()
    WORD = auto()  # an argument in Octave's command syntax: `on` in `hold on`


class Token(NamedTuple):
    kind: TokenKind
    text: str
    start: int
    end: int


OCTAVE_BLOCK_OPENERS = frozenset({
    "classdef", "do", "for", "function", "if", "parfor", "switch", "try", "unwind_protect", "while",
})  # fmt: skip
OCTAVE_BLOCK_BRANCHES = frozenset({
    "case", "catch", "else", "elseif", "otherwise", "unwind_protect_cleanup",
})  # fmt: skip
OCTAVE_BLOCK_CLOSERS = frozenset({
    "end", "end_try_catch", "end_unwind_protect", "endclassdef", "endenumeration", "endevents",
    "endfor", "endfunction", "endif", "endmethods", "endparfor", "endproperties", "endswitch",
    "endwhile", "until",
})  # fmt: skip
OCTAVE_KEYWORDS = frozenset({
    *OCTAVE_BLOCK_OPENERS, *OCTAVE_BLOCK_BRANCHES, *OCTAVE_BLOCK_CLOSERS,
    "break", "continue", "global", "persistent", "return",
})  # fmt: skip
# A new statement may follow these keywords without a separator.
_STATEMENT_PREFIXES = {"do", "else", "otherwise", "try", "unwind_protect", "unwind_protect_cleanup"}
# Octave never reads these as commands, so `pi -1` is a subtraction.
_CONSTANTS = {"e", "pi", "I", "i", "J", "j", "Inf", "inf", "NaN", "nan"}

_PYTHON_STRING = r"""(?: "(?:\\.|[^"\\\n])*" | '(?:\\.|[^'\\\n])*' )"""
# Octave's operators are tokens here too, since an unfinished port may still contain them.
_PYTHON_TOKEN = re.compile(
    rf"""
    (?P<skip> \#.* | \\\n )
    | (?P<transpose> (?<=[\w)\]}}']) \.?' | \.m?T\b )
    | (?P<string> (?:\b[rRbBuUfFtT]{{1,2}})?
        (?: \"\"\"(?s:.*?)\"\"\" | \'\'\'(?s:.*?)\'\'\' | {_PYTHON_STRING} ) )
    | (?P<number> (?:\d[\d_]* \.? \d* | \.\d+) (?:[eE][-+]?\d+)? )
    | (?P<name> [^\W\d]\w* )
    | (?P<newline> \n )
    | (?P<symbol> \.?[-+*/^]= | \.[*/^\\] | -> | \*\*=? | //=? | && | \|\| | [<>=!~@]= | \S )
    """,
    re.VERBOSE,
)

_SINGLE_QUOTED = r"'(?:''|[^'\n])*+'"
_DOUBLE_QUOTED = r'"(?:\\(?s:.)|""|[^"\\\n])*+"'
_OCTAVE_TOKEN = re.compile(
    rf"""
    (?P<skip> [^\S\n]+ | [%\#].* | \.\.\..*\n? | \\[ \t]*\n )
    | (?P<string> {_SINGLE_QUOTED} | {_DOUBLE_QUOTED} )
    | (?P<number> 0[xX][\da-fA-F]+ | 0[bB][01]+
        | (?:\d[\d_]* (?:\.(?![*/^\\']|\.\.)\d*)? | \.\d+) (?:[eEdD][-+]?\d+)? (?:[ijIJ]\b)? )
    | (?P<name> [^\W\d]\w* )
    | (?P<newline> \n )
    | (?P<symbol> \.?\*\*=? | \.?[*/^\\]= | [-+|&<>=!~]= | \.[-+*/^\\] | && | \|\| | \S )
    """,
    re.VERBOSE,
)
_TRANSPOSE = re.compile(r"\.?'")
_BLOCK_COMMENT_MARKER = re.compile(r"^[ \t]*[%#]([{}])[ \t]*$", re.MULTILINE)
# After a statement's first name: a space, then neither a call, an assignment nor a spaced operator.
_COMMAND_ARGUMENTS_START = re.compile(
    r"[ \t]++(?![(,;%#\n]|\Z|\.\.\.|=(?!=)|\.?[-+*/\\^|&]=|(?:\+\+|--)\s*(?:[,;\n%#]|\Z)"
    r"|(?:\.?(?:\*\*|[*/\\^])|[-+:]|[<>=!~]=|[<>]|&&?|\|\|?)(?:\s|\.\.\.))"
)
_COMMAND_WORD = re.compile(
    rf"""(?:[ \t]|\.\.\..*\n)*+
    ((?: {_SINGLE_QUOTED} | {_DOUBLE_QUOTED} | \([^()\n]*\) | \[[^][\n]*\] | \{{[^{{}}\n]*\}}
        | (?!\.\.\.)[^\s,;%\#] )+)""",
    re.VERBOSE,
)


def tokenize(text: str, language: Language) -> list[Token]:
    """Return the tokens of `text`, without comments and line continuations."""
    if language is Language.OCTAVE:
        return list(_OctaveLexer(text).generate_tokens())
    return [
        Token(TokenKind(str(match.lastgroup)), match[0], *match.span())
        for match in _PYTHON_TOKEN.finditer(text)
        if match.lastgroup != "skip"
    ]


def parse_number(literal: str) -> float:
    """Return the value of a NUMBER token's text; for an imaginary `literal`, its magnitude."""
    digits = literal.lower().replace("_", "").rstrip("ij")
    if digits.startswith(("0x", "0b")):
        return float(int(digits, 0))
    return float(digits.replace("d", "e"))


def get_line_number(text: str, offset: int) -> int:
    """Return the 1-based number of the line of `text` that contains `offset`."""
    return text.count("\n", 0, offset) + 1


class _OctaveLexer:
    """Tracks the context that Octave's lexical grammar depends on.

    A quote is a transpose after a value, unless a space separates them inside [] or {}.
    A name at the start of a statement may begin a command, whose arguments are plain words.
    """

    def __init__(self, text: str) -> None:
        self.text = text
        self.offset = 0
        self.open_brackets: list[str] = []  # "@" stands for an anonymous function's "("
        self.previous = Token(TokenKind.NEWLINE, "", 0, 0)
        self.follows_value = False
        self.at_statement_start = True

    def generate_tokens(self) -> Iterator[Token]:
        while self.offset < len(self.text):
            if self.skip_block_comment() or not (token := self.read_token()):
                continue
            may_be_command = self.at_statement_start and token.kind is TokenKind.NAME
            self.update_context(token)
            yield token
            if may_be_command and self.follows_value and token.text not in _CONSTANTS:
                yield from self.read_command_words()

    def skip_block_comment(self) -> bool:
        """Advance past a block comment, which may nest. Return whether one starts here."""
        opening = _BLOCK_COMMENT_MARKER.match(self.text, self.offset)
        if not opening or opening[1] != "{":
            return False
        depth = 0
        for marker in _BLOCK_COMMENT_MARKER.finditer(self.text, self.offset):
            depth += 1 if marker[1] == "{" else -1
            if depth == 0:
                self.offset = marker.end()
                return True
        self.offset = len(self.text)
        return True

    def read_token(self) -> Token | None:
        """Advance past one token, or past whitespace or a comment, for which it returns None."""
        in_matrix = self.open_brackets[-1:] in (["["], ["{"])
        starts_element = in_matrix and self.previous.end < self.offset
        match = None
        if self.follows_value and not starts_element:
            match = _TRANSPOSE.match(self.text, self.offset)
        match = match or _OCTAVE_TOKEN.match(self.text, self.offset)
        assert match, "every character matches some alternative"
        self.offset = match.end()
        if match.lastgroup != "skip":
            return Token(TokenKind(match.lastgroup or "transpose"), match[0], *match.span())
        # Octave continues a statement across comment lines that follow a continuation.
        if match[0][0] in "%#" and self.is_continued(match.start()):
            self.offset += 1
        return None

    def is_continued(self, offset: int) -> bool:
        """Return whether a line continuation lies between the previous token and `offset`."""
        return "\n" in self.text[self.previous.end : offset]

    def update_context(self, token: Token) -> None:
        is_keyword = token.text in OCTAVE_KEYWORDS and self.previous.text != "."
        if token.text == "end" and self.open_brackets:
            is_keyword = False  # the last index
        self.follows_value = not (is_keyword or token.kind in (TokenKind.SYMBOL, TokenKind.NEWLINE))
        if is_keyword:
            self.open_brackets.clear()  # any bracket still open is a syntax error
        elif token.text in ("(", "[", "{"):
            self.open_brackets.append("@" if self.previous.text == "@" else token.text)
        elif token.text in (")", "]", "}"):
            self.follows_value = not self.open_brackets or self.open_brackets.pop() != "@"
        is_separator = token.text in ("\n", ";", ",") and not self.open_brackets
        self.at_statement_start = is_separator or (is_keyword and token.text in _STATEMENT_PREFIXES)
        self.previous = token

    def read_command_words(self) -> Iterator[Token]:
        if _COMMAND_ARGUMENTS_START.match(self.text, self.offset):
            while match := _COMMAND_WORD.match(self.text, self.offset):
                self.offset = match.end()
                self.previous = Token(TokenKind.WORD, match[1], *match.span(1))
                yield self.previous
