"""Anomaly detection: fitting a Gaussian, its density, and the threshold."""

import re
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from mlclass._course import samples
from mlclass._course.samples import Arguments, ProblemSize, Rng
from mlclass.grader.model.cases import EdgeCase, OutputValues, Sampling, TestCase
from mlclass.grader.model.comparison import match_entries
from mlclass.grader.model.input_adapters import COURSE_ADAPTER, Array, InputAdapter, map_roles
from mlclass.grader.model.messages import define_message
from mlclass.grader.model.mistakes import set_first_output
from mlclass.grader.model.names import NAME_PATTERNS
from mlclass.grader.model.output_adapters import OutputAdapter, accept_if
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

FIXED_SIZES = [
    conventions.fix_feature_count(
        2, is_too_specific=lambda features: features.requires_course_signature
    ),
    *conventions.fix_example_counts(307),
]


def extract_variances(Sigma: Array, case: TestCase, expected: Array) -> Array | None:
    """Return the diagonal of `Sigma`, if it is a full or diagonal covariance matrix for `case`."""
    covariance = np.cov(case.X.T) / case.X.var(axis=0, ddof=1)[0] * Sigma[0, 0]
    is_covariance = (
        match_entries(Sigma, covariance).all()
        or match_entries(Sigma, np.diag(np.diag(Sigma))).all()
    )
    return np.diag(Sigma) if is_covariance else None


ESTIMATE_GAUSSIAN = Task(
    ("ex8/estimateGaussian",),
    recognition=Recognition(
        synonyms=r"(estimate|fit|get)gauss(ian)?(param\w*)?",
        family=r"(estim|fit|param)\w*gauss|gauss\w*(estim|fit|param)",
        required_operations=r"var|cov|std|Pow|power|square|sumsq",
        excluded_operations="exp|pdf",
    ),
    sampling=Sampling(
        sampler=lambda rng, size: (
            samples.sample_features(rng, size) * np.arange(2, size.n + 2) + 1,
        )
    ),
    parameters=Parameters(fixed_sizes=FIXED_SIZES),
    outputs=Outputs(
        adapters={
            "sigma2": [
                OutputAdapter(
                    extract_variances,
                    define_message(
                        "covariance-matrix", "It returns a covariance matrix, not the variances."
                    ),
                )
            ]
        }
    ),
)


DEVIATION_NAME = r"(sigma|std\w*|sd)s?"


def vary_variance_format(binding: Binding) -> Iterator[list[InputAdapter]]:
    """Yield sigma2 as variances, as a covariance matrix and as standard deviations."""
    adapters = [COURSE_ADAPTER, InputAdapter("a covariance matrix", map_roles(np.diag, "sigma2"))]
    if any(
        role == "sigma2" and re.fullmatch(DEVIATION_NAME, name.lower())
        for name, role in binding.roles.items()
    ):
        note = define_message("standard-deviations", "It takes standard deviations, not variances.")
        adapters.append(InputAdapter("deviations", map_roles(np.sqrt, "sigma2"), note=note, cost=2))
    yield adapters


def multiply_densities(p: Array, case: TestCase, expected: Array) -> Array:
    """Return each example's density from `p`, which has a column for each feature."""
    return p.prod(axis=1)


DENSITY = Task(
    ("ex8/multivariateGaussian",),
    recognition=Recognition(
        family=r"^(?!.*(estim|fit|param|kernel)).*(gaus|densit|pdf|prob)",
        required_operations="exp|e|pdf",
        is_identified_by_mistake=True,
    ),
    sampling=Sampling(
        problem_sizes=[ProblemSize(m=4, n=2), ProblemSize(m=10, n=3)],
        renamed_parameters={"Sigma2": "sigma2"},
    ),
    parameters=Parameters(
        name_patterns={"mu": r"\w*(mu|means?)", "sigma2": r"\w*(sig|var|cov)\w*|s2?|std\w*|sd"},
        dimensions=[vary_variance_format, conventions.SINGLE_EXAMPLE_DIMENSION],
        fixed_sizes=FIXED_SIZES,
    ),
    outputs=Outputs(
        adapters={
            "p": [
                OutputAdapter(
                    multiply_densities,
                    define_message(
                        "feature-densities", "It returns each feature's density, not their product."
                    ),
                )
            ]
        }
    ),
)

# Each example's label, by increasing density. In the first two a threshold can be perfect.
LABELS_BY_DENSITY = {4: "1100", 7: "1110000", 16: "1011100001001000"}
THRESHOLD_STEP = 2.0**-14  # between the course's thresholds; a power of 2, so that each is exact


