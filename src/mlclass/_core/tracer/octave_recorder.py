"""The record stage for Octave. `m_files/recorder/` is the half that runs in Octave."""

import re
import shutil
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cache, partial
from pathlib import Path
from typing import Any

import numpy as np

from mlclass._core.execution.script_failures import Failure
from mlclass._core.execution.stubs import MAX_PROMPTS
from mlclass._core.execution.termination import Reason
from mlclass._core.octave import Octave, OctaveError
from mlclass._core.source.octave_parser import parse_octave_file
from mlclass._core.source.octave_statements import build_octave_table
from mlclass._core.source.statements import Statement
from mlclass._core.tracer import events
from mlclass._core.tracer.dataflow import build_trace
from mlclass._core.tracer.events import EventKind, EventLog, Watchpoint
from mlclass._core.tracer.function_entry import (
    MissingArgumentsError,
    bind_arguments,
    find_entry_header,
)
from mlclass._core.tracer.graph import Trace
from mlclass._core.tracer.octave_log import LogDecoder
from mlclass._core.tracer.octave_rewriting import rewrite_files
from mlclass._core.tracer.octave_stubs import (
    PROMPT_FILES,
    PROMPT_LIMIT_ERROR,
    create_recording_stubs,
)
from mlclass._core.tracer.optimiser_replay import decode_runs
from mlclass._core.tracer.optimisers import OPTIMISER_PATTERN
from mlclass._core.tracer.python_runner import PythonRecording, PythonRequest
from mlclass._core.tracer.random_replay import REPLAY_DIRECTORY, RandomSamples
from mlclass._core.tracer.subexpressions import select_subexpressions
from mlclass._core.tracer.working_copy import WorkingCopy
from mlclass._core.tracer.written_files import read_written_files

RECORDER_FILE = REPLAY_DIRECTORY.with_name("recorder") / "mlclass_record.m"
NO_WATCHPOINT = Watchpoint(-1, -1, "")
# The limits and event kinds, which mlclass_step.m reads by name
CONSTANTS = frozendict(
    {name: value for name, value in vars(events).items() if type(value) is int}
    | {kind.name: kind.value for kind in EventKind}
    | {"MAX_PROMPTS": MAX_PROMPTS}
)


@dataclass(frozen=True)
class OctaveRecording:
    """One run of a .m file. `checksums` are described in `late_iterations.py`."""

    trace: Trace
    has_unshared_samples: bool  # it generated random samples that Python had not
    checksums: list[float]


def record_counterpart(
    octave: Octave,
    m_file: Path,
    working_copy: WorkingCopy,
    request: PythonRequest,
    python: PythonRecording,
    **options: Any,
) -> OctaveRecording:
    """Record `m_file` with the settings of `request`, and the inputs of its run `python`.

    `options` go to `record_octave`. Raises MissingArgumentsError if `m_file` is a function that
    fails for lack of arguments.
    """
    replies = request.settings.replies if request.octave_replies is None else request.octave_replies
    record = partial(
        record_octave,
        octave,
        m_file,
        working_copy,
        timeout=request.timeout,
        samples=python.samples,
        probe_points=python.trace.probe_points,
        optimiser_runs=python.optimiser_runs,
        optimisers=request.optimisers,
        path=request.settings.search_path,
        replies=replies,
        is_complete=True,
        **options,
    )
    header, call = find_entry_header(m_file), python.entry_call
    if not (header and header.parameters):
        return record()
    arguments = bind_arguments(header, call) if call else []
    nout = call.result_count if call else 0
    if "varargout" not in header.outputs:
        nout = min(nout, len(header.outputs))
    recording = record(arguments=arguments, nout=nout)
    if recording.trace.failure and any(map(_is_vector, arguments)):
        # A 1-D array is sent as a column, and the function may expect a row.
        retry = record(arguments=[a[None] if _is_vector(a) else a for a in arguments], nout=nout)
        recording = recording if retry.trace.failure else retry
    missing = [name for name in header.parameters[len(arguments) :] if name != "varargin"]
    if recording.trace.failure and missing:
        raise MissingArgumentsError(m_file, missing, request.script, is_called=bool(call))
    return recording


def _is_vector(value: Any) -> bool:
    return isinstance(value, np.ndarray) and value.ndim == 1 and value.size > 1


