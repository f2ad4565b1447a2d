"""Skip the rounds of k-means after the centroids have stopped moving."""

from collections.abc import Callable
from typing import Any

import numpy as np

from mlclass.common.validation import Array, wrap_body


def stop_at_fixed_point[F: Callable[..., Any]](body: F) -> F:
    """Accelerate a body(X, centroids, max_iters), whose round depends only on the centroids.

    A round that moves no centroid would be repeated exactly. All rounds run if they are plotted,
    or if a keyword passes a user's function, which may have side effects.
    """

    @wrap_body(body)
    def run_rounds(X: Array, centroids: Array, max_iters: int, *args: Any, **options: Any) -> Any:
        if options or any(args):
            return body(X, centroids, max_iters, *args, **options)
        for _ in range(max_iters):
            previous = centroids
            centroids, idx = body(X, previous, 1)
            if np.array_equal(centroids, previous):
                break
        return centroids, idx

    return run_rounds