def sample_separated_densities(rng: Rng, size: ProblemSize) -> Arguments:
    """Return yval and well-separated densities. As in the course, only the ends are thresholds."""
    yval = np.array(list(LABELS_BY_DENSITY[size.m]), float)
    offsets = np.pad(rng.integers(-9, 10, size.m - 2) + 0.5, 1)
    steps = np.rint(np.linspace(0, 1000, size.m)) + offsets
    order = rng.permutation(size.m)
    return yval[order], (24 + steps[order]) * THRESHOLD_STEP


DENSITIES_ON_THRESHOLDS = EdgeCase(
    lambda case: case.replace(pval=case.pval - case.pval % THRESHOLD_STEP),
    define_message(
        "density-equals-epsilon",
        "It differs from the course where a density equals epsilon: flag only pval < epsilon,"
        " and count all the rest as not flagged.",
    ),
)

type Scorer = Callable[[Array, Array, Any], Any]


def compute_f1(tp: Any, fp: Any, fn: Any) -> Any:
    return 2 * tp / max(2 * tp + fp + fn, 1)


def make_scorer(formula: Callable[..., Any] = compute_f1, is_flagged: Any = np.less) -> Scorer:
    """Return a scorer that applies `formula` to the tp, fp and fn of `is_flagged(p, epsilon)`."""

    def score(y: Array, p: Array, epsilon: float) -> Any:
        flagged = is_flagged(p, epsilon)
        return np.nan_to_num(formula(y @ flagged, (1 - y) @ flagged, y @ ~flagged))

    return score


def is_best_threshold(epsilon: Array, case: TestCase) -> Any:
    """Return whether `epsilon` achieves the best F1 on `case`."""
    return not epsilon.ndim and match_entries(
        make_scorer()(case.yval, case.pval, epsilon), case.expected["bestF1"]
    )


MAX_GRID_STEP = 0.011  # of the range of the densities: just over the step of a grid of 100


def compute_margin(epsilon: Array, case: TestCase) -> float:
    """Return how far `epsilon` is below the next density of `case`, relative to their range."""
    return (case.pval[case.pval >= epsilon].min() - epsilon) / np.ptp(case.pval)


def is_lowest_best_threshold(epsilon: Array, case: TestCase) -> bool:
    """Return whether `epsilon` is the lowest best threshold of some grid, or of the densities."""
    return (
        is_best_threshold(epsilon, case) and not 0 < compute_margin(epsilon, case) < MAX_GRID_STEP
    )


def is_highest_flagged_density(epsilon: Array, case: TestCase) -> bool:
    """Return whether `epsilon` is best for a search that tries each density, and flags it too."""
    is_density = epsilon in case.pval and epsilon % THRESHOLD_STEP
    return bool(is_density and is_best_threshold(np.nextafter(epsilon, np.inf), case))


INCLUSIVE_THRESHOLD = define_message(
    "inclusive-threshold", "Its epsilon is a density to flag with <=; the course flags with <."
)
OTHER_GRID = define_message(
    "other-thresholds",
    "It tries other thresholds than the course's 1001, so its epsilon differs slightly.",
)
SELECT_THRESHOLD = Task(
    ("ex8/selectThreshold",),
    recognition=Recognition(
        synonyms=r"(select|find|get|choose)(best)?(threshold|eps(ilon)?)",
        family=r"thresh|epsilon|besteps",
        required_operations=r"[LG]tE?|searchsorted|less|precision_recall_curve",
    ),
    sampling=Sampling(
        problem_sizes=[ProblemSize(m=m) for m in LABELS_BY_DENSITY],
        sampler=sample_separated_densities,
    ),
    parameters=Parameters(
        name_patterns={
            "yval": rf"{NAME_PATTERNS['y']}|\w*(truth|true|actual)\w*|gt",
            "pval": r"(my)?p\w*|\w*(prob|densit|score)\w*",
        },
        integer_roles=("yval",),
    ),
    outputs=Outputs(
        is_auxiliary=lambda value, case: bool(value.ndim),
        labels={"bestEpsilon": "epsilon", "bestF1": "F1"},
        adapters={
            "bestEpsilon": [
                accept_if(is_lowest_best_threshold, OTHER_GRID, is_compatible=True),
                accept_if(is_highest_flagged_density, INCLUSIVE_THRESHOLD),
            ]
        },
    ),
    # A thousand calls of scikit-learn's f1_score take about 3 s.
    behaviour=Behaviour(is_slow=True, edge_cases=[DENSITIES_ON_THRESHOLDS]),
)

ESTIMATE_HINT = "mu is each column's mean, and sigma2 each column's mean of (X - mu) ** 2."
WRONG_VARIANCES: dict[str, Callable[[Array], Any]] = {
    "is divided by m - 1, as Octave's var and np.cov are, not by m": lambda X: X.var(0, ddof=1),
    "is the standard deviation: it is not squared": lambda X: (X.std(0), X.std(0, ddof=1)),
    "is not divided by m": lambda X: X.var(0) * len(X),
    "is the mean square of X itself: mu is never subtracted": lambda X: np.mean(X**2, 0),
}


