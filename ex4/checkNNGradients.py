from itertools import pairwise

import numpy as np

from mlclass.common import unroll
from mlclass.common.validation import Callback, NonNegative, Sizes, validate_arguments
from mlclass.ex4.check_gradient import GradientCheck, check_gradient
from mlclass.ex4.debugInitializeWeights import debugInitializeWeights
from mlclass.ex4.nnCostFunction import nnCostFunction


@validate_arguments
def checkNNGradients(
    lambda_: NonNegative = 0.0,
    *,
    hidden_layer_size: Sizes = (5,),
    cost: Callback = nnCostFunction,
    quiet: bool = False,
) -> GradientCheck:
    """Check backpropagation against the numerical gradient, on a 3-5-3 network and 5 examples.

    Prints both gradients and their relative difference, which should be below 1e-9, and returns
    them. To check your own nnCostFunction, pass it as `cost`.

    Octave trap: a wrong unrolling order passes on square or constant weights, so these are neither.
    """
    X = debugInitializeWeights(5, 2)
    y = np.array([2, 3, 1, 2, 3])
    sizes = [3, *hidden_layer_size, 3]
    nn_params = np.zeros(0)
    for fan_in, fan_out in pairwise(sizes):
        nn_params = unroll(nn_params, debugInitializeWeights(fan_out, fan_in))

    hidden = hidden_layer_size if len(sizes) > 3 else sizes[1]  # a number, as in the course
    result = check_gradient(lambda params: cost(params, 3, hidden, 3, X, y, lambda_), nn_params)

    if not quiet:
        print(result.table())
        print(f"{result}\nCorrect backpropagation gives a difference below 1e-9.")
    return result
