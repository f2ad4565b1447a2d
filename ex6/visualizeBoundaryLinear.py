import numpy as np
lazy from matplotlib.axes import Axes

from mlclass.common.figures import BLUE
from mlclass.common.validation import Binary, Matrix, validate_arguments
from mlclass.ex2 import plotData
from mlclass.ex6.validation import TrainedModel, require_model_features


@validate_arguments(require_model_features, X="m, 2", y="m")
def visualizeBoundaryLinear(X: Matrix, y: Binary, model: TrainedModel) -> Axes:
    """Open a figure of the data, and of a linear model's boundary wᵀx + b = 0.

    X is (m, 2), without ones; y is (m,).

    Octave trap: w(1) and w(2) are w[0] and w[1].
    """
    axes = plotData(X, y)
    limits = axes.axis()
    x1, x2 = np.meshgrid(limits[:2], limits[2:])
    f = model.w[0] * x1 + model.w[1] * x2 + model.b
    axes.contour(x1, x2, f, levels=[0], colors=BLUE, linewidths=2)
    return axes
