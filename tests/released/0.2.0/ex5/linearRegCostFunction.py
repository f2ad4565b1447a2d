import numpy as np


def linearRegCostFunction(X, y, theta, lambda_):
    """The regularised cost J of a linear fit, and its gradient:

        J = (‖Xθ - y‖² + λ‖θ°‖²) / 2m        grad = (Xᵀ(Xθ - y) + λθ°) / m

    θ° is theta with its first entry zeroed. X is (m, n + 1), with its column of ones; y is (m,);
    theta is (n + 1,).

    Octave trap: theta comes third here but first in ex2, and SciPy's optimisers want it first.
    """
    # Replace the next line with your code, ending in: return J, grad
    raise NotImplementedError("linearRegCostFunction")
