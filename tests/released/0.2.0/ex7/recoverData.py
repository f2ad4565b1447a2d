import numpy as np


def recoverData(Z, U, K):
    """Go back from coordinates to the original features: xᵢ ≈ Σₖ zᵢₖ uₖ.

    Z is (m, K), U is (n, n) with a component in each column, and the result is (m, n).

    Octave trap: with K = 1, U[:, 0] is flat and .T does nothing to it. U[:, :K] stays a matrix.
    """
    # Replace the next line with your code, ending in: return X_rec
    raise NotImplementedError("recoverData")
