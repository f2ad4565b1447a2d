import numpy as np
lazy from matplotlib.axes import Axes

from mlclass.common.figures import BELOW, BLUE, GREEN, GREY, ORANGE, log_scale, new_axes
from mlclass.common.optimise.fminunc import Method, run_scipy_method
from mlclass.common.validation import Binary, Matrix, NonNegative, Size, validate_arguments
from mlclass.ex2.costFunctionReg import costFunctionReg
from mlclass.ex2.logistic_descent import logistic_descent

STYLES: dict[Method, tuple[str, str]] = {
    "cg": ("Conjugate gradient", ORANGE),
    "bfgs": ("BFGS", GREEN),
    "lbfgs": ("L-BFGS", BLUE),
}


@validate_arguments(X="m, n + 1", y="m")
def plot_convergence(X: Matrix, y: Binary, lambda_: NonNegative, *, max_iter: Size = 100) -> Axes:
    """Compare gradient descent and SciPy's three optimisers on one logistic regression.

    X is (m, n + 1), with its column of ones. Each curve is a cost less the lowest that any reached.
    """
    cost = lambda theta: costFunctionReg(theta, X, y, lambda_)
    start = np.zeros(X.shape[1])
    curves = {
        style: run_scipy_method(cost, start, max_iter, method=method)[1]
        for method, style in STYLES.items()
    }
    # One over the cost's greatest possible curvature: a rate that cannot diverge
    alpha = len(y) / (np.linalg.norm(X, 2) ** 2 / 4 + lambda_)
    _, J_history = logistic_descent(X, y, start, alpha, max_iter, lambda_=lambda_)
    curves[f"Gradient descent, α = {alpha:.2g}", GREY] = J_history

    axes = new_axes(xlabel="Iteration", ylabel="Cost above the lowest reached")
    lowest = min(J for costs in curves.values() for J in costs)
    for (label, colour), costs in curves.items():
        excess = np.maximum(costs - lowest, 1e-16)
        axes.plot(np.arange(1, len(costs) + 1), excess, color=colour, label=label)
    log_scale(axes)
    axes.legend(**BELOW | {"ncols": 2})
    return axes
