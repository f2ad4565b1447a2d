import numpy as np


def warmUpExercise():
    """The 5 x 5 identity matrix.

    Octave trap: eye(5) carries over, but zeros(5) and ones(5) are 5 x 5 there and flat here.
    """
    # Replace the next line with your code, ending in: return A
    raise NotImplementedError("warmUpExercise")
