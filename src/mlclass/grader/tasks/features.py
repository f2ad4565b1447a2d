"""Preparing features: scaling them, and making polynomial terms."""

import ast
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from mlclass.common import add_ones
from mlclass.grader.binding.dimensions import make_unbatched_dimension
from mlclass.grader.model.cases import OutputValues, RoleValues, Sampling, TestCase
from mlclass.grader.model.comparison import match_entries
from mlclass.grader.model.input_adapters import (
    COURSE_ADAPTER,
    Array,
    InputAdapter,
    map_roles,
    to_column,
)
from mlclass.grader.model.messages import define_message
from mlclass.grader.model.mistakes import set_first_output
from mlclass.grader.model.output_adapters import (
    TRANSPOSED,
    OutputAdapter,
    accept_variant,
    chain_adapters,
)
from mlclass.grader.model.task import Binding, Outputs, Parameters, Recognition, Task, mistake
from mlclass.grader.results import ConventionCode, Exemption, ExemptionCondition
from mlclass.grader.tasks import conventions
from mlclass.grader.tasks.conventions import fix_example_counts, fix_feature_count


def drop_ones_column(actual: Array, case: TestCase, expected: Array) -> Array:
    """Return `actual` without a first entry or constant column that `expected` lacks."""
    if actual.shape[-1] == expected.shape[-1] + 1 and (
        actual.ndim == 1 or np.ptp(actual[:, 0]) == 0
    ):
        return actual[..., 1:]
    return actual


INCLUDES_ONES = OutputAdapter(
    drop_ones_column,
    define_message(
        "includes-ones", "Its result includes the column of ones; the course's does not."
    ),
)


def allow_ones_column(*adapters: OutputAdapter) -> list[OutputAdapter]:
    """Return `adapters`, and each of them for an output that includes the column of ones."""
    return [
        *adapters,
        INCLUDES_ONES,
        *(chain_adapters(INCLUDES_ONES, adapter) for adapter in adapters),
    ]


def accept_population_std(power: float) -> OutputAdapter:
    """Return an adapter for an output that is proportional to a std over m, to the `power`."""
    note = define_message(
        "population-std",
        "Its std divides by m, and Octave's by m - 1, so sigma is slightly smaller (use ddof=1).",
    )
    return OutputAdapter(
        lambda actual, case, _: actual * (case.m / (case.m - 1)) ** power, note, is_compatible=True
    )


def accept_range_scaling(compute_expected: Callable[[Array], Array]) -> OutputAdapter:
    """Return an adapter for an output of range scaling, which is `compute_expected(X)`."""
    note = define_message(
        "range-scaling",
        "It scales by the range, as the lectures allow; the course's function uses the std.",
    )
    return accept_variant(lambda case: compute_expected(case.X), note, is_compatible=True)


def transpose_results(values: list[Array], case: TestCase) -> list[Array]:
    return [value.T for value in values]


def vary_statistics(binding: Binding) -> Iterator[list[InputAdapter]]:
    """Yield mu and sigma without, and with, a first entry for the column of ones."""

    def prepend_entries(roles: RoleValues) -> RoleValues:
        return {"mu": np.append(0, roles["mu"]), "sigma": np.append(1, roles["sigma"])}

    if {"mu", "sigma"} <= binding.bound_roles:
        yield [COURSE_ADAPTER, InputAdapter(convert_roles=prepend_entries)]


