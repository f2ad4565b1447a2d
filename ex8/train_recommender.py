import numpy as np

from mlclass.common import fmincg
from mlclass.common.acceleration import restrict_to_rated_entries
from mlclass.common.validation import (
    Array,
    Count,
    Matrix,
    NonNegative,
    Progress,
    Seed,
    Size,
    Vector,
    validate_arguments,
)
from mlclass.ex8.cofiCostFunc import cofiCostFunc
from mlclass.ex8.validation import Mask, require_parameter_count


@validate_arguments(
    require_parameter_count("initial_params"), Y="num_movies, num_users", R="num_movies, num_users"
)
@restrict_to_rated_entries
def train_recommender(
    Y: Matrix,
    R: Mask,
    num_features: Size,
    lambda_: NonNegative,
    *,
    max_iter: Count = 100,
    initial_params: Vector | None = None,
    seed: Seed = 0,
    progress: Progress = None,
) -> tuple[Array, Array, Array]:
    """Minimise cofiCostFunc with fmincg. Returns X, Theta, and the cost after each search.

    Y and R are (num_movies, num_users), and X @ Theta.T predicts Y. Train on normalizeRatings'
    Ynorm, and add Ymean to the predictions. The start is standard normal unless it is given.

    Octave trap: from zeros the gradient is zero, and nothing is ever learned.
    """
    num_movies, num_users = Y.shape
    if initial_params is None:
        size = (num_movies + num_users) * num_features
        initial_params = np.random.default_rng(seed).standard_normal(size)

    # Train
    params, costs, _ = fmincg(
        lambda t: cofiCostFunc(t, Y, R, num_users, num_movies, num_features, lambda_),
        initial_params,
        {"MaxIter": max_iter},
        progress=progress,
    )

    # Roll the result back into matrices
    split = num_movies * num_features
    X = params[:split].reshape((num_movies, num_features), order="F")
    Theta = params[split:].reshape((num_users, num_features), order="F")
    return X, Theta, costs
