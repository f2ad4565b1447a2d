"""Mistakes in regularisation, which logistic, linear and network costs share."""

from collections.abc import Callable
from typing import Any

import numpy as np

from mlclass.common import unroll
from mlclass.grader.discovery.static_features import StaticFeatures
from mlclass.grader.model.cases import OutputValues, TestCase
from mlclass.grader.model.messages import Verbatim, define_message
from mlclass.grader.model.task import mistake
from mlclass.grader.results import Exemption, ExemptionCondition
from mlclass.grader.tasks.general_mistakes import WRONG_FACTORS
from mlclass.grader.tasks.intercepts import takes_intercept
from mlclass.grader.tasks.linear import LINEAR_COST_REG
from mlclass.grader.tasks.logistic import LOGISTIC_COST_REG
from mlclass.grader.tasks.network import NETWORK_COST

REGRESSIONS = (LOGISTIC_COST_REG, LINEAR_COST_REG)
REGULARISED_COSTS = (*REGRESSIONS, NETWORK_COST)
INTERIM_VERSION = Exemption(
    ExemptionCondition.SUCCESSOR,
    define_message("interim-version", "It has no regularisation term: {other} adds that."),
    excluded_names="(?i)reg(?!r)",
)
BIAS_HINT = "Penalise theta[1:] only; in a network, Theta[:, 1:]."
PENALTY_HINT = (
    "Add lambda_ / (2 * m) * np.sum(theta[1:] ** 2) to J, and lambda_ / m * theta[1:] to grad[1:]."
)


def build_mask(case: TestCase, predicate: Callable[..., Any]) -> np.ndarray:
    """Return the unrolled mask of the weights of `case` where `predicate(row, column, layer)`."""
    Thetas = [case.Theta1, case.Theta2] if case.spec is NETWORK_COST.spec else [case.theta[None]]
    masks = (predicate(*np.indices(Theta.shape), layer) for layer, Theta in enumerate(Thetas))
    return unroll(*masks)


def build_non_bias_mask(case: TestCase) -> np.ndarray:
    return build_mask(case, lambda row, column, layer: column > 0)


def add_penalty(case: TestCase, J: Any, grad: Any) -> OutputValues:
    """Return the unregularised outputs of `case`, plus λ/2m times `J` and λ/m times `grad`."""
    unregularised, scale = case.replace(lambda_=0).expected, case.lambda_ / case.m
    return {"J": unregularised["J"] + scale / 2 * J, "grad": unregularised["grad"] + scale * grad}


def penalise_weights(case: TestCase, mask: Any) -> OutputValues:
    """Return the outputs of `case`, with the penalty of each weight multiplied by `mask`."""
    return add_penalty(case, np.sum(mask * case.theta**2), mask * case.theta)


@mistake(REGULARISED_COSTS, id="bias_penalised", hint=BIAS_HINT)
def simulate_bias_penalised(case: TestCase) -> OutputValues:
    """Your {output} regularises the bias too: theta[0], or in a network each first column."""
    return penalise_weights(case, 1)


@mistake(
    REGRESSIONS,
    id="octave_index_kept",
    hint=Verbatim("Octave's theta(2:end) is theta[1:], and theta(1) is theta[0]."),
)
def simulate_octave_index_kept(case: TestCase) -> OutputValues:
    """Your {output} exempts theta[1] from the penalty, not theta[0]: indices start at 0 here."""
    return penalise_weights(case, build_mask(case, lambda row, column, layer: column != 1))


@mistake(REGULARISED_COSTS, id="penalty_starts_late", hint=BIAS_HINT)
def simulate_penalty_starts_late(case: TestCase) -> OutputValues:
    """Your {output} leaves the first two entries out of the penalty, not only the bias."""
    return penalise_weights(case, build_mask(case, lambda row, column, layer: column > 1))


@mistake(
    REGRESSIONS,
    id="penalty_stops_early",
    hint="theta[1:] runs to the end; theta[1:-1] and range(1, n - 1) omit the last entry.",
)
def simulate_penalty_stops_early(case: TestCase) -> OutputValues:
    """Your {output} leaves the last entry of theta out of the penalty."""
    return penalise_weights(
        case, build_non_bias_mask(case) * (np.arange(case.theta.size) < case.theta.size - 1)
    )


@mistake(REGRESSIONS, id="one_weight_penalised", hint="theta[1:] needs its colon.")
def simulate_one_weight_penalised(case: TestCase) -> OutputValues:
    """Your {output} penalises theta[1] alone, which is enough only with one feature."""
    return penalise_weights(case, build_mask(case, lambda row, column, layer: column == 1))


def clears_matrix_row(features: StaticFeatures) -> bool:
    return (
        features.has_operation("mat|matrix")
        and features.has_operation("Subscript=")
        and features.has_literal(0)
    )


