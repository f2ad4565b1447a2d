"""Distinguish comments from data rows whose first field starts with `#` or `%`.

Invariant: a line that has the table's fields is data, whatever its first character.
"""

import re
from dataclasses import dataclass

from mlclass.common.io.number_parsing import is_number, is_text
from mlclass.common.io.records import WHITESPACE, split_fields

MARKER_PATTERN = re.compile(r"\s*[#%](?!N/A|[A-Z/0]+[!?])|```")  # #N/A and #DIV/0! are values
DETACHED_MARKER_PATTERN = re.compile(r"\s*[#%]([\s#%]|$)")  # "# note", but not "#ff0000"
# A Markdown fence, or a row of numbers commented out in Octave: no identifier looks like "%1.5".
ALWAYS_COMMENT_PATTERN = re.compile(r"```|\s*%[%\s]*[-+.]*\d[-+.,;|\deE\s]*$")


def is_probable_comment(line: str, delimiter: str) -> bool:
    """Classify `line` before the table's shape is known: data has a number in a later field."""
    if not MARKER_PATTERN.match(line):
        return False
    return _is_always_comment(line, delimiter) or not any(
        map(is_number, split_fields(line, delimiter)[1:])
    )


@dataclass(frozen=True)
class CommentFilter:
    """Classifies the lines of a table of known shape."""

    delimiter: str
    column_count: int
    numeric_columns: list[int]

    def is_comment(self, line: str) -> bool:
        """Return whether `line` starts with a comment marker and lacks the table's fields."""
        if not MARKER_PATTERN.match(line):
            return False
        if _is_always_comment(line, self.delimiter):
            return True
        first, *others = split_fields(line, self.delimiter)
        is_label = not DETACHED_MARKER_PATTERN.match(line) and 0 not in self.numeric_columns
        if 1 + len(others) != self.column_count:
            return not (is_label and line.count('"') % 2)  # a quoted field may span lines
        if others and not any(others):  # a comment that a spreadsheet padded
            return True
        if is_label:
            return False
        if self.numeric_columns:
            fields = [first.lstrip("#% "), *others]
            return all(is_text(fields[index]) for index in self.numeric_columns)
        return not others or f"{self.delimiter} " in line


def _is_always_comment(line: str, delimiter: str) -> bool:
    if delimiter == WHITESPACE and DETACHED_MARKER_PATTERN.match(line):
        return True
    return bool(ALWAYS_COMMENT_PATTERN.match(line))
