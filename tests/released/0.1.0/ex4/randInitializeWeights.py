import numpy as np


def randInitializeWeights(L_in, L_out):
    """Random weights, uniform on ±0.12, so that no two hidden units start alike.

    The result is (L_out, L_in + 1); the first column is the biases.

    Octave trap: the same seed gives other numbers there. To compare, save and load weights.
    """
    # Replace the next line with your code, ending in: return W
    raise NotImplementedError("randInitializeWeights")