@mistake(ESTIMATE_GAUSSIAN, id="wrong_variance", hint=ESTIMATE_HINT, variants=WRONG_VARIANCES)
def simulate_wrong_variance(
    case: TestCase, compute_variance: Callable[[Array], Any]
) -> OutputValues:
    """sigma2 {variant}."""
    return {"sigma2": compute_variance(case.X)}


@mistake(
    ESTIMATE_GAUSSIAN,
    id="wrong_axis",
    hint=ESTIMATE_HINT,
    variants={"the whole matrix": None, "each row": 1},
    is_specific=False,
)
def simulate_wrong_axis(case: TestCase, axis: int | None) -> OutputValues:
    """Your {output} is taken over {variant}, not down each column."""
    return {
        "mu": case.X.mean(axis),
        "sigma2": (case.X.var(axis), np.mean((case.X - case.X.mean(0)) ** 2)),
    }


def compute_squared_distances(case: TestCase) -> Array:
    """Return the squared Mahalanobis distance of each example of `case`."""
    return np.sum((case.X - case.mu) ** 2 / case.sigma2, axis=1)


DENSITY_FACTORS: dict[str, Callable[[TestCase], Any]] = {
    "Its exponent lacks the factor 1/2": lambda case: np.exp(-compute_squared_distances(case) / 2),
    "It divides by the determinant, not by its square root": lambda case: (
        np.prod(case.sigma2) ** -0.5
    ),
    "It divides by √(2π) once, not once for each feature": lambda case: (
        (2 * np.pi) ** ((case.n - 1) / 2)
    ),
}
DENSITY_HINT = (
    "Multiply, over the features, exp(-(x - mu) ** 2 / (2 * sigma2)) / sqrt(2 * pi * sigma2)."
)


@mistake(DENSITY, id="wrong_density", hint=DENSITY_HINT, variants=DENSITY_FACTORS)
def simulate_wrong_density(case: TestCase, factor: Callable[[TestCase], Any]) -> OutputValues:
    """{variant}."""
    return set_first_output(case, case.expected["p"] * factor(case))


@mistake(
    DENSITY,
    id="variance_as_deviation",
    hint="sigma2 is the variance: the standard deviation, SciPy's `scale`, is its square root.",
)
def simulate_variance_as_deviation(case: TestCase) -> OutputValues:
    """It uses the variance as if it were the standard deviation."""
    return case.replace(sigma2=case.sigma2**2).expected


@mistake(SELECT_THRESHOLD, id="last_of_the_best", hint="Replace the best only when F1 > bestF1.")
def simulate_last_tie_kept(case: TestCase) -> OutputValues:
    """Of the thresholds that tie for the best F1 it keeps the highest, not the lowest."""
    return {
        "bestEpsilon": lambda epsilon: (
            is_best_threshold(epsilon, case) and compute_margin(epsilon, case) < MAX_GRID_STEP
        )
    }


def simulate_search(case: TestCase, score: Scorer) -> OutputValues:
    """Return the outputs of a search on `case`, with any grid, that maximises `score`."""
    best = max(
        score(case.yval, case.pval, epsilon)
        for epsilon in np.linspace(case.pval.min(), case.pval.max(), 1001)
    )
    return {
        "bestEpsilon": lambda epsilon: (
            not epsilon.ndim and match_entries(score(case.yval, case.pval, epsilon), best)
        ),
        "bestF1": best,
    }


@mistake(SELECT_THRESHOLD, id="wrong_comparison", hint="Flag pval < epsilon.")
def simulate_wrong_comparison(case: TestCase) -> OutputValues:
    """It flags the examples above epsilon, not those below."""
    return simulate_search(case, make_scorer(is_flagged=np.greater))


WRONG_SCORES = {
    "lacks the factor 2": lambda tp, fp, fn: compute_f1(tp, fp, fn) / 2,
    "is the precision alone": lambda tp, fp, fn: tp / (tp + fp),
    "is the recall alone": lambda tp, fp, fn: tp / (tp + fn),
    "is the arithmetic mean of precision and recall": lambda tp, fp, fn: (
        (tp / (tp + fp) + tp / (tp + fn)) / 2
    ),
    "lacks the parentheses around precision + recall": lambda tp, fp, fn: 3 * tp / (tp + fn),
}
F1_HINT = "precision = tp / (tp + fp), recall = tp / (tp + fn), F1 = 2 * their product / their sum."


@mistake(
    SELECT_THRESHOLD,
    id="wrong_score",
    hint=F1_HINT,
    variants=WRONG_SCORES,
    requires_all_outputs=True,
)
def simulate_wrong_score(case: TestCase, formula: Callable[..., Any]) -> OutputValues:
    """Its F1 {variant}."""
    return simulate_search(case, make_scorer(formula))
