"""Distinguish an optimiser that stops early from one that converges to a wrong result."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from mlclass.grader.evaluation.hypotheses import Evaluation, evaluate
from mlclass.grader.invocation.python import PythonHypothesis
from mlclass.grader.model.comparison import compute_output_error

type PythonEvaluation = Evaluation[PythonHypothesis]

GROWTH_FACTOR = 4
ITERATION_MULTIPLIERS = (4, 16, 64, 256)
CONVERGED_FRACTION = 0.1  # of the task's tolerance: a smaller change means convergence
DIVERGENCE_FACTOR = 10  # a larger growth of the error means divergence


class Extension(NamedTuple):
    evaluation: PythonEvaluation  # with the most iterations
    is_unconverged: bool  # its outputs were still changing
    work: float


def may_converge(evaluation: PythonEvaluation) -> bool:
    """Return whether more iterations could make the outputs of `evaluation` match."""
    return (
        evaluation.task.behaviour.trains
        and evaluation.observation.used_optimiser
        and evaluation.has_required_output
        and all(match.has_expected_shape for match in evaluation.matches)
        and not evaluation.outputs_match
    )


def set_multiplier(evaluation: PythonEvaluation, multiplier: int) -> PythonHypothesis:
    """Return the hypothesis of `evaluation`, with `multiplier` for its iteration limit."""
    return replace(evaluation.hypothesis, iteration_multiplier=multiplier)


def extend_iterations(evaluation: PythonEvaluation, budget: float) -> Extension:
    """Multiply the iteration limit until the outputs match, converge, or `budget` would run out."""
    work = 0.0
    for multiplier in ITERATION_MULTIPLIERS:
        previous, evaluation = evaluation, evaluate(set_multiplier(evaluation, multiplier))
        work += evaluation.observation.work
        if evaluation.failure:
            return Extension(evaluate(set_multiplier(evaluation, 1)), True, work)
        if evaluation.outputs_match or (evaluation.is_explained and evaluation.has_evidence):
            return Extension(evaluation, False, work)
        pairs = zip(evaluation.matches, previous.matches, strict=False)
        changes = [compute_output_error(new.values[-1], old.values[-1]) for new, old in pairs]
        if max(changes, default=0) < CONVERGED_FRACTION * evaluation.task.outputs.rtol:
            return Extension(replace(evaluation, hypothesis=previous.hypothesis), False, work)
        error_limit = DIVERGENCE_FACTOR * previous.relative_error
        diverges = np.inf in changes or evaluation.relative_error > error_limit
        if diverges or work * GROWTH_FACTOR > budget:
            break
    return Extension(evaluation, True, work)


def evaluate_remaining_cases(evaluation: PythonEvaluation) -> PythonEvaluation:
    """Return the evaluation of all cases, if `evaluation` covers only some.

    An optimiser that was right on those gets more iterations if another case needs them.
    """
    hypothesis = evaluation.hypothesis
    if not evaluation.matches or len(evaluation.matches[0].cases) >= len(hypothesis.get_cases()):
        return evaluation
    complete = evaluate(hypothesis)
    if evaluation.outputs_match and may_converge(complete):
        return evaluate(set_multiplier(complete, GROWTH_FACTOR))
    return complete
