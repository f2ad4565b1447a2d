"""Decode source files. Every reader of a .m or .py file goes through this module."""

import tokenize
from pathlib import Path


def read_octave_source(path: Path) -> str:
    """Return the text of the .m file at `path`, with "\\n" line endings and no byte order mark.

    Octave treats source as bytes, so bytes that are not UTF-8 are kept as lone surrogates.
    `encode_octave_source` restores them, and `replace_undecodable` makes the text printable.
    """
    return path.read_text("utf-8-sig", "surrogateescape")


def encode_octave_source(text: str) -> bytes:
    """Return the bytes to write for `text`, which derives from `read_octave_source`."""
    return text.encode("utf-8", "surrogateescape")


def replace_undecodable(text: str) -> str:
    """Return `text` for display, with U+FFFD for the bytes that were not UTF-8."""
    return encode_octave_source(text).decode("utf-8", "replace")


def read_python_source(path: Path) -> str:
    """Return the text of the .py file at `path`, in the encoding that it declares, or UTF-8.

    Undecodable bytes become U+FFFD: older versions of Python imported a module with such bytes in
    its comments. Raises ValueError, naming the file, for a null byte or an unknown encoding.
    """
    data = path.read_bytes()
    if b"\0" in data:
        raise ValueError(f"{path.name} contains null bytes, which Python rejects: save it as UTF-8")
    lines = (line.decode(errors="replace").encode() for line in data.splitlines())
    try:
        return data.decode(tokenize.detect_encoding(lines.__next__)[0], "replace")
    except (SyntaxError, LookupError) as error:
        raise ValueError(f"Python cannot read {path.name}: {error}") from None
