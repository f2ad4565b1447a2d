import numpy as np

from mlclass.common.validation import Array, Matrix, Seed, Size, validate_arguments
from mlclass.ex7.validation import require_enough_examples


@validate_arguments(require_enough_examples)
def kMeansInitCentroids(X: Matrix, K: Size, *, seed: Seed = None) -> Array:
    """Start k-means from K examples chosen at random, none of them twice.

    X is (m, n), and the result is (K, n).

    Beyond the course: `seed` makes the draw repeatable.

    Octave trap: randperm is np.random.permutation. randint, and choice by default, can repeat.
    """
    randidx = np.random.default_rng(seed).permutation(len(X))
    centroids = X[randidx[:K]]
    return centroids
