import numpy as np


def estimateGaussian(X):
    """Fit a Gaussian to each feature: μⱼ is its mean, and σⱼ² = Σᵢ (xᵢⱼ - μⱼ)² / m.

    X is (m, n). Returns mu and sigma2, both (n,).

    Octave trap: var there divides by m - 1. np.var divides by m, as wanted, but needs axis=0.
    """
    # Replace the next line with your code, ending in: return mu, sigma2
    raise NotImplementedError("estimateGaussian")
