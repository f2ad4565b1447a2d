"""A validation curve whose fits share one X'X, and one call to LAPACK."""

import inspect
from collections.abc import Callable
from typing import Any

import numpy as np

from mlclass.common.optimise.least_squares import solve_ridge_path
from mlclass.common.validation import Array, wrap_body

MAX_STACKED_ENTRIES = 2**20  # bounds the stack of Gram matrices, and of errors, to 8 MB each


def batch_penalties[F: Callable[..., Any]](body: F) -> F:
    """Accelerate a validation curve `body`, unless its solver is fmincg."""
    default = inspect.signature(body).parameters["lambda_vec"].default

    @wrap_body(body)
    def run_batched(X: Array, y: Array, Xval: Array, yval: Array, **options: Any) -> Any:
        lambda_vec = np.array(options.get("lambda_vec", default))
        entry_count = len(lambda_vec) * max(X.shape[1] ** 2, len(X), len(Xval))
        if options.get("solver") == "fmincg" or entry_count > MAX_STACKED_ENTRIES:
            return body(X, y, Xval, yval, **options)
        thetas = solve_ridge_path(X, y, lambda_vec)
        residuals = thetas @ X.T - y, thetas @ Xval.T - yval
        return lambda_vec, *(np.vecdot(rows, rows) / (2 * rows.shape[1]) for rows in residuals)

    return run_batched
