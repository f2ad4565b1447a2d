"""Fork workers from one server process, so that each library is imported once for all of them.

The server has one thread, and runs no user code. It imports only mlclass and PRELOADED_LIBRARIES,
and is replaced once a file that it has loaded changes. So a forked worker behaves as a new
interpreter would, except that more modules are loaded.

The client sends one pickled command at a time over a socket, and waits for its reply. A worker
stays a zombie until the client has polled it, so its process id is never reused too early.
"""

import atexit
import contextlib
import gc
import importlib
import os
import pickle
import signal
import socket
import subprocess
import sys
import tempfile
import threading
import time
import warnings
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple, NoReturn

from mlclass._core.execution import worker_process
from mlclass._core.execution.workspace import DETACH_OPTIONS

# Windows has no fork, and the system libraries of macOS are not safe to use after one.
IS_SUPPORTED = sys.platform == "linux"
# Libraries that are slow to import, and whose import leaves no thread and runs no user code
PRELOADED_LIBRARIES = frozenset(
    {"PIL", "matplotlib", "nltk", "numpy", "pandas", "scipy", "skimage", "sklearn"}
)
MAX_MESSAGE_BYTES = 1 << 20  # a command holds the environment
MIN_POLL_SECONDS, MAX_POLL_SECONDS = 0.002, 0.05


class ForkCommand(NamedTuple):
    """It comes with the descriptors of the worker's standard input and output."""

    modules: Sequence[str]  # to import before the fork
    directory: Path
    environment: Mapping[str, str]


# The client


class ForkServer:
    """A connection to the server process `pid`. Any thread may use it."""

    def __init__(self, connection: socket.socket, pid: int) -> None:
        self._connection, self._pid, self._lock = connection, pid, threading.RLock()
        self._owner = _identify_client()
        atexit.register(self.close)

    @property
    def is_usable(self) -> bool:
        """False once it is closed, after a fork, and when Python's own variables have changed."""
        return self._connection.fileno() >= 0 and self._owner == _identify_client()

    def call(self, command: ForkCommand | int, descriptors: Sequence[int] = ()) -> int | None:
        """Return a new worker's id, or for an id its exit status if it has exited.

        Raises ConnectionError if the server has exited.
        """
        with self._lock:
            try:
                socket.send_fds(self._connection, [pickle.dumps(command)], descriptors)
                return pickle.loads(self._connection.recv(MAX_MESSAGE_BYTES))
            except BaseException as error:
                self.close()  # after Ctrl-C, the next reply would answer this command
                if isinstance(error, OSError | EOFError):
                    raise ConnectionError("the fork server has exited") from error
                raise

    def close(self) -> None:
        """End the server. Its workers belong to their workspaces."""
        with self._lock:
            if self._connection.fileno() >= 0 and self._owner[0] == os.getpid():
                with contextlib.suppress(ProcessLookupError, ChildProcessError):
                    os.kill(self._pid, signal.SIGKILL)
                    os.waitpid(self._pid, 0)
            self._connection.close()


class ForkedProcess:
    """A worker, with the members of Popen that a workspace uses."""

    def __init__(self, server: ForkServer, command: ForkCommand) -> None:
        self._server = server
        self.returncode: int | None = None
        (worker_input, stdin), (stdout, worker_output) = os.pipe(), os.pipe()
        self.stdin, self.stdout = os.fdopen(stdin, "wb"), os.fdopen(stdout, "rb")
        try:
            pid = server.call(command, [worker_input, worker_output])
            assert pid
            self.pid = pid
        except BaseException:
            self.stdin.close()
            self.stdout.close()
            raise
        finally:
            os.close(worker_input)
            os.close(worker_output)

    def wait(self, timeout: float | None = None) -> int:
        """Return the exit status. Raises TimeoutExpired after `timeout` wall-clock seconds."""
        start, delay = time.monotonic(), MIN_POLL_SECONDS
        while self.returncode is None:
            if timeout is not None and time.monotonic() - start > timeout:
                raise subprocess.TimeoutExpired("worker", timeout)
            time.sleep(delay)
            delay = min(2 * delay, MAX_POLL_SECONDS)
            try:
                self.returncode = self._server.call(self.pid)
            except ConnectionError:  # the status is lost with the server
                self.returncode = -signal.SIGKILL
        return self.returncode


_servers: list[ForkServer] = []  # a change to Python's own variables needs another
_server_lock = threading.Lock()


def fork_worker(command: ForkCommand) -> ForkedProcess:
    """Return a new worker for `command`. It starts a server if none is usable."""
    with _server_lock:
        for server in _servers:
            if server.is_usable:
                with contextlib.suppress(ConnectionError):
                    return ForkedProcess(server, command)
        _servers.append(_spawn_server())
        return ForkedProcess(_servers[-1], command)


