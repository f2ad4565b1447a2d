"""Capture the files that one call writes, and compare them with those of the other language."""

import contextlib
import glob
import os
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from mlclass._core.comparison.diagnostic import Diagnostic
from mlclass._core.comparison.tolerance import Tolerance, find_mismatches
from mlclass._core.comparison.values import compare_values
lazy from mlclass._core.tracer.events import OutputValue
lazy from mlclass._core.tracer.printed_text import NUMBER, parse_numbers
lazy from mlclass._core.tracer.written_files import read_written_files

MAX_RESTORED_BYTES = 50_000_000  # bounds the memory that holds files which a call may overwrite
OCTAVE_TEXT_HEADER = b"# Created by Octave"


def find_path_arguments(arguments: Sequence[Any]) -> list[Path]:
    """Return those of `arguments` that could name a file."""
    texts = (os.fspath(value) for value in arguments if isinstance(value, str | os.PathLike))
    return [Path(text) for text in texts if Path(text).name and text.isprintable()]


@contextlib.contextmanager
def capture_files(directory: Path, arguments: Sequence[Any]) -> Iterator[dict[str, bytes]]:
    """Yield a dict that receives the files which the block writes, and then undo those writes.

    It watches `directory`, and the paths that begin with one of `arguments`. Outside `directory`,
    only a file that an argument names exactly is restored.
    """
    named = [Path(os.path.abspath(directory / path)) for path in find_path_arguments(arguments)]
    before = _stat_files(directory, named)
    originals, remaining_bytes = {}, MAX_RESTORED_BYTES
    for file in sorted(before, key=lambda file: (file not in named, before[file].st_size)):
        if (remaining_bytes := remaining_bytes - before[file].st_size) >= 0:
            with contextlib.suppress(OSError):
                originals[file] = file.read_bytes()
    written: dict[str, bytes] = {}
    try:
        yield written
    finally:
        for file, status in _stat_files(directory, named).items():
            if file in before and before[file].st_mtime_ns == status.st_mtime_ns:
                continue
            is_inside = file.is_relative_to(directory)
            written[str(file.relative_to(directory) if is_inside else file)] = file.read_bytes()
            if (is_inside or file in named) and file not in before:
                file.unlink()
            elif (is_inside or file in named) and file in originals:
                file.write_bytes(originals[file])
                os.utime(file, ns=(before[file].st_atime_ns, before[file].st_mtime_ns))


def _stat_files(directory: Path, named: list[Path]) -> dict[Path, os.stat_result]:
    files = [parent / name for parent, _, names in directory.walk() for name in names]
    for path in named:
        pattern = glob.escape(str(path))
        files += map(Path, [*glob.glob(f"{pattern}*"), *glob.glob(f"{pattern}/*")])
    return {file: file.stat() for file in files if file.is_file() and not file.is_symlink()}


def compare_files(
    actual: Mapping[str, bytes], expected: Mapping[str, bytes], tolerance: Tolerance
) -> Iterator[Diagnostic]:
    """Yield a diagnostic for each of Octave's files, `expected`, that Python's do not match.

    Text may differ in whitespace, and a number in its format and by one unit of the last digit that
    Octave wrote. MAT files, images and Octave's text format are compared by their values.
    """
    for name, contents in expected.items():
        if name not in actual:
            yield _build_diagnostic("file-missing", name=name, written=", ".join(actual) or "none")
        elif actual[name] != contents:
            yield from _compare_contents(name, actual[name], contents, tolerance)


def _compare_contents(
    name: str, actual: bytes, expected: bytes, tolerance: Tolerance
) -> Iterator[Diagnostic]:
    actual_values, expected_values = (_read_values(name, data) for data in (actual, expected))
    resolution = max((float(np.max(v.resolution)) for v in expected_values.values()), default=0.0)
    if b"\0" not in expected and not expected.startswith(OCTAVE_TEXT_HEADER):
        texts = (data.decode(errors="replace").rstrip().splitlines() for data in (actual, expected))
        yield from _compare_lines(name, *texts, tolerance=tolerance, resolution=resolution)
        return
    actual_arrays, expected_arrays = (
        {key: value.snapshot.data for key, value in values.items()}
        for values in (actual_values, expected_values)
    )
    if not (expected_arrays and compare_values(actual_arrays, expected_arrays, tolerance)):
        yield _build_diagnostic("file-contents", name=name)


def _compare_lines(
    name: str, *texts: list[str], tolerance: Tolerance, resolution: float
) -> Iterator[Diagnostic]:
    """Yield the first line at which Python's and Octave's `texts` differ."""
    actual, expected = ([*lines, "(the end of the file)"] for lines in texts)
    for number, pair in enumerate(zip(actual, expected, strict=False), 1):
        words = ["".join(NUMBER.sub("#", line).split()) for line in pair]
        if pair[0] != pair[1] and not (
            words[0] == words[1] and _have_equal_numbers(*pair, tolerance, resolution)
        ):
            yield _build_diagnostic(
                "file-line", name=name, line=number, actual=pair[0], expected=pair[1]
            )
            return


def _have_equal_numbers(
    actual: str, expected: str, tolerance: Tolerance, resolution: float
) -> bool:
    """Return whether two texts hold the same numbers, to the digits of `expected`.

    `resolution` bounds half a unit of the last digit, since a format may drop trailing zeros.
    """
    actual_numbers, expected_numbers = parse_numbers(actual), parse_numbers(expected)
    if len(actual_numbers) != len(expected_numbers):
        return False
    left, right = (np.array([n.value for n in side]) for side in (actual_numbers, expected_numbers))
    units = np.array([2.001 * min(number.resolution, resolution) for number in expected_numbers])
    with np.errstate(invalid="ignore"):
        return not (find_mismatches(left, right, tolerance) & ~(abs(left - right) <= units)).any()


def _read_values(name: str, contents: bytes) -> dict[str, OutputValue]:
    with tempfile.TemporaryDirectory() as directory:
        (file := Path(directory, Path(name).name)).write_bytes(contents)
        return {value.name: value for value in read_written_files([file])[0].values}


def _build_diagnostic(code: str, **values: Any) -> Diagnostic:
    return Diagnostic(code, values=frozendict(values))
