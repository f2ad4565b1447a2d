import numpy as np


def normalEqn(X, y):
    """The least-squares theta in one step: θ = (XᵀX)⁻¹ Xᵀy.

    X is (m, n + 1), with its column of ones; y is (m,); theta is (n + 1,). Where many thetas fit
    equally well, this is the shortest.

    Octave trap: `*` and `** -1` work entry by entry here. Write @ and np.linalg.pinv.
    """
    # Replace the next line with your code, ending in: return theta
    raise NotImplementedError("normalEqn")
