import numpy as np

from mlclass.common import add_ones
from mlclass.common.acceleration import evaluate_rows_in_blocks, keep_ones_implicit
from mlclass.common.validation import Integers, Matrix, Rows, validate_arguments


@validate_arguments(X="m, n", all_theta="K, n + 1")
@evaluate_rows_in_blocks
@keep_ones_implicit
def predictOneVsAll(all_theta: Matrix, X: Rows) -> Integers:
    """For each example, the label whose classifier scores highest; the lowest label on a tie.

    all_theta is (K, n + 1); X is (m, n), without ones; the result is (m,), with labels 1..K.

    Octave trap: [~, p] = max(A, [], 2) is A.argmax(axis=1) + 1.
    """
    scores = add_ones(X) @ all_theta.T  # the sigmoid would not change their order
    p = np.argmax(scores, axis=1) + 1
    return p
