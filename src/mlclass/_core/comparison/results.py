"""The result of comparing two values."""

import math
from collections.abc import Collection
from dataclasses import dataclass

import numpy as np

from mlclass._core.comparison.causes import Cause, find_shape_causes, find_value_causes
from mlclass._core.comparison.diagnostic import Diagnostic
from mlclass._core.comparison.structure import ArrayPair, StructureMismatch, Subscript


@dataclass(frozen=True, eq=False)
class NumericMismatch:
    """Two arrays in which some entry differs by more than its entry in `limits`."""

    pair: ArrayPair
    limits: np.ndarray

    @property
    def subscript(self) -> Subscript:
        return self.pair.subscript

    @property
    def diagnostic(self) -> Diagnostic:
        """The number of entries over their limits, and the one with the largest difference."""
        pair = self.pair
        differences = pair.compute_differences()
        exceeds = (differences > self.limits) | (differences == math.inf)
        worst = int(np.argmax(np.where(exceeds, differences, -1)))
        shape, index = pair.expected.shape, worst
        if pair.sparse_indices is not None:
            shape, index = pair.actual_shape, pair.sparse_indices[worst]
        values = frozendict(
            actual=pair.actual.flat[worst].item(),
            expected=pair.expected.flat[worst].item(),
            difference=differences.flat[worst],
            limit=self.limits.flat[worst],
            mismatch_count=np.count_nonzero(exceeds),
            size=math.prod(shape),
            entry=self.subscript.add_index(index, pair.actual_shape, shape, "()"),
        )
        return Diagnostic("scalar-mismatch" if shape == (1, 1) else "array-mismatch", None, values)


type Mismatch = StructureMismatch | NumericMismatch


@dataclass(frozen=True)
class Comparison:
    """True if there are no `mismatches`.

    `error` is the largest `compute_relative_error` of any pair of arrays, and Inf after a
    `StructureMismatch`.
    """

    error: float
    mismatches: tuple[Mismatch, ...] = ()

    @property
    def ok(self) -> bool:
        return not self.mismatches

    def __bool__(self) -> bool:
        return self.ok


def find_causes(mismatch: Mismatch, sizes: Collection[int] | None = None) -> list[Cause]:
    """Return the mistakes that fit `mismatch`. `sizes` are plausible sample counts."""
    if isinstance(mismatch, StructureMismatch):
        return list(find_shape_causes(*mismatch.arrays)) if mismatch.arrays else []
    if mismatch.pair.sparse_indices is not None:
        return []
    return find_value_causes(mismatch.pair.actual, mismatch.pair.expected, sizes)
