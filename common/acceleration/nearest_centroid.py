"""Find nearest centroids with one float32 matrix product, and leave near-ties to the body.

‖x - c‖² = ‖x‖² - 2 x·c + ‖c‖², so one product ranks the centroids. Invariant: the prefilter
excludes a centroid only if its score trails the best by more than the bound on their rounding
errors, which is infinite where float32 could overflow. The body chooses among those that remain.
"""

from collections.abc import Callable
from contextvars import ContextVar
from operator import add
from typing import Any

import numpy as np

from mlclass.common.acceleration.cluster_sums import MAX_NARROW_COLUMNS
from mlclass.common.blocks import reduce_blocks
from mlclass.common.validation import Array, Integers, wrap_body

MIN_DISTANCES = 200  # the body is faster on fewer
MAX_BODY_ROWS = 2048  # of near-ties in one call, which bounds its temporaries
FLOAT32 = np.finfo(np.float32)
MAX_SQUARED_NORM = 1e37  # a score is at most 3 times this, and float32 overflows at 3.4e38
UNDERFLOW_MAGNITUDE = 1e-140  # from here down, the square of a difference of one ulp underflows


class CentroidPrefilter:
    """`X` in float32, relative to an `origin` among the points, which limits cancellation."""

    def __init__(self, X: Array, origin: Array) -> None:
        m, n = X.shape
        self.X, self.origin = X, origin
        self.x = np.ones((n + 1, m), np.float32)
        np.subtract(X.T, origin[:, None], out=self.x[:n], casting="same_kind")
        # A score's error is below (n + 3) eps (‖x‖² + ‖c‖²), and two scores are compared.
        self.relative_error = 2 * (n + 4) * FLOAT32.eps
        squared_norms = np.einsum("ij,ij->j", self.x[:n], self.x[:n])
        self.error_bounds = self.relative_error * squared_norms
        if not squared_norms.max() <= MAX_SQUARED_NORM:
            is_too_large = squared_norms > MAX_SQUARED_NORM
            self.x[:, is_too_large], self.error_bounds[is_too_large] = 0, np.inf

    def assign_rows(self, centroids: Array, body: Callable[[Array, Array], Integers]) -> Integers:
        """Return each row's nearest of `centroids`, from 1. `body` decides the near-ties."""
        K, n = centroids.shape
        c = centroids - self.origin
        squares = np.vecdot(c, c)
        weights = np.zeros((K, n + 1), np.float32)
        centroid_error = np.inf
        if (max_square := float(squares.max())) <= MAX_SQUARED_NORM:
            weights[:, :n], weights[:, n] = -2 * c, squares
            centroid_error = self.relative_error * (max_square + FLOAT32.tiny)
        if len(set(squares.tolist())) < K:
            weights[find_repeated_rows(centroids), n] = FLOAT32.max  # the first wins every tie
        labels = np.arange(1, K + 1, dtype=np.min_scalar_type(K))

        def assign_block(rows: slice) -> list[Any]:
            scores = weights @ self.x[:, rows]
            limits = scores.min(axis=0) + (self.error_bounds[rows] + centroid_error)
            is_candidate = (scores <= limits).view(np.uint8)
            idx = np.einsum("k,km", labels, is_candidate)
            near_ties = np.flatnonzero(is_candidate.sum(axis=0, dtype=labels.dtype) > 1)
            for start in range(0, len(near_ties), MAX_BODY_ROWS):
                ties = near_ties[start : start + MAX_BODY_ROWS]
                candidates = is_candidate[:, ties].any(axis=1)
                idx[ties] = labels[candidates][body(self.X[rows][ties], centroids[candidates]) - 1]
            return [idx]

        return np.concatenate(reduce_blocks(assign_block, add, len(self.X), K), dtype=np.intp)


def find_repeated_rows(matrix: Array) -> Integers:
    """Return the indices of the rows of `matrix` that equal an earlier row."""
    _, first_indices = np.unique(matrix, axis=0, return_index=True)
    return np.delete(np.arange(len(matrix)), first_indices)


SHARED_PREFILTER: ContextVar[CentroidPrefilter | None] = ContextVar("prefilter", default=None)


def prefilter_centroids[F: Callable[..., Any]](body: F) -> F:
    """Accelerate a body(X, centroids) that returns each row's nearest centroid, from 1."""

    @wrap_body(body)
    def find_nearest(X: Array, centroids: Array) -> Integers:
        if abs(centroids).max() < UNDERFLOW_MAGNITUDE:
            X, centroids = rescale_tiny_values(X, centroids)
        if len(X) * len(centroids) < MIN_DISTANCES:
            return body(X, centroids)
        prefilter = SHARED_PREFILTER.get()
        if prefilter is None or prefilter.X is not X:
            prefilter = CentroidPrefilter(X, centroids.mean(axis=0))
        return prefilter.assign_rows(centroids, body)

    return find_nearest


def rescale_tiny_values(X: Array, centroids: Array) -> tuple[Array, Array]:
    """Return `X` and `centroids` times the power of 2 that brings their largest entry up to 0.5.

    The products are exact, so the nearest centroids are the same, but the squares do not underflow.
    """
    _, exponent = np.frexp(max(abs(X).max(), abs(centroids).max()))
    shift = max(-int(exponent), 0)
    return np.ldexp(X, shift), np.ldexp(centroids, shift)


def reuse_prefilter[F: Callable[..., Any]](body: F) -> F:
    """Build the prefilter once, for a body(X, initial_centroids, ...) that searches X repeatedly.

    A function passed by keyword may modify X, so a call with one shares no prefilter.
    """

    @wrap_body(body)
    def run_with_prefilter(X: Array, centroids: Array, *args: Any, **options: Any) -> Any:
        if options:
            return body(X, centroids, *args, **options)
        if X.shape[1] <= MAX_NARROW_COLUMNS:
            X = np.asfortranarray(X)  # the layout that sum_clusters_by_column reads fastest
        token = SHARED_PREFILTER.set(CentroidPrefilter(X, centroids.mean(axis=0)))
        try:
            return body(X, centroids, *args)
        finally:
            SHARED_PREFILTER.reset(token)

    return run_with_prefilter
