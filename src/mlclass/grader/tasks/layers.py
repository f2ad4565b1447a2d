"""The forms in which a network's weights are passed, and its gradient comes back."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from mlclass._core.execution.recorded_calls import get_shape
from mlclass.common import add_ones, roll, unroll
from mlclass.ex2 import sigmoid
from mlclass.grader.model.cases import RoleValues, TestCase
from mlclass.grader.model.input_adapters import Array, FixedSize, InputAdapter
from mlclass.grader.model.messages import define_message
from mlclass.grader.model.names import COUNT_PREFIX, match_roles
from mlclass.grader.model.task import Binding
from mlclass.grader.tasks import conventions

WEIGHTS_NAME = r"(init\w*|all|trained)?(theta|th|t|w|weights?)"
SIZE_SUFFIX = r"(layer)?(size|units|nodes|dim|num|n)?"
MATRIX_PATTERNS = {
    "Theta1": rf"{WEIGHTS_NAME}(1|one)\w*|hidden(theta|weights)",
    "Theta2": rf"{WEIGHTS_NAME}(2|two)\w*|output(theta|weights)",
    "b1": r"(b|bias)1",
    "b2": r"(b|bias)2",
}
ARCHITECTURE_PATTERNS = {
    "input_layer_size": rf"{COUNT_PREFIX}(input|in|feature)s?{SIZE_SUFFIX}|ils|s1",
    "hidden_layer_size": rf"{COUNT_PREFIX}(hidden|hid){SIZE_SUFFIX}|hls|s2|nh",
    "hidden_layers": r"hidden(layers?)?(sizes|dims|units)|hiddenlayers",
    "layers": r"(nn|net\w*)?(layers?(sizes?|dims?|shapes?|units)?|sizes|dims|arch\w*|struct\w*)",
    "depth": rf"{COUNT_PREFIX}layers?(count|num)?|depth",
    "shapes": r"(theta|weights?)?shapes",
}
NAME_PATTERNS = (
    MATRIX_PATTERNS | ARCHITECTURE_PATTERNS | conventions.NAME_PATTERNS | {"w": r"w|ws|weights"}
)
FIXED_SIZES = [
    FixedSize(
        "a 400-25-10 network", {"n": 400, "hidden": 25, "labels": 10}, [25, 26, 400, 401, 10025], 1
    ),
    conventions.TEN_LABELS,
    *conventions.fix_example_counts(5000),
]


def get_weight_matrices(roles: RoleValues) -> list[Array]:
    """Return Theta1 and Theta2 from `roles`, which may hold them unrolled."""
    if "Theta1" in roles:
        return [roles["Theta1"], roles["Theta2"]]
    sizes = roles["input_layer_size"], roles["hidden_layer_size"], roles["num_labels"]
    return [Theta.copy() for Theta in roll(roles["theta"], *sizes)]


def infer_sizes(roles: RoleValues, n: int) -> dict[str, int]:
    """Return the sizes of the later layers in the recorded `roles`, for `n` inputs."""
    weights = [roles.get("Theta1"), roles.get("Theta2")]
    if isinstance(theta := roles.get("theta"), list | tuple):
        weights = list(theta[-2:])
    shapes = [get_shape(matrix) for matrix in weights]
    if [len(shape) for shape in shapes] == [2, 2]:
        return {"hidden": shapes[0][0], "labels": shapes[1][0]}
    y = np.asarray(roles.get("y", ()))
    labels = min(y.shape) if y.ndim == 2 and 1 not in y.shape else len(np.unique(y))
    hidden, remainder = divmod(getattr(theta, "size", 0) - labels, n + 1 + labels)
    return {"hidden": hidden, "labels": labels} if min(hidden, labels) > 0 == remainder else {}


def compute_activations(roles: RoleValues) -> Array:
    """Return the output layer's activations for `roles`."""
    Theta1, Theta2 = get_weight_matrices(roles)
    return sigmoid(add_ones(sigmoid(add_ones(roles["X"]) @ Theta1.T)) @ Theta2.T)


def derive_network_roles(roles: RoleValues) -> RoleValues:
    """Return the network of `roles` in each form that a function may take."""
    Theta1, Theta2 = get_weight_matrices(roles)
    sizes = [Theta1.shape[1] - 1, len(Theta1), len(Theta2)]
    return {
        "Theta1": Theta1,
        "Theta2": Theta2,
        "theta": unroll(Theta1, Theta2),
        **dict(zip(["input_layer_size", "hidden_layer_size", "num_labels"], sizes, strict=True)),
        "layers": sizes,
        "hidden_layers": sizes[1:2],
        "depth": 3,
        "shapes": [Theta1.shape, Theta2.shape],
        "h": compute_activations(roles),
        "with_gradient": True,
    }


