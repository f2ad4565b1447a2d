"""Collaborative filtering: its cost and gradient, and each movie's mean."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from mlclass._course import ex8
from mlclass._course.samples import Arguments, ProblemSize, Rng
from mlclass.common import unroll
from mlclass.grader.model.cases import EdgeCase, OutputValues, RoleValues, Sampling, TestCase
from mlclass.grader.model.input_adapters import COURSE_ADAPTER, Array, InputAdapter, map_roles
from mlclass.grader.model.messages import define_message
from mlclass.grader.model.names import COUNT_PREFIX, GRADIENT_NAME
from mlclass.grader.model.output_adapters import accept_variant
from mlclass.grader.model.task import (
    Behaviour,
    Binding,
    Outputs,
    Parameters,
    Recognition,
    Task,
    mistake,
)
from mlclass.grader.tasks import conventions
from mlclass.grader.tasks.costs import ROUNDED

ROLE_PATTERNS = {
    "num_users": rf"{COUNT_PREFIX}(users?|u)(num|count)?",
    "num_movies": rf"{COUNT_PREFIX}(movies?|items?|films?)(num|count)?|nm",
    "num_features": rf"{COUNT_PREFIX}(feat\w*|factors?)|nf?|k",
    "Y": r"y\w*|ratings?",
    "R": r"r|r(mat\w*|sub|small|test)|\w*(mask|rated|indicator)\w*",
}


def split_params(roles: RoleValues) -> RoleValues:
    """Return X and Theta from the params of `roles`."""
    X, Theta = np.split(roles["params"], [roles["num_movies"] * roles["num_features"]])
    shape = (-1, roles["num_features"])
    return {
        "X": X.reshape(shape, order="F").copy(),
        "Theta": Theta.reshape(shape, order="F").copy(),
    }


def compute_row_major_indices(case: TestCase) -> Array:
    """Return the index in the params of `case` of each entry of their row-major form."""
    indices = split_params(case.roles | {"params": np.arange(case.params.size)})
    return unroll(indices["X"].T, indices["Theta"].T)


def make_gradient_converter(is_row_major: bool) -> Callable[[list[Array], TestCase], list[Array]]:
    """Return a converter of a gradient, as a vector or as two matrices, to the course's order."""

    def convert_results(values: list[Array], case: TestCase) -> list[Array]:
        by_shape = {value.shape: value for value in values}
        if is_row_major and case.params.shape in by_shape:
            return [
                v[compute_row_major_indices(case).argsort()] if v.shape == case.params.shape else v
                for v in values
            ]
        if case.X.shape in by_shape and case.Theta.shape in by_shape:
            others = [value for value in values if value.ndim < 2]
            return [*others, unroll(by_shape[case.X.shape], by_shape[case.Theta.shape])]
        return values

    return convert_results


def vary_unrolling_order(binding: Binding) -> Iterator[list[InputAdapter]]:
    """Yield params in column-major and in row-major order."""
    # NumPy unrolls in row-major order unless it is passed order="F".
    is_column_major = (
        binding.candidate.features.has_literal("F", "f")
        or binding.candidate.features.requires_course_signature
        or "X" in binding.bound_roles
    )
    note = define_message(
        "row-major",
        "It unrolls in row-major order and Octave in column-major, so the entries are permuted.",
    )
    yield [
        InputAdapter(
            convert_results=make_gradient_converter(False), cost=0 if is_column_major else 1
        ),
        InputAdapter(
            "row-major unrolling",
            lambda roles: {"params": unroll(roles["X"].T, roles["Theta"].T)},
            make_gradient_converter(True),
            note,
            cost=1 if is_column_major else 0,
        ),
    ]


def vary_mask_dtype(binding: Binding) -> Iterator[list[InputAdapter]]:
    """Yield R as integers, as SciPy loads it, and as booleans, as the course has it."""
    yield [COURSE_ADAPTER, InputAdapter(convert_roles=map_roles(lambda R: R == 1, "R"))]


