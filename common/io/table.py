"""Parse delimited text into named columns of numbers or text."""

import contextlib
import io
import itertools
import re
import warnings
from dataclasses import dataclass
from typing import Any

import numpy as np
lazy import pandas as pd

from mlclass.common.io.columns import Column, parse_column
from mlclass.common.io.dialect import Dialect, infer_dialect
from mlclass.common.io.number_parsing import (
    DECIMAL_HINT,
    MISSING_NUMBER_TOKENS,
    NAN_TOKENS,
    are_zero_padded_codes,
    detect_decimal_marks,
)
from mlclass.common.io.records import WHITESPACE, iterate_records, split_fields

MAX_NUMPY_CHARACTERS = 1_000_000  # NumPy parses this many in less time than importing pandas takes
# As in Octave, a row may end in a comment, but only in a numeric table.
NUMERIC_START_PATTERN = re.compile(r"(?:\s*+[#%].*+)*+\s*+[-+.,;\deE \t]++(?:\n|[#%] *[^\W\d])")
INLINE_COMMENT_PATTERN = re.compile(r"^([-+.,;\deE \t]++)(?<=\s)[#%] *[^\W\d].*$", re.MULTILINE)
SUMMARY_LABEL_PATTERN = re.compile(
    r"((grand|overall|sub)[ -]?)?(totals?|sum|averages?|avg|means?|median)\.?:?", re.IGNORECASE
)
# These may follow a summary row, but are no evidence of one: Max is also a name.
STATISTIC_LABEL_PATTERN = re.compile(r"(min|max)(imum)?\W*|count\W*|st\w*\W*dev.*|std\W*", re.I)


@dataclass(frozen=True)
class ReadOptions:
    """The options of `load`, and a `dtype` (`float` or `str`) to force on every column."""

    header: bool | None = None
    decimal: str | None = None
    encoding: str | None = None
    dtype: type | None = None

    def __post_init__(self) -> None:
        if self.decimal not in (None, ".", ","):
            raise ValueError(f'decimal is {self.decimal!r}, but must be "." or ","')


@dataclass(frozen=True)
class Table:
    columns: list[Column]
    line_numbers: np.ndarray  # of each row, from 1
    has_header: bool  # without one, the names are "column 1", "column 2", ...
    notes: list[str]  # what the reader skipped or assumed


def parse_table(text: str, options: ReadOptions) -> Table:
    """Return the table in `text`. Raises ValueError, with the line, if it is malformed."""
    if ("#" in text or "%" in text) and NUMERIC_START_PATTERN.match(text):
        text = INLINE_COMMENT_PATTERN.sub(r"\1", text)
    lines = text.split("\n")
    dialect = infer_dialect(lines, options.header, options.decimal)
    records, line_numbers = _collect_records(lines, dialect)
    _reject_summary_row(records, line_numbers, dialect.delimiter)
    if options.decimal is None:
        _reject_split_decimals(dialect)

    marks = options.decimal or "".join(
        detect_decimal_marks(itertools.chain.from_iterable(dialect.complete_rows))
    )
    known_mark = marks if len(marks) == 1 else None
    # 1.500 is 1.5, unless semicolons or other fields suggest a decimal comma.
    default_mark = "." if not marks and dialect.delimiter != ";" else known_mark
    arrays = _parse_records(records, dialect, default_mark, options.dtype)

    columns = []
    names = make_column_names(dialect.header, dialect.column_count)
    for index, (name, values) in enumerate(zip(names, arrays, strict=True)):
        if _is_padding_column(values, index, dialect):
            continue
        if values.dtype == object:
            columns.append(parse_column(name, values, line_numbers, known_mark, options.dtype))
        else:
            columns.append(Column(name, values))
    if not columns:
        raise ValueError("the file contains no data")
    notes = [
        f"Line {line_number} was read as a title: {lines[line_number - 1].strip()[:60]}"
        for line_number in dialect.title_lines
    ]
    return Table(columns, line_numbers, bool(dialect.header), notes)


def make_column_names(header: list[str], column_count: int) -> list[str]:
    """Return `column_count` unique names: those of `header`, or else "column 1" and so on."""
    names: dict[str, None] = {}
    for index in range(column_count):
        name = (header[index] if index < len(header) else "") or f"column {index + 1}"
        while name in names:
            name += f" (column {index + 1})"
        names[name] = None
    return list(names)


def _collect_records(lines: list[str], dialect: Dialect) -> tuple[list[str], np.ndarray]:
    """Return the data records and their line numbers, and reject the ragged rows pandas accepts."""
    delimiter, expected_count = dialect.delimiter, dialect.column_count
    has_trailing_delimiter = not any(fields[-1] for fields in dialect.complete_rows)
    records, line_numbers = [], []
    for line_number, text, field_count in iterate_records(
        lines, delimiter, dialect.is_comment, dialect.first_data_line
    ):
        if field_count == expected_count - 1 and has_trailing_delimiter:
            text += delimiter
        elif field_count != expected_count:
            is_short = field_count < expected_count
            if is_short or any(split_fields(text, delimiter)[expected_count:]):
                raise ValueError(
                    f"line {line_number} has {field_count} field{'' if field_count == 1 else 's'} "
                    f"but most rows have {expected_count}, so column "
                    f"{min(field_count, expected_count) + 1} is "
                    f"{'missing' if is_short else 'extra'}. If it is a comment, start it with #"
                )
            text = text.rsplit(delimiter, field_count - expected_count)[0]
        records.append(text)
        line_numbers.append(line_number)
    return records, np.array(line_numbers)


