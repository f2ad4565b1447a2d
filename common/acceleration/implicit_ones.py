"""Multiply by [1 X] without forming it, since copying X takes a third as long as a product."""

import inspect
from collections.abc import Callable
from typing import Any

from mlclass.common.layers import ImplicitOnes
from mlclass.common.validation import wrap_body

MIN_ENTRIES = 20_000  # of X; on fewer, the copy is faster


def keep_ones_implicit[F: Callable[..., Any]](body: F) -> F:
    """Accelerate a `body` that uses X only as add_ones(X), and that only in matrix products."""
    X_index = list(inspect.signature(body).parameters).index("X")

    @wrap_body(body)
    def run_without_copy(*args: Any) -> Any:
        if (X := args[X_index]).size < MIN_ENTRIES:
            return body(*args)
        return body(*args[:X_index], ImplicitOnes(X), *args[X_index + 1 :])

    return run_without_copy
