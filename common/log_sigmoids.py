import numpy as np

from mlclass.common.validation import Array


def log_sigmoids(z: Array) -> tuple[Array, Array]:
    """log(h) and log(1 - h), where h = sigmoid(z).

    From z = 37 on, h rounds to 1 and log(1 - h) is -Inf. Worked out from z, both stay finite.
    """
    nearer = -np.log1p(np.exp(-np.abs(z)))  # the log of whichever is above a half
    return nearer + np.minimum(z, 0), nearer - np.maximum(z, 0)
