"""A learning curve from running sums: the ridge fits of all prefixes of the examples at once.

Each prefix's fit follows from the Cholesky factor of its penalised Gram matrix of [X y], which is a
running sum. A Gram matrix squares the condition number, so the sums are taken in the basis in which
that of all the examples is the identity. Invariant: a fit is used only if its Gram matrix is proved
well conditioned in that basis. The body computes the leading prefixes, for which it is not.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from mlclass.common.blocks import BLOCK_ENTRIES
from mlclass.common.optimise.least_squares import build_penalty_rows
from mlclass.common.validation import Array, wrap_body

MIN_ROWS = 24  # the body is faster on fewer
MAX_COLUMNS = 100  # on more, the body's calls to LAPACK are as fast
MAX_BASIS_CONDITION = 1e4  # bounds the cancellation in the change of basis
MAX_CONDITION = 1e3  # of a Gram matrix: bounds the relative error of its fit to 2e-13
MAX_PENALTY_RATIO = 30  # bounds the cancellation in subtracting the penalty from the minimum


def batch_prefix_fits[F: Callable[..., Any]](body: F) -> F:
    """Accelerate a learning curve `body`, if it is called with no option."""

    @wrap_body(body)
    def run_batched(
        X: Array, y: Array, Xval: Array, yval: Array, lambda_: float, **options: Any
    ) -> Any:
        if options or len(y) < MIN_ROWS or X.shape[1] > min(MAX_COLUMNS, len(y) // 2):
            return body(X, y, Xval, yval, lambda_, **options)
        rows, validation_rows = np.column_stack([X, y]), np.column_stack([Xval, yval])
        if (X[:, 0] == 1).all() and (Xval[:, 0] == 1).all():  # only the intercept sees an offset
            offset = np.append(0, rows[0, 1:])
            rows -= offset
            validation_rows -= offset
        curves = compute_curves(rows, validation_rows, lambda_)
        if len(unproved := np.flatnonzero(~np.isfinite(curves).all(axis=0))):
            end = unproved[-1] + 1
            curves[:, :end] = body(X[:end], y[:end], Xval, yval, lambda_)
        return tuple(curves)

    return run_batched


def compute_curves(rows: Array, validation_rows: Array, lambda_: float) -> Array:
    """Return the training and the validation error of each prefix of `rows`, which are [X y].

    An error is NaN where its accuracy is not proved.
    """
    m, width = rows.shape
    curves = np.full((2, m), np.nan)
    penalty = build_penalty_rows(width, lambda_)[:-1]
    basis = compute_orthonormal_basis(np.vstack([rows, penalty]))
    if basis is None:
        return curves
    Q, penalty = basis.T @ rows.T, penalty @ basis
    validation = np.linalg.qr(validation_rows, mode="r") @ basis
    first = count_unproved_prefixes(Q, penalty.T @ penalty)
    gram = penalty.T @ penalty + Q[:, :first] @ Q[:, :first].T

    block_size = max(1, BLOCK_ENTRIES // width**2)
    for start in range(first, m, block_size):
        block = slice(start, start + block_size)
        minima, solutions = solve_running_sums(gram, Q[:, block])
        solutions /= basis[-1, -1]  # so that y has the coefficient 1
        minima /= basis[-1, -1] ** 2
        squares = minima - np.sum((penalty @ solutions) ** 2, axis=0)
        curves[0, block] = np.where(minima <= MAX_PENALTY_RATIO * squares, squares, np.nan)
        curves[1, block] = np.sum((validation @ solutions) ** 2, axis=0)
        gram = gram + Q[:, block] @ Q[:, block].T
    curves[0] /= np.arange(2, 2 * m + 1, 2)
    curves[1] /= 2 * len(validation_rows)
    return curves


def compute_orthonormal_basis(A: Array) -> Array | None:
    """Return an upper triangular T for which `A` T is orthonormal, or None if it is inaccurate."""
    R: Any = np.linalg.qr(A, mode="r")
    norms = np.linalg.norm(R, axis=0)
    if not np.all((norms > 1e-100) & (norms < 1e100) & (R.diagonal() != 0)):
        return None
    inverse = np.linalg.inv(R / norms)
    return inverse / norms[:, None] if abs(inverse).max() <= MAX_BASIS_CONDITION else None


def count_unproved_prefixes(Q: Array, initial_gram: Array) -> int:
    """Return how many prefixes precede those whose Gram matrices are proved well conditioned.

    A prefix's matrix is `initial_gram` plus the outer products of the first columns of `Q`. Its
    eigenvalues rise with the prefix, so those at two sizes bound those at every size between.
    """
    m = Q.shape[1]
    sizes = [2**exponent for exponent in range((m - 1).bit_length())] + [m]
    eigenvalues = np.linalg.eigvalsh([initial_gram + Q[:, :i] @ Q[:, :i].T for i in sizes])
    unproved = np.flatnonzero(eigenvalues[1:, -1] >= MAX_CONDITION * eigenvalues[:-1, 0])
    return sizes[unproved[-1] + 1] - 1 if len(unproved) else 0


def solve_running_sums(initial_gram: Array, Q: Array) -> tuple[Array, Array]:
    """Return the minimum of vᵀAv over the v that end in 1, and that v as a column, for each A.

    The matrices A are `initial_gram` plus the running sums of the outer products of the columns of
    `Q`. LAPACK would take one call for each, so this Cholesky factorisation has them in its last
    axis.
    """
    width, count = Q.shape
    L = np.empty((width, width, count))
    for j in range(width):
        column = Q[j:] * Q[j]
        column[:, 0] += initial_gram[j:, j]
        np.cumsum(column, axis=1, out=column)
        column -= np.einsum("ikc,kc->ic", L[j:, :j], L[j, :j])
        np.divide(column, np.sqrt(column[0]), out=L[j:, j])

    solutions = np.ones((width, count))
    for j in reversed(range(width - 1)):
        solutions[j] = -np.einsum("ic,ic->c", L[j + 1 :, j], solutions[j + 1 :]) / L[j, j]
    return L[-1, -1] ** 2, solutions
