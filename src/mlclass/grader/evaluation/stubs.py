"""Recognise a function that has not been written yet."""

from typing import Any

import numpy as np

from mlclass.grader.evaluation.hypotheses import Evaluation
from mlclass.grader.results import FailureKind


def is_stub(evaluation: Evaluation[Any]) -> bool:
    """Return whether the function of `evaluation` is a stub or an unmodified template."""
    features, failure = evaluation.hypothesis.features, evaluation.failure
    if features.is_blank_template and not evaluation.outputs_match:
        return True
    if failure:
        if failure.kind is FailureKind.NOT_IMPLEMENTED:
            return len(failure.progress) == 1  # raised by the function itself, not by a callee
        is_incomplete = failure.kind is FailureKind.EXCEPTION or bool(failure.undefined_name)
        return is_incomplete and not (features.has_computation or features.calls_learner_code)
    values = evaluation.last_values
    if evaluation.task.outputs.is_template(values, features):
        return True
    if features.ignores_parameter and values and not any(map(np.any, values)):
        return True  # some templates come with a loop, or with the reshaping
    if features.has_computation or evaluation.outputs_match:
        return False
    if returns_argument(evaluation):
        return True
    return not features.calls_learner_code and returns_placeholder(evaluation)


def returns_argument(evaluation: Evaluation[Any]) -> bool:
    """Return whether any value returned in `evaluation` is an unchanged argument."""
    arguments = evaluation.hypothesis.get_cases()[-1].roles.values()
    return any(
        np.array_equal(value.ravel(), argument.ravel())
        for value in evaluation.last_values
        for argument in arguments
        if isinstance(argument, np.ndarray)
    )


def returns_placeholder(evaluation: Evaluation[Any]) -> bool:
    """Return whether `evaluation` lacks the required output, or has a constant array."""
    literals = evaluation.hypothesis.features.literals
    placeholders = [0, 1, *(value for value in literals if isinstance(value, int | float))]
    return not evaluation.has_required_output or any(
        np.unique(value).size < 2 and np.isin(value, placeholders).all()
        for value in evaluation.last_values
    )
