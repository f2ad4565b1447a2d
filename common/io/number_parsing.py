"""Parse locale-formatted numbers: 1.5 and 1,5; 1,500.25 and 1.500,25; $3 and 3%."""

import functools
import re
from collections.abc import Collection, Iterable

NAN_TOKENS = frozenset(
    {"NA"} | {sign + nan for sign in ("", "+", "-") for nan in ("NaN", "nan", "NAN")}
)
MISSING_TOKENS = NAN_TOKENS | {"", "N/A", "n/a", "#N/A", "<NA>", "null", "NULL", "?"}
# In a text column, the additional tokens may be categories.
MISSING_NUMBER_TOKENS = MISSING_TOKENS | {"-", "–", "—", ".", "None", "na"}

CURRENCY_SYMBOLS = "$€£¥₹"
CURRENCY_PATTERN = re.compile(rf"^([-+]?)\s?[{CURRENCY_SYMBOLS}]\s?|\s?[{CURRENCY_SYMBOLS}]$")
INFINITY_PATTERN = re.compile(r"[-+]?inf(inity)?", re.IGNORECASE | re.ASCII)
DECIMAL_HINT = "pass decimal='.' or decimal=',' (--decimal) to specify the decimal mark"


def _compile_number_pattern(decimal_mark: str, group_separator: str) -> re.Pattern[str]:
    grouped = rf"[1-9]\d{{0,2}}(?:[{group_separator} '’\xa0\u202f]\d{{3}})+"
    mantissa = rf"(?:\d+|{grouped})(?:[{decimal_mark}]\d*)?|[{decimal_mark}]\d+"
    return re.compile(rf"[-+]?(?:{mantissa})(?:[eE][-+]?\d+)?", re.ASCII)


NUMBER_PATTERNS = {".": _compile_number_pattern(".", ","), ",": _compile_number_pattern(",", ".")}


def parse_number(field: str, decimal_mark: str) -> float | None:
    """Return the value of `field` under `decimal_mark`, or None if it is not a number."""
    field = CURRENCY_PATTERN.sub(r"\1", field.replace("−", "-"), count=1)
    is_percentage = field.endswith("%")
    field = field.removesuffix("%").rstrip()
    if not NUMBER_PATTERNS[decimal_mark].fullmatch(field) or field.endswith(","):
        return float(field) if INFINITY_PATTERN.fullmatch(field) else None
    value = float(re.sub(rf"[^-+\deE{decimal_mark}]", "", field).replace(decimal_mark, "."))
    return value / 100 if is_percentage else value


@functools.lru_cache(maxsize=4096)
def parse_with_both_marks(field: str) -> tuple[float | None, float | None]:
    """Return the values of `field` with a decimal point and with a decimal comma."""
    if is_digit_string(field):
        return float(field), float(field)
    return parse_number(field, "."), parse_number(field, ",")


def is_digit_string(field: str) -> bool:
    """Return whether `field` consists of ASCII digits."""
    return field.isascii() and field.isdigit()


def is_number(field: str) -> bool:
    """Return whether `field` is a number under either decimal mark."""
    if NUMBER_PATTERNS["."].fullmatch(field):
        return True
    return parse_with_both_marks(field) != (None, None)


def is_text(field: str) -> bool:
    """Return whether `field` is neither a number nor a missing-value token."""
    return field not in MISSING_NUMBER_TOKENS and not is_number(field)


def are_zero_padded_codes(fields: Collection[str]) -> bool:
    """Return whether `fields` are fixed-width codes with leading zeros, such as 01 or 02134."""
    if not any(len(field) > 1 and field[0] == "0" and field.isdigit() for field in fields):
        return False
    numbers = [field for field in fields if is_number(field)]
    return all(map(is_digit_string, numbers)) and len(set(map(len, numbers))) == 1


def detect_decimal_marks(fields: Iterable[str]) -> dict[str, str]:
    """Map each decimal mark to the first of `fields` that requires it: 1,5 does; 1,500 does not."""
    examples: dict[str, str] = {}
    for field in fields:
        if "," in field or ("." in field and "." not in examples):
            with_point, with_comma = parse_with_both_marks(field)
            if (with_point is None) != (with_comma is None):
                examples.setdefault("." if with_comma is None else ",", field)
    return examples
