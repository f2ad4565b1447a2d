"""Time one implementation of a workload, at the thread count that suits it best."""

import math
import time
import timeit
import tracemalloc
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Self

import numpy as np
from threadpoolctl import ThreadpoolController

from mlclass._benchmark.workloads import Workload
from mlclass._core.octave import Octave, OctaveError
from mlclass._course.function_parity import convert_arguments
from mlclass._course.samples import Arguments
from mlclass.common.threads import CPU_COUNT

TIMER_M_FILE = Path(__file__).with_name("time_call.m")
BUDGET_SECONDS = 0.1  # of timing, for each implementation at each thread count
BATCH_SECONDS = 0.002  # short calls are repeated to fill this, above the timer's resolution
THREAD_SPIN_SECONDS = 0.15  # OpenBLAS's threads spin for about 0.1 s after their work
MAX_SINGLE_THREAD_ENTRIES = 16_384  # on so few, threads cost more than they save
MIN_MEMORY_REPORT_ENTRIES = 1_000_000
TIMEOUT_SECONDS = 1800.0


@dataclass(frozen=True)
class Timing:
    """`times` holds the seconds per call of each batch. `extra_bytes` is NaN if not measured."""

    times: Sequence[float]
    threads: int
    extra_bytes: float = math.nan


class OctavePool(ExitStack):
    """An Octave for each thread count, since a running one cannot change its own."""

    def __init__(self, guarded: bool = False) -> None:
        super().__init__()
        self.guarded = guarded

    def __enter__(self) -> Self:
        # time_call.m writes to clear_refs to measure memory, and large workloads need over 4 GB.
        guard: dict[str, Any] = {"writable": "/proc/self/clear_refs", "memory": math.inf}
        self.by_threads = {
            threads: self.enter_context(Octave(threads=threads, guarded=self.guarded, **guard))
            for threads in {1, CPU_COUNT}
        }
        return self


@dataclass(frozen=True)
class PythonImplementation:
    call: Callable[[], Any]

    def measure_time(self, threads: int, *, memory: bool = False) -> Timing:
        """Time `call` on `threads` threads, by the same stopping rule as time_call.m."""
        with ThreadpoolController().limit(limits=threads):
            timer = timeit.Timer(self.call)
            times, start = [timer.timeit(1)], time.perf_counter()
            while time.perf_counter() - start + times[-1] < BUDGET_SECONDS or (
                len(times) < 3 and times[-1] < 1
            ):
                loop_count = math.ceil(BATCH_SECONDS / max(times[-1], 1e-6))
                times.append(timer.timeit(loop_count) / loop_count)
            return Timing(times, threads, measure_peak_bytes(self.call) if memory else math.nan)


@dataclass(frozen=True)
class OctaveImplementation:
    """The workload's .m function, as Octave finds it on `path`."""

    pool: OctavePool
    workload: Workload
    args: Arguments
    path: Sequence[Path]
    cached_timings: dict[int, Timing] = field(default_factory=dict)  # by thread count

    def compute_outputs(self) -> tuple[Any, ...]:
        """Call the function once. A call of over 1 s also serves as its single-thread timing."""
        timing, outputs = self._run_timer(1, budget_seconds=0)
        if timing.times[0] > 1:
            self.cached_timings[1] = timing
        return tuple(outputs.flat)

    def measure_time(self, threads: int, *, memory: bool = False) -> Timing:
        """Time the function on `threads` threads, with Octave's own clock."""
        timing = self.cached_timings.get(threads) or self._run_timer(threads, BUDGET_SECONDS)[0]
        return timing if memory else replace(timing, extra_bytes=math.nan)

    def _run_timer(self, threads: int, budget_seconds: float) -> tuple[Timing, Any]:
        spec = self.workload.spec
        case = (spec.m_file.stem, len(spec.outputs), budget_seconds, *convert_arguments(self.args))
        [reply] = self.pool.by_threads[threads].run(
            TIMER_M_FILE, [case], nout=3, path=self.path, timeout=TIMEOUT_SECONDS
        )
        if reply.error:
            raise OctaveError(reply.error)
        times, outputs, extra_bytes = reply.outputs
        return Timing(times.ravel().tolist(), threads, extra_bytes.item()), outputs


type Implementation = PythonImplementation | OctaveImplementation


def measure_best_timing(implementation: Implementation, args: Arguments) -> Timing:
    """Return the faster of the timings on one thread and on all cores, for arguments `args`."""
    entry_count = sum(arg.size for arg in args if isinstance(arg, np.ndarray))
    if entry_count <= MAX_SINGLE_THREAD_ENTRIES:
        return implementation.measure_time(1)
    time.sleep(THREAD_SPIN_SECONDS)  # the previous implementation ended on all its threads
    reports_memory = entry_count >= MIN_MEMORY_REPORT_ENTRIES
    timings = [
        implementation.measure_time(threads, memory=reports_memory and threads == CPU_COUNT)
        for threads in sorted({1, CPU_COUNT})
    ]
    fastest = min(timings, key=lambda timing: min(timing.times))
    return replace(fastest, extra_bytes=timings[-1].extra_bytes)


def measure_peak_bytes(call: Callable[[], Any]) -> int:
    """Return the peak memory that `call` allocates, its result included."""
    tracemalloc.start()
    try:
        call()
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
