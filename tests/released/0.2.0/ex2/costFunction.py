import numpy as np
from mlclass.common import log_sigmoids

from sigmoid import sigmoid


def costFunction(theta, X, y):
    """The logistic cost J and its gradient, with h = sigmoid(Xθ):

        J = -mean(y ln h + (1 - y) ln(1 - h))        grad = Xᵀ(h - y) / m

    theta is (n + 1,); X is (m, n + 1), with its column of ones; y is (m,), of 0 and 1.

    Octave trap: y' * log(h) is y @ np.log(h). Transposing a flat y does nothing.
    """
    # Replace the next line with your code, ending in: return J, grad
    raise NotImplementedError("costFunction")
