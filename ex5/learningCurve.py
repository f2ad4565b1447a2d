import numpy as np

from mlclass.common.acceleration import batch_prefix_fits, reduce_learning_curve_by_qr
from mlclass.common.validation import (
    Array,
    LinearSolver,
    Matrix,
    NonNegative,
    Sizes,
    Vector,
    require_sizes_within_rows,
    validate_arguments,
)
from mlclass.ex1 import computeCost
from mlclass.ex5.trainLinearReg import trainLinearReg


@validate_arguments(
    require_sizes_within_rows, X="m, n + 1", y="m", Xval="m_val, n + 1", yval="m_val"
)
@batch_prefix_fits
@reduce_learning_curve_by_qr
def learningCurve(
    X: Matrix,
    y: Vector,
    Xval: Matrix,
    yval: Vector,
    lambda_: NonNegative,
    *,
    sizes: Sizes | None = None,
    solver: LinearSolver = "exact",
) -> tuple[Array, Array]:
    """Training and validation error as the training set grows. Returns error_train and error_val.

    For i = 1..m, train with λ on the first i examples. Then measure
    ‖Xθ - y‖² / 2m, with no penalty, on those i examples and on the whole validation set.
    X is (m, n + 1) and Xval is (m_val, n + 1), both with their column of ones. Each error is (m,).

    Beyond the course: `sizes` picks the values of i, and `solver` is as in trainLinearReg. On many
    examples, common/acceleration/prefix_fits.py finds the same errors from running sums, and the
    loop below runs only where those would lose digits.

    Octave trap: X(1:i, :) is X[:i], and 1:m is range(1, m + 1).
    """
    sizes = sizes or range(1, len(y) + 1)
    error_train = np.zeros(len(sizes))
    error_val = np.zeros(len(sizes))

    for k, i in enumerate(sizes):
        # Train with the penalty, and measure without it
        theta = trainLinearReg(X[:i], y[:i], lambda_, solver=solver)
        error_train[k] = computeCost(X[:i], y[:i], theta)
        error_val[k] = computeCost(Xval, yval, theta)
    return error_train, error_val
