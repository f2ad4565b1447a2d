import numpy as np

from mlclass.common.validation import Array, Matrix, validate_arguments
from mlclass.ex8.validation import Mask


@validate_arguments(Y="num_movies, num_users", R="num_movies, num_users")
def normalizeRatings(Y: Matrix, R: Mask) -> tuple[Array, Array]:
    """Subtract from each movie's ratings their mean. Returns Ynorm and Ymean.

    Y, R and Ynorm are (num_movies, num_users), and Ymean is (num_movies,). Ynorm is 0 where R is.
    A movie that nobody has rated has mean 0.

    Octave trap: a flat Ymean lines up with the users. To go down the movies, use Ymean[:, None].
    """
    counts = np.sum(R, axis=1)
    Ymean = np.sum(R * Y, axis=1) / np.maximum(counts, 1)
    Ynorm = R * (Y - Ymean[:, None])
    return Ynorm, Ymean
