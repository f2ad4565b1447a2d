import numpy as np
from mlclass.ex1 import computeCost
from mlclass.ex5 import trainLinearReg

from linearRegCostFunction import linearRegCostFunction


def learningCurve(X, y, Xval, yval, lambda_, *, sizes=None, solver='exact'):
    """Training and validation error as the training set grows. Returns error_train and error_val.

    For i = 1..m, train with λ on the first i examples. Then measure
    ‖Xθ - y‖² / 2m, with no penalty, on those i examples and on the whole validation set.
    X is (m, n + 1) and Xval is (m_val, n + 1), both with their column of ones. Each error is (m,).

    Octave trap: X(1:i, :) is X[:i], and 1:m is range(1, m + 1).
    """
    # You may ignore sizes and solver, which the exercise never passes.
    # Replace the next line with your code, ending in: return error_train, error_val
    raise NotImplementedError("learningCurve")
