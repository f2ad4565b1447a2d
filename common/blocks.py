"""Evaluate a formula on blocks of rows, so that its temporaries stay in the CPU cache.

The blocks depend only on the data's shape, so results are identical for any CPU count.
"""

from collections.abc import Callable
from functools import reduce

from mlclass.common.threads import map_in_parallel

BLOCK_ENTRIES = 2**18  # bounds a block's float64 temporaries to 2 MB
MIN_BLOCK_ROWS = 512  # fewer make matrix products inefficient
MAX_BLOCK_ROWS = 2**15
MAX_TASKS = 8  # partial results held at once


def reduce_blocks[Result](
    formula: Callable[[slice], Result],
    combine: Callable[[Result, Result], Result],
    m: int,
    width: int,
) -> Result:
    """Return formula(rows) for blocks of `m` rows, computed in parallel and reduced by `combine`.

    The reduction is in row order. `width` estimates the entries that `formula` holds per row.
    """
    max_rows = min(MAX_BLOCK_ROWS, max(MIN_BLOCK_ROWS, BLOCK_ENTRIES // width))
    if m <= 2 * max_rows:
        return formula(slice(0, m))

    def run_task(task: range) -> Result:
        blocks = (slice(i * m // block_count, (i + 1) * m // block_count) for i in task)
        return reduce(combine, map(formula, blocks))

    block_count = -(-m // (2 * max_rows)) * 2  # even, to keep two cores equally busy
    task_count = min(block_count, MAX_TASKS)
    tasks = [
        range(i * block_count // task_count, (i + 1) * block_count // task_count)
        for i in range(task_count)
    ]
    return reduce(combine, map_in_parallel(run_task, tasks))
