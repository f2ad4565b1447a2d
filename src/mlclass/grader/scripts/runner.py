"""Run and record a Python script in a working copy, with its training truncated."""

import os
from dataclasses import replace
from pathlib import Path

from mlclass._core.execution.recorded_calls import RecordedCall
from mlclass._core.execution.script_runner import ScriptSettings
from mlclass._core.execution.termination import Reason, WorkerTerminatedError
from mlclass._core.execution.truncation import TruncationSettings
from mlclass._core.execution.worker import run_worker
from mlclass._core.tracer.python_runner import PythonRequest
from mlclass._core.tracer.working_copy import WorkingCopy
from mlclass.grader.scripts.data_files import supply_data_files
from mlclass.grader.scripts.discovery import Script
from mlclass.grader.scripts.records import (
    SCRIPT_TIMEOUT,
    RunContext,
    ScriptRun,
    build_diagnostic,
    diagnose_internal_error,
)

WORKER_GRACE_SECONDS = 20  # beyond a script's timeout, for imports and for sending the log
FULL_BUDGET_SCALE = 10  # multiplies the training budgets of a run on the full data


def run_python_script(script: Script, context: RunContext, is_quick: bool) -> ScriptRun:
    """Return a run of `script`. If `is_quick`, its data, training and plots are reduced."""
    with WorkingCopy(script.file.parent) as working_copy:
        data = supply_data_files(script, context.files, working_copy, may_reduce=is_quick)
        settings = ScriptSettings(
            emulates_old_libraries=True,
            truncation=TruncationSettings(
                1 if is_quick else FULL_BUDGET_SCALE, is_quick, data.sizes
            ),
            continues_after_errors=True,
            search_path=_list_module_directories(script, context),
            replaced_files=frozenset(data.reduced),
        )
        run = ScriptRun(script.file, substitutes=data.substitutes)
        libraries = (*script.modules, "scipy.io") if "mat" in script.words else script.modules
        try:
            for event in run_worker(
                f"{__package__}.worker:serve_request",
                (PythonRequest(script.file, SCRIPT_TIMEOUT, settings=settings), working_copy.paths),
                workspace=working_copy,
                timeout=SCRIPT_TIMEOUT + WORKER_GRACE_SECONDS,
                cancel=context.cancel,
                libraries=libraries,
            ):
                if isinstance(event, RecordedCall):
                    run = replace(run, recorded_calls=(*run.recorded_calls, event))
                else:
                    recording = event
        except WorkerTerminatedError as error:
            if error.reason is Reason.INTERNAL:
                return replace(run, problem=diagnose_internal_error(str(error)))
            problem = build_diagnostic("process-terminated", reason=error.reason, error=str(error))
            return replace(run, problem=problem)
    return replace(
        run,
        trace=recording.build_trace(),
        has_shortened_loop=recording.outcome.has_shortened_loop,
        has_stopped_optimiser=recording.outcome.has_stopped_optimiser,
    )


def _list_module_directories(script: Script, context: RunContext) -> tuple[Path, ...]:
    """Return the root, and the directories of the modules that `script` imports from elsewhere.

    A learner's editor, or a path that holds only on their machine, often put these on sys.path.
    """
    names = {module.partition(".")[0] for module in script.modules}
    names -= {file.stem for file in context.files if file.parent == script.file.parent}
    missing = {name for name in names if not (context.root / name).is_dir()}
    modules = (file for file in context.files if file.suffix == ".py" and file.stem in missing)
    directories = dict.fromkeys([context.root, *(file.parent for file in modules)])
    directories.pop(script.file.parent, None)
    nearest = sorted(directories, key=lambda path: -len(os.path.commonpath([path, script.file])))
    return tuple(nearest)
