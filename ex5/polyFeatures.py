import numpy as np

from mlclass.common.validation import Array, Size, Vector, validate_arguments


@validate_arguments
def polyFeatures(X: Vector, p: Size) -> Array:
    """The powers x, x², ... xᵖ of one feature. X is (m,); the result is (m, p), without ones.

    Octave trap: `^` is exclusive-or here, and high powers of integers overflow silently.
    """
    X_poly = X[:, None] ** np.arange(1.0, p + 1)
    return X_poly
