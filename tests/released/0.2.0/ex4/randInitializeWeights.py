import numpy as np


def randInitializeWeights(L_in, L_out, *, epsilon=0.12, seed=None):
    """Random weights, uniform on ±0.12, so that no two hidden units start alike.

    The result is (L_out, L_in + 1); the first column is the biases.

    Octave trap: the same seed gives other numbers there. To compare, save and load weights.
    """
    # You may ignore epsilon and seed, which the exercise never passes.
    # Replace the next line with your code, ending in: return W
    raise NotImplementedError("randInitializeWeights")
