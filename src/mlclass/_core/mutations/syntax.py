"""Repairs of code that does not parse."""

from mlclass._core.mutations.costs import CostedEdits
from mlclass._core.mutations.octave_idioms import translate_octave_syntax
from mlclass._core.source.edit import insert_text, replace_span
from mlclass._core.source.lexer import Language, TokenKind, get_line_number, tokenize

INSERTED_SYMBOLS = ")", "]", ":", ",", " *", " @", " +", " -"
REPLACED_SYMBOLS = frozendict({"(": "[", "[": "(", ")": "]", "]": ")", "=": "=="})


def generate_syntax_repairs(text: str, language: Language, error_line: int) -> CostedEdits:
    """Yield edits that insert, delete or replace a symbol on `error_line` or the line before."""
    if language is Language.PYTHON:
        yield 0, replace_span("leftover", 0, len(text), translate_octave_syntax(text))
    for token in tokenize(text, language):
        distance = error_line - get_line_number(text, token.start)
        if token.kind is TokenKind.NEWLINE or distance not in (0, 1):
            continue
        if token.kind is not TokenKind.NAME:
            yield 1 + distance, replace_span("syntax", token.start, token.end, "")
        for symbol in INSERTED_SYMBOLS:
            yield 1 + distance, insert_text("syntax", token.end, symbol)
        yield 1.5 + distance, insert_text("syntax", token.start, "(")
        if replacement := REPLACED_SYMBOLS.get(token.text):
            yield 1 + distance, replace_span("syntax", token.start, token.end, replacement)
