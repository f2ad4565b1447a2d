import numpy as np
from mlclass.common import add_ones, log_sigmoids, roll, unroll
from mlclass.ex2 import sigmoid

from sigmoidGradient import sigmoidGradient


def nnCostFunction(nn_params, input_layer_size, hidden_layer_size, num_labels, X, y, lambda_):
    """The regularised cost J of a network, and its gradient by backpropagation.

        J = -Σ (Y ln h + (1 - Y) ln(1 - h)) / m + λ Σ (weights but the biases)² / 2m

    h is the output layer and Y is y, one-hot. nn_params is Theta1 unrolled, then Theta2, and grad
    is laid out alike. X is (m, input_layer_size), without ones; y is (m,), with labels
    1..num_labels.

    Octave trap: Theta(:) and reshape run down columns, but NumPy runs along rows unless order="F".
    """
    # Replace the next line with your code, ending in: return J, grad
    raise NotImplementedError("nnCostFunction")
