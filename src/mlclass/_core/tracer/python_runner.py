"""Record a Python script or notebook, in a worker process and a copy of its directory."""

import pkgutil
import threading
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from mlclass._core.execution.imports import find_imported_modules, is_stubbed
from mlclass._core.execution.limits import Limits
from mlclass._core.execution.script_runner import ScriptOutcome, ScriptSettings, run_script
from mlclass._core.execution.script_sources import PathMap, ScriptSources
from mlclass._core.execution.worker import run_worker
from mlclass._core.source.python import parse_python_file
from mlclass._core.source.statements import StatementTable
from mlclass._core.tracer.dataflow import build_trace
from mlclass._core.tracer.entry_call import EntryCall, EntryRecorder
from mlclass._core.tracer.events import EventLog, Output, Watchpoint
from mlclass._core.tracer.graph import Trace
from mlclass._core.tracer.optimiser_replay import record_optimiser_runs
from mlclass._core.tracer.python_recorder import Recorder
from mlclass._core.tracer.random_replay import record_samples
from mlclass._core.tracer.working_copy import WorkingCopy
from mlclass._core.tracer.written_files import read_written_files

WORKER_GRACE_SECONDS = 30  # of CPU time beyond the script's, for imports and for sending the log


@dataclass(frozen=True)
class PythonRequest:
    script: Path
    timeout: float  # in CPU seconds
    arguments: Sequence[str] = ()  # on its command line
    traced_directories: Sequence[Path] = ()  # of libraries whose code is recorded too
    setup_hook: str | None = None  # a "module:function" that the worker calls before the script
    optimisers: Sequence[str] = ()  # names of functions to treat as optimisers, beside the defaults
    watchpoint: Watchpoint | None = None
    settings: ScriptSettings = ScriptSettings()  # noqa: RUF009 (it is frozen)
    octave_replies: Sequence[str] | None = None  # if they differ from those in `settings`
    entry_functions: Sequence[str] = ()  # the first call of one of these is the `entry_call`
    minimisers: Sequence[str] = ()  # whose results Octave continues from: see optimiser_replay.py
    executable: Path | None = None  # the interpreter, if it is not this one


@dataclass(frozen=True)
class PythonRecording:
    trace: Trace
    samples: dict[str, Any]  # its random samples, for Octave to replay
    checksums: list[float]  # see Recorder
    entry_call: EntryCall | None = None
    optimiser_runs: Sequence[dict[str, Any]] = ()  # for Octave to continue from


@dataclass(frozen=True)
class RawRecording:
    """What a worker sends back. A Trace is a cyclic graph, too deep to pickle."""

    log: list[tuple[Any, ...]]
    statements: dict[Path, StatementTable]
    outcome: ScriptOutcome
    samples: dict[str, Any]
    checksums: list[float]
    written_files: list[Path]
    entry_call: EntryCall | None = None
    optimiser_runs: Sequence[dict[str, Any]] = ()  # for Octave to continue from

    def build_trace(self, files: tuple[Output, ...] = ()) -> Trace:
        """Return the trace of the valid events. `files` are the contents of `written_files`."""
        events, outcome = tuple(self.log[: self.outcome.valid_event_count]), self.outcome
        log = EventLog(events, outcome.failure, files, outcome.outdated_uses)
        return build_trace(log, lambda file: self.statements.get(file, {}))


def record_python(
    request: PythonRequest, working_copy: WorkingCopy, cancel: threading.Event | None = None
) -> PythonRecording:
    """Run `request` in `working_copy`. Raises WorkerTerminatedError if the process dies."""
    [raw] = run_worker(
        f"{__name__}:serve_request",
        (request, working_copy.paths),
        workspace=working_copy,
        timeout=request.timeout + WORKER_GRACE_SECONDS,
        cancel=cancel,
        executable=request.executable,
        libraries=_list_libraries(request),
    )
    trace = raw.build_trace(read_written_files(raw.written_files))
    if raw.entry_call and (results := trace.calls[raw.entry_call.call_index].results):
        # A bare `except` may have let the script continue after that call.
        crashes = [crash for crash in trace.crashes if crash.value.index <= results[0].index]
        trace = replace(trace, crashes=crashes, failure=None)
    return PythonRecording(trace, raw.samples, raw.checksums, raw.entry_call, raw.optimiser_runs)


def _list_libraries(request: PythonRequest) -> list[str]:
    """Return the modules that a run of `request` imports, so that reruns can share them."""
    modules = find_imported_modules(parse_python_file(request.script))
    used = (name for name in modules if request.settings.uses_matplotlib or not is_stubbed(name))
    return [*used, *(name.partition(":")[0] for name in request.minimisers)]


def serve_request(
    message: tuple[PythonRequest, PathMap],
    limits: Limits,
    emit: Callable[[Any], None],
) -> None:
    """The worker's entry point."""
    request, paths = message
    sources = ScriptSources(paths, request.traced_directories)
    recorder = EntryRecorder(
        request.entry_functions,
        sources.get_statements,
        request.watchpoint,
        request.optimisers,
        ends_script=True,
    )
    recorder.outputs.watch_files(paths.copy_root)
    emit(replace(record_script(request, sources, recorder, limits), entry_call=recorder.entry_call))


def record_script(
    request: PythonRequest, sources: ScriptSources, recorder: Recorder, limits: Limits
) -> RawRecording:
    """Run `request` in this process, which must be a worker, and return what `recorder` saw."""
    if request.setup_hook:
        pkgutil.resolve_name(request.setup_hook)()
    limits.timeout = request.timeout
    script = sources.paths.script_directory / request.script.name
    with record_optimiser_runs(request.minimisers) as runs, record_samples() as samples:
        outcome = run_script(script, request.arguments, sources, limits, request.settings, recorder)
    return RawRecording(
        recorder.log,
        sources.statements,
        outcome,
        samples.to_octave(),
        recorder.checksums,
        list(recorder.outputs.written_files),
        optimiser_runs=runs,
    )
