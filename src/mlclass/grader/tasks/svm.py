"""Support vector machines: the Gaussian kernel, and the search for C and sigma."""

from collections.abc import Callable, Iterator, Sequence
from functools import cache, partial
from itertools import product
from typing import Any

import numpy as np

from mlclass._core.comparison.diagnostic import Diagnostic
from mlclass._course.ex6 import GRID_VALUES
from mlclass._course.samples import Arguments, ProblemSize, Rng
from mlclass.common.acceleration.kernels import enable_warm_start
from mlclass.ex6 import gaussianKernel, svmPredict, svmTrain
from mlclass.grader.discovery.static_features import StaticFeatures
from mlclass.grader.model.cases import OutputValues, Sampling, TestCase
from mlclass.grader.model.comparison import match_entries
from mlclass.grader.model.input_adapters import COURSE_ADAPTER, Array, InputAdapter
from mlclass.grader.model.messages import define_message
from mlclass.grader.model.mistakes import set_first_output
from mlclass.grader.model.names import match_roles
from mlclass.grader.model.output_adapters import OutputAdapter
from mlclass.grader.model.task import (
    Behaviour,
    Binding,
    Outputs,
    Parameters,
    Recognition,
    Task,
    mistake,
)

GAUSSIAN_KERNEL = Task(
    ("ex6/gaussianKernel",),
    recognition=Recognition(
        synonyms=r"(gauss|rbf)kernel",
        family=r"gauss\w*kern|rbf|similarity",
        required_operations=r"exp|e|rbf_kernel",
    ),
    sampling=Sampling(derive_roles=lambda roles: {"gamma": 1 / (2 * roles["sigma"] ** 2)}),
    parameters=Parameters(
        name_patterns={
            "x1": r"(x|v|vec)(1|i|a)?|a|u",
            "x2": r"(x|v|vec)(2|j|b)|b|v|y|z|l|landmark",
            "sigma": r"sig\w*|σ|s|std|(band)?width",
        },
        substitutes={"sigma": [("gamma",)]},
        assumed_values={"sigma": [1.0]},
    ),
    outputs=Outputs(labels={"sim": "similarity"}),
)

WIDTH_HINT = "Divide by (2 * sigma**2), with the parentheses."
WRONG_DIVISORS = {
    "by σ², without the 2": lambda sigma: sigma**2,
    "by 2σ: σ is not squared": lambda sigma: 2 * sigma,
    "by (2σ)²: the 2 is squared too": lambda sigma: 4 * sigma**2,
    "by 2, and then multiplies by σ²: parentheses are missing": lambda sigma: 2 / sigma**2,
}


@mistake(GAUSSIAN_KERNEL, id="wrong_width", hint=WIDTH_HINT, variants=WRONG_DIVISORS)
def simulate_wrong_width(case: TestCase, divisor: Callable[[float], float]) -> OutputValues:
    """It divides the squared distance {variant}."""
    return set_first_output(case, np.exp(-np.sum((case.x1 - case.x2) ** 2) / divisor(case.sigma)))


WRONG_DISTANCES = {
    "The distance is not squared": lambda d: np.linalg.norm(d),
    "The differences are summed before they are squared": lambda d: np.sum(d) ** 2,
    "The squared differences are never summed": lambda d: d**2,
    "The squared differences are averaged, not summed": lambda d: np.mean(d**2),
    "The exponent lacks its minus sign": lambda d: -np.sum(d**2),
}


@mistake(
    GAUSSIAN_KERNEL,
    id="wrong_distance",
    hint="Square each entry of x1 - x2, sum them, and negate.",
    variants=WRONG_DISTANCES,
)
def simulate_wrong_distance(case: TestCase, square: Callable[[Array], Any]) -> OutputValues:
    """{variant}."""
    return set_first_output(case, np.exp(-square(case.x1 - case.x2) / (2 * case.sigma**2)))


type Grid = tuple[float, ...]  # the values of C, or of sigma, in ascending order

