"""Kernel matrices in bounded memory, by matrix products where the kernel is proved to allow it.

A closed form is used only for mlclass's own linearKernel and gaussianKernel, and for a wrapper
that `forwarding` proves to be a call of one. Any other kernel is called once per pair of examples.
Every entry that is computed is finite, or ValueError is raised.
"""

import functools
from collections.abc import Callable, Iterator
from contextvars import ContextVar
from dataclasses import dataclass
from operator import and_
from typing import Any, cast

import numpy as np
lazy from scipy.spatial.distance import cdist

from mlclass.common.acceleration.forwarding import X1, X2, resolve_forwarding
from mlclass.common.blocks import reduce_blocks
from mlclass.common.validation import Array, Integers, to_callback, to_real_array

type Kernel = Callable[[Array, Array], float]
type Formula = Callable[[Array, Array], Array]  # the kernel of every row of A with every row of B

BLOCK_ENTRIES = 250_000  # bounds a block of the matrix to 2 MB
MIN_BLOCK_ROWS = 64  # fewer make matrix products inefficient
MAX_STORED_ROWS = 3000  # bounds a stored kernel matrix to 72 MB
MIN_SIGMA, MAX_SIGMA = 1e-150, 1e150  # σ² neither underflows nor overflows
MAX_EXPANDED_EXPONENT = 5000  # bounds the rounding error of ‖a‖² + ‖b‖² - 2aᵀb to about 1e-12
MIN_EXPONENT = -746  # below this exp is exactly 0, and slow


def compute_linear_matrix(A: Array, B: Array) -> Array:
    """Return aᵀb for every row a of `A` and b of `B`."""
    return A @ B.T


@dataclass(frozen=True)
class GaussianFormula:
    """exp(-‖a - b‖² / 2σ²) for every row a of A and b of B. Instances compare by sigma."""

    sigma: float

    def __call__(self, A: Array, B: Array) -> Array:
        if not len(B):
            return np.empty((len(A), 0))
        centre = B.mean(axis=0)  # an offset would cause cancellation in the expansion
        P, Q = (A - centre) / self.sigma, (B - centre) / self.sigma
        p, q = np.vecdot(P, P) / 2, np.vecdot(Q, Q) / 2
        if q.max() < MAX_EXPANDED_EXPONENT and p.max() < np.inf:
            P = np.column_stack([P, p, np.ones(len(P))])
            Q = np.column_stack([Q, -np.ones(len(Q)), -q])
            exponent = P @ Q.T
        else:
            exponent = cdist(A, B, "sqeuclidean") / (-2 * self.sigma**2)
        if p.max() + q.max() < -MIN_EXPONENT / 2:  # the exponent is at least -2 (p + q)
            return np.exp(exponent, out=exponent)
        return np.exp(exponent, out=np.zeros_like(exponent), where=exponent > MIN_EXPONENT)


def find_closed_form(kernel: Kernel, linear: Kernel, gaussian: Any) -> Formula | None:
    """Return the formula of `kernel` if it is proved to be `linear` or `gaussian`, or None."""
    call = resolve_forwarding(kernel, (linear, gaussian))
    if call is None:
        return None
    parameters = ("x1", "x2") if call.function is linear else ("x1", "x2", "sigma")
    arguments = dict(zip(parameters, call.args, strict=False), **call.kwargs)
    is_valid = len(call.args) + len(call.kwargs) == len(parameters)
    if not is_valid or arguments.keys() != set(parameters):
        return None
    if {id(arguments["x1"]), id(arguments["x2"])} != {id(X1), id(X2)}:  # both are symmetric
        return None
    if call.function is linear:
        return compute_linear_matrix
    sigma = arguments["sigma"]
    if type(sigma) is np.ndarray and sigma.size == 1:
        sigma = sigma.item()
    is_real = isinstance(sigma, int | float | np.integer | np.floating)
    return GaussianFormula(float(sigma)) if is_real and MIN_SIGMA <= sigma <= MAX_SIGMA else None


def compute_finite_block(formula: Formula, A: Array, B: Array) -> Array:
    """Return formula(A, B), or raise ValueError with the first pair whose kernel is NaN or Inf."""
    K = formula(A, B)
    if not isinstance(formula, GaussianFormula) and not np.isfinite(K).all():
        i, j = np.argwhere(~np.isfinite(K))[0]
        x1, x2 = (np.array2string(x, threshold=6, separator=", ") for x in (A[i], B[j]))
        raise ValueError(
            f"kernelFunction's result is {K[i, j]} for x1 = {x1} and x2 = {x2}, but must be "
            "finite: correct the kernel, or scale the features"
        )
    return K


