"""Identify common translation mistakes from an actual and an expected array.

A cause is proposed only if applying it to the expected array reproduces the actual one. It needs
no source code, unlike those of `library_causes.py`. Where the two libraries differ, its value
"idiom" is the code of the row of `idioms.toml` that says how.
"""

import itertools
import math
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from mlclass._core.comparison.arrays import compute_max_abs, is_single_precision
from mlclass._core.comparison.diagnostic import Diagnostic
from mlclass._core.comparison.equivalences import EQUIVALENCES, Equivalence
from mlclass._core.comparison.tolerance import SINGLE_RTOL, Tolerance, are_close, find_mismatches

CAUSE_RTOL = 1e-10  # how closely a cause must reproduce the actual array
CAUSE_NOISE = 1e-15  # the absolute tolerance, relative to the largest entry
MAX_SAMPLE_COUNT = 100_000  # beyond this, almost any ratio near 1 is some m / (m - 1)
MAX_SIMPLE_FACTOR = 10_000  # a larger integer factor is no evidence of a mistake
MAX_SHAPE_CANDIDATES = 1000  # bounds the search for each block of an unrolled vector


@dataclass(frozen=True)
class Cause:
    """A mistake that explains one pair of arrays.

    Two causes are the same mistake if `diagnostic.code` and `variant` are equal. `is_conclusive` is
    False if the mistake could fit by chance.
    """

    diagnostic: Diagnostic
    variant: str = ""
    is_conclusive: bool = True

    @property
    def code(self) -> str:
        return self.diagnostic.code


def find_common_cause(cases: Iterable[list[Cause]]) -> Diagnostic | None:
    """Return the first mistake that fits all `cases` and is conclusive in at least one."""
    conclusive: set[tuple[str, str]] = set()
    common: dict[tuple[str, str], Diagnostic] | None = None
    for causes in cases:
        fitting = {(cause.code, cause.variant): cause.diagnostic for cause in causes}
        common = fitting if common is None else {k: d for k, d in common.items() if k in fitting}
        if not common:
            return None
        conclusive |= {(cause.code, cause.variant) for cause in causes if cause.is_conclusive}
    return next((cause for key, cause in (common or {}).items() if key in conclusive), None)


def find_value_causes(
    actual: np.ndarray, expected: np.ndarray, sizes: Collection[int] | None = None
) -> list[Cause]:
    """Return the mistakes that fit two arrays of one shape. `sizes` are plausible sample counts."""
    with np.errstate(all="ignore"):
        causes = list(_find_precision_causes(actual, expected))
        actual, expected = (a.astype(np.result_type(a, float)) for a in (actual, expected))
        if not _reproduces(actual, expected):  # otherwise every cause would fit
            causes += _find_layout_causes(actual, expected)
            causes += _find_arithmetic_causes(actual, expected, sizes)
    return causes


def find_shape_causes(actual: np.ndarray, expected: np.ndarray) -> Iterator[Cause]:
    """Yield the mistakes that fit two arrays of different shapes."""
    if "O" in (actual.dtype.kind, expected.dtype.kind):
        return
    if _reproduces_up_to(Equivalence.TRANSPOSE, actual, expected):
        yield _build_cause("transposed")
    if _reproduces(actual.ravel(), expected.ravel("F")):
        yield _build_cause("unrolled")
    if _reproduces(actual.ravel(), expected.ravel()):
        yield _build_cause("reshaped")
    shorter, longer = sorted((actual.ravel(), expected.ravel()), key=len)
    if _reproduces(shorter, longer[1:]) or _reproduces(shorter, longer[:-1]):
        yield _build_cause("range-end", shorter.size > 1, idiom="inclusive-range")
    if actual.shape == (expected.size, expected.size):
        yield _build_cause("broadcast", _reproduces(actual.diagonal(), expected.ravel()))