USER_BIAS = define_message("user-bias", "It takes a bias for each user, as the 2022 course does.")


def vary_user_bias(binding: Binding) -> Iterator[list[InputAdapter]]:
    """Yield b, the 2022 course's bias for each user, as a row and as a 1-D array.

    It is added to the ratings too, so the errors, and hence the expected outputs, are unchanged.
    """

    def add_bias(roles: RoleValues) -> RoleValues:
        return {"Y": roles["Y"] + roles["R"] * roles["b"]}

    def add_flat_bias(roles: RoleValues) -> RoleValues:
        return add_bias(roles) | {"b": roles["b"].ravel()}

    if "b" in binding.bound_roles:
        name, note = "a bias per user", None if binding.candidate.features.is_lab else USER_BIAS
        yield [
            InputAdapter(name, add_bias, note=note, cost=0),
            InputAdapter(name, add_flat_bias, note=note),
        ]


def sample_masked_ratings(rng: Rng, size: ProblemSize) -> Arguments:
    """Return Y and R as the course's file has them: R is logical, and Y is 0 wherever R is."""
    Y, R = ex8.sample_ratings(rng, size)
    return Y * R, R == 1


def sample_masked_filtering(rng: Rng, size: ProblemSize) -> Arguments:
    """Return the arguments of cofiCostFunc, with a Y that is 0 wherever R is."""
    params, Y, R, *others = ex8.sample_filtering(rng, size)
    return params, Y * R, R, *others


def derive_filtering_roles(roles: RoleValues) -> RoleValues:
    """Return X, Theta and a different bias for each user, for `roles`."""
    b = np.cos(np.arange(roles["num_users"]))[None].round(2)
    return split_params(roles) | {"b": b, "with_gradient": True}


# Movies are m, users m_val and features n.
SMALL = ProblemSize(m=4, m_val=3, n=2, lambda_=3.0)
LARGE = ProblemSize(m=7, m_val=5, n=3, lambda_=0.7)
UNMASKED_Y = EdgeCase(
    lambda case: case.replace(Y=case.Y + 1),
    define_message("requires-masked-y", "It requires Y to be 0 wherever R is."),
)
COFI_COST = Task(
    ("ex8/cofiCostFunc",),
    recognition=Recognition(
        synonyms=r"cofi(cost|grad)\w*|coll?ab\w*(cost|grad)\w*",
        family=f"cofi|{conventions.COST_NAME}|{GRADIENT_NAME}",
        required_operations=r"MatMult|dot|matmul|einsum|Mult",
        excluded_operations=r"exp|expit|log|sigmoid",
        extension_operations=conventions.OPTIMISER_OPERATIONS,
        is_identified_by_mistake=True,
    ),
    sampling=Sampling(
        problem_sizes=[replace(SMALL, lambda_=0.0), SMALL, LARGE],
        sampler=sample_masked_filtering,
        derive_roles=derive_filtering_roles,
    ),
    parameters=Parameters(
        name_patterns=ROLE_PATTERNS
        | {
            "params": r"\w*param\w*|xtheta|(unrolled|flat)\w*|theta|x|w",
            "b": r"b|\w*bias\w*",
            "X": r"x\w*|movie\w*",
            "Theta": r"thetas?\w*|w|user\w*",
            "with_gradient": conventions.NAME_PATTERNS["with_gradient"],
        },
        optional_roles=("num_users", "num_movies", "num_features"),
        substitutes={"params": [("X", "Theta")]},
        assumed_values={"lambda_": [0.0]},
        integer_roles=("R",),
        dimensions=[vary_unrolling_order, vary_user_bias, vary_mask_dtype],
    ),
    outputs=Outputs(
        any_suffices=True,
        is_auxiliary=lambda value, case: value.shape == case.Y.shape,
        labels={"J": "cost", "grad": "gradient"},
        adapters={"J": [ROUNDED]},
    ),
    behaviour=Behaviour(must_be_pure=True, edge_cases=[UNMASKED_Y]),
    requirements={
        "cost": ("J@0",),
        "gradient": ("grad@0",),
        "regularised cost": ("J",),
        "regularised gradient": ("grad",),
    },
)


