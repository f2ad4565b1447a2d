import numpy as np
lazy from matplotlib.axes import Axes

from mlclass.common.figures import BLUE, current_axes
from mlclass.common.layers import add_ones
from mlclass.common.validation import Number, Size, Vector, require_finite, validate_arguments
from mlclass.ex5.polyFeatures import polyFeatures


@validate_arguments
def plotFit(
    min_x: Number, max_x: Number, mu: Vector, sigma: Vector, theta: Vector, p: Size
) -> Axes:
    """Add a fitted polynomial to the current figure, from min_x - 15 to max_x + 25.

    mu and sigma are (p,), from featureNormalize on the training set; theta is (p + 1,).

    Octave trap: a:0.05:b includes b when it lands on it, and np.arange never does.
    """
    if (len(mu), len(sigma), len(theta)) != (p, p, p + 1):
        raise ValueError(
            f"p is {p}, so mu, sigma and theta need {p}, {p} and {p + 1} entries, "
            f"but they have {len(mu)}, {len(sigma)} and {len(theta)}"
        )
    if min_x > max_x:
        raise ValueError(f"min_x is {min_x:g}, which is above max_x, {max_x:g}")
    step = max(0.05, (max_x - min_x) / 100_000)  # the course's, unless that is millions of points
    x = np.arange(min_x - 15, max_x + 25 + step * 1e-6, step)
    h = require_finite(add_ones((polyFeatures(x, p) - mu) / sigma) @ theta)

    axes = current_axes()
    axes.plot(x, h, "--", color=BLUE, linewidth=2, label=f"Degree {p} fit")
    return axes