def record_octave(
    octave: Octave,
    script: Path,
    working_copy: WorkingCopy,
    *,
    timeout: float | None,
    samples: dict[str, Any] | None = None,
    watchpoint: Watchpoint | None = None,
    arguments: Sequence[Any] = (),
    nout: int = 0,
    path: Sequence[Path] = (),
    optimisers: Sequence[str] = (),
    probe_points: Sequence[Any] = (),
    optimiser_runs: Sequence[dict[str, Any]] = (),
    replies: Sequence[str] = (),
    subexpression_lines: Iterable[tuple[Path, int]] = (),
    is_complete: bool = False,
    callee_iteration_count: int = events.MAX_ITERATIONS,
) -> OctaveRecording:
    """Run `script` in `working_copy`, which a guarded `octave` must be allowed to write to.

    A function is called with `arguments`, for `nout` outputs. `samples` are Python's random
    samples, and `optimisers` names further functions to treat as optimisers. Afterwards, each
    optimiser's cost function is evaluated at the next tuple of `probe_points`. `replies` answer its
    prompts, and the statements at `subexpression_lines` get SUBEXPRESSION events. Strings, and
    outputs other than the formatted numbers of recorded steps, are recorded only if `is_complete`.
    In a function with arguments, a loop's iterations after `callee_iteration_count` count as one.
    Raises OctaveError if the Octave process dies or exceeds `timeout`.
    """
    name, directory = script.stem, working_copy.script_directory
    if not (name.isascii() and name.isidentifier() and name[0] != "_"):  # Octave cannot call it
        name = "mlclass_script_copy"
        shutil.copyfile(directory / script.name, directory / f"{name}.m")
    optimiser_pattern = re.compile(f"^({'|'.join([OPTIMISER_PATTERN, *optimisers])})$")
    requests = [
        item for location in subexpression_lines for item in select_subexpressions(*location)
    ]
    shadowing = (
        _list_user_functions({r.file for r in requests}, [directory, *path]) if requests else ()
    )
    job = {
        **CONSTANTS,
        "directory": directory,
        "path": tuple(map(str, path)),
        "name": name,
        "arguments": tuple(arguments),
        "nout": nout,
        "replies": tuple(replies),
        "is_complete": is_complete,
        "callee_iteration_count": callee_iteration_count,
        "subexpressions": tuple(
            item.to_octave(name if item.file == script else item.file.stem, shadowing)
            for item in requests
        ),
        "optimiser_runs": tuple(optimiser_runs),
        "probe_points": tuple(probe_points),
        "optimiser_pattern": optimiser_pattern.pattern,
        "samples": samples or RandomSamples().to_octave(),
        "watchpoint": dict(zip(Watchpoint._fields, watchpoint or NO_WATCHPOINT, strict=True)),
    }
    # They join the load path with the recorder, since each change of it rescans every directory.
    stub_path = [REPLAY_DIRECTORY, *([create_recording_stubs().directory] if is_complete else [])]
    entry_files = [directory / f"{name}.m"] if is_complete else []
    with rewrite_files(entry_files, [directory, *path], optimiser_pattern) as site_count:
        case = (job | {"site_count": site_count},)
        [reply] = octave.run(
            RECORDER_FILE, [case], path=stub_path, timeout=timeout, first=PROMPT_FILES
        )
    if reply.error:
        raise OctaveError(f"{script.name} could not be traced: {reply.error}")
    [result] = reply.outputs

    def get_original(file: str) -> Path:
        return (
            script if Path(file).stem == name else working_copy.paths.to_original_path(Path(file))
        )

    get_statements = cache(build_octave_table)
    files = [get_original(file) for file in result["log"]["files"].flat]
    frames = zip(map(get_original, result["files"].flat), result["lines"].flat, strict=True)
    stack = [get_statements(file).get(int(line)) for file, line in frames if file in files][::-1]
    message = working_copy.paths.to_original_text(result["message"])
    decoder = LogDecoder(files, get_statements, optimiser_pattern, requests, is_complete)
    log = EventLog(
        tuple(decoder.decode_events(result["log"])),
        _build_failure(message, result["identifier"], stack),
        read_written_files(decoder.written_files),
    )
    return OctaveRecording(
        trace=replace(build_trace(log, get_statements), replayed_runs=decode_runs(result["runs"])),
        has_unshared_samples=bool(result["has_unshared_samples"].any()),
        checksums=result["log"]["checksums"].ravel().tolist(),
    )


def _build_failure(message: str, identifier: str, stack: list[Statement | None]) -> Failure | None:
    reasons = {f"mlclass:{reason}": reason for reason in Reason} | {
        PROMPT_LIMIT_ERROR: Reason.INPUT
    }
    reason = reasons.get(identifier)
    if not message or reason == Reason.EXIT:
        return None
    is_undefined = identifier == "Octave:undefined-function"
    return Failure(message.strip(), list(filter(None, stack)), reason, is_undefined)


def _list_user_functions(files: Iterable[Path], directories: Iterable[Path]) -> set[str]:
    """Return the names of the functions in `files`, and of the .m files under `directories`."""
    names = {header.name for file in files for header in parse_octave_file(file).functions}
    return names | {file.stem for directory in directories for file in directory.rglob("*.m")}
