"""Replace an iterative optimiser by the closed form of its minimum."""

from collections.abc import Callable
from typing import Any

from mlclass.common.optimise.least_squares import solve_least_squares
from mlclass.common.validation import Array, LinearSolver, require_finite, wrap_body


def solve_by_least_squares(train: Callable[..., Array]) -> Callable[..., Array]:
    """Accelerate a body `train` that minimises a regularised squared error by fmincg.

    That cost is quadratic, so its minimum is a least-squares fit. The added keyword `solver` is
    "exact" for that fit, or "fmincg" to run the body.
    """

    @wrap_body(train, propagates_nan="X y")
    def solve(
        X: Array, y: Array, lambda_: float, *, solver: LinearSolver = "exact", **options: Any
    ) -> Array:
        if solver == "exact":
            return solve_least_squares(X, y, lambda_)
        return train(*require_finite((X, y)), lambda_, **options)

    return solve
