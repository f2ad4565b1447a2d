import numpy as np

from mlclass.common.acceleration import batch_penalties, reduce_validation_curve_by_qr
from mlclass.common.validation import (
    Array,
    LinearSolver,
    Matrix,
    NonNegatives,
    Vector,
    validate_arguments,
)
from mlclass.ex1 import computeCost
from mlclass.ex5.trainLinearReg import trainLinearReg

LAMBDAS = (0.0, 0.001, 0.003, 0.01, 0.03, 0.1, 0.3, 1.0, 3.0, 10.0)


@validate_arguments(X="m, n + 1", y="m", Xval="m_val, n + 1", yval="m_val")
@reduce_validation_curve_by_qr
@batch_penalties
def validationCurve(
    X: Matrix,
    y: Vector,
    Xval: Matrix,
    yval: Vector,
    *,
    lambda_vec: NonNegatives = LAMBDAS,
    solver: LinearSolver = "exact",
) -> tuple[Array, Array, Array]:
    """Training and validation error for each λ. Returns lambda_vec, error_train and error_val.

    For λ = 0, 0.001, 0.003, 0.01, 0.03, 0.1, 0.3, 1, 3, 10, train with λ on all of X. Then measure
    ‖Xθ - y‖² / 2m, with no penalty, on both sets. X is (m, n + 1) and Xval is (m_val, n + 1), both
    with their column of ones.

    Beyond the course: `lambda_vec` gives other values, and `solver` is as in trainLinearReg. A tall
    set is replaced by its QR factor, and the exact solver takes every λ at once, in place of the
    loop below. The errors are the same.

    Octave trap: error(i) = cost(...) takes the first output there. Here, unpack J from (J, grad).
    """
    lambda_vec = np.array(lambda_vec)
    error_train = np.zeros(len(lambda_vec))
    error_val = np.zeros(len(lambda_vec))

    for k in range(len(lambda_vec)):
        # Train with the penalty, and measure without it
        theta = trainLinearReg(X, y, lambda_vec[k], solver=solver)
        error_train[k] = computeCost(X, y, theta)
        error_val[k] = computeCost(Xval, yval, theta)
    return lambda_vec, error_train, error_val
