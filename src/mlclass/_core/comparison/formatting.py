"""Format numbers, shapes, indices and counts for reports."""

import numpy as np
from numpy.typing import ArrayLike


def format_number(number: ArrayLike, digits: int | None = 10) -> str:
    """Return `number` to `digits` significant digits, or with every digit if `digits` is None."""
    scalar = np.asarray(number).item()
    return repr(scalar) if digits is None else f"{scalar:.{digits}g}"


def format_array(array: ArrayLike, digits: int = 8, max_entries: int = 5) -> str:
    """Return the first `max_entries` entries of `array` in row-major order, on one line."""
    array = np.asarray(array)
    entries = ", ".join(format_number(entry, digits) for entry in array.flat[:max_entries])
    if not array.ndim:
        return entries
    return f"[{entries}, ...]" if array.size > max_entries else f"[{entries}]"


def format_shape(shape: tuple[int, ...], *, octave: bool = False) -> str:
    """Return `shape` as NumPy writes it, "(3, 4)", or if `octave` as Octave does, "3x4"."""
    if octave:
        return "x".join(map(str, (*shape, 1, 1)[: max(len(shape), 2)]))
    return str(tuple(map(int, shape)))


def format_index(flat_index: int, shape: tuple[int, ...], base: int = 0) -> str:
    """Return the subscripts of the row-major `flat_index` in `shape`, counted from `base`."""
    return ", ".join(str(index + base) for index in np.unravel_index(flat_index, shape))


def format_count(count: int, noun: str) -> str:
    """Return `count` with `noun`, in its regular plural unless the count is 1."""
    return f"{count} {noun}" if count == 1 else f"{count} {noun}s"
