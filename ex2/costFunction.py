from mlclass.common import log_sigmoids
from mlclass.common.acceleration import evaluate_in_blocks, fuse_logistic_terms
from mlclass.common.validation import Binary, Matrix, Weights, validate_arguments
from mlclass.ex2.sigmoid import sigmoid


@validate_arguments(X="m, n + 1", y="m", theta="n + 1")
@evaluate_in_blocks
@fuse_logistic_terms
def costFunction(theta: Weights, X: Matrix, y: Binary) -> tuple[float, Weights]:
    """The logistic cost J and its gradient, with h = sigmoid(Xθ):

        J = -mean(y ln h + (1 - y) ln(1 - h))        grad = Xᵀ(h - y) / m

    theta is (n + 1,); X is (m, n + 1), with its column of ones; y is (m,), of 0 and 1.

    Beyond the course: from 1,000 examples on, common/acceleration/logistic_terms.py replaces the
    code below, and gets h and both logarithms from one exponential.

    Octave trap: y' * log(h) is y @ np.log(h). Transposing a flat y does nothing.
    """
    m = len(y)
    z = X @ theta
    h = sigmoid(z)
    log_h, log_not_h = log_sigmoids(z)  # finite even if h rounds to 0 or 1

    J = -(y @ log_h + (1 - y) @ log_not_h) / m
    grad = X.T @ (h - y) / m
    return J, grad
