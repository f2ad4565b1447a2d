"""Element-wise differences of numeric arrays.

The one rule for non-finite entries: NaN equals NaN, and an infinity equals the infinity of the same
sign. Any other pair with a non-finite entry differs by Inf. Non-finite entries never set a scale.
"""

import math

import numpy as np
from numpy.typing import ArrayLike

MAX_EXACT_INTEGER = 2.0**53  # float64 represents every integer up to this one


def compute_magnitudes(array: np.ndarray) -> np.ndarray:
    """Return the absolute values of `array` as floats, with 0 for NaN and Inf."""
    magnitudes = np.abs(array.astype(np.result_type(array, float), copy=False))
    return np.where(np.isfinite(magnitudes), magnitudes, 0.0)


def compute_max_abs(array: np.ndarray) -> float:
    """Return the largest finite magnitude in `array`, or 0 if it has none."""
    largest = float(np.abs(array if array.dtype.kind in "fc" else array * 1.0).max(initial=0))
    return largest if largest < math.inf else float(compute_magnitudes(array).max(initial=0))


def compute_differences(actual: np.ndarray, expected: np.ndarray) -> np.ndarray:
    """Return |actual - expected| for two arrays of one shape. Integers neither wrap nor round."""
    with np.errstate(all="ignore"):
        dtype = np.result_type(actual, expected, float)
        differences = np.asarray(np.abs(np.subtract(actual, expected, dtype=dtype)))
    if differences.size and not differences.max() < math.inf:
        is_equal = (actual == expected) | (np.isnan(actual) & np.isnan(expected))
        differences[np.isnan(differences)] = math.inf
        differences[is_equal] = 0.0
    kinds = {actual.dtype.kind, expected.dtype.kind}
    if kinds & {"i", "u"} and "c" not in kinds:
        is_inexact = (compute_magnitudes(expected) >= MAX_EXACT_INTEGER) & (differences < math.inf)
        for index in np.flatnonzero(is_inexact):
            differences.flat[index] = abs(int(actual.flat[index]) - int(expected.flat[index]))
    return differences


def compute_relative_error(
    actual: ArrayLike, expected: ArrayLike, *, min_scale: float = 0.0, zero_scale: float = 0.0
) -> float:
    """Return the largest difference divided by the largest finite magnitude in `expected`.

    The divisor is at least `min_scale`, and is `zero_scale` if it would be 0. The result is Inf if
    the shapes differ, or if there is a difference and the divisor is 0.
    """
    actual, expected = np.asarray(actual), np.asarray(expected)
    if actual.shape != expected.shape:
        return math.inf
    difference = float(compute_differences(actual, expected).max(initial=0))
    if not difference:
        return 0.0
    scale = max(compute_max_abs(expected), min_scale) or zero_scale
    return difference / scale if scale else math.inf


def is_real_valued(array: np.ndarray) -> bool:
    """Return whether `array` holds measurements, rather than sizes, indices or labels."""
    if array.dtype.kind not in "fc":
        return False
    finite = array[np.isfinite(array)]
    return bool(np.any(finite != np.round(finite)) or np.any(np.abs(finite) > MAX_EXACT_INTEGER))


def is_single_precision(array: np.ndarray) -> bool:
    """Return whether `array` holds 32-bit floats, real or complex."""
    return array.dtype in (np.float32, np.complex64)
