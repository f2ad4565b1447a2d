"""The worker that calls a port's functions. It runs each `Job` that it receives, under the guard.

A job is pickled, and unpickling it builds the callables among its arguments (see `Deferred`). While
it runs, the worker may emit a `Callback`, and then waits for Octave's answer.
"""

import contextlib
import copy
import io
import numbers
import os
import pickle
import time
import timeit
import traceback
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from mlclass._core.comparison.conversion import to_cell, to_struct
from mlclass._core.comparison.diagnostic import Diagnostic
from mlclass._core.comparison.location import SourceLocation
from mlclass._core.execution.limits import Limits
from mlclass._core.execution.old_libraries import outdated_uses
from mlclass._core.execution.termination import ExecutionStopped, Reason
from mlclass._core.execution.worker_process import receive_message
from mlclass._core.octave.values import Handle
from mlclass._core.source.python import PythonSource
from mlclass._core.tracer.events import Watchpoint
from mlclass._core.tracer.random_replay import RandomSamples, record_samples
from mlclass.parity.calls import PythonCall, call_python, describe_exception, take_samples
from mlclass.parity.files import capture_files
from mlclass.parity.project.loading import PortLoader
from mlclass.parity.project.ports import PortFunction
lazy from mlclass._core.tracer.function_pair import CallLog, record_call

MAX_PRINTED_CHARACTERS = 50_000  # as in Octave
BATCH_SECONDS = 0.001  # far above the clock's resolution, and short enough to escape preemption


@dataclass(frozen=True)
class WorkerSettings:
    port: Path
    sources: Sequence[PythonSource]
    octave_names: Sequence[str]
    timeout: float  # CPU seconds for each job
    records_samples: bool  # which slows the generators, so a timing worker does not


@dataclass(frozen=True)
class Job:
    """A call of `function`. With `keywords`, each argument goes by that name, or is dropped."""

    function: PortFunction
    arguments: tuple[Any, ...]
    directory: Path
    keywords: Sequence[str | None] | None = None
    extra_arguments: Mapping[str, Any] = frozendict()
    global_variables: Mapping[str, Any] = frozendict()
    substitutes: Mapping[str, Any] = frozendict()  # for the functions of these names
    captures_files: bool = False
    traces: bool = False
    watchpoint: Watchpoint | None = None
    timing_seconds: float = 0.0  # if nonzero, the call is timed for about so long


@dataclass(frozen=True)
class JobOutcome:
    """`call` has an error unless the job finished. Its code is "import-error" if none began."""

    call: PythonCall = PythonCall()  # noqa: RUF009 (it is frozen)
    printed: str = ""
    outdated: tuple[Diagnostic, ...] = ()
    log: CallLog | None = None
    seconds: float = 0.0


@dataclass(frozen=True)
class Callback:
    """A call of the Octave function that the parent registered under `key`."""

    key: int
    arguments: tuple[Any, ...]
    keywords: dict[str, Any]


class OctaveCallbackError(RuntimeError):
    """Octave raised an error on the arguments that the port passed to one of its functions."""


class Deferred:
    """Becomes `factory(*arguments)` when it is unpickled, in the worker."""

    def __init__(self, factory: Callable[..., Any], *arguments: Any) -> None:
        self.factory, self.arguments = factory, arguments

    def __reduce__(self) -> tuple[Any, ...]:
        return self.factory, self.arguments

    def __repr__(self) -> str:
        return "<function>"


class NamedOutputs(tuple[Any, ...]):
    """A named tuple of the port's, whose own class exists only in the worker."""

    fields: tuple[str, ...] = ()

    def _asdict(self) -> dict[str, Any]:
        return dict(zip(self.fields, self, strict=True))


class FunctionName(str):
    """A string that Octave would pass to `feval`. A port may compare it, or call it."""

    function: Callable[..., Any]

    def __call__(self, *arguments: Any, **keywords: Any) -> Any:
        return self.function(*arguments, **keywords)


