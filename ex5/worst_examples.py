import numpy as np

from mlclass.common.validation import (
    Array,
    Features,
    Integers,
    Size,
    Vector,
    require_labels,
    validate_arguments,
)


@validate_arguments(h="m, K", y="m")
def worst_examples(y: Vector, h: Features, *, count: Size = 10) -> tuple[Integers, Array]:
    """Error analysis: the rows of the worst-predicted examples, worst first, and their errors.

    If h is (m,) predictions, the error is |h - y|. If it is (m, K) scores for labels 1..K, the
    error is how far the true label's score falls below the top one. Exact hits are left out.

    Octave trap: these rows count from 0. Add 1 to find them in Octave.
    """
    if h.size == len(y):
        errors = np.abs(h.ravel() - y)
    else:
        require_labels("y", "K").validate(y, h.shape[1])
        errors = h.max(axis=1) - h[np.arange(len(y)), y.astype(int) - 1]

    cutoff = np.partition(errors, -count)[-count] if count < len(y) else 0  # avoids a full sort
    rows = np.flatnonzero((errors >= cutoff) & (errors > 0))
    rows = rows[np.argsort(-errors[rows], kind="stable")[:count]]
    return rows, errors[rows]