def _build_cause(code: str, is_conclusive: Any = True, variant: str = "", **values: Any) -> Cause:
    return Cause(Diagnostic(code, values=frozendict(values)), variant, bool(is_conclusive))


def _reproduces(actual: np.ndarray, expected: np.ndarray, rtol: float = CAUSE_RTOL) -> bool:
    if actual.shape != expected.shape:
        return False
    return are_close(actual, expected, Tolerance(rtol, CAUSE_NOISE * compute_max_abs(expected)))


def _reproduces_up_to(equivalence: Equivalence, actual: np.ndarray, expected: np.ndarray) -> bool:
    return _reproduces(*EQUIVALENCES[equivalence](actual, expected))


def _find_precision_causes(actual: np.ndarray, expected: np.ndarray) -> Iterator[Cause]:
    if is_single_precision(expected) or not _reproduces(actual, expected, SINGLE_RTOL):
        return
    if is_single_precision(actual):
        yield _build_cause("single-precision")
    elif np.array_equal(actual, actual.astype(np.complex64), equal_nan=True):
        # Integers and short binary fractions are exact in 32 bits anyway.
        has_long_mantissa = (actual.real % 1 > 0) & (np.frexp(actual.real)[0] * 2**16 % 1 > 0)
        yield _build_cause("single-precision", has_long_mantissa.any())


def _find_layout_causes(actual: np.ndarray, expected: np.ndarray) -> Iterator[Cause]:
    if _reproduces_up_to(Equivalence.TRANSPOSE, actual, expected):
        yield _build_cause("transposed")
    if np.iscomplexobj(expected) and _reproduces(actual.conj(), expected):
        yield _build_cause("conjugated", idiom="conjugate-transpose")
    if expected.ndim == 2:
        for axis, equivalence in enumerate((Equivalence.COLUMN_SIGN, Equivalence.ROW_SIGN)):
            if _reproduces_up_to(equivalence, actual, expected):
                yield _build_cause(equivalence.value, expected.shape[axis] > 1)
    if _reproduces_up_to(Equivalence.PERMUTATION, actual, expected):
        unrolled = actual.ravel("F"), expected.ravel("F")
        if _is_row_major(*unrolled, actual.shape) or _is_blockwise_row_major(*unrolled):
            yield _build_cause("row-major", idiom="reshape-order")


