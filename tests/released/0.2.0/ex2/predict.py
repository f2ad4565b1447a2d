import numpy as np

from sigmoid import sigmoid


def predict(theta, X):
    """1 for each example with sigmoid(Xθ) ≥ 0.5, and 0 for the rest.

    theta is (n + 1,); X is (m, n + 1), with its column of ones; the result is (m,).

    Octave trap: round(0.5) is 1 there, but np.round(0.5) is 0.
    """
    # Replace the next line with your code, ending in: return p
    raise NotImplementedError("predict")
