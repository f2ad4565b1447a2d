import numpy as np
from mlclass.common import add_ones, fmincg

from lrCostFunction import lrCostFunction


def oneVsAll(X, y, num_labels, lambda_, *, max_iter=50):
    """Train one logistic classifier per label, each by 50 searches of fmincg from zero.

    X is (m, n), without ones; y is (m,), with labels 1..num_labels. Row c - 1 of the result,
    which is (num_labels, n + 1), is the theta that tells label c from all the others.

    Octave trap: labels still start at 1, but rows start at 0.
    """
    # You may ignore max_iter, which the exercise never passes.
    # Replace the next line with your code, ending in: return all_theta
    raise NotImplementedError("oneVsAll")
