import numpy as np

from mlclass.common import add_ones, log_sigmoids, roll, unroll
from mlclass.common.acceleration import evaluate_in_blocks, keep_ones_implicit
from mlclass.common.validation import (
    Matrix,
    NonNegative,
    Size,
    Sizes,
    Vector,
    Weights,
    require_labels,
    require_network_size,
    validate_arguments,
)
from mlclass.ex2 import sigmoid


@validate_arguments(
    require_labels("y", "num_labels"),
    require_network_size("nn_params"),
    X="m, input_layer_size",
    y="m",
)
@evaluate_in_blocks
@keep_ones_implicit
def nnCostFunction(
    nn_params: Weights,
    input_layer_size: Size,
    hidden_layer_size: Sizes,
    num_labels: Size,
    X: Matrix,
    y: Vector,
    lambda_: NonNegative,
) -> tuple[float, Weights]:
    """The regularised cost J of a network, and its gradient by backpropagation.

        J = -Σ (Y ln h + (1 - Y) ln(1 - h)) / m + λ Σ (weights but the biases)² / 2m

    h is the output layer and Y is y, one-hot. nn_params is Theta1 unrolled, then Theta2, and grad
    is laid out alike. X is (m, input_layer_size), without ones; y is (m,), with labels
    1..num_labels.

    Beyond the course: hidden_layer_size=(25, 10) gives two hidden layers, and so on.

    Octave trap: Theta(:) and reshape run down columns, but NumPy runs along rows unless order="F".
    """
    m = len(y)
    Thetas = roll(nn_params, input_layer_size, hidden_layer_size, num_labels)
    Y = y[:, None] == np.arange(1, num_labels + 1)

    # Forward: a holds each layer's input, with its ones
    a, h = [], X
    for k in range(len(Thetas)):
        a.append(add_ones(h))
        z = a[k] @ Thetas[k].T
        h = sigmoid(z)
    log_h, log_not_h = log_sigmoids(z)  # finite even if h rounds to 0 or 1
    J = -np.sum(Y * log_h + (1 - Y) * log_not_h) / m

    # Backward: delta is the error of the units that Theta feeds
    delta = h - Y
    grad = np.zeros(0)
    for k in reversed(range(len(Thetas))):
        Theta = Thetas[k]
        Theta_grad = delta.T @ a[k] / m
        if k > 0:
            delta = (delta @ Theta * a[k] * (1 - a[k]))[:, 1:]

        # Regularise all but the biases
        J += lambda_ / (2 * m) * np.sum(Theta[:, 1:] ** 2)
        Theta_grad[:, 1:] += lambda_ / m * Theta[:, 1:]
        grad = unroll(Theta_grad, grad)
    return J, grad
