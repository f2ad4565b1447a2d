"""Grade one Python function, given the grades of the functions that it calls."""

import pickle
import random
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from mlclass._core.comparison.verdict import Verdict
from mlclass._core.execution.limits import Limits
from mlclass._core.source.python_ast import find_free_names
from mlclass.grader.classification.python import (
    build_unidentified_result,
    classify_outcome,
    classify_syntax_error,
)
from mlclass.grader.discovery.candidates import Candidate
from mlclass.grader.discovery.definitions import find_definitions
from mlclass.grader.invocation.environment import reset_state
from mlclass.grader.invocation.python import CallGuard
from mlclass.grader.model.task import Task
from mlclass.grader.results import FailureKind, Result, make_diagnostic
from mlclass.grader.runners.protocol import CallTimeouts
from mlclass.grader.search.conventions import ConventionSearch, PythonOutcome
from mlclass.grader.search.identification import identify_function
from mlclass.grader.search.substitution import Substitute, add_substitutes
from mlclass.grader.search.task_hypotheses import TaskHypothesis, find_likely_prior
from mlclass.grader.tasks import TASKS, TASKS_BY_KEY, is_earlier_task

SEED_COUNT = 3  # for a function whose training is random
MISSING_NAME_FAILURES = (FailureKind.UNDEFINED_NAME, FailureKind.MISSING_LIBRARY)


class Grade(NamedTuple):
    result: Result
    outcome: PythonOutcome | None = None  # the search's, if it ran in this process


type Callees = Mapping[Candidate, Grade]


def grade_function(
    candidate: Candidate,
    priors: Sequence[TaskHypothesis],
    callees: Callees,
    limits: Limits,
    timeouts: CallTimeouts,
) -> Grade:
    """Return the grade of `candidate`, which may implement one of the ranked `priors`.

    If it fails, the grade is that with the reference in place of its faulty or missing callees.
    """
    if message := candidate.module.unparsed.get(candidate.node):  # type: ignore[arg-type]
        return Grade(classify_syntax_error(candidate, message))
    kinds = [callee.result.measurements.failure_kind for callee in callees.values()]
    timeout = select_timeout(priors, timeouts)
    own_timeout = timeouts.stopped_callee if FailureKind.RESOURCE_LIMIT in kinds else timeout
    faulty = {callee: grade for callee, grade in callees.items() if is_replaceable(callee, grade)}
    faulty_results = [grade.result for grade in faulty.values()]
    substitutes = [build_substitute(*item) for item in faulty.items()]

    def grade_with_substitutes(substitutes: Sequence[Substitute]) -> Grade:
        later = [prior for prior in priors if may_call_all(prior.task, substitutes)]
        limits.timeout = timeout
        guard = add_substitutes(limits.enforce, substitutes)
        return grade_with_seeds(candidate, later, callees, guard)

    # A search that fails spends its whole budget, so the one that is likely to pass comes first.
    second, likely = None, find_likely_prior(priors) if substitutes else None
    if likely and may_call_all(likely.task, substitutes):
        second = grade_with_substitutes(substitutes)
        limits.timeout = own_timeout
        if passes_only_with_substitutes(second, likely, limits.enforce):
            return block_grade(second, faulty_results)

    limits.timeout = own_timeout
    first = grade_with_seeds(candidate, priors, callees, limits.enforce)
    if not first.outcome or first.result.is_correct:
        return first
    missing = list(find_missing_callees(candidate, first.result))
    substitutes += missing
    is_stub = first.result.verdict is Verdict.NOT_ATTEMPTED
    if is_stub or not (substitutes and may_call_all(first.outcome.best.task, substitutes)):
        return first
    if missing or not second:
        second = grade_with_substitutes(substitutes)
    return merge_grades(first, second, faulty_results, missing)


def passes_only_with_substitutes(grade: Grade, prior: TaskHypothesis, guard: CallGuard) -> bool:
    """Return whether `grade` is right for `prior`, and the function fails under the plain `guard`.

    It must fail in the convention of `grade`, and in each common one.
    """
    if not (grade.outcome and grade.result.is_correct and grade.outcome.best.task is prior.task):
        return False
    hypothesis = replace(grade.outcome.best.hypothesis, guard=guard, iteration_multiplier=1)
    create_search = partial(ConventionSearch, prior.bindings, guard, is_thorough=False)
    if create_search().try_hypothesis(hypothesis).best.outputs_match:
        return False
    return not create_search().run().best.outputs_match


def block_grade(grade: Grade, faulty: Sequence[Result]) -> Grade:
    """Return as blocked the `grade` of a function that is right with substitutes for `faulty`."""
    causes = (
        make_diagnostic("faulty-callee", name=callee.name, verdict=callee.verdict)
        for callee in faulty
    )
    result = replace(grade.result, replaced_callees=tuple(callee.id for callee in faulty))
    return grade._replace(result=result.with_verdict(Verdict.BLOCKED, *causes))