def _reject_summary_row(records: list[str], line_numbers: np.ndarray, delimiter: str) -> None:
    """Raise ValueError if `records` end in a row such as Total or Average.

    A label that also occurs earlier in its column is a category, as in Good, Average and Poor.
    """
    for index in range(len(records) - 1, 1, -1):
        fields = split_fields(records[index], delimiter)
        label = next(filter(None, fields), "")
        if STATISTIC_LABEL_PATTERN.fullmatch(label):
            continue
        if SUMMARY_LABEL_PATTERN.fullmatch(label) and not any(
            label in record and split_fields(record, delimiter)[fields.index(label)] == label
            for record in records[:index]
        ):
            raise ValueError(
                f"line {line_numbers[index]} is a summary row ({label}), not an example: delete it"
            )
        return


def _reject_split_decimals(dialect: Dialect) -> None:
    """Raise ValueError if two columns may be one with decimal commas: 1,05, or 1,5 under a name."""
    if dialect.delimiter != "," or dialect.column_count != 2 or dialect.header:
        return
    if all(re.fullmatch(r"-?\d+(,\d+)?", row.text) for row in dialect.sample):
        zero_padded_rows = [row for row in dialect.sample if re.search(r",0\d", row.text)]
        if zero_padded_rows or dialect.first_data_line - 1 in dialect.title_lines:
            row = (zero_padded_rows or dialect.sample)[0]
            raise ValueError(
                f"line {row.line_number}: {row.text} may be one number or two: {DECIMAL_HINT}"
            )


def _is_padding_column(values: np.ndarray, index: int, dialect: Dialect) -> bool:
    """Return whether column `index` is unnamed and empty, as a trailing delimiter leaves it."""
    if any(dialect.header[index : index + 1]) or any(row[index] for row in dialect.complete_rows):
        return False
    if values.dtype == object:
        return not any(map(str.strip, values))
    return bool(np.isnan(values).all())


def _parse_records(
    records: list[str], dialect: Dialect, decimal_mark: str | None, dtype: type | None
) -> list[np.ndarray]:
    """Return each column as float64 if its fields are plain numbers or missing, or else as text."""
    text_columns = [
        index
        for index, fields in enumerate(zip(*dialect.complete_rows, strict=True))
        if dtype is str or (dtype is None and are_zero_padded_codes(fields))
    ]
    if decimal_mark == "." and not text_columns and sum(map(len, records)) < MAX_NUMPY_CHARACTERS:
        with contextlib.suppress(ValueError):
            delimiter = None if dialect.delimiter == WHITESPACE else dialect.delimiter
            return list(np.loadtxt(records, delimiter=delimiter, comments=None, ndmin=2).T)
    return _parse_with_pandas(records, dialect, decimal_mark, dtype, text_columns)


def _parse_with_pandas(
    records: list[str],
    dialect: Dialect,
    decimal_mark: str | None,
    dtype: type | None,
    text_columns: list[int],
) -> list[np.ndarray]:
    """Return the columns as `_parse_records` does, with those at `text_columns` as text."""
    buffer = io.BytesIO()
    for batch in itertools.batched(records, 1000, strict=False):  # avoids a copy of the whole text
        buffer.write(("\n".join(batch) + "\n").encode())

    def read_csv(**options: Any) -> Any:
        buffer.seek(0)
        with warnings.catch_warnings(action="ignore", category=pd.errors.DtypeWarning):
            return pd.read_csv(
                buffer,
                sep=r"\s+" if dialect.delimiter == WHITESPACE else dialect.delimiter,
                header=None,
                names=range(dialect.column_count),
                skipinitialspace=True,
                skip_blank_lines=False,
                keep_default_na=False,
                **options,
            )

    missing_tokens = NAN_TOKENS if dtype is float else MISSING_NUMBER_TOKENS
    frame = read_csv(decimal=decimal_mark or ".", na_values=missing_tokens)
    numeric_kinds = "fiu" if decimal_mark else "iu"
    arrays = {
        index: column.to_numpy(float)
        for index, column in frame.items()
        if column.dtype.kind in numeric_kinds and index not in text_columns
    }
    if remaining := [index for index in frame if index not in arrays]:
        text_frame = read_csv(usecols=remaining, dtype=object, na_filter=False)
        arrays |= {index: column.to_numpy() for index, column in text_frame.items()}
    return [arrays[index] for index in frame]
