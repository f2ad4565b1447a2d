"""Neural networks: prediction, the cost and backpropagation, and weight initialisation."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from mlclass._course import samples
from mlclass.common import add_ones, roll, unroll
from mlclass.ex2 import sigmoid
from mlclass.grader.model.cases import OutputValues, Sampling, TestCase
from mlclass.grader.model.input_adapters import COURSE_ADAPTER, Array, InputAdapter, map_roles
from mlclass.grader.model.messages import define_message
from mlclass.grader.model.mistakes import set_first_output
from mlclass.grader.model.names import GRADIENT_NAME
from mlclass.grader.model.output_adapters import TRANSPOSED, accept_if, chain_adapters
from mlclass.grader.model.task import (
    Behaviour,
    Binding,
    Outputs,
    Parameters,
    Recognition,
    Task,
    mistake,
)
from mlclass.grader.results import Exemption, ExemptionCondition
from mlclass.grader.tasks import conventions, costs, layers
from mlclass.grader.tasks.costs import REGULARISED_SIZES
from mlclass.grader.tasks.logistic import PREDICTION_SIZES, WRONG_LOSSES, compute_loss
from mlclass.grader.tasks.one_vs_all import ARGMAX_HINT, WRONG_BIASES, WRONG_SELECTIONS

PREDICT_NETWORK = Task(
    ("ex3/predict", "ex4/predict"),
    recognition=Recognition(
        family=conventions.PREDICT_NAME,
        has_generic_name=True,
        required_operations=r"a?max|argm..|argsort|idxmax",
        extension_operations=conventions.PREPROCESSING_OPERATIONS,
    ),
    sampling=Sampling(
        problem_sizes=PREDICTION_SIZES,
        derive_roles=lambda roles: (
            layers.derive_network_roles(roles) | {"y": np.ones(len(roles["X"]))}
        ),
    ),
    parameters=Parameters(
        name_patterns=layers.NAME_PATTERNS,
        substitutes={
            "Theta1": [("theta",), ("w", "b"), ("Theta1", "Theta2", "b1", "b2")],
            "Theta2": [("theta",), ("w", "b")],
        },
        ambiguous_roles=("y", "h"),
        dimensions=(
            conventions.vary_omitted_ones,
            layers.vary_weight_layout,
            conventions.vary_data_layout,
            conventions.SINGLE_EXAMPLE_DIMENSION,
        ),
        fixed_sizes=layers.FIXED_SIZES,
        infer_sizes=layers.infer_sizes,
    ),
    outputs=Outputs(adapters={"p": conventions.LABEL_ADAPTERS}),
)
NETWORK_COST = Task(
    ("ex4/nnCostFunction",),
    recognition=replace(
        costs.RECOGNITION,
        synonyms="nncost",
        family=f"{conventions.COST_NAME}|{GRADIENT_NAME}|backprop|backward",
        required_operations=conventions.LOGISTIC_OPERATIONS,
    ),
    sampling=Sampling(
        problem_sizes=REGULARISED_SIZES,
        sampler=lambda rng, size: samples.sample_network(
            rng, replace(size, m=max(size.m, size.labels + 3))
        ),
        renamed_parameters={"nn_params": "theta"},
        derive_roles=layers.derive_network_roles,
    ),
    parameters=replace(
        costs.PARAMETERS,
        name_patterns=layers.NAME_PATTERNS,
        optional_roles=("input_layer_size", "hidden_layer_size", "num_labels"),
        substitutes={
            "theta": [("Theta1", "Theta2"), ("Theta1", "Theta2", "b1", "b2"), ("w", "b")],
            "X": [("h",)],
        },
        assumed_values={"lambda_": [0.0]},
        integer_roles=("y",),
        dimensions=(
            conventions.vary_omitted_ones,
            conventions.vary_label_encoding,
            layers.vary_weight_layout,
            conventions.vary_data_layout,
        ),
        fixed_sizes=layers.FIXED_SIZES,
        infer_sizes=layers.infer_sizes,
    ),
    outputs=costs.OUTPUTS,
    behaviour=costs.BEHAVIOUR,
    requirements={
        "cost": ("J@0",),
        "regularised cost": ("J",),
        "backpropagation": ("grad@0",),
        "regularised gradient": ("grad",),
    },
)


def vary_activation_input(binding: Binding) -> Iterator[list[InputAdapter]]:
    """Yield z and sigmoid(z), unless the parameter's name says that it is z."""
    takes_z = {"z", "x"} if binding.task.find_named_key(binding.candidate.name) else {"z"}
    if not takes_z & set(map(str.lower, binding.parameter_roles)):
        yield [
            COURSE_ADAPTER,
            InputAdapter(
                "activations",
                map_roles(sigmoid, "z"),
                note=define_message("takes-activation", "It takes sigmoid(z), not z."),
            ),
        ]


