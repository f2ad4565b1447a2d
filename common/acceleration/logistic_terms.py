"""The logistic cost and its slope from one exponential per example, where the body takes two.

With the sign s = 1 - 2y and u = s z, an example costs ln(1 + eᵘ), and h - y = s sigmoid(u).
Invariant: only non-negative terms are added, so a tiny cost keeps its relative precision.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from mlclass.common.validation import Array, wrap_body

MIN_ROWS = 1000  # on fewer, the body runs, and NumPy's call overhead is most of its time
FOLD_COUNT = 3  # each halves the number of logarithms
MAX_EXPONENT = 80  # from here on ln(1 + eᵘ) rounds to u, and 2 ** FOLD_COUNT factors stay finite


def fuse_logistic_terms[F: Callable[..., Any]](body: F) -> F:
    """Accelerate a body(theta, X, y) that returns the mean logistic cost and its gradient."""

    @wrap_body(body)
    def evaluate_fused(theta: Array, X: Array, y: Array) -> Any:
        if (m := len(y)) < MIN_ROWS:
            return body(theta, X, y)
        signs = 1.0 - 2.0 * y
        total, slopes = sum_softplus(signs * (X @ theta))
        return total / m, (signs * slopes) @ X / m

    return evaluate_fused


def sum_softplus(u: Array) -> tuple[Any, Array]:
    """Return Σ ln(1 + eᵘ) over the last axis of `u`, and each term's slope, sigmoid(u)."""
    clipped = np.minimum(u, MAX_EXPONENT)
    odds = np.exp(clipped)
    return sum_log1p(odds) + (u - clipped).sum(axis=-1), odds / (1 + odds)


def sum_log1p(x: Array) -> Any:
    """Return Σ ln(1 + x) over the last axis of `x`, by (1 + a)(1 + b) = 1 + (a + b (1 + a))."""
    remainder = x.shape[-1] % 2**FOLD_COUNT
    total = np.log1p(x[..., :remainder]).sum(axis=-1) if remainder else 0
    x = x[..., remainder:]
    for _ in range(FOLD_COUNT):
        half = x.shape[-1] // 2
        a, b = x[..., :half], x[..., half:]
        x = a + b * (1 + a)
    return total + np.log1p(x).sum(axis=-1)
