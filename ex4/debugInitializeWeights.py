import numpy as np

from mlclass.common.validation import Array, Count, Size, validate_arguments


@validate_arguments
def debugInitializeWeights(fan_out: Size, fan_in: Count) -> Array:
    """Repeatable weights: sin(1), sin(2), ... over 10, down the columns of (fan_out, fan_in + 1).

    Octave trap: reshape needs order="F". The arguments are the reverse of randInitializeWeights'.
    """
    k = np.arange(1, fan_out * (fan_in + 1) + 1)
    W = np.sin(k).reshape((fan_out, fan_in + 1), order="F") / 10
    return W
