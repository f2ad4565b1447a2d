"""Read the files that a run wrote, so that each is compared by its final contents."""

import json
import warnings
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np
lazy from PIL import Image
lazy from scipy.io import loadmat

from mlclass._core.tracer.events import (
    EMPTY_TEXT,
    MAX_TEXT_LENGTH,
    Output,
    OutputKind,
    OutputValue,
    Resolution,
)
from mlclass._core.tracer.printed_text import PrintedNumber, parse_numbers
from mlclass._core.tracer.snapshots import extract_parts, take_snapshot

# These bound the time spent on reading. A file beyond them is reported without values.
MAX_FILES, MAX_TEXT_BYTES, MAX_BINARY_BYTES = 200, 20_000_000, 200_000_000
IMAGE_SUFFIXES = (".bmp", ".jpeg", ".jpg", ".pgm", ".png", ".ppm", ".tif", ".tiff")


def read_written_files(files: Iterable[Path]) -> tuple[Output, ...]:
    """Return an Output for each of `files` that still exists."""
    existing = [file for file in dict.fromkeys(files) if file.is_file()]
    return tuple(
        _read_file(file) if index < MAX_FILES else Output(OutputKind.FILE, file.name)
        for index, file in enumerate(existing)
    )


def _read_file(file: Path) -> Output:
    values: Iterable[OutputValue] = ()
    text = ""
    try:
        size = file.stat().st_size
        if size <= MAX_BINARY_BYTES and (variables := _load_variables(file)) is not None:
            parts = [part for item in variables.items() for part in extract_parts(*item)]
            values = [
                OutputValue(take_snapshot(part), name)
                for name, part in parts
                if isinstance(part, np.ndarray)
            ]
        elif size <= MAX_TEXT_BYTES and b"\0" not in (contents := file.read_bytes()):
            text = contents.decode() or EMPTY_TEXT
            values = list(_parse_text(text))
    except Exception:  # each library has its own errors for a malformed file
        values = ()
    return Output(OutputKind.FILE, file.name, tuple(values), text=text[:MAX_TEXT_LENGTH])


def _load_variables(file: Path) -> Mapping[str, Any] | None:
    """Return the named values in `file`, or None if its format has none. Nothing is unpickled."""
    with file.open("rb") as stream:
        signature = stream.read(6)
    if signature == b"MATLAB":
        with warnings.catch_warnings(action="ignore"):
            variables = loadmat(file, simplify_cells=True)
        return {name: value for name, value in variables.items() if not name.startswith("__")}
    if signature == b"\x93NUMPY":
        return {"": np.load(file)}
    if file.suffix == ".npz":
        with np.load(file) as archive:
            return dict(archive)
    if file.suffix == ".json":
        contents = json.loads(file.read_bytes())
        return contents if isinstance(contents, dict) else {"": contents}
    if file.suffix.lower() in IMAGE_SUFFIXES:
        with Image.open(file) as image:
            return {"": np.array(image)}
    return None


def _parse_text(text: str) -> Iterator[OutputValue]:
    """Yield the numbers of each variable of Octave's text format, or else of the whole `text`."""
    _, *sections = text.split("# name: ")
    for name, _, body in [section.partition("\n") for section in sections] or [("", "", text)]:
        lines = (line for line in body.splitlines() if not line.lstrip().startswith(("#", "%")))
        if not (rows := list(filter(None, map(parse_numbers, lines)))):
            continue
        numbers = [number for row in rows for number in row]
        array: np.ndarray = np.array([number.value for number in numbers])
        if len(set(map(len, rows))) == 1:
            array = array.reshape(len(rows), -1)
        snapshot = take_snapshot(array.squeeze())
        yield OutputValue(snapshot, name, _find_resolution(numbers, snapshot.data), is_exact=False)


def _find_resolution(numbers: list[PrintedNumber], entries: np.ndarray) -> Resolution:
    """Return a bound on the rounding error of each of `entries`, parsed from `numbers`.

    A general format drops trailing zeros, so "0.5" beside "0.123456" is accurate to six digits.
    The format is taken to keep as many significant digits as any of `numbers` has.
    """
    nonzero = [number for number in numbers if number.value and number.resolution]
    if not nonzero or all(number.text.lstrip("+-").isdigit() for number in nonzero):
        return 0.0
    powers = [10 ** np.floor(np.log10(abs(number.value))) for number in nonzero]
    relative = min(number.resolution / power for number, power in zip(nonzero, powers, strict=True))
    finest = min(number.resolution for number in nonzero)
    magnitudes = np.where(np.isfinite(entries), np.abs(entries), 0)
    with np.errstate(divide="ignore"):
        return np.maximum(finest, relative * 10 ** np.floor(np.log10(magnitudes)))
