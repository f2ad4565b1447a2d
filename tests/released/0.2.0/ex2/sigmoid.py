import numpy as np


def sigmoid(z):
    """g(z) = 1 / (1 + e⁻ᶻ), for a number or for each entry of an array. g is shaped like z.

    Octave trap: `./` is plain `/` here, and math.exp takes only one number.
    """
    # Replace the next line with your code, ending in: return g
    raise NotImplementedError("sigmoid")
