import warnings

import numpy as np
from numpy.typing import NDArray

from mlclass.common.acceleration import reduce_by_qr
from mlclass.common.validation import Array, Matrix, NonNegatives, Size, Vector, validate_arguments
from mlclass.ex1.computeCost import computeCost
from mlclass.ex1.divergence import has_diverged
from mlclass.ex1.gradientDescent import gradientDescent

ALPHAS = (0.001, 0.003, 0.01, 0.03, 0.1, 0.3, 1.0, 3.0)


@validate_arguments(X="m, n + 1", y="m")
@reduce_by_qr
def learning_rate_sweep(
    X: Matrix, y: Vector, *, alphas: NonNegatives = ALPHAS, num_iters: Size = 50
) -> tuple[Array, Array, NDArray[np.bool_]]:
    """Descend from θ = 0 at each learning rate, and return alphas, J_histories and diverged.

    X is (m, n + 1), with its column of ones. J_histories is (num_iters, len(alphas)), and
    diverged marks the rates at which the cost rises. `plot_learning_rates` draws all three.

    Beyond the course: a tall X and y are replaced by their QR factor, with the same costs.

    Octave trap: alphas(diverged) is alphas[diverged], but only while diverged is boolean.
    """
    start = np.zeros(X.shape[1])
    J_start = computeCost(X, y, start)
    J_histories = np.zeros((num_iters, len(alphas)))
    diverged = np.zeros(len(alphas), dtype=bool)

    for k, alpha in enumerate(alphas):
        with warnings.catch_warnings(action="ignore"):  # some are meant to diverge
            _, J_histories[:, k] = gradientDescent(X, y, start, alpha, num_iters)
        diverged[k] = has_diverged(J_start, J_histories[:, k], y)
    return np.array(alphas), J_histories, diverged
