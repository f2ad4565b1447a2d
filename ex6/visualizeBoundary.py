import numpy as np
lazy from matplotlib.axes import Axes

from mlclass.common.figures import BLUE
from mlclass.common.validation import Binary, Matrix, validate_arguments
from mlclass.ex2 import plotData
from mlclass.ex6.kernel_matrix import kernel_matrix
from mlclass.ex6.validation import TrainedModel, require_model_features


@validate_arguments(require_model_features, X="m, 2", y="m")
def visualizeBoundary(X: Matrix, y: Binary, model: TrainedModel) -> Axes:
    """Open a figure of the data, and of the curve f = 0, where the prediction changes.

    X is (m, 2), without ones; y is (m,).

    Octave trap: ravel and reshape go along rows, not down columns. Used as a pair, they agree.
    """
    axes = plotData(X, y)
    limits = axes.axis()
    x1, x2 = np.meshgrid(np.linspace(*limits[:2], 100), np.linspace(*limits[2:], 100))
    K = kernel_matrix(np.column_stack([x1.ravel(), x2.ravel()]), model.X, model.kernelFunction)
    f = K @ (model.alphas * model.y) + model.b
    axes.contour(x1, x2, f.reshape(x1.shape), levels=[0], colors=BLUE, linewidths=2)
    return axes
