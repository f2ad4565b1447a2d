"""Run a function of mlclass in a restricted Python process, and receive the events that it emits.

    def serve(request, limits, emit):          # in the worker
        with limits.enforce():
            emit(user_function(request))

    for event in run_worker(f"{__name__}:serve", request):
        ...

The request and the events are pickled and sent through pipes, which user code cannot delete.
`events.send(message)` answers an event: the worker reads it with worker_process.receive_message().
"""

import contextlib
import os
import pickle
import signal
import subprocess
import sys
import threading
from collections.abc import Generator, Iterable
from pathlib import Path
from queue import SimpleQueue
from typing import IO, Any

from mlclass._core.execution import fork_server, worker_process
from mlclass._core.execution.limits import TIMEOUT_EXIT_STATUS
from mlclass._core.execution.resource_monitor import ResourceMonitor
from mlclass._core.execution.termination import Reason, WorkerTerminatedError
from mlclass._core.execution.worker_process import DISCONNECTED, EVENT, FAILED, STREAM_HEADER
from mlclass._core.execution.workspace import Process, Workspace

EXIT_TIMEOUT = 5  # wall-clock seconds for a worker to exit after it has closed its pipe


def run_worker(
    entry_point: str,
    request: Any,
    *,
    workspace: Workspace | None = None,
    timeout: float = 60.0,
    cancel: threading.Event | None = None,
    executable: Path | None = None,
    libraries: Iterable[str] = (),
) -> Generator[Any, Any]:
    """Call `entry_point`, a "module:function", with `request` in a new process; yield its events.

    The process may write only in `workspace`, by default a new one. `timeout` is the CPU time
    allowed between two events: a last resort, since Limits.enforce() has its own. Raises
    WorkerTerminatedError unless the function returns, and InterruptedError once `cancel` is set.
    `executable` is another interpreter to use, which `interpreters.validate_interpreter` accepts.
    `libraries` names modules that the worker will import, which later workers then share.
    """
    with contextlib.nullcontext(workspace) if workspace else Workspace() as workspace:
        modules = [entry_point.partition(":")[0], *libraries]
        process = _start_worker(workspace, modules, executable)
        assert process.stdin
        try:
            messages: SimpleQueue[tuple[int, Any]] = SimpleQueue()
            payload = pickle.dumps((entry_point, request))
            arguments = (process.stdin, payload, process.stdout, messages)
            threading.Thread(target=_exchange_messages, args=arguments, daemon=True).start()
            monitor = ResourceMonitor(cancel)
            while (message := monitor.wait_for_message(messages, process.pid, timeout))[0] == EVENT:
                if (answer := (yield message[1])) is not None:
                    with contextlib.suppress(OSError):  # the next message gives the cause
                        process.stdin.write(pickle.dumps(answer))
                        process.stdin.flush()
            if message[0] == FAILED:
                raise WorkerTerminatedError(Reason.INTERNAL, message[1])
            if message[0] == DISCONNECTED:
                with contextlib.suppress(subprocess.TimeoutExpired):
                    process.wait(EXIT_TIMEOUT)
                raise _build_exit_error(process.returncode)
        finally:
            workspace.stop_process(process)


def _start_worker(workspace: Workspace, modules: list[str], executable: Path | None) -> Process:
    environment = os.environ | worker_process.ENVIRONMENT
    if fork_server.IS_SUPPORTED and not executable:
        environment |= workspace.environment
        command = fork_server.ForkCommand(modules, workspace.directory, environment)
        return workspace.add_process(fork_server.fork_worker(command))
    argv = worker_process.build_command(f"{worker_process.__name__}:serve_request", executable)
    return workspace.start_process(argv, environment, stderr=subprocess.DEVNULL)


def _exchange_messages(
    stdin: IO[bytes], request: bytes, stdout: IO[bytes], messages: SimpleQueue
) -> None:
    """Write `request` to the worker's `stdin`, then put what its `stdout` gives in `messages`."""
    try:
        with stdout:
            stdin.write(request)
            stdin.flush()
            for line in stdout:
                if line.endswith(STREAM_HEADER):
                    break
            while True:
                messages.put(pickle.load(stdout))
    except EOFError, OSError, pickle.UnpicklingError:
        messages.put((DISCONNECTED, None))
    except Exception as error:  # such as an event that holds an instance of a user's class
        messages.put((FAILED, f"{type(error).__name__}: {error}"))


def _build_exit_error(status: int | None) -> WorkerTerminatedError:
    if status == TIMEOUT_EXIT_STATUS or (sys.platform != "win32" and status == -signal.SIGPROF):
        return WorkerTerminatedError(Reason.TIME, "exceeded its CPU time limit")
    return WorkerTerminatedError(Reason.CRASH, f"crashed (exit status {status})")