def vary_example_axis(binding: Binding) -> Iterator[list[InputAdapter]]:
    """Yield X with an example in each column, and X as a single column."""
    note = define_message(
        "examples-in-columns", "It takes an example per column of X, not per row."
    )
    transposed = InputAdapter(
        ConventionCode.X_TRANSPOSED, map_roles(np.transpose, "X"), transpose_results, note, cost=3
    )
    single_column = InputAdapter(
        convert_roles=map_roles(np.ravel, "X"),
        settings=(("n", 1),),
        note=define_message("single-column", "It takes one column at a time."),
    )
    # Either is also what a wrong axis gives, so it takes the learner's calls to show it.
    shapes = binding.get_recorded_shapes("X")
    passed = [
        pair for name in binding.parameter_roles for pair in binding.candidate.find_arguments(name)
    ]
    if shapes:
        is_wide = all(len(shape) == 2 and 1 < shape[0] < shape[1] for shape in shapes)
        is_single = all(len(shape) == 1 or 1 in shape for shape in shapes)
    else:
        is_wide = any(site.find_argument_operations(X) & {"T", "transpose"} for X, site in passed)
        by_index = any(site.is_in_loop or selects_one_column(X) for X, site in passed)
        is_single = by_index or (not passed and "apply" in binding.candidate.context_calls)
    adapters = [COURSE_ADAPTER]
    if is_wide:
        adapters.append(transposed)
    if is_single:
        adapters.append(single_column)
    yield adapters


def selects_one_column(argument: ast.expr) -> bool:
    """Return whether `argument` is like X[:, 1] or table["area"]."""
    index = getattr(argument, "slice", None)
    return isinstance(getattr(index, "elts", [index])[-1], ast.Constant)


NORMALISE = Task(
    ("ex1/featureNormalize", "ex5/featureNormalize"),
    recognition=Recognition(
        other_exercises=("ex7",),
        synonyms=r"features?normali[sz]\w*|normali[sz]efeatures?",
        family=r"normali[sz]|scal|standardi",
        has_generic_name=True,
        required_operations=r"std|var|sqrt",
    ),
    sampling=Sampling(
        derive_roles=lambda roles: {
            "mu": roles["X"].mean(axis=0),
            "sigma": roles["X"].std(axis=0, ddof=1),
        }
    ),
    parameters=Parameters(
        name_patterns={"mu": r"mu|\w*(mean|avg)s?", "sigma": r"sigma|s|\w*(std|dev)\w*"},
        ambiguous_roles=("mu", "sigma"),
        dimensions=(conventions.vary_omitted_ones, vary_statistics, vary_example_axis),
        fixed_sizes=[fix_feature_count(2, 2), fix_feature_count(8, 2), *fix_example_counts(12, 47)],
    ),
    outputs=Outputs(
        adapters={
            "X_norm": allow_ones_column(
                accept_population_std(-0.5),
                accept_range_scaling(lambda X: (X - X.mean(axis=0)) / np.ptp(X, axis=0)),
                accept_range_scaling(lambda X: (X - X.min(axis=0)) / np.ptp(X, axis=0)),
            ),
            "mu": allow_ones_column(accept_range_scaling(lambda X: X.min(axis=0))),
            "sigma": allow_ones_column(
                accept_population_std(0.5),
                accept_range_scaling(lambda X: np.ptp(X, axis=0)),
                accept_range_scaling(lambda X: X.max(axis=0)),
            ),
        }
    ),
)


def reorder_terms(actual: Array, case: TestCase, expected: Array) -> Array | None:
    """Return `actual` with the column order of `expected`, adding any missing column of ones."""
    if actual.shape[1] == expected.shape[1] - 1:
        actual = np.column_stack([expected[:, 0], actual])
    nearest = np.abs(actual[:, None, :] - expected[:, :, None]).sum(axis=0).argmin(axis=1)
    return actual[:, nearest] if actual.shape == expected.shape else None


