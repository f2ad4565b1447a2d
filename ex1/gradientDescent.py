import numpy as np

from mlclass.common.acceleration import batch_descent_steps, reduce_by_qr
from mlclass.common.validation import (
    Array,
    Count,
    Matrix,
    NonNegative,
    Vector,
    Weights,
    validate_arguments,
)
from mlclass.ex1.divergence import warn_on_divergence
from mlclass.ex1.extensions import add_regularisation


@validate_arguments(X="m, n + 1", y="m", theta="n + 1")
@reduce_by_qr
@add_regularisation
@warn_on_divergence
@batch_descent_steps
def gradientDescent(
    X: Matrix, y: Vector, theta: Weights, alpha: NonNegative, num_iters: Count
) -> tuple[Weights, Array]:
    """Take num_iters steps of θ ← θ - (α/m) Xᵀ(Xθ - y), and return theta and J_history.

    X is (m, n + 1), with its column of ones; y is (m,); theta is (n + 1,). J_history is
    (num_iters,), the cost after each step.

    Beyond the course: with the keyword `lambda_`, the steps and the costs are regularised. A tall X
    and y are replaced by their QR factor, and one product replaces 32 iterations of the loop below.
    The steps are the same.

    Octave trap: `theta -= ...` changes the caller's array here, and range(1, num_iters) is one
    step short of 1:num_iters.
    """
    m = len(y)
    J_history = np.zeros(num_iters)
    errors = X @ theta - y

    for k in range(num_iters):
        theta = theta - alpha / m * (X.T @ errors)
        errors = X @ theta - y
        J_history[k] = errors @ errors / (2 * m)
    return theta, J_history


gradientDescentMulti = gradientDescent  # vectorised code is the same for any number of features
