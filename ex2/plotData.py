lazy from matplotlib.axes import Axes

from mlclass.common.figures import new_axes
from mlclass.common.validation import Binary, Matrix, validate_arguments


@validate_arguments(X="m, n", y="m")
def plotData(X: Matrix, y: Binary) -> Axes:
    """Open a figure of two features: a black plus where y is 1, a yellow circle where it is 0.

    X is (m, 2), without ones; y is (m,).

    Octave trap: no need for `find`. A flat boolean vector picks rows by itself.
    """
    if X.shape[1] != 2:
        raise ValueError(f"X has shape {X.shape}, but plotData draws two features, without ones")
    axes = new_axes(xlabel="x₁", ylabel="x₂")
    axes.plot(*X[y == 1].T, "k+", markersize=7, markeredgewidth=1.8, label="y = 1")
    axes.plot(*X[y == 0].T, "ko", markersize=7, markerfacecolor="yellow", label="y = 0")
    return axes
