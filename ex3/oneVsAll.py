import numpy as np

from mlclass.common import add_ones, fmincg
from mlclass.common.acceleration import batch_classifiers
from mlclass.common.validation import (
    Array,
    Count,
    Matrix,
    NonNegative,
    Size,
    Vector,
    require_labels,
    validate_arguments,
)
from mlclass.ex3.lrCostFunction import lrCostFunction


@validate_arguments(require_labels("y", "num_labels"), X="m, n", y="m")
@batch_classifiers
def oneVsAll(
    X: Matrix, y: Vector, num_labels: Size, lambda_: NonNegative, *, max_iter: Count = 50
) -> Array:
    """Train one logistic classifier per label, each by 50 searches of fmincg from zero.

    X is (m, n), without ones; y is (m,), with labels 1..num_labels. Row c - 1 of the result,
    which is (num_labels, n + 1), is the theta that tells label c from all the others.

    Beyond the course: `progress` receives each iteration's mean cost. With it, or on a large X,
    common/acceleration/batched_fmincg.py replaces the loop below, and runs the same searches.

    Octave trap: labels still start at 1, but rows start at 0.
    """
    n = X.shape[1]
    X = add_ones(X)
    all_theta = np.zeros((num_labels, n + 1))
    options = {"MaxIter": max_iter}

    for c in range(1, num_labels + 1):
        is_c = (y == c).astype(float)
        cost = lambda theta: lrCostFunction(theta, X, is_c, lambda_)
        theta, _, _ = fmincg(cost, np.zeros(n + 1), options)
        all_theta[c - 1] = theta
    return all_theta