REORDERED = OutputAdapter(
    reorder_terms,
    define_message(
        "reordered-terms", "Its terms are in another order, or lack the column of ones."
    ),
)
MAP_FEATURE = Task(
    ("ex2/mapFeature",),
    recognition=Recognition(
        family=r"map\w*feat|feat\w*map", required_operations=conventions.POWER_OPERATIONS
    ),
    sampling=Sampling(
        keywords={"p": "degree"},
        derive_roles=lambda roles: {"p": 6, "X": np.column_stack([roles["X1"], roles["X2"]])},
    ),
    parameters=Parameters(
        name_patterns={
            "X1": r"(x|f|feat|feature|col)1\w*|x|u|a",
            "X2": r"(x|f|feat|feature|col)2\w*|y|v|b",
            "p": conventions.NAME_PATTERNS["p"],
        },
        substitutes={"X1": [("X",)], "X2": [("X",)]},
        assumed_values={"p": [6]},
        ambiguous_roles=("X",),
        dimensions=[make_unbatched_dimension("X1", "X2", "X")],
        fixed_sizes=fix_example_counts(118),
    ),
    outputs=Outputs(
        adapters={"out": [REORDERED, TRANSPOSED, chain_adapters(TRANSPOSED, REORDERED)]}
    ),
)


def vary_feature_shape(binding: Binding) -> Iterator[list[InputAdapter]]:
    """Yield the single feature as a column, as a 1-D array, and with a column of ones."""

    def prepend_ones(roles: RoleValues) -> RoleValues:
        return {"X": add_ones(to_column(roles["X"]))}

    def drop_extra_power(values: list[Array], case: TestCase) -> list[Array]:
        """Return `values` without power p + 1, which some append to the ones and x."""
        return [out[:, :-1] if out.shape[1:] == (case.p + 2,) else out for out in values]

    note = define_message("keeps-ones", "It expects the column of ones in X, and keeps it.")
    as_column = map_roles(to_column, "X")
    shapes = [InputAdapter(convert_roles=as_column, cost=0), InputAdapter()]
    if binding.candidate.features.requires_course_signature:  # the driver passes a 1-D array
        shapes = [COURSE_ADAPTER, InputAdapter("X as a column", as_column)]
    yield [
        *shapes,
        InputAdapter("X with ones", prepend_ones, drop_extra_power, note, cost=2),
        InputAdapter(
            "X with ones", lambda roles: {"X": prepend_ones(roles)["X"].T}, note=note, cost=4
        ),
    ]


POLY_FEATURES = Task(
    ("ex5/polyFeatures",),
    recognition=Recognition(
        family=r"poly\w*feat|^poly(nomials?)?$",
        required_operations=f"{conventions.POWER_OPERATIONS}|Mult",
        excluded_operations=conventions.LOGISTIC_OPERATIONS,
    ),
    parameters=Parameters(
        name_patterns=conventions.NAME_PATTERNS,
        assumed_values={"p": [8]},
        dimensions=[vary_feature_shape],
        fixed_sizes=fix_example_counts(12),
    ),
    outputs=Outputs(
        adapters={"X_poly": [INCLUDES_ONES, TRANSPOSED, chain_adapters(TRANSPOSED, INCLUDES_ONES)]}
    ),
)


def standardise(X: np.ndarray, mu: Any, compute_scale: Callable[[int], Any]) -> OutputValues:
    """Return the outputs for `X` and `mu`, with `compute_scale(ddof)` for either divisor."""
    sigmas = (compute_scale(0), compute_scale(1))
    return {"X_norm": tuple((X - mu) / sigma for sigma in sigmas), "mu": mu, "sigma": sigmas}


NORMALISE_HINT = "Use mu = X.mean(axis=0) and sigma = X.std(axis=0, ddof=1), then (X - mu) / sigma."
AXES = {"the whole matrix": None, "each row": 1}


EXAMPLES_IN_COLUMNS = Exemption(
    ExemptionCondition.TRANSPOSED,
    define_message("examples-in-columns", "It takes an example per column of X, as {other} does."),
)


