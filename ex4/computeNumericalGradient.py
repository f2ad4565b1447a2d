from collections.abc import Callable
from typing import Any

import numpy as np

from mlclass.common.optimise.objective import flatten_parameters
from mlclass.common.validation import Array


@flatten_parameters
def computeNumericalGradient(J: Callable[..., Any], theta: Any) -> Array:
    """The gradient by central differences: entry i is (J(θ + εeᵢ) - J(θ - εeᵢ)) / 2ε, ε = 1e-4.

    J is a function of theta that returns the cost, or (cost, grad). The result is like theta.

    Octave trap: J(theta) there gives the first output alone. Here it gives the whole tuple.
    """
    epsilon = 1e-4
    numgrad = np.zeros(len(theta))
    perturb = np.zeros(len(theta))
    for i in range(len(theta)):
        perturb[i] = epsilon
        numgrad[i] = (J(theta + perturb) - J(theta - perturb)) / (2 * epsilon)
        perturb[i] = 0
    return numgrad