GRID_LENGTHS = range(3, 21)  # a shorter list is a shape, and a longer one too slow to search
MIN_PARAMETER, MAX_PARAMETER = 1e-4, 1e4  # these bound the values that svmTrain is given
SOLVER_ERROR_COUNT = 1  # by which an approximate solver's choice may be worse than the best
# Training examples repeated in the validation set, so that both have the same majority class.
# Otherwise predictions that broadcast against yval happen to select the best pair.
SHARED_EXAMPLE_COUNT = 4


def sample_distinct_optimum(rng: Rng, size: ProblemSize) -> Arguments:
    """Return data on which an approximate solver finds a best pair, and a wrong gamma does not.

    Few samples have that property, so `size.steps` is the seed of one, and `rng` only reflects it.
    """
    generator = np.random.default_rng(size.steps)
    X = generator.uniform(-1, 1, (size.m + size.m_val, 2))
    y = 1.0 * (0.7 * np.sin(3 * X[:, 0]) > X[:, 1] + generator.normal(0, 0.25, len(X)))
    X = rng.permutation(X * rng.choice([-1, 1], 2), axis=1)
    majority = np.flatnonzero(y[: size.m] == np.median(y[: size.m]))
    validation = np.append(np.arange(size.m, len(X)), majority[:SHARED_EXAMPLE_COUNT])
    return X[: size.m], y[: size.m], X[validation], y[validation]


@cache
@enable_warm_start
def count_validation_errors(
    case: TestCase, Cs: Grid = GRID_VALUES, sigmas: Grid = GRID_VALUES
) -> Array:
    """Return the validation error count on `case`, by C in `Cs` and sigma in `sigmas`."""
    kernels = [partial(gaussianKernel, sigma=sigma) for sigma in sigmas]
    predictions = [
        [svmPredict(svmTrain(case.X, case.y, C, k), case.Xval) for C in Cs] for k in kernels
    ]
    return np.sum(predictions != case.yval, axis=2).T


def is_on_grid(value: float, grid: Sequence[float]) -> bool:
    """Return whether `value` is one of `grid`, up to rounding."""
    return bool(match_entries(value, grid).any())


def is_best_pair(C: float, sigma: float, case: TestCase) -> bool:
    """Return whether `C` and `sigma` are on the course's grid, and tie for the best on `case`."""
    counts = count_validation_errors(case)
    is_pair = np.outer(match_entries(C, GRID_VALUES), match_entries(sigma, GRID_VALUES))
    return bool(np.any(is_pair & (counts == counts.min())))


def count_pair_errors(C: float, sigma: float, case: TestCase) -> float:
    """Return the validation error count of `C` and `sigma` on `case`; Inf if either is absurd."""
    if not MIN_PARAMETER < min(C, sigma) <= max(C, sigma) < MAX_PARAMETER:
        return np.inf
    return count_validation_errors(case, (C,), (sigma,)).item()


def is_nearly_best(C: float, sigma: float, case: TestCase, Cs: Grid, sigmas: Grid) -> bool:
    """Return whether `C` and `sigma` make about as few errors on `case` as any of the grids'."""
    minimum = count_validation_errors(case, Cs, sigmas).min()
    return count_pair_errors(C, sigma, case) <= minimum + SOLVER_ERROR_COUNT


def is_best_on_own_grid(C: float, sigma: float, case: TestCase, grids: Sequence[Grid]) -> bool:
    """Return whether `C` and `sigma` are the best of a search other than the course's.

    That is over two of `grids` that contain them. If no two do, the grid is a computed one, which
    may miss the course's optimum, so they need only be as good as the course's second best.
    """
    searches = [
        (Cs, sigmas)
        for Cs, sigmas in product(grids, repeat=2)
        if is_on_grid(C, Cs) and is_on_grid(sigma, sigmas)
    ]
    if not (searches or (is_on_grid(C, GRID_VALUES) and is_on_grid(sigma, GRID_VALUES))):
        return count_pair_errors(C, sigma, case) <= np.unique(count_validation_errors(case))[1]
    return any(
        search != (GRID_VALUES, GRID_VALUES) and is_nearly_best(C, sigma, case, *search)
        for search in searches
    )


