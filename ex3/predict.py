import numpy as np

from mlclass.common import add_ones
from mlclass.common.acceleration import evaluate_rows_in_blocks, keep_ones_implicit
from mlclass.common.validation import Integers, Matrix, Rows, validate_arguments
from mlclass.ex2 import sigmoid


@validate_arguments(X="m, n", Theta1="H, n + 1", Theta2="K, H + 1")
@evaluate_rows_in_blocks
@keep_ones_implicit
def predict(Theta1: Matrix, Theta2: Matrix, X: Rows) -> Integers:
    """For each example, the label of the top entry of h = g([1, g([1, X] Θ₁ᵀ)] Θ₂ᵀ).

    g is the sigmoid. Theta1 is (H, n + 1) and Theta2 is (K, H + 1), biases first; X is (m, n),
    without ones. The result is (m,), with labels 1..K; the lowest label wins a tie.

    Octave trap: [~, p] = max(h, [], 2) is h.argmax(axis=1) + 1.
    """
    a1 = add_ones(X)
    a2 = add_ones(sigmoid(a1 @ Theta1.T))
    h = sigmoid(a2 @ Theta2.T)
    p = np.argmax(h, axis=1) + 1
    return p
