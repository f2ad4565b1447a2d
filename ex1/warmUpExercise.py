import numpy as np

from mlclass.common.validation import Array


def warmUpExercise() -> Array:
    """The 5 x 5 identity matrix.

    Octave trap: eye(5) carries over, but zeros(5) and ones(5) are 5 x 5 there and flat here.
    """
    A = np.eye(5)
    return A
