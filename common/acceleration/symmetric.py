"""Decompose X'X with the symmetric eigensolver, which takes half the time of a general SVD."""

from collections.abc import Callable
from typing import Any

import numpy as np

from mlclass.common.validation import Array, wrap_body

MAX_GENERAL_FEATURES = 25  # up to here the general SVD is fast, and has Octave's signs


class SymmetricProductArray(np.ndarray):
    """An array whose positive semidefinite products np.linalg.svd decomposes by `eigh`."""

    def __array_function__(self, function: Any, types: Any, args: Any, options: Any) -> Any:
        if function is np.linalg.svd:
            eigenvalues, eigenvectors = np.linalg.eigh(np.asarray(self))
            s = np.abs(eigenvalues)  # a negative one is rounding error
            order = np.argsort(s)[::-1]
            U = eigenvectors.take(order, axis=1)
            return U, s[order], U.T
        return super().__array_function__(function, types, args, options)


def use_symmetric_svd[F: Callable[..., Any]](body: F) -> F:
    """Accelerate a body(X) whose only SVD is that of a multiple of X'X."""

    @wrap_body(body)
    def run_symmetric(X: Array) -> Any:
        return body(X.view(SymmetricProductArray) if X.shape[1] > MAX_GENERAL_FEATURES else X)

    return run_symmetric
