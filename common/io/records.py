"""Group lines into records, and split records into fields with the csv module."""

import csv
import itertools
from collections.abc import Callable, Iterator
from typing import NamedTuple

WHITESPACE = " "  # as a delimiter: any run of spaces and tabs

type LinePredicate = Callable[[str], bool]


class Row(NamedTuple):
    line_number: int  # of the record's first line, from 1
    text: str
    fields: list[str]


def split_fields(text: str, delimiter: str) -> list[str]:
    """Return the fields of the record `text`, without quotes and surrounding whitespace."""
    if '"' not in text:
        fields = text.split(None if delimiter == WHITESPACE else delimiter)
    else:
        if delimiter == WHITESPACE:
            text = text.replace("\t", " ").strip()
        fields = next(csv.reader([text], delimiter=delimiter, skipinitialspace=True), [])
    return [field.strip() for field in fields]


def iterate_records(
    lines: list[str], delimiter: str, is_comment: LinePredicate, first_line: int = 1
) -> Iterator[tuple[int, str, int]]:
    """Yield `(line_number, text, field_count)` for each record of `lines` from `first_line` on.

    Records without a value, and lines for which `is_comment` is true, are skipped.
    """
    numbered_lines = enumerate(itertools.islice(lines, first_line - 1, None), first_line)
    padding = delimiter + ' \t"\xa0'
    for line_number, text in numbered_lines:
        if not text.strip(padding) or is_comment(text):
            continue
        if '"' not in text:
            if delimiter != WHITESPACE:
                yield line_number, text, text.count(delimiter) + 1
            elif fields := text.split():  # pandas splits on ASCII whitespace only
                yield line_number, " ".join(fields), len(fields)
            continue
        # A quoted field may span lines; the csv reader consumes as many as it needs.
        start = text.replace("\t", " ").strip() if delimiter == WHITESPACE else text
        source = itertools.chain([start], (line for _, line in numbered_lines), [""])
        reader = csv.reader(source, delimiter=delimiter, skipinitialspace=True)
        try:
            field_count = len(next(reader))
        except csv.Error:
            raise ValueError(f"line {line_number} has an unterminated quote") from None
        last_line = line_number - 1 + reader.line_num
        if last_line > len(lines):
            raise ValueError(f"line {line_number} has an unterminated quote")
        yield line_number, "\n".join(lines[line_number - 1 : last_line]), field_count


def iterate_rows(lines: list[str], delimiter: str, is_comment: LinePredicate) -> Iterator[Row]:
    """Yield each record of `lines`, split into fields at `delimiter`."""
    for line_number, text, _ in iterate_records(lines, delimiter, is_comment):
        yield Row(line_number, text, split_fields(text, delimiter))
