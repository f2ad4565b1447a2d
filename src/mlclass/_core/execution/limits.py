"""Resource limits inside a worker process. They stop accidents; they are not a security sandbox."""

import _thread
import contextlib
import io
import os
import signal
import sys
import threading
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from types import FrameType
from typing import Any
lazy import resource

from mlclass._core.execution.access_policy import install_access_policy
from mlclass._core.execution.resource_monitor import MEMORY_LIMIT_BYTES
from mlclass._core.execution.termination import ExecutionStopped, Reason

# Polling faster would keep the resource monitor from seeing a blocked process as idle.
POLL_SECONDS = 0.1
TIMEOUT_EXIT_STATUS = 86  # of a worker that could not interrupt a call
MAX_OUTPUT_CHARACTERS = 20_000_000  # per call
# CPU seconds after the timeout at which the watchdog, and then the kernel, ends the process.
WATCHDOG_GRACE_SECONDS, KERNEL_GRACE_SECONDS = 1, 3


@contextlib.contextmanager
def call_periodically(
    callback: Callable[[FrameType | None], None], seconds: float
) -> Iterator[None]:
    """Call `callback` with the main thread's frame after each `seconds` of CPU time in the block.

    Windows has no CPU timer, and makes no calls.
    """
    if sys.platform == "win32":
        yield
        return
    signal.signal(signal.SIGVTALRM, lambda _, frame: callback(frame))
    signal.setitimer(signal.ITIMER_VIRTUAL, seconds, seconds)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)


class OutputSink(io.TextIOBase):
    """Counts and discards what user code prints."""

    character_count = 0

    def write(self, text: str) -> int:
        self.character_count += len(text)
        if self.character_count > MAX_OUTPUT_CHARACTERS:
            message = f"It printed more than {MAX_OUTPUT_CHARACTERS:,} characters."
            raise ExecutionStopped(Reason.OUTPUT, message)
        return len(text)


class Limits:
    """Permanently restricts this process. Only its current directory stays writable."""

    timeout = 3.0  # CPU seconds per call; it may be changed between calls

    def __init__(self) -> None:
        self._start_time: float | None = None
        self._output = sys.stdout = sys.stderr = OutputSink()
        sys.dont_write_bytecode = True
        time.sleep, sleep = (lambda _: None), time.sleep
        if sys.platform != "win32":
            resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
            with contextlib.suppress(ValueError):  # macOS rejects this limit
                resource.setrlimit(resource.RLIMIT_AS, (MEMORY_LIMIT_BYTES, MEMORY_LIMIT_BYTES))
        install_access_policy(Path.cwd().resolve())
        sys.meta_path.insert(0, self)
        signal.signal(signal.SIGINT, self._handle_interrupt)
        threading.Thread(target=self._run_watchdog, args=[sleep], daemon=True).start()

    @contextlib.contextmanager
    def enforce(self) -> Iterator[None]:
        """Raise ExecutionStopped inside the block if it exceeds a limit. Main thread only."""
        self._output.character_count = 0
        self._start_time = time.process_time()
        try:
            yield
        finally:
            self._start_time = None

    def _has_timed_out(self, grace_seconds: float = 0) -> bool:
        start = self._start_time
        return start is not None and time.process_time() - start > self.timeout + grace_seconds

    def _run_watchdog(self, sleep: Callable[[float], None]) -> None:
        while True:
            if sys.platform != "win32":
                # Compiled code can hold the GIL and starve this thread. SIGPROF then kills it.
                signal.setitimer(signal.ITIMER_PROF, self.timeout + KERNEL_GRACE_SECONDS)
            sleep(POLL_SECONDS)
            if self._has_timed_out(WATCHDOG_GRACE_SECONDS):  # the code catches BaseException
                os._exit(TIMEOUT_EXIT_STATUS)
            if self._has_timed_out():
                _thread.interrupt_main()

    def _handle_interrupt(self, *_: Any) -> None:
        if self._has_timed_out():
            message = f"It exceeded the CPU time limit of {self.timeout:g} s."
            raise ExecutionStopped(Reason.TIME, message)

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> None:
        """Restart the timer, so that user code is not charged for loading a library."""
        if self._start_time is not None:
            self._start_time = time.process_time()
