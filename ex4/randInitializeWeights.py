import numpy as np

from mlclass.common.validation import Array, NonNegative, Seed, Size, validate_arguments


@validate_arguments
def randInitializeWeights(
    L_in: Size, L_out: Size, *, epsilon: NonNegative = 0.12, seed: Seed = None
) -> Array:
    """Random weights, uniform on ±0.12, so that no two hidden units start alike.

    The result is (L_out, L_in + 1); the first column is the biases.

    Beyond the course: `epsilon` sets the range, and `seed` makes the draw repeatable.

    Octave trap: the same seed gives other numbers there. To compare, save and load weights.
    """
    W = np.random.default_rng(seed).uniform(-epsilon, epsilon, (L_out, L_in + 1))
    return W
