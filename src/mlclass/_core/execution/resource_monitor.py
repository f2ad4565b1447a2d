"""Time out another process by its CPU time, so that the load on the machine changes no result."""

import contextlib
import threading
from dataclasses import dataclass
from queue import Empty, SimpleQueue

lazy import psutil

from mlclass._core.execution.termination import Reason, WorkerTerminatedError

MEMORY_LIMIT_BYTES = 4 << 30
POLL_SECONDS = 0.2
# A process that uses under 0.5% of a core for 30 s is blocked, not merely short of CPU time.
IDLE_POLL_COUNT, IDLE_CPU_SECONDS = 150, 0.15
LISTING_POLL_COUNT = 10  # between listings of its descendants, which read every process's status


@dataclass(frozen=True)
class ResourceMonitor:
    cancel: threading.Event | None = None
    memory_limit: float = MEMORY_LIMIT_BYTES

    def wait_for_message[T](self, messages: SimpleQueue[T], pid: int, timeout: float | None) -> T:
        """Return the next of `messages`, which the process `pid` sends.

        Raises WorkerTerminatedError if the process first uses `timeout` CPU seconds, exceeds
        `memory_limit` or blocks, and InterruptedError once `cancel` is set. The caller kills it.
        """
        cpu_times: list[float] = []
        processes: list[psutil.Process] = []
        while not (self.cancel and self.cancel.is_set()):
            with contextlib.suppress(Empty):
                return messages.get(timeout=POLL_SECONDS)
            if len(cpu_times) % LISTING_POLL_COUNT == 0:
                processes = _list_process_tree(pid)
            cpu_time, memory = _measure_usage(processes)
            cpu_times.append(cpu_time)
            if memory > self.memory_limit:
                message = f"used more than {self.memory_limit / 2**30:g} GB of memory"
                raise WorkerTerminatedError(Reason.MEMORY, message)
            if timeout is not None and cpu_time - cpu_times[0] > timeout:
                message = f"timed out after {timeout:g} s of CPU time"
                raise WorkerTerminatedError(Reason.TIME, message)
            if (
                len(cpu_times) > IDLE_POLL_COUNT
                and cpu_time - cpu_times[-IDLE_POLL_COUNT] < IDLE_CPU_SECONDS
            ):
                message = f"was blocked for {IDLE_POLL_COUNT * POLL_SECONDS:g} s"
                raise WorkerTerminatedError(Reason.TIME, message)
        raise InterruptedError


def measure_usage(pid: int) -> tuple[float, int]:
    """Return the CPU seconds and resident bytes of the process `pid` and its descendants."""
    return _measure_usage(_list_process_tree(pid))


def _list_process_tree(pid: int) -> list[psutil.Process]:
    """Return the process `pid`, which may be only a launcher, and its descendants."""
    with contextlib.suppress(psutil.Error):
        root = psutil.Process(pid)
        return [root, *root.children(recursive=True)]
    return []


def _measure_usage(processes: list[psutil.Process]) -> tuple[float, int]:
    """Return the total CPU seconds and resident bytes of those `processes` that still exist."""
    cpu_time, memory = 0.0, 0
    for process in processes:
        with contextlib.suppress(psutil.Error):
            cpu_time += sum(process.cpu_times()[:4])
            memory += process.memory_info().rss
    return cpu_time, memory
