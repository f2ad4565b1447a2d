"""Decide which course function a learner's Python function implements.

Behaviour alone can show that a function is right. To call one wrong takes more: its name, its
operations, its directory or a known mistake must show what it was meant to be.
"""

from collections.abc import Sequence
from dataclasses import replace

from mlclass.grader.binding.arguments import is_speculative, may_take_learning_rate
from mlclass.grader.binding.constants import is_needed
from mlclass.grader.invocation.python import CallGuard
from mlclass.grader.model.names import is_unambiguous_name
from mlclass.grader.search.accusation import (
    MAX_CONFIRMED_COST,
    MAX_SUSPECTED_COST,
    compute_accusation_cost,
)
from mlclass.grader.search.conventions import ConventionSearch, PythonOutcome, is_unavoidable
from mlclass.grader.search.convergence import PythonEvaluation
from mlclass.grader.search.task_hypotheses import TaskHypothesis, generate_bound_tasks

MAX_OTHER_TASK_COUNT = 2  # bounds the further tasks that repair tries
MAX_HELPER_WORK = 1000  # after a call this slow, no task is tried that its name does not suggest


def identify_function(priors: Sequence[TaskHypothesis], guard: CallGuard) -> PythonOutcome | None:
    """Search each of the ranked `priors`. Return the outcome that identifies the function.

    Failing that, return the outcome of its likeliest task if that shows why it could not be graded.
    """
    failing: list[PythonOutcome] = []
    likely: list[PythonOutcome] = []
    for prior in generate_bound_tasks(priors):
        is_thorough = prior.is_likely and (prior.exercise_matches or not likely)
        outcome = ConventionSearch(prior.bindings, guard, is_thorough).run()
        evaluation = outcome.best
        if evaluation.outputs_match and not evaluation.defects:
            if not any(masks_fault(evaluation, other.best) for other in failing):
                return outcome
            continue
        cost = compute_accusation_cost(prior, outcome)
        outcome = replace(
            outcome,
            is_confirmed=cost <= MAX_CONFIRMED_COST,
            is_suspected=cost <= MAX_SUSPECTED_COST,
        )
        # Stop here, so that a mistake is not explained away as some other function.
        if outcome.is_confirmed and is_decisive(prior, evaluation):
            return outcome
        if outcome.is_suspected:
            failing.append(outcome)
        if prior.is_likely:
            likely.append(outcome)
        is_hopeless = is_unavoidable(evaluation) or evaluation.observation.work > MAX_HELPER_WORK
        if evaluation.has_final_failure or (is_hopeless and not prior.is_likely):
            break
    return select_failing_outcome(failing, likely)


def is_decisive(prior: TaskHypothesis, evaluation: PythonEvaluation) -> bool:
    """Return whether a confirmed failure under `prior` rules out the remaining tasks."""
    has_unique_name = prior.is_named and not prior.task.recognition.has_generic_name
    return evaluation.has_evidence or evaluation.has_final_failure or has_unique_name


def select_failing_outcome(
    suspected: list[PythonOutcome], likely: list[PythonOutcome]
) -> PythonOutcome | None:
    """Return the best supported of `suspected`, with the others that repair should try too.

    Without any, return the first of the outcomes for `likely` tasks, if they all failed to return.
    """
    if any(match.has_expected_shape for outcome in likely for match in outcome.best.matches):
        # It runs as a likely task, so an exception on another task's inputs says little.
        suspected = [outcome for outcome in suspected if not outcome.best.failure]
    if not suspected:
        failures = [outcome.best.failure for outcome in likely]
        # An undefined name that is not suspected is data that only the script would load.
        is_shown = all(failure and not failure.undefined_name for failure in failures)
        return likely[0] if likely and is_shown else None
    first, *others = sorted(
        suspected, key=lambda outcome: (not outcome.is_confirmed, -outcome.best.evidence_count)
    )
    if first.best.has_evidence:
        return first
    name = first.best.hypothesis.features.name
    named = [other for other in others if other.best.task.match_name(name)]
    return replace(first, other_tasks=tuple(named[:MAX_OTHER_TASK_COUNT]))


def masks_fault(passing: PythonEvaluation, failing: PythonEvaluation) -> bool:
    """Return whether `passing` holds only by ignoring an output or parameter that `failing` has."""
    binding, failing_binding = passing.hypothesis.binding, failing.hypothesis.binding
    explains_more = failing.evidence_count > passing.evidence_count
    if failing_binding.bound_roles >= binding.bound_roles and explains_more:
        return True
    is_guess = is_speculative(failing_binding) or may_take_learning_rate(failing_binding)
    return not is_guess and any(
        is_unambiguous_name(name) and is_needed(binding.candidate, name)
        for name in failing_binding.roles.keys() - binding.roles.keys()
    )
