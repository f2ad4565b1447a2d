"""Take many steps of gradient descent on a quadratic cost with one matrix product.

With G = (α/m) XᵀX, and d the step from θ, the point after j steps is θ - Sⱼ d, where
Sⱼ = Σ (I - G)ⁱ over i < j. Invariant: d is computed from the errors at θ again after at most
BATCH_STEPS steps, so rounding errors decay as they do in the body's loop.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from mlclass.common.validation import Array, wrap_body

BATCH_STEPS = 32  # a power of 2. It bounds the amplification of the rounding error in d
MIN_STEPS = 16  # the body is faster on fewer
MIN_STEPS_PER_COLUMN = 8  # pays for the matrices S, which take n³ operations each
MAX_ENTRIES = 4096  # of X. On more, the products outweigh the overhead of the body's loop
MAX_STORED_STEPS = 32 * BATCH_STEPS  # bounds the errors held at once to 32 MB


def batch_descent_steps[F: Callable[..., Any]](body: F) -> F:
    """Accelerate a body(X, y, theta, alpha, num_iters) that descends a mean squared error.

    The body runs instead if the cost does not fall, because rounding then decides the result.
    """

    @wrap_body(body)
    def descend(X: Array, y: Array, theta: Array, alpha: float, num_iters: int) -> Any:
        if num_iters >= max(MIN_STEPS, MIN_STEPS_PER_COLUMN * len(theta)) and X.size <= MAX_ENTRIES:
            final_theta, J_history = take_steps(X, y, theta, alpha / len(y), num_iters)
            if J_history[-1] < J_history[0]:
                return final_theta, J_history
        return body(X, y, theta, alpha, num_iters)

    return descend


def take_steps(
    X: Array, y: Array, theta: Array, rate: float, step_count: int
) -> tuple[Array, Array]:
    """Return `theta` after `step_count` steps of θ ← θ - rate Xᵀ(Xθ - y), and each one's cost."""
    step_matrix = rate * X.T
    sums = compute_power_sums(step_matrix @ X)
    costs = []
    for start in range(0, step_count, MAX_STORED_STEPS):
        path = np.empty((min(MAX_STORED_STEPS, step_count - start), len(theta)))
        for offset in range(0, len(path), BATCH_STEPS):
            batch = path[offset : offset + BATCH_STEPS]
            step = step_matrix.dot(X.dot(theta) - y)
            np.subtract(theta, sums[: batch.size].dot(step).reshape(batch.shape), out=batch)
            theta = batch[-1]
        errors = path @ X.T - y
        costs.append(np.vecdot(errors, errors) / (2 * len(y)))
    return theta, np.concatenate(costs)


def compute_power_sums(G: Array) -> Array:
    """Return Sⱼ for j = 1..BATCH_STEPS, stacked vertically, by Sᵢ₊ⱼ = Sᵢ + Sⱼ - Sᵢ G Sⱼ."""
    sums = np.eye(len(G))[None]
    while len(sums) < BATCH_STEPS:
        sums = np.concatenate([sums, sums + (sums[-1] - sums @ (G @ sums[-1]))])
    return sums.reshape(-1, len(G))
