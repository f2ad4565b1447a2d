import numpy as np


def gaussianKernel(x1, x2, sigma):
    """How alike two examples are, from 1 if they coincide down towards 0:

        sim = exp(-‖x1 - x2‖² / (2σ²))

    x1 and x2 are (n,).

    Octave trap: sigma ^ 2 is sigma**2. In Python, ^ is "exclusive or".
    """
    # Replace the next line with your code, ending in: return sim
    raise NotImplementedError("gaussianKernel")
