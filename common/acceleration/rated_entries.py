"""Skip the unrated entries of Y, which are most of them, by keeping the errors sparse."""

import copy
import functools
import inspect
from collections.abc import Callable
from operator import add
from typing import Any, Literal, NamedTuple

import numpy as np
lazy from scipy.sparse import csr_array

from mlclass.common.blocks import reduce_blocks
from mlclass.common.validation import Array, Integers, find_parameter_index, wrap_body

MIN_ENTRIES = 50_000  # on fewer, making a sparse matrix costs more than it saves
MAX_DENSITY = 0.2  # the fraction of rated entries, above which the dense body runs


class RatingIndices(NamedTuple):
    """The indices of the ratings, in row-major order."""

    rows: Integers
    columns: Integers
    row_starts: Integers  # of each row in these lists


@functools.lru_cache(maxsize=1)
def find_rating_indices(
    bits: bytes, shape: tuple[int, int], order: Literal["C", "F"]
) -> RatingIndices:
    """Return the indices for an R packed into `bits`. An optimiser repeats the same R."""
    num_movies, num_users = shape
    R = np.unpackbits(np.frombuffer(bits, np.uint8), count=num_movies * num_users).view(bool)
    rows, columns = np.divmod(np.flatnonzero(R.reshape(shape, order=order)), num_users)
    return RatingIndices(rows, columns, np.searchsorted(rows, np.arange(num_movies + 1)))


class Factors(np.ndarray):
    """Parameters whose product X @ Theta.T is a DeferredProduct."""

    def __matmul__(self, other: Any) -> Any:
        return DeferredProduct(np.ascontiguousarray(self), np.ascontiguousarray(other.T))


class DeferredProduct(NamedTuple):
    """X @ Theta.T, of which only the rated entries are computed."""

    X: Array
    Theta: Array

    def __sub__(self, Y: SparseRatings) -> SparseErrors:
        rows, columns, _ = Y.indices

        def predict_block(block: slice) -> list[Array]:
            terms = self.X.take(rows[block], axis=0)
            terms *= self.Theta.take(columns[block], axis=0)
            return [terms.dot(np.ones(terms.shape[1]))]  # a sum of short rows is slower

        errors = np.concatenate(reduce_blocks(predict_block, add, len(rows), 4 * self.X.shape[1]))
        errors -= Y.ratings
        return SparseErrors(errors, *Y.templates)


class SparseErrors(NamedTuple):
    """The matrix that has the sparsity pattern of `template`, and these `values`."""

    values: Array
    template: Any
    transposed_template: Any

    @property
    def T(self) -> SparseErrors:
        return SparseErrors(self.values, self.transposed_template, self.template)

    def __pow__(self, exponent: int) -> Array:
        """Return the powers of the stored entries alone, which have the same sum."""
        return self.values**exponent

    def __matmul__(self, matrix: Array) -> Array:
        sparse = copy.copy(self.template)  # its constructor would check the indices again
        sparse.data = self.values
        return sparse @ matrix


class SparseRatings:
    """Y where R is 1. It stands for both Y and R."""

    def __init__(self, Y: Array, R: Any) -> None:
        order: Literal["C", "F"] = "F" if R.flags.f_contiguous else "C"
        self.shape = Y.shape
        self.indices = find_rating_indices(np.packbits(R.ravel(order)).tobytes(), R.shape, order)
        rows, columns, row_starts = self.indices
        self.ratings = Y[rows, columns]
        matrix = csr_array((self.ratings, columns, row_starts), shape=self.shape)
        self.templates = matrix, matrix.T

    def __mul__(self, errors: SparseErrors) -> SparseErrors:
        """Return `errors`: as R, this masks nothing that the sparse matrix holds."""
        return errors


def restrict_to_rated_entries[F: Callable[..., Any]](body: F) -> F:
    """Accelerate a `body` that uses Y and R only in R * (X @ Theta.T - Y), or passes them on.

    X and Theta must be views of its parameter `params`. It receives arguments that make that
    expression a sparse matrix, and that never form the dense product.
    """
    Y_index = list(inspect.signature(body).parameters).index("Y")
    params_index = find_parameter_index(body, "params")

    @wrap_body(body)
    def run_sparse(*args: Any, **options: Any) -> Any:
        Y, R = args[Y_index : Y_index + 2]
        if not isinstance(R, SparseRatings):
            if R.size < MIN_ENTRIES or np.count_nonzero(R) > MAX_DENSITY * R.size:
                return body(*args, **options)
            Y = SparseRatings(Y, R)
        sparse_args = [*args[:Y_index], Y, Y, *args[Y_index + 2 :]]
        if params_index is None:
            return body(*sparse_args, **options)
        sparse_args[params_index] = args[params_index].view(Factors)
        J, grad = body(*sparse_args, **options)
        return np.float64(J), np.asarray(grad)

    return run_sparse
