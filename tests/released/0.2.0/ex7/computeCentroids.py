import numpy as np


def computeCentroids(X, idx, K):
    """Move each centroid to the mean of its cluster: μₖ is the mean of the rows whose idx is k.

    X is (m, n); idx is (m,), with clusters numbered 1..K. The result is (K, n).

    Octave trap: np.mean runs over every entry unless axis=0, and cluster k is row k - 1.
    """
    # Replace the next line with your code, ending in: return centroids
    raise NotImplementedError("computeCentroids")
