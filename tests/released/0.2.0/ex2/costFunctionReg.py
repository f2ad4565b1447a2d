import numpy as np

from costFunction import costFunction
from sigmoid import sigmoid


def costFunctionReg(theta, X, y, lambda_):
    """The regularised logistic cost J and its gradient, with h = sigmoid(Xθ):

        J = -mean(y ln h + (1 - y) ln(1 - h)) + λ‖θ°‖² / 2m        grad = (Xᵀ(h - y) + λθ°) / m

    θ° is theta with its first entry zeroed: the intercept is never penalised. theta is (n + 1,);
    X is (m, n + 1), with its column of ones; y is (m,), of 0 and 1.

    Octave trap: theta(2:end) is theta[1:], and `lambda` is a Python keyword, hence `lambda_`.
    """
    # Replace the next line with your code, ending in: return J, grad
    raise NotImplementedError("costFunctionReg")
