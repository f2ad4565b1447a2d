from typing import NamedTuple

import numpy as np

from mlclass.common import add_ones
from mlclass.common.validation import (
    Array,
    Features,
    NonNegatives,
    Sizes,
    Vector,
    validate_arguments,
)
from mlclass.ex1 import computeCost, featureNormalize
from mlclass.ex5.polynomial_terms import polynomial_terms, require_terms_within_limit
from mlclass.ex5.trainLinearReg import trainLinearReg
from mlclass.ex5.validationCurve import LAMBDAS, validationCurve


class Selection(NamedTuple):
    degree: int
    lambda_: float
    theta: Array
    error_val: Array  # a row per degree, a column per lambda
    error_test: float


@validate_arguments(
    X="m, n", y="m", Xval="m_val, n", yval="m_val", Xtest="m_test, n", ytest="m_test"
)
def select_model(
    X: Features,
    y: Vector,
    Xval: Features,
    yval: Vector,
    Xtest: Features,
    ytest: Vector,
    *,
    degrees: Sizes = tuple(range(1, 9)),
    lambda_vec: NonNegatives = LAMBDAS,
) -> Selection:
    """Choose the degree and λ with the lowest validation error, then measure the test error once.

    Each X is (rows, n), without ones. theta is for the polynomial terms of X less the training
    set's mean, normalised with that set's mu and sigma, after a column of ones.

    Octave trap: min(A(:)) breaks ties down columns, and argmin along rows.
    """
    require_terms_within_limit.validate(max(X, Xval, Xtest, key=len), max(degrees))
    error_val = np.zeros((len(degrees), len(lambda_vec)))
    for i in range(len(degrees)):
        X_poly, Xval_poly = expand(X, Xval, degrees[i])
        _, _, error_val[i] = validationCurve(X_poly, y, Xval_poly, yval, lambda_vec=lambda_vec)

    best = np.argmin(np.min(error_val, axis=1))
    best_lambda = np.argmin(error_val[best])
    degree = degrees[best]
    lambda_ = float(lambda_vec[best_lambda])

    X_poly, Xtest_poly = expand(X, Xtest, degree)
    theta = trainLinearReg(X_poly, y, lambda_)
    error_test = computeCost(Xtest_poly, ytest, theta)
    return Selection(degree, lambda_, theta, error_val, float(error_test))


def expand(X: Array, other: Array, degree: int) -> tuple[Array, Array]:
    """Ones and polynomial terms for two sets, both normalised with X's mu and sigma."""
    centre = np.mean(X, axis=0)  # high powers of a feature far from 0 are all but the same column
    X_norm, mu, sigma = featureNormalize(polynomial_terms(X - centre, degree))
    X_poly = add_ones(X_norm)
    other_poly = add_ones((polynomial_terms(other - centre, degree) - mu) / sigma)
    return X_poly, other_poly
