"""Run a driver script in each language on the same data, and compare the results."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from mlclass._core.comparison.rendering import render_comparison
from mlclass._core.comparison.tolerance import Scale, Tolerance
from mlclass._core.comparison.values import compare_values
from mlclass._core.octave import Octave, OctaveError
from mlclass._core.tracer.random_replay import REPLAY_DIRECTORY, record_samples
from mlclass._course.driver import NOT_COMPARED
from mlclass._course.registry import DRIVERS
from mlclass._course.spec import ROUNDOFF_RTOL, get_reference_path
from mlclass.common.lesson import Lesson, Result

# A gradient check's result is rounding error in each language, so only its size is checked.
MAX_GRADIENT_DIFFERENCE = 1e-9


@dataclass(frozen=True)
class ResultComparison:
    """One `result` of a Python driver, beside Octave's value if Octave has run."""

    result: Result
    octave_value: np.ndarray | None = None
    relative_error: float = 0.0  # of the rows that are compared
    failure: str = ""
    has_uncompared_rows: bool = False  # because Octave's optimiser does not converge there


def run_in_python(lesson: Lesson) -> Lesson:
    """Run the driver of `lesson` with fixed seeds, and return `lesson` with its random samples."""
    with record_samples() as draws:
        DRIVERS[lesson.name].run(lesson)
    lesson.draws = draws.to_octave()
    return lesson


def compare_with_octave(lesson: Lesson, octave: Octave) -> list[ResultComparison]:
    """Run the .m driver on the data and random samples of `lesson`, and compare each result."""
    datasets = {Path(name).stem: data for name, data in lesson.loaded.items()}
    case = (lesson.draws, lesson.name, datasets, False)
    path = get_reference_path(lesson.name[:3])
    [reply] = octave.run(REPLAY_DIRECTORY / "mlclass_with_draws.m", [case], path=path, timeout=600)
    if reply.error:
        raise OctaveError(f"{lesson.name}.m failed: {reply.error}")
    [octave_values] = reply.outputs
    return [
        _compare_result(lesson.name, result, octave_values[result.key]) for result in lesson.results
    ]


def _compare_result(driver_name: str, result: Result, expected: np.ndarray) -> ResultComparison:
    actual = result.value
    if actual.shape[1] == 1:
        expected = expected.reshape(-1, 1)
    if result.key.startswith("gradient_check"):
        is_small = all(value.item() < MAX_GRADIENT_DIFFERENCE for value in (actual, expected))
        failure = "" if is_small else f"{result.key} is above {MAX_GRADIENT_DIFFERENCE:g}."
        return ResultComparison(result, expected, failure=failure)

    rtol = DRIVERS[driver_name].tolerances.get(result.key, ROUNDOFF_RTOL)
    rows = zip(actual, expected, rtol, strict=True) if np.ndim(rtol) else [(actual, expected, rtol)]
    comparisons = [
        compare_values(actual_row, expected_row, Tolerance(row_rtol, scale=Scale.ARRAY))
        for actual_row, expected_row, row_rtol in rows
        if row_rtol != NOT_COMPARED
    ]
    mismatch = next((comparison for comparison in comparisons if not comparison.ok), None)
    return ResultComparison(
        result,
        expected,
        relative_error=max((comparison.error for comparison in comparisons), default=0.0),
        failure="" if mismatch is None else render_comparison(mismatch, result.key),
        has_uncompared_rows=NOT_COMPARED in np.ravel(rtol),
    )
