"""The shared numeric comparison, with the grader's tolerances."""

import math
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from mlclass._core.comparison.arrays import compute_relative_error
from mlclass._core.comparison.tolerance import Tolerance, find_mismatches

ENTRY_TOLERANCE = Tolerance(rtol=1e-5, atol=1e-8)  # the defaults of np.isclose


def compute_output_error(actual: Any, expected: ArrayLike) -> float:
    """Return max |actual - expected| / max |expected|, or Inf if their shapes differ.

    It is also Inf if `actual` is not finite: many faults overflow, so that identifies no mistake.
    """
    error = compute_relative_error(actual, expected, zero_scale=1)
    return error if error == math.inf or np.isfinite(actual).all() else math.inf


def match_entries(
    actual: Any, expected: ArrayLike, tolerance: Tolerance = ENTRY_TOLERANCE
) -> np.ndarray:
    """Return a mask of the finite entries of `actual` within `tolerance` of `expected`."""
    return ~find_mismatches(actual, expected, tolerance) & np.isfinite(actual)
