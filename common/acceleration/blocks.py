"""Run a body on blocks of examples, which stay in the CPU cache and run in parallel."""

import inspect
from collections.abc import Callable, Sequence
from operator import add
from typing import Any

import numpy as np

from mlclass.common.blocks import MIN_BLOCK_ROWS, reduce_blocks
from mlclass.common.validation import find_parameter_index, require_finite, wrap_body


def evaluate_in_blocks[F: Callable[..., Any]](body: F) -> F:
    """Accelerate a `body` whose results are means over the rows of X and y, plus a λ/m penalty.

    Its results on b rows with λ b/m, weighted by b/m, sum to its results on all m rows.
    """
    names = list(inspect.signature(body).parameters)
    X, y, lambda_ = names.index("X"), names.index("y"), find_parameter_index(body, "lambda_")

    @wrap_body(body, propagates_nan="*")
    def run_in_blocks(*args: Any) -> Any:
        m = len(args[X])
        if m <= 2 * MIN_BLOCK_ROWS:
            return body(*args)

        def run_block(rows: slice) -> list[Any]:
            block, weight = list(args), (rows.stop - rows.start) / m
            block[X], block[y] = args[X][rows], args[y][rows]
            if lambda_ is not None:
                block[lambda_] = args[lambda_] * weight
            result = body(*block)
            return [weight * value for value in (result if isinstance(result, tuple) else [result])]

        total = reduce_blocks(
            run_block,
            lambda a, b: list(map(add, a, b, strict=False)),
            m,
            estimate_row_width(args, X, y),
        )
        return tuple(total) if len(total) > 1 else total[0]

    return run_in_blocks


def evaluate_rows_in_blocks[F: Callable[..., Any]](body: F) -> F:
    """Accelerate a `body` whose result for each row of X depends on that row alone."""
    X = list(inspect.signature(body).parameters).index("X")

    @wrap_body(body, propagates_nan="X")
    def run_in_blocks(*args: Any, **options: Any) -> Any:
        def run_block(rows: slice) -> list[Any]:
            # A label does not propagate NaN, so scan the block while it is in the cache.
            return [body(*args[:X], require_finite(args[X][rows]), *args[X + 1 :], **options)]

        parts = reduce_blocks(run_block, add, len(args[X]), estimate_row_width(args, X))
        return np.concatenate(parts) if len(parts) > 1 else parts[0]

    return run_in_blocks


def estimate_row_width(args: Sequence[Any], X: int, y: int | None = None) -> int:
    """Return the entries held per example, where `X` and `y` are indices into `args`.

    Those are part of its row of X, which is only read, and a few for each unit whose weights
    multiply that row.
    """
    n = args[X].shape[1]
    parameters = [arg for i, arg in enumerate(args) if i not in (X, y)]
    arrays = [value for arg in parameters for value in (arg if isinstance(arg, list) else [arg])]
    units = sum(getattr(value, "size", 0) for value in arrays) // n
    return n // 4 + 1 if units <= 1 else n // 4 + 4 * units
