"""Convert saved variables, from either format, to dense arrays, strings and dicts.

The parsers keep ranges and sparse matrices compact, so that the size of the whole file is checked
before any of them is allocated.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from mlclass.common.io.limits import check_element_count

SCIPY_TYPE_NAMES = {"MatlabFunction": "function handle", "MatlabOpaque": "MATLAB object"}


@dataclass(frozen=True)
class UnsupportedValue:
    """A placeholder for a variable that is not data, so that the other variables can be loaded."""

    type_name: str


def expand_variables(variables: dict[str, Any]) -> dict[str, Any]:
    """Return `variables` in dense form. One that nests an unsupported value is unsupported."""
    check_total_size(variables)
    return {
        name: _find_unsupported_value(value) or _expand_value(value)
        for name, value in variables.items()
    }


def check_total_size(variables: dict[str, Any]) -> None:
    """Raise ValueError if `variables` have too many elements in dense form."""
    shapes = (value.shape for value in iterate_nested_values(variables) if hasattr(value, "shape"))
    check_element_count(sum(map(math.prod, shapes)))


def iterate_nested_values(value: Any) -> Iterator[Any]:
    """Yield `value` and, recursively, its fields and cells."""
    yield value
    if isinstance(value, dict):
        for item in value.values():
            yield from iterate_nested_values(item)
    elif isinstance(value, np.ndarray) and value.dtype.hasobject:
        for item in [value[name] for name in value.dtype.names or ()] or value.flat:
            yield from iterate_nested_values(item)


def _find_unsupported_value(value: Any) -> UnsupportedValue | None:
    for item in iterate_nested_values(value):
        if isinstance(item, UnsupportedValue):
            return item
        if hasattr(item, "dtype") and item.dtype.kind == "c":
            return UnsupportedValue("complex matrix")
        if type_name := SCIPY_TYPE_NAMES.get(type(item).__name__):
            return UnsupportedValue(type_name)
    return None


def _expand_value(value: Any) -> Any:
    """Convert sparse to dense, one row of characters to str, and a scalar struct to a dict."""
    if hasattr(value, "toarray"):
        return value.toarray()
    if isinstance(value, dict):
        return {name: _expand_value(item) for name, item in value.items()}
    if not isinstance(value, np.ndarray):
        return value
    if value.dtype.kind == "U" and value.size <= 1:
        return "".join(value.flat)
    return _expand_container(value) if value.dtype.hasobject else value


def _expand_container(array: np.ndarray) -> Any:
    """Expand the elements of the cell array or struct array `array`, in place."""
    field_names = array.dtype.names or ()
    if array.size == 1 and field_names:
        return {name: _expand_value(array[name].item()) for name in field_names}
    if array.size == 1 and array.item() is None:
        return {}  # SciPy's form of a struct without fields
    for items in [array[name] for name in field_names] or [array]:
        for index in np.ndindex(items.shape):
            items[index] = _expand_value(items[index])
    return array
