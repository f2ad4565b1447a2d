"""Numerically stable least squares, for any offsets and units of X and y.

If [X y] = QR, then for every θ, ‖Xθ - y‖ is the same on the m rows of [X y] as on the n + 1 rows of
R. So R can replace the data, however many examples there are.
"""

import math
from collections.abc import Callable
from operator import add
from typing import Any

import numpy as np

from mlclass.common.blocks import reduce_blocks
from mlclass.common.validation import Array, require_finite

EPSILON = np.finfo(float).eps
# X'X magnifies rounding error by a column's inflation: its square over that of the part of it
# which the other columns do not explain.
MAX_SAFE_INFLATION, MAX_SAFE_Y_INFLATION = 10, 100
MAX_REFINABLE_INFLATION = 1e5  # one step of iterative refinement recovers the digits
MAX_ALWAYS_REFINED_ROWS = 10_000  # up to here, refinement is too cheap to skip


def solve_least_squares(
    X: Array, y: Array, lambda_: float = 0.0, formula: Callable[[Array, Array], Array] | None = None
) -> Array:
    """Return the θ that minimises ‖Xθ - y‖² + λ‖θ°‖², of minimum norm if it is not unique.

    If X is well enough conditioned, this solves the normal equation, by `formula(X, y)` if that is
    given, with one step of iterative refinement. Otherwise it uses QR.
    """
    m, n = X.shape
    A = _compute_gram_matrix(X, y)
    A.flat[n + 2 : n * (n + 2) : n + 2] += lambda_  # the diagonal, but for the intercept and y
    inverse, inflation = _invert_gram_matrix(A[:n, :n])
    if not inflation < MAX_REFINABLE_INFLATION or not A[n, n] < math.inf:
        return _solve_by_qr(X, y, lambda_)

    if formula:  # on n rows of unit columns, which have the same normal equation
        norms = np.sqrt(A.diagonal()[:n])
        R = np.linalg.cholesky(A[:n, :n]).T / norms
        theta = formula(R, np.linalg.solve(R.T, A[n, :n] / norms)) / norms
    else:
        theta = inverse.dot(A[n, :n])
    if m > MAX_ALWAYS_REFINED_ROWS and _is_well_conditioned(A, inverse, inflation):
        return theta
    residual_gradient = reduce_blocks(lambda rows: (y[rows] - X[rows] @ theta) @ X[rows], add, m, n)
    residual_gradient[1:] -= lambda_ * theta[1:]
    return theta + inverse.dot(residual_gradient)


def solve_ridge_path(X: Array, y: Array, lambdas: Array) -> Array:
    """Return `solve_least_squares` of `X` and `y` for each of `lambdas`, in rows, from one X'X."""
    n = X.shape[1]
    A = _compute_gram_matrix(X, y)
    penalties = lambdas[:, None] * (np.arange(n) > 0)
    inverses, inflation = _invert_gram_matrix(A[:n, :n] + penalties[:, None] * np.eye(n))
    if not inflation < MAX_REFINABLE_INFLATION or not A[n, n] < math.inf:
        return np.array([solve_least_squares(X, y, lambda_) for lambda_ in lambdas])
    thetas = inverses @ A[n, :n]
    return thetas + np.matvec(inverses, (y - thetas @ X.T) @ X - penalties * thetas)


def _solve_by_qr(X: Array, y: Array, lambda_: float) -> Array:
    n = X.shape[1]
    R = _compute_qr_factor(X, y)
    if lambda_:
        R = np.linalg.qr(np.vstack([R, build_penalty_rows(n + 1, lambda_)[:-1]]), mode="r")
    R, z = require_finite(R)[:n, :n], R[:n, n]
    scale = np.hypot.reduce(R, axis=0, initial=0)  # so that no feature's units decide the rank
    scale[scale == 0] = 1
    s = np.linalg.svd(R / scale, compute_uv=False)
    rank = int(np.sum(s > max(n, 8) * EPSILON * s[0]))
    return np.linalg.solve(R, z) if rank == n else _solve_minimum_norm(R, z, scale, rank)


def build_penalty_rows(n: int, lambda_: float) -> Array:
    """Return n - 1 rows whose squared error against targets of 0 is λ‖θ°‖²."""
    return math.sqrt(lambda_) * np.eye(n - 1, n, 1)


def reduce_rows(X: Array, y: Array) -> tuple[Array, Array]:
    """Return at most n + 1 rows that give the same squared error as (X, y), for every θ."""
    A = _compute_gram_matrix(X, y)
    is_well_conditioned = _is_well_conditioned(A, *_invert_gram_matrix(A[:-1, :-1]))
    R: Any = (
        np.linalg.cholesky(A).T if is_well_conditioned else require_finite(_compute_qr_factor(X, y))
    )
    return R[:, :-1].copy(), R[:, -1].copy()


