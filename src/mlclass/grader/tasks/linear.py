"""Linear regression: its costs, gradient descent and the normal equation."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from mlclass import ex1
from mlclass._course import samples
from mlclass._course.samples import Arguments, ProblemSize, Rng
from mlclass.grader.discovery.static_features import StaticFeatures
from mlclass.grader.model.cases import EdgeCase, OutputValues, RoleValues, Sampling, TestCase
from mlclass.grader.model.comparison import compute_output_error, match_entries
from mlclass.grader.model.input_adapters import COURSE_ADAPTER, Array, FixedSize, InputAdapter
from mlclass.grader.model.messages import define_message
from mlclass.grader.model.mistakes import set_first_output
from mlclass.grader.model.output_adapters import OutputAdapter
from mlclass.grader.model.task import (
    DEFAULT_RTOL,
    Behaviour,
    Binding,
    Outputs,
    Parameters,
    Recognition,
    Task,
    mistake,
)
from mlclass.grader.tasks import conventions, costs
from mlclass.grader.tasks.conventions import (
    LOGISTIC_OPERATIONS,
    fix_example_counts,
    fix_feature_count,
)
from mlclass.grader.tasks.costs import REGULARISED_SIZES
from mlclass.grader.tasks.general_mistakes import LOOP_HINT, WRONG_FACTORS
from mlclass.grader.tasks.intercepts import split_intercept


def compute_predictions(roles: RoleValues) -> Array:
    return roles["X"] @ roles["theta"]


def is_multivariate(features: StaticFeatures) -> bool:
    """Return whether `features` show that the function is used with several features."""
    return "multi" in f"{features.name} {features.file.stem}".lower() or features.data_files == {
        "ex1data2"
    }


def derive_descent_roles(roles: RoleValues) -> RoleValues:
    """Return the further roles that gradient descent may take, for `roles`."""
    history = np.zeros(roles["num_iters"])
    extra_roles = {"cost_function": ex1.computeCost, "lambda_": 0.0, "history": history}
    extra_roles["h"] = compute_predictions(roles)
    return split_intercept(roles) | extra_roles


def sample_unconverged_descent(rng: Rng, size: ProblemSize) -> Arguments:
    """Return arguments that stop well before the optimum, where mistakes would be invisible."""
    X, y, theta, alpha, num_iters = samples.sample_descent(rng, size)
    return X, y, theta, alpha * min(1, 7 / num_iters), num_iters


def vary_initial_theta(binding: Binding) -> Iterator[list[InputAdapter]]:
    """Yield a random initial theta, with enough iterations to reach the optimum."""

    def accept_optimum(values: list[Array], case: TestCase) -> list[Array]:
        optimum = ex1.normalEqn(case.X, case.y)
        has_converged = any(compute_output_error(value, optimum) < DEFAULT_RTOL for value in values)
        return [case.expected["theta"]] if has_converged else []

    if (
        "theta" not in binding.bound_roles
        and "num_iters" in binding.bound_roles
        and binding.candidate.features.has_operation(r"rand\w*")
    ):
        note = define_message(
            "random-start",
            "Its initial theta is random, so only the point of convergence was checked.",
        )
        yield [
            COURSE_ADAPTER,
            InputAdapter("random start", lambda roles: {"num_iters": 3000}, accept_optimum, note),
        ]


def drop_initial_cost(actual: Array, case: TestCase, expected: Array) -> Array | None:
    """Return the history `actual` without its first entry, if that is the initial cost."""
    has_initial_cost = match_entries(actual[0], ex1.computeCost(case.X, case.y, case.theta))
    return np.append(actual[1:], expected[len(actual) - 1 :][:1]) if has_initial_cost else None


EX1_FIXED_SIZES = [
    fix_feature_count(1, 2, is_too_specific=is_multivariate),
    fix_feature_count(2, 2),
    *fix_example_counts(47, 97),
]
EARLY_HISTORY = define_message(
    "initial-cost-in-history", "Its history starts with the cost before the first step."
)

WARM_UP = Task(
    ("ex1/warmUpExercise",),
    recognition=Recognition(synonyms="warmup", family="warm", required_operations="eye|identity"),
)
LINEAR_COST = Task(
    ("ex1/computeCost", "ex1/computeCostMulti"),
    recognition=replace(
        costs.RECOGNITION,
        family=conventions.COST_NAME,
        has_generic_name=True,
        excluded_operations=LOGISTIC_OPERATIONS,
    ),
    sampling=Sampling(derive_roles=costs.make_role_deriver(compute_predictions)),
    parameters=replace(costs.PARAMETERS, fixed_sizes=EX1_FIXED_SIZES),
    outputs=replace(costs.OUTPUTS, any_suffices=False),
    behaviour=costs.BEHAVIOUR,
)
DESCENT = Task(
    ("ex1/gradientDescent", "ex1/gradientDescentMulti"),
    recognition=Recognition(
        synonyms=r"batchgradientdescent",
        family=r"desc(?!ri)|gradientdec|^b?gd|gd$",
        has_generic_name=True,
        required_operations="For|While",
        excluded_operations=LOGISTIC_OPERATIONS,
        extension_operations=conventions.PREPROCESSING_OPERATIONS,
        is_identified_by_mistake=True,
    ),
    sampling=Sampling(sampler=sample_unconverged_descent, derive_roles=derive_descent_roles),
    parameters=Parameters(
        name_patterns=conventions.NAME_PATTERNS | {"history": r"\w*hist\w*|costs|js"},
        substitutes={"X": [("table",)], "y": [("table",)], "theta": [("w", "b")]},
        assumed_values={"theta": [0, 1], "alpha": [0.01], "num_iters": [1500]},
        ambiguous_roles=("table", "h"),
        dimensions=(*conventions.REGRESSION_DIMENSIONS, vary_initial_theta),
        fixed_sizes=[
            *EX1_FIXED_SIZES,
            FixedSize("a hundred steps or more", {"steps": 100}, [10, 20, 50, 100], 3),
        ],
    ),
    outputs=Outputs(
        is_open_ended=True,
        adapters={
            "theta": [
                OutputAdapter(
                    lambda actual, *_: actual[-1],
                    define_message("theta-history", "It returns the theta of every iteration."),
                )
            ],
            "J_history": [OutputAdapter(drop_initial_cost, EARLY_HISTORY, is_compatible=True)],
        },
    ),
    behaviour=Behaviour(averages=True),
)
NORMAL_EQUATION = Task(
    ("ex1/normalEqn",),
    recognition=Recognition(
        synonyms=r"normal?eq\w*",
        family=r"norm\w*eq|eq\w*normal|closedform",
        required_operations=r"p?inv|solve|lstsq|I",
        extension_operations=conventions.PREPROCESSING_OPERATIONS,
    ),
    parameters=Parameters(
        name_patterns=conventions.NAME_PATTERNS,
        substitutes={"X": [("table",), ("path",)], "y": [("table",), ("path",)]},
        ambiguous_roles=conventions.AMBIGUOUS_ROLES,
        dimensions=(conventions.vary_included_ones, conventions.vary_data_layout),
        fixed_sizes=[fix_feature_count(2, 2), *fix_example_counts(47, 97)],
    ),
)
SINGLE_EXAMPLE = EdgeCase(
    lambda case: case.replace(X=case.X[:1], y=case.y[:1]),
    define_message(
        "single-example", "It fails on a single example, which is where the learning curve starts."
    ),
    is_required=True,
)
LINEAR_COST_REG = Task(
    ("ex5/linearRegCostFunction",),
    recognition=replace(costs.RECOGNITION, excluded_operations=LOGISTIC_OPERATIONS),
    sampling=Sampling(
        problem_sizes=REGULARISED_SIZES, derive_roles=costs.make_role_deriver(compute_predictions)
    ),
    parameters=replace(
        costs.PARAMETERS,
        assumed_values={"lambda_": [0.0]},
        fixed_sizes=[fix_feature_count(1), fix_feature_count(8), *fix_example_counts(12)],
    ),
    outputs=costs.OUTPUTS,
    behaviour=replace(costs.BEHAVIOUR, edge_cases=[SINGLE_EXAMPLE]),
    requirements={"cost": ("J",), "gradient": ("grad",)},
)

SQUARED_ERRORS = (LINEAR_COST, LINEAR_COST_REG)
UPDATE_HINT = "Each step is theta = theta - alpha / m * X.T @ (X @ theta - y)."


def compute_cost_from_total(case: TestCase, total: float) -> OutputValues:
    """Return the cost of `case`, with `total` in place of the sum of squared errors."""
    return {
        "J": case.expected["J"]
        + (total - np.sum((case.X @ case.theta - case.y) ** 2)) / (2 * case.m)
    }


@mistake(SQUARED_ERRORS, id="broadcast", hint="Make X @ theta and y the same shape: np.ravel both.")
def simulate_broadcast_errors(case: TestCase) -> OutputValues:
    """Your {output} combines a 1-D array with a column, so the errors broadcast to m x m."""
    return compute_cost_from_total(case, np.sum(((case.X @ case.theta)[:, None] - case.y) ** 2))


WRONG_TOTALS = {
    "sums the errors without squaring them": lambda h, y: np.sum(h - y),
    "squares the sum of the errors, not each error": lambda h, y: np.sum(h - y) ** 2,
    "squares y alone, not the error": lambda h, y: np.sum(h - y**2),
    "doubles the errors (* 2) where it should square them": lambda h, y: 2 * np.sum(h - y),
    "omits the first example": lambda h, y: np.sum((h - y)[1:] ** 2),
    "omits the last example": lambda h, y: np.sum((h - y)[:-1] ** 2),
}


@mistake(
    SQUARED_ERRORS,
    id="wrong_total",
    hint="The sum is np.sum((X @ theta - y) ** 2).",
    variants=WRONG_TOTALS,
)
def simulate_wrong_total(case: TestCase, total: Callable[..., float]) -> OutputValues:
    """Your {output} {variant}."""
    return compute_cost_from_total(case, total(case.X @ case.theta, case.y))


def run_descent(case: TestCase, update_theta: Callable[[Any], Any]) -> OutputValues:
    """Return the outputs of gradient descent on `case`, with `update_theta` for each step."""
    thetas = [case.theta]
    for _ in range(case.num_iters):
        thetas.append(update_theta(thetas[-1].copy()))
    costs = np.sum((thetas[1:] @ case.X.T - case.y) ** 2, axis=1) / (2 * case.m)
    return {"theta": thetas[-1], "J_history": costs}


def compute_gradient(case: TestCase, theta: np.ndarray) -> np.ndarray:
    return case.X.T @ (case.X @ theta - case.y) / case.m


@mistake(
    DESCENT,
    id="not_simultaneous",
    hint="Compute the whole gradient from the old theta first. temp = theta does not copy.",
)
def simulate_not_simultaneous(case: TestCase) -> OutputValues:
    """The update is not simultaneous: later entries of theta use the earlier ones' new values."""

    def update_theta(theta: np.ndarray) -> np.ndarray:
        for j in range(len(theta)):
            theta[j] -= case.alpha * compute_gradient(case, theta)[j]
        return theta

    return run_descent(case, update_theta)


