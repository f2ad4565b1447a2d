"""Decide whether a failure may be reported as the function's own fault.

The alternative is that it has another purpose, or expects a call that the grader did not make.
The cost of the accusation is the task's identity cost, plus a term for each contrary indication,
minus one for each confirmation. It is reported up to MAX_CONFIRMED_COST; up to MAX_SUSPECTED_COST
only if a small patch makes the function pass; and otherwise not at all.
"""

import math
import re
from collections.abc import Iterator

import numpy as np

from mlclass.grader.binding.arguments import is_speculative, may_take_learning_rate
from mlclass.grader.binding.constants import has_unsupported_assumption
from mlclass.grader.evaluation.stubs import is_stub
from mlclass.grader.invocation.observation import Failure
from mlclass.grader.model import hypothesis_costs
from mlclass.grader.model.input_adapters import OUTPUTS_IN_VARIABLES
from mlclass.grader.model.names import CORE_ROLES, GRADIENT_NAME, normalise_name
from mlclass.grader.model.task import Binding, NameMatch
from mlclass.grader.results import FailureKind
from mlclass.grader.search.conventions import PythonOutcome, is_script_data
from mlclass.grader.search.convergence import PythonEvaluation
from mlclass.grader.search.task_hypotheses import TaskHypothesis

MAX_CONFIRMED_COST = hypothesis_costs.FAMILY_NAME
MAX_SUSPECTED_COST = 9
LOW_PENALTY = 1  # enough for a function without the course's name to need a patch
HIGH_PENALTY = MAX_CONFIRMED_COST + 1  # enough for any function to need one
SUPPORT, CONFIRMATION = -3, -5
EXCLUDED = math.inf
RANDOM_OPERATIONS = r"rand\w*|uniform|normal|shuffle"


def compute_accusation_cost(prior: TaskHypothesis, outcome: PythonOutcome) -> float:
    """Return the cost of reporting the failing `outcome` as a faulty `prior.task`."""
    evaluation, is_exact = outcome.best, prior.name_match is NameMatch.EXACT
    if prior.is_variant or outcome.is_unconverged or is_derivative(prior, evaluation):
        return EXCLUDED
    if is_exact and (is_stub(evaluation) or prior.candidate.features.requires_course_signature):
        return 0
    if prior.is_likely and prior.candidate.features.is_blank_template:
        return 0
    if evaluation.has_final_failure:
        terms = weigh_exceeded_limit(prior)
    elif evaluation.has_evidence:
        terms = weigh_partial_match(prior, evaluation)
    else:
        terms = weigh_unexplained_outcome(prior, outcome)
    return prior.identity_cost + sum(terms)


def is_derivative(prior: TaskHypothesis, evaluation: PythonEvaluation) -> bool:
    """Return whether the function is named as a derivative, and is being taken for a cost."""
    has_gradient_name = re.search(GRADIENT_NAME, normalise_name(prior.candidate.name))
    outputs = [match.name for match in evaluation.matches] or prior.task.output_names
    return bool(has_gradient_name) and outputs == ["J"]


def weigh_exceeded_limit(prior: TaskHypothesis) -> Iterator[float]:
    """Yield the terms for a call that exceeded a limit."""
    candidate = prior.candidate
    is_procedure = not (prior.is_named or candidate.returns_value)  # such as a plot of the cost
    is_slow_training = prior.task.behaviour.trains and not candidate.features.has_operation("While")
    yield SUPPORT if prior.is_likely and not (is_procedure or is_slow_training) else EXCLUDED


def weigh_partial_match(prior: TaskHypothesis, evaluation: PythonEvaluation) -> Iterator[float]:
    """Yield the terms if an output of `evaluation` is right, or is a specific mistake's."""
    is_recognised = prior.operations_match and prior.task.recognition.is_identified_by_mistake
    if not (prior.is_likely or is_recognised):
        yield EXCLUDED
    hypothesis = evaluation.hypothesis
    unexplained = [match for match in evaluation.matches if not (match.is_right or match.mistake)]
    has_course_name = prior.is_named and prior.task.find_named_key(prior.candidate.name)
    may_be_other_value = unexplained and (
        OUTPUTS_IN_VARIABLES in hypothesis.convention
        or hypothesis.binding.cost > hypothesis_costs.PLAUSIBLE_VALUE
        or not (has_course_name or all(match.has_expected_shape for match in unexplained))
    )
    is_loose = may_be_other_value or has_unsupported_assumption(hypothesis.binding)
    yield HIGH_PENALTY if is_loose else CONFIRMATION


