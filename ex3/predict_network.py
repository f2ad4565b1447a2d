import numpy as np

from mlclass.common import add_ones
from mlclass.common.acceleration import evaluate_rows_in_blocks, keep_ones_implicit
from mlclass.common.validation import (
    Integers,
    Matrices,
    Rows,
    require_chained_layers,
    validate_arguments,
)
from mlclass.ex2 import sigmoid


@validate_arguments(require_chained_layers)
@evaluate_rows_in_blocks
@keep_ones_implicit
def predict_network(Thetas: Matrices, X: Rows) -> Integers:
    """`predict` for a network of any depth, given its weight matrices in a list."""
    a = X
    for Theta in Thetas:
        a = sigmoid(add_ones(a) @ Theta.T)
    p = np.argmax(a, axis=1) + 1
    return p