UNMASKED_YNORM = accept_variant(
    lambda case: case.Y - case.expected["Ymean"][:, None],
    define_message(
        "unmasked-ynorm",
        "Its Ynorm is not 0 where there is no rating; R masks those entries in the cost.",
    ),
    is_compatible=True,
)
NORMALISE_RATINGS = Task(
    ("ex8/normalizeRatings",),
    recognition=Recognition(
        synonyms=r"(mean)?normali[sz]e?\w*ratings?",
        family=r"normali[sz]",
        required_operations=r"\w*mean|average|Div",
        excluded_operations="std|var|sqrt",
    ),
    sampling=Sampling(
        problem_sizes=[SMALL, LARGE],
        sampler=sample_masked_ratings,
        derive_roles=lambda roles: dict(
            zip(["num_movies", "num_users"], roles["Y"].shape, strict=True)
        ),
    ),
    parameters=Parameters(
        name_patterns=ROLE_PATTERNS, integer_roles=("R",), dimensions=[vary_mask_dtype]
    ),
    outputs=Outputs(adapters={"Ynorm": [UNMASKED_YNORM]}),
    behaviour=Behaviour(edge_cases=[UNMASKED_Y]),
)


def compute_cost_and_gradient(case: TestCase, errors: Array, penalised: Array) -> OutputValues:
    """Return J and grad for `case` from `errors`, regularising the params `penalised`."""
    return {
        "J": np.sum(errors**2) / 2 + case.lambda_ / 2 * np.sum(penalised**2),
        "grad": unroll(errors @ case.Theta, errors.T @ case.X) + case.lambda_ * penalised,
    }


def compute_errors(case: TestCase) -> Array:
    return case.R * (case.X @ case.Theta.T - case.Y)


@mistake(
    COFI_COST,
    id="wrong_mask",
    hint="Subtract first, then mask: multiply each error by the same entry of R.",
)
def simulate_wrong_mask(case: TestCase) -> OutputValues:
    """Your {output} counts the entries that have no rating: R does not mask the errors."""
    errors = case.X @ case.Theta.T - case.Y
    unbiased, biased = (
        compute_cost_and_gradient(case, errors + (1 - case.R) * b, case.params) for b in (0, case.b)
    )
    return {name: (unbiased[name], biased[name]) for name in unbiased}


BIAS_HINT = "User j's prediction for movie i is W[j] @ X[i] + b[0, j]. Regularise only W and X."


@mistake(COFI_COST, id="user_bias", hint=BIAS_HINT, variants={"omits": -1, "subtracts": -2})
def simulate_wrong_user_bias(case: TestCase, factor: int) -> OutputValues:
    """Your {output} {variant} each user's bias, where the prediction should add it."""
    errors = compute_errors(case) + factor * case.R * case.b
    return compute_cost_and_gradient(case, errors, case.params)


@mistake(COFI_COST, id="bias_penalised", hint=BIAS_HINT)
def simulate_user_bias_penalised(case: TestCase) -> OutputValues:
    """Your {output} regularises the users' biases too."""
    return {"J": case.expected["J"] + case.lambda_ / 2 * np.sum(case.b**2)}


def zero_first_column(matrix: Array) -> Array:
    return matrix * (np.arange(matrix.shape[1]) > 0)


WRONG_PENALTIES: dict[str, Callable[[TestCase], Array]] = {
    "has no penalty": lambda case: 0 * case.params,
    "regularises the users' parameters, but not X": lambda case: unroll(0 * case.X, case.Theta),
    "regularises X, but not the users' parameters": lambda case: unroll(case.X, 0 * case.Theta),
    "does not regularise the first feature, which is not a bias here": lambda case: unroll(
        zero_first_column(case.X), zero_first_column(case.Theta)
    ),
}
PENALTY_HINT = (
    "Add lambda_ / 2 times the sum of the squares of both matrices to J, and lambda_ times each"
    " matrix to its gradient."
)


