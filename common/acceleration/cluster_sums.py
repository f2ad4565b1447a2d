"""Sum every cluster in one pass over each column, where the body makes a pass for each cluster."""

from collections.abc import Callable
from typing import Any

import numpy as np

from mlclass.common.validation import Array, wrap_body

MAX_NARROW_COLUMNS = 16  # on more, copying a cluster's rows is as fast as a pass per column


def sum_clusters_by_column[F: Callable[..., Any]](body: F) -> F:
    """Accelerate a body(X, idx, K) that returns each cluster's mean, or X's if it is empty."""

    @wrap_body(body)
    def compute_means(X: Array, idx: Array, K: int) -> Array:
        # runkMeans passes on, unvalidated, whatever a user's findClosestCentroids returns.
        is_vector = type(idx) is np.ndarray and idx.shape == (len(X),)
        if not is_vector or X.shape[1] > max(MAX_NARROW_COLUMNS, K):
            return body(X, idx, K)
        labels = idx.astype(np.intp, copy=False)
        if labels.min() < 1 or labels.max() > K or not (labels is idx or (labels == idx).all()):
            return body(X, idx, K)
        counts = np.bincount(labels, minlength=K + 1)[1:]
        sums = np.array([np.bincount(labels, column, K + 1)[1:] for column in X.T])
        centroids = np.divide(sums.T, counts[:, None], order="C")
        if not counts.all():
            centroids[counts == 0] = np.mean(X, axis=0)
        return centroids

    return compute_means
