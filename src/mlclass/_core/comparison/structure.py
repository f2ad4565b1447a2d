"""Traverse two nested values together, down to their numeric arrays.

Shapes follow Octave: a 1-D array matches a row or a column, and trailing axes of length 1 are
ignored. A Python list or tuple matches either a cell or a numeric array.
"""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
lazy from scipy.sparse import coo_array

from mlclass._core.comparison.arrays import compute_differences
from mlclass._core.comparison.conversion import MAX_DENSE_SIZE, to_array, to_struct
from mlclass._core.comparison.diagnostic import Diagnostic
from mlclass._core.comparison.formatting import format_index

type Shape = tuple[int, ...]


@dataclass(frozen=True)
class Subscript:
    """The path from a value to one of its parts, in the syntax of each language."""

    python: str = ""
    octave: str = ""

    def add_index(
        self, flat_index: int, actual_shape: Shape, expected_shape: Shape, brackets: str
    ) -> Subscript:
        """Append the entry at the row-major `flat_index`. `brackets` are Octave's: () or {}."""
        python = format_index(flat_index, actual_shape)
        if _is_vector(expected_shape):
            expected_shape = (math.prod(expected_shape),)
        return Subscript(
            self.python + (f"[{python}]" if actual_shape else ""),
            self.octave + format_index(flat_index, expected_shape, base=1).join(brackets),
        )

    def add_field(self, name: Any) -> Subscript:
        """Append the struct field `name`."""
        return Subscript(f"{self.python}[{name!r}]", f"{self.octave}.{name}")


ROOT = Subscript()


@dataclass(frozen=True, eq=False)
class StructureMismatch:
    """Parts that differ in type, shape, fields or text. `arrays` is set if the shapes differ."""

    subscript: Subscript
    diagnostic: Diagnostic
    arrays: tuple[np.ndarray, np.ndarray] | None = None


@dataclass(frozen=True, eq=False)
class ArrayPair:
    """Two numeric arrays, both in the expected shape. `actual_shape` is the original one.

    Large sparse matrices become two columns: the entries at the row-major `sparse_indices`, which
    list the expected nonzeros and then the remaining actual ones.
    """

    subscript: Subscript
    actual: np.ndarray
    expected: np.ndarray
    actual_shape: Shape
    sparse_indices: np.ndarray | None = None

    def compute_differences(self) -> np.ndarray:
        """Return the absolute difference of each entry."""
        return compute_differences(self.actual, self.expected)


type Parts = Iterator[ArrayPair | StructureMismatch]


def pair_parts(actual: Any, expected: Any, subscript: Subscript = ROOT) -> Parts:
    """Yield each pair of corresponding numeric arrays, and each part that cannot be paired."""
    if actual is None and not (expected is None or getattr(expected, "shape", ()) == (0, 0)):
        yield _build_mismatch(subscript, "missing-value")
        return
    if _is_large_sparse(actual) or _is_large_sparse(expected):
        yield _pair_sparse(actual, expected, subscript)
        return
    if isinstance(expected, Mapping) and hasattr(actual, "_asdict"):  # a named tuple
        actual = actual._asdict()
    (actual_kind, actual), (expected_kind, expected) = _classify(actual), _classify(expected)
    if actual_kind != expected_kind:
        yield from _pair_across_kinds(actual, expected, (actual_kind, expected_kind), subscript)
    elif isinstance(expected, np.ndarray):
        yield from _pair_arrays(actual, expected, subscript)
    elif isinstance(expected, Mapping):
        yield from _pair_structs(actual, expected, subscript)
    elif actual != expected:
        yield _build_mismatch(subscript, "value-mismatch", actual=actual, expected=expected)


def find_arrays(value: Any) -> list[np.ndarray]:
    """Return the numeric arrays nested in `value`."""
    return [part.expected for part in pair_parts(value, value) if isinstance(part, ArrayPair)]


def _build_mismatch(
    subscript: Subscript,
    code: str,
    arrays: tuple[np.ndarray, np.ndarray] | None = None,
    **values: Any,
) -> StructureMismatch:
    return StructureMismatch(subscript, Diagnostic(code, values=frozendict(values)), arrays)


