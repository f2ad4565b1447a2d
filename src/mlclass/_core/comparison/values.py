"""Compare two values: numbers, arrays, text, cells and structs."""

import math
from typing import Any

from mlclass._core.comparison.arrays import compute_max_abs
from mlclass._core.comparison.results import Comparison, Mismatch, NumericMismatch
from mlclass._core.comparison.structure import StructureMismatch, pair_parts
from mlclass._core.comparison.tolerance import Tolerance


def compare_values(actual: Any, expected: Any, tolerance: Tolerance) -> Comparison:
    """Compare each numeric array in `actual` with its counterpart in `expected`.

    Types, shapes, fields and text must match, as `structure.py` defines; NaN and Inf must match, as
    `arrays.py` defines. For two plain arrays, `tolerance.are_close` gives the verdict alone.
    """
    error = 0.0
    mismatches: list[Mismatch] = []
    for part in pair_parts(actual, expected):
        if isinstance(part, StructureMismatch):
            error = math.inf
            mismatches.append(part)
            continue
        differences = part.compute_differences()
        if max_difference := float(differences.max(initial=0)):
            scale = compute_max_abs(part.expected) or tolerance.zero_scale
            error = max(error, max_difference / scale if scale else math.inf)
            limits = tolerance.compute_limits(part.actual, part.expected)
            if max_difference == math.inf or (differences > limits).any():
                mismatches.append(NumericMismatch(part, limits))
    return Comparison(error, tuple(mismatches))