def make_gradient_converter(
    is_row_major: bool = False,
) -> Callable[[list[Array], TestCase], list[Array]]:
    """Return a converter of a gradient, as a vector or as matrices, to the course's order."""

    def convert_results(values: list[Array], case: TestCase) -> list[Array]:
        Thetas, converted = [case.Theta1, case.Theta2], list(values)
        for index, value in enumerate(values):
            if is_row_major and value.shape == case.theta.shape:
                parts = zip(np.split(value, [Thetas[0].size]), Thetas, strict=True)
                converted[index] = unroll(*(part.reshape(Theta.shape) for part, Theta in parts))
        while True:
            remaining = list(converted)
            first, second = (pop_layer(remaining, *Theta.shape) for Theta in Thetas)
            if first is None or second is None:
                return converted
            converted = [*remaining, unroll(first, second)]

    return convert_results


def pop_layer(values: list[Array], rows: int, columns: int) -> Array | None:
    """Remove and return a matrix of `rows` by `columns` from `values`, or return None.

    It may be transposed, or have a separate bias vector.
    """

    def pop_matrix(*shape: int) -> Any:
        for index, value in enumerate(values):
            if value.shape in (shape, shape[::-1]):
                return values.pop(index) if value.shape == shape else values.pop(index).T
        return None

    if (matrix := pop_matrix(rows, columns)) is not None:
        return matrix
    parts = pop_matrix(rows), pop_matrix(rows, columns - 1)
    return None if any(part is None for part in parts) else np.column_stack(parts)


def make_bias_splitter(transpose: bool) -> Callable[[RoleValues], RoleValues]:
    """Return a converter that separates the biases from the weights, and may `transpose` both."""

    def convert_roles(roles: RoleValues) -> RoleValues:
        w = [Theta[:, 1:].T if transpose else Theta[:, 1:] for Theta in get_weight_matrices(roles)]
        biases = [
            Theta[:, :1].T if transpose else Theta[:, :1] for Theta in get_weight_matrices(roles)
        ]
        return {
            "w": w,
            "b": biases,
            "Theta1": w[0],
            "Theta2": w[1],
            "b1": biases[0],
            "b2": biases[1],
        }

    return convert_roles


def vary_weight_layout(binding: Binding) -> Iterator[list[InputAdapter]]:
    """Yield the weights unrolled in either order, transposed, in a list or dict, or as w and b."""

    def unroll_row_major(roles: RoleValues) -> RoleValues:
        return {"theta": unroll(*(Theta.T for Theta in get_weight_matrices(roles)))}

    def transpose(roles: RoleValues) -> RoleValues:
        Theta1, Theta2 = (Theta.T for Theta in get_weight_matrices(roles))
        return {"Theta1": Theta1, "Theta2": Theta2, "theta": [Theta1, Theta2]}

    def make_list_converter(*unused: Any) -> Callable[[RoleValues], RoleValues]:
        return lambda roles: {"theta": [*unused, *get_weight_matrices(roles)]}

    def adapt_to_dict(adapter: InputAdapter) -> InputAdapter:
        def convert_roles(roles: RoleValues) -> RoleValues:
            roles = roles | adapter.convert_roles(roles)
            return {"theta": {key: roles[role] for key, role in keys.items()}}

        return replace(adapter, name="a dict of weights", convert_roles=convert_roles, cost=0)

    texts = (text for text in binding.candidate.features.literals if isinstance(text, str))
    keys = {text: role for text in texts for role in match_roles(text, MATRIX_PATTERNS)}
    column_major, row_major = make_gradient_converter(), make_gradient_converter(is_row_major=True)
    note = define_message("separate-biases", "Its biases are separate from its weights.")
    separate_biases = [
        InputAdapter("w and b", make_bias_splitter(is_transposed), column_major, note, cost=0)
        for is_transposed in (False, True)
    ]
    if binding.bound_roles & {"b", "b1"}:
        yield separate_biases
        return
    # NumPy unrolls in row-major order unless it is passed order="F".
    is_column_major = (
        binding.candidate.features.has_literal("F", "f")
        or binding.candidate.features.requires_course_signature
        or "theta" not in binding.bound_roles
    )
    note = define_message(
        "row-major",
        "It unrolls in row-major order and Octave in column-major, so the entries are permuted.",
    )
    adapters = [
        InputAdapter(convert_results=column_major, cost=0 if is_column_major else 1),
        InputAdapter(
            "row-major unrolling",
            unroll_row_major,
            row_major,
            note,
            cost=1 if is_column_major else 0,
        ),
        InputAdapter(
            "weights transposed",
            transpose,
            column_major,
            define_message("transposed-weights", "Its weights are transposed."),
            cost=3,
        ),
    ]
    if "theta" in binding.bound_roles:
        if {"Theta1", "Theta2"} <= set(keys.values()):
            adapters += map(
                adapt_to_dict, separate_biases if "b1" in keys.values() else adapters[:1]
            )
        list_name = "a list of weight matrices"
        padded = define_message("unused-first-entry", "Its entry 0 is unused.")
        adapters += [
            InputAdapter(list_name, make_list_converter(), column_major, cost=1),
            InputAdapter(list_name, make_list_converter(), row_major, note, cost=2),
            InputAdapter(
                list_name, make_list_converter(np.zeros((1, 1))), column_major, padded, cost=2
            ),
            InputAdapter(
                list_name, make_list_converter(np.zeros((1, 1))), row_major, padded, cost=2
            ),
        ]
    yield adapters
