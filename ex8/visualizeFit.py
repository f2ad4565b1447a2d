import warnings

import numpy as np

from mlclass.common.figures import BLUE, GREY, current_axes
from mlclass.common.validation import Matrix, Vector, validate_arguments
from mlclass.ex8.extensions import DensityUnderflowWarning
from mlclass.ex8.multivariateGaussian import multivariateGaussian
from mlclass.ex8.validation import Covariance


@validate_arguments(X="m, 2", mu="2", sigma2="2")
def visualizeFit(X: Matrix, mu: Vector, sigma2: Covariance) -> None:
    """Add X (m, 2) to the current figure, with the Gaussian's contours at 1e-20, 1e-17, ... 1e-2.

    The contours cover 0 to 35 on both axes, where the course's servers lie.

    Octave trap: 0:0.5:35 includes 35, so it is np.linspace(0, 35, 71).
    """
    X1, X2 = np.meshgrid(np.linspace(0, 35, 71), np.linspace(0, 35, 71))
    with warnings.catch_warnings(action="ignore", category=DensityUnderflowWarning):
        p = multivariateGaussian(np.column_stack([X1.ravel(), X2.ravel()]), mu, sigma2)
    axes = current_axes()
    axes.plot(X[:, 0], X[:, 1], "x", color=BLUE)

    # Powers of ten, since p itself falls too steeply to draw smoothly between grid points
    powers = np.log10(np.maximum(p, 1e-300)).reshape(X1.shape)
    lines = axes.contour(
        X1, X2, powers, range(-20, 0, 3), colors=GREY, linestyles="solid", linewidths=0.8
    )
    axes.clabel(lines, fmt="1e%d", fontsize=7)
