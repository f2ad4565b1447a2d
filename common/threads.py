"""A thread pool that replaces BLAS threading while it runs.

BLAS parallelises only matrix products. Distributing blocks of examples also parallelises the
element-wise functions, but the two thread pools must not compete for CPUs.
"""

import contextvars
import functools
import os
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any
lazy from concurrent.futures import ThreadPoolExecutor

import numpy as np
lazy from threadpoolctl import ThreadpoolController

CPU_COUNT = os.process_cpu_count() or 1
MAX_WORKERS = 8  # more threads contend for the GIL
MAX_SERIAL_DOT_LENGTH = 10_000  # OpenBLAS uses threads for a longer dot product
BLAS_THREAD_COUNT = contextvars.ContextVar("BLAS_THREAD_COUNT", default=0)  # before the limit


@functools.cache
def _get_blas_controller(_scipy_loaded: bool) -> Any:
    # Discovery takes milliseconds, so repeat it only after SciPy has loaded its own BLAS.
    return ThreadpoolController().select(user_api="blas")


@functools.cache
def _get_thread_pool() -> Any:
    return ThreadPoolExecutor(MAX_WORKERS - 1, thread_name_prefix="mlclass")


@contextmanager
def limit_blas_threads() -> Iterator[int]:
    """Limit BLAS to one thread within the context, and yield its previous thread count.

    The limit is process-wide, so only the main thread sets it. In any other thread this yields 1.
    """
    if threading.current_thread() is not threading.main_thread():
        yield 1
    elif thread_count := BLAS_THREAD_COUNT.get():
        yield thread_count
    else:
        blas = _get_blas_controller("scipy.linalg" in sys.modules)
        thread_count = min(
            (library.num_threads for library in blas.lib_controllers), default=CPU_COUNT
        )
        token = BLAS_THREAD_COUNT.set(thread_count)
        try:
            with blas.limit(limits=1):
                yield thread_count
        finally:
            BLAS_THREAD_COUNT.reset(token)


def map_in_parallel[Task, Result](
    function: Callable[[Task], Result], tasks: Sequence[Task]
) -> list[Result]:
    """Return [function(task) for task in tasks], using the BLAS thread count."""
    results: list[Any] = [None] * len(tasks)
    pending = iter(range(len(tasks)))

    def run_pending() -> None:
        for i in pending:
            results[i] = function(tasks[i])

    with limit_blas_threads() as thread_count:
        worker_count = min(thread_count, len(tasks), MAX_WORKERS) - 1
        # The context carries NumPy's errstate over to the workers.
        workers = [
            _get_thread_pool().submit(contextvars.copy_context().run, run_pending)
            for _ in range(worker_count)
        ]
        run_pending()
        for worker in workers:
            if not worker.cancel():
                worker.result()
    return results


def dot(a: np.ndarray, b: np.ndarray) -> np.float64:
    """Return a @ b without starting BLAS threads, which would busy-wait and slow the pool."""
    return a.dot(b) if len(a) <= MAX_SERIAL_DOT_LENGTH else np.einsum("i,i", a, b)


if hasattr(os, "register_at_fork"):
    # Threads do not survive a fork.
    os.register_at_fork(after_in_child=_get_thread_pool.cache_clear)
