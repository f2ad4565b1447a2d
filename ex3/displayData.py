import math

import numpy as np
lazy from matplotlib.image import AxesImage

from mlclass.common.figures import new_axes
from mlclass.common.validation import Array, Rows, Size, constraint, validate_arguments


def displayData(X: Rows, example_width: Size | None = None) -> tuple[AxesImage, Array]:
    """Open a figure with each row of X as a grey tile. Returns the image and its array.

    X is (m, n). A tile is example_width wide, round(√n) by default.

    Octave trap: each image is stored down its columns. A plain reshape shows it transposed.
    """
    display_array = tiles(X, example_width)
    axes = new_axes((5.2, 5.4))
    axes.set_axis_off()
    h = axes.imshow(display_array, cmap="gray", vmin=-1, vmax=1)
    return h, display_array


@constraint
def require_image_width(X: Array, example_width: int | None = None) -> None:
    n = X.shape[1]
    if n % (width := example_width or round(math.sqrt(n))):
        raise ValueError(f"X has {n} columns, which make no image {width} wide: set example_width")


@validate_arguments(require_image_width)
def tiles(X: Rows, example_width: Size | None = None) -> Array:
    """The examples in a grid, row by row, each scaled to -1..1, with a border of -1."""
    m, n = X.shape
    width = example_width or round(math.sqrt(n))
    height = n // width
    down = math.isqrt(m)
    across = math.ceil(m / down)

    peak = np.max(np.abs(X), axis=1, keepdims=True)
    X = X / np.where(peak > 0, peak, 1)
    display_array = -np.ones((down * (height + 1) + 1, across * (width + 1) + 1))
    for k in range(m):
        top = k // across * (height + 1) + 1
        left = k % across * (width + 1) + 1
        image = X[k].reshape((height, width), order="F")
        display_array[top : top + height, left : left + width] = image
    return display_array
