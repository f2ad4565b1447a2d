"""How far each entry of an array may be from its expected value."""

import math
from dataclasses import dataclass
from enum import Enum, auto

import numpy as np
from numpy.typing import ArrayLike

from mlclass._core.comparison.arrays import (
    compute_differences,
    compute_magnitudes,
    is_real_valued,
    is_single_precision,
)

DOUBLE_RTOL = 1e-12  # the default for float64: about 4,500 ulps
SINGLE_RTOL = 1e-5  # the default for float32: about 80 ulps

# Bounds on the rounding noise in an entry that is a small difference of larger numbers.
LOCAL_NOISE = 1e-10  # relative to the largest entries of its row and column
ARRAY_NOISE = 1e-13  # relative to the largest entry of its array
MAX_NOISE = 1e-4  # absolute: a cap on both, so that a huge entry hides no ordinary one
ULP_NOISE = 1e-14  # about 50 ulps, which the cap does not apply to
MIN_ULP_NOISE = 1e-18  # a relative difference far below one ulp is no residue of cancellation
SINGLE_ARRAY_NOISE = 1e-6  # ARRAY_NOISE for float32: about 8 ulps


class Scale(Enum):
    """The expected magnitude that `rtol` multiplies."""

    ENTRY = auto()  # the entry's own, as in np.isclose
    ROW = auto()  # the largest in the entry's row; in a vector, the largest of all
    ARRAY = auto()  # the largest in the array


@dataclass(frozen=True)
class Tolerance:
    """An entry may differ by `atol + rtol * scale`.

    `rtol=None` takes it from the data types (see `get_default_rtol`). `zero_scale` replaces a scale
    of 0. `allow_noise` also accepts rounding noise in entries near zero (see `estimate_noise`).
    """

    rtol: float | None = 0.0
    atol: float | np.ndarray = 0.0  # an array has one for each entry
    scale: Scale = Scale.ENTRY
    zero_scale: float = 0.0
    allow_noise: bool = False

    def compute_limits(self, actual: np.ndarray, expected: np.ndarray) -> np.ndarray:
        """Return the largest difference allowed in each entry, in the shape of `expected`."""
        rtol = get_default_rtol(actual, expected) if self.rtol is None else self.rtol
        scales = compute_magnitudes(expected)
        if self.scale is not Scale.ENTRY:
            by_row = self.scale is Scale.ROW and expected.ndim > 1 and expected.shape[1] > 1
            scales = scales.max(axis=1 if by_row else None, keepdims=True, initial=0)
        if self.zero_scale:
            scales = np.where(scales > 0, scales, self.zero_scale)
        with np.errstate(all="ignore"):  # an infinite rtol times a scale of 0
            limits = self.atol + np.fmax(rtol * scales, 0.0)
        if self.allow_noise:
            limits = np.maximum(limits, estimate_noise(actual, expected))
        return np.broadcast_to(limits, expected.shape)


EXACT = Tolerance()


def find_mismatches(actual: ArrayLike, expected: ArrayLike, tolerance: Tolerance) -> np.ndarray:
    """Return a mask of the entries that exceed `tolerance`, after broadcasting the two arrays."""
    actual, expected = np.broadcast_arrays(actual, expected)
    differences = compute_differences(actual, expected)
    if not differences.any():
        return differences > 0
    return (differences > tolerance.compute_limits(actual, expected)) | (differences == math.inf)


def are_close(actual: ArrayLike, expected: ArrayLike, tolerance: Tolerance) -> bool:
    """Return whether two numeric arrays have the same shape and agree within `tolerance`."""
    if np.shape(actual) != np.shape(expected):
        return False
    return (
        np.array_equal(actual, expected) or not find_mismatches(actual, expected, tolerance).any()
    )


def get_default_rtol(actual: np.ndarray, expected: np.ndarray) -> float:
    """Return 0 for integers, and otherwise the rounding level of the type of `expected`."""
    if expected.dtype.kind in "iu" or (actual.dtype.kind in "iu" and not is_real_valued(expected)):
        return 0.0
    return SINGLE_RTOL if is_single_precision(expected) else DOUBLE_RTOL


def estimate_noise(actual: np.ndarray, expected: np.ndarray) -> np.ndarray:
    """Return a bound on each entry's rounding noise, inferred from the entries around it.

    The local scale of an entry is the smaller of its row's and its column's largest magnitudes, so
    a large column does not loosen the bound for a small one, nor a large row for a small row.
    """
    magnitudes = compute_magnitudes(expected)
    max_abs = local_scales = magnitudes.max(initial=0)
    long_axes = [axis for axis, length in enumerate(expected.shape) if length > 1]
    for axis in long_axes:
        local_scales = np.minimum(local_scales, magnitudes.max(axis, keepdims=True, initial=0))
    if is_single_precision(expected):
        return np.maximum(SINGLE_RTOL * local_scales, SINGLE_ARRAY_NOISE * max_abs)

    noise = np.minimum(np.maximum(LOCAL_NOISE * local_scales, ARRAY_NOISE * max_abs), MAX_NOISE)
    if len(long_axes) < 2 and ULP_NOISE * max_abs > MAX_NOISE:
        # A vector has no second axis to tell a small entry from the residue of huge ones.
        residues = compute_differences(actual, expected)[magnitudes <= ULP_NOISE * max_abs]
        if residues.max(initial=0) < MIN_ULP_NOISE * max_abs:
            return noise
    return np.maximum(noise, ULP_NOISE * local_scales)