def split_rows(rows: Any, column_count: int) -> Iterator[Any]:
    """Yield `rows` in blocks of about BLOCK_ENTRIES entries, for a matrix of `column_count`."""
    step = max(BLOCK_ENTRIES // max(column_count, 1), MIN_BLOCK_ROWS)
    return (rows[start : start + step] for start in range(0, len(rows), step))


class StoredMatrix:
    """The symmetric matrix formula(X, X), of which each row is computed at its first use.

    Training uses few rows but those of the support vectors. `values` holds the computed rows
    consecutively, so that the rest of its memory is never touched.
    """

    def __init__(self, formula: Formula, X: Array) -> None:
        self.formula, self.X = formula, X
        self.values, self.row_count = np.empty((len(X), len(X))), 0
        self.indices = np.full(len(X), -1)  # of each row in `values`

    def get_rows(self, rows: Integers) -> Array:
        """Return the matrix's `rows`, which must be distinct. Do not modify the result."""
        for block in split_rows(rows[self.indices[rows] < 0], len(self.X)):
            start, end = self.row_count, self.row_count + len(block)
            self.values[start:end] = compute_finite_block(self.formula, self.X[block], self.X)
            self.indices[block], self.row_count = np.arange(start, end), end
        indices = self.indices[rows]
        is_leading = np.array_equal(indices, np.arange(len(rows)))
        return self.values[: len(rows)] if is_leading else self.values[indices]


@dataclass
class TrainingCache:
    """The results that training runs can share if their formula and examples are equal."""

    formula: Formula
    X: Array
    matrix: StoredMatrix | None = None  # if it is small enough to store
    solution: Any = None  # the solver's last problem and its final state


# Within `enable_warm_start`, a list that holds the cache of the last training run
WARM_START: ContextVar[list[TrainingCache]] = ContextVar("WARM_START")


def enable_warm_start[F: Callable[..., Any]](search: F) -> F:
    """Within `search`, start each svmTrain from the last if only C is larger.

    This needs a kernel with a closed form, since no other is proved to stay the same function.
    """

    @functools.wraps(search)
    def search_with_cache(*args: Any, **options: Any) -> Any:
        token = WARM_START.set([])
        try:
            return search(*args, **options)
        finally:
            WARM_START.reset(token)

    return cast(F, search_with_cache)


def get_training_cache(formula: Formula, X: Array) -> TrainingCache:
    """Return the last run's cache if it has the same `formula` and `X`, or else a new one."""
    caches = WARM_START.get(None)
    if caches and caches[0].formula == formula and np.array_equal(caches[0].X, X):
        return caches[0]
    cache = TrainingCache(formula, X if caches is None else X.copy())
    if formula is not compute_linear_matrix and len(X) <= MAX_STORED_ROWS:
        cache.matrix = StoredMatrix(formula, cache.X)
    if caches is not None:
        caches[:] = [cache]
    return cache


@dataclass(frozen=True)
class KernelMatrix:
    """The matrix formula(A, B), evaluated on demand because it may be too large to store."""

    A: Array
    B: Array
    formula: Formula
    is_training: bool  # A and B are the same examples

    @functools.cached_property
    def cache(self) -> TrainingCache:
        return get_training_cache(self.formula, self.A)

    def get_submatrix(self, rows: Integers) -> Array:
        """Return K[rows][:, rows] of a training matrix, for ascending `rows`."""
        is_whole = len(rows) == len(self.B)
        # A closed form gives a submatrix sooner than the whole rows that contain it.
        if self.cache.matrix and (is_whole or not isinstance(self.formula, GaussianFormula)):
            block = self.cache.matrix.get_rows(np.asarray(rows))
            return block if is_whole else block.take(rows, axis=1)
        B = self.B[rows]
        if B.dtype == bool:
            B = B.astype(np.float32)  # twice as fast, and exact for counts below 2²⁴
        return compute_finite_block(self.formula, B, B).astype(float, copy=False)

    def __matmul__(self, weights: Array) -> Array:
        if self.is_training and isinstance(self.formula, GaussianFormula) and self.cache.solution:
            initial_g, state = self.cache.solution
            if weights is state.beta:  # no entry exceeds 1, so the updates of g lost no digits
                return initial_g - state.g
        nonzero = np.flatnonzero(weights)
        if self.is_training and (matrix := self.cache.matrix) is not None:
            blocks = split_rows(nonzero, len(weights))
            products = (weights[rows] @ matrix.get_rows(rows) for rows in blocks)
            return sum(products, np.zeros(len(weights)))
        B, weights = self.B[nonzero], weights[nonzero]
        if self.formula is compute_linear_matrix:
            product = self.A @ (weights @ B)
            if np.isfinite(product).all():
                return product
        blocks = split_rows(self.A, len(B))
        return np.concatenate([compute_finite_block(self.formula, A, B) @ weights for A in blocks])


def evaluate_on_demand(*, linear: Kernel, gaussian: Any) -> Callable[..., Callable[..., Any]]:
    """Return a decorator that makes a body(A, B, kernelFunction) return a KernelMatrix.

    `linear` and `gaussian` are the kernels that have closed forms. For any other, the body runs.
    """

    def decorate(body: Callable[..., Array]) -> Callable[..., KernelMatrix]:
        @functools.wraps(body)
        def build_kernel_matrix(A: Array, B: Array, kernelFunction: Kernel) -> KernelMatrix:
            is_training = A is B
            formula = find_closed_form(kernelFunction, linear, gaussian)
            if formula is None:
                evaluate = functools.partial(body, kernelFunction=wrap_kernel(kernelFunction))
                formula = to_callback("kernelFunction", evaluate)
            elif is_training and formula is compute_linear_matrix:
                B = compress_binary(B)
            return KernelMatrix(A, B, formula, is_training)

        return build_kernel_matrix

    return decorate


def compress_binary(X: Array) -> Any:
    """Return `X` as booleans if it holds only 0 and 1, as email features do, or else unchanged."""
    flags = np.empty(X.shape, bool)

    def compress_block(rows: slice) -> bool:
        return np.array_equal(X[rows], np.not_equal(X[rows], 0, out=flags[rows]))

    return flags if X.shape[1] < 2**24 and reduce_blocks(compress_block, and_, *X.shape) else X


def wrap_kernel(kernel: Kernel) -> Kernel:
    """Return a function that calls `kernel` on copies of two examples, and returns one float."""

    def call_kernel(x1: Array, x2: Array) -> float:
        result = kernel(x1.copy(), x2.copy())  # the kernel may modify its arguments
        if isinstance(result, float):
            return result
        array = to_real_array("kernelFunction's result", result)
        if array.size != 1:
            raise TypeError(
                f"kernelFunction's result has shape {array.shape}, but must be one number"
            )
        return array.item()

    return call_kernel
