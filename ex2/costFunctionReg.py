from mlclass.common.acceleration import evaluate_in_blocks
from mlclass.common.validation import Binary, Matrix, NonNegative, Weights, validate_arguments
from mlclass.ex2.costFunction import costFunction


@validate_arguments(X="m, n + 1", y="m", theta="n + 1")
@evaluate_in_blocks
def costFunctionReg(
    theta: Weights, X: Matrix, y: Binary, lambda_: NonNegative
) -> tuple[float, Weights]:
    """The regularised logistic cost J and its gradient, with h = sigmoid(Xθ):

        J = -mean(y ln h + (1 - y) ln(1 - h)) + λ‖θ°‖² / 2m        grad = (Xᵀ(h - y) + λθ°) / m

    θ° is theta with its first entry zeroed: the intercept is never penalised. theta is (n + 1,);
    X is (m, n + 1), with its column of ones; y is (m,), of 0 and 1.

    Octave trap: theta(2:end) is theta[1:], and `lambda` is a Python keyword, hence `lambda_`.
    """
    m = len(y)
    J, grad = costFunction(theta, X, y)

    # Regularise all but the intercept
    J += lambda_ / (2 * m) * (theta[1:] @ theta[1:])
    grad[1:] += lambda_ / m * theta[1:]
    return J, grad
