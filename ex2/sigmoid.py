from typing import Any

import numpy as np

from mlclass.common.validation import Reals, validate_arguments


@validate_arguments
def sigmoid(z: Reals) -> Any:
    """g(z) = 1 / (1 + e⁻ᶻ), for a number or for each entry of an array. g is shaped like z.

    Octave trap: `./` is plain `/` here, and math.exp takes only one number.
    """
    g = 1 / (1 + np.exp(-z))
    return g
