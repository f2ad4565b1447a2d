import numpy as np


def findClosestCentroids(X, centroids):
    """Assign each example to its nearest centroid: idx[i] is the k with the least ‖xᵢ - μₖ‖².

    X is (m, n) and centroids is (K, n). idx is (m,), and numbers the centroids 1..K. On a tie
    the lowest number wins.

    Octave trap: np.argmin counts from 0, so add 1. The centroids are then centroids[idx - 1].
    """
    # Replace the next line with your code, ending in: return idx
    raise NotImplementedError("findClosestCentroids")