def is_best_gamma(C: float, gamma: float, case: TestCase, grids: Sequence[Grid]) -> bool:
    """Return whether `C` and scikit-learn's `gamma` are the best of a search over `grids`.

    The course's values are widths: passing those as gamma is a mistake, not a grid of gammas.
    """
    return any(
        is_on_grid(C, Cs)
        and is_on_grid(gamma, gammas)
        and gammas != GRID_VALUES
        and is_nearly_best(C, to_sigma(gamma), case, Cs, tuple(map(to_sigma, gammas)))
        for Cs, gammas in product(grids, repeat=2)
    )


def to_sigma(gamma: float) -> float:
    """Return the width of the Gaussian kernel that has scikit-learn's `gamma`."""
    return (2 * gamma) ** -0.5


def accept_pair_if(
    predicate: Callable[[float, float, TestCase], bool],
    note: Diagnostic | None = None,
    start: int = 0,
    **fields: Any,
) -> OutputAdapter:
    """Return an adapter for two returned scalars, from `start`, if `predicate(*them, case)`."""

    def convert(values: Any, case: TestCase, expected: Array) -> Array | None:
        first, second, *_ = [value.item() for value in values if not value.ndim][start:]
        return expected if predicate(first, second, case) else None

    return OutputAdapter(convert, note, takes_all_values=True, **fields)


RETURNS_GAMMA = define_message(
    "returns-gamma", "It returns scikit-learn's gamma, which is 1 / (2σ²), in place of sigma."
)
OTHER_GRID = define_message("other-grid", "It tries other values than the course's eight.")
# The course has learners hard-code what their search found. Its solver finds any of these.
CONSTANTS_ADAPTER = accept_pair_if(
    lambda C, sigma, case: C in (0.3, 1, 3) and sigma == 0.1,
    define_message(
        "constant-parameters",
        "It returns constants. They are right for the course's ex6data3.mat, which is all"
        " that the course requires.",
    ),
    is_compatible=True,
)


def derive_pair_adapters(features: StaticFeatures) -> list[OutputAdapter]:
    """Return the adapters for C and sigma, from a function whose code has `features`."""
    vectors = {tuple(sorted(value)) for value in features.literals if isinstance(value, tuple)}
    grids = [grid for grid in sorted(vectors) if len(grid) in GRID_LENGTHS and grid[0] > 0]
    gamma_grids = grids if features.has_operation("SVC") else []
    return [
        accept_pair_if(is_best_pair),
        accept_pair_if(
            is_best_pair, define_message("score-first", "It returns a score before C."), start=1
        ),
        accept_pair_if(
            lambda sigma, C, case: is_best_pair(C, sigma, case),
            define_message("sigma-before-c", "It returns sigma before C."),
        ),
        accept_pair_if(
            lambda C, gamma, case: gamma > 0 and is_best_pair(C, to_sigma(gamma), case),
            RETURNS_GAMMA,
            name="gamma for sigma",
        ),
        accept_pair_if(partial(is_best_on_own_grid, grids=grids), OTHER_GRID, is_compatible=True),
        accept_pair_if(
            partial(is_best_gamma, grids=gamma_grids), RETURNS_GAMMA, name="gamma for sigma"
        ),
        CONSTANTS_ADAPTER,
    ]


def vary_grid_container(binding: Binding) -> Iterator[list[InputAdapter]]:
    """Yield the grids as lists and as arrays, for a function that is passed them."""
    if roles := binding.bound_roles & {"Cs", "sigmas"}:
        to_arrays = InputAdapter(convert_roles=lambda _: {r: np.array(GRID_VALUES) for r in roles})
        yield [COURSE_ADAPTER, to_arrays]


