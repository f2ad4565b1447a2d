"""The patterns, dimensions and output adapters that several tasks share."""

import io
import re
from collections.abc import Iterator
from dataclasses import replace
from functools import cache, lru_cache
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from mlclass._core.comparison.formatting import format_count
from mlclass.common import add_ones
from mlclass.grader.binding.dimensions import make_unbatched_dimension
from mlclass.grader.model.cases import RoleValues, TestCase
from mlclass.grader.model.hypothesis_costs import LAST_RESORT_COST
from mlclass.grader.model.input_adapters import (
    COURSE_ADAPTER,
    Array,
    FixedSize,
    InputAdapter,
    build_size_adapters,
    map_roles,
    to_column,
)
from mlclass.grader.model.messages import define_message
from mlclass.grader.model.output_adapters import OutputAdapter
from mlclass.grader.model.task import Binding
from mlclass.grader.results import ConventionCode
from mlclass.grader.tasks.intercepts import DROP_ONES, vary_intercept

TRAINING_RTOL = 0.02  # bounds the error of an optimiser that stops early

# Function names
COST_NAME = r"cost|loss|^j(theta|reg\w*|func\w*)?$|objective|custo|cout|kosten"
PREDICT_NAME = r"predi|predec|prever|classif"

# Operations
OPTIMISER_OPERATIONS = r"minimize|fmin\w*"
LOGISTIC_OPERATIONS = r"(?i)\w*sigm(?!a)\w*|exp|expit|log|log1p|logaddexp|e|tanh"
PREPROCESSING_OPERATIONS = r"(?i)\w*(normali[sz]|map\w*feat|feat\w*map|poly|scaler)\w*|std"
POWER_OPERATIONS = r"Pow|pow|power|vander|cumprod|PolynomialFeatures"

NAME_PATTERNS = {
    "with_gradient": r"(return|ret|with|compute|get|calc|need)grad\w*",
    "cost_function": r"\w*(cost|loss)(func|function|fn|fun)|j|f|func|fun|fn|cost",
    "num_labels": r"(n|nb|no|num|number|total)(of)?(label|class|output|out|categorie)(e?s)?|k|s3"
    r"|(label|class|out|output)s?(layer)?(size|num|count|units|nodes|dim|n)",
    "p": r"p|d|(poly|max)?(deg|degrees?|pow|powers?|order)",
    "w": r"w(in|init)?|weights?|coefs?|slope|m|(theta|t|th)1",
    "b": r"b(in|init)?|bias(es)?|intercept|c|(theta|t|th)0",
    "h": r"hx?|hyp\w*|pred\w*|y(hat|pred\w*)|prob\w*|a[l3]?",
    "table": r"data\w*|df|table|points",
    "path": r"\w*(file|path)(name)?",
}
# The groups of roles that may replace X, y and theta
SUBSTITUTES: dict[str, list[tuple[str, ...]]] = {
    "X": [("table",), ("path",), ("h",)],
    "y": [("table",), ("path",)],
    "theta": [("w", "b"), ("h",)],
}
AMBIGUOUS_ROLES = ("table", "path", "h")


@cache
def get_temporary_directory() -> TemporaryDirectory[str]:
    return TemporaryDirectory()


def get_temporary_path(name: str) -> Path:
    """Return a path called `name` in a directory that lasts as long as the process."""
    return Path(get_temporary_directory().name, name)


@lru_cache(8)
def format_table(entries: bytes, column_count: int) -> bytes:
    """Return the float64 `entries` as CSV. A search passes one table under many conventions."""
    stream = io.BytesIO()
    np.savetxt(stream, np.frombuffer(entries).reshape(-1, column_count), delimiter=",")
    return stream.getvalue()


def fix_feature_count(count: int, cost: int = LAST_RESORT_COST, **fields: Any) -> FixedSize:
    """Return the fixed size of `count` features, with `cost` and further `fields`."""
    return FixedSize(format_count(count, "feature"), {"n": count}, cost=cost, **fields)


def fix_example_counts(*counts: int) -> list[FixedSize]:
    """Return a fixed size for each of the example `counts`."""
    return [FixedSize(f"{m} examples", {"m": m, "m_val": 21}, [m], cost=1) for m in counts]


