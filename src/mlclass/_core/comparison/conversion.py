"""Convert Python values to Octave's data model: numeric arrays, cells and structs."""

import dataclasses
import itertools
import numbers
from collections.abc import Mapping
from types import SimpleNamespace
from typing import Any

import numpy as np

MAX_DENSE_SIZE = 1_000_000  # a sparse matrix with more entries than this is never made dense


class StructArray(np.ndarray):
    """An object array of dicts that is a struct array. A plain object array is a cell."""


def to_struct(value: Any) -> Mapping[Any, Any] | None:
    """Return the fields of a dict, dataclass, namespace or NumPy record; otherwise None."""
    if isinstance(value, Mapping):
        return value
    if isinstance(value, SimpleNamespace):
        return vars(value)
    if isinstance(value, np.void) and value.dtype.names:
        return {name: value[name] for name in value.dtype.names}
    if isinstance(value, type) or not dataclasses.is_dataclass(value):
        return None
    if getattr(value, "is_function_handle", False):
        return None
    return {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}


def to_struct_array(value: Any) -> StructArray | None:
    """Convert a structured array, or a list of structs with the same fields; otherwise None."""
    is_structured = isinstance(value, np.ndarray) and value.dtype.names
    if not (is_structured or isinstance(value, list)):
        return value if isinstance(value, StructArray) else None
    items = value if isinstance(value, list) else value.ravel()
    structs = list(itertools.takewhile(lambda struct: struct is not None, map(to_struct, items)))
    if len(structs) < len(items) or len({frozenset(struct or ()) for struct in structs}) != 1:
        return None
    return to_cell(structs).reshape(value.shape if is_structured else -1).view(StructArray)


def to_array(value: Any) -> np.ndarray:
    """Return `value` as a numeric array, or as an object array where Octave would use a cell.

    Raises TypeError if Octave has no equivalent type.
    """
    if (structs := to_struct_array(value)) is not None:
        return structs
    if isinstance(value, tuple) or (isinstance(value, list) and not _has_only_numbers(value)):
        return to_cell(value)
    if value is None:
        return np.empty((0, 0))
    try:
        array = np.asarray(value)
    except ValueError:  # rows of different lengths
        return to_cell(value)
    if array.dtype.kind == "O" and not isinstance(value, np.ndarray):
        if all(isinstance(item, numbers.Real) for item in array.flat):
            return array.astype(float)  # fractions, huge integers, tables of mixed columns
        if array.ndim == 0:
            hint = "; write it as Handle('@(x) ...')" if callable(value) else ""
            raise TypeError(f"Octave has no equivalent of a {type(value).__name__}{hint}")
    if array.dtype.kind not in "biufcOU":
        raise TypeError(f"Octave has no equivalent of an array of {array.dtype}")
    return array.astype(object) if array.dtype.kind == "U" else array


def to_cell(items: Any) -> np.ndarray:
    """Return a 1-D object array of `items`, without descending into them."""
    return np.fromiter(items, dtype=object, count=len(items))


def _has_only_numbers(items: list[Any]) -> bool:
    return all(
        _has_only_numbers(item)
        if isinstance(item, list)
        else isinstance(item, numbers.Number | np.bool)
        for item in items
    )
