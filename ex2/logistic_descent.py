import numpy as np

from mlclass.common.validation import (
    Array,
    Binary,
    Count,
    Matrix,
    NonNegative,
    Weights,
    validate_arguments,
)
from mlclass.ex1.divergence import warn_on_divergence
from mlclass.ex2.costFunctionReg import costFunctionReg


@validate_arguments(X="m, n + 1", y="m", theta="n + 1")
@warn_on_divergence
def logistic_descent(
    X: Matrix,
    y: Binary,
    theta: Weights,
    alpha: NonNegative,
    num_iters: Count,
    *,
    lambda_: NonNegative = 0.0,
) -> tuple[Weights, Array]:
    """Logistic regression by plain gradient descent, θ ← θ - α grad. Returns theta and J_history.

    The shapes are those of ex1's gradientDescent, and J and grad those of costFunctionReg.

    Octave trap: the step looks like ex1's, but h is now sigmoid(X @ theta).
    """
    J_history = np.zeros(num_iters)
    _, grad = costFunctionReg(theta, X, y, lambda_)
    for k in range(num_iters):
        theta = theta - alpha * grad
        J_history[k], grad = costFunctionReg(theta, X, y, lambda_)
    return theta, J_history