def vary_included_ones(binding: Binding) -> Iterator[list[InputAdapter]]:
    """Yield the forms of X and n, where the course's X includes the column of ones."""
    note = define_message(
        "adds-ones", "It adds the column of ones itself; the course's function expects it in X."
    )
    if "b" not in binding.bound_roles:
        adapters = [COURSE_ADAPTER, InputAdapter("X without ones", DROP_ONES, note=note, cost=2)]
        for size_adapter in build_size_adapters(
            binding.task.parameters.fixed_sizes[:1], binding.candidate.features
        ):
            if size_adapter.settings == (("n", 1),) and size_adapter.cost < LAST_RESORT_COST:
                to_vector = map_roles(lambda X: X[:, 1], "X")
                adapters.append(
                    replace(size_adapter, name="x as a vector", convert_roles=to_vector)
                )
        yield adapters
    if "n" in binding.bound_roles:  # columns, features or examples
        yield [
            InputAdapter(convert_roles=lambda roles: {"n": roles["X"].shape[-1]}, cost=0),
            InputAdapter(convert_roles=lambda roles: {"n": roles["X"].shape[-1] - 1}),
            InputAdapter(convert_roles=lambda roles: {"n": roles["m"]}),
        ]


def vary_omitted_ones(binding: Binding) -> Iterator[list[InputAdapter]]:
    """Yield the forms of X and n, where the course's function adds the column of ones."""
    note = define_message(
        "expects-ones",
        "It expects the column of ones in X already; the course's function does not.",
    )
    yield [COURSE_ADAPTER, InputAdapter("X with ones", map_roles(add_ones, "X"), note=note)]
    if "n" in binding.bound_roles:
        yield [COURSE_ADAPTER, InputAdapter(convert_roles=lambda roles: {"n": roles["n"] + 1})]


def vary_data_layout(binding: Binding) -> Iterator[list[InputAdapter]]:
    """Yield the axis of the examples in X, or X and y as one table or file."""

    def to_table(roles: RoleValues) -> RoleValues:
        return {"table": np.column_stack([roles["X"], roles["y"]])}

    def to_file(roles: RoleValues) -> RoleValues:
        path, table = get_temporary_path("examples.txt"), to_table(roles)["table"]
        path.write_bytes(format_table(table.astype(float).tobytes(), table.shape[1]))
        return {"table": table, "path": str(path)}  # a function may take both

    def transpose_examples(roles: RoleValues) -> RoleValues:
        to_rows = map_roles(lambda y: to_column(y).T, "y", "yval", "h")
        return map_roles(np.transpose, "X", "Xval")(roles) | to_rows(roles)

    if binding.bound_roles & {"table", "path"}:
        note = define_message("single-table", "It takes X and y as one table.")
        yield [
            InputAdapter(
                "one table",
                to_file if "path" in binding.bound_roles else to_table,
                note=note,
                cost=0,
            )
        ]
        return
    note = define_message(
        "examples-in-columns", "It takes an example per column of X, not per row."
    )
    adapters = [
        COURSE_ADAPTER,
        InputAdapter(ConventionCode.X_TRANSPOSED, transpose_examples, note=note, cost=3),
        InputAdapter(
            ConventionCode.X_TRANSPOSED, map_roles(np.transpose, "X", "Xval"), note=note, cost=3
        ),
    ]
    names_of_X = (name for name, role in binding.parameter_roles.items() if role == "X")
    if any(re.search("(?i)flat|vec|unroll", name) for name in names_of_X):
        adapters.append(InputAdapter("X flattened", map_roles(lambda X: X.reshape(-1, 1), "X")))
    yield adapters


REGRESSION_DIMENSIONS = (vary_included_ones, vary_intercept, vary_data_layout)


def takes_one_example(binding: Binding) -> bool:
    """Return whether `binding` may be for one example. Otherwise argmax needs an axis."""
    if "y" in binding.bound_roles:
        return False
    if shapes := binding.get_recorded_shapes("X"):
        return any(len(shape) < 2 or 1 in shape for shape in shapes)
    if binding.candidate.call_sites:
        return (
            any(site.is_in_loop for site in binding.candidate.call_sites)
            or "X" not in binding.parameter_roles
        )
    return "X" not in binding.parameter_roles or not binding.candidate.features.has_operation(
        "argmax|max"
    )