SIGMOID_GRADIENT = Task(
    ("ex4/sigmoidGradient",),
    recognition=Recognition(
        synonyms=r"sigmoid(grad|derivative|prime)|dsigmoid",
        family=r"sig\w*(grad|deriv|prime)|^(d|grad\w*|deriv\w*)sigm",
        required_operations=conventions.LOGISTIC_OPERATIONS,
    ),
    parameters=Parameters(
        name_patterns={"z": ".+"},
        dimensions=(vary_activation_input, conventions.vary_elementwise_shape),
    ),
)


def is_off_centre(W: Array) -> bool:
    """Return whether the mean of `W`, without any bias, is over six standard errors from zero."""
    inner = W[1:, 1:]
    return bool(abs(inner.mean()) * np.sqrt(inner.size) > 6 * inner.std() > 0)


def is_random_initialisation(W: Array) -> bool:
    """Return whether `W` is small, centred on zero, and has no two equal rows or columns."""
    distinct = W.ndim == 2 and all(len(np.unique(side, axis=0)) == len(side) for side in (W, W.T))
    return distinct and not is_off_centre(W) and np.abs(W).max() < 5 and np.unique(W).size > 9


RANDOM_MATRIX = accept_if(
    lambda W, case: is_random_initialisation(W) and W.shape == case.expected["W"].shape
)
OTHER_SHAPE = accept_if(
    # The arguments in the other order, or the bias column left to the caller
    lambda W, case: (
        is_random_initialisation(W)
        and sorted(W.shape) in ([case.L_out + k, case.L_in] for k in (0, 1))
    ),
    define_message(
        "other-weight-shape",
        "Its result is not L_out x (L_in + 1), so its caller must handle that shape.",
    ),
)
FAN_PATTERNS = {
    "L_in": r"(l|n|fan|size|layer)?in(put)?s?(layer)?(size|dim|conn\w*)?|incoming\w*",
    "L_out": r"(l|n|fan|size|layer)?out(put)?s?(layer)?(size|dim|conn\w*)?|outgoing\w*",
}
RANDOM_WEIGHTS = Task(
    ("ex4/randInitializeWeights",),
    recognition=Recognition(
        family=r"rand\w*(init|weight)|init\w*weight",
        required_operations=r"rand\w*|uniform",
        excluded_operations="sin",
    ),
    sampling=Sampling(
        sampler=lambda rng, size: (size.m + 25, size.m + 20),
        derive_roles=lambda roles: {
            "shape": (roles["L_out"], roles["L_in"] + 1),
            "layers": [roles["L_in"], roles["L_out"]],
            "epsilon": 0.12,
        },
    ),
    parameters=Parameters(
        name_patterns=FAN_PATTERNS
        | {"layers": layers.NAME_PATTERNS["layers"], "epsilon": r"(init)?eps\w*|e"},
        substitutes={"L_in": [("shape",), ("layers",)], "L_out": [("shape",), ("layers",)]},
        ambiguous_roles=("shape", "layers"),
    ),
    outputs=Outputs(
        adapters={"W": [RANDOM_MATRIX, chain_adapters(TRANSPOSED, RANDOM_MATRIX), OTHER_SHAPE]}
    ),
    behaviour=Behaviour(is_random=True),
)
DETERMINISTIC_MATRIX = accept_if(
    lambda W, case: W.shape == case.expected["W"].shape and np.unique(W).size > W.size / 2,
    define_message(
        "other-debug-weights",
        "Its weights are not the course's, though any deterministic ones are valid.",
    ),
)
DEBUG_WEIGHTS = Task(
    ("ex4/debugInitializeWeights",),
    recognition=Recognition(family="debug", required_operations="sin"),
    sampling=Sampling(renamed_parameters={"fan_out": "L_out", "fan_in": "L_in"}),
    parameters=Parameters(name_patterns=FAN_PATTERNS),
    outputs=Outputs(adapters={"W": [DETERMINISTIC_MATRIX]}),
)


