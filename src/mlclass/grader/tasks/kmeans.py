"""k-means: assigning examples, moving centroids, initialising them, and the main loop."""

from collections.abc import Callable, Collection, Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from mlclass._core.source.python_ast import get_last_name, list_nodes
from mlclass._course import ex7, samples
from mlclass._course.samples import Arguments, ProblemSize, Rng
from mlclass.ex7 import findClosestCentroids
from mlclass.grader.discovery.call_sites import CallSite
from mlclass.grader.model.cases import EdgeCase, OutputValues, Sampling, TestCase
from mlclass.grader.model.comparison import compute_output_error, match_entries
from mlclass.grader.model.input_adapters import (
    COURSE_ADAPTER,
    Array,
    FixedSize,
    InputAdapter,
    map_roles,
)
from mlclass.grader.model.messages import define_message
from mlclass.grader.model.mistakes import set_first_output
from mlclass.grader.model.names import COUNT_PREFIX, NAME_PATTERNS
from mlclass.grader.model.output_adapters import (
    TRANSPOSED,
    OutputAdapter,
    accept_if,
    accept_variant,
    chain_adapters,
)
from mlclass.grader.model.task import (
    Behaviour,
    Binding,
    IndexConstraint,
    Outputs,
    Parameters,
    Recognition,
    Task,
    mistake,
)
from mlclass.grader.results import ConventionCode
from mlclass.grader.tasks import conventions
from mlclass.grader.tasks.one_vs_all import is_offset

CENTROID_NAME = r"(centro?i?de?|cent(er|re|ro)|mean|mu)"
ROLE_PATTERNS = {
    "K": rf"k|{COUNT_PREFIX}(k|cluster|{CENTROID_NAME})s?(num|count|number)"
    r"|(n|nb|no|num\w*)(clusters?|k)"
    rf"|(n|nb|no|num\w*){CENTROID_NAME}s?|clusters",
    "idx": r"\w*(idx|ind(ex|ice)|label|assign|closest|member)\w*|ids?|ix|c|clusters?",
    "centroids": rf"\w*{CENTROID_NAME}s?(init\w*|\d)?|c|u|clusters|init\w*|start",
    "X": rf"{NAME_PATTERNS['X']}|points?|pixels|im(g|age)",
}
ZERO_BASED = ConventionCode.ZERO_BASED_INDICES
ZERO_BASED_NOTE = define_message(
    "zero-based-clusters", "Its clusters are numbered 0..K-1, not 1..K."
)
ZERO_BASED_ADAPTER = OutputAdapter(lambda idx, *_: idx + 1, ZERO_BASED_NOTE, ZERO_BASED)
# The image has 3 features and 16 clusters, so the course's own scripts need more. A size that
# the learner's calls show replaces its entry here.
FIXED_SIZES = [
    conventions.fix_feature_count(2, is_too_specific=lambda features: True),
    FixedSize(
        "3 clusters",
        {"labels": 3},
        [2, 3],
        is_too_specific=lambda features: features.requires_course_signature,
    ),
    *conventions.fix_example_counts(300),
]
# Beyond the "large" constants that start a search for a minimum. A power of 2 scales exactly.
LARGE_SCALE = 2.0**40


def sample_examples_and_centroids(rng: Rng, size: ProblemSize) -> Arguments:
    """Return X, at the scale of the course's, and centroids that are each an example's nearest."""
    centroids = 2 * samples.sample_features(rng, replace(size, m=size.labels))
    X = np.vstack([rng.permutation(centroids) + 0.05, 2 * samples.sample_features(rng, size)])
    return X[: size.m], centroids


def is_result_shifted(site: CallSite) -> bool:
    """Return whether its module adds a constant to the result of `site`, or subtracts one."""
    targets = getattr(site.ancestors[0], "targets", [])
    results = {get_last_name(node) for target in targets for node in list_nodes(target)} - {""}
    offsets = filter(is_offset, list_nodes(site.module.tree))
    return any(
        node is site.call or get_last_name(node) in results
        for offset in offsets
        for node in list_nodes(offset)
    )


def get_index_base(binding: Binding, conventions: Collection[str]) -> str:
    """Return the first cluster's index, or "" if `binding` adapts to idx or callers renumber it."""
    features, sites = binding.candidate.features, binding.candidate.call_sites
    if "idx" in binding.bound_roles:
        shifts = any(is_offset(node) for site in sites for node in list_nodes(site.call))
        is_free = shifts or features.has_operation("unique|set|groupby|sorted")
    else:
        is_free = any(map(is_result_shifted, sites))
    if is_free or features.is_lab:
        return ""
    return "0" if ZERO_BASED in conventions else "1"


