"""What the cost functions of every family have in common."""

from collections.abc import Callable

import numpy as np

from mlclass._course.samples import ProblemSize
from mlclass.grader.model.cases import DEFAULT_PROBLEM_SIZES, RoleValues, TestCase
from mlclass.grader.model.comparison import match_entries
from mlclass.grader.model.input_adapters import Array
from mlclass.grader.model.messages import define_message
from mlclass.grader.model.names import GRADIENT_NAME
from mlclass.grader.model.output_adapters import accept_if
from mlclass.grader.model.task import Behaviour, Outputs, Parameters, Recognition
from mlclass.grader.tasks import conventions
from mlclass.grader.tasks.intercepts import split_intercept

# Smallest first, and once with lambda 0
REGULARISED_SIZES = (ProblemSize(m=4, n=2, hidden=5, labels=4, lambda_=0.0), *DEFAULT_PROBLEM_SIZES)
ROUNDED = accept_if(
    lambda actual, case: any(
        np.array_equal(actual, case.expected["J"].round(digits)) for digits in (2, 3, 4)
    ),
    define_message("rounded-output", "It rounds its result."),
)


def is_auxiliary_value(value: Array, case: TestCase) -> bool:
    """Return whether `value` is the predictions, theta or one term of the cost of `case`."""
    if value.ndim:
        return value.shape in (case.h.shape, case.h.T.shape) or np.array_equal(value, case.theta)
    if not case.roles.get("lambda_"):
        return False
    data_term = case.replace(lambda_=0).expected["J"]
    return bool(match_entries(value, [data_term, case.expected["J"] - data_term]).any())


def make_role_deriver(predict: Callable[[RoleValues], Array]) -> Callable[[RoleValues], RoleValues]:
    """Return `Sampling.derive_roles` for a cost whose predictions are `predict(roles)`."""
    return lambda roles: split_intercept(roles) | {"h": predict(roles), "with_gradient": True}


# The defaults for a cost of X, y and theta. Its gradient may come from a separate function.
RECOGNITION = Recognition(
    family=f"{conventions.COST_NAME}|{GRADIENT_NAME}",
    extension_operations=f"{conventions.PREPROCESSING_OPERATIONS}|{conventions.OPTIMISER_OPERATIONS}",
    is_identified_by_mistake=True,
)
PARAMETERS = Parameters(
    name_patterns=conventions.NAME_PATTERNS,
    substitutes=conventions.SUBSTITUTES,
    ambiguous_roles=conventions.AMBIGUOUS_ROLES,
    dimensions=conventions.REGRESSION_DIMENSIONS,
)
OUTPUTS = Outputs(
    any_suffices=True,
    is_auxiliary=is_auxiliary_value,
    labels={"J": "cost", "grad": "gradient"},
    adapters={"J": [ROUNDED]},
)
BEHAVIOUR = Behaviour(must_be_pure=True, averages=True)
