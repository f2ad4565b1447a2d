"""Grade .m homework in a live Octave. `check` and `parity --reference` share this."""

import threading
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from mlclass._core.comparison.location import SourceLocation
from mlclass._core.comparison.verdict import Verdict
from mlclass._core.octave import Octave
from mlclass._course.m_file_discovery import (
    MFile,
    find_m_files,
    find_transitive_callees,
    list_m_files,
)
from mlclass._course.registry import SPECS_BY_KEY
from mlclass._course.spec import FunctionSpec, get_reference_path
from mlclass.grader.classification.octave import classify_m_file
from mlclass.grader.classification.verdicts import build_identity
from mlclass.grader.discovery.m_files import extract_features, get_header_line
from mlclass.grader.invocation.octave import OctaveHypothesis, find_callee_files, list_trusted_files
from mlclass.grader.results import FailureKind, Result, make_diagnostic
from mlclass.grader.search.octave import search_fixed_sizes
from mlclass.grader.search.outcome import SearchOutcome
from mlclass.grader.tasks import TASKS_BY_KEY, is_earlier_task
lazy from mlclass.grader.localisation.octave import locate_octave_fault
lazy from mlclass.grader.localisation.selection import add_localisation_error, select_faulty_ids


class GradedFile(NamedTuple):
    result: Result
    outcome: SearchOutcome[OctaveHypothesis] | None  # None if there is no fault to look for


def grade_octave(
    path: Path, cancel: threading.Event | None = None, repairs: bool = True
) -> list[Result]:
    """Return a result for each .m homework file at `path`, and for those that a single file calls.

    Raises OctaveError if Octave cannot start.
    """
    m_files = find_m_files(path if path.is_dir() else path.parent)
    if not path.is_dir():
        requested = [m_file for m_file in m_files if m_file.file == path]
        needed = {path, *(file for m_file in requested for file in find_callee_files(m_file))}
        m_files = [m_file for m_file in m_files if m_file.file in needed]
    with Octave(threads=1, silent=True, guarded=True, cancel=cancel) as octave:
        graded = grade_m_files(octave, m_files)
        results = [result for result, _ in graded]
        if repairs and any(result.verdict.is_failure for result in results):
            return repair_m_files(graded)
    return results


def grade_m_files(octave: Octave, m_files: Iterable[MFile]) -> list[GradedFile]:
    """Grade the homework among `m_files` in `octave`. Raises OctaveError if that cannot start."""
    homework = [m_file for m_file in m_files if m_file.spec.key in TASKS_BY_KEY]
    if homework:
        octave.pid  # noqa: B018 (it starts the process, and a failure to start belongs to no file)
    graded: dict[Path, GradedFile] = {}
    for m_file in sorted(homework, key=lambda m_file: len(find_callee_files(m_file))):
        callees = (graded[file].result for file in find_callee_files(m_file) if file in graded)
        faulty = [
            callee
            for callee in callees
            if callee.blocks_callers and is_earlier_task(callee.identity.key, m_file.spec.key)
        ]
        graded[m_file.file] = grade_caller(octave, m_file, faulty)
    return [graded[m_file.file] for m_file in homework]


def grade_caller(octave: Octave, m_file: MFile, faulty: Sequence[Result]) -> GradedFile:
    """Grade `m_file` and, if it fails, again with the reference for `faulty` or missing callees.

    So one fault costs only its own points. If it then passes, it is blocked and earns its own.
    """
    first = None
    if all(callee.measurements.failure_kind is not FailureKind.RESOURCE_LIMIT for callee in faulty):
        first = grade_m_file(octave, m_file)
        if not first.result.verdict.is_failure:
            return first
    missing = find_missing_callees(m_file)
    if first and not (faulty or missing):
        return first
    specs = [*(SPECS_BY_KEY[callee.identity.key] for callee in faulty), *missing]
    result, outcome = grade_m_file(octave, m_file._replace(replacements=list_references(specs)))
    names = (*(callee.id for callee in faulty), *(spec.name for spec in missing))
    if first and missing:  # no other row reports the missing file, so the error stays
        kept = first.result.with_passed(*result.measurements.passed)
        return GradedFile(replace(kept, replaced_callees=names), None)
    result = replace(result, callee_ids=(*result.callee_ids, *names), replaced_callees=names)
    if result.verdict is Verdict.RIGHT:
        causes = (
            make_diagnostic("faulty-callee", name=callee.name, verdict=callee.verdict)
            for callee in faulty
        )
        result = result.with_verdict(Verdict.BLOCKED, *causes)
    return GradedFile(result, outcome)


def find_missing_callees(m_file: MFile) -> list[FunctionSpec]:
    """Return the course functions that `m_file` calls, and for which the learner has no file."""
    callees = find_callee_files(m_file)
    available = {file.stem for file in (*callees, *list_trusted_files(m_file))}
    undefined = extract_features(m_file.file, callees).operations - available
    specs = (SPECS_BY_KEY[key] for key in m_file.spec.dependencies)
    return [spec for spec in specs if spec.name in undefined]


def list_references(specs: Iterable[FunctionSpec]) -> tuple[Path, ...]:
    """Return the reference's file for each of `specs`, and the files that those call."""
    files = []
    for spec in specs:
        visible = list_m_files(get_reference_path(spec.exercise))
        files += [spec.m_file, *find_transitive_callees(spec.m_file, visible)]
    return tuple(files)


def grade_m_file(octave: Octave, m_file: MFile) -> GradedFile:
    """Grade `m_file` in `octave`. An exception in mlclass's own code affects only its result."""
    file, task = m_file.file, TASKS_BY_KEY[m_file.spec.key]
    result = Result(
        file.stem, SourceLocation(file, 1), identity=build_identity(task, m_file.spec.key)
    )
    try:
        callees = find_callee_files(m_file)
        result = replace(
            result,
            location=SourceLocation(file, get_header_line(file)),
            callee_ids=tuple(f"{callee}:{callee.stem}" for callee in callees),
        )
        features = extract_features(file, callees)
        outcome = search_fixed_sizes(
            OctaveHypothesis(task=task, features=features, octave=octave, m_file=m_file)
        )
        return GradedFile(classify_m_file(result, outcome.best), outcome)
    except InterruptedError:
        raise
    except Exception as error:
        return GradedFile(result.with_internal_error(error), None)


def repair_m_files(graded: list[GradedFile]) -> list[Result]:
    """Return the results in `graded`, each failing one with its faulty line if that is found."""
    faulty_ids = select_faulty_ids(result for result, _ in graded)
    right_files = {result.location.file for result, _ in graded if result.verdict is Verdict.RIGHT}
    results = []
    for result, outcome in graded:
        if outcome and result.id in faulty_ids:
            try:
                result = locate_octave_fault(result, outcome, right_files)
            except InterruptedError:
                raise
            except Exception as error:
                result = add_localisation_error(result, error)
        results.append(result)
    return results