@mistake(COFI_COST, id="wrong_penalty", hint=PENALTY_HINT, variants=WRONG_PENALTIES)
def simulate_wrong_penalty(case: TestCase, penalised: Callable[[TestCase], Array]) -> OutputValues:
    """Your {output} {variant}."""
    return compute_cost_and_gradient(case, compute_errors(case), penalised(case))


@mistake(
    COFI_COST,
    id="penalty_scaled",
    hint=PENALTY_HINT,
    variants={"doubled": 2, "halved": 0.5, "subtracted": -1},
)
def simulate_penalty_scaled(case: TestCase, factor: float) -> OutputValues:
    """In your {output}, the penalty is {variant}."""
    unregularised = case.replace(lambda_=0).expected
    return {
        name: unregularised[name] + factor * (case.expected[name] - unregularised[name])
        for name in unregularised
    }


WRONG_DIVISORS: dict[str, Callable[[TestCase], Any]] = {
    "twice what they should be": lambda case: 0.5,
    "half what they should be": lambda case: 2,
    "of the wrong sign": lambda case: -1,
    "divided by the number of movies, but this cost has no m": lambda case: case.num_movies,
    "divided by the number of ratings, but this cost has no m": lambda case: case.R.sum(),
}


@mistake(
    COFI_COST,
    id="errors_scaled",
    hint="J is half the sum of the squared errors, and the half cancels in grad.",
    variants=WRONG_DIVISORS,
)
def simulate_errors_scaled(case: TestCase, divisor: Callable[[TestCase], Any]) -> OutputValues:
    """In your {output}, the error terms are {variant}."""
    unregularised = case.replace(lambda_=0).expected
    return {
        name: tuple(
            unregularised[name] / divisor(case) + (case.expected[name] - unregularised[name]) / d
            for d in (1, divisor(case))
        )
        for name in unregularised
    }


MIXED_ORDERS: dict[str, Callable[[TestCase, Array], Array]] = {
    "reshapes params column-major but unrolls the gradient row-major": lambda case, g: g[
        compute_row_major_indices(case)
    ],
    "reshapes params row-major but unrolls the gradient column-major": lambda case, g: g[
        compute_row_major_indices(case).argsort()
    ],
    "takes X from params first, but puts Theta first in the gradient": lambda case, g: np.roll(
        g, -case.X.size
    ),
}


@mistake(
    COFI_COST,
    id="orders_differ",
    hint="Unroll the gradient just as params is: X first, and in one order.",
    variants=MIXED_ORDERS,
)
def simulate_orders_differ(
    case: TestCase, reorder: Callable[[TestCase, Array], Array]
) -> OutputValues:
    """It {variant}."""
    return {"grad": reorder(case, case.expected["grad"])}


ROW_MEAN_HINT = "For every row of Y, average the entries where the same row of R is 1."


@mistake(NORMALISE_RATINGS, id="loops_over_users", hint=ROW_MEAN_HINT, faulty_names="for")
def simulate_loops_over_users(case: TestCase) -> OutputValues:
    """Its loop runs to the number of users, so the later movies are omitted."""
    is_visited = np.arange(case.num_movies) < case.num_users
    Ynorm = case.expected["Ynorm"] * is_visited[:, None]
    return {
        "Ynorm": (Ynorm, Ynorm + case.Y * ~is_visited[:, None]),
        "Ymean": case.expected["Ymean"] * is_visited,
    }


@mistake(NORMALISE_RATINGS, id="unrated_counted", hint=ROW_MEAN_HINT)
def simulate_unrated_counted(case: TestCase) -> OutputValues:
    """The mean counts the users who have not rated the movie, as zeros."""
    Ymean = case.Y.mean(axis=1, keepdims=True)
    return {"Ynorm": (case.R * (case.Y - Ymean), case.Y - Ymean), "Ymean": Ymean}
