import numpy as np


def pca(X):
    """The principal components: U and S from the SVD of the covariance, Σ = XᵀX / m.

    X is (m, n), and should be normalised first: pca does not centre it. U and S are (n, n).
    Column k of U is a direction, of either sign. S is diagonal, with the variance along each.

    Octave trap: np.linalg.svd gives S as a flat vector, which np.diag makes a matrix. np.cov
    divides by m - 1.
    """
    # Replace the next line with your code, ending in: return U, S
    raise NotImplementedError("pca")
