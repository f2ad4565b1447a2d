"""Run a .m function on many cases in one round trip."""

import itertools
import math
import secrets
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Self

import numpy as np

from mlclass._core.execution.resource_monitor import MEMORY_LIMIT_BYTES, ResourceMonitor
from mlclass._core.octave.errors import OctaveError
from mlclass._core.octave.process import CommandAbortedError, OctaveProcess
from mlclass._core.octave.replies import Reply, decode_replies
from mlclass._core.octave.session import Session
from mlclass._core.octave.sources import (
    StrPath,
    build_subfunction_accessors,
    read_load_path,
    read_signature,
    read_source_file,
    resolve_function_file,
    resolve_path_entries,
)
from mlclass._core.octave.values import KINDS, Handle, pack


class Octave:
    """An Octave process that starts on first use, and restarts after any failure.

    Calls from several threads are serialised. `threads` is the number of BLAS threads. If `silent`,
    a statement without a semicolon displays nothing, which in a loop can save most of its time.

    Use `guarded` for code that you did not write. That code may not use the network or start
    processes, nor modify files or cd outside Octave's temporary directory and those in `writable`.
    It may use `memory` bytes, timeouts are in CPU time, and setting `cancel` aborts a call with
    InterruptedError. This prevents accidents; it is not a security sandbox.
    """

    def __init__(
        self,
        *,
        threads: int | None = None,
        silent: bool = False,
        guarded: bool = False,
        writable: Iterable[StrPath] | StrPath = (),
        memory: float = MEMORY_LIMIT_BYTES,
        cancel: threading.Event | None = None,
    ) -> None:
        if threads is not None and threads < 1:
            raise ValueError(f"threads must be at least 1, not {threads}")
        self._threads, self._is_silent = threads, silent
        self._monitor = ResourceMonitor(cancel, memory) if guarded else None
        self._writable = resolve_path_entries(writable) if guarded else None
        self._lock = threading.Lock()
        self._process: OctaveProcess | None = None
        self._session: Session | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        """Kill the process, even during another thread's call, and remove its files."""
        if self._process:
            self._process.close()

    @property
    def version(self) -> str:
        """Octave's version, such as "7.3.0"."""
        with self._acquire_session() as session:
            return session.version

    @property
    def blas(self) -> str:
        """Octave's description of its BLAS library."""
        with self._acquire_session() as session:
            return session.blas

    @property
    def pid(self) -> int:
        """The process ID."""
        with self._acquire_session() as session:
            return session.process.pid

    def run(
        self,
        m_file: StrPath,
        cases: Iterable[Sequence[Any]],
        *,
        nout: int | None = 1,
        path: Iterable[StrPath] | StrPath = (),
        timeout: float | None = 60.0,
        function: str | None = None,
        first: Iterable[Path] = (),
        setup: Handle | None = None,
        respond: Callable[[Any], Any] | None = None,
    ) -> list[Reply]:
        """Call `m_file`, or its subfunction `function`, and return a Reply for each of `cases`.

        A case is a tuple of arguments. Names resolve to the .m files in `first`, then those beside
        `m_file`, then those in `path`. `nout=None` requests every declared output. Run a script
        with `nout=0` and the case `()`. An error affects only its own case. Raises OctaveError if
        Octave crashes, or the cases together take more than `timeout` seconds.

        `setup` is called before each case, with its number from 1. Its result is cleared after the
        case, so it may be an onCleanup object. A directory that it enters may still be current at
        its next call. `respond(value)` answers each call of `mlclass_exchange(value)` in the only
        case, whose later output is then discarded.
        """
        file = resolve_function_file(m_file)
        if nout is not None and nout < 0:
            raise ValueError(f"nout must be at least 0, not {nout}")
        if timeout is not None and not 0 < timeout < math.inf:
            raise ValueError(f"timeout must be a positive number of seconds or None, not {timeout}")
        sources = read_load_path(file, path)
        sources[0].files.update({override.name: read_source_file(override) for override in first})
        callee, output_names = file.stem, read_signature(file, function)[1]
        if function is not None:
            callee = "{mlclass_subfunction()}{1}"
            nout = len(output_names) if nout is None else nout
            sources[0].files.update(build_subfunction_accessors(file, function))
        argument_lists = validate_cases(cases)
        if not argument_lists:
            return []
        request = {
            "token": secrets.token_hex(8),
            "kinds": " ".join(KINDS),
            "nout": -1.0 if nout is None else float(nout),
            "counts": np.array([len(arguments) for arguments in argument_lists], dtype=float),
            "setup": pack([setup] if setup else []),
            "arguments": pack(itertools.chain.from_iterable(argument_lists)),
        }
        with self._acquire_session() as session:
            session.copies.update(sources)
            originals = tuple(source.original_path for source in sources)
            request["files"] = pack([callee, tuple(session.copies.directories), originals])
            request["separator"] = session.process.separator
            response = _send_request(session, request, file, timeout, respond)
            return decode_replies(response, session, file, output_names)

    @contextmanager
    def _acquire_session(self) -> Iterator[Session]:
        """Hold the lock and yield a live session. Any exception closes it."""
        with self._lock:
            try:
                if not (self._session and self._session.process.is_alive):
                    self.close()
                    self._process = OctaveProcess(self._threads, self._monitor)
                    self._session = Session(self._process, self._writable, self._is_silent)
                yield self._session
            except BaseException:  # including Ctrl-C, after which Octave may still be executing
                self.close()
                raise


_shared_octave = Octave()


def shared_octave() -> Octave:
    """Return the default Octave, for callers that pass none. It is closed when Python exits."""
    return _shared_octave


def validate_cases(cases: Iterable[Sequence[Any]]) -> list[tuple[Any, ...]]:
    """Return `cases` as a list of argument tuples.

    Raises TypeError unless each is a tuple or list: an array's rows would pass for arguments.
    """
    argument_lists = []
    for number, case in enumerate(cases, 1):
        if not isinstance(case, tuple | list):
            raise TypeError(
                f"each case is a tuple of arguments, but case {number} is of type "
                f"{type(case).__name__}: write (x,) for a single argument"
            )
        argument_lists.append(tuple(case))
    return argument_lists


def _send_request(
    session: Session,
    request: dict[str, Any],
    file: Path,
    timeout: float | None,
    respond: Callable[[Any], Any] | None,
) -> dict[str, Any]:
    """Return the response to `request`, a batch of calls of `file`, or raise OctaveError."""
    try:
        response = session.transport.call("mlclass_batch", request, timeout, respond)
    except CommandAbortedError as error:
        case_number, case_count = len(error.sections) - 1, len(request["counts"])
        message = f"Octave {error} while running {file}"
        if case_number and case_count > 1:
            message += f", on case {case_number} of {case_count}"
        raise OctaveError(message, error.reason) from None
    if not isinstance(response, dict) or response.get("token") != request["token"]:
        raise OctaveError(f"{file} prevented Octave from responding to this call")
    return response
