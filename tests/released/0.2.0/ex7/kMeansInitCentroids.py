import numpy as np


def kMeansInitCentroids(X, K, *, seed=None):
    """Start k-means from K examples chosen at random, none of them twice.

    X is (m, n), and the result is (K, n).

    Octave trap: randperm is np.random.permutation. randint, and choice by default, can repeat.
    """
    # You may ignore seed, which the exercise never passes.
    # Replace the next line with your code, ending in: return centroids
    raise NotImplementedError("kMeansInitCentroids")
