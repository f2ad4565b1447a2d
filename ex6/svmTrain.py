import numpy as np

from mlclass.common.acceleration.working_sets import solve_in_working_sets
from mlclass.common.validation import Array, Binary, Count, Matrix, Positive, validate_arguments
from mlclass.ex6.kernel_matrix import kernel_matrix
from mlclass.ex6.validation import Kernel, Model


@validate_arguments(X="m, n", Y="m")
def svmTrain(
    X: Matrix,
    Y: Binary,
    C: Positive,
    kernelFunction: Kernel,
    tol: Positive = 1e-3,
    max_passes: Count = 5,
) -> Model:
    """Train a support vector machine. With y = 2Y - 1 and K[i, j] the kernel of two examples:

        maximise Σα - (αy)ᵀK(αy) / 2        where 0 ≤ α ≤ C and Σαy = 0

    X is (m, n), without ones; Y is (m,), of 0 and 1. The model has X, y and alphas for the
    examples with α > 0, then b, w = Σαyx and kernelFunction. max_passes has no effect: nothing
    here is random, so tol alone decides when to stop.

    Beyond the course: smo runs on working sets, alternating with Newton steps. Matrix products
    replace our linearKernel and gaussianKernel, also behind a wrapper that only forwards its
    arguments. Any other kernel is called for each pair of examples.

    Octave trap: @(x1, x2) gaussianKernel(x1, x2, sigma) keeps sigma as it is now. A lambda looks
    sigma up when it is called, so write partial(gaussianKernel, sigma=sigma).
    """
    y = 2 * Y - 1
    K = kernel_matrix(X, X, kernelFunction)

    # Solve for beta = alphas * y
    low = np.minimum(C * y, 0)
    high = np.maximum(C * y, 0)
    beta = smo(K, y, low, high, tol, 1_000_000)
    b = intercept(y - K @ beta, beta, low, high, tol)

    # Keep the support vectors
    keep = beta != 0
    model = Model(X=X[keep], y=y[keep], alphas=abs(beta[keep]), b=b, w=X.T @ beta)
    model.kernelFunction = kernelFunction
    return model


@solve_in_working_sets
def smo(K: Array, g: Array, low: Array, high: Array, tol: float, max_steps: int) -> Array:
    """Maximise gᵀβ - βᵀKβ / 2, where low ≤ β ≤ high and Σβ = 0, by moving two entries at a time."""
    beta = np.zeros(len(g))
    diagonal = np.diag(K).copy()
    for _ in range(max_steps):
        # Raise the entry with the largest gradient that has room to rise
        rising = np.where(beta < high, g, -np.inf)
        i = rising.argmax()
        slope = np.where(beta > low, rising[i] - g, 0)
        if slope.max() <= tol:
            break

        # Lower the entry that gains most: slope² / (2 curvature)
        curvature = np.maximum(diagonal[i] + diagonal - 2 * K[i], 1e-12)
        j = (slope / np.sqrt(curvature)).argmax()

        # Go to the top of that parabola, or as far as the bounds allow
        step = min(slope[j] / curvature[j], high[i] - beta[i], beta[j] - low[j])
        beta[i] += step
        beta[j] -= step
        g = g - step * (K[i] - K[j])
    return beta


def intercept(g: Array, beta: Array, low: Array, high: Array, tol: float) -> float:
    """The middle of the range of b that the optimum allows."""
    rounding = 1e-12 * abs(beta).max()
    at_least = g[beta < high - rounding].max(initial=-np.inf)
    at_most = g[beta > low + rounding].min(initial=np.inf)
    if not at_least - at_most <= max(2 * tol, 1e-6):
        raise ValueError("svmTrain could not reach the optimum: scale the features, or lower C")
    ends = np.array([at_least, at_most])
    b = float(ends[np.isfinite(ends)].mean())  # one is infinite if Y has one class
    return b
