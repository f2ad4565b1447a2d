"""The parent's side of the worker: send it jobs, and have Octave answer its callbacks."""

import pickle
from collections.abc import Callable, Generator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from mlclass._core.comparison.diagnostic import Diagnostic
from mlclass._core.execution.termination import Reason, WorkerTerminatedError
from mlclass._core.execution.worker import run_worker
from mlclass._core.execution.workspace import Workspace
from mlclass._core.octave import Handle, Octave, OctaveError
from mlclass._core.tracer.python_runner import WORKER_GRACE_SECONDS
from mlclass.parity.calls import PythonCall
from mlclass.parity.project import worker
from mlclass.parity.project.worker import Callback, Job, JobOutcome, WorkerSettings

SERVER_FILE = Path(__file__).with_name("m_files") / "mlclass_serve.m"


@dataclass(frozen=True)
class CallbackTarget:
    """An Octave function that a port may call, and the conversions in each direction."""

    handle: Handle
    nout: int
    convert_arguments: Callable[[Callback], tuple[Any, ...]]
    convert_outputs: Callable[[Sequence[Any]], Any]


@dataclass
class CallbackRegistry:
    """The `targets` of a job, by index. Octave answers `remaining_count` more of their calls."""

    octave: Octave
    remaining_count: int
    options: dict[str, Any] = field(default_factory=dict)  # of Octave.run
    targets: list[CallbackTarget] = field(default_factory=list)
    used_keys: set[int] = field(default_factory=set)
    is_exhausted: bool = False  # a callback was refused


class PortProcess:
    """A worker that starts on first use, and again after it has died. Close it after use."""

    def __init__(
        self, settings: WorkerSettings, workspace: Workspace, executable: Path | None
    ) -> None:
        self._settings, self._workspace, self._executable = settings, workspace, executable
        self._events: Generator[Any, Any] | None = None

    def close(self) -> None:
        """Kill the worker."""
        if self._events:
            self._events.close()
        self._events = None

    def run_job(self, job: Job, callbacks: CallbackRegistry) -> JobOutcome:
        """Return the outcome of `job`. If the worker or Octave dies, that is its error."""
        try:
            if not self._events:
                self._events = run_worker(
                    f"{worker.__name__}:{worker.serve_jobs.__name__}",
                    self._settings,
                    workspace=self._workspace,
                    timeout=self._settings.timeout + WORKER_GRACE_SECONDS,
                    executable=self._executable,
                )
                next(self._events)
            event = self._events.send((job.function, job.directory, pickle.dumps(job)))
            return (
                _serve_callbacks(self._events, event, callbacks)
                if isinstance(event, Callback)
                else event
            )
        except (WorkerTerminatedError, OctaveError) as error:
            self.close()
            if error.reason is Reason.INTERNAL:
                raise
            subject = "It" if isinstance(error, WorkerTerminatedError) else "On its arguments,"
            values = frozendict(error=f"{subject} {error}.", reason=error.reason)
            return JobOutcome(PythonCall(error=Diagnostic("python-stopped", values=values)))


def _serve_callbacks(
    events: Generator[Any, Any], event: Any, callbacks: CallbackRegistry
) -> JobOutcome:
    """Answer `event` and the later callbacks of its job, and return that job's outcome."""
    sent_keys: set[int] = set()

    def respond(reply: Any) -> tuple[Any, ...]:
        nonlocal event
        if reply.size:
            outputs, error = reply.flat
            convert = callbacks.targets[event.key].convert_outputs
            event = events.send((None if error else convert([*outputs.flat]), error))
        while isinstance(event, Callback) and callbacks.remaining_count <= 0:
            callbacks.is_exhausted = True
            event = events.send((None, None))
        if not isinstance(event, Callback):
            return ()
        callbacks.remaining_count -= 1
        callbacks.used_keys.add(event.key)
        target = callbacks.targets[event.key]
        handle = None if event.key in sent_keys else target.handle
        sent_keys.add(event.key)
        return event.key + 1, handle, target.nout, target.convert_arguments(event)

    [reply] = callbacks.octave.run(SERVER_FILE, [()], respond=respond, **callbacks.options)
    if reply.error:
        raise OctaveError(f"a function could not be evaluated for the port: {reply.error}")
    return event
