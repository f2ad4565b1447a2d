"""Decorators for the limits of float64, which the bodies of exercise 8 do not handle."""

from collections.abc import Callable
from typing import Any

import numpy as np

from mlclass.common.validation import Array, warn_at_caller, wrap_body


class DensityUnderflowWarning(RuntimeWarning):
    """A density is positive but below the smallest float64, so it is returned as 0."""


def correct_constant_columns[F: Callable[..., Any]](body: F) -> F:
    """Make a body(X) -> (mu, sigma2) exact for constant columns, whose mean may be rounded."""

    @wrap_body(body)
    def estimate_exactly(X: Array) -> tuple[Array, Array]:
        mu, sigma2 = body(X)
        candidates = np.flatnonzero(X[0] == X[-1])
        constant = candidates[(X[:, candidates] == X[0, candidates]).all(axis=0)]
        mu[constant], sigma2[constant] = X[0, constant], 0
        return mu, sigma2

    return estimate_exactly


def report_density_range[F: Callable[..., Any]](body: F) -> F:
    """Raise ValueError if a density from `body` overflows, and warn if one underflows."""

    @wrap_body(body)
    def compute_density(X: Array, mu: Array, Sigma2: Array) -> Array:
        p = body(X, mu, Sigma2)
        if p.min() > 0 and p.max() < np.inf:
            return p
        if len(rows := np.flatnonzero(p == np.inf)):
            raise ValueError(
                f"the density exceeds float64's maximum, 1.8e308, at {len(rows)} of the {len(p)} "
                f"rows of X, first at X[{rows[0]}], because the variances in Sigma2 are small: "
                "scale the features with featureNormalize"
            )
        p[np.isnan(p)] = 0  # the arguments are finite, so the distance from mu overflowed
        rows = np.flatnonzero(p == 0)
        warn_at_caller(
            f"the density is below float64's minimum, 5e-324, and is returned as 0 at {len(rows)} "
            f"of the {len(p)} rows of X, first at X[{rows[0]}]: unless those rows are outliers, "
            "scale the features with featureNormalize",
            DensityUnderflowWarning,
        )
        return p

    return compute_density
