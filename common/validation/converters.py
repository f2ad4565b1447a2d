"""Argument types of the course functions, and their converters.

Each type is an annotation that carries a converter, which `validate_arguments` applies: a parameter
`y: Vector` accepts a list, a column or a pandas Series, and the body receives a 1-D float64 array.
A converter takes the parameter's `name` and the caller's `value`. It returns the converted value,
or raises TypeError or ValueError with a message that starts with `name`.
"""

import functools
import math
import numbers
from collections.abc import Callable, Sequence
from contextvars import ContextVar
from typing import Annotated, Any, Literal

import numpy as np
from numpy.typing import NDArray

type Array = NDArray[np.float64]
type Integers = NDArray[np.intp]
type Seed = int | np.random.Generator | None

FLOAT = np.dtype(np.float64)
IN_VALIDATED_CALL = ContextVar("IN_VALIDATED_CALL", default=False)


def to_real_array(name: str, value: Any) -> Array:
    """Return `value` as a float64 array of any shape, without copying if it already is one."""
    if type(value) is np.ndarray and value.dtype is FLOAT:
        return value
    if hasattr(value, "toarray"):
        raise TypeError(f"{name} is a sparse matrix: pass {name}.toarray()")
    if hasattr(value, "recordmask") and value.mask.any():
        raise ValueError(f"{name} has masked entries: drop or fill them first")
    try:
        array = np.asarray(value)
    except ValueError:
        raise ValueError(f"{name} is ragged: its rows have different lengths") from None
    if array.dtype.kind == "c":
        raise TypeError(f"{name} is complex, but must be real")
    if array.dtype.kind not in "biuf":
        for entry in array.flat:
            if isinstance(entry, str | bytes):
                raise TypeError(
                    f"{name} holds text ({str(entry)!r}), but must hold numbers: "
                    "was a header or a text column read as data?"
                )
            if array.dtype.kind != "O" or isinstance(entry, complex) or not _is_number(entry):
                raise TypeError(f"{name} holds {entry!r}, but must hold real numbers")
    return array.astype(FLOAT, copy=False)


def _is_number(entry: Any) -> bool:
    return isinstance(entry, numbers.Number | np.bool_)


def to_matrix(name: str, value: Any) -> Array:
    """Return `value` as a non-empty 2-D array."""
    X = to_real_array(name, value)
    if X.ndim != 2:
        hint = f": for one feature write {name}[:, None], for one example {name}[None, :]"
        raise ValueError(
            f"{name} has shape {X.shape}, but must be a matrix{hint if X.ndim == 1 else ''}"
        )
    if not X.size:
        raise ValueError(f"{name} has no {'columns' if len(X) else 'rows'}: its shape is {X.shape}")
    return X


def to_rows(name: str, value: Any) -> Array:
    """Return `value` as a 2-D array. A 1-D `value` is one row, as Octave's X(i, :) is."""
    X = to_real_array(name, value)
    return to_matrix(name, X[None, :] if X.ndim == 1 else X)


def to_features(name: str, value: Any) -> Array:
    """Return `value` as a 2-D array, or as a 1-D array if it is a single feature."""
    X = to_real_array(name, value)
    return to_vector(name, X) if X.ndim == 1 else to_matrix(name, X)


def to_vector(name: str, value: Any) -> Array:
    """Return `value`, which may be a row or a column, as a non-empty 1-D array."""
    v = to_real_array(name, value)
    if v.ndim != 1:
        if v.ndim > 2 or (v.ndim == 2 and 1 not in v.shape):
            raise ValueError(f"{name} has shape {v.shape}, but must be a vector")
        v = v.reshape(-1)
    if not v.size:
        raise ValueError(f"{name} is empty")
    return v


def to_binary(name: str, value: Any) -> Array:
    """Return `value` as a 1-D array of 0 and 1."""
    y = to_vector(name, value)
    is_invalid = (y != 0) & (y != 1)
    if np.count_nonzero(is_invalid):
        raise ValueError(
            f"{name} holds {y[is_invalid][0]:g}, but must hold only 0 and 1: "
            f"for one class against the rest, pass {name} == label"
        )
    return y


