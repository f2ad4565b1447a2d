"""Decorators for the options beyond the course, which keep them out of the functions' bodies."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from mlclass.common.optimise.least_squares import build_penalty_rows, solve_least_squares
from mlclass.common.validation import Array, NonNegative, Scale, require_finite, wrap_body

type Body = Callable[..., Any]  # each decorator adds a keyword


def add_regularisation(body: Body) -> Body:
    """Add the keyword `lambda_` to a gradient descent `body`, as additional rows of X and y."""

    @wrap_body(body)
    def run_regularised(X: Array, y: Array, *rest: Any, lambda_: NonNegative = 0.0) -> Any:
        if lambda_:
            m, n = X.shape
            row_scale = math.sqrt((m + n - 1) / m)
            X = row_scale * np.vstack([X, build_penalty_rows(n, lambda_)])
            y = row_scale * np.append(y, np.zeros(n - 1))
        return body(X, y, *rest)

    return run_regularised


def stabilise_normal_equation(normal_equation: Body) -> Body:
    """Add the keyword `lambda_` to `normal_equation`, and correct the rounding error of XᵀX.

    The body receives a few well-scaled rows, and its result is refined against the data. If the
    columns are too nearly dependent for that, QR replaces the body.
    """

    @wrap_body(normal_equation, propagates_nan="X y")
    def solve(X: Array, y: Array, *, lambda_: NonNegative = 0.0) -> Array:
        return solve_least_squares(X, y, lambda_, normal_equation)

    return solve


def add_scaling_options(normalise: Body) -> Body:
    """Add the keyword `scale` to `normalise`, and map a constant column to zeros, not NaN."""

    @wrap_body(normalise, propagates_nan="X")
    def run_normalisation(X: Array, *, scale: Scale = "std") -> tuple[Array, Array, Array]:
        columns = X.reshape(len(X), -1)
        X_norm, mu, sigma = normalise(columns if len(X) > 1 else columns[[0, 0]])
        require_finite((mu, sigma))
        if scale == "range":
            sigma = np.ptp(columns, axis=0)
            X_norm = (columns - mu) / sigma
        # The mean of equal numbers may be off by rounding, so their sigma need not be 0.
        for j in np.flatnonzero(sigma <= 1e-6 * np.abs(mu)):
            if not np.ptp(columns[:, j]):
                X_norm[:, j], mu[j], sigma[j] = 0, columns[0, j], 1
        require_finite(1 / sigma)
        return X_norm[: len(X)].reshape(X.shape), mu, sigma

    return run_normalisation