CHOOSE_PARAMETERS = Task(
    ("ex6/dataset3Params",),
    recognition=Recognition(
        synonyms=r"data(set)?3?param\w*",
        family=r"(best|optimal|find|choose|select|tune|search)\w*(param|sigma|gamma|svm)|paramsearch",
        required_operations=r"(?i)\w*sv[cm]\w*",
        extension_operations=r"GridSearchCV|cross_val\w*|KFold",
    ),
    sampling=Sampling(
        problem_sizes=(
            ProblemSize(m=21, m_val=45, steps=2500),
            ProblemSize(m=21, m_val=45, steps=418),
        ),
        sampler=sample_distinct_optimum,
        derive_roles=lambda roles: {"Cs": list(GRID_VALUES), "sigmas": list(GRID_VALUES)},
    ),
    parameters=Parameters(
        name_patterns={
            "Cs": r"c(s|val\w*|list|vec|range|arr\w*)|(param)?(values|vals|grid|steps|candidates)",
            "sigmas": r"sig(ma)?(s|val\w*|list|vec|range|arr\w*)",
        },
        integer_roles=("y", "yval"),
        dimensions=[vary_grid_container],
    ),
    outputs=Outputs(derive_adapters=derive_pair_adapters),
    behaviour=Behaviour(trains=True),
)


def list_best_pairs(error_counts: Array) -> OutputValues:
    """Return the first and the last minimum of `error_counts`, for either order of the loops."""
    tied = np.argwhere(error_counts == error_counts.min())
    i, j = np.vstack([tied[[0, -1]], tied[np.lexsort(tied.T)[[0, -1]]]]).T
    return {"C": tuple(np.take(GRID_VALUES, i)), "sigma": tuple(np.take(GRID_VALUES, j))}


def may_pass_widths_to_svc(features: StaticFeatures) -> bool:
    """Return whether code with `features` uses SVC, and has a grid that it states or is passed."""
    patterns = CHOOSE_PARAMETERS.parameters.name_patterns
    has_grid = any(isinstance(value, tuple) for value in features.literals) or any(
        match_roles(name, patterns) for name in features.parameters
    )
    return has_grid and features.has_operation("SVC")


WRONG_GAMMAS = {
    "1 / σ²": lambda sigma: 1 / sigma**2,
    "σ itself": lambda sigma: sigma,
    "1 / σ": lambda sigma: 1 / sigma,
    "1 / (2σ)": lambda sigma: 1 / (2 * sigma),
    "σ² / 2": lambda sigma: sigma**2 / 2,
}


@mistake(
    CHOOSE_PARAMETERS,
    id="wrong_gamma",
    hint="scikit-learn's kernel is exp(-gamma ‖x1 - x2‖²), so pass gamma=1 / (2 * sigma**2).",
    variants=WRONG_GAMMAS,
    faulty_names="gamma",
    applies_to=may_pass_widths_to_svc,
    requires_all_outputs=True,
)
def simulate_wrong_gamma(case: TestCase, gamma: Callable[[float], float]) -> OutputValues:
    """It trains with a gamma of {variant}, so its kernels have other widths than it returns."""
    return list_best_pairs(
        count_validation_errors(
            case, GRID_VALUES, tuple(to_sigma(gamma(sigma)) for sigma in GRID_VALUES)
        )
    )


@mistake(
    CHOOSE_PARAMETERS,
    id="wrong_set",
    hint="Train on X and y; count errors on Xval and yval.",
    requires_all_outputs=True,
)
def simulate_wrong_set(case: TestCase) -> OutputValues:
    """It counts the errors on the same examples that it trains on."""
    first = list_best_pairs(count_validation_errors(case.replace(Xval=case.X, yval=case.y)))
    second = list_best_pairs(count_validation_errors(case.replace(X=case.Xval, y=case.yval)))
    return {name: first[name] + second[name] for name in first}


CONSTANT_PAIRS = {
    "the first pair that it tries": (0.01, 0.01),
    "the last pair that it tries": (30, 30),
    "the template's C = 1 and sigma = 0.3": (1, 0.3),
}


@mistake(
    CHOOSE_PARAMETERS,
    id="best_not_kept",
    hint="Count the errors with predictions and yval in the same shape. Track the lowest count,"
    " with its C and sigma, and return those.",
    variants=CONSTANT_PAIRS,
    requires_all_outputs=True,
    is_specific=False,
)
def simulate_best_not_kept(case: TestCase, values: tuple[float, float]) -> OutputValues:
    """It returns {variant}, whatever the data."""
    return dict(zip(("C", "sigma"), values, strict=True))
