"""Read and write marks.csv, keeping whatever a teacher has added to it in a spreadsheet."""

import csv
import io
import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self

from mlclass._console import escape_control_characters

KEY_COLUMN = "submission"
DELIMITERS = ",;\t"
# What a spreadsheet would parse as a formula, a number, a date or a boolean
NON_TEXT_CELL = re.compile(
    r"(?i)[^\w/]|\d|(true|false)$|(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\W*\d+$"
)


@dataclass
class MarksTable:
    """The cells of marks.csv. Each of `rows` has at least as many as `header`."""

    header: list[str] = field(default_factory=list)
    rows: list[list[str]] = field(default_factory=list)
    title_rows: list[list[str]] = field(default_factory=list)  # above the header
    delimiter: str = ","

    @classmethod
    def read(cls, file: Path) -> Self:
        """Return the table in `file`. Raises ValueError if it is not a table of marks."""
        try:
            text = file.read_text("utf-8-sig", newline="")
            for delimiter in DELIMITERS:
                lines = list(csv.reader(io.StringIO(text, newline=""), delimiter=delimiter))
                for index, header in enumerate(lines):
                    if {KEY_COLUMN, "feedback"} <= set(map(normalise_name, header)):
                        rows = [row + [""] * (len(header) - len(row)) for row in lines[index + 1 :]]
                        return cls(header, rows, lines[:index], delimiter)
        except ValueError, csv.Error:
            raise ValueError(f"{file} cannot be read: save it as CSV in UTF-8") from None
        raise ValueError(f"{file} has no header with the columns {KEY_COLUMN} and feedback")

    def write(self, file: Path) -> None:
        text = io.StringIO()
        writer = csv.writer(text, delimiter=self.delimiter)
        writer.writerows([*self.title_rows, self.header, *self.rows])
        replace_file(file, text.getvalue(), "utf-8-sig")  # Excel needs the byte order mark

    @property
    def columns(self) -> list[str]:
        return list(map(normalise_name, self.header))

    def add_columns(self, names: Sequence[str]) -> None:
        """Insert those of `names` that are missing, each before the one that follows it."""
        index = len(self.header)
        for name in reversed(names):
            if normalise_name(name) not in self.columns:
                self.header.insert(index, name)
                for row in self.rows:
                    row.insert(index, "")
            index = self.columns.index(normalise_name(name))

    def get_cell(self, row: list[str], column: str) -> str:
        return row[self.columns.index(column)]

    def find_row(self, path: str) -> list[str] | None:
        """Return the row for `path`, however either is spelled, or None."""
        for row in self.rows:
            cell = self.get_cell(row, KEY_COLUMN).strip()
            if cell and os.path.abspath(cell) == os.path.abspath(escape_control_characters(path)):
                return row
        return None

    def set_row(self, path: str, cells: Mapping[str, str]) -> None:
        """Set the `cells`, by column, of the row for `path`, which is appended if it is new."""
        if (row := self.find_row(path)) is None:
            self.rows.append(row := [""] * len(self.header))
            row[self.columns.index(KEY_COLUMN)] = escape_path(path)
        for column, cell in cells.items():
            if normalise_name(column) in self.columns:
                row[self.columns.index(normalise_name(column))] = cell


def normalise_name(column: str) -> str:
    return column.strip().casefold()


def escape_path(path: str) -> str:
    """Return `path`, prefixed with ./ if a spreadsheet would evaluate it, as with 007 or =a."""
    return f"./{path}" if NON_TEXT_CELL.match(path) and not path.startswith((".", "\\")) else path


def replace_file(file: Path, text: str, encoding: str) -> None:
    """Write `text` to `file` atomically, so that an interruption leaves its former contents."""
    temporary = file.with_name(f".{file.name}.{os.getpid()}")
    try:
        temporary.write_text(escape_control_characters(text), encoding, "backslashreplace", "")
        temporary.replace(file)
    finally:
        temporary.unlink(missing_ok=True)
