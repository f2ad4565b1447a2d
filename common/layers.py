"""The column of ones, and weight matrices unrolled in Octave's order."""

from collections.abc import Sequence
from itertools import accumulate, pairwise
from typing import Any, cast

import numpy as np

from mlclass.common.validation import Array, to_features, to_vector


class ImplicitOnes:
    """[1 X] as a factor of matrix products, without a copy of `X`. See `keep_ones_implicit`."""

    __array_ufunc__ = None  # makes `array @ self` come to __rmatmul__

    def __init__(self, X: Array) -> None:
        self.X = X

    def __matmul__(self, weights: Array) -> Array:
        product = (weights[1:].T @ self.X.T).T  # OpenBLAS is faster with the long axis last
        product += weights[0]
        return product

    def __rmatmul__(self, errors: Array) -> Array:
        return np.column_stack([errors.sum(axis=1), errors @ self.X])


def add_ones(X: Any) -> Array:
    """Octave's [ones(m, 1), X]. A 1-D X counts as one column."""
    if isinstance(X, ImplicitOnes):
        return cast(Array, X)
    X = to_features("X", X)
    X = X.reshape(len(X), -1)
    with_ones = np.empty_like(X, shape=(len(X), X.shape[1] + 1))  # X's layout copies fastest
    with_ones[:, 0], with_ones[:, 1:] = 1, X
    return with_ones


def unroll(*Thetas: Array) -> Array:
    """Octave's [Theta1(:); Theta2(:)]: every matrix, down its columns, in one 1-D array."""
    return np.concatenate([np.asarray(Theta).ravel(order="F") for Theta in Thetas])


def roll(nn_params: Any, *units: int | Sequence[int]) -> list[Array]:
    """Undo `unroll`, for layers of these sizes: `Theta1, Theta2 = roll(nn_params, 400, 25, 10)`."""
    sizes = tuple(int(size) for group in units for size in np.ravel(group))
    nn_params, shapes = to_vector("nn_params", nn_params), layer_shapes(sizes)
    offsets = [0, *accumulate(rows * columns for rows, columns in shapes)]
    if len(nn_params) != offsets[-1]:
        raise ValueError(
            f"nn_params has {len(nn_params)} entries, but layers of {sizes} hold {offsets[-1]}"
        )
    return [
        nn_params[start:end].reshape(shape, order="F")
        for (start, end), shape in zip(pairwise(offsets), shapes, strict=True)
    ]


def layer_shapes(units: Sequence[int]) -> list[tuple[int, int]]:
    return [(after, before + 1) for before, after in pairwise(units)]
