"""Run the whole pipeline on an Octave script and its Python port."""

from collections.abc import Callable, Generator, Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from mlclass._core.comparison.diagnostic import Diagnostic
from mlclass._core.comparison.location import SourceLocation
from mlclass._core.execution.edits import SourceEdit
from mlclass._core.execution.script_failures import Failure
from mlclass._core.execution.stubs import is_submission_name
from mlclass._core.execution.termination import Reason, WorkerTerminatedError
from mlclass._core.execution.worker import run_worker
from mlclass._core.octave import Octave
from mlclass._core.tracer import edit_trials
from mlclass._core.tracer.analysis import analyse_runs
from mlclass._core.tracer.edit_trials import Target
from mlclass._core.tracer.events import Watchpoint
from mlclass._core.tracer.function_entry import prepare_request
from mlclass._core.tracer.graph import get_location
from mlclass._core.tracer.late_iterations import Recording
from mlclass._core.tracer.octave_recorder import OctaveRecording, record_counterpart
from mlclass._core.tracer.optimiser_replay import find_minimiser_callers, redirect_minimisers
from mlclass._core.tracer.python_runner import PythonRecording, PythonRequest, record_python
from mlclass._core.tracer.rendering import render_error
from mlclass._core.tracer.repair import Editor
from mlclass._core.tracer.verdict import ScriptComparison
from mlclass._core.tracer.working_copy import WorkingCopy

DATA_SUFFIXES = (".csv", ".dat", ".mat", ".txt")


class ComparisonError(RuntimeError):
    """Two scripts cannot be compared, for the reason in `diagnostic`."""

    def __init__(self, code: str, location: SourceLocation | None = None, **values: Any) -> None:
        self.diagnostic = Diagnostic(code, location, frozendict(values))
        super().__init__(render_error(self.diagnostic))


def compare_scripts(
    m_file: Path,
    request: PythonRequest,
    names: Mapping[str, str] = frozendict(),
    report_stage: Callable[[str], None] = lambda stage: None,
    is_thorough: bool = True,
) -> ScriptComparison:
    """Compare `m_file` with the script of `request`, whose timeout and optimisers apply to both.

    `names` maps Octave's variables and functions to Python's. `report_stage` is called with
    "python", "octave" and "analysis" as each begins. Python runs first, since Octave needs its
    random samples and its optimisers' results. Raises ComparisonError if a script cannot be run.
    If `is_thorough`, it reruns Octave and edited versions of the port to tell which line is wrong.
    """
    m_file = m_file.resolve()
    for file in m_file, request.script:
        if is_submission_name(file.name):
            raise ComparisonError("submit-script", script=file.name)
    request, data_files = prepare_request(m_file, request, names), _find_data_files(m_file)

    with WorkingCopy(m_file.parent) as working_copy, ThreadPoolExecutor(1) as pool:
        working_copy.add_missing_files(_find_data_files(request.script))
        callers = find_minimiser_callers(working_copy.script_directory)
        request = request if callers else replace(request, minimisers=())  # saves importing SciPy
        with Octave(threads=1, guarded=True, writable=working_copy.directory) as session:
            startup = pool.submit(lambda: session.version)
            report_stage("python")
            python = run_python(request, data_files)
            startup.result()
            report_stage("octave")
            for file in callers if python.optimiser_runs else ():
                redirect_minimisers(file)
            record_m_file = partial(record_counterpart, session, m_file, working_copy, request)
            run_octave = partial(record_m_file, python)
            octave = run_octave()
            if failure := _get_error(octave.trace.failure):
                raise _build_script_error(m_file, failure)

            def rerun(in_python: Watchpoint, in_octave: Watchpoint) -> tuple[Recording, Recording]:
                future = pool.submit(run_python, replace(request, watchpoint=in_python), data_files)
                recording = run_octave(watchpoint=in_octave)
                return future.result(), recording

            report_stage("analysis")
            comparison = analyse_runs(
                python,
                octave,
                names,
                rerun,
                lambda lines: run_octave(subexpression_lines=lines) if is_thorough else octave,
                _build_editor(request, data_files, record_m_file) if is_thorough else None,
            )
    failure = _get_error(python.trace.failure)
    if failure and not comparison.differences:
        raise _build_script_error(request.script, failure)
    return comparison


def run_python(request: PythonRequest, data_files: Mapping[str, Path]) -> PythonRecording:
    """Record `request` in a fresh copy of its directory, plus any of `data_files` that it lacks."""
    try:
        return _record_in_copy(request, data_files)
    except WorkerTerminatedError as error:
        name = request.script.name
        raise ComparisonError("worker-terminated", script=name, reason=str(error)) from None


def _record_in_copy(request: PythonRequest, data_files: Mapping[str, Path]) -> PythonRecording:
    with WorkingCopy(request.script.parent) as working_copy:
        working_copy.add_missing_files(data_files)
        return record_python(request, working_copy)


def _build_editor(
    request: PythonRequest,
    data_files: Mapping[str, Path],
    record_m_file: Callable[[PythonRecording], OctaveRecording],
) -> Editor:
    def try_edits(targets: list[Target]) -> Generator[Any, Any]:
        with WorkingCopy(request.script.parent) as working_copy:
            working_copy.add_missing_files(data_files)
            yield from run_worker(
                f"{edit_trials.__name__}:serve_request",
                (request, working_copy.paths, targets),
                workspace=working_copy,
                executable=request.executable,
            )

    def record(edit: SourceEdit) -> PythonRecording:
        settings = replace(request.settings, edit=edit)
        return _record_in_copy(replace(request, settings=settings), data_files)

    return Editor(try_edits, record, lambda python: record_m_file(python).trace)


def _find_data_files(script: Path) -> dict[str, Path]:
    """Return the data files beside `script`, which its counterpart often has no copy of."""
    files = script.parent.iterdir()
    return {file.name: file for file in files if file.suffix in DATA_SUFFIXES and file.is_file()}


def _get_error(failure: Failure | None) -> Failure | None:
    """Return `failure`, unless the run was only ended at a repeated prompt."""
    return failure if failure and failure.reason != Reason.INPUT else None


def _build_script_error(script: Path, failure: Failure) -> ComparisonError:
    location = get_location(failure.stack[-1]) if failure.stack else None
    return ComparisonError("script-failed", location, script=script.name, message=failure.message)
