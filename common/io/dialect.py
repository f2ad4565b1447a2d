"""Infer a table's dialect from its first rows: delimiter, comments, titles and header.

The delimiter is the candidate that gives the most rows of one length, whose fields are numbers and
contain no other candidate.
"""

import itertools
import re
from collections import Counter
from dataclasses import dataclass
from functools import partial

from mlclass.common.io.comments import (
    DETACHED_MARKER_PATTERN,
    MARKER_PATTERN,
    CommentFilter,
    is_probable_comment,
)
from mlclass.common.io.header_detection import HeaderDetector, find_numeric_columns
from mlclass.common.io.limits import MAX_COLUMNS
from mlclass.common.io.number_parsing import is_number, is_text
from mlclass.common.io.records import WHITESPACE, LinePredicate, Row, iterate_rows, split_fields

DELIMITERS = ("\t", ";", "|", ",", WHITESPACE)  # a tie goes to the earlier one
UNSPLIT_FIELD_PATTERN = re.compile(r"[\t;|,]|^[-+\d.]+ +[-+\d.]+$")
# These bound the time that inference takes on a large file.
MIN_SAMPLE_ROWS, MAX_SAMPLE_ROWS = 20, 2000
SAMPLE_FIELDS, SCORING_FIELDS = 50_000, 300


@dataclass(frozen=True)
class Dialect:
    delimiter: str
    is_comment: LinePredicate
    header: list[str]  # empty if there is none
    column_count: int
    sample: list[Row]  # the first rows of data
    title_lines: list[int]
    first_data_line: int

    @property
    def complete_rows(self) -> list[list[str]]:
        """The fields of each sampled row that has `column_count` of them."""
        return [row.fields for row in self.sample if len(row.fields) == self.column_count]


def infer_dialect(lines: list[str], header: bool | None, decimal: str | None) -> Dialect:
    """Return the dialect of `lines`. `header` and `decimal` are the options of `load`."""
    delimiter = max(DELIMITERS, key=partial(_score_delimiter, lines))
    dialect = _build_dialect(lines, header, delimiter)
    if decimal == "," == delimiter and all(is_number(row.text.strip()) for row in dialect.sample):
        return _build_dialect(lines, header, ";")  # one column with decimal commas
    return dialect


def _build_dialect(lines: list[str], header: bool | None, delimiter: str) -> Dialect:
    sample = _sample_rows(lines, delimiter, partial(is_probable_comment, delimiter=delimiter))
    if not sample:
        raise ValueError("the file contains no data")
    column_count = _estimate_column_count(sample)
    if column_count > MAX_COLUMNS:
        raise ValueError(f"it has {column_count:,} columns, and the limit is {MAX_COLUMNS:,}")
    comments = CommentFilter(delimiter, column_count, find_numeric_columns(sample, column_count))
    sample = _sample_rows(lines, delimiter, comments.is_comment)
    if not sample:
        raise ValueError("the file contains no data")

    detector = HeaderDetector(sample, column_count, delimiter)
    title_count = detector.count_titles()
    has_header = detector.is_header(title_count) if header is None else header
    first_row, data = sample[title_count], sample[title_count + has_header :]
    if not data:
        raise ValueError("the file contains no rows of data")
    first_line = first_row.line_number
    if has_header:
        names = first_row.fields
        first_line += first_row.text.count("\n") + 1
        if len(names) == column_count - 1 and any(row.fields[-1] for row in data):
            names = ["", *names]  # R writes no name for its row labels
    else:
        names = _find_commented_header(lines, first_line, delimiter, column_count)
    title_lines = [row.line_number for row in sample[:title_count]]
    return Dialect(
        delimiter, comments.is_comment, names, column_count, data, title_lines, first_line
    )


def _sample_rows(
    lines: list[str], delimiter: str, is_comment: LinePredicate, field_budget: int = SAMPLE_FIELDS
) -> list[Row]:
    """Return the first rows: at least MIN_SAMPLE_ROWS, with about `field_budget` fields in all."""
    sample = []
    for row in itertools.islice(iterate_rows(lines, delimiter, is_comment), MAX_SAMPLE_ROWS):
        sample.append(row)
        field_budget -= len(row.fields)
        if (field_budget < 0 and len(sample) >= MIN_SAMPLE_ROWS) or len(row.fields) > MAX_COLUMNS:
            break
    return sample


def _estimate_column_count(sample: list[Row]) -> int:
    """Return the most common field count in `sample`. Rows with numbers outweigh titles."""
    votes: Counter[int] = Counter()
    for row in sample:
        votes[len(row.fields)] += 1 if all(map(is_text, row.fields)) else 3
    return votes.most_common(1)[0][0]


def _score_delimiter(lines: list[str], delimiter: str) -> float:
    """Return a score for `delimiter`: -1 if it cannot parse `lines`, 0 if it splits nothing."""
    is_comment = partial(is_probable_comment, delimiter=delimiter)
    try:
        sample = _sample_rows(lines, delimiter, is_comment, SCORING_FIELDS)[:60]
    except ValueError:  # quotes that balance only under another delimiter
        return -1
    if not sample:
        return -1
    column_count = _estimate_column_count(sample)
    rows = [row.fields for row in sample if len(row.fields) == column_count]
    if not any(any(row[1:]) for row in rows):
        return 0
    fields = [field for row in rows[-MIN_SAMPLE_ROWS:] for field in row[:50] if field]
    non_numbers = list(itertools.filterfalse(is_number, fields))
    unsplit_count = len(list(filter(UNSPLIT_FIELD_PATTERN.search, non_numbers)))
    field_score = ((len(fields) - len(non_numbers)) / 2 - unsplit_count) / max(len(fields), 1)
    return 1 + 2 * len(rows) / len(sample) + field_score


def _find_commented_header(
    lines: list[str], first_data_line: int, delimiter: str, column_count: int
) -> list[str]:
    """Return the names in a comment directly above the data, where np.savetxt writes them."""
    if first_data_line == 1 or not MARKER_PATTERN.match(line := lines[first_data_line - 2].strip()):
        return []
    if DETACHED_MARKER_PATTERN.match(line):
        line = line.lstrip("#% ")
    fields = split_fields(line, delimiter)
    return fields if len(fields) == column_count and all(map(is_text, fields)) else []
