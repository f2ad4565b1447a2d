"""The conventions under which two different arrays represent the same result.

`EQUIVALENCES` is the one table of them. The caller decides whether a convention is acceptable.
"""

from collections.abc import Callable, Sequence
from enum import StrEnum
from typing import Any

import numpy as np

from mlclass._core.comparison.structure import ArrayPair, pair_parts
from mlclass._core.comparison.tolerance import EXACT, Tolerance, are_close


class Equivalence(StrEnum):
    """How `actual` relates to `expected`."""

    INDEX_BASE = "index-base"  # every entry is 1 lower
    TRANSPOSE = "transpose"
    PERMUTATION = "permutation"  # the same entries, in any order and shape
    COLUMN_SIGN = "column-sign"  # each column is equal or negated
    ROW_SIGN = "row-sign"


type Normaliser = Callable[[np.ndarray, np.ndarray], tuple[np.ndarray, np.ndarray]]


def _align_signs_along(actual: np.ndarray, expected: np.ndarray, axis: int) -> np.ndarray:
    if actual.shape != expected.shape or actual.ndim <= axis:
        return actual
    inner_products = (actual * np.conj(expected)).real.sum(axis, keepdims=True)
    return actual * np.where(inner_products < 0, -1, 1)


# Each maps (actual, expected) to two arrays that are equal if the equivalence holds.
EQUIVALENCES: frozendict[Equivalence, Normaliser] = frozendict(
    {
        Equivalence.INDEX_BASE: lambda a, e: (a + 1.0, e),
        Equivalence.TRANSPOSE: lambda a, e: (a.T, e),
        Equivalence.PERMUTATION: lambda a, e: (np.sort(a, axis=None), np.sort(e, axis=None)),
        Equivalence.COLUMN_SIGN: lambda a, e: (_align_signs_along(a, e, 0), e),
        Equivalence.ROW_SIGN: lambda a, e: (_align_signs_along(a, e, 1), e),
    }
)


def are_equivalent(
    actual: np.ndarray, expected: np.ndarray, equivalence: Equivalence, tolerance: Tolerance = EXACT
) -> bool:
    """Return whether `actual` agrees with `expected` within `tolerance`, up to `equivalence`."""
    return are_close(*EQUIVALENCES[equivalence](actual, expected), tolerance)


def align_signs(actual: Sequence[Any], expected: Sequence[Any], indices: list[int]) -> list[Any]:
    """Return the `actual` outputs, giving the columns of those at `indices` the expected signs.

    Column k gets the same factor in all of them, as in the U and V of an SVD: negating it in one
    alone would change U S V'. The factor of a complex column is any phase.
    """
    aligned, factors = list(actual), np.empty(0)
    for index in indices:
        match list(pair_parts(actual[index], expected[index])):
            case [ArrayPair(sparse_indices=None) as pair] if pair.actual.ndim == 2:
                columns, expected_columns = pair.actual, pair.expected
                if len(columns) == 1 and len(pair.actual_shape) == 1:  # a 1-D array is one column
                    columns, expected_columns = columns.T, expected_columns.T
                inner_products = np.sum(columns.conj() * expected_columns, axis=0)
                phases = np.sign(np.where(np.abs(inner_products) > 0, inner_products, 1))
                factors = np.concatenate([factors, phases[len(factors) :]])
                aligned[index] = (columns * factors[: len(phases)]).reshape(pair.actual_shape)
    return aligned
