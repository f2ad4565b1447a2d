"""Solve an assignment problem in which a row or a column may stay unpaired."""

from collections.abc import Callable, Sequence

import numpy as np
lazy from scipy.optimize import linear_sum_assignment


def assign_pairs[A, B](
    rows: Sequence[A], columns: Sequence[B], compute_gain: Callable[[A, B], float]
) -> list[tuple[A, B]]:
    """Return the one-to-one pairs with the largest total gain, in the order of `rows`.

    `compute_gain` is a pair's score minus the cost of staying unpaired, so a pair whose gain is not
    positive is never made.
    """
    if not (rows and columns):
        return []
    gains = np.array([[max(compute_gain(row, column), 0) for column in columns] for row in rows])
    row_indices = np.flatnonzero(gains.any(axis=1))
    column_indices = gains[row_indices].argmax(axis=1)
    # If no two rows prefer one column, this is optimal, and saves 0.4 s of importing SciPy.
    if len(set(column_indices)) < len(column_indices):
        row_indices, column_indices = linear_sum_assignment(gains, maximize=True)
    indices = zip(row_indices.tolist(), column_indices.tolist(), strict=True)
    return [(rows[i], columns[j]) for i, j in indices if gains[i, j] > 0]
