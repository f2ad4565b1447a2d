import numpy as np


def computeCostMulti(X, y, theta):
    """The cost of a linear fit: J = ‖Xθ - y‖² / 2m.

    X is (m, n + 1), with its column of ones; y is (m,); theta is (n + 1,).

    Octave trap: a flat X @ theta minus a column y broadcasts to m x m, without an error.
    """
    # Replace the next line with your code, ending in: return J
    raise NotImplementedError("computeCostMulti")
