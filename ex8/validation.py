"""Exercise 8's argument types and constraints."""

from typing import Annotated, Any

import numpy as np
from numpy.typing import NDArray

from mlclass.common.validation import (
    Array,
    Constraint,
    format_count,
    reject_non_finite,
    to_matrix,
    to_real_array,
    to_vector,
)


def to_mask(name: str, value: Any) -> NDArray[np.bool_]:
    """Return `value`, a matrix of 0 and 1, as a boolean matrix."""
    if type(value) is np.ndarray and value.dtype == bool and value.ndim == 2 and value.size:
        return value
    R = to_matrix(name, value)
    rated = R == 1
    if np.count_nonzero(rated) + np.count_nonzero(R == 0) != R.size:
        raise ValueError(
            f"{name} holds {R[~rated & (R != 0)][0]:g}, but must be 1 where there is a rating "
            "and 0 elsewhere: are Y and R swapped?"
        )
    return rated


def to_covariance(name: str, value: Any) -> Array:
    """Return `value` as a positive definite matrix, or as a 1-D array of positive variances."""
    Sigma2 = to_real_array(name, value)
    is_vector = Sigma2.ndim < 2 or 1 in Sigma2.shape
    Sigma2 = to_vector(name, Sigma2) if is_vector else to_matrix(name, Sigma2)
    reject_non_finite({name: Sigma2})
    if Sigma2.shape != Sigma2.T.shape:
        raise ValueError(f"{name} has shape {Sigma2.shape}, but a covariance matrix is square")
    variances = Sigma2 if Sigma2.ndim == 1 else np.diag(Sigma2)
    if variances.min() <= 0:
        j = variances.argmin()
        cause = ": a feature that never varies has no density, so drop it"
        raise ValueError(
            f"{name} gives column {j} (Octave's {j + 1}) a variance of {variances[j]:g}, "
            f"but each must be above 0{cause if variances[j] == 0 else ''}"
        )
    if Sigma2.ndim == 2:
        # As correlations, so that the features' units do not matter
        correlations = Sigma2 / np.sqrt(variances) / np.sqrt(variances)[:, None]
        if not np.allclose(correlations, correlations.T, rtol=0, atol=1e-6):
            raise ValueError(f"{name} is not symmetric, so it is not a covariance matrix")
        if np.linalg.eigvalsh(correlations)[0] < 1e-14 * len(Sigma2):
            raise ValueError(
                f"{name} is not positive definite, so there is no density: does one feature follow "
                "from others, or are there no more examples than features?"
            )
    return Sigma2


type Mask = Annotated[NDArray[np.bool_], to_mask]
type Covariance = Annotated[Array, to_covariance]


def require_parameter_count(name: str) -> Constraint:
    """Return a Constraint: vector `name` has num_features entries per row and column of Y."""

    def validate(params: Array, Y: Array, num_features: int) -> None:
        movies, users = Y.shape
        if len(params) != (movies + users) * num_features:
            raise ValueError(
                f"{name} has {format_count(len(params), 'entry')}, "
                f"but {format_count(movies, 'movie')} and {format_count(users, 'user')} "
                f"with {format_count(num_features, 'feature')} each need "
                f"{(movies + users) * num_features}"
            )

    return Constraint(validate, (name, "Y", "num_features"))
