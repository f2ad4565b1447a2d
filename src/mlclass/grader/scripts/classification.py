"""Give a script its verdict.

In order of precedence: a rule finds a fault (wrong); it calls an unreliable function (blocked); it
stops for a reason that may not be its own (unfinished); it raises (error); it runs only under the
old-library layer (outdated); otherwise it is right.
"""

from collections.abc import Sequence

import numpy as np

from mlclass._core.comparison.diagnostic import Diagnostic
from mlclass._core.comparison.verdict import Verdict
from mlclass._core.execution.script_failures import Failure
from mlclass._core.execution.termination import Reason
from mlclass.grader.scripts.discovery import names_course_data
from mlclass.grader.scripts.evidence import Evidence
from mlclass.grader.scripts.records import (
    GradedFunction,
    ScriptResult,
    ScriptRun,
    build_diagnostic,
    shorten_message,
)
from mlclass.grader.scripts.rules import accuracy, calls, densities, ratings, scaling

# Where several rules report one statement, the first of them wins.
RULES = (
    scaling.check_separate_scaling,
    scaling.check_scaling_axis,
    scaling.check_new_example,
    calls.check_binary_labels,
    calls.check_cost_value,
    calls.check_learning_rate,
    calls.check_weights_trained,
    calls.check_test_error,
    accuracy.check_accuracy,
    densities.check_density_scale,
    ratings.check_mean_normalisation,
)
# The data files whose substitutes differ in size from the course's.
RESIZED_SUBSTITUTES = {"ex8_movies.mat", "ex8_movieParams.mat"}
# The errors that a loop can cause by ending early. "" is any error in Octave.
SHORT_LOOP_ERRORS = {"", "IndexError", "KeyError", "UnboundLocalError", "ValueError"}


def classify_script(run: ScriptRun, functions: Sequence[GradedFunction]) -> ScriptResult | None:
    """Return the result of `run`, or None if the script has nothing to do with the course."""
    if run.problem:
        is_relevant = run.recorded_calls or _concerns_course(run, functions)
        return ScriptResult(run.file, Verdict.UNFINISHED, (run.problem,)) if is_relevant else None
    evidence = Evidence(run, functions)
    if not (evidence.callees or _concerns_course(run, functions)):
        return None
    if faults := _apply_rules(evidence):
        return ScriptResult(run.file, Verdict.WRONG, faults)
    failure = evidence.trace.failure
    if failure and failure.reason is Reason.INPUT:
        failure = None
    if blockers := evidence.unreliable_callees or _find_unparsed_functions(failure, functions):
        names = tuple(function.name for function in blockers)
        return ScriptResult(run.file, Verdict.BLOCKED, (build_diagnostic("blocked", names=names),))
    if not failure:
        uses = _diagnose_outdated_uses(evidence)
        return ScriptResult(run.file, Verdict.OUTDATED if uses else Verdict.RIGHT, uses)
    if external_cause := _find_external_cause(failure, run):
        return ScriptResult(run.file, Verdict.UNFINISHED, (external_cause,))
    return ScriptResult(run.file, Verdict.ERROR, _diagnose_exception(failure, evidence))


def needs_full_run(run: ScriptRun, result: ScriptResult) -> bool:
    """Return whether `result` rests on something that the quick `run` may itself have caused."""
    if any(diagnostic.code == "stale-theta" for diagnostic in result.diagnostics):
        return run.has_stopped_optimiser  # which may move the minimum of the validation curve
    failure = run.trace.failure if run.trace else None
    is_reported = result.verdict in (Verdict.ERROR, Verdict.UNFINISHED)
    if not (is_reported and failure) or failure.reason or _is_name_error(failure):
        return False
    # Sizes and values change no type, unless a search that finds nothing leaves a None.
    return failure.error_type not in ("AttributeError", "TypeError") or "None" in failure.message


def _may_follow_truncation(failure: Failure, run: ScriptRun) -> bool:
    """A stopped optimiser changes values and no shapes, so only an assertion can notice it."""
    if _is_assertion(failure):
        return run.has_shortened_loop or run.has_stopped_optimiser
    return run.has_shortened_loop and failure.error_type in SHORT_LOOP_ERRORS


def _is_name_error(failure: Failure) -> bool:
    return failure.is_undefined and failure.error_type != "UnboundLocalError"


def _is_assertion(failure: Failure) -> bool:
    is_raised = failure.error_type == "AssertionError"
    return is_raised or any(frame.code.startswith("assert") for frame in failure.stack)


def _concerns_course(run: ScriptRun, functions: Sequence[GradedFunction]) -> bool:
    """Return whether the script defines a course function, or names a course data file."""
    if any(function.file == run.file and function.course_name for function in functions):
        return True
    return names_course_data(run.file)


def _apply_rules(evidence: Evidence) -> tuple[Diagnostic, ...]:
    """Return one fault for each faulty statement, those of the script's own file first."""
    with np.errstate(all="ignore"):
        faults = {
            fault.location: fault
            for rule in reversed(RULES)
            for fault in rule(evidence)
            if fault.location
        }
    locations = sorted(faults, key=lambda at: (at.file != evidence.run.file, at.cell or 0, at.line))
    return tuple(faults[location] for location in locations)


def _diagnose_outdated_uses(evidence: Evidence) -> tuple[Diagnostic, ...]:
    """Return the first use of each call that only an older library accepts."""
    diagnostics: dict[str, Diagnostic] = {}
    for use, statement in evidence.trace.outdated:
        diagnostics.setdefault(
            use.advice, build_diagnostic("outdated", statement, advice=use.advice)
        )
    return tuple(diagnostics.values())


def _find_unparsed_functions(
    failure: Failure | None, functions: Sequence[GradedFunction]
) -> list[GradedFunction]:
    files = {statement.file for statement in failure.stack} if failure else set()
    return [item for item in functions if item.has_syntax_error and item.file in files]


def _find_external_cause(failure: Failure, run: ScriptRun) -> Diagnostic | None:
    """Return why `failure` may be due to how the script was run, or None if it cannot be."""
    statement = failure.stack[0] if failure.stack else None
    error = shorten_message(failure.message)
    if failure.reason is Reason.TIME:
        return build_diagnostic("timed-out", statement)
    if failure.reason or not failure.stack:
        return build_diagnostic("stopped", statement, reason=failure.reason, error=error)
    if _is_name_error(failure):
        return None
    if _may_follow_truncation(failure, run):
        return build_diagnostic("raised-after-truncation", statement, error=error)
    # A script may rely on the sizes of the course's data, or assert its published figures.
    if (_is_assertion(failure) and run.substitutes) or not RESIZED_SUBSTITUTES.isdisjoint(
        run.substitutes
    ):
        name = run.substitutes[0]
        return build_diagnostic("raised-on-substitute-data", statement, error=error, name=name)
    return None


def _diagnose_exception(failure: Failure, evidence: Evidence) -> tuple[Diagnostic, ...]:
    """Locate `failure` outside the course functions: they are right, so their caller is not."""
    verified = {statement for call in evidence.callees for statement in call.iterations}
    unverified = [statement for statement in failure.stack if statement not in verified]
    culprit = (unverified or failure.stack)[-1]
    calls_optimiser = any(term.startswith(("fmin", "minimize")) for term in culprit.terms)
    code = "raised-in-optimiser" if unverified and calls_optimiser else "raised"
    cause = build_diagnostic(code, culprit, error=shorten_message(failure.message))
    if culprit is failure.stack[-1]:
        return (cause,)
    return cause, build_diagnostic("raised-in-callee", failure.stack[-1])
