from mlclass.common.acceleration import evaluate_in_blocks
from mlclass.common.validation import Matrix, NonNegative, Vector, Weights, validate_arguments


@validate_arguments(X="m, n + 1", y="m", theta="n + 1")
@evaluate_in_blocks
def linearRegCostFunction(
    X: Matrix, y: Vector, theta: Weights, lambda_: NonNegative
) -> tuple[float, Weights]:
    """The regularised cost J of a linear fit, and its gradient:

        J = (‖Xθ - y‖² + λ‖θ°‖²) / 2m        grad = (Xᵀ(Xθ - y) + λθ°) / m

    θ° is theta with its first entry zeroed. X is (m, n + 1), with its column of ones; y is (m,);
    theta is (n + 1,).

    Octave trap: theta comes third here but first in ex2, and SciPy's optimisers want it first.
    """
    m = len(y)
    errors = X @ theta - y
    J = errors @ errors / (2 * m)
    grad = X.T @ errors / m

    # Regularise all but the intercept
    J += lambda_ / (2 * m) * (theta[1:] @ theta[1:])
    grad[1:] += lambda_ / m * theta[1:]
    return J, grad
