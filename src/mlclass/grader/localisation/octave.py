"""Locate the fault of a failing .m function."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from mlclass._core.execution.termination import Reason
from mlclass._core.octave import Octave, OctaveError
from mlclass._core.octave.guard import redirect_builtin
from mlclass._core.source.edit import Edit, Replacement
from mlclass._core.source.octave_parser import parse_octave
from mlclass._core.tracer.graph import Trace
from mlclass._core.tracer.octave_recorder import record_octave
from mlclass._core.tracer.working_copy import WorkingCopy
from mlclass._paths import REFERENCE_DIRECTORY
from mlclass.grader.invocation.octave import (
    OctaveHypothesis,
    build_arguments,
    find_callee_files,
    list_trusted_files,
)
from mlclass.grader.localisation.analysis import FunctionAnalysis, Localisation, Tracer
from mlclass.grader.localisation.faults import add_faults, build_scope
from mlclass.grader.localisation.reference import is_slow
from mlclass.grader.model.cases import TestCase
from mlclass.grader.repair.octave import OctavePatchRunner
from mlclass.grader.repair.patches import add_patch
from mlclass.grader.repair.search import PatchSearch
from mlclass.grader.results import Result
from mlclass.grader.search.outcome import SearchOutcome

TRACE_TIMEOUT = 10.0  # CPU seconds
MAX_LOOP_ITERATIONS = 5000  # of one `while`; no course function needs more than 1,001
LOOP_ERROR = "mlclass: the loop does not end"


def locate_octave_fault(
    result: Result, outcome: SearchOutcome[OctaveHypothesis], right_files: Collection[Path]
) -> Result:
    """Return the failing `result`, with its faulty line and any verified patch.

    A callee is suspected unless it is among `right_files`.
    """
    hypothesis, location = outcome.best.hypothesis, result.explanation.location
    error_line = location.line if location else 1
    runner = OctavePatchRunner(outcome, right_files, error_line, is_slow(hypothesis.task))
    if outcome.best.has_final_failure:
        return locate_infinite_loop(result, runner)
    localisation, hypothesis = Localisation(), runner.baselines[0].hypothesis
    with ignore_stopped_octave(), open_tracer(hypothesis) as tracer:
        analysis = FunctionAnalysis(hypothesis.m_file.file.stem, runner, hypothesis, tracer)
        localisation = analysis.locate_faults()
    with ignore_stopped_octave():
        scope = build_scope(localisation, runner, result.explanation.mistakes)
        if patch := PatchSearch(runner, scope).run():
            result = add_patch(result, runner, patch)
    return add_faults(result, localisation.faults, runner)


@contextmanager
def ignore_stopped_octave() -> Iterator[None]:
    """End the block if the learner's code exceeds a limit, as an edit can make it do."""
    try:
        yield
    except OctaveError as error:
        if error.reason is Reason.INTERNAL:
            raise


@contextmanager
def open_tracer(hypothesis: OctaveHypothesis) -> Iterator[Tracer]:
    """Yield a function that traces a call under `hypothesis`.

    The recorder needs an Octave that may enter a copy of the directory, so it gets its own.
    """
    m_file = hypothesis.m_file
    with (
        WorkingCopy(m_file.file.parent) as copy,
        Octave(threads=1, silent=True, guarded=True, writable=copy.directory) as octave,
    ):
        for file in [*find_callee_files(m_file), *list_trusted_files(m_file)]:
            (copy.script_directory / file.name).write_bytes(redirect_builtin(file.read_bytes()))

        def trace_case(case: TestCase) -> Trace:
            return record_octave(
                octave,
                m_file.file,
                copy,
                timeout=TRACE_TIMEOUT,
                arguments=build_arguments(case),
                nout=len(m_file.spec.outputs),
                path=[entry for entry in m_file.path if entry.is_relative_to(REFERENCE_DIRECTORY)],
            ).trace

        yield trace_case


def locate_infinite_loop(result: Result, runner: OctavePatchRunner) -> Result:
    """Return `result`, which exceeded a limit, with the line of a loop that does not end."""
    version = tuple(map(limit_loops, runner.original))
    if version == runner.original:
        return result
    with runner.install_version(version, runner.hypothesis) as limited:
        failure = limited.observe(limited.get_cases()).failure
    if not (failure and failure.file and LOOP_ERROR in failure.cause.values.get("message", "")):
        return result
    line = runner.find_line(failure.file, failure.line)
    return result.with_explanation(location=line and runner.locate_line(line))


def limit_loops(text: str) -> str:
    """Return `text`, in which a `while` or `do` that runs too long raises at its own line."""
    replacements = []
    with suppress(SyntaxError):
        for loop in parse_octave(text).statements:
            if loop.keyword in ("while", "do"):
                counter = f"mlclass_iterations_{loop.start}"
                check = f"if (++{counter} > {MAX_LOOP_ITERATIONS}) error('{LOOP_ERROR}'); end;"
                replacements.append(Replacement(loop.start, loop.start, f"{counter} = 0; "))
                replacements.append(Replacement(loop.end, loop.end, f", {check}"))
    return Edit("limit", tuple(replacements)).apply(text)