def vary_returned_indices(binding: Binding) -> Iterator[list[InputAdapter]]:
    """Yield a returned idx as 0..K-1 for a 2022 lab.

    The main loop returns whichever numbering its callee has, and the reference's is 1..K.
    """

    def add_one(values: list[Array], case: TestCase) -> list[Array]:
        return [value + 1 if value.shape == (case.m,) else value for value in values]

    if binding.candidate.features.is_lab:
        alternatives = [COURSE_ADAPTER] if binding.task is RUN_KMEANS else []
        yield [InputAdapter(convert_results=add_one, cost=0), *alternatives]


CLOSEST_CENTROIDS = Task(
    ("ex7/findClosestCentroids",),
    recognition=Recognition(
        synonyms=rf"(find|get)?(closest|nearest){CENTROID_NAME}s?",
        family=r"closest|nearest|assign",
        required_operations=r"argmin|argsort|idxmin|min|[LG]tE?|vq|\w*argmin\w*",
    ),
    sampling=Sampling(
        problem_sizes=[
            ProblemSize(m=5, n=2, labels=3),
            ProblemSize(m=7, n=2, labels=4),
            ProblemSize(m=60, n=3, labels=5),
        ],
        sampler=sample_examples_and_centroids,
        derive_roles=lambda roles: {"K": len(roles["centroids"])},
    ),
    parameters=Parameters(
        name_patterns=ROLE_PATTERNS,
        dimensions=[conventions.SINGLE_EXAMPLE_DIMENSION, vary_returned_indices],
        fixed_sizes=FIXED_SIZES,
    ),
    outputs=Outputs(adapters={"idx": [ZERO_BASED_ADAPTER]}),
    behaviour=Behaviour(
        edge_cases=[
            EdgeCase(
                lambda case: case.replace(centroids=case.centroids[[0, *range(case.K - 1)]]),
                define_message(
                    "last-tie",
                    "Of equidistant centroids it selects the last; the course, the first.",
                ),
            ),
            EdgeCase(
                lambda case: case.replace(
                    X=LARGE_SCALE * case.X, centroids=LARGE_SCALE * case.centroids
                ),
                define_message(
                    "finite-start",
                    "It fails on coordinates far larger than the course's, as when the minimum"
                    " distance starts from a constant. Start from np.inf.",
                ),
            ),
        ],
        get_index_base=get_index_base,
    ),
)


def vary_index_base(binding: Binding) -> Iterator[list[InputAdapter]]:
    """Yield idx as 1..K and as 0..K-1; for a 2022 lab, only the latter."""
    subtract_one = map_roles(lambda idx: idx - 1, "idx")
    if binding.candidate.features.is_lab:
        yield [InputAdapter(convert_roles=subtract_one, cost=0)]
    else:
        yield [COURSE_ADAPTER, InputAdapter(ZERO_BASED, subtract_one, note=ZERO_BASED_NOTE)]


def make_singleton_cluster(case: TestCase) -> TestCase:
    """Return `case` with only one example left in cluster 1."""
    idx = np.where(case.idx == 1, 2, case.idx)
    idx[np.argmax(case.idx == 1)] = 1
    return case.replace(idx=idx)


COMPUTE_CENTROIDS = Task(
    ("ex7/computeCentroids",),
    recognition=Recognition(
        synonyms=rf"(compute|update|move|recompute|calc\w*)(new)?centroids?|compute{CENTROID_NAME}s",
        family=rf"(comput|updat|move|calc|new)\w*{CENTROID_NAME}",
        required_operations=r"\w*mean|average|Div|divide",
        excluded_operations="argmin",
    ),
    sampling=Sampling(
        problem_sizes=[ProblemSize(m=7, n=2, labels=3), ProblemSize(m=19, n=3, labels=5)],
        derive_roles=lambda roles: {"centroids": roles["X"][: roles["K"]] + 0.5},
    ),
    parameters=Parameters(
        name_patterns=ROLE_PATTERNS,
        optional_roles=("K",),
        integer_roles=("idx",),
        dimensions=[vary_index_base],
        fixed_sizes=FIXED_SIZES,
    ),
    outputs=Outputs(adapters={"centroids": [TRANSPOSED]}),
    behaviour=Behaviour(
        edge_cases=[
            EdgeCase(
                make_singleton_cluster,
                define_message(
                    "singleton-cluster",
                    "It fails on a cluster of one example: pass the axis to the mean.",
                ),
            )
        ],
        get_index_base=get_index_base,
        index_constraint=IndexConstraint(
            CLOSEST_CENTROIDS,
            "index_bases_differ",
            define_message(
                "index-bases-differ",
                "The index bases differ: {other} numbers the clusters from {other_base}, and this"
                " function from {base}. Each is valid alone; together they omit a cluster.",
            ),
            define_message(
                "hint-cluster-index-base",
                "Number the clusters 1..K in both: np.argmin + 1, and cluster k in row k - 1.",
            ),
        ),
    ),
)