def _compute_gram_matrix(X: Array, y: Array) -> Array:
    """Return [X y]'[X y]."""
    m, n = X.shape

    def multiply_block(rows: slice) -> Array:
        # For so small a result, @ lets only one thread run, and .dot wants contiguous memory.
        X_rows, y_rows, A = X[rows], y[rows], np.empty((n + 1, n + 1))
        X_rows = X_rows if X_rows.flags.forc else X_rows.copy(order="K")
        A[:n, :n] = X_rows.T.dot(X_rows)
        A[:n, n] = A[n, :n] = y_rows.dot(X_rows)
        A[n, n] = y_rows.dot(y_rows)
        return A

    return reduce_blocks(multiply_block, add, m, n)


def _invert_gram_matrix(XtX: Array) -> tuple[Array, float]:
    """Return the inverse of `XtX` and the largest inflation, which is Inf if it is singular.

    `XtX` may be a stack of matrices. The inflation is then the largest of them all.
    """
    norms = np.sqrt(XtX.diagonal(0, -2, -1))
    if not all(1e-100 < norm < 1e100 for norm in norms.ravel().tolist()):
        return XtX, math.inf
    scale = norms[..., None] * norms[..., None, :]  # or the units would choose the pivots
    try:
        inverse = np.linalg.inv(XtX / scale)
    except np.linalg.LinAlgError:
        return XtX, math.inf
    inflations = inverse.diagonal(0, -2, -1).ravel().tolist()
    is_positive_definite = all(value > 0.5 for value in inflations)
    return inverse / scale, max(inflations) if is_positive_definite else math.inf


def _is_well_conditioned(A: Array, inverse: Array, inflation: float) -> bool:
    """Return whether the Gram matrix `A` determines the fit and its errors to full precision."""
    Xty, yty = A[-1, :-1], A[-1, -1]
    return inflation < MAX_SAFE_INFLATION and 1e-200 < yty < MAX_SAFE_Y_INFLATION * (
        yty - Xty @ inverse @ Xty
    )


def _compute_qr_factor(X: Array, y: Array) -> Any:
    """Return R of [X y] by Householder reflections: five times slower than X'X, but stable."""
    m, n = X.shape
    # Beside a column of ones, an offset concerns the intercept alone: subtract it first.
    offset = np.zeros(n + 1)
    if has_ones := (X[:, 0] == 1).all():
        offset[1:n], offset[n] = np.einsum("ij->j", X[:, 1:]) / m, y.sum() / m
    R: Any = reduce_blocks(
        lambda rows: np.linalg.qr(np.column_stack([X[rows], y[rows]]) - offset, mode="r"),
        lambda R1, R2: np.linalg.qr(np.vstack([R1, R2]), mode="r"),
        m,
        4 * n,
    )
    # Long sums leave rounding error where a column depends exactly on those before it.
    j = np.arange(min(len(R), n))
    R[j, j] *= np.abs(R[j, j]) > min(m, 1000) * EPSILON * np.abs(R[:, j]).max(axis=0)
    if has_ones:
        R[0] += R[0, 0] * offset
    return R


def _solve_minimum_norm(R: Array, z: Array, scale: Array, rank: int) -> Array:
    """Return the θ of minimum norm that solves Rθ = z, for this `rank` and column `scale`."""
    U, s, Vt = np.linalg.svd(R / scale)

    def refine(theta: Array) -> Array:
        return theta + (z - R @ theta) @ U[:, :rank] / s[:rank] @ Vt[:rank] / scale

    balanced = refine(refine(np.zeros(len(scale))))  # the shortest if all units were alike

    # Only linearly dependent columns are undetermined. The fit fixes some combinations of them.
    null_space = Vt[rank:]
    dependent = np.flatnonzero(np.linalg.norm(null_space, axis=0) > 1e-8)
    # QR keeps the digits of small rows if they come last.
    dependent = dependent[np.argsort(-scale[dependent])]
    fixed = np.linalg.svd(null_space[:, dependent]).Vh[len(null_space) :]
    Q, T = np.linalg.qr((fixed * scale[dependent]).T)
    if not T.diagonal().all():
        return balanced
    theta = balanced.copy()
    theta[dependent] = Q @ np.linalg.solve(T.T, fixed @ (scale * balanced)[dependent])
    # A short θ whose terms in Xθ are huge, and cancel, would lose the fit to rounding.
    cancels = not np.abs(scale * theta).sum() <= 1000 * np.abs(scale * balanced).sum()
    if cancels:
        return balanced
    rounding = 4 * EPSILON * np.linalg.norm(scale * theta)
    return theta if np.linalg.norm(R @ (theta - balanced)) <= rounding else refine(theta)