_loader: PortLoader
_emit: Callable[[Any], None]


def load_port(function: PortFunction) -> Callable[..., Any]:
    """Return the port's `function`."""
    return _loader.load_function(function)


def attach_handle(function: Callable[..., Any], handle: Handle) -> Callable[..., Any]:
    """Return `function`, marked so that it reaches Octave as `handle` if the port passes it on."""
    marked = partial(function)
    vars(marked)["octave_handle"] = handle
    return marked


def build_function_name(name: str, function: Callable[..., Any]) -> FunctionName:
    """Return `name` as a string that calls `function`."""
    text = FunctionName(name)
    text.function = function
    return text


def build_generator() -> np.random.Generator:
    """Return a generator whose samples are recorded, if any are."""
    return np.random.default_rng()


def build_callback(key: int) -> Callable[..., Any]:
    """Return a function that has Octave evaluate the one which is registered under `key`."""

    def call_octave(*arguments: Any, **keywords: Any) -> Any:
        _emit(Callback(key, to_plain_value(arguments), to_plain_value(keywords)))
        value, error = receive_message()
        if error is None:
            raise ExecutionStopped(Reason.ENVIRONMENT, "It calls back into Octave too often.")
        if error:
            raise OctaveCallbackError(error)
        return value

    return call_octave


def to_plain_value(value: Any) -> Any:
    """Return `value` in types that the parent can unpickle."""
    if type(value) in (type(None), bool, int, float, complex, str) or hasattr(value, "tocoo"):
        return value
    if isinstance(value, tuple) and hasattr(value, "_fields"):
        outputs = NamedOutputs(map(to_plain_value, value))
        outputs.fields = value._fields
        return outputs
    if isinstance(value, tuple | list):
        return (tuple if isinstance(value, tuple) else list)(map(to_plain_value, value))
    if isinstance(value, str | os.PathLike):
        return str(value)
    if (struct := to_struct(value)) is not None:
        return {str(name): to_plain_value(member) for name, member in struct.items()}
    if isinstance(value, numbers.Real) and not isinstance(value, np.generic):
        return float(value)
    if hasattr(value, "__array__") or isinstance(value, range):
        array = value if isinstance(value, np.ma.MaskedArray) else np.asarray(value)
        is_cell = array.dtype == object
        return to_cell(to_plain_value([*array.flat])).reshape(array.shape) if is_cell else array
    if callable(value):
        return getattr(value, "octave_handle", Handle("@function"))
    return to_plain_value(vars(value)) if hasattr(value, "__dict__") else repr(value)


def serve_jobs(settings: WorkerSettings, limits: Limits, emit: Callable[[Any], None]) -> None:
    """The worker's entry point."""
    global _loader, _emit
    _loader, _emit = PortLoader(settings.port, settings.sources, settings.octave_names), emit
    limits.timeout = settings.timeout
    with contextlib.ExitStack() as stack:
        # For the worker's whole life, since a module may create its generator on import.
        is_recording = settings.records_samples
        samples = stack.enter_context(record_samples()) if is_recording else RandomSamples()
        emit(None)
        while True:
            port, directory, data = receive_message()
            try:
                with limits.enforce():
                    outcome = _run_job(port, directory, data, samples)
            except BaseException as error:  # a limit or sys.exit, or an error while tracing
                outcome = JobOutcome(PythonCall(error=_locate_exception(error)))
            emit(outcome)


