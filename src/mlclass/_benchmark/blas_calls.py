"""The BLAS and LAPACK calls of a workload, alone: a lower bound on the time of its algorithm.

Each `prepare_` function takes a workload's arguments, and returns the call to time. Products run on
mlclass's blocks of rows and threads, which is faster than one call on the whole of X.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from mlclass.common import fmincg
from mlclass.common.blocks import reduce_blocks
from mlclass.common.validation import Array
from mlclass.ex4 import nnCostFunction

type Call = Callable[[], Any]


def bind_products(X: Array, *multipliers: Callable[[Array], Any], count: int = 1) -> Call:
    """Return a call that makes `count` passes over `X`, with all `multipliers` on each block."""

    def multiply_block(rows: slice) -> None:
        for multiply in multipliers:
            multiply(X[rows])

    return lambda: [reduce_blocks(multiply_block, lambda *_: None, *X.shape) for _ in range(count)]


def prepare_normal_equation(X: Array, y: Array, *_: Any) -> Call:
    """X'X and X'y."""
    return bind_products(X, lambda A: A.T.dot(A), lambda A: y[: len(A)].dot(A))


def prepare_one_vs_all(X: Array, y: Array, K: int, lambda_: float, max_iter: int = 50) -> Call:
    """For each iteration, one pass over X for the scores and another for the gradients."""
    weights, errors = np.ones((K, X.shape[1])), np.ones((K, len(X)))
    forward = bind_products(X, lambda A: weights @ A.T, count=max_iter)
    backward = bind_products(X, lambda A: errors[:, : len(A)] @ A, count=max_iter)
    return lambda: (forward(), backward())


def bind_network_products(X: Array, hidden: int, K: int, evaluation_count: int) -> Call:
    """Return the five products of backpropagation, for `evaluation_count` evaluations."""
    Theta1, Theta2 = np.ones((hidden, X.shape[1])), np.ones((K, hidden))

    def multiply_layers(A: Array) -> Any:
        z2 = Theta1 @ A.T
        z3 = Theta2 @ z2
        return z3 @ z2.T, (Theta2.T @ z3) @ A

    return bind_products(X, multiply_layers, count=evaluation_count)


def prepare_network_cost(nn_params: Array, n: int, hidden: int, K: int, X: Array, *_: Any) -> Call:
    """The products of one evaluation."""
    return bind_network_products(X, hidden, K, 1)


def prepare_network_training(
    X: Array, y: Array, hidden: int, K: int, lambda_: float, max_iter: int, start: Array
) -> Call:
    """The products of as many evaluations as fmincg makes."""
    evaluation_count = 0

    def count_evaluation(nn_params: Array) -> Any:
        nonlocal evaluation_count
        evaluation_count += 1
        return nnCostFunction(nn_params, X.shape[1], hidden, K, X, y, lambda_)

    fmincg(count_evaluation, start, max_iter)
    return bind_network_products(X, hidden, K, evaluation_count)


def prepare_pca(X: Array) -> Call:
    """X'X and its eigendecomposition."""
    return lambda: np.linalg.eigh(X.T @ X)


BLAS_BOUND_FUNCTIONS: dict[str, Callable[..., Call]] = {
    "gradientDescentMulti": prepare_normal_equation,
    "normalEqn": prepare_normal_equation,
    "oneVsAll": prepare_one_vs_all,
    "nnCostFunction": prepare_network_cost,
    "train_network": prepare_network_training,
    "pca": prepare_pca,
}