@mistake(
    DESCENT,
    id="steps_miscounted",
    hint=LOOP_HINT,
    variants={"one step too few": -1, "one step too many": 1},
)
def simulate_steps_miscounted(case: TestCase, extra: int) -> OutputValues:
    """Your loop takes {variant}."""
    return {"theta": case.replace(num_iters=case.num_iters + extra).expected["theta"]}


@mistake(
    DESCENT,
    id="one_step",
    hint="Move the return out of the loop, and carry theta between iterations.",
)
def simulate_one_step(case: TestCase) -> OutputValues:
    """Only one step is taken, whatever num_iters is."""
    return {"theta": case.replace(num_iters=1).expected["theta"]}


@mistake(DESCENT, id="step_scaled", hint=UPDATE_HINT, variants=WRONG_FACTORS)
def simulate_step_scaled(case: TestCase, factor: Callable[[TestCase], float]) -> OutputValues:
    """Each step is {variant}."""
    return run_descent(
        case, lambda theta: theta - factor(case) * case.alpha * compute_gradient(case, theta)
    )


@mistake(DESCENT, id="gradient_stale", hint=UPDATE_HINT)
def simulate_gradient_stale(case: TestCase) -> OutputValues:
    """Every step uses the errors of the first theta: they are never recomputed."""
    return run_descent(case, lambda theta: theta - case.alpha * compute_gradient(case, case.theta))