def weigh_unexplained_outcome(prior: TaskHypothesis, outcome: PythonOutcome) -> Iterator[float]:
    """Yield the terms if the outputs in `outcome` say nothing, or there are none."""
    candidate, evaluation = prior.candidate, outcome.best
    binding, failure = evaluation.hypothesis.binding, evaluation.failure
    is_extended = candidate.features.has_operation(prior.task.recognition.extension_operations)
    is_expected_here = prior.is_named or (prior.is_likely and prior.exercise_matches)
    if candidate.has_redefined_callee or is_extended or not is_expected_here:
        yield EXCLUDED
    if failure and failure.kind is FailureKind.UNDEFINED_NAME:
        yield from weigh_undefined_name(prior, failure)
        return
    if is_speculative(binding) or outcome.is_truncated:
        yield HIGH_PENALTY
    elif binding.cost and not prior.is_named:
        yield LOW_PENALTY
    if failure:
        yield from weigh_exception(prior, failure, binding)
    elif evaluation.has_required_output:
        yield from weigh_wrong_outputs(prior, evaluation)
    elif candidate.returns_value:
        yield HIGH_PENALTY if evaluation.last_values else EXCLUDED
    elif not prior.is_named or has_side_effect(prior):
        yield EXCLUDED


def has_fitted_constant(binding: Binding) -> bool:
    """Return whether `binding` takes a number in the code for a role, which may be a misreading."""
    defaults = binding.task.parameters.assumed_values
    return any(value not in defaults[role] for role, value in binding.assumed)


def has_side_effect(prior: TaskHypothesis) -> bool:
    candidate = prior.candidate
    return bool(candidate.owner) or candidate.features.has_operation("print|plt|plot|Global")


def weigh_undefined_name(prior: TaskHypothesis, failure: Failure) -> Iterator[float]:
    """Yield the terms for `failure`, which reads a name or an attribute that is not defined."""
    if is_script_data(prior.candidate, failure.undefined_name):
        yield EXCLUDED
    may_be_imported = any(module.star_imports for module in prior.candidate.reachable.values())
    yield LOW_PENALTY if may_be_imported and not prior.is_named else SUPPORT


def weigh_exception(prior: TaskHypothesis, failure: Failure, binding: Binding) -> Iterator[float]:
    """Yield the terms for `failure`, which the arguments of `binding` may have caused."""
    candidate = prior.candidate
    exceptions = {call.exception for call in candidate.recorded_calls}
    has_state = candidate.owner or not CORE_ROLES.isdisjoint(binding.free_variable_roles.values())
    has_course_parameters = binding.bound_roles == set(prior.task.main_case.parameter_roles)
    if "" in exceptions:  # the learner's own call returns
        yield HIGH_PENALTY
    elif failure.exception in exceptions:
        yield CONFIRMATION
    elif failure.kind is FailureKind.UNEXPECTED_TYPE or (
        failure.kind is FailureKind.EXCEPTION and has_state
    ):
        yield HIGH_PENALTY
    elif failure.kind is FailureKind.EXCEPTION and not (prior.is_named or has_course_parameters):
        yield LOW_PENALTY
    if prior.task.recognition.has_generic_name and not prior.operations_match:
        yield LOW_PENALTY


def weigh_wrong_outputs(prior: TaskHypothesis, evaluation: PythonEvaluation) -> Iterator[float]:
    """Yield the terms if no output is right, and no specific mistake reproduces any."""
    task, features, first = prior.task, prior.candidate.features, evaluation.matches[0]
    if first.mistake:
        return
    expects_integers = not np.any(first.cases[-1].expected[first.name] % 1)
    if task.recognition.has_generic_name and expects_integers and np.any(first.values[-1] % 1):
        yield EXCLUDED  # it does not return labels at all
    if features.has_operation(RANDOM_OPERATIONS) and not task.behaviour.is_random:
        yield EXCLUDED
    if (
        (task.behaviour.trains and features.has_operation("While"))  # its own stopping criterion
        or OUTPUTS_IN_VARIABLES in evaluation.hypothesis.convention
        or may_take_learning_rate(evaluation.hypothesis.binding)
        or has_fitted_constant(evaluation.hypothesis.binding)
        or not (first.has_expected_shape or prior.is_named)
    ):
        yield HIGH_PENALTY
