"""Detection of a learning rate that is too large."""

from collections.abc import Callable
from typing import Any

from mlclass.common.threads import dot
from mlclass.common.validation import Array, warn_at_caller, wrap_body


def has_diverged(J_start: float, J_history: Array, y: Array) -> bool:
    """Return whether `J_history` overflows, or ends above `J_start` or its previous entry.

    The magnitude of `y` sets the allowance for rounding error.
    """
    J_previous = min(J_start, J_history[-2]) if len(J_history) > 1 else J_start
    rounding = 1e-9 * J_start + 1e-21 * dot(y, y) / len(y)
    return not J_history[-1] <= J_previous + rounding


def warn_on_divergence[F: Callable[..., Any]](descent: F) -> F:
    """Make the gradient `descent` function warn if its cost diverges."""

    @wrap_body(descent)
    def run_descent(
        X: Array, y: Array, initial_theta: Array, alpha: float, num_iters: int, **options: Any
    ) -> Any:
        theta, J_history = descent(X, y, initial_theta, alpha, num_iters, **options)
        _, [J_start] = descent(
            X, y, initial_theta, 0, 1, **options
        )  # with alpha = 0, this is the initial cost
        if num_iters and has_diverged(J_start, J_history, y):
            warn_at_caller(
                f"gradient descent is diverging with alpha = {alpha:g}: the cost is rising. "
                "Try a smaller alpha, or scale the features with featureNormalize"
            )
        return theta, J_history

    return run_descent