def may_call_all(task: Task, substitutes: Sequence[Substitute]) -> bool:
    """Return whether an implementation of `task` may rely on each of `substitutes`."""
    return all(is_earlier_task(substitute.task.keys[0], task.keys[0]) for substitute in substitutes)


def select_timeout(priors: Sequence[TaskHypothesis], timeouts: CallTimeouts) -> float:
    """Return the one of `timeouts` for a call of a function with these `priors`."""
    tasks = [prior.task for prior in priors if prior.name_match]
    if any(task.behaviour.trains or task.behaviour.is_slow for task in tasks):
        return timeouts.training
    return timeouts.named if tasks else timeouts.unnamed


def grade_with_seeds(
    candidate: Candidate, priors: Sequence[TaskHypothesis], callees: Callees, guard: CallGuard
) -> Grade:
    """Return the grade of `candidate`, each of whose calls runs under `guard`.

    The global generators are seeded, so that the verdict repeats. If training draws from them and
    is wrong, it gets another seed.
    """
    for seed in range(SEED_COUNT):
        reset_state(candidate, seed)
        initial_state = get_random_state()
        if not (outcome := identify_function(priors, guard)):
            return Grade(build_unidentified_result(candidate))
        result = classify_outcome(candidate, drop_reported_uses(outcome, callees))
        is_wrong_training = outcome.best.task.behaviour.trains and result.verdict is Verdict.WRONG
        if not is_wrong_training or get_random_state() == initial_state:
            break
    return Grade(result, outcome)


def get_random_state() -> bytes:
    return pickle.dumps((random.getstate(), np.random.get_state()))


def drop_reported_uses(outcome: PythonOutcome, callees: Callees) -> PythonOutcome:
    """Return `outcome` without the outdated library calls for which `callees` are reported."""
    reported = {
        use
        for result, callee in callees.values()
        if callee and result.verdict is Verdict.OUTDATED
        for use in callee.best.observation.outdated_uses
    }
    observation = outcome.best.observation
    uses = tuple(use for use in observation.outdated_uses if use not in reported)
    observation = replace(observation, outdated_uses=uses)
    return replace(outcome, best=replace(outcome.best, observation=observation))


def is_replaceable(callee: Candidate, grade: Grade) -> bool:
    """Return whether `callee` is a global function whose `grade` is certainly faulty."""
    result = grade.result
    is_doubtful = result.identity.needs_patch or result.explanation.exemption
    is_faulty = result.blocks_callers and result.verdict is not Verdict.UNIDENTIFIED
    return is_faulty and not (is_doubtful or callee.owner or result.identity.is_nested)


def build_substitute(callee: Candidate, grade: Grade) -> Substitute:
    """Return the reference that replaces `callee`, in the convention that its `grade` shows."""
    task = TASKS_BY_KEY[grade.result.identity.key]
    return Substitute(
        callee.module, callee.name, task, grade.outcome.best if grade.outcome else None
    )


def find_missing_callees(candidate: Candidate, result: Result) -> Iterator[Substitute]:
    """Yield a substitute for each course function that `candidate` calls and no file defines."""
    if result.measurements.failure_kind not in MISSING_NAME_FAILURES:
        return
    modules = candidate.module.project.modules.values()
    for node, module in candidate.reachable.items():
        for name in sorted(find_free_names(node)):
            tasks = [task for task in TASKS if task.find_named_key(name)]
            if len(tasks) == 1 and not any(find_definitions(other, name) for other in modules):
                yield Substitute(module, name, tasks[0])


def merge_grades(
    first: Grade, second: Grade, faulty: Sequence[Result], missing: Sequence[Substitute]
) -> Grade:
    """Return the grade of a function that fails, as `first`, with `faulty` or `missing` callees.

    `second` is with substitutes for them. It stands if it passes, or if it shows that the function
    has a fault of its own. Otherwise a substitute may have had the wrong convention.
    """
    if not second.outcome or second.result.verdict is Verdict.UNIDENTIFIED:
        return first
    names = (*(callee.id for callee in faulty), *(substitute.name for substitute in missing))
    result, evaluation = replace(second.result, replaced_callees=names), second.outcome.best
    if missing:  # no other row reports the missing function, so the exception stays
        kept = replace(first.result, replaced_callees=names)
        return first._replace(result=kept.with_passed(*result.measurements.passed))
    if result.is_correct:
        return block_grade(second, faulty)
    has_own_fault = second.outcome.is_confirmed and evaluation.has_evidence
    if has_own_fault or evaluation.hypothesis.features.requires_course_signature:
        return second._replace(result=result)
    return first
