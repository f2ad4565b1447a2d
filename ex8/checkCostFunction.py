import numpy as np

from mlclass.common import unroll
from mlclass.common.validation import Callback, NonNegative, Seed, validate_arguments
from mlclass.ex4 import GradientCheck, check_gradient
from mlclass.ex8.cofiCostFunc import cofiCostFunc


@validate_arguments
def checkCostFunction(
    lambda_: NonNegative = 0.0,
    *,
    cost: Callback = cofiCostFunc,
    quiet: bool = False,
    seed: Seed = None,
) -> GradientCheck:
    """Check cofiCostFunc's gradient against the numerical one, on a small random problem.

    Prints both gradients and their relative difference, which should be below 1e-9, and returns
    them. To check your own cofiCostFunc, pass it as `cost`.

    Octave trap: a transposed term passes when sizes are equal, so these are 4, 5 and 3.
    """
    num_movies, num_users, num_features = 4, 5, 3
    rng = np.random.default_rng(seed)

    # Ratings, about half of them given
    R = rng.random((num_movies, num_users)) > 0.5
    Y = R * (rng.random((num_movies, num_features)) @ rng.random((num_users, num_features)).T)

    # Compare the gradients at a random point
    X = rng.standard_normal((num_movies, num_features))
    Theta = rng.standard_normal((num_users, num_features))
    result = check_gradient(
        lambda t: cost(t, Y, R, num_users, num_movies, num_features, lambda_), unroll(X, Theta)
    )
    if not quiet:
        print(result.table())
        print(f"{result}\nA correct gradient gives a difference below 1e-9.")
    return result