def find_selected_rows(centroids: Array, case: TestCase) -> list[int]:
    """Return the row of X that each of `centroids` is, or [] if one is not an example."""
    rows = centroids.reshape(case.K, -1)
    matches = match_entries(rows[:, None], case.X).all(axis=2)
    are_examples = centroids.shape == case.expected["centroids"].shape and matches.any(axis=1).all()
    return matches.argmax(axis=1).tolist() if are_examples else []


def is_random_selection(centroids: Array, case: TestCase) -> bool:
    """Return whether `centroids` are K distinct examples of `case`, and not the first K."""
    rows = find_selected_rows(centroids, case)
    return len(set(rows)) == case.K and (case.m < 20 or case.K > case.m - 5 or max(rows) >= case.K)


RANDOM_OPERATIONS = r"rand\w*|permutation|shuffle|choice|sample|integers|uniform"
INITIAL_CENTROIDS = Task(
    ("ex7/kMeansInitCentroids",),
    recognition=Recognition(
        synonyms=r"(kmeans)?(rand\w*)?init\w*centroids?",
        family=rf"(init|rand)\w*{CENTROID_NAME}|kmeans\w*init",
        required_operations=RANDOM_OPERATIONS,
        excluded_operations="argmin",
    ),
    sampling=Sampling(
        problem_sizes=[ProblemSize(m=60, n=2, labels=28), ProblemSize(m=80, n=3, labels=37)],
        sampler=lambda rng, size: (samples.sample_features(rng, size), min(size.labels, size.m)),
    ),
    parameters=Parameters(name_patterns=ROLE_PATTERNS, fixed_sizes=FIXED_SIZES[:1]),
    outputs=Outputs(adapters={"centroids": [accept_if(is_random_selection)]}),
    behaviour=Behaviour(is_random=True, must_be_pure=True),
)


def accept_history(actual: Array, case: TestCase, expected: Array) -> Array | None:
    """Return `expected` if `actual` has every iteration's centroids, before or after the update."""
    before = case.replace(num_iters=case.num_iters - 1).expected["centroids"]
    is_history = (
        actual.ndim == 3
        and min(compute_output_error(actual[-1], end) for end in (expected, before)) < 1e-6
    )
    return expected if is_history else None


REASSIGNED = accept_variant(
    lambda case: findClosestCentroids(case.X, case.expected["centroids"]),
    define_message(
        "reassigned-indices",
        "Its idx is from after the last update, and the course's from before it.",
    ),
    is_compatible=True,
)
RUN_KMEANS = Task(
    ("ex7/runkMeans",),
    recognition=Recognition(
        family=r"^(?!.*(init|plot|pp|plus)).*kmeans?",
        required_operations="For|While",
        extension_operations=f"{conventions.PREPROCESSING_OPERATIONS}|{RANDOM_OPERATIONS}|KMeans",
    ),
    sampling=Sampling(
        problem_sizes=[
            ProblemSize(m=9, n=2, labels=3, steps=2),
            ProblemSize(m=25, n=3, labels=4, steps=3),
        ],
        sampler=ex7.sample_k_means_problem,
        renamed_parameters={"initial_centroids": "centroids", "max_iters": "num_iters"},
        derive_roles=lambda roles: {"K": len(roles["centroids"])},
    ),
    parameters=Parameters(
        name_patterns=ROLE_PATTERNS,
        assumed_values={"num_iters": [10]},
        dimensions=[vary_returned_indices],
        fixed_sizes=FIXED_SIZES,
    ),
    outputs=Outputs(
        is_open_ended=True,
        adapters={
            "centroids": [
                OutputAdapter(
                    accept_history,
                    define_message(
                        "centroid-history", "It returns the centroids of every iteration."
                    ),
                )
            ],
            "idx": [ZERO_BASED_ADAPTER, REASSIGNED, chain_adapters(ZERO_BASED_ADAPTER, REASSIGNED)],
        },
    ),
)

CLOSEST_HINT = "For each centroid, sum the squared differences over the features. Take the argmin."


def compute_offsets(case: TestCase) -> Array:
    """Return each example of `case` minus each centroid, with shape (m, K, n)."""
    return case.X[:, None] - case.centroids


WRONG_METRICS: dict[str, Callable[[Array], Array]] = {
    "takes the farthest centroid, not the nearest": lambda d: -np.sum(d**2, axis=2),
    "sums the differences without squaring them": lambda d: d.sum(axis=2),
    "squares the sum of the differences, not each one": lambda d: d.sum(axis=2) ** 2,
    "sums absolute differences, not squares": lambda d: np.abs(d).sum(axis=2),
    "measures the first feature alone": lambda d: d[..., 0] ** 2,
    "never tries the last centroid": lambda d: np.sum(d[:, :-1] ** 2, axis=2),
}


