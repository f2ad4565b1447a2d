"""Build the Output of a print statement, in either language, from its arguments and its text.

A numeric argument is kept at full precision, and the text supplies only its `resolution`. A number
inside a string argument exists only as text, so it is parsed. The statement's own string literals
are constants, not results: neither they nor the numbers in them are outputs.
"""

import math
import re
from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from mlclass._core.source.lexer import TokenKind, tokenize
from mlclass._core.source.statements import Statement
from mlclass._core.tracer.events import (
    MAX_TEXT_LENGTH,
    MISSING_TEXTS,
    Output,
    OutputKind,
    OutputValue,
    Snapshot,
)

# Not the digits of a name such as x2, nor a part of a version or a date
NUMBER = re.compile(
    r"(?<![\w.])[-+]?(?:(?:\d+\.?(?P<decimals>\d*)|\.(?P<fraction>\d+))"
    r"(?:[eE](?P<exponent>[-+]?\d{1,3}))?(?!\.?\d)|(?:NaN|nan|Inf|inf)\b)"
)
# These drop trailing zeros, so a short number is still accurate to MIN_GENERAL_DIGITS digits.
GENERAL_FORMAT = re.compile(r"(num2str|mat2str)\s*\((?:[^(),]|\([^()]*\))*\)|%[gd]")
MIN_GENERAL_DIGITS = 5
_FORMAT_SPECIFIER = re.compile(r"%[-+ #0-9.]*[a-zA-Z]|\{[^{}]*\}")
_PLURAL_NOUN = re.compile(r" +[a-z]{2,}[b-hj-rtv-z]s\b")  # "steps", but not "is", "has" or "versus"
_ESCAPE = re.compile(r"\\[nrt]")

type NamedPart = tuple[str, Snapshot | str]


class PrintedNumber(NamedTuple):
    value: float
    resolution: float  # half a unit of its last digit
    text: str


def parse_numbers(text: str) -> list[PrintedNumber]:
    """Return the numbers in `text`, in order."""
    return [_to_printed_number(match) for match in NUMBER.finditer(text)]


def _to_printed_number(match: re.Match[str]) -> PrintedNumber:
    value = float(match[0])
    power = int(match["exponent"] or 0) - len(match["decimals"] or match["fraction"] or "")
    return PrintedNumber(value, float(f"5e{power - 1}") if math.isfinite(value) else 0.0, match[0])


def build_text_output(
    kind: OutputKind,
    statement: Statement | None,
    label: str,
    parts: Sequence[NamedPart],
    text: str,
) -> Output:
    """Return the Output of `statement`, which formatted `parts` as `text`.

    `label` is its format string or first literal; if that has no words, those of `text` are used.
    """
    text = text[:MAX_TEXT_LENGTH]
    printed = parse_numbers(text)
    values, strings = [], []
    for name, part in parts:
        if isinstance(part, Snapshot):
            values.append(OutputValue(part, name, _find_resolution(part, printed)))
        elif part in MISSING_TEXTS or not (statement and _is_literal(part, statement)):
            strings.append(part)
            values += _parse_values(part, statement)
    label = extract_label(label) or extract_label(NUMBER.split(text)[0] if values else text)
    return Output(kind, label, _add_labels(values, text), tuple(strings), text)


def _add_labels(values: list[OutputValue], text: str) -> tuple[OutputValue, ...]:
    """Return `values`, each with the words before it, if they are the only numbers in `text`."""
    matches = list(NUMBER.finditer(text))
    if len(values) < 2 or len(matches) != len(values) or any(v.snapshot.shape for v in values):
        return tuple(values)
    starts = [0, *(match.end() for match in matches)]
    return tuple(
        value._replace(label=" ".join(re.findall(r"\w+", text[start : match.start()])))
        for value, start, match in zip(values, starts, matches, strict=False)
    )


def extract_label(template: str) -> str:
    """Return the words of `template` before its first format specifier."""
    return " ".join(re.findall(r"\w+", re.split(r"[%{]", _ESCAPE.sub(" ", template))[0]))


def is_printed_as_count(statement: Statement, slot: str) -> bool:
    """Return whether the format of `statement` has a plural after `slot`, as in "%d steps"."""
    suffixes = _FORMAT_SPECIFIER.split("".join(find_literals(statement)))[1:]
    return any(
        str(position) == slot and _PLURAL_NOUN.match(suffix)
        for position, suffix in enumerate(suffixes, 1)
    )


def _find_resolution(snapshot: Snapshot, printed: Iterable[PrintedNumber]) -> float:
    """Return the finest resolution among the `printed` roundings of the first entry, or 0."""
    first = float(snapshot.data.flat[0].real)
    matches = (n.resolution for n in printed if abs(n.value - first) <= n.resolution * (1 + 1e-9))
    return min(matches, default=0.0)


def _parse_values(text: str, statement: Statement | None) -> list[OutputValue]:
    """Return the numbers in `text` other than those in the literals of `statement`."""
    constants = list(_find_literal_numbers(statement)) if statement else []
    is_general = bool(statement and GENERAL_FORMAT.search(statement.code))
    is_general &= not (statement and re.search(r"%[\d.]*\.\d+[fe]", statement.code))
    values = []
    for value, resolution, spelling in parse_numbers(text):
        if spelling in constants:
            constants.remove(spelling)
            continue
        if is_general and math.isfinite(value):
            power = math.floor(math.log10(abs(value))) if value else -math.inf
            resolution = min(resolution, 5 * 10.0 ** (power - MIN_GENERAL_DIGITS))
        values.append(OutputValue(Snapshot(np.array(value), ()), "", resolution, is_exact=False))
    return values


@lru_cache(maxsize=1024)
def find_literals(statement: Statement) -> tuple[str, ...]:
    """Return the string literals of `statement`, with escapes as spaces and without quotes."""
    tokens = tokenize(statement.code, statement.language)
    literals = (token.text for token in tokens if token.kind in (TokenKind.STRING, TokenKind.WORD))
    return tuple(_ESCAPE.sub(" ", re.sub(r"""^\w*["']+|["']+$""", "", text)) for text in literals)


@lru_cache(maxsize=1024)
def _find_literal_numbers(statement: Statement) -> tuple[str, ...]:
    texts = (_FORMAT_SPECIFIER.sub(" ", literal) for literal in find_literals(statement))
    return tuple(match[0] for text in texts for match in NUMBER.finditer(text))


def _is_literal(text: str, statement: Statement) -> bool:
    """Return whether `text` is blank, or has the words of one of the literals of `statement`."""
    words = re.findall(r"\w+", _ESCAPE.sub(" ", text))
    return not words or any(re.findall(r"\w+", s) == words for s in find_literals(statement))
