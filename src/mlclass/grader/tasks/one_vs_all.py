"""One-vs-all: training a classifier for each label, and choosing between them."""

import ast
from collections.abc import Callable, Collection, Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from mlclass._core.source.python_ast import list_nodes
from mlclass._course import samples
from mlclass._course.samples import Arguments, ProblemSize, Rng
from mlclass.common import add_ones
from mlclass.ex2 import sigmoid
from mlclass.grader.discovery.call_sites import CallSite
from mlclass.grader.model.cases import OutputValues, RoleValues, Sampling, TestCase
from mlclass.grader.model.input_adapters import COURSE_ADAPTER, FixedSize, InputAdapter, map_roles
from mlclass.grader.model.messages import define_message
from mlclass.grader.model.mistakes import set_first_output
from mlclass.grader.model.output_adapters import TRANSPOSED, OutputAdapter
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
from mlclass.grader.tasks.conventions import LABEL_K_FIRST, TEN_LABELS, fix_example_counts
from mlclass.grader.tasks.logistic import PIXEL_COUNT, PREDICTION_SIZES

MAX_UNSCALED_WIDTH = 20  # separates the default problem sizes from the 400 pixels
DIGIT_SIZES = FixedSize("400 features and 10 labels", {"n": 400, "labels": 10}, [400, 401], cost=1)
LABEL_LIST_PATTERN = {"label_list": r"(unique|all)?(labels|classes)(list)?"}
FIXED_SIZES = [TEN_LABELS, PIXEL_COUNT, DIGIT_SIZES, *fix_example_counts(5000)]


def sample_training_set(rng: Rng, size: ProblemSize) -> Arguments:
    """Return arguments for `size` in which every label occurs."""
    X, *rest = samples.sample_one_vs_all(rng, replace(size, m=max(size.m, size.labels + 3)))
    # Wide data is scaled down, or no optimiser would converge, including the port's.
    return (X - X.mean(axis=0)).round(1) / 10 if size.n > MAX_UNSCALED_WIDTH else X, *rest


def derive_training_roles(roles: RoleValues) -> RoleValues:
    """Return the further roles that a training function may take, for `roles`."""
    K, n = roles["num_labels"], roles["X"].shape[1]
    initial_values = {"theta": np.zeros(n + 1), "all_theta": np.zeros((K, n + 1))}
    return initial_values | {"label_list": np.arange(1, K + 1), "alpha": 0.5, "num_iters": 200}


def derive_prediction_roles(roles: RoleValues) -> RoleValues:
    """Return the further roles that a predictor may take, for `roles`."""
    K, y = len(roles["theta"]), np.ones(len(roles["X"]))  # some report their accuracy
    return {"num_labels": K, "label_list": np.arange(1, K + 1), "y": y}


def get_first_label(binding: Binding, names: Collection[str]) -> str:
    """Return the label of row 0, or "" if `binding` adapts to y or callers renumber the labels."""
    candidate = binding.candidate
    adapts = (
        candidate.features.has_operation("unique|set|get_dummies|fit")
        or "label_list" in binding.bound_roles
    )
    if (
        adapts
        or ConventionCode.ONE_HOT_LABELS in names
        or any(map(is_renumbered, candidate.call_sites))
    ):
        return ""
    zero_based = {ConventionCode.ZERO_BASED_LABELS, ConventionCode.LABEL_K_FIRST}
    return "1" if zero_based.isdisjoint(names) else "0"


def is_offset(node: ast.AST) -> bool:
    """Return whether `node` adds, subtracts or takes the modulus of 1 or 10."""
    match node:
        case ast.BinOp(op=operator, right=operand) | ast.AugAssign(op=operator, value=operand):
            is_additive = isinstance(operator, ast.Add | ast.Sub | ast.Mod)
            return is_additive and getattr(operand, "value", None) in (1, 10)
    return False