@mistake(CLOSEST_CENTROIDS, id="wrong_distance", hint=CLOSEST_HINT, variants=WRONG_METRICS)
def simulate_wrong_distance(case: TestCase, metric: Callable[[Array], Array]) -> OutputValues:
    """It {variant}."""
    return set_first_output(case, metric(compute_offsets(case)).argmin(axis=1) + 1)


@mistake(
    CLOSEST_CENTROIDS,
    id="one_based",
    hint="Return the result of np.argmin unchanged.",
    applies_to=lambda features: features.is_lab,
)
def simulate_one_based(case: TestCase) -> OutputValues:
    """It numbers the clusters from 1, but this lab numbers them from 0."""
    return set_first_output(case, case.expected["idx"] + 1)


@mistake(CLOSEST_CENTROIDS, id="wrong_axis", hint=CLOSEST_HINT)
def simulate_wrong_axis(case: TestCase) -> OutputValues:
    """It takes argmin down the examples, and so finds each centroid's nearest example."""
    return set_first_output(case, np.sum(compute_offsets(case) ** 2, axis=2).argmin(axis=0) + 1)


@mistake(CLOSEST_CENTROIDS, id="distance_for_index", hint=CLOSEST_HINT)
def simulate_distance_for_index(case: TestCase) -> OutputValues:
    """It returns the minimum distance, not the index of its centroid."""
    minimum = np.sum(compute_offsets(case) ** 2, axis=2).min(axis=1)
    return set_first_output(case, (minimum, np.sqrt(minimum)))


MEAN_HINT = "For each cluster k, take the rows of X whose idx is k, and average down the columns."
WRONG_AVERAGES: dict[str, Callable[[Array, TestCase], Any]] = {
    "is the sum of its examples: nothing divides by their number": lambda rows, case: rows.sum(
        axis=0
    ),
    "is divided by m, not by its own number of examples": lambda rows, case: (
        rows.sum(axis=0) / case.m
    ),
    "has one mean for all its features, because no axis is given": lambda rows, case: (
        [rows.mean()] * case.n
    ),
    "is truncated: it is stored in an integer array": lambda rows, case: np.trunc(
        rows.mean(axis=0)
    ),
}


@mistake(COMPUTE_CENTROIDS, id="wrong_mean", hint=MEAN_HINT, variants=WRONG_AVERAGES)
def simulate_wrong_mean(case: TestCase, average: Callable[[Array, TestCase], Any]) -> OutputValues:
    """Each centroid {variant}."""
    return set_first_output(
        case, np.array([average(case.X[case.idx == k], case) for k in range(1, case.K + 1)])
    )


@mistake(COMPUTE_CENTROIDS, id="cluster_skipped", hint=MEAN_HINT, variants={"first": 0, "last": -1})
def simulate_cluster_skipped(case: TestCase, row: int) -> OutputValues:
    """The {variant} centroid stays zero: the loop is off by one."""
    centroids = case.expected["centroids"].copy()
    centroids[row] = 0
    return set_first_output(case, centroids)


SELECTION_HINT = (
    "Take K rows by the start of np.random.permutation(m), which is Octave's randperm(m)."
)


@mistake(INITIAL_CENTROIDS, id="not_random", hint=SELECTION_HINT)
def simulate_not_random(case: TestCase) -> OutputValues:
    """It always takes the first K examples."""
    return set_first_output(
        case, lambda centroids: sorted(find_selected_rows(centroids, case)) == list(range(case.K))
    )


@mistake(
    INITIAL_CENTROIDS,
    id="with_replacement",
    hint=SELECTION_HINT,
    faulty_names="randi|randint|integers|choices?",
)
def simulate_with_replacement(case: TestCase) -> OutputValues:
    """It can sample an example twice, and of two equal centroids one gets no examples."""
    return set_first_output(case, lambda centroids: bool(find_selected_rows(centroids, case)))


@mistake(INITIAL_CENTROIDS, id="not_examples", hint=SELECTION_HINT, is_specific=False)
def simulate_foreign_centroids(case: TestCase) -> OutputValues:
    """Its centroids are not rows of X."""
    shape = case.expected["centroids"].shape
    return set_first_output(
        case,
        lambda actual: (
            actual.shape == shape and actual.any() and not find_selected_rows(actual, case)
        ),
    )


@mistake(
    RUN_KMEANS,
    id="one_round",
    hint="Run max_iters iterations, each from the centroids of the one before.",
)
def simulate_single_iteration(case: TestCase) -> OutputValues:
    """Its result is that of a single iteration."""
    return case.replace(num_iters=1).expected
