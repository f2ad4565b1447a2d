"""Take a path through the grader's stages, and build its report."""

import os
import threading
from collections.abc import Generator, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import ExitStack
from dataclasses import dataclass, replace
from pathlib import Path

from mlclass._core.comparison.diagnostic import Diagnostic
from mlclass._core.comparison.location import SourceLocation
from mlclass._core.comparison.verdict import Verdict
from mlclass.grader.archives import unpack_submission
from mlclass.grader.classification.root_cause import attribute_root_causes
from mlclass.grader.discovery.files import SOURCE_SUFFIXES, find_source_files
from mlclass.grader.reporting.findings import Finding, render_finding
from mlclass.grader.reporting.messages import render_message
from mlclass.grader.reporting.report import Report
from mlclass.grader.results import ASSUMED_NUMBERING, Result, make_diagnostic, summarise_error
from mlclass.grader.runners.python import grade_python
from mlclass.grader.script_findings import grade_scripts
from mlclass.grader.scripts.session import ScriptSession
lazy from mlclass._core.octave import OctaveError
lazy from mlclass.grader.classification.originals import compare_with_original
lazy from mlclass.grader.runners.octave import grade_octave

type StrPath = str | os.PathLike[str]


@dataclass(frozen=True)
class GradingOptions:
    originals: list[Result] | None  # the results of the .m files under `reference`
    is_strict: bool
    runs_scripts: bool
    is_marking: bool  # the submissions are a class's, so none may rest on an assumed numbering


def grade(
    path: StrPath, *, reference: StrPath | None = None, strict: bool = False, scripts: bool = True
) -> Report:
    """Grade `path`: a .py file, a notebook, a .m file or a directory of them. Return its report.

    With `reference`, Python is compared with the .m files in that directory. With `strict`, a valid
    convention that differs from Octave's is wrong. If `scripts`, its scripts are graded too.
    """
    return grade_all([path], reference=reference, strict=strict, scripts=scripts)[0]


def grade_all(
    paths: Sequence[StrPath],
    *,
    reference: StrPath | None = None,
    strict: bool = False,
    scripts: bool = True,
) -> list[Report]:
    """Return a report for each of `paths`, graded in parallel with the options of `grade`.

    The report on a path that cannot be read gives the reason in `problems`.
    """
    reports = dict(generate_reports(paths, reference, strict, scripts))
    return [reports[index] for index in range(len(paths))]


def generate_reports(
    paths: Sequence[StrPath],
    reference: StrPath | None,
    is_strict: bool,
    runs_scripts: bool,
    is_marking: bool = False,
) -> Generator[tuple[int, Report]]:
    """Yield the index of each of `paths` with its report, in order of completion."""
    for path in paths:
        if not Path(path).exists():
            raise FileNotFoundError(f"path does not exist: {os.fspath(path)!r}")
    originals = None if reference is None else grade_originals(Path(reference))
    options = GradingOptions(originals, is_strict, runs_scripts, is_marking)
    cancel = threading.Event()
    pool = ThreadPoolExecutor(os.process_cpu_count())
    try:
        indices = {
            pool.submit(grade_submission, path, options, cancel): index
            for index, path in enumerate(paths)
        }
        yield from ((indices[future], future.result()) for future in as_completed(indices))
    finally:
        cancel.set()  # on Ctrl-C, this ends the workers
        pool.shutdown(cancel_futures=True)


def grade_originals(directory: Path) -> list[Result]:
    """Return the results of the learner's own .m files in `directory`."""
    if not directory.is_dir():
        raise NotADirectoryError(f"--reference must be a directory: {os.fspath(directory)!r}")
    if not (originals := grade_octave(directory.resolve(), repairs=False)):
        raise ValueError(f"{directory} contains none of the course's .m files")
    return originals


def grade_submission(path: StrPath, options: GradingOptions, cancel: threading.Event) -> Report:
    """Return the report on `path`. No exception affects the reports on other paths."""
    name = str(Path(path))
    with ExitStack() as stack:
        try:
            resolved = stack.enter_context(unpack_submission(Path(path).resolve()))
            files = find_source_files(resolved, SOURCE_SUFFIXES)
        except (ValueError, OSError) as error:
            return Report(name, problems=[str(error)])
        if not files:
            predicate = "contains no" if resolved.is_dir() else "is not a"
            return Report(name, problems=[f"{name} {predicate} .py, .ipynb or .m file"])
        try:
            return replace(run_stages(resolved, files, options, cancel), path=name)
        except Exception as error:
            summary = summarise_error(error)
            problem = make_diagnostic("file-internal-error", name=name, error=summary)
            return Report(name, problems=[render_message(problem)])