def to_matrices(name: str, value: Any) -> list[Array]:
    """Return the list or tuple `value` as a list of 2-D arrays."""
    if not isinstance(value, list | tuple) or not value:
        raise TypeError(f"{name} must be a list of weight matrices, one for each layer")
    return [to_matrix(f"{name}[{i}]", entry) for i, entry in enumerate(value)]


def to_number(name: str, value: Any) -> float:
    """Return `value` as a finite float."""
    if type(value) is not float and type(value) is not int:
        array = to_real_array(name, value)
        if array.size != 1:
            raise TypeError(
                f"{name} has shape {array.shape}, but must be one number: "
                "are the arguments in the course's order?"
            )
        value = array.item()
    if not math.isfinite(value):
        raise ValueError(f"{name} is {value}, but must be finite")
    return float(value)


def to_non_negative(name: str, value: Any) -> float:
    value = to_number(name, value)
    if value < 0:
        raise ValueError(f"{name} is {value:g}, but cannot be negative")
    return value


def to_positive(name: str, value: Any) -> float:
    value = to_number(name, value)
    if value <= 0:
        raise ValueError(f"{name} is {value:g}, but must be above 0")
    return value


def to_count(name: str, value: Any, minimum: int = 0) -> int:
    """Return `value` as an int that is at least `minimum`."""
    value = to_number(name, value)
    if value < minimum or not value.is_integer():
        raise ValueError(f"{name} is {value:g}, but must be an integer, {minimum} or more")
    return int(value)


def to_size(name: str, value: Any) -> int:
    return to_count(name, value, minimum=1)


def to_sizes(name: str, value: Any) -> tuple[int, ...]:
    """Return `value`, one positive integer or several, as a tuple."""
    if type(value) is int:
        return (to_size(name, value),)
    return tuple(to_size(name, entry) for entry in to_vector(name, value).tolist())


def to_non_negatives(name: str, value: Any) -> Array:
    return np.array([to_non_negative(name, entry) for entry in to_vector(name, value).tolist()])


def to_callback(name: str, function: Any) -> Callable[..., Any]:
    """Return a wrapper of the user's `function`, within which course functions validate again."""
    if not callable(function):
        raise TypeError(f"{name} must be a function, not {type(function).__name__}")

    @functools.wraps(function)
    def call_with_validation(*args: Any, **kwargs: Any) -> Any:
        token = IN_VALIDATED_CALL.set(False)
        try:
            return function(*args, **kwargs)
        finally:
            IN_VALIDATED_CALL.reset(token)

    return call_with_validation


def build_choice_converter(*options: str) -> Callable[[str, Any], str]:
    """Return a converter that accepts only the strings in `options`."""

    def to_choice(name: str, value: Any) -> str:
        if value not in options:
            raise ValueError(f"{name} is {value!r}, but must be {' or '.join(map(repr, options))}")
        return value

    return to_choice


type Reals = Annotated[Any, to_real_array]  # a number, or an array of any shape
type Matrix = Annotated[Array, to_matrix]
type Rows = Annotated[Array, to_rows]
type Features = Annotated[Array, to_features]
type Matrices = Annotated[Sequence[Array], to_matrices]
type Vector = Annotated[Any, to_vector]
type Binary = Annotated[Any, to_binary]
type Number = Annotated[float, to_number]
type NonNegative = Annotated[float, to_non_negative]
type NonNegatives = Annotated[Any, to_non_negatives]
type Positive = Annotated[float, to_positive]
type Count = Annotated[int, to_count]
type Size = Annotated[int, to_size]
type Sizes = Annotated[Any, to_sizes]  # one integer or several; the body receives a tuple
type Callback = Annotated[Callable[..., Any], to_callback]
type Progress = Callback | None  # called with the iteration number and its cost
type Scale = Annotated[Literal["std", "range"], build_choice_converter("std", "range")]
type LinearSolver = Annotated[Literal["exact", "fmincg"], build_choice_converter("exact", "fmincg")]
type NetworkSolver = Annotated[
    Literal["fmincg", "lbfgs"], build_choice_converter("fmincg", "lbfgs")
]
# As an argument, a vector. As an output, a vector that is reshaped to that argument's input shape.
type Weights = Annotated[Any, to_vector]