def is_renumbered(site: CallSite) -> bool:
    """Return whether the code around `site` renumbers its result, or what that is compared with."""
    stored = (node for ancestor in site.ancestors[:3] for node in getattr(ancestor, "targets", []))
    results = {
        node.id for target in stored for node in list_nodes(target) if isinstance(node, ast.Name)
    }

    def contains_result(tree: ast.AST) -> bool:
        return any(n is site.call or getattr(n, "id", "") in results for n in list_nodes(tree))

    for node in list_nodes(site.module.tree):
        involved = is_offset(node) or isinstance(node, ast.Compare) or node is site.call
        if involved and contains_result(node) and any(map(is_offset, list_nodes(node))):
            return True
        if (
            isinstance(node, ast.Subscript)
            and type(node.ctx) is ast.Store
            and contains_result(node)
        ):
            return True
    # Labels that are shifted beforehand, and not in place, leave two numberings in use.
    return any(site.find_argument_operations(y) & {"Sub", "Mod"} for y in site.call.args[1:2])


def vary_classifier_axis(binding: Binding) -> Iterator[list[InputAdapter]]:
    """Yield all_theta with a classifier in each row, and in each column."""
    note = define_message(
        "classifiers-in-columns", "It takes a classifier per column of all_theta, not per row."
    )
    role = "all_theta" if binding.task.behaviour.trains else "theta"
    if role in binding.bound_roles:
        yield [
            COURSE_ADAPTER,
            InputAdapter("all_theta transposed", map_roles(np.transpose, role), note=note),
        ]


ONE_VS_ALL = Task(
    ("ex3/oneVsAll",),
    recognition=Recognition(
        family=r"^(?!.*pred).*(vs?all|vsrest|^ova$)",
        required_operations=f"{conventions.OPTIMISER_OPERATIONS}|LogisticRegression|"
        f"{conventions.LOGISTIC_OPERATIONS.removeprefix('(?i)')}",
        excluded_operations=r"argm..",
        extension_operations=conventions.PREPROCESSING_OPERATIONS,
    ),
    sampling=Sampling(
        problem_sizes=[ProblemSize(m=17, n=2, labels=4, lambda_=3.0)],
        sampler=sample_training_set,
        derive_roles=derive_training_roles,
    ),
    parameters=Parameters(
        name_patterns=LABEL_LIST_PATTERN
        | conventions.NAME_PATTERNS
        | {"all_theta": r"allthetas?|thetas"},
        optional_roles=("num_labels",),
        assumed_values={"lambda_": [0.0]},
        integer_roles=("y",),
        dimensions=(
            conventions.vary_omitted_ones,
            conventions.vary_label_encoding,
            vary_classifier_axis,
            conventions.vary_data_layout,
        ),
        fixed_sizes=FIXED_SIZES,
    ),
    outputs=Outputs(
        adapters={
            "all_theta": [
                TRANSPOSED,
                OutputAdapter(
                    lambda actual, *_: actual[1:],
                    define_message("unused-first-row", "Its row 0 is unused."),
                    ConventionCode.ZERO_BASED_LABELS,
                ),
                OutputAdapter(
                    lambda actual, *_: np.roll(actual, -1, axis=0),
                    LABEL_K_FIRST,
                    ConventionCode.LABEL_K_FIRST,
                ),
            ]
        },
        rtol=conventions.TRAINING_RTOL,
    ),
    behaviour=Behaviour(trains=True, get_index_base=get_first_label),
)


PREDICT_ONE_VS_ALL = Task(
    ("ex3/predictOneVsAll",),
    recognition=Recognition(
        synonyms=r"predictall|onevsallpredict\w*",
        family=conventions.PREDICT_NAME,
        required_operations=r"a?max|argm..|argsort|idxmax",
        extension_operations=conventions.PREPROCESSING_OPERATIONS,
    ),
    sampling=Sampling(
        problem_sizes=PREDICTION_SIZES,
        renamed_parameters={"all_theta": "theta"},
        derive_roles=derive_prediction_roles,
    ),
    parameters=Parameters(
        name_patterns=LABEL_LIST_PATTERN | conventions.NAME_PATTERNS,
        ambiguous_roles=("y",),
        dimensions=(
            conventions.vary_omitted_ones,
            vary_classifier_axis,
            conventions.vary_data_layout,
            conventions.SINGLE_EXAMPLE_DIMENSION,
        ),
        fixed_sizes=FIXED_SIZES,
    ),
    outputs=Outputs(adapters={"p": conventions.LABEL_ADAPTERS}),
    behaviour=Behaviour(
        get_index_base=get_first_label,
        index_constraint=IndexConstraint(
            ONE_VS_ALL,
            "label_bases_differ",
            define_message(
                "label-bases-differ",
                "The label bases differ: {other} trains row 0 for label {other_base}, but this "
                "function maps row 0 to label {base}. Each is valid alone; together they "
                "misclassify every example.",
            ),
            define_message(
                "hint-label-base",
                "Use one mapping throughout: row c - 1 for label c, and argmax + 1.",
            ),
        ),
    ),
)


