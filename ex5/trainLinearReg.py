import numpy as np

from mlclass.common import fmincg
from mlclass.common.acceleration import solve_by_least_squares
from mlclass.common.validation import Array, Count, Matrix, NonNegative, Vector, validate_arguments
from mlclass.ex5.linearRegCostFunction import linearRegCostFunction


@validate_arguments(X="m, n + 1", y="m")
@solve_by_least_squares
def trainLinearReg(X: Matrix, y: Vector, lambda_: NonNegative, *, max_iter: Count = 200) -> Array:
    """The theta that minimises linearRegCostFunction: the solution of (XᵀX + λL)θ = Xᵀy.

    X is (m, n + 1), with its column of ones; y is (m,); theta is (n + 1,).

    Beyond the course: by default we solve that equation, and the searches below do not run.
    solver="fmincg" takes them.

    Octave trap: at degree 8 and small λ, the course's 200 searches stop far from the minimum, at
    a point that rounding decides.
    """
    cost = lambda theta: linearRegCostFunction(X, y, theta, lambda_)
    initial_theta = np.zeros(X.shape[1])
    theta, _, _ = fmincg(cost, initial_theta, {"MaxIter": max_iter})
    return theta