def _pair_arrays(actual: np.ndarray, expected: np.ndarray, subscript: Subscript) -> Parts:
    if expected.ndim < 2:  # Octave has no 1-D arrays, so orient it as `actual` is
        is_row = actual.ndim == 2 and len(actual) == 1
        expected = expected.reshape((1, expected.size) if is_row else (expected.size, 1))
    shape = expected.shape
    if not _shapes_match(actual.shape, shape):
        yield _build_mismatch(
            subscript, "shape-mismatch", (actual, expected), actual=actual.shape, expected=shape
        )
    elif expected.dtype.kind != "O":
        yield ArrayPair(subscript, actual.reshape(shape), expected, actual.shape)
    else:
        for index, items in enumerate(zip(actual.flat, expected.flat, strict=True)):
            yield from pair_parts(*items, subscript.add_index(index, actual.shape, shape, "{}"))


def _pair_structs(actual: Mapping, expected: Mapping, subscript: Subscript) -> Parts:
    if actual.keys() != expected.keys():
        yield _build_mismatch(subscript, "field-mismatch", actual=[*actual], expected=[*expected])
        return
    for name in expected:
        yield from pair_parts(actual[name], expected[name], subscript.add_field(name))


def _is_large_sparse(value: Any) -> bool:
    return hasattr(value, "tocoo") and math.prod(value.shape) > MAX_DENSE_SIZE


def _pair_sparse(actual: Any, expected: Any, subscript: Subscript) -> ArrayPair | StructureMismatch:
    actual_shape, shape = (getattr(value, "shape", ()) for value in (actual, expected))
    if not _shapes_match(actual_shape, shape):
        return _build_mismatch(subscript, "shape-mismatch", actual=actual_shape, expected=shape)
    matrices = [coo_array(value.reshape(shape)).tocsr() for value in (actual, expected)]
    actual_indices, expected_indices = (np.ravel_multi_index(m.nonzero(), shape) for m in matrices)
    extra_indices = np.setdiff1d(actual_indices, expected_indices, assume_unique=True)
    indices = np.concatenate([expected_indices, extra_indices])
    coordinates = np.unravel_index(indices, shape)
    actual, expected = (
        matrix[coordinates][:, None] if indices.size else np.empty((0, 1)) for matrix in matrices
    )
    return ArrayPair(subscript, actual, expected, shape, indices)


def _classify(value: Any) -> tuple[str, Any]:
    """Return the kind of `value` (its type's name if Octave has none), and its normal form."""
    if type(value) is not np.ndarray or value.dtype.kind != "f":
        if isinstance(value, str):
            return "text", value
        if (struct := to_struct(value)) is not None:
            return "struct", struct
        if isinstance(value, np.ma.MaskedArray) and np.ma.is_masked(value):
            return "masked array", value
        try:
            value = to_array(value.toarray() if hasattr(value, "toarray") else value)
        except TypeError:
            return type(value).__name__, value
    return ("cell" if value.dtype.kind == "O" else "numeric"), value


def _pair_across_kinds(
    actual: Any, expected: Any, kinds: tuple[str, str], subscript: Subscript
) -> Parts:
    """Convert `actual` to the expected kind, if Python would write both kinds alike."""
    if kinds == ("numeric", "cell") and actual.ndim:
        is_list_of_rows = actual.ndim > 1 and not _shapes_match(actual.shape, expected.shape)
        cell = to_array(tuple(actual)) if is_list_of_rows else actual.astype(object)
        yield from pair_parts(cell, expected, subscript)
    elif kinds == ("cell", "numeric") and (array := _stack_cell(actual)).dtype.kind in "biufc":
        yield from pair_parts(array, expected, subscript)
    elif kinds == ("cell", "struct") and actual.size == 1:  # a struct array with one element
        yield from pair_parts(actual.item(), expected, subscript)
    else:
        yield _build_mismatch(
            subscript, "type-mismatch", value=actual, actual=kinds[0], expected=kinds[1]
        )


def _stack_cell(cell: np.ndarray) -> np.ndarray:
    try:
        return np.array(cell.tolist())
    except ValueError:  # items of different shapes
        return cell


def _is_vector(shape: Shape) -> bool:
    return len(shape) == 2 and 1 in shape


def _shapes_match(actual: Shape, expected: Shape) -> bool:
    if len(actual) < 2:
        is_linear = _is_vector(expected) or expected == (0, 0)
        return is_linear and math.prod(actual) == math.prod(expected)
    return actual[: len(expected)] == expected and all(n == 1 for n in actual[len(expected) :])