def get_expected_weights(case: TestCase) -> np.ndarray:
    return case.expected["all_theta"]


LAST_FIT_LAYOUTS = {
    "": lambda rows: rows[-1],
    ", in every row": lambda rows: np.tile(rows[-1], (len(rows), 1)),
    ", in the last row": lambda rows: np.vstack([0 * rows[:-1], rows[-1]]),
}


@mistake(
    ONE_VS_ALL,
    id="last_fit_only",
    hint="Store each fit inside the loop: all_theta[c - 1] = theta.",
    variants=LAST_FIT_LAYOUTS,
)
def simulate_last_fit_only(case: TestCase, select_rows: Callable[[Any], Any]) -> OutputValues:
    """Only the last label's fit is kept{variant}."""
    return set_first_output(case, select_rows(get_expected_weights(case)))


@mistake(
    ONE_VS_ALL,
    id="label_untrained",
    hint="Labels 1..K are range(1, K + 1).",
    variants={"first": 0, "last": -1},
)
def simulate_label_untrained(case: TestCase, row: int) -> OutputValues:
    """The {variant} label is never trained: its row stays zero."""
    rows = get_expected_weights(case).copy()
    rows[row] = 0
    return set_first_output(case, rows)


@mistake(
    ONE_VS_ALL,
    id="lambda_dropped",
    hint="Pass lambda_ to the cost and the gradient.",
    may_be_inherited=True,
)
def simulate_lambda_dropped(case: TestCase) -> OutputValues:
    """Lambda is not passed to the training: the weights are far too large."""
    unregularised = get_expected_weights(case.replace(lambda_=0))[:, 1:]
    return set_first_output(
        case,
        lambda rows: np.abs(rows[:, 1:] - unregularised).max() < 0.05 * np.abs(unregularised).max(),
    )


WRONG_SELECTIONS = {
    "selects the lowest score, not the highest": lambda scores: scores.argmin(axis=1) + 1,
    "takes argmax down the examples, not across the labels": lambda scores: (
        scores.argmax(axis=0) + 1
    ),
    "takes argmax over the whole matrix, because no axis is given": lambda scores: (
        scores.argmax() + 1
    ),
    "returns the top score, not its label": lambda scores: (
        sigmoid(scores).max(axis=1),
        scores.max(axis=1),
    ),
}
ARGMAX_HINT = "p = np.argmax(scores, axis=1) + 1"


@mistake(
    PREDICT_ONE_VS_ALL,
    id="wrong_choice",
    hint=ARGMAX_HINT,
    variants=WRONG_SELECTIONS,
    is_specific=False,
)
def simulate_wrong_choice(case: TestCase, select_label: Callable[[Any], Any]) -> OutputValues:
    """It {variant}."""
    return set_first_output(case, select_label(add_ones(case.X) @ case.theta.T))


WRONG_BIASES = {
    "The column of ones goes last, not first": lambda X: np.roll(add_ones(X), -1, axis=1),
    "The bias is omitted": lambda X: np.column_stack([np.zeros(len(X)), X]),
}


@mistake(
    PREDICT_ONE_VS_ALL,
    id="bias_misplaced",
    hint="Put a column of ones before X.",
    variants=WRONG_BIASES,
)
def simulate_bias_misplaced(case: TestCase, add_bias: Callable[[Any], Any]) -> OutputValues:
    """{variant}."""
    return set_first_output(case, (add_bias(case.X) @ case.theta.T).argmax(axis=1) + 1)