@mistake(DESCENT, id="gradient_summed", hint=UPDATE_HINT)
def simulate_gradient_summed(case: TestCase) -> OutputValues:
    """The gradient is summed to one number, so every entry of theta takes the same step."""
    return run_descent(case, lambda theta: theta - case.alpha * compute_gradient(case, theta).sum())


@mistake(DESCENT, id="entry_never_updated", hint=LOOP_HINT, variants={"first": 0, "last": -1})
def simulate_entry_never_updated(case: TestCase, index: int) -> OutputValues:
    """The {variant} entry of theta is never updated."""
    is_updated = np.arange(case.theta.size) != index % case.theta.size
    return run_descent(
        case, lambda theta: theta - is_updated * case.alpha * compute_gradient(case, theta)
    )


@mistake(
    DESCENT,
    id="history_constant",
    hint="Record the cost of the new theta after each step.",
    is_specific=False,
)
def simulate_history_constant(case: TestCase) -> OutputValues:
    """Every entry of the history is the cost of the first theta."""
    return {"J_history": np.full(case.num_iters, ex1.computeCost(case.X, case.y, case.theta))}


WRONG_INVERSES = {
    "inverts each entry of XᵀX (** -1, or 1 /), not the matrix": lambda A: 1 / A,
    "never inverts XᵀX": lambda A: A,
}


@mistake(
    NORMAL_EQUATION,
    id="not_inverted",
    hint="theta = np.linalg.pinv(X.T @ X) @ X.T @ y",
    variants=WRONG_INVERSES,
)
def simulate_not_inverted(case: TestCase, invert: Callable[[Any], Any]) -> OutputValues:
    """It {variant}."""
    return set_first_output(case, invert(case.X.T @ case.X) @ case.X.T @ case.y)
