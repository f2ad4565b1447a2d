"""Run a submission's scripts in the background, and grade them once its functions are graded.

Each script first has a quick run, on reduced data and with little training. If it then raises an
error that this might have caused, a run on the full data decides its verdict.
"""

import os
import threading
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property
from pathlib import Path

from mlclass._core.comparison.verdict import Verdict
from mlclass._core.execution.recorded_calls import RecordedCall
from mlclass.common.directories import list_files
from mlclass.grader.scripts.discovery import Script, find_scripts
from mlclass.grader.scripts.records import (
    GradedFunction,
    RunContext,
    ScriptResult,
    ScriptRun,
    build_diagnostic,
    diagnose_internal_error,
    isolate_errors,
)
lazy from mlclass.grader.scripts.classification import classify_script, needs_full_run
lazy from mlclass.grader.scripts.octave_runner import run_octave_scripts
lazy from mlclass.grader.scripts.runner import run_python_script

MAX_SCRIPTS = 200  # the 2022 course, with its optional labs and their archived copies, has 150


class ScriptSession:
    """Starts the scripts among `files` at once. Their data files are looked for under `root`."""

    def __init__(self, files: list[Path], root: Path, cancel: threading.Event) -> None:
        self._scripts = find_scripts(files)
        self._context = RunContext(root, list_files(root) if self._scripts else [], cancel)
        selected = self._scripts[:MAX_SCRIPTS]
        pool = ThreadPoolExecutor(os.process_cpu_count())
        self._octave_job = pool.submit(self._run_octave, [s for s in selected if s.is_octave], True)
        self._python_jobs = [
            pool.submit(self._run_python, script, True)
            for script in selected
            if not script.is_octave
        ]
        pool.shutdown(wait=False)

    @cached_property
    def recorded_calls(self) -> dict[str, list[RecordedCall]]:
        """The calls that the Python scripts made, by function id. It waits for them to finish."""
        calls: dict[str, list[RecordedCall]] = {}
        for job in self._python_jobs:
            for call in job.result().recorded_calls:
                calls.setdefault(call.function_id, []).append(call)
        return calls

    def grade(self, functions: Sequence[GradedFunction]) -> list[ScriptResult]:
        """Return a result for each script that concerns the course, given `functions`."""
        finished = [*self._octave_job.result(), *(job.result() for job in self._python_jobs)]
        runs = {run.file: run for run in finished}
        skipped = build_diagnostic("too-many-scripts", limit=MAX_SCRIPTS)
        results = []
        for script in self._scripts:
            run = runs.get(script.file) or ScriptRun(script.file, problem=skipped)
            result = _classify(run, functions)
            if result and needs_full_run(run, result):
                if script.is_octave:
                    [run] = self._run_octave([script], is_quick=False)
                else:
                    run = self._run_python(script, is_quick=False)
                result = _classify(run, functions)
            if result:
                results.append(result)
        return results

    def _run_python(self, script: Script, is_quick: bool) -> ScriptRun:
        if self._context.cancel.is_set():
            raise InterruptedError
        return isolate_errors(run_python_script, script, self._context, is_quick)

    def _run_octave(self, scripts: list[Script], is_quick: bool) -> list[ScriptRun]:
        try:
            return list(run_octave_scripts(scripts, self._context, is_quick)) if scripts else []
        except InterruptedError:
            raise
        except OSError as error:
            return [ScriptRun(s.file, problem=diagnose_internal_error(error)) for s in scripts]


def _classify(run: ScriptRun, functions: Sequence[GradedFunction]) -> ScriptResult | None:
    try:
        return classify_script(run, functions)
    except Exception as error:  # it costs this script's result, and no other
        return ScriptResult(run.file, Verdict.UNFINISHED, (diagnose_internal_error(error),))
