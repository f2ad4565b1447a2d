"""Convert Python values to the arrays and strings that the event log holds."""

import math
import numbers
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from types import SimpleNamespace
from typing import Any

import numpy as np

from mlclass._core.tracer.events import (
    EMPTY_TEXT,
    LARGE_ARRAY_SIZE,
    MAX_ARRAY_SIZE,
    MAX_TEXT_LENGTH,
    Snapshot,
    sample_entries,
)

MAX_MEMBERS, MAX_NESTING = 40, 2  # of a dict, list, table or object whose members are recorded

type Part = np.ndarray | str | None
type IsTraced = Callable[[str], object]  # takes a file name


def to_numeric_array(value: Any) -> np.ndarray | None:
    """Return `value` as a squeezed array, or None if it is empty or not numeric."""
    library = type(value).__module__.partition(".")[0]
    with suppress(Exception):
        if library == "scipy" and math.prod(value.shape) <= MAX_ARRAY_SIZE:
            value = value.toarray()
        elif library not in ("PIL", "pandas") and not isinstance(value, np.ndarray | np.generic):
            first = value
            while isinstance(first, list | tuple) and first and not hasattr(first, "_fields"):
                first = first[0]
            if not isinstance(first, numbers.Number | np.ndarray | np.generic):
                return None
        array = np.asarray(value)
        array = array.astype(float) if array.dtype == object else array
        if array.dtype.kind in "biufc" and array.size:
            return array.squeeze()
    return None


def take_snapshot(array: np.ndarray, keeps_full_array: bool = True) -> Snapshot:
    """Return a copy of `array`, or of a sample if it exceeds the limit on its size."""
    is_too_large = array.size > (MAX_ARRAY_SIZE if keeps_full_array else LARGE_ARRAY_SIZE)
    return Snapshot((sample_entries(array) if is_too_large else array).copy(), array.shape)


def extract_parts(
    name: str, value: Any, is_traced: IsTraced | None = None, depth: int = 0
) -> Iterator[tuple[str, Part]]:
    """Yield the dotted name and the contents of each numeric array, string and None in `value`.

    The attributes of an object are its members if `is_traced` holds for the file of its class.
    """
    if value is None or isinstance(value, str):
        yield name, None if value is None else str.__str__(value)[:MAX_TEXT_LENGTH]
        return
    if (array := to_numeric_array(value)) is not None:
        yield name, array
    elif not depth and isinstance(value, np.ndarray | list) and _is_empty(value):
        yield name, EMPTY_TEXT
    if depth < MAX_NESTING:
        for key, member in list(_get_members(value, array is not None, is_traced)):
            if not str(key).startswith("_"):
                yield from extract_parts(f"{name}.{key}", member, is_traced, depth + 1)


def _is_empty(value: np.ndarray | list[Any]) -> bool:
    return not (value.size if isinstance(value, np.ndarray) else value)


def _get_members(
    value: Any, is_numeric: bool, is_traced: IsTraced | None
) -> Iterable[tuple[Any, Any]]:
    if isinstance(value, tuple) and hasattr(value, "_asdict"):
        return value._asdict().items()
    if isinstance(value, Mapping) or type(value).__name__ == "DataFrame":
        return value.items() if len(value.keys()) <= MAX_MEMBERS else ()
    if isinstance(value, list | tuple) and not is_numeric and len(value) <= MAX_MEMBERS:
        return enumerate(value, 1)
    file = getattr(sys.modules.get(type(value).__module__), "__file__", None)
    if isinstance(value, SimpleNamespace) or (file and is_traced and is_traced(file)):
        return getattr(value, "__dict__", {}).items()
    return ()
