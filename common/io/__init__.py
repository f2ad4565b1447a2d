"""Readers for delimited text, Excel workbooks, and the formats of Octave's `save`."""

from mlclass.common.io.columns import Column, parse_column
from mlclass.common.io.loader import load, read_file, read_text
from mlclass.common.io.table import ReadOptions, Table, make_column_names

__all__ = [
    "Column",
    "ReadOptions",
    "Table",
    "load",
    "make_column_names",
    "parse_column",
    "read_file",
    "read_text",
]
