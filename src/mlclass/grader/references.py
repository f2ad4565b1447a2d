"""A user's own course directory, as `parity --reference` and `bench --reference` grade it."""

from pathlib import Path

from mlclass._core.comparison.verdict import Verdict
from mlclass._core.octave import Octave, OctaveError
from mlclass._course.function_parity import (
    ParityResult,
    build_error_result,
    run_cases,
    summarise_cases,
)
from mlclass._course.m_file_discovery import MFile, find_m_files
from mlclass.grader.classification.root_cause import attribute_root_causes
from mlclass.grader.invocation import octave as octave_invocation
from mlclass.grader.reporting.findings import render_finding
from mlclass.grader.results import Result
from mlclass.grader.runners.octave import grade_m_files


def compare_directory(octave: Octave, directory: Path, exercises: list[str]) -> list[ParityResult]:
    """Return a result for each .m file of `exercises` under `directory`, run in `octave`.

    Homework gets the verdict that `check` gives it. Supplied files are compared with the port.
    """
    m_files = [m_file for m_file in find_m_files(directory) if m_file.spec.exercise in exercises]
    if not m_files:
        raise ValueError(
            f"found no .m files of {', '.join(exercises)} under {directory}: "
            "they must have the course's names, such as computeCost.m"
        )
    homework = grade_homework(octave, m_files)
    return [
        to_parity_result(homework[m_file.file])
        if m_file.file in homework
        else compare_supplied_file(octave, m_file)
        for m_file in m_files
    ]


def select_solved(octave: Octave, m_files: list[MFile]) -> list[MFile]:
    """Return `m_files` without the templates, and without those that another file blocks."""
    unsolved = {
        file
        for file, result in grade_homework(octave, m_files).items()
        if result.verdict in (Verdict.NOT_ATTEMPTED, Verdict.BLOCKED) or result.replaced_callees
    }
    return [m_file for m_file in m_files if m_file.file not in unsolved]


def grade_homework(octave: Octave, m_files: list[MFile]) -> dict[Path, Result]:
    """Return, by file, the result of each homework function among `m_files`."""
    results = attribute_root_causes(result for result, _ in grade_m_files(octave, m_files))
    return {result.location.file: result for result in results}


def to_parity_result(result: Result) -> ParityResult:
    """Return the grader's `result` as a row of the parity report, which has no ungraded rows."""
    finding, errors = render_finding(result), result.measurements.relative_errors
    is_right = result.verdict is Verdict.RIGHT
    return ParityResult(
        finding.exercise,
        finding.function,
        Verdict.ERROR if result.is_internal_error else result.verdict,
        str(result.location.file),
        finding.name,
        " ".join([finding.cause, *finding.details]).strip(),
        len(errors),
        max(errors, default=0.0),
        finding.notes if is_right else [],
        [note.code for note in result.notes if is_right],
    )


def compare_supplied_file(octave: Octave, m_file: MFile) -> ParityResult:
    """Compare `m_file`, which the course supplies, with the port on the ordinary cases."""
    spec, file = m_file.spec.use_vocabulary_beside(m_file.file), m_file.file
    cases = [case for case in spec.generate_cases() if not case.edge]
    timeout = 2 * octave_invocation.TIMEOUT  # there are more cases than for homework
    try:
        outcomes = run_cases(octave, spec, cases, file, m_file.path, timeout=timeout)
    except OctaveError as error:  # an infinite loop, or a crash
        return build_error_result(spec, file, error)
    return summarise_cases(spec, file, outcomes)