SINGLE_EXAMPLE_DIMENSION = make_unbatched_dimension("X", applies_to=takes_one_example)


def vary_elementwise_shape(binding: Binding) -> Iterator[list[InputAdapter]]:
    """Yield z as a matrix, a vector and a scalar, for a function that may loop over it."""

    def restore_shape(values: list[Array], case: TestCase) -> list[Array]:
        return [
            value.reshape(case.z.shape) if value.size == case.z.size else value for value in values
        ]

    to_vector = map_roles(np.ravel, "z")
    is_elementwise = binding.candidate.features.has_operation("For|ListComp|If|IfExp|math|map")
    receives_matrices = any(
        sum(n > 1 for n in shape) > 1 for shape in binding.get_recorded_shapes("z")
    )
    if is_elementwise and not receives_matrices:
        vector = define_message("vectors-only", "It takes vectors, not matrices.")
        number = define_message("scalars-only", "It takes one number at a time.")
        yield [
            COURSE_ADAPTER,
            InputAdapter("z as a vector", to_vector, restore_shape, vector),
            InputAdapter(
                "one number at a time",
                to_vector,
                restore_shape,
                number,
                cost=3,
                unbatched_roles=("z",),
            ),
        ]


LABEL_K_FIRST = define_message(
    "label-k-first", "Its first row is for label K (the digit 0); in the course that is the last."
)


def vary_label_encoding(binding: Binding) -> Iterator[list[InputAdapter]]:
    """Yield the labels as 1..K, as 0..K-1, one-hot, and with K first."""

    def to_one_hot(roles: RoleValues) -> RoleValues:
        return {"y": np.eye(roles["num_labels"])[roles["y"] - 1]}

    def to_zero_based(roles: RoleValues) -> RoleValues:
        return map_roles(lambda y: y - 1, "y", "label_list")(roles)

    to_k_first = map_roles(lambda y: np.where(y == 1, y.max(), y - 1), "y")
    yield [
        COURSE_ADAPTER,
        InputAdapter(
            ConventionCode.ZERO_BASED_LABELS,
            to_zero_based,
            note=define_message("zero-based-labels", "Its labels are 0..K-1."),
            is_benign=binding.task.behaviour.trains,  # its predictor's index base shows a fault
        ),
        InputAdapter(
            ConventionCode.ONE_HOT_LABELS,
            to_one_hot,
            note=define_message("one-hot-labels", "It takes y one-hot, not as labels 1..K."),
        ),
        InputAdapter(ConventionCode.LABEL_K_FIRST, to_k_first, note=LABEL_K_FIRST, cost=2),
    ]


def select_best_labels(values: Any, case: TestCase, expected: Array) -> Array | None:
    """Return the argmax of the scores among `values`, unless they include labels too."""
    tables = [value.T if value.shape == (case.num_labels, case.m) else value for value in values]
    tables = [table for table in tables if table.shape == (case.m, case.num_labels)]
    scores = [table for table in tables if 0 <= table.min() < table.max() <= 1]
    returns_labels = any(value.ndim == 1 and not np.any(value % 1) for value in values)
    return scores[-1].argmax(axis=1) + 1.0 if scores and not returns_labels else None


RETURNS_SCORES = define_message(
    "returns-scores", "It returns each label's probability, and leaves the argmax to its caller."
)
LABEL_ADAPTERS = [
    OutputAdapter(
        lambda p, *_: p + 1,
        define_message("returns-zero-based-labels", "It returns labels 0..K-1, not 1..K."),
        ConventionCode.ZERO_BASED_LABELS,
    ),
    OutputAdapter(
        lambda p, case, _: p % case.num_labels + 1, LABEL_K_FIRST, ConventionCode.LABEL_K_FIRST
    ),
    OutputAdapter(
        lambda p, case, _: np.where(p, p, case.num_labels),
        define_message("zero-for-label-k", "It returns 0 for label K."),
    ),
    OutputAdapter(select_best_labels, RETURNS_SCORES, takes_all_values=True),
]
TEN_LABELS = FixedSize("10 labels", {"labels": 10}, [9, 10, 11], cost=1)
