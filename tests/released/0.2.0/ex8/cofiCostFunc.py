import numpy as np


def cofiCostFunc(params, Y, R, num_users, num_movies, num_features, lambda_):
    """Collaborative filtering's cost and gradient: J = (‖R ∘ (XΘᵀ - Y)‖² + λ ‖params‖²) / 2.

    params is X (num_movies, num_features) unrolled, then Theta (num_users, num_features). Y and R
    are (num_movies, num_users), and a rating counts only where R is 1. grad is like params.

    Octave trap: X(:) goes down the columns, so reshape and ravel need order="F".
    """
    # Replace the next line with your code, ending in: return J, grad
    raise NotImplementedError("cofiCostFunc")
