"""MNIST's 28 x 28 digits, resampled to the course's 20 x 20."""

import numpy as np

from mlclass.common.validation import Array

MNIST_SIZE, COURSE_SIZE = 28, 20


def shrink_digits(pixels: np.ndarray) -> Array:
    """(m, 784) grey levels 0..255, row by row, to the course's (m, 400), down the columns."""
    stretch = MNIST_SIZE / COURSE_SIZE  # a wider kernel, against aliasing
    centres = (np.arange(COURSE_SIZE) + 0.5) * stretch - 0.5
    taps = np.arange(-3, MNIST_SIZE + 3)
    d = np.abs(centres[:, None] - taps) / stretch
    # The bicubic kernel with parameter -0.5
    kernel = np.select(
        [d <= 1, d < 2], [(1.5 * d - 2.5) * d**2 + 1, ((2.5 - 0.5 * d) * d - 4) * d + 2]
    )
    kernel /= kernel.sum(axis=1, keepdims=True)
    W = kernel @ np.eye(MNIST_SIZE)[taps.clip(0, MNIST_SIZE - 1)]  # past the edge, the edge repeats

    images = np.ascontiguousarray(pixels).reshape(-1, MNIST_SIZE, MNIST_SIZE) / 255
    X = (W @ images.mT @ W.T).reshape(len(images), -1)
    X[np.abs(X) < 1e-15] = 0  # rounding error, of which normalising would make a feature
    return X