def run_stages(
    path: Path, files: list[Path], options: GradingOptions, cancel: threading.Event
) -> Report:
    """Return the report on the source `files` at the absolute `path`."""
    root = path if path.is_dir() else path.parent
    graded_files = files
    if options.originals is not None:  # the .m files are then the reference
        graded_files = [file for file in files if file.suffix.lower() != ".m"]
    session = ScriptSession(graded_files if options.runs_scripts else [], root, cancel)
    results, problems = grade_functions(path, graded_files, session, cancel)
    if options.originals is not None:
        results = [compare_with_original(result, options.originals) for result in results]
    results = attribute_root_causes(results)
    scripts = grade_scripts(session, results)
    results = select_requested(results, files)
    if options.is_marking:
        results = list(map(reject_assumed_numbering, results))
    if options.is_strict:
        results = list(map(reject_notes, results))
    return build_report(root, results, scripts, problems)


def grade_functions(
    path: Path, files: list[Path], session: ScriptSession, cancel: threading.Event
) -> tuple[list[Result], list[Diagnostic]]:
    """Return the results and the problems for the functions in `files`, which are at `path`.

    Python is graded last, because it needs the calls that the scripts of `session` make.
    """
    suffixes = {file.suffix.lower() for file in files}
    results: list[Result] = []
    problems: list[Diagnostic] = []
    if ".m" in suffixes:
        try:
            results = grade_octave(path, cancel)
        except OctaveError as error:
            problems.append(make_diagnostic("octave-unavailable", message=str(error)))
    if suffixes <= {".m"}:
        return results, problems
    python_results, python_problems = grade_python(path, cancel, session.recorded_calls)
    return python_results + results, python_problems + problems


def select_requested(results: list[Result], files: list[Path]) -> list[Result]:
    """Return the `results` in `files`, and those elsewhere that block them."""
    resolved = {file.resolve() for file in files}
    requested = {result.id for result in results if result.location.file.resolve() in resolved}
    blocked = (
        result for result in results if result.id in requested and result.verdict is Verdict.BLOCKED
    )
    callee_ids = {callee_id for result in blocked for callee_id in result.callee_ids}
    return [
        result
        for result in results
        if result.id in requested
        or (result.id in callee_ids and result.verdict not in (Verdict.RIGHT, Verdict.UNIDENTIFIED))
    ]


def reject_assumed_numbering(result: Result) -> Result:
    """Return `result` as wrong if it passes only with labels or indices assumed to start at 0.

    Beside the course's driver it would be wrong, and its mark must not depend on that file.
    """
    causes = tuple(note for note in result.notes if note.code == ASSUMED_NUMBERING)
    if not (causes and result.measurements.passed):
        return result
    notes = tuple(note for note in result.notes if note not in causes)
    hint = make_diagnostic("hint-course-numbering", function=result.identity.function)
    rejected = replace(result, verdict=Verdict.WRONG, notes=notes).with_passed()
    cause = make_diagnostic("signature-mismatch", deviations=causes)
    return rejected.with_explanation(causes=(cause, *result.explanation.causes), hints=(hint,))


def reject_notes(result: Result) -> Result:
    """Return a right `result` that has notes as wrong, with the notes as its causes."""
    if not (result.is_correct and result.notes):
        return result
    rejected = replace(result, verdict=Verdict.WRONG, notes=()).with_passed()
    return rejected.with_explanation(causes=(*result.notes, *result.explanation.causes))


def build_report(
    root: Path, results: list[Result], scripts: list[Finding], problems: list[Diagnostic]
) -> Report:
    """Return the report of `results`, `scripts` and `problems`, with paths relative to `root`."""

    def make_relative(location: SourceLocation) -> SourceLocation:
        return replace(location, file=Path(os.path.relpath(root / location.file, root)))

    findings = [render_finding(result.map_locations(make_relative)) for result in results]
    findings.sort(key=lambda row: (row.exercise, row.file, row.cell or 0, row.line))
    unidentified = [finding for finding in findings if finding.verdict is Verdict.UNIDENTIFIED]
    return Report(
        str(root),
        functions=[finding for finding in findings if finding.verdict is not Verdict.UNIDENTIFIED],
        unplaced=[finding for finding in unidentified if finding.name != "main"],
        problems=list(map(render_message, problems)),
        scripts=[replace(row, result=row.result.map_locations(make_relative)) for row in scripts],
    )
