"""The calls that a script made of the user's functions, in a form that another process can replay.

A recorded value holds no user code. It is a number, a string, None, an array (np.matrix included),
a pandas object, a list, tuple or dict of these, a `FunctionReference`, or an `OpaqueValue`.
"""

import pickle
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

lazy import numpy as np

from mlclass._core.execution.compiler import USER_MODULE_MARKER

# A call with a larger array is subsampled. They bound the cost of sending and of replaying it.
MAX_ARRAY_ENTRIES, SUBSAMPLE_LENGTH = 50_000, 60
MAX_ITEMS, MAX_NESTING = 5000, 3  # of a list, tuple or dict that is recorded
MAX_TEXT_LENGTH = 100_000

type RecordedCalls = Mapping[str, Sequence[RecordedCall]]  # by function id, "file:name"


class FunctionReference(NamedTuple):
    """A callable. `module` is "" for one of the user's own, and otherwise that of its library."""

    name: str
    module: str = ""


class OpaqueValue(NamedTuple):
    """A value that is not recorded, such as a fitted model."""

    type_name: str


class CallValues(NamedTuple):
    arguments: dict[str, Any]  # by parameter, before the call; "self.name" for each attribute
    free_variables: dict[str, Any]  # the globals and closure variables that hold data that it reads
    result: Any  # None if it raised or was stopped


@dataclass(frozen=True)
class RecordedCall:
    """One call. Its values stay pickled until they are read, since reading may import pandas."""

    function_id: str
    definition_line: int  # absolute; a file may define one name several times
    pickled_arguments: bytes
    pickled_result: bytes | None = None
    exception: str = ""  # the name of its type; "ExecutionStopped" if the call exceeded a limit
    caller_id: str = ""  # the user's function that made the call; "" for a script's top level
    is_from_optimiser: bool = False
    # If nonzero, every axis of this length has been cut to the same SUBSAMPLE_LENGTH indices, in
    # the result too. Scalars, such as a count of examples or a cost, are those of the whole call.
    subsampled_length: int = 0

    @cached_property
    def values(self) -> CallValues:
        """The values, which all readers share. For a replay that may modify them, copy them."""
        result = pickle.loads(self.pickled_result) if self.pickled_result else None
        arguments, free_variables = pickle.loads(self.pickled_arguments)
        return CallValues(arguments, free_variables, result)

    @cached_property
    def variables(self) -> dict[str, Any]:
        """The recorded arguments and free variables, by name. "*0" is the first entry of *args."""
        values = self.values.free_variables | self.values.arguments
        return {name: value for name, value in values.items() if type(value) is not OpaqueValue}


def get_shape(value: Any) -> tuple[int, ...]:
    """Return the shape of the recorded `value`, or () unless it is an array or a pandas object."""
    return getattr(value, "shape", ())


def find_subsampled_length(values: Sequence[Any]) -> int:
    """Return the row count of the largest array in `values` if it is too large, and else 0."""
    largest = max(_find_arrays(values), key=lambda array: array.size, default=None)
    return largest.shape[0] if largest is not None and largest.size > MAX_ARRAY_ENTRIES else 0


def _find_arrays(values: Sequence[Any]) -> Iterator[Any]:
    return (value for value in values if isinstance(value, np.ndarray) or _is_pandas(value))


def _is_pandas(value: Any) -> bool:
    return type(value).__name__ in ("DataFrame", "Series") and hasattr(value, "iloc")


def convert_value(value: Any, subsampled_length: int, depth: int = 0) -> Any:
    """Return what is recorded for `value`, with each axis of `subsampled_length` subsampled."""
    if value is None or type(value) in (bool, int, float, complex, range):
        return value
    if isinstance(value, str) and len(value) <= MAX_TEXT_LENGTH:
        return str.__str__(value)
    if isinstance(value, np.number | np.bool):
        return value
    if type(value) in (np.ndarray, np.matrix) or _is_pandas(value):
        return _convert_array(value, subsampled_length, depth)
    if callable(value):
        namespace = getattr(value, "__globals__", {})
        module = "" if USER_MODULE_MARKER in namespace else getattr(value, "__module__", None)
        name = getattr(value, "__qualname__", None) or getattr(value, "__name__", "")
        return FunctionReference(str(name).rpartition("<locals>.")[2], str(module or ""))
    if isinstance(value, list | tuple | dict) and depth < MAX_NESTING and len(value) <= MAX_ITEMS:
        if isinstance(value, dict):
            return {
                key: convert_value(item, subsampled_length, depth + 1)
                for key, item in value.items()
                if type(key) in (str, int, float)
            }
        indices = _select_indices(len(value), subsampled_length)
        items = [convert_value(value[index], subsampled_length, depth + 1) for index in indices]
        return items if isinstance(value, list) else tuple(items)
    return OpaqueValue(type(value).__name__)


def _convert_array(array: Any, subsampled_length: int, depth: int) -> Any:
    for axis, length in enumerate(array.shape):
        if length and length == subsampled_length:
            array = array.take(_select_indices(length, subsampled_length), axis=axis)
    if array.size > SUBSAMPLE_LENGTH * MAX_ITEMS:
        return OpaqueValue(type(array).__name__)
    if isinstance(array, np.ndarray) and array.dtype == object:
        convert_item = np.frompyfunc(lambda item: convert_value(item, 0, depth + 1), 1, 1)
        return convert_item(array)
    return array


def _select_indices(length: int, subsampled_length: int) -> Sequence[int]:
    """Return evenly spaced indices, since the course's examples are sorted by label."""
    if length != subsampled_length or length <= SUBSAMPLE_LENGTH:
        return range(length)
    return [index * length // SUBSAMPLE_LENGTH for index in range(SUBSAMPLE_LENGTH)]