def _run_job(
    port: PortFunction, directory: Path, data: bytes, samples: RandomSamples
) -> JobOutcome:
    os.chdir(directory)
    try:
        function = load_port(port)
    except BaseException as error:
        return JobOutcome(PythonCall(error=replace(_locate_exception(error), code="import-error")))
    job: Job = pickle.loads(data)
    getattr(function, "__globals__", {}).update(job.global_variables)

    def call(*arguments: Any) -> Any:
        if job.keywords is None:
            return function(*arguments, **job.extra_arguments)
        named = {name: value for name, value in zip(job.keywords, arguments, strict=True) if name}
        return function(**named, **job.extra_arguments)

    outdated_uses.clear()
    with (
        _loader.replace_functions(job.substitutes),
        contextlib.redirect_stdout(printed := io.StringIO()),
    ):
        if job.traces:
            return JobOutcome(log=_trace_job(job, function, call, samples))
        if job.timing_seconds:
            is_plain = job.keywords is None and not job.extra_arguments
            return JobOutcome(seconds=_time_job(job, function if is_plain else call))
        start, output_directory = time.process_time(), directory if job.captures_files else None
        result = call_python(
            lambda *a: to_plain_value(call(*a)), job.arguments, samples, output_directory
        )
    located = _locate_exception(result.exception) if result.exception else None
    return JobOutcome(
        replace(result, error=located, exception=None),
        printed.getvalue()[:MAX_PRINTED_CHARACTERS],
        _describe_outdated_uses(port),
        seconds=time.process_time() - start,
    )


def _trace_job(
    job: Job, function: Callable[..., Any], call: Callable[..., Any], samples: RandomSamples
) -> CallLog:
    directory = job.directory if job.captures_files else None
    take_samples(samples)
    with capture_files(directory, job.arguments) if directory else contextlib.nullcontext():
        return record_call(
            function, lambda: call(*job.arguments), samples, job.watchpoint, directory
        )


def _time_job(job: Job, call: Callable[..., Any]) -> float:
    """Return the shortest time of `call`, by the stopping rule of m_files/mlclass_time.m."""
    modifies_arguments = call_python(call, job.arguments, RandomSamples()).modified_indices
    namespace = {"call": call}
    seconds, spent, loop_count, batch_count = np.inf, 0.0, 1, 0
    while spent < job.timing_seconds or (batch_count < 3 and seconds < 1):
        namespace["arguments"] = copy.deepcopy(job.arguments)  # type: ignore[assignment]
        elapsed = timeit.timeit("call(*arguments)", number=loop_count, globals=namespace)
        seconds, spent, batch_count = (
            min(seconds, elapsed / loop_count),
            spent + elapsed,
            batch_count + 1,
        )
        if not modifies_arguments:
            loop_count = int(BATCH_SECONDS / max(seconds, 1e-7)) + 1
    return seconds


def _locate_exception(error: BaseException) -> Diagnostic:
    """Describe `error`, at the innermost line of the port that led to it."""
    frames = [(f.f_code.co_filename, line) for f, line in traceback.walk_tb(error.__traceback__)]
    diagnostic = describe_exception(error)
    if isinstance(error, SyntaxError) and error.filename:
        frames.append((error.filename, error.lineno or 1))
        diagnostic = replace(diagnostic, values=diagnostic.values | {"error": error.msg})
    if isinstance(error, ExecutionStopped):
        diagnostic = Diagnostic(
            "python-stopped", values=frozendict(error=str(error), reason=error.reason)
        )
    locations = (_locate_line(Path(file), line) for file, line in reversed(frames))
    return replace(diagnostic, location=next(filter(None, locations), None))


def _locate_line(file: Path, line: int) -> SourceLocation | None:
    if not (source := _loader.sources.get(file)):
        return None
    cell, cell_line = source.locate(line)
    return SourceLocation(file, cell_line, cell, "".join(source.lines[line - 1 : line]).strip())


def _describe_outdated_uses(function: PortFunction) -> tuple[Diagnostic, ...]:
    uses = [(_locate_line(Path(use.file), use.line), use.advice) for use in outdated_uses]
    source = _loader.sources[function.location.file]
    if source.is_python2 and not source.cell_starts:  # a notebook's other cells do not matter
        uses.append((function.location, "This file is written in Python 2."))
    return tuple(Diagnostic("outdated", at, frozendict(advice=advice)) for at, advice in uses)
