"""Logistic regression: the sigmoid, the two costs, and prediction."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from mlclass._course.samples import ProblemSize
from mlclass.ex2 import sigmoid
from mlclass.grader.model.cases import EdgeCase, OutputValues, RoleValues, Sampling, TestCase
from mlclass.grader.model.input_adapters import Array, FixedSize
from mlclass.grader.model.messages import define_message
from mlclass.grader.model.mistakes import set_first_output
from mlclass.grader.model.output_adapters import accept_variant
from mlclass.grader.model.task import Behaviour, Outputs, Parameters, Recognition, Task, mistake
from mlclass.grader.tasks import conventions, costs
from mlclass.grader.tasks.conventions import fix_example_counts, fix_feature_count
from mlclass.grader.tasks.costs import REGULARISED_SIZES
from mlclass.grader.tasks.intercepts import split_intercept


def compute_probabilities(roles: RoleValues) -> Array:
    return sigmoid(roles["X"] @ roles["theta"])


FIXED_SIZES = [
    fix_feature_count(2),
    fix_feature_count(27, 1, literals=[27, 28]),
    *fix_example_counts(100, 118),
]
PIXEL_COUNT = FixedSize("400 features", {"n": 400}, [400, 401], cost=1)
DIGIT_SIZES = [PIXEL_COUNT, *fix_example_counts(5000)]
# Sixty labels do not agree by chance.
PREDICTION_SIZES = (
    ProblemSize(m=6, n=2, hidden=5, labels=4),
    ProblemSize(m=60, n=4, hidden=7, labels=6),
)
LARGE_Z = EdgeCase(
    lambda case: case.replace(z=np.abs(case.z) + 800),
    define_message(
        "sigmoid-overflow",
        "It returns NaN, or raises, for large z: exp(z) overflows, and exp(-z) would not.",
    ),
)
PROBABILITY_TIE = EdgeCase(
    lambda case: case.replace(theta=0 * case.theta),
    define_message(
        "probability-tie", "Where h is exactly 0.5 it predicts 0; the course predicts 1."
    ),
)

SIGMOID = Task(
    ("ex2/sigmoid",),
    recognition=Recognition(
        other_exercises=("ex3", "ex4"),
        family=r"^(sigm\w{,5}|logistic)(func\w*)?$",
        has_generic_name=True,
        required_operations=conventions.LOGISTIC_OPERATIONS,
    ),
    parameters=Parameters(
        name_patterns={"z": ".+"}, dimensions=[conventions.vary_elementwise_shape]
    ),
    behaviour=Behaviour(edge_cases=[LARGE_Z]),
)
LOGISTIC_COST = Task(
    ("ex2/costFunction",),
    recognition=replace(
        costs.RECOGNITION,
        other_exercises=("ex3",),
        has_generic_name=True,
        required_operations=conventions.LOGISTIC_OPERATIONS,
    ),
    sampling=Sampling(derive_roles=costs.make_role_deriver(compute_probabilities)),
    parameters=replace(
        costs.PARAMETERS, integer_roles=("y",), fixed_sizes=[*FIXED_SIZES, *DIGIT_SIZES]
    ),
    outputs=costs.OUTPUTS,
    behaviour=costs.BEHAVIOUR,
    requirements={"cost": ("J",), "gradient": ("grad",)},
)
LOGISTIC_COST_REG = Task(
    ("ex2/costFunctionReg", "ex3/lrCostFunction"),
    recognition=replace(costs.RECOGNITION, required_operations=conventions.LOGISTIC_OPERATIONS),
    sampling=Sampling(
        problem_sizes=REGULARISED_SIZES, derive_roles=costs.make_role_deriver(compute_probabilities)
    ),
    parameters=replace(
        costs.PARAMETERS,
        assumed_values={"lambda_": [1.0]},
        integer_roles=("y",),
        fixed_sizes=[*FIXED_SIZES[1:], *DIGIT_SIZES],
    ),
    outputs=costs.OUTPUTS,
    behaviour=costs.BEHAVIOUR,
    requirements={
        "regularised cost": ("J",),
        "regularised gradient": ("grad",),
        "cost and gradient": ("J", "grad"),
    },
)
RETURNS_PROBABILITIES = define_message(
    "returns-probabilities", "It returns probabilities, and leaves the threshold to its caller."
)
PREDICT_LOGISTIC = Task(
    ("ex2/predict",),
    recognition=Recognition(
        family=conventions.PREDICT_NAME,
        has_generic_name=True,
        required_operations=r"[GL]tE?|a?round|rint",
        excluded_operations=r"argm..",
        extension_operations=conventions.PREPROCESSING_OPERATIONS,
    ),
    sampling=Sampling(
        problem_sizes=PREDICTION_SIZES,
        derive_roles=lambda roles: split_intercept(roles) | {"y": np.ones(len(roles["X"]))},
    ),
    parameters=Parameters(
        name_patterns=conventions.NAME_PATTERNS,
        substitutes={"theta": [("w", "b")]},
        ambiguous_roles=("y",),
        dimensions=(*conventions.REGRESSION_DIMENSIONS, conventions.SINGLE_EXAMPLE_DIMENSION),
        fixed_sizes=FIXED_SIZES,
    ),
    outputs=Outputs(
        labels={"p": "prediction"},
        adapters={
            "p": [
                accept_variant(
                    lambda case: compute_probabilities(case.roles), RETURNS_PROBABILITIES
                )
            ]
        },
    ),
    behaviour=Behaviour(edge_cases=[PROBABILITY_TIE]),
)

LOGISTIC_COSTS = (LOGISTIC_COST, LOGISTIC_COST_REG)

WRONG_SIGMOIDS = {
    "has exp(z) where it needs exp(-z)": lambda z: 1 / (1 + np.exp(z)),
    "lacks parentheses: 1 / 1 + exp(-z) divides by 1 alone": lambda z: 1 + np.exp(-z),
    "subtracts exp(-z) from 1 where it should add it": lambda z: 1 / (1 - np.exp(-z)),
}


@mistake(SIGMOID, id="wrong_sigmoid", hint="g = 1 / (1 + np.exp(-z))", variants=WRONG_SIGMOIDS)
def simulate_wrong_sigmoid(case: TestCase, g: Callable[[Any], Any]) -> OutputValues:
    """It {variant}."""
    return set_first_output(case, g(case.z))


def compute_loss(h: np.ndarray, y: np.ndarray) -> np.ndarray:
    return -y * np.log(h) - (1 - y) * np.log(1 - h)


WRONG_LOSSES = {
    "has the wrong sign on its (1 - y) term": lambda h, y: (1 - y) * np.log(1 - h) - y * np.log(h),
    "has the wrong sign on its y term": lambda h, y: y * np.log(h) - (1 - y) * np.log(1 - h),
    "has 1 - log(h) where it needs log(1 - h)": lambda h, y: (
        -y * np.log(h) - (1 - y) * (1 - np.log(h))
    ),
    "has no (1 - y) term": lambda h, y: -y * np.log(h),
    "takes logarithms to base 10": lambda h, y: compute_loss(h, y) / np.log(10),
    "takes logarithms to base 2": lambda h, y: compute_loss(h, y) / np.log(2),
    "combines a 1-D array with a column, which broadcasts to m x m": lambda h, y: compute_loss(
        h[:, None], y
    ),
}


@mistake(
    LOGISTIC_COSTS,
    id="wrong_loss",
    hint="J = -np.mean(y * np.log(h) + (1 - y) * np.log(1 - h)), with 1-D arrays.",
    variants=WRONG_LOSSES,
)
def simulate_wrong_loss(case: TestCase, compute_wrong_loss: Callable[..., Any]) -> OutputValues:
    """Your {output} {variant}."""
    h = sigmoid(case.X @ case.theta)
    return {
        "J": case.expected["J"]
        + (compute_wrong_loss(h, case.y).sum() - compute_loss(h, case.y).sum()) / case.m
    }


@mistake(LOGISTIC_COSTS, id="sigmoid_missing", hint="h = sigmoid(X @ theta)")
def simulate_sigmoid_missing(case: TestCase) -> OutputValues:
    """Your {output} uses X @ theta without the sigmoid, as linear regression would."""
    z = case.X @ case.theta
    return {"grad": case.expected["grad"] + case.X.T @ (z - sigmoid(z)) / case.m}


@mistake(
    PREDICT_LOGISTIC,
    id="threshold_without_sigmoid",
    hint="Compare sigmoid(X @ theta) with 0.5, or X @ theta with 0.",
)
def simulate_threshold_without_sigmoid(case: TestCase) -> OutputValues:
    """It compares X @ theta with 0.5, without the sigmoid."""
    return set_first_output(case, 1.0 * (case.X @ case.theta >= 0.5))


@mistake(PREDICT_LOGISTIC, id="inverted", hint="p = sigmoid(X @ theta) >= 0.5", is_specific=False)
def simulate_inverted_labels(case: TestCase) -> OutputValues:
    """It predicts 1 where it should predict 0, and 0 where it should predict 1."""
    return set_first_output(case, 1.0 * (case.X @ case.theta < 0))


@mistake(PREDICT_LOGISTIC, id="always_one", hint="p = sigmoid(X @ theta) >= 0.5", is_specific=False)
def simulate_always_one(case: TestCase) -> OutputValues:
    """It always predicts 1, as comparing the sigmoid with 0 would."""
    return set_first_output(case, np.ones(case.m))
