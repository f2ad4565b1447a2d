import numpy as np

from mlclass.common.acceleration import use_column_major
from mlclass.common.validation import Array, Matrix, validate_arguments
from mlclass.ex8.extensions import correct_constant_columns


@validate_arguments
@use_column_major
@correct_constant_columns
def estimateGaussian(X: Matrix) -> tuple[Array, Array]:
    """Fit a Gaussian to each feature: μⱼ is its mean, and σⱼ² = Σᵢ (xᵢⱼ - μⱼ)² / m.

    X is (m, n). Returns mu and sigma2, both (n,).

    Beyond the course: a constant column has a variance of exactly 0, without rounding error.

    Octave trap: var there divides by m - 1. np.var divides by m, as required, but needs axis=0.
    """
    mu = np.mean(X, axis=0)
    sigma2 = np.mean((X - mu) ** 2, axis=0)
    return mu, sigma2
