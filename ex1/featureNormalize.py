import numpy as np

from mlclass.common.validation import Array, Features, validate_arguments
from mlclass.ex1.extensions import add_scaling_options


@validate_arguments(X="m, n")
@add_scaling_options
def featureNormalize(X: Features) -> tuple[Array, Array, Array]:
    """Centre and scale each column: X_norm = (X - mu) / sigma. Returns X_norm, mu and sigma.

    X is (m, n), without ones; mu and sigma are (n,). sigma is the standard deviation, with
    divisor m - 1.

    Beyond the course: scale="range" makes sigma max - min. A constant column becomes zeros, with
    sigma 1.

    Octave trap: np.std divides by m unless ddof=1, and runs over every entry unless axis=0.
    """
    mu = np.mean(X, axis=0)
    sigma = np.std(X, axis=0, ddof=1)
    X_norm = (X - mu) / sigma
    return X_norm, mu, sigma
