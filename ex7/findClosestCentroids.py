import numpy as np

from mlclass.common.acceleration import prefilter_centroids
from mlclass.common.validation import Integers, Matrix, Rows, validate_arguments
from mlclass.ex7.validation import require_finite_squares


@validate_arguments(
    require_finite_squares("X"), require_finite_squares("centroids"), X="m, n", centroids="K, n"
)
@prefilter_centroids
def findClosestCentroids(X: Rows, centroids: Matrix) -> Integers:
    """Assign each example to its nearest centroid: idx[i] is the k with the least ‖xᵢ - μₖ‖².

    X is (m, n) and centroids is (K, n). idx is (m,), and numbers the centroids 1..K. On a tie
    the lowest number wins.

    Beyond the course: on a large X, a matrix product replaces this code for each row whose nearest
    centroid rounding cannot change.

    Octave trap: np.argmin counts from 0, so add 1. The centroids are then centroids[idx - 1].
    """
    m = len(X)
    K = len(centroids)

    # The squared distance from every example to each centroid
    distances = np.zeros((m, K))
    for k in range(K):
        distances[:, k] = np.sum((X - centroids[k]) ** 2, axis=1)

    # The nearest
    idx = np.argmin(distances, axis=1) + 1
    return idx
