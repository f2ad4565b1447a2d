from itertools import pairwise
from typing import Any

import numpy as np

from mlclass.common import fmincg, roll, unroll
from mlclass.common.optimise.fminunc import run_scipy_method
from mlclass.common.validation import (
    Array,
    Count,
    Matrix,
    NetworkSolver,
    NonNegative,
    Progress,
    Seed,
    Size,
    Sizes,
    Vector,
    require_labels,
    require_network_size,
    validate_arguments,
)
from mlclass.ex4.nnCostFunction import nnCostFunction
from mlclass.ex4.randInitializeWeights import randInitializeWeights


@validate_arguments(
    require_labels("y", "num_labels"), require_network_size("initial_nn_params"), X="m, n", y="m"
)
def train_network(
    X: Matrix,
    y: Vector,
    hidden_layer_size: Sizes,
    num_labels: Size,
    lambda_: NonNegative,
    *,
    max_iter: Count = 50,
    initial_nn_params: Vector | None = None,
    solver: NetworkSolver = "fmincg",
    seed: Seed = 0,
    progress: Progress = None,
) -> tuple[list[Array], Array]:
    """Minimise nnCostFunction. Returns the list of Thetas, and the cost after each iteration.

    X is (m, n), without ones; y is (m,), with labels 1..num_labels. hidden_layer_size is 25, say,
    or (25, 10). Weights start uniform on ±√6 / √(L_in + L_out) unless they are given.

    Octave trap: weights that start at zero never differ, so every hidden unit learns the same.
    """
    n = X.shape[1]
    sizes = (n, *np.ravel(hidden_layer_size), num_labels)
    if initial_nn_params is None:
        initial_nn_params = random_weights(sizes, seed)

    cost = lambda params: nnCostFunction(params, n, hidden_layer_size, num_labels, X, y, lambda_)
    minimise = fmincg if solver == "fmincg" else run_scipy_method  # of L-BFGS
    nn_params, costs, _ = minimise(cost, initial_nn_params, max_iter, progress=progress)
    Thetas = roll(nn_params, *sizes)
    return Thetas, costs


def random_weights(sizes: tuple[Any, ...], seed: Seed) -> Array:
    """Return unrolled initial weights for layers of these `sizes`, drawn from `seed`."""
    rng = np.random.default_rng(seed)
    Thetas = [
        randInitializeWeights(L_in, L_out, epsilon=np.sqrt(6 / (L_in + L_out)), seed=rng)
        for L_in, L_out in pairwise(sizes)
    ]
    return unroll(*Thetas)
