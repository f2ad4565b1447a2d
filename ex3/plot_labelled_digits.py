from collections.abc import Sequence

import numpy as np
lazy from matplotlib.axes import Axes

from mlclass.common.validation import Array
from mlclass.ex3.displayData import displayData


def plot_labelled_digits(X: Array, captions: Sequence[str]) -> Axes:
    """displayData for square images, with a caption in the corner of each tile."""
    image, grid = displayData(X)
    pitch = round(np.sqrt(X.shape[1])) + 1
    for i, caption in enumerate(captions):
        down, across = divmod(i, grid.shape[1] // pitch)
        text = image.axes.text(across * pitch + 1, down * pitch + 1, caption, parse_math=False)
        text.set(va="top", color="yellow", fontsize=9, bbox={"color": "black", "pad": 0.5})
    return image.axes
