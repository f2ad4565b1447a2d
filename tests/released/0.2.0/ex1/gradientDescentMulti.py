import numpy as np

from computeCostMulti import computeCostMulti


def gradientDescentMulti(X, y, theta, alpha, num_iters):
    """Take num_iters steps of θ ← θ - (α/m) Xᵀ(Xθ - y), and return theta and J_history.

    X is (m, n + 1), with its column of ones; y is (m,); theta is (n + 1,). J_history is
    (num_iters,), the cost after each step.

    Octave trap: `theta -= ...` changes the caller's array here, and range(1, num_iters) is one
    step short of 1:num_iters.
    """
    # Replace the next line with your code, ending in: return theta, J_history
    raise NotImplementedError("gradientDescentMulti")
