from typing import Any

from mlclass.common.validation import Reals, validate_arguments
from mlclass.ex2 import sigmoid


@validate_arguments
def sigmoidGradient(z: Reals) -> Any:
    """g'(z) = g(z) (1 - g(z)), where g is the sigmoid. The result is shaped like z.

    Octave trap: `.*` is plain `*` here, except on np.matrix, where `*` multiplies matrices.
    """
    a = sigmoid(z)
    g = a * (1 - a)
    return g
