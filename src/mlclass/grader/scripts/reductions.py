"""Smaller versions of the course's large data sets, on which a script runs many times faster.

A reduction keeps the variables, types and classes of its file. Scripts often spell out a size, so
each such literal is lowered too. A script that raises on reduced data is run again on the whole.
"""

from collections.abc import Callable, Mapping
from functools import partial
from typing import NamedTuple

import numpy as np

type Variables = dict[str, np.ndarray]

DIGIT_COUNT, USER_COUNT, BIRD_SIDE, FACE_SIDE = 5000, 943, 128, 32
PIXEL_STRIDE, FACE_STRIDE, USER_STRIDE = 7, 40, 23


class Reduction(NamedTuple):
    apply: Callable[[Variables], Variables]
    sizes: Mapping[int, int]  # the new value of each size


def _subsample_examples(stride: int, variables: Variables) -> Variables:
    """Keep every `stride`th row. The course's examples are either shuffled or sorted by class."""
    return {name: array[::stride] for name, array in variables.items()}


def _subsample_pixels(variables: Variables) -> Variables:
    return {name: image[::PIXEL_STRIDE, ::PIXEL_STRIDE] for name, image in variables.items()}


def _subsample_faces(variables: Variables) -> Variables:
    faces = variables["X"][::FACE_STRIDE].reshape(-1, FACE_SIDE, FACE_SIDE)
    return {"X": faces[:, ::2, ::2].reshape(len(faces), -1)}


def _merge_users(variables: Variables) -> Variables:
    """Give each group of users their highest rating, so that every movie keeps a rating."""
    starts = np.arange(0, variables["Y"].shape[1], USER_STRIDE)
    return {name: np.maximum.reduceat(array, starts, axis=1) for name, array in variables.items()}


def _subsample_users(variables: Variables) -> Variables:
    Theta = variables["Theta"][::USER_STRIDE]
    return variables | {"Theta": Theta, "num_users": np.array([[len(Theta)]], np.uint16)}


def _map_sizes(size: int, stride: int) -> dict[int, int]:
    """Return the new values of `size`, and of the last index, if every `stride`th item is kept."""
    new_size = len(range(0, size, stride))
    return {size: new_size, size - 1: new_size - 1}


def _build_row_reduction(row_count: int, stride: int) -> Reduction:
    return Reduction(partial(_subsample_examples, stride), _map_sizes(row_count, stride))


_DIGITS = _build_row_reduction(DIGIT_COUNT, 20)
_SIDE_SIZES = _map_sizes(BIRD_SIDE, PIXEL_STRIDE)
_PIXEL_COUNT = _SIDE_SIZES[BIRD_SIDE] ** 2
_BIRD_SIZES = _SIDE_SIZES | {BIRD_SIDE**2: _PIXEL_COUNT, BIRD_SIDE**2 - 1: _PIXEL_COUNT - 1}
_BIRD = Reduction(_subsample_pixels, _BIRD_SIZES)
_FACE_SIZES = _map_sizes(DIGIT_COUNT, FACE_STRIDE) | {FACE_SIDE: 16, FACE_SIDE**2: 256}
REDUCTIONS = frozendict({
    "ex3data1.mat": _DIGITS,
    "ex4data1.mat": _DIGITS,
    "ex6data2.mat": _build_row_reduction(863, 12),
    "ex6data3.mat": _build_row_reduction(211, 8),
    "spamTrain.mat": _build_row_reduction(4000, 50),
    "spamTest.mat": _build_row_reduction(1000, 20),
    "ex7faces.mat": Reduction(_subsample_faces, _FACE_SIZES),
    "bird_small.mat": _BIRD,
    "bird_small.png": _BIRD,
    "ex8_movies.mat": Reduction(_merge_users, _map_sizes(USER_COUNT, USER_STRIDE)),
    "ex8_movieParams.mat": Reduction(_subsample_users, {}),
})  # fmt: skip
