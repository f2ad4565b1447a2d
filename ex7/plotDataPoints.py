from typing import Any

from mlclass.common.figures import current_axes
from mlclass.common.validation import Matrix, Size, Vector, require_labels, validate_arguments


@validate_arguments(require_labels("idx", "K"), X="m, n", idx="m")
def plotDataPoints(X: Matrix, idx: Vector, K: Size) -> None:
    """Add the examples to the current figure, with a colour for each of the K clusters.

    X is (m, n) and idx is (m,), from 1 to K. It draws X's first two columns, or three on 3-D axes.

    Octave trap: scatter's third argument is the size there too, but colours go by keyword, c=.
    """
    if X.shape[1] < 2:
        raise ValueError("X has 1 column, but a scatter plot needs 2")
    axes: Any = current_axes()
    coordinates = X.T[: 3 if axes.name == "3d" else 2]
    axes.scatter(*coordinates, s=12, c=idx, cmap="nipy_spectral", vmin=0.5, vmax=K + 0.5)
