import numpy as np

from mlclass.common.acceleration import evaluate_rows_in_blocks
from mlclass.common.validation import Array, Rows, Vector, validate_arguments
from mlclass.ex8.extensions import report_density_range
from mlclass.ex8.validation import Covariance


@validate_arguments(X="m, n", mu="n", Sigma2="n")
@report_density_range
@evaluate_rows_in_blocks
def multivariateGaussian(X: Rows, mu: Vector, Sigma2: Covariance) -> Array:
    """The normal density at each example: p = exp(-(x - μ)ᵀ Σ⁻¹ (x - μ) / 2) / √((2π)ⁿ |Σ|).

    X is (m, n) and mu is (n,). Sigma2 is a covariance matrix, (n, n), or the variances, (n,).
    The result is (m,).

    Beyond the course: a density above float64's range raises ValueError. One below it is 0, with a
    warning.

    Octave trap: np.diag makes a matrix only from a 1-D array. From a column it takes one entry.
    """
    n = len(mu)

    # Measure each example in standard deviations from the mean
    if Sigma2.ndim == 1:
        sigma = np.sqrt(Sigma2)
        Z = (X - mu) / sigma
    else:
        L = np.linalg.cholesky(Sigma2)
        sigma = np.diag(L)
        Z = np.linalg.solve(L / sigma[:, None], ((X - mu) / sigma).T).T  # free of units

    # Add logarithms, because the determinant itself soon overflows
    log_p = -np.sum(Z**2, axis=1) / 2 - np.sum(np.log(sigma)) - n / 2 * np.log(2 * np.pi)
    p = np.exp(log_p)
    return p
