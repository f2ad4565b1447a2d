"""Run a body on the rows of the QR factor of [X y], which give the same squared errors."""

import inspect
import math
from collections.abc import Callable
from typing import Any

import numpy as np

from mlclass.common.optimise.least_squares import reduce_rows
from mlclass.common.validation import Array, find_parameter_index, require_finite, wrap_body

MIN_ROWS_PER_COLUMN = 4  # above this, the reduction saves time
MAX_UNREDUCED_ENTRIES = 10_000  # of a validation curve's X: on fewer, its products cost less
MIN_SEGMENT_ROWS = 96  # of a learning curve, between two reductions


def reduce_by_qr[F: Callable[..., Any]](body: F) -> F:
    """Accelerate a `body` that uses X and y only in mean squared errors, with a λ/m penalty.

    It receives the k rows of the QR factor of [X y], times √(k/m), and λ k/m.
    """
    num_iters_index = find_parameter_index(body, "num_iters")

    @wrap_body(body, propagates_nan="X y")
    def run_reduced(*args: Any, **options: Any) -> Any:
        X, y, *rest = args
        if (
            num_iters_index
            and len(args) > num_iters_index
            and args[num_iters_index] < X.shape[1] / 8
            and not options
        ):
            return body(*require_finite((X, y)), *rest)  # cheaper than the factorisation
        X_reduced, y_reduced = reduce_examples(X, y)
        if "lambda_" in options:
            options["lambda_"] *= len(y_reduced) / len(y)
        return body(X_reduced, y_reduced, *rest, **options)

    return run_reduced


def reduce_validation_curve_by_qr[F: Callable[..., Any]](body: F) -> F:
    """Apply `reduce_by_qr` to both sets of a validation curve `body`, which returns its λ."""
    default = inspect.signature(body).parameters["lambda_vec"].default

    @wrap_body(body, propagates_nan="X y Xval yval")
    def run_reduced(X: Array, y: Array, Xval: Array, yval: Array, **options: Any) -> Any:
        if max(X.size, Xval.size) <= MAX_UNREDUCED_ENTRIES:
            return body(*require_finite((X, y, Xval, yval)), **options)
        X_reduced, y_reduced = reduce_examples(X, y)
        lambda_vec = np.array(options.get("lambda_vec", default))
        options["lambda_vec"] = lambda_vec * (len(y_reduced) / len(y))
        _, *errors = body(X_reduced, y_reduced, *reduce_examples(Xval, yval), **options)
        return lambda_vec, *errors

    return run_reduced


def reduce_learning_curve_by_qr[F: Callable[..., Any]](body: F) -> F:
    """Accelerate a learning curve `body` from O(m²) to O(m) time.

    It runs on one segment of the examples at a time, after the QR factor of all earlier ones.
    """

    @wrap_body(body)
    def run_in_segments(
        X: Array, y: Array, Xval: Array, yval: Array, lambda_: float, **options: Any
    ) -> Any:
        validation_set = reduce_examples(Xval, yval)
        segment_rows = max(MIN_SEGMENT_ROWS, MIN_ROWS_PER_COLUMN * X.shape[1])
        if options.get("sizes") or options.get("solver") == "fmincg" or len(y) <= segment_rows:
            return body(X, y, *validation_set, lambda_, **options)

        curves, X_prefix, y_prefix = [], X[:0], y[:0]
        for start in range(0, len(y), segment_rows):
            k, segment = len(y_prefix), slice(start, start + segment_rows)
            X_prefix, y_prefix = np.vstack([X_prefix, X[segment]]), np.append(y_prefix, y[segment])
            sizes = range(k + 1, len(y_prefix) + 1)
            train, val = body(X_prefix, y_prefix, *validation_set, lambda_, sizes=sizes)
            curves.append((train * sizes / np.add(sizes, start - k), val))
            X_prefix, y_prefix = reduce_rows(X_prefix, y_prefix)
        return tuple(np.hstack(curves))

    return run_in_segments


def reduce_examples(X: Array, y: Array) -> tuple[Array, Array]:
    """Return a few rows with the same mean squared error as (X, y), for every θ."""
    if len(y) <= MIN_ROWS_PER_COLUMN * X.shape[1]:
        return require_finite((X, y))
    R, z = reduce_rows(X, y)
    scale = math.sqrt(len(z) / len(y))
    return scale * R, scale * z
