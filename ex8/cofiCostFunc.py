import numpy as np

from mlclass.common.acceleration import restrict_to_rated_entries
from mlclass.common.validation import Matrix, NonNegative, Size, Weights, validate_arguments
from mlclass.ex8.validation import Mask, require_parameter_count


@validate_arguments(
    require_parameter_count("params"), Y="num_movies, num_users", R="num_movies, num_users"
)
@restrict_to_rated_entries
def cofiCostFunc(
    params: Weights,
    Y: Matrix,
    R: Mask,
    num_users: Size,
    num_movies: Size,
    num_features: Size,
    lambda_: NonNegative,
) -> tuple[float, Weights]:
    """Collaborative filtering's cost and gradient: J = (‖R ∘ (XΘᵀ - Y)‖² + λ ‖params‖²) / 2.

    params is X (num_movies, num_features) unrolled, then Theta (num_users, num_features). Y and R
    are (num_movies, num_users), and a rating counts only where R is 1. grad is like params.

    Beyond the course: if Y is large and mostly unrated, only its rated entries are computed.

    Octave trap: X(:) goes down the columns, so reshape and ravel need order="F".
    """
    split = num_movies * num_features
    X = params[:split].reshape((num_movies, num_features), order="F")
    Theta = params[split:].reshape((num_users, num_features), order="F")

    # The cost, over the rated entries alone
    errors = R * (X @ Theta.T - Y)
    J = np.sum(errors**2) / 2 + lambda_ / 2 * np.sum(params**2)

    # The gradient
    X_grad = errors @ Theta + lambda_ * X
    Theta_grad = errors.T @ X + lambda_ * Theta
    grad = np.concatenate([X_grad.ravel(order="F"), Theta_grad.ravel(order="F")])
    return J, grad