@mistake(
    NORMALISE,
    id="wrong_axis",
    hint=NORMALISE_HINT,
    variants={"each row": 1},
    exemption=EXAMPLES_IN_COLUMNS,
)
@mistake(NORMALISE, id="wrong_axis", hint=NORMALISE_HINT, variants={"the whole matrix": None})
def simulate_wrong_axis(case: TestCase, axis: int | None) -> OutputValues:
    """The mean and std are taken over {variant}, not down each column."""
    return standardise(
        case.X,
        case.X.mean(axis, keepdims=True),
        lambda ddof: case.X.std(axis, ddof=ddof, keepdims=True),
    )


@mistake(NORMALISE, id="wrong_axis_for_std", hint=NORMALISE_HINT, variants=AXES)
def simulate_wrong_axis_for_std(case: TestCase, axis: int | None) -> OutputValues:
    """The std is taken over {variant}, not down each column."""
    return standardise(
        case.X, case.X.mean(axis=0), lambda ddof: case.X.std(axis, ddof=ddof, keepdims=True)
    )


@mistake(NORMALISE, id="wrong_spread", hint=NORMALISE_HINT, is_specific=False)
def simulate_wrong_spread(case: TestCase) -> OutputValues:
    """It divides by the variance, not by the standard deviation."""
    return standardise(case.X, case.X.mean(axis=0), lambda ddof: case.X.var(axis=0, ddof=ddof))


@mistake(NORMALISE, id="not_centred", hint=NORMALISE_HINT)
def simulate_not_centred(case: TestCase) -> OutputValues:
    """The mean is never subtracted."""
    return set_first_output(case, case.X / case.X.std(axis=0, ddof=1))


@mistake(
    [NORMALISE, POLY_FEATURES, MAP_FEATURE],
    id="reshape_for_transpose",
    hint="Transpose with .T; reshape does not exchange axes.",
)
def simulate_reshape_for_transpose(case: TestCase) -> OutputValues:
    """The entries are permuted: it reshapes where it should transpose."""
    expected = next(iter(case.expected.values()))
    return set_first_output(case, expected.T.reshape(expected.shape))


WRONG_POWERS = {
    "run from 0 to p - 1": lambda x, p: x ** np.arange(p),
    "stop at p - 1": lambda x, p: x ** np.arange(1, p),
    "stop at p - 1, and the last column stays zero": lambda x, p: (
        x ** np.arange(1, p + 1) * (np.arange(p) < p - 1)
    ),
    "start at 2": lambda x, p: x ** np.arange(2, p + 2),
    "are products, x * j": lambda x, p: x * np.arange(1, p + 1),
}


@mistake(
    POLY_FEATURES,
    id="wrong_powers",
    hint="Column j, counting from 0, is X ** (j + 1).",
    variants=WRONG_POWERS,
)
def simulate_wrong_powers(case: TestCase, powers: Callable[..., Any]) -> OutputValues:
    """The powers {variant}; they should run from 1 to p."""
    return set_first_output(case, powers(case.X.reshape(-1, 1), case.p))


TERMS_HINT = "For i in range(7), for j in range(i + 1), the term is X1 ** (i - j) * X2 ** j."


@mistake(MAP_FEATURE, id="terms_repeated", hint=TERMS_HINT)
def simulate_terms_repeated(case: TestCase) -> OutputValues:
    """Some terms appear more than once."""
    return set_first_output(
        case, lambda out: np.unique(out.round(9), axis=1).shape[1] < out.shape[1] and out.all()
    )


@mistake(MAP_FEATURE, id="terms_missing", hint=TERMS_HINT, is_specific=False)
def simulate_terms_missing(case: TestCase) -> OutputValues:
    """Some terms are missing: a loop is off by one."""
    (expected,) = case.expected.values()

    def has_subset_of_terms(out: np.ndarray) -> bool:
        is_expected_term = (
            match_entries(out[:, :, None], expected[:, None, :]).all(axis=0).any(axis=1)
        )
        return bool(is_expected_term.all()) and out.shape[1] < expected.shape[1] - 1

    return set_first_output(case, has_subset_of_terms)
