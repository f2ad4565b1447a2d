from collections.abc import Callable
from functools import partial

import numpy as np

from mlclass.common.validation import (
    Array,
    Count,
    Matrix,
    NonNegative,
    Seed,
    Size,
    Sizes,
    Vector,
    require_labels,
    require_sizes_within_rows,
    validate_arguments,
)
from mlclass.ex3 import oneVsAll, predict_network, predictOneVsAll
from mlclass.ex4 import train_network


@validate_arguments(
    require_labels("y", "num_labels"),
    require_labels("yval", "num_labels"),
    require_sizes_within_rows,
    X="m, n",
    y="m",
    Xval="m_val, n",
    yval="m_val",
)
def classifier_learning_curve(
    X: Matrix,
    y: Vector,
    Xval: Matrix,
    yval: Vector,
    num_labels: Size,
    lambda_: NonNegative,
    *,
    sizes: Sizes | None = None,
    max_iter: Count = 50,
    hidden_layer_size: Sizes | None = None,
    seed: Seed = 0,
) -> tuple[Array, Array]:
    """learningCurve for a classifier: the errors are the fractions misclassified.

    X is (m, n) and Xval is (m_val, n), without ones; labels are 1..num_labels. Each size trains
    oneVsAll, or a network if hidden_layer_size is given, so on a large X give a few `sizes`.

    Octave trap: the first i rows must be a fair sample. The digits come sorted: shuffle them.
    """

    def train(X: Array, y: Array) -> Callable[[Array], np.ndarray]:
        if hidden_layer_size is None:
            return partial(predictOneVsAll, oneVsAll(X, y, num_labels, lambda_, max_iter=max_iter))
        Thetas, _ = train_network(
            X, y, hidden_layer_size, num_labels, lambda_, max_iter=max_iter, seed=seed
        )
        return partial(predict_network, Thetas)

    error_train, error_val = [], []
    for i in sizes or range(1, len(y) + 1):
        classify = train(X[:i], y[:i])
        error_train.append(np.mean(classify(X[:i]) != y[:i]))
        error_val.append(np.mean(classify(Xval) != yval))
    return np.array(error_train), np.array(error_val)
