import numpy as np
lazy from matplotlib.axes import Axes

from mlclass.common.figures import BELOW, BLUE
from mlclass.common.validation import Binary, Matrix, Vector, validate_arguments
from mlclass.ex2.mapFeature import mapFeature
from mlclass.ex2.plotData import plotData


@validate_arguments(X="m, n + 1", y="m", theta="n + 1")
def plotDecisionBoundary(theta: Vector, X: Matrix, y: Binary) -> Axes:
    """Open a figure of the data and of the boundary θᵀx = 0.

    X is (m, 3), ones and two features, for a straight line; or mapFeature's output at any degree,
    for a curve. The view is the data's, with a margin.

    Octave trap: contour wants z[row of v, column of u], which is what meshgrid gives.
    """
    degree = (np.sqrt(8 * len(theta) + 1) - 3) / 2  # undoes mapFeature's column count
    if degree < 1 or degree % 1:
        raise ValueError(f"X has {X.shape[1]} columns: it must be [1, x1, x2] or from mapFeature")
    points = X[:, 1:3]
    axes = plotData(points, y)

    axes.margins(0.08)
    limits = axes.axis()

    x1, x2 = np.empty(0), np.empty(0)  # a curve needs only its entry in the legend
    if degree == 1 and theta[2]:
        x1 = np.array([points[:, 0].min() - 2, points[:, 0].max() + 2])
        x2 = -(theta[0] + theta[1] * x1) / theta[2]
    else:
        u, v = np.meshgrid(np.linspace(*limits[:2], 200), np.linspace(*limits[2:], 200))
        z = mapFeature(u.ravel(), v.ravel(), degree=int(degree)) @ theta
        axes.contour(u, v, z.reshape(u.shape), levels=[0], colors=BLUE, linewidths=2)
    axes.plot(x1, x2, color=BLUE, linewidth=2, label="Decision boundary")
    axes.axis(limits)
    axes.legend(**BELOW)
    return axes
