import numpy as np

from mlclass.common.validation import Positive, Vector, validate_arguments


@validate_arguments(x1="n", x2="n")
def gaussianKernel(x1: Vector, x2: Vector, sigma: Positive) -> float:
    """How alike two examples are, from 1 if they coincide down towards 0:

        sim = exp(-‖x1 - x2‖² / (2σ²))

    x1 and x2 are (n,).

    Octave trap: sigma ^ 2 is sigma**2. In Python, ^ is "exclusive or".
    """
    difference = x1 - x2
    sim = np.exp(-(difference @ difference) / (2 * sigma**2))
    return sim
