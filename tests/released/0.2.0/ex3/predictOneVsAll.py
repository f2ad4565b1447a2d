import numpy as np
from mlclass.common import add_ones


def predictOneVsAll(all_theta, X):
    """For each example, the label whose classifier scores highest; the lowest label on a tie.

    all_theta is (K, n + 1); X is (m, n), without ones; the result is (m,), with labels 1..K.

    Octave trap: [~, p] = max(A, [], 2) is A.argmax(axis=1) + 1.
    """
    # Replace the next line with your code, ending in: return p
    raise NotImplementedError("predictOneVsAll")
