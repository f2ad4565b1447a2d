import numpy as np
from mlclass.common import add_ones
from mlclass.ex2 import sigmoid


def predict(Theta1, Theta2, X):
    """For each example, the label of the top entry of h = g([1, g([1, X] Θ₁ᵀ)] Θ₂ᵀ).

    g is the sigmoid. Theta1 is (H, n + 1) and Theta2 is (K, H + 1), biases first; X is (m, n),
    without ones. The result is (m,), with labels 1..K; the lowest label wins a tie.

    Octave trap: [~, p] = max(h, [], 2) is h.argmax(axis=1) + 1.
    """
    # Replace the next line with your code, ending in: return p
    raise NotImplementedError("predict")
