import numpy as np

from mlclass.common import fminunc
from mlclass.common.optimise.fminunc import Method
from mlclass.common.validation import (
    Array,
    Binary,
    Count,
    Matrix,
    NonNegative,
    Progress,
    validate_arguments,
)
from mlclass.ex2.costFunctionReg import costFunctionReg


@validate_arguments(X="m, n + 1", y="m")
def train_logistic(
    X: Matrix,
    y: Binary,
    lambda_: NonNegative,
    *,
    max_iter: Count = 400,
    method: Method = "lbfgs",
    progress: Progress = None,
) -> tuple[Array, float]:
    """Minimise costFunctionReg from θ = 0 by "lbfgs", "bfgs" or "cg". Returns theta and its cost.

    X is (m, n + 1), with its column of ones; y is (m,), of 0 and 1. The columns need no scaling.
    It warns if it has not converged after max_iter iterations.

    Octave trap: SciPy wants theta first and flat, and jac=True where Octave has 'GradObj', 'on'.
    """
    cost = lambda theta: costFunctionReg(theta, X, y, lambda_)
    initial_theta = np.zeros(X.shape[1])
    options = {"GradObj": "on", "MaxIter": max_iter}
    theta, J = fminunc(cost, initial_theta, options, method=method, progress=progress)
    return theta, J
