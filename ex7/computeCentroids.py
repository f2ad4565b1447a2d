import numpy as np

from mlclass.common.acceleration import sum_clusters_by_column
from mlclass.common.validation import (
    Array,
    Matrix,
    Size,
    Vector,
    require_labels,
    validate_arguments,
)
from mlclass.ex7.validation import require_enough_examples


@validate_arguments(require_enough_examples, require_labels("idx", "K"), X="m, n", idx="m")
@sum_clusters_by_column
def computeCentroids(X: Matrix, idx: Vector, K: Size) -> Array:
    """Move each centroid to the mean of its cluster: μₖ is the mean of the rows whose idx is k.

    X is (m, n); idx is (m,), with clusters numbered 1..K. The result is (K, n).

    Beyond the course: a cluster with no examples starts again from the mean of them all.

    Octave trap: np.mean runs over every entry unless axis=0, and cluster k is row k - 1.
    """
    n = X.shape[1]
    centroids = np.zeros((K, n))
    for k in range(1, K + 1):
        # The examples in cluster k, or all of them if it has none
        members = X[idx == k]
        if len(members) == 0:
            members = X

        # Their mean
        centroids[k - 1] = np.mean(members, axis=0)
    return centroids
