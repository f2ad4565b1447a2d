from mlclass.common.acceleration import evaluate_rows_in_blocks
from mlclass.common.validation import Integers, Rows, Vector, validate_arguments
from mlclass.ex2.sigmoid import sigmoid


@validate_arguments(X="m, n + 1", theta="n + 1")
@evaluate_rows_in_blocks
def predict(theta: Vector, X: Rows) -> Integers:
    """1 for each example with sigmoid(Xθ) ≥ 0.5, and 0 for the rest.

    theta is (n + 1,); X is (m, n + 1), with its column of ones; the result is (m,).

    Octave trap: round(0.5) is 1 there, but np.round(0.5) is 0.
    """
    h = sigmoid(X @ theta)
    p = (h >= 0.5).astype(int)
    return p
