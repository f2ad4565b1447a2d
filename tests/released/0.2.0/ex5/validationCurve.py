import numpy as np
from mlclass.ex1 import computeCost
from mlclass.ex5 import trainLinearReg

from linearRegCostFunction import linearRegCostFunction


def validationCurve(
    X, y, Xval, yval, *, lambda_vec=(0.0, 0.001, 0.003, 0.01, 0.03, 0.1, 0.3, 1.0, 3.0, 10.0), solver='exact'
):
    """Training and validation error for each λ. Returns lambda_vec, error_train and error_val.

    For λ = 0, 0.001, 0.003, 0.01, 0.03, 0.1, 0.3, 1, 3, 10, train with λ on all of X. Then measure
    ‖Xθ - y‖² / 2m, with no penalty, on both sets. X is (m, n + 1) and Xval is (m_val, n + 1), both
    with their column of ones.

    Octave trap: error(i) = cost(...) takes the first output there. Here, unpack J from (J, grad).
    """
    # You may ignore lambda_vec and solver, which the exercise never passes.
    # Replace the next line with your code, ending in: return lambda_vec, error_train, error_val
    raise NotImplementedError("validationCurve")
