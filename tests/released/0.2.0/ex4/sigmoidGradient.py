import numpy as np
from mlclass.ex2 import sigmoid


def sigmoidGradient(z):
    """g'(z) = g(z) (1 - g(z)), where g is the sigmoid. The result is shaped like z.

    Octave trap: `.*` is plain `*` here, except on np.matrix, where `*` multiplies matrices.
    """
    # Replace the next line with your code, ending in: return g
    raise NotImplementedError("sigmoidGradient")
