import numpy as np

from mlclass.common.acceleration import use_symmetric_svd
from mlclass.common.validation import Array, Matrix, validate_arguments
from mlclass.ex7.validation import require_finite_squares


@validate_arguments(require_finite_squares("X"))
@use_symmetric_svd
def pca(X: Matrix) -> tuple[Array, Array]:
    """The principal components: U and S from the SVD of the covariance, Σ = XᵀX / m.

    X is (m, n), and should be normalised first: pca does not centre it. U and S are (n, n).
    Column k of U is a direction, of either sign. S is diagonal, with the variance along each.

    Beyond the course: above 25 features, the SVD is computed by the symmetric eigensolver.

    Octave trap: np.linalg.svd gives S as a flat vector, which np.diag makes a matrix. np.cov
    divides by m - 1.
    """
    m = len(X)

    # The covariance
    Sigma = X.T @ X / m

    # Its eigenvectors, by falling variance
    U, s, _ = np.linalg.svd(Sigma)
    S = np.diag(s)
    return U, S