@mistake(
    REGRESSIONS,
    id="whole_row_cleared",
    hint="Clear one entry: [0, 0].",
    applies_to=clears_matrix_row,
)
def simulate_whole_row_cleared(case: TestCase) -> OutputValues:
    """Your {output} has no penalty: on a row np.matrix, index [0] clears the whole row."""
    return penalise_weights(case, 0)


@mistake(REGULARISED_COSTS, id="lambda_dropped", hint=PENALTY_HINT, exemption=INTERIM_VERSION)
def simulate_lambda_dropped(case: TestCase) -> OutputValues:
    """Your {output} has no penalty: lambda makes no difference to it."""
    return penalise_weights(case, 0)


@mistake(REGULARISED_COSTS, id="penalty_scaled", hint=PENALTY_HINT, variants=WRONG_FACTORS)
def simulate_penalty_scaled(case: TestCase, factor: Callable[[TestCase], float]) -> OutputValues:
    """The penalty in your {output} is {variant}."""
    return penalise_weights(case, build_non_bias_mask(case) * factor(case))


@mistake(
    REGULARISED_COSTS,
    id="lambda_miscounted",
    hint=PENALTY_HINT,
    variants={"omits the factor lambda": -1, "has lambda twice": 1},
)
def simulate_lambda_miscounted(case: TestCase, power: int) -> OutputValues:
    """The penalty in your {output} {variant}."""
    return case.replace(lambda_=case.lambda_ ** (power + 1)).expected


@mistake(
    REGULARISED_COSTS,
    id="theta_missing",
    hint=PENALTY_HINT,
    variants={"has lambda in place of theta": 1, "omits theta": 0},
)
def simulate_theta_missing(case: TestCase, power: int) -> OutputValues:
    """The penalty in your {output} {variant}."""
    substitute = build_non_bias_mask(case) * case.lambda_**power
    return add_penalty(case, np.sum(substitute**2), substitute)


@mistake(
    REGULARISED_COSTS,
    id="weights_summed",
    hint=PENALTY_HINT,
    variants={"does not square the weights": 1, "squares the sum of the weights": 2},
)
def simulate_weights_summed(case: TestCase, power: int) -> OutputValues:
    """The penalty in your {output} {variant}."""
    return {"J": add_penalty(case, np.sum(build_non_bias_mask(case) * case.theta) ** power, 0)["J"]}


@mistake(REGRESSIONS, id="pull_summed", hint=PENALTY_HINT)
def simulate_penalty_gradient_summed(case: TestCase) -> OutputValues:
    """Your {output} adds the sum of the weights to each entry, not that entry's own weight."""
    return {"grad": add_penalty(case, 0, build_non_bias_mask(case) * case.theta[1:].sum())["grad"]}


@mistake(
    REGULARISED_COSTS,
    id="bias_zeroed",
    hint="Zero the bias in a copy, theta.copy(), and predict with the original.",
    applies_to=lambda features: not takes_intercept(features),
)
def simulate_bias_zeroed(case: TestCase) -> OutputValues:
    """Your {output} sets the bias to zero before predicting with it, not only in the penalty."""
    return case.replace(theta=case.theta * build_non_bias_mask(case)).expected


WRONG_MASKS = {
    "exempts the first row, not the first column": lambda row, column, layer: row > 0,
    "exempts the first row as well as the first column": lambda row, column, _: row * column > 0,
    "covers Theta1 only": lambda row, column, layer: (column > 0) & (layer == 0),
    "covers Theta2 only": lambda row, column, layer: (column > 0) & (layer == 1),
    "includes the bias column of Theta1": lambda row, column, layer: (column > 0) | (layer == 0),
    "includes the bias column of Theta2": lambda row, column, layer: (column > 0) | (layer == 1),
    "includes every bias but the very first": lambda row, column, layer: row + column + layer > 0,
}


@mistake(
    NETWORK_COST,
    id="wrong_weights_penalised",
    hint="Penalise Theta1[:, 1:] and Theta2[:, 1:].",
    variants=WRONG_MASKS,
)
def simulate_wrong_weights_penalised(case: TestCase, predicate: Callable[..., Any]) -> OutputValues:
    """The penalty in your {output} {variant}."""
    return penalise_weights(case, build_mask(case, predicate))


@mistake(
    REGULARISED_COSTS,
    id="fit_scaled",
    hint="Divide the sum over the examples by m once (2m for squared error).",
    variants=WRONG_FACTORS,
    is_specific=False,
)
def simulate_fit_scaled(case: TestCase, factor: Callable[[TestCase], float]) -> OutputValues:
    """Apart from the penalty, your {output} is {variant}."""
    unregularised = case.replace(lambda_=0).expected
    return {
        name: case.expected[name] + (factor(case) - 1) * unregularised[name]
        for name in unregularised
    }
