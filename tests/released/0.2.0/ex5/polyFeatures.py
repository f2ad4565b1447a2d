import numpy as np


def polyFeatures(X, p):
    """The powers x, x², ... xᵖ of one feature. X is (m,); the result is (m, p), without ones.

    Octave trap: `^` is exclusive-or here, and high powers of integers wrap round without a word.
    """
    # Replace the next line with your code, ending in: return X_poly
    raise NotImplementedError("polyFeatures")