def vary_cost_outputs(binding: Binding) -> Iterator[list[InputAdapter]]:
    """Yield a cost function that returns J alone, and one that returns a gradient too."""

    def add_gradient_output(roles: dict[str, Any]) -> dict[str, Any]:
        J = roles["cost_function"]
        return {"cost_function": lambda theta: (J(theta), 0 * theta)}

    yield [COURSE_ADAPTER, InputAdapter(convert_roles=add_gradient_output)]


NUMERICAL_GRADIENT = Task(
    ("ex4/computeNumericalGradient",),
    recognition=Recognition(
        synonyms=r"num(erical)?grad(ient)?",
        family=r"num\w*grad",
        required_operations="For|ListComp",
    ),
    sampling=Sampling(renamed_parameters={"J": "cost_function"}),
    parameters=Parameters(name_patterns=conventions.NAME_PATTERNS, dimensions=[vary_cost_outputs]),
)

FORWARD_HINT = "a2 = sigmoid([1, X] @ Theta1.T), then h = sigmoid([1, a2] @ Theta2.T)."


def compute_scores(
    case: TestCase, add_bias: Callable = add_ones, g: Callable = sigmoid
) -> np.ndarray:
    """Return z3 for `case`, with `add_bias` for each layer and the hidden activation `g`."""
    return add_bias(g(add_bias(case.X) @ case.Theta1.T)) @ case.Theta2.T


@mistake(
    PREDICT_NETWORK,
    id="wrong_choice",
    hint=ARGMAX_HINT,
    variants=WRONG_SELECTIONS,
    is_specific=False,
)
def simulate_wrong_choice(case: TestCase, select_label: Callable[[Any], Any]) -> OutputValues:
    """It {variant}."""
    return set_first_output(case, select_label(compute_scores(case)))


@mistake(PREDICT_NETWORK, id="bias_misplaced", hint=FORWARD_HINT, variants=WRONG_BIASES)
def simulate_bias_misplaced(case: TestCase, add_bias: Callable[[Any], Any]) -> OutputValues:
    """{variant}."""
    return set_first_output(case, compute_scores(case, add_bias).argmax(axis=1) + 1)


@mistake(PREDICT_NETWORK, id="sigmoid_missing", hint=FORWARD_HINT)
def simulate_sigmoid_missing(case: TestCase) -> OutputValues:
    """The hidden layer has no sigmoid."""
    return set_first_output(case, compute_scores(case, g=np.asarray).argmax(axis=1) + 1)


def compute_sigmoid_gradient(z: np.ndarray) -> np.ndarray:
    return sigmoid(z) * (1 - sigmoid(z))


SIGMOID_GRADIENT_HINT = "g = sigmoid(z) * (1 - sigmoid(z))"


@mistake(
    SIGMOID_GRADIENT,
    id="never_squashed",
    hint=SIGMOID_GRADIENT_HINT,
    exemption=Exemption(
        ExemptionCondition.CALLER,
        define_message("takes-activation", "It takes sigmoid(z), as {other} expects."),
    ),
)
def simulate_sigmoid_omitted(case: TestCase) -> OutputValues:
    """It is z * (1 - z): it never applies the sigmoid."""
    return set_first_output(case, case.z * (1 - case.z))


WRONG_SIGMOID_GRADIENTS = {
    "has sigmoid(1 - z) where it needs 1 - sigmoid(z)": lambda z: sigmoid(z) * sigmoid(1 - z),
    "has 1 - z where it needs 1 - sigmoid(z)": lambda z: sigmoid(z) * (1 - z),
}


@mistake(
    SIGMOID_GRADIENT, id="wrong_slope", hint=SIGMOID_GRADIENT_HINT, variants=WRONG_SIGMOID_GRADIENTS
)
def simulate_wrong_slope(case: TestCase, compute_variant: Callable[[Any], Any]) -> OutputValues:
    """It {variant}."""
    return set_first_output(case, compute_variant(case.z))


INITIALISATION_HINT = "W = np.random.rand(L_out, L_in + 1) * 2 * epsilon - epsilon"


