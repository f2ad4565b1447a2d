"""Store a matrix by columns, which NumPy sums faster and, pairwise, more accurately."""

from collections.abc import Callable
from typing import Any

import numpy as np

from mlclass.common.validation import Array, wrap_body


def use_column_major[F: Callable[..., Any]](body: F) -> F:
    """Accelerate a body(X) that reduces the columns of X, and whose result propagates NaN."""

    @wrap_body(body, propagates_nan="X")
    def run_column_major(X: Array) -> Any:
        return body(np.asfortranarray(X))

    return run_column_major
