"""Infer whether a column is numeric or text, and convert its fields."""

import re
from dataclasses import dataclass

import numpy as np
lazy import pandas as pd

from mlclass.common.io.number_parsing import (
    CURRENCY_SYMBOLS,
    DECIMAL_HINT,
    MISSING_NUMBER_TOKENS,
    MISSING_TOKENS,
    NAN_TOKENS,
    are_zero_padded_codes,
    detect_decimal_marks,
    is_number,
    is_text,
    parse_with_both_marks,
)

QUANTITY_PATTERN = re.compile(r"(.*\d) ?([a-z°µ][a-zA-Z²³/]*)")  # a number and its unit


@dataclass(frozen=True)
class Column:
    name: str
    values: np.ndarray  # float64 with NaN where missing, or str objects with "" where missing
    parse_error: str | None = None  # why a mostly numeric column was left as text

    @property
    def is_text(self) -> bool:
        return self.values.dtype == object

    @property
    def is_missing(self) -> np.ndarray:
        return self.values == "" if self.is_text else np.isnan(self.values)


def parse_column(
    name: str,
    fields: np.ndarray,
    row_labels: np.ndarray,
    decimal_mark: str | None = None,
    dtype: type | None = None,
    row_noun: str = "line",
) -> Column:
    """Return the column `name` with its `fields` converted to numbers, or else to text.

    `decimal_mark` is the mark of the rest of the file, if known. `dtype` forces `float`, in which
    case an invalid field raises ValueError, or `str`. Messages locate a field by `row_noun` and
    its entry in `row_labels`.
    """
    codes, unique_fields = pd.factorize(fields)
    uniques = [field.strip() for field in unique_fields]
    if dtype is str or (dtype is None and _is_evidently_text(uniques, codes)):
        return Column(name, _convert_to_text(uniques, codes))

    missing_tokens = NAN_TOKENS if dtype is float else MISSING_NUMBER_TOKENS
    is_missing = np.array([field in missing_tokens for field in uniques])
    if dtype is None:
        uniques = _strip_common_unit(uniques, is_missing)
    values = np.array(list(map(parse_with_both_marks, uniques)), dtype=float)
    is_invalid = np.isnan(values).all(axis=1) & ~is_missing
    if is_invalid.any():
        if dtype is None and _is_categorical(is_invalid, is_missing, codes):
            return Column(name, _convert_to_text(uniques, codes))
        index = int(np.argmax(is_invalid))
        error: tuple[int, str] | None = index, _describe_invalid_field(uniques[index])
    else:
        marks = detect_decimal_marks(uniques)
        decimal_mark = next(iter(marks), decimal_mark)
        error = _find_format_conflict(uniques, values, marks, decimal_mark)
    if error is None:
        return Column(name, values[codes, int(decimal_mark == ",")])

    column_label = name if name.startswith("column ") else f"column {name!r}"
    message = f"{row_noun} {row_labels[np.argmax(codes == error[0])]}, {column_label}: {error[1]}"
    if dtype is float:
        raise ValueError(message)
    return Column(name, _convert_to_text(uniques, codes), message)


def _is_evidently_text(uniques: list[str], codes: np.ndarray) -> bool:
    """Return whether the fields are codes, or a sample shows them to be mostly distinct text."""
    sample = [uniques[code] for code in codes[:: len(codes) // 200 + 1]]
    if len(uniques) > 1000 and len(set(filter(is_text, sample))) > 0.9 * len(sample):
        return True  # avoids parsing a million names
    return are_zero_padded_codes(uniques)


def _describe_invalid_field(field: str) -> str:
    if not field:
        return "the field is empty"
    message = f"{field[:40]!r} is not a number"
    if re.match(r"#\s*[-+.]*\d", field):
        message += ". A line with the table's fields is data, not a comment: delete it, or its '#'"
    return message


def _find_format_conflict(
    uniques: list[str], values: np.ndarray, marks: dict[str, str], decimal_mark: str | None
) -> tuple[int, str] | None:
    """Return the index in `uniques` of an ambiguous or inconsistent number, and a message.

    `values` has a column for each decimal mark, and `marks` is from `detect_decimal_marks`.
    """
    if len(marks) == 2:
        first, second = marks.values()
        return uniques.index(second), f"{second} has a different decimal mark from {first} above"
    is_ambiguous = abs(values).min(axis=1) < abs(values).max(axis=1)
    if decimal_mark is None and is_ambiguous.any():
        index = int(np.argmax(is_ambiguous))
        smaller, larger = sorted(values[index], key=abs)
        return index, f"{uniques[index]} may be {smaller:g} or {larger:g}: {DECIMAL_HINT}"
    currencies = {
        symbol: index
        for index, field in enumerate(uniques)
        for symbol in field[:2] + field[-1:]
        if symbol in CURRENCY_SYMBOLS
    }
    if len(currencies) > 1:
        return max(currencies.values()), f"the column mixes currencies ({', '.join(currencies)})"
    return None


def _convert_to_text(uniques: list[str], codes: np.ndarray) -> np.ndarray:
    """Return `uniques[codes]`, with "" for missing values.

    NA is R's missing value, but is a label where it is frequent or is among codes such as EU.
    """
    missing_tokens = MISSING_TOKENS
    if "NA" in uniques:
        labels = set(uniques) - MISSING_TOKENS
        is_among_codes = all(len(label) <= 4 and label.isupper() for label in labels)
        if is_among_codes or np.mean(codes == uniques.index("NA")) > 0.2:
            missing_tokens -= {"NA"}
    return np.array(["" if field in missing_tokens else field for field in uniques], object)[codes]


def _is_categorical(is_invalid: np.ndarray, is_missing: np.ndarray, codes: np.ndarray) -> bool:
    """Return whether the non-numbers are categories, as in 1, 2 and 3+, and not entry errors."""
    invalid_count, value_count = is_invalid[codes].sum(), (~is_missing[codes]).sum()
    if invalid_count >= value_count / 2 or (len(is_invalid) <= 12 and invalid_count >= 5):
        return True
    return bool(invalid_count > value_count / 10 and is_invalid.sum() > 3)


def _strip_common_unit(fields: list[str], is_missing: np.ndarray) -> list[str]:
    """Return "5.1" for "5.1 cm" if all `fields` have that unit, and otherwise `fields`."""
    numbers, units = [], set()
    for field, is_field_missing in zip(fields, is_missing, strict=True):
        if not is_field_missing:
            match = QUANTITY_PATTERN.fullmatch(field)
            if not match or not is_number(match[1]):
                return fields
            field, unit = match.groups()
            units.add(unit)
        numbers.append(field)
    return numbers if len(units) == 1 else fields
