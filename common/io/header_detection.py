"""Classify a table's first rows as titles, a header or data.

Invariant: no row of data is dropped. A row that may be either a header or data is an error.
"""

import itertools

from mlclass.common.io.number_parsing import (
    is_digit_string,
    is_number,
    is_text,
    parse_with_both_marks,
)
from mlclass.common.io.records import WHITESPACE, Row

HEADER_HINT = "pass header=True or header=False (--header or --no-header)"


def find_numeric_columns(sample: list[Row], column_count: int) -> list[int]:
    """Return the indices of the columns of `sample` that have more numbers than text."""
    rows = [row.fields for row in sample if len(row.fields) == column_count]
    below_titles = rows[min(len(rows) // 2, 5) :][:100]
    return [
        index
        for index, fields in enumerate(zip(*below_titles, strict=True))
        if sum(map(is_number, fields)) > sum(map(is_text, fields))
    ]


class HeaderDetector:
    """Classifies `sample`, the first rows of a table that has `column_count` columns."""

    def __init__(self, sample: list[Row], column_count: int, delimiter: str) -> None:
        self.sample, self.column_count, self.delimiter = sample, column_count, delimiter
        self.numeric_columns = find_numeric_columns(sample, column_count)

    def count_titles(self) -> int:
        """Return the number of rows above the header, or above the data if there is no header."""
        for index, (row, next_row) in enumerate(itertools.pairwise(self.sample)):
            if not self._is_title(row, next_row):
                return index
            if self._is_r_header(row) and not self._has_only_names(next_row):
                return index
        return len(self.sample) - 1

    def is_header(self, index: int) -> bool:
        """Return whether row `index` is a header. Raises ValueError if that is ambiguous."""
        row, width = self.sample[index], self.column_count
        below = [other.fields for other in self.sample[index + 1 :] if len(other.fields) == width]
        lacks_padding = len(row.fields) == width - 1 and not any(fields[-1] for fields in below)
        if len(row.fields) != width and not lacks_padding:
            has_padding = len(row.fields) > width and not any(row.fields[width:])
            return self._is_r_header(row) or (has_padding and self._has_only_names(row))
        if self.numeric_columns:
            return self._has_only_names(row) or self._is_numeric_header(row, below)
        # In a table of text, a name does not recur in its own column.
        pairs = (pair for fields in below for pair in zip(row.fields, fields, strict=False))
        return self._has_only_names(row) and not any(name == field != "" for name, field in pairs)

    def _has_only_names(self, row: Row) -> bool:
        """Return whether `row` has text, and no number, in the numeric columns."""
        fields = row.fields
        if self.numeric_columns:
            fields = [fields[index] for index in self.numeric_columns if index < len(fields)]
        return any(map(is_text, fields)) and not any(map(is_number, fields))

    def _is_prose(self, row: Row) -> bool:
        """Return whether the delimiters in `row` may be a sentence's punctuation."""
        punctuation = self.delimiter + " "
        return self.delimiter == WHITESPACE or (
            punctuation in row.text and punctuation not in self.sample[-1].text
        )

    def _is_r_header(self, row: Row) -> bool:
        """Return whether `row` is a header of R's write.table: quoted, and one field short."""
        return (
            len(row.fields) == self.column_count - 1
            and row.text.count('"') == 2 * len(row.fields)
            and self.sample[-1].text.startswith('"')
            and all(map(is_text, row.fields))
        )

    def _is_title(self, row: Row, next_row: Row) -> bool:
        values = [field for field in row.fields if field]
        if not any(map(is_text, values)):
            return False
        precedes_header = bool(self.numeric_columns) and self._has_only_names(next_row)
        if len(row.fields) == self.column_count:
            if self._has_only_names(row):
                return self._is_full_width_title(row, next_row, values)
            return precedes_header and is_text(row.fields[0])
        if self.delimiter == WHITESPACE:
            has_few_numbers = sum(map(is_number, values)) < len(self.numeric_columns) / 2
            return has_few_numbers or self._has_only_names(next_row)
        return len(values) == 1 or self._is_prose(row) or precedes_header

    def _is_full_width_title(self, row: Row, next_row: Row, values: list[str]) -> bool:
        """Classify a `row` that could also be the header. `values` are its non-empty fields."""
        if values == row.fields[:1] and self.column_count > 2:
            return True
        next_value_count = sum(map(bool, next_row.fields))
        is_sparse = len(values) <= self.column_count / 2 and len(values) < next_value_count
        is_separate = next_row.line_number > row.line_number + 1 or self._is_prose(row)
        return self._has_only_names(next_row) and (
            is_sparse or (is_separate and bool(self.numeric_columns))
        )

    def _is_numeric_header(self, row: Row, below: list[list[str]]) -> bool:
        """Return whether `row` is a header such as 0,1,2 or age,2019,2020 for the rows `below`."""
        text_count = sum(is_text(row.fields[index]) for index in self.numeric_columns)
        if text_count > len(self.numeric_columns) / 2:
            return True
        indices = self._find_arithmetic_sequence(row)
        if len(below) < 3 or not any(
            index not in self.numeric_columns
            or _is_atypical(float(row.fields[index]), [fields[index] for fields in below])
            for index in indices
        ):
            return False
        is_range_index = len(indices) >= 5 and row.fields[indices[-1]] == str(len(indices) - 1)
        if text_count or is_range_index:
            return True
        raise ValueError(
            f"line {row.line_number} ({row.text[:40]}) may be a header of numbers or a row of "
            f"data: {HEADER_HINT}"
        )

    def _find_arithmetic_sequence(self, row: Row) -> list[int]:
        """Return the indices of the numbers in `row` if they are integers with a constant step."""
        indices = [index for index, field in enumerate(row.fields) if is_digit_string(field)]
        other_columns = set(self.numeric_columns) - set(indices)
        if any(is_number(row.fields[index]) for index in other_columns):
            return []
        steps = {int(row.fields[b]) - int(row.fields[a]) for a, b in itertools.pairwise(indices)}
        if len(steps) != 1 or min(steps) <= 0 or (len(indices) == 2 and steps != {1}):
            return []
        return indices


def _is_atypical(integer: float, fields: list[str]) -> bool:
    """Return whether `integer` differs in kind from `fields`, or is far outside their range."""
    parsed = {value for field in fields[:200] for value in parse_with_both_marks(field)}
    values = sorted(value for value in parsed if value is not None)
    if not values:
        return False
    if not any(value.is_integer() for value in values):
        return True
    if len(fields) >= 20 and len(values) <= 5 and integer not in values:
        return True
    mean_spacing = (values[-1] - values[0]) / max(len(values) - 1, 1)
    return max(values[0] - integer, integer - values[-1]) > 3 * max(mean_spacing, 1)