def _is_row_major(actual: np.ndarray, expected: np.ndarray, shape: tuple[int, ...]) -> bool:
    """Return whether one matrix, of any shape, was read or filled in row-major order."""
    size = expected.size
    divisors = [n for n in range(2, math.isqrt(size) + 1) if size % n == 0]
    shapes = {shape, *((n, size // n) for n in divisors)}
    shapes |= {candidate[::-1] for candidate in shapes}
    return any(_reproduces(actual, expected.reshape(candidate).T.ravel()) for candidate in shapes)


def _is_blockwise_row_major(actual: np.ndarray, expected: np.ndarray) -> bool:
    """Return whether several concatenated matrices were, perhaps with vectors between them."""
    tolerance = Tolerance(CAUSE_RTOL, CAUSE_NOISE)

    def find_indices(array: np.ndarray, entry: complex) -> list[int]:
        is_equal = ~find_mismatches(array[2:], entry, Tolerance(CAUSE_RTOL))
        return (np.flatnonzero(is_equal) + 2).tolist()

    max_block_size = 0
    while (differing := np.flatnonzero(find_mismatches(actual, expected, tolerance))).size:
        # A block's first entry has the same index in both orders. The second entry of each order
        # appears in the other at an index equal to the block's height or width.
        start = max(differing[0] - 1, 0)
        actual, expected = actual[start:], expected[start:]
        shapes = itertools.product(
            find_indices(actual, expected[1]), find_indices(expected, actual[1])
        )
        block_sizes = (
            size
            for width, height in itertools.islice(shapes, MAX_SHAPE_CANDIDATES)
            if (size := width * height) <= actual.size
            and _reproduces(actual[:size], expected[:size].reshape(width, height).T.ravel())
        )
        if not (block_size := max(block_sizes, default=0)):
            return False
        actual, expected = actual[block_size:], expected[block_size:]
        max_block_size = max(max_block_size, block_size)
    return max_block_size > 4 or actual.size == 0  # any swap of neighbours looks like a 2 x 2


def _find_arithmetic_causes(
    actual: np.ndarray, expected: np.ndarray, sizes: Collection[int] | None
) -> Iterator[Cause]:
    is_finite = np.isfinite(expected)
    if not is_finite.any() or not np.array_equal(is_finite, np.isfinite(actual)):
        return
    largest = np.argmax(np.where(is_finite, np.abs(expected), -1))
    factor = np.real_if_close(actual.flat[largest] / expected.flat[largest]).item()
    is_scaled = factor != 0 and np.isfinite(factor) and _reproduces(actual / factor, expected)
    # One number is always some multiple of another, and 1 is both half of 2 and one less.
    has_distinct_entries = np.unique(expected[is_finite & (expected != 0)]).size > 1
    is_simple_multiple = is_scaled and _is_simple_factor(factor)

    if _reproduces_up_to(Equivalence.INDEX_BASE, actual, expected):
        yield _build_cause("one-lower", not is_simple_multiple)
    if _reproduces(actual - 1, expected):
        yield _build_cause("one-higher", not is_simple_multiple)
    if is_scaled:
        is_round = all(_reproduces(array, array.round(3)) for array in (actual, expected))
        yield from _find_divisor_causes(factor, sizes, has_distinct_entries or not is_round)
        differs_by_one = _reproduces(abs(actual - expected), is_finite * 1.0)
        is_conclusive = has_distinct_entries or (is_simple_multiple and not differs_by_one)
        yield _build_cause("constant-factor", is_conclusive, f"{factor:.8g}", factor=factor)
    yield from _find_shift_causes(actual, expected)


def _find_shift_causes(actual: np.ndarray, expected: np.ndarray) -> Iterator[Cause]:
    for axis, length in enumerate(expected.shape):
        arrays = np.moveaxis(actual, axis, 0), np.moveaxis(expected, axis, 0)
        for later, earlier in (arrays, arrays[::-1]):
            if length > 1 and _reproduces(later[1:], earlier[:-1]):
                is_conclusive = length > 2 and not _reproduces(earlier[1:-1], earlier[:-2])
                yield _build_cause("shifted", is_conclusive)


def _find_divisor_causes(
    factor: complex, sizes: Collection[int] | None, is_distinctive: bool
) -> Iterator[Cause]:
    """Yield a cause if `factor` is (m - 1) / m for an integer m, its inverse, or a root of one."""
    if isinstance(factor, complex) or factor <= 0:
        return
    for ratio, function in ((factor, "var"), (factor**2, "std")):
        fraction = min(ratio, 1 / ratio)
        m = round(1 / (1 - fraction)) if fraction < 1 else 0
        if 2 <= m <= MAX_SAMPLE_COUNT and abs(fraction - (m - 1) / m) < 1e-13:
            # With var and m = 2, a plain factor of 2 is more likely.
            is_plausible = (m, function) != (2, "var") and (sizes is None or m in sizes)
            formula = "(m-1)/m" if ratio < 1 else "m/(m-1)"
            formula = f"sqrt({formula})" if function == "std" else formula
            values = {
                "m": m,
                "function": function,
                "formula": formula,
                "idiom": f"{function}-divisor",
            }
            yield _build_cause(
                "variance-divisor", is_plausible and is_distinctive, formula, **values
            )


def _is_simple_factor(factor: complex) -> bool:
    """Return whether `factor` or its reciprocal is a small integer."""
    return any(
        abs(n) < MAX_SIMPLE_FACTOR and abs(n - round(n.real)) < CAUSE_RTOL * abs(n)
        for n in (factor, 1 / factor)
    )
