"""Locate where a Python function diverges from a .m function, on one set of arguments."""

import inspect
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from mlclass._core.execution.imports import is_library_file
from mlclass._core.source.python import parse_python_file
from mlclass._core.source.python_statements import build_python_table
from mlclass._core.source.statements import StatementTable
from mlclass._core.tracer.entry_call import EntryCall, EntryRecorder
from mlclass._core.tracer.events import EventLog, Output, Snapshot, Watchpoint, are_identical
from mlclass._core.tracer.random_replay import RandomSamples
from mlclass._core.tracer.snapshots import to_numeric_array

# Lazy, because a worker only records, and its interpreter may lack SciPy.
lazy from mlclass._core.tracer.analysis import analyse_runs
lazy from mlclass._core.tracer.anchors import Anchors
lazy from mlclass._core.tracer.dataflow import build_trace
lazy from mlclass._core.tracer.differences import Difference, build_difference
lazy from mlclass._core.tracer.graph import Trace, TracedValue
lazy from mlclass._core.tracer.localisation import DivergenceLocator
lazy from mlclass._core.tracer.octave_recorder import OctaveRecording
lazy from mlclass._core.tracer.python_runner import PythonRecording
lazy from mlclass._core.tracer.written_files import read_written_files


@dataclass(frozen=True)
class CallLog:
    """The events of one Python call. Unlike a Trace, it can be pickled."""

    events: tuple[tuple[Any, ...], ...]
    statements: dict[Path, StatementTable]
    samples: dict[str, Any]
    checksums: list[float]
    entry_call: EntryCall | None
    files: tuple[Output, ...]

    def build_recording(self) -> PythonRecording:
        """Return the trace of these events, with what Octave needs to replay the call."""
        log = EventLog(self.events, files=self.files)
        trace = build_trace(log, lambda file: self.statements.get(file, {}))
        return PythonRecording(trace, self.samples, self.checksums, self.entry_call)


def record_call(
    function: Callable[..., Any],
    call: Callable[[], Any],
    samples: RandomSamples,
    watchpoint: Watchpoint | None = None,
    output_directory: Path | None = None,
) -> CallLog:
    """Record `call`, which calls `function`, while its random `samples` are being recorded.

    The files beside that of `function` are traced, and any others that are not libraries. Files
    written under `output_directory` are outputs; that leaves an audit hook in this process.
    """
    code = getattr(inspect.unwrap(function), "__code__", None)
    directory = Path(code.co_filename).parent if code else None
    statements: dict[Path, StatementTable] = {}

    @cache
    def get_statements(name: str) -> StatementTable | None:
        file = Path(name)
        is_traced = file.parent == directory or not is_library_file(file)
        if is_traced and file.suffix in (".py", ".ipynb") and file.is_file():
            statements[file] = build_python_table(parse_python_file(file))
        return statements.get(file)

    recorder = EntryRecorder([code.co_name] if code else [], get_statements, watchpoint, ())
    if output_directory:
        recorder.outputs.watch_files(output_directory)
    with recorder.record():
        call()
    return CallLog(
        tuple(recorder.log),
        statements,
        samples.to_octave(),
        recorder.checksums,
        recorder.entry_call,
        read_written_files(recorder.outputs.written_files) if output_directory else (),
    )


def locate_difference(
    record_python: Callable[[Watchpoint | None], CallLog],
    record_octave: Callable[..., OctaveRecording],
    outputs: Mapping[int, Any],
) -> Difference | None:
    """Return where the two functions first diverge, or None if their traces do not show it.

    `record_octave` takes the options of `octave_recorder.record_octave`. `outputs` are Python's
    differing outputs, by zero-based index. They are followed back if the analysis of `compare`,
    which allows more conventions than a caller may, finds no difference.
    """

    def record_both(
        in_python: Watchpoint | None, in_octave: Watchpoint | None
    ) -> tuple[PythonRecording, OctaveRecording]:
        python = record_python(in_python).build_recording()
        return python, record_octave(samples=python.samples, watchpoint=in_octave, is_complete=True)

    def record_operands(lines: Sequence[tuple[Path, int]]) -> OctaveRecording:
        return record_octave(samples=python.samples, subexpression_lines=lines, is_complete=True)

    python, octave = record_both(None, None)
    if not (python.entry_call and octave.trace.calls):
        return None
    comparison = analyse_runs(python, octave, {}, record_both, record_operands)
    return comparison.first or _follow_outputs(python.trace, octave.trace, outputs)


@np.errstate(all="ignore")
def _follow_outputs(python: Trace, octave: Trace, outputs: Mapping[int, Any]) -> Difference | None:
    locator = DivergenceLocator(Anchors(python, octave))
    for index, output in outputs.items():
        actual = _find_result(python, output)
        results = (v for v in octave.calls[0].results if v.name == f"output {index + 1}")
        if not (actual and (expected := next(results, None))):
            continue
        divergence = locator.locate(actual, expected)
        if divergence and (divergence.actual.call.caller or not divergence.actual.is_argument):
            return build_difference(locator.anchors, divergence)
    return None


def _find_result(trace: Trace, output: Any) -> TracedValue | None:
    """Return the last result of a top-level call that is identical to `output`."""
    if (array := to_numeric_array(output)) is None:
        return None
    results = [result for call in trace.calls if not call.caller for result in call.results]
    snapshot = Snapshot(array, array.shape)
    return next((v for v in results[::-1] if are_identical(v.snapshot, snapshot)), None)
