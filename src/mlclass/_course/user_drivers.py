"""Compare a user's Octave driver scripts with the reference Python drivers."""

import os
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

from mlclass._core.comparison.location import SourceLocation
from mlclass._core.comparison.verdict import Verdict
from mlclass._core.octave import OctaveError
from mlclass._core.tracer.differences import Difference
from mlclass._core.tracer.rendering import render_difference, render_explanation, render_location
from mlclass._core.tracer.script_pair import ComparisonError, compare_scripts
from mlclass._core.tracer.verdict import ScriptComparison
from mlclass._course.driver_settings import Setting, find_custom_settings
from mlclass._course.function_parity import ParityResult
from mlclass._course.m_file_discovery import find_transitive_callees, list_m_files
from mlclass._course.registry import DRIVERS, list_drivers
from mlclass._course.script_comparison import build_request
from mlclass._paths import EXERCISES_ROOT
from mlclass.common.datasets import list_datasets
from mlclass.common.directories import list_files

DRIVER_TIMEOUT = 60.0  # CPU seconds for each script


def check_users_drivers(
    directory: Path, exercises: list[str], function_results: list[ParityResult]
) -> list[ParityResult]:
    """Return a result for each driver of `exercises`, such as ex1.m, under `directory`.

    A driver is blocked if it calls a function that failed in `function_results`.
    """
    names = list_drivers(exercises)
    files = [f.resolve() for f in list_files(directory) if f.suffix == ".m" and f.stem in names]
    with ThreadPoolExecutor(os.process_cpu_count()) as pool:
        return list(pool.map(lambda file: _check_driver(file, function_results), files))


def _check_driver(file: Path, function_results: list[ParityResult]) -> ParityResult:
    exercise = DRIVERS[file.stem].exercise
    result = ParityResult(exercise, f"{file.stem} (driver)", Verdict.RIGHT, str(file), file.stem)
    callees = find_transitive_callees(file, list_m_files([file.parent]))
    failed = (r for r in function_results if r.verdict != Verdict.RIGHT)
    if blockers := ", ".join(r.name for r in failed if Path(r.file).resolve() in callees):
        return replace(result, verdict=Verdict.BLOCKED, cause=f"It is blocked by {blockers}.")

    python_file = EXERCISES_ROOT / exercise / f"{file.stem}.py"
    request = build_request(python_file, DRIVER_TIMEOUT, records_plots=False)
    request = replace(request, minimisers=())  # a driver may set its own iteration limit
    if any((file.parent / name).is_file() for name in list_datasets([exercise])):
        request = replace(request, arguments=["--data", str(file.parent)])
    try:
        comparison = compare_scripts(file, request, is_thorough=False)
    except (ComparisonError, OctaveError) as error:
        return replace(result, verdict=Verdict.UNFINISHED, cause=str(error))
    return _render_result(result, comparison, next(find_custom_settings(file, python_file), None))


def _is_in_driver(difference: Difference, driver: Path) -> bool:
    """Return whether `difference` is the driver's own: its functions are checked separately."""
    return not difference.octave or difference.octave.file == driver


def _render_result(
    result: ParityResult, comparison: ScriptComparison, setting: Setting | None
) -> ParityResult:
    """Add `comparison` to `result`. A different constant is the user's choice, and only a note.

    `setting` is the first hyperparameter that the user changed. It may affect any later line.
    """
    result = replace(result, cases=comparison.compared_count)
    relevant = (d for d in comparison.differences if _is_in_driver(d, Path(result.file)))
    first = next(relevant, None)
    is_earlier = setting and first and first.octave and first.octave.line < setting.location.line
    if setting and not is_earlier:
        note = f"{render_location(setting.location)} sets its own value, {setting.name} = "
        note += f"{setting.value:g}, so the rest is not compared."
        return replace(result, notes=[note], note_codes=["custom-setting"])
    if not first:
        return result
    if first.octave and first.is_constant:
        note = f"{render_location(first.octave)} sets its own value, so the rest is not compared."
        note += f" {render_explanation(first)}"
        return replace(result, notes=[note], note_codes=["custom-constant"])
    return replace(
        result,
        verdict=Verdict.WRONG,
        cause="\n".join(map(str.strip, render_difference(first))),
        location=first.octave and SourceLocation(first.octave.file, first.octave.line),
    )
