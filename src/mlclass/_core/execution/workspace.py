"""A temporary directory, and the processes that run in it. Neither outlives this process."""

import atexit
import contextlib
import json
import os
import subprocess
import sys
import tempfile
import threading
import weakref
from functools import cache
from pathlib import Path
from typing import IO, Any, Protocol, Self

from mlclass._core.execution import reaper

# SIGINT and SIGHUP from the terminal must reach only this process, which then stops the others.
DETACH_OPTIONS: dict[str, Any]
if sys.platform == "win32":
    DETACH_OPTIONS = {"creationflags": subprocess.CREATE_NO_WINDOW}
else:
    DETACH_OPTIONS = {"start_new_session": True}


class Process(Protocol):
    """The members of Popen that a workspace uses. The process leads a process group."""

    pid: int
    returncode: Any

    @property
    def stdin(self) -> IO[Any] | None: ...

    @property
    def stdout(self) -> IO[Any] | None: ...

    def wait(self, timeout: float | None = None) -> int: ...


class Workspace:
    """Use it in a `with` block, or call close() from any thread. `directory` starts empty."""

    def __init__(self) -> None:
        self.directory = Path(tempfile.mkdtemp(prefix="mlclass-")).resolve()
        self.environment = dict.fromkeys(("TMPDIR", "TEMP", "TMP"), str(self.directory))
        self._resources = _Resources(self.directory)
        weakref.finalize(self, self._resources.close)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    @property
    def is_open(self) -> bool:
        """False after close(), and in a forked process, which must not use its parent's."""
        return self._resources.owner_pid == os.getpid()

    def start_process(
        self, argv: list[str], env: dict[str, str], **options: Any
    ) -> subprocess.Popen:
        """Start `argv` with pipes for stdin and stdout, and return the process.

        `directory` is its working and temporary directory. `options` are those of Popen.
        """
        options |= {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, **DETACH_OPTIONS}
        with self._resources.lock:
            return self.add_process(
                subprocess.Popen(argv, cwd=self.directory, env=env | self.environment, **options)
            )

    def add_process[P: Process](self, process: P) -> P:
        """Make the running `process` end with this workspace, and return it."""
        with self._resources.lock:
            self._resources.processes.append(process)
            self._resources.notify_reaper()
        return process

    def stop_process(self, process: Process) -> None:
        """Kill `process`, and keep the directory."""
        self._resources.stop_process(process)

    def close(self) -> None:
        """Kill every process, and remove the directory."""
        self._resources.close()


class _Resources:
    """What a Workspace must release. A finalizer cannot refer to the Workspace itself."""

    def __init__(self, directory: Path) -> None:
        self.directory = str(directory)
        self.owner_pid: int | None = os.getpid()
        self.lock = threading.RLock()
        self.processes: list[Process] = []
        self.notify_reaper()

    def notify_reaper(self) -> None:
        pids = [process.pid for process in self.processes] if self.owner_pid else None
        with _reaper_lock, contextlib.suppress(OSError, ValueError):  # it is closed at exit
            _start_reaper(os.getpid()).write(f"{json.dumps([self.directory, pids])}\n".encode())

    def stop_process(self, process: Process) -> None:
        with self.lock:
            if process in self.processes:
                _kill_and_wait(process)
                self.processes.remove(process)
                self.notify_reaper()

    def close(self) -> None:
        if self.owner_pid != os.getpid():
            return
        with self.lock:
            for process in self.processes[:]:
                self.stop_process(process)
            reaper.remove_directory(self.directory)
            self.owner_pid = None
            self.notify_reaper()


_reaper_lock = threading.RLock()  # a finalizer may run while it is held


@cache
def _start_reaper(owner_pid: int) -> IO[bytes]:
    """Return the standard input of the one reaper for all the workspaces of `owner_pid`."""
    process = subprocess.Popen(
        [sys.executable, "-IS", reaper.__file__],
        cwd=Path(sys.executable).anchor,
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        bufsize=0,
        **DETACH_OPTIONS,
    )

    @atexit.register
    def stop_reaper() -> None:
        if owner_pid == os.getpid():  # a workspace that is still open is closed by its finalizer
            _kill_and_wait(process)

    assert process.stdin
    return process.stdin


def _kill_and_wait(process: Process) -> None:
    if process.returncode is None:  # the id of a reaped process may have been reused
        reaper.kill_process_tree(process.pid)
    process.wait()
    assert process.stdin
    with contextlib.suppress(OSError):
        process.stdin.close()
