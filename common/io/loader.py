"""Detect a file's format from its first bytes, regardless of its extension, and read it."""

import io
import os
import re
from dataclasses import replace
from typing import Any

import numpy as np
lazy from bs4 import UnicodeDammit

from mlclass.common.io import limits
from mlclass.common.io.table import ReadOptions, Table, parse_table
from mlclass.common.io.variables import UnsupportedValue
lazy from mlclass.common.io.matlab import parse_matlab
lazy from mlclass.common.io.octave_text import parse_octave_text
lazy from mlclass.common.io.workbook import convert_workbook_to_csv

DEFAULT_ENCODINGS = ["utf-8", "cp1252"]  # tried in order, unless the file has a byte order mark
ENCODING_HINT = "save it as CSV UTF-8, or pass encoding= (--encoding): utf-8, cp1252, gbk, ..."
DOWNLOAD_HINT = "not the data: download the file again, by its raw or direct link"
RESAVE_HINT = 'in Octave or MATLAB, load it and run save("-v7", "data.mat")'
UNSUPPORTED_SIGNATURES = {
    rb"Octave-1-[LB]": f"Octave's -binary format is not supported: {RESAVE_HINT}",
    rb"\x89HDF": f"HDF5 is not supported: {RESAVE_HINT}",
    rb"MATLAB 7\.": f"MATLAB's -v7.3 format is not supported: {RESAVE_HINT}",
    rb"\x1f\x8b": f"gzip (save -zip) is not supported: decompress it or, {RESAVE_HINT}",
    rb"\xd0\xcf\x11\xe0": "an .xls or encrypted workbook is not supported: save it as .xlsx or CSV",
    rb"(?is)(\xef\xbb\xbf)?\s*(<[?!].{0,999})?<(!doctype html|html|head|body|script|meta)[\s>]": (
        f"this is a web page, {DOWNLOAD_HINT}"
    ),
    rb"40\d: [A-Z][\w ]+\s*$": f"this is a web server's error message, {DOWNLOAD_HINT}",
    rb"version https://git-lfs": f"this is a Git LFS pointer, {DOWNLOAD_HINT}",
    rb"\x93NUMPY": "NumPy's format is not supported: write the table with np.savetxt",
    rb"PAR1": "Parquet is not supported: save the table as CSV",
    rb'\s*\[?\s*\{\s*"': "JSON is not supported: save the table as CSV",
}
# Version 4 has no signature; it starts with a type code, a small 32-bit integer.
MATLAB_SIGNATURE = re.compile(rb"MATLAB 5\.0|[\x00-\x34]\x00\x00\x00|\x00\x00\x03[\xe8-\xff]")
OCTAVE_TEXT_SIGNATURE = re.compile(r"^[#%] name: .*\n[#%] type: ", re.MULTILINE)
ZIP_SIGNATURE = b"PK\x03\x04"


def load(
    path: str | os.PathLike[str],
    *names: str,
    header: bool | None = None,
    decimal: str | None = None,
    encoding: str | None = None,
) -> Any:
    """Octave's `load`: return a 2-D float64 array for a table, or a dict of saved variables.

    `names` selects variables from the file at `path`. `header` (whether the first row has the
    column names), `decimal` ("." or ",") and `encoding` are needed only if the file is ambiguous,
    and the ValueError then names the option.
    """
    contents = read_file(path, ReadOptions(header, decimal, encoding, dtype=float))
    if isinstance(contents, Table):
        if names:
            raise ValueError(f"{path}: it is a table, so it has no variable named {names[0]}")
        return np.column_stack([column.values for column in contents.columns])
    for name in names or contents:
        if name not in contents:
            raise ValueError(f"{path}: it has no variable named {name}, only {', '.join(contents)}")
        if isinstance(contents[name], UnsupportedValue):
            raise ValueError(
                f"{path}: variable {name}: a {contents[name].type_name} is not supported. Name the "
                'variables that you need, as in load(path, "X", "y"), or save only those: '
                'save("-v7", "data.mat", "X", "y")'
            )
    return {name: contents[name] for name in names or contents}


def read_file(
    path: str | os.PathLike[str], options: ReadOptions | None = None
) -> Table | dict[str, Any]:
    """Return the variables saved at `path`, or its table with names, text and line numbers."""
    options, notes = options or ReadOptions(), list[str]()
    try:
        data = _read_bytes(path)
        for signature, message in UNSUPPORTED_SIGNATURES.items():
            if re.match(signature, data):
                raise ValueError(message)
        if MATLAB_SIGNATURE.match(data):
            return parse_matlab(data)
        if data.startswith(ZIP_SIGNATURE):
            text, notes = convert_workbook_to_csv(data, options.decimal)
        else:
            text, notes = _decode_text(data, options.encoding)
        del data
        if OCTAVE_TEXT_SIGNATURE.search(text, endpos=2000):
            return parse_octave_text(text)
        table = parse_table(text, options)
        return replace(table, notes=notes + table.notes)
    except ValueError as error:
        raise ValueError(". ".join([f"{path}: {error}", *notes])) from None
    except MemoryError:
        raise ValueError(f"{path}: there is not enough free memory for its contents") from None
    except RecursionError:
        raise ValueError(f"{path}: its cells or structs are nested too deeply") from None


def read_text(path: str | os.PathLike[str]) -> str:
    """Return the contents of the text file at `path`, with \\n as the line ending."""
    try:
        return _decode_text(_read_bytes(path), None)[0]
    except ValueError as error:
        raise ValueError(f"{os.fspath(path)}: {error}") from None


def _read_bytes(path: str | os.PathLike[str]) -> bytes:
    """Read `path` in chunks, since a pipe has no size and read(n) always allocates n bytes."""
    buffer = io.BytesIO()
    with open(os.fspath(path), "rb") as file:
        while max(os.fstat(file.fileno()).st_size, buffer.tell()) <= limits.MAX_BYTES:
            if not buffer.write(file.read(2**20)):
                return buffer.getvalue()
    raise ValueError(f"the file exceeds the limit of {limits.MAX_BYTES / 1e9:g} GB")


def _decode_text(data: bytes, encoding: str | None) -> tuple[str, list[str]]:
    """Return `data` as text with \\n line endings, and a note if a code page was assumed."""
    notes = []
    if encoding:
        try:
            text = data.decode(encoding).removeprefix("\ufeff")
        except (LookupError, UnicodeError) as error:
            raise ValueError(f"it cannot be decoded with encoding={encoding!r}: {error}") from None
    elif data.isascii():  # the usual case, for which importing bs4 would double a driver's time
        text = data.decode()
    else:
        decoded = UnicodeDammit(data, user_encodings=DEFAULT_ENCODINGS)
        text, encoding = str(decoded.unicode_markup), str(decoded.original_encoding)
        if decoded.contains_replacement_characters or not encoding.startswith(("utf", "cp1252")):
            raise ValueError(f"it is not text in UTF-8, UTF-16 or Windows-1252: {ENCODING_HINT}")
        if encoding == "cp1252":
            notes.append(f"The file was decoded as Windows-1252. If that is wrong, {ENCODING_HINT}")
    if "\0" in text:
        raise ValueError(f"it contains NUL characters. If it is a table, {ENCODING_HINT}")
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text, notes