@mistake(RANDOM_WEIGHTS, id="one_sided", hint=INITIALISATION_HINT)
def simulate_single_sign(case: TestCase) -> OutputValues:
    """The weights all have one sign; they should lie on both sides of zero."""
    return set_first_output(case, lambda W: W.min() * W.max() > 0)


@mistake(RANDOM_WEIGHTS, id="lopsided", hint=INITIALISATION_HINT)
def simulate_off_centre_weights(case: TestCase) -> OutputValues:
    """The weights are not centred on zero: they should run from -epsilon to epsilon."""
    return set_first_output(case, is_off_centre)


def encode_labels(case: TestCase) -> np.ndarray:
    """Return the labels of `case`, one-hot."""
    return np.eye(case.num_labels)[case.y.astype(int) - 1]


@mistake(
    NETWORK_COST,
    id="wrong_loss",
    hint="Sum -Y * log(h) - (1 - Y) * log(1 - h).",
    variants=dict([*WRONG_LOSSES.items()][:-1]),
)
def simulate_wrong_loss(case: TestCase, compute_variant: Callable[..., Any]) -> OutputValues:
    """Your {output} {variant}."""
    h, Y = sigmoid(compute_scores(case)), encode_labels(case)
    return {
        "J": case.expected["J"] + (compute_variant(h, Y).sum() - compute_loss(h, Y).sum()) / case.m
    }


def backpropagate(
    case: TestCase,
    hidden: Callable = compute_sigmoid_gradient,
    output: Callable = np.ones_like,
    kept: slice = np.s_[1:],
) -> np.ndarray:
    """Return the unregularised gradient of `case`.

    `hidden` and `output` give each layer's derivative, and `kept` the columns of Theta2.
    """
    z2, z3 = add_ones(case.X) @ case.Theta1.T, compute_scores(case)
    delta3 = (sigmoid(z3) - encode_labels(case)) * output(z3)
    delta2 = delta3 @ case.Theta2[:, kept] * hidden(z2)
    return unroll(delta2.T @ add_ones(case.X), delta3.T @ add_ones(sigmoid(z2))) / case.m


WRONG_DELTAS: dict[str, dict[str, Any]] = {
    "delta2 applies sigmoidGradient to a2, not to z2": {
        "hidden": lambda z: compute_sigmoid_gradient(sigmoid(z))
    },
    "delta2 lacks the factor sigmoidGradient(z2)": {"hidden": np.ones_like},
    "delta2 has sigmoid(z2) where it needs sigmoidGradient(z2)": {"hidden": sigmoid},
    "delta2 has z2 * (1 - z2) where it needs a2 * (1 - a2)": {"hidden": lambda z: z * (1 - z)},
    "delta2 drops the last column of Theta2, not the bias column": {"kept": np.s_[:-1]},
    "delta3 has an extra factor sigmoidGradient(z3)": {"output": compute_sigmoid_gradient},
}
BACKWARD_HINT = "delta3 = h - Y, then delta2 = delta3 @ Theta2[:, 1:] * sigmoidGradient(z2)."


@mistake(
    NETWORK_COST, id="wrong_delta", hint=BACKWARD_HINT, variants=WRONG_DELTAS, is_specific=False
)
def simulate_wrong_delta(case: TestCase, overrides: dict[str, Any]) -> OutputValues:
    """In your {output}, {variant}."""
    return {"grad": case.expected["grad"] - backpropagate(case) + backpropagate(case, **overrides)}


def to_row_major(case: TestCase, vector: np.ndarray) -> np.ndarray:
    """Return the unrolled weights `vector` of `case` in row-major order."""
    return unroll(*(Theta.T for Theta in roll(vector, *case.layers)))


MIXED_ORDERS = {
    "column-major but unrolls the gradient row-major": lambda case: to_row_major(
        case, case.expected["grad"]
    ),
    "row-major but unrolls the gradient column-major": lambda case: case.expected["grad"][
        to_row_major(case, np.arange(case.theta.size)).argsort()
    ],
}


@mistake(
    NETWORK_COST,
    id="orders_differ",
    hint="Give reshape and ravel the same order.",
    variants=MIXED_ORDERS,
)
def simulate_orders_differ(case: TestCase, reorder: Callable[[TestCase], Any]) -> OutputValues:
    """It reshapes the weights {variant}, so the gradient's entries are in the wrong order."""
    return {"grad": reorder(case)}
