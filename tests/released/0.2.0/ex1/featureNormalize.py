import numpy as np


def featureNormalize(X):
    """Centre and scale each column: X_norm = (X - mu) / sigma. Returns X_norm, mu and sigma.

    X is (m, n), without ones; mu and sigma are (n,). sigma is the standard deviation, with
    divisor m - 1.

    Octave trap: np.std divides by m unless ddof=1, and runs over every entry unless axis=0.
    """
    # Replace the next line with your code, ending in: return X_norm, mu, sigma
    raise NotImplementedError("featureNormalize")