def share_imports(*modules: str) -> None:
    """Import `modules`, and make the server a fork of this process, which saves its own imports.

    It is for a command that does no heavy arithmetic itself, since it limits the BLAS to one
    thread. It does nothing in a process that has loaded NumPy or started a thread.
    """
    if not IS_SUPPORTED or "numpy" in sys.modules or threading.active_count() > 1:
        return
    os.environ.update(worker_process.ENVIRONMENT)
    _import_modules(["numpy", *modules])
    client, server = socket.socketpair(type=socket.SOCK_SEQPACKET)
    if not (pid := os.fork()):
        os.setsid()
        if not sys.flags.safe_path:
            del sys.path[0]
        os.dup2(server.fileno(), 0)
        serve_commands()
    server.close()
    _servers.append(ForkServer(client, pid))


def _spawn_server() -> ForkServer:
    client, server = socket.socketpair(type=socket.SOCK_SEQPACKET)
    with server:
        process = subprocess.Popen(
            worker_process.build_command(f"{__name__}:serve_commands"),
            cwd="/",
            env=os.environ | worker_process.ENVIRONMENT,
            stdin=server.fileno(),
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            **DETACH_OPTIONS,
        )
    process.returncode = 0  # ForkServer.close() waits for it, so Popen must not
    return ForkServer(client, process.pid)


def _identify_client() -> tuple[int, dict[str, str]]:
    """Return this process's id, and the variables that an interpreter reads only at its start."""
    names = [name for name in os.environ if name.startswith("PYTHON")]
    return os.getpid(), {name: os.environ[name] for name in names}


# The server


def serve_commands() -> NoReturn:
    """Answer the commands on standard input, a socket, until it closes or a module changes."""
    try:
        null_device = os.open(os.devnull, os.O_WRONLY)
        os.dup2(null_device, 1)
        os.dup2(null_device, 2)
        os.closerange(3, os.sysconf("SC_OPEN_MAX"))
        for number in signal.SIGTERM, signal.SIGHUP, signal.SIGCHLD:
            signal.signal(number, signal.SIG_DFL)
        _answer_commands(socket.socket(fileno=0))
    finally:
        os._exit(1)  # a fork of the client must not return into the client's code


def _answer_commands(connection: socket.socket) -> None:
    modification_times = _read_modification_times(_list_module_files())
    while True:
        message, descriptors, *_ = socket.recv_fds(connection, MAX_MESSAGE_BYTES, 2)
        command = pickle.loads(message)
        if isinstance(command, int):
            pid, status = os.waitpid(command, os.WNOHANG)
            reply = os.waitstatus_to_exitcode(status) if pid else None
        elif _read_modification_times(modification_times) != modification_times:
            return
        else:
            if _import_modules(command.modules):
                modification_times = _read_modification_times(_list_module_files())
            reply = _fork(command, *descriptors)
        connection.send(pickle.dumps(reply))


def _import_modules(names: Iterable[str]) -> bool:
    """Import those of `names` that may be preloaded, and return whether any module was new."""
    module_count = len(sys.modules)
    gc.disable()  # imports make many objects, and little garbage
    for name in names:
        if name.partition(".")[0] in PRELOADED_LIBRARIES or name.startswith("mlclass."):
            # The worker repeats an import that fails, and reports it at the user's line.
            with contextlib.suppress(Exception), warnings.catch_warnings(action="ignore"):
                importlib.import_module(name)
    gc.freeze()  # a collection in a worker would copy every page that it shares with the server
    gc.enable()
    return len(sys.modules) > module_count


def _list_module_files() -> list[str]:
    """Return the file of each loaded module of mlclass, and of each preloaded library."""
    names = [n for n in sys.modules if n.startswith("mlclass.") or n in PRELOADED_LIBRARIES]
    return [file for name in names if (file := getattr(sys.modules[name], "__file__", None))]


def _read_modification_times(files: Iterable[str]) -> dict[str, Any]:
    return {file: os.stat(file).st_mtime_ns for file in files}


def _fork(command: ForkCommand, stdin: int, stdout: int) -> int:
    """Start a worker in a process group of its own, and return its id."""
    if not (pid := os.fork()):
        os.dup2(stdin, 0)  # which closes the socket
        os.dup2(stdout, 1)
    os.close(stdin)
    os.close(stdout)
    if pid:
        os.setpgid(pid, pid)
        return pid
    os.chdir(command.directory)
    os.environ.clear()
    os.environ.update(command.environment)
    tempfile.tempdir = None  # it caches TMPDIR
    worker_process.serve_request()
