"""What the labs of the 2022 Machine Learning Specialization add to the regression tasks.

They train logistic regression by gradient descent, and they loop over the examples with the
intercept apart, which allows mistakes that vectorised code does not.
"""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from mlclass.grader.model.cases import DEFAULT_PROBLEM_SIZES, OutputValues, Sampling, TestCase
from mlclass.grader.model.names import MATCH_NOTHING
from mlclass.grader.model.task import Behaviour, Parameters, Recognition, Task, mistake
from mlclass.grader.tasks import conventions, linear, logistic
from mlclass.grader.tasks.intercepts import split_intercept, takes_intercept, vary_intercept

LOGISTIC_DESCENT = Task(
    ("ex2/logistic_descent",),
    recognition=Recognition(
        synonyms=r"(run|batch)?gradientdescent(logistic|reg)?",
        has_generic_name=True,
        required_operations=conventions.LOGISTIC_OPERATIONS,
        extension_operations=conventions.PREPROCESSING_OPERATIONS,
    ),
    sampling=Sampling(
        # The gradient that it is passed need not be the regularised one.
        problem_sizes=[replace(size, lambda_=0.0) for size in DEFAULT_PROBLEM_SIZES],
        derive_roles=split_intercept,
    ),
    parameters=Parameters(
        # Only with w and b: the Octave course has no such function to compare one of theta with.
        name_patterns=conventions.NAME_PATTERNS | {"theta": MATCH_NOTHING},
        optional_roles=("lambda_",),
        substitutes={"theta": [("w", "b")]},
        dimensions=[vary_intercept],
    ),
    outputs=replace(linear.DESCENT.outputs, adapters={}, labels={"theta": "w and b"}),
    behaviour=Behaviour(averages=True),
)
# These simulate the task's own function, so they hold for either model.
LOGISTIC_DESCENT.mistakes.extend(
    known for known in linear.DESCENT.mistakes if known.id in ("steps_miscounted", "one_step")
)

GRADIENTS = (linear.LINEAR_COST_REG, *logistic.LOGISTIC_COSTS)
COSTS = (linear.LINEAR_COST, *GRADIENTS)
INTERCEPT_FACTORS: dict[str, Callable[[TestCase], int]] = {
    "omits b from w @ x + b": lambda case: 0,
    "subtracts b, where it should add it": lambda case: -1,
    "adds b once for each feature, not once for each example": lambda case: len(case.w),
}


@mistake(
    (*COSTS, logistic.PREDICT_LOGISTIC),
    id="intercept_miscounted",
    hint="For example i, add b once to np.dot(w, X[i]), outside any loop over the features.",
    variants=INTERCEPT_FACTORS,
    applies_to=takes_intercept,
)
def simulate_intercept_miscounted(
    case: TestCase, factor: Callable[[TestCase], int]
) -> OutputValues:
    """Your {output} {variant}."""
    return case.replace(theta=np.append(factor(case) * case.b, case.w)).expected


def compute_data_term(case: TestCase) -> OutputValues:
    """Return the outputs of `case` without the penalty."""
    return case.replace(lambda_=0).expected


@mistake(
    COSTS,
    id="one_example",
    hint="Accumulate with +=, and divide by m and return only after the loop.",
    variants={"first": 0, "last": -1},
    applies_to=lambda features: features.has_operation("For|While"),
)
def simulate_one_example(case: TestCase, index: int) -> OutputValues:
    """Your {output} counts only the {variant} example."""
    single = compute_data_term(case.replace(X=case.X[[index]], y=case.y[[index]]))
    return {
        name: case.expected[name] - total + single[name] / case.m
        for name, total in compute_data_term(case).items()
    }


@mistake(
    GRADIENTS,
    id="part_not_averaged",
    hint="Divide both dj_dw and dj_db by m, after the loop.",
    variants={"b": slice(1), "w": slice(1, None)},
    applies_to=takes_intercept,
)
def simulate_part_not_averaged(case: TestCase, part: slice) -> OutputValues:
    """The derivative with respect to {variant} is not divided by m."""
    grad = case.expected["grad"].copy()
    grad[part] += (case.m - 1) * compute_data_term(case)["grad"][part]
    return {"grad": grad}


@mistake(
    GRADIENTS,
    id="feature_missing",
    hint="dj_dw[j] is the mean of each example's error times X[i, j].",
    applies_to=takes_intercept,
)
def simulate_feature_missing(case: TestCase) -> OutputValues:
    """The derivative with respect to w does not multiply each error by its feature."""
    data_term = compute_data_term(case)["grad"]
    return {"grad": case.expected["grad"] - data_term + data_term[0]}
