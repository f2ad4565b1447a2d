"""Relations between traced values, on top of `_core/comparison`.

Throughout the tracer, `actual` is a Python value and `expected` an Octave value.
"""

import math
from collections import defaultdict
from collections.abc import Iterable

import numpy as np

from mlclass._core.comparison.arrays import (
    compute_max_abs,
    compute_relative_error,
    is_single_precision,
)
from mlclass._core.comparison.causes import (
    Cause,
    find_common_cause,
    find_shape_causes,
    find_value_causes,
)
from mlclass._core.comparison.diagnostic import Diagnostic
from mlclass._core.comparison.equivalences import Equivalence, are_equivalent
from mlclass._core.comparison.tolerance import SINGLE_RTOL, ULP_NOISE, Tolerance, are_close
from mlclass._core.tracer.events import get_common_entries, sample_entries
from mlclass._core.tracer.graph import TracedValue, walk_backward

RTOL = 1e-8  # looser than assert_parity's, since rounding error accumulates over a whole script
DOUBLE_TOLERANCE = Tolerance(RTOL, allow_noise=True)
SINGLE_TOLERANCE = Tolerance(SINGLE_RTOL, allow_noise=True)
MAX_COMPARABLE_ERROR = 0.05  # beyond this, two values say nothing about their users
INDEX_FUNCTIONS = frozenset({"find", "min", "max", "sort", "randperm", "randi", "lookup"})
FACTORISATIONS = frozenset({"svd", "eig", "eigh", "eigs", "qr", "null", "orth"})  # sign and order
MAX_CAUSE_SIZE = 200_000  # entries; bounds the time spent on finding a cause
DISTINCTIVENESS_SAMPLE_SIZE = 997  # entries; a prime, so that the stride avoids common periods
MIN_LABEL_COUNT = 10  # shorter vectors are relabellings of each other too often by chance


def get_tolerance(expected: np.ndarray) -> Tolerance:
    """Return the tracer's entry-by-entry tolerance for the type of `expected`."""
    return SINGLE_TOLERANCE if is_single_precision(expected) else DOUBLE_TOLERANCE


def are_arrays_equal(actual: np.ndarray, expected: np.ndarray) -> bool:
    """Return whether two arrays agree within the tracer's tolerance."""
    return are_close(actual, expected, get_tolerance(expected))


def get_entries(actual: TracedValue, expected: TracedValue) -> tuple[np.ndarray, np.ndarray]:
    """Return the data of both values in full, or both sampled if either is."""
    return get_common_entries(actual.snapshot, expected.snapshot)


def are_equal(actual: TracedValue, expected: TracedValue) -> bool:
    """Return whether two values have one shape, and agree within the tracer's tolerance."""
    if actual.shape != expected.shape:
        return False
    if not actual.shape:  # decide most scalars without any array operation
        left, right = complex(actual.data.flat[0]), complex(expected.data.flat[0])
        if abs(left - right) > SINGLE_RTOL * abs(right):
            return False
        if abs(left - right) <= RTOL * abs(right) < math.inf and actual.data.dtype.kind == "f":
            return True
    return are_arrays_equal(*get_entries(actual, expected))


def compute_error(actual: TracedValue, expected: TracedValue, min_scale: float = 0.0) -> float:
    """Return the largest difference over the larger of `min_scale` and Octave's largest entry."""
    if actual.shape != expected.shape:
        return math.inf
    return compute_relative_error(*get_entries(actual, expected), min_scale=min_scale)


def is_integer_valued(value: TracedValue) -> bool:
    """Return whether every entry of `value` is an integer, whatever its type."""
    return value.data.dtype.kind in "biu" or bool(np.all(value.data == np.round(value.data)))


def is_distinctive(value: TracedValue) -> bool:
    """Return whether `value` is unlikely to equal another by chance, as 0 or all ones may."""
    return are_entries_distinctive(value.data)


def are_entries_distinctive(array: np.ndarray) -> bool:
    """Return whether `array` has several different entries, or one that is not a round number."""
    data = array.ravel()[:: max(1, array.size // DISTINCTIVENESS_SAMPLE_SIZE)]
    if data.size > 3 and np.unique(data).size > 2:
        return True
    finite = data[np.isfinite(data)] * 1.0
    return bool(np.any(np.abs(np.round(finite, 3) - finite) > ULP_NOISE * np.abs(finite)))


def is_index(expected: TracedValue) -> bool:
    """Return whether `expected` holds integers from a function that returns indices."""
    terms = expected.origin.statement.terms
    return is_integer_valued(expected) and not INDEX_FUNCTIONS.isdisjoint(terms)


def is_factor(value: TracedValue) -> bool:
    """Return whether `value` is one of the several results of a matrix factorisation."""
    statement = value.statement
    return len(statement.writes) > 1 and not FACTORISATIONS.isdisjoint(statement.terms)


def is_unchanged(value: TracedValue) -> bool:
    """Return whether `value` equals the previous value of its variable, which it read."""
    return any(before.name == value.name and are_equal(value, before) for before in value.inputs)


def is_proportional(actual: TracedValue, expected: TracedValue) -> bool:
    """Return whether the array `actual` is a multiple of `expected`."""
    if actual.shape != expected.shape:
        return False
    left, right = (entries * 1.0 for entries in get_entries(actual, expected))
    return are_arrays_equal(left, right * np.vdot(right, left) / np.vdot(right, right))


def is_zero_based(actual: TracedValue, expected: TracedValue) -> bool:
    """Return whether `actual` is the integers of `expected` minus 1, and not a constant array."""
    if actual.shape != expected.shape or actual.data.dtype == bool:
        return False
    left, right = get_entries(actual, expected)
    if not (is_integer_valued(expected) and are_equivalent(left, right, Equivalence.INDEX_BASE)):
        return False
    return bool(not left.ndim or np.ptp(left) > 0)


def has_transposed_shape(actual: TracedValue, expected: TracedValue) -> bool:
    """Return whether the two shapes differ, and are each other's reverse."""
    return actual.shape != expected.shape == actual.shape[::-1]


def is_transposed(actual: TracedValue, expected: TracedValue) -> bool:
    """Return whether `actual` is the transpose of a non-square `expected`."""
    return has_transposed_shape(actual, expected) and are_equivalent(
        actual.data, expected.data, Equivalence.TRANSPOSE, get_tolerance(expected.data)
    )


def is_permuted(actual: TracedValue, expected: TracedValue) -> bool:
    """Return whether the two hold the same entries. Of samples, only a transpose is detected."""
    if math.prod(actual.shape) != math.prod(expected.shape) or not actual.shape:
        return False
    tolerance = get_tolerance(expected.data)
    return are_equivalent(actual.data, expected.data, Equivalence.PERMUTATION, tolerance)


def is_relabelled(actual: TracedValue, expected: TracedValue) -> bool:
    """Return whether two vectors relabel the same classes, or reorder the same indices."""
    if actual.shape != expected.shape or len(actual.shape) != 1:
        return False
    if actual.data.size < MIN_LABEL_COUNT or not all(map(is_integer_valued, (actual, expected))):
        return False
    left, right = (entries * 1.0 for entries in get_entries(actual, expected))
    if np.unique(left).size == left.size:
        return are_equivalent(left + 1, right, Equivalence.PERMUTATION)
    return np.unique(left).size == np.unique(right).size == np.unique(left + 1j * right).size


def is_complement(actual: TracedValue, expected: TracedValue) -> bool:
    """Return whether one has 1 wherever the other has 0, and the reverse."""
    if actual.shape != expected.shape:
        return False
    left, right = get_entries(actual, expected)
    return bool(np.all((left == 0) & (right == 1) | (left == 1) & (right == 0)))


def is_prefix(actual: TracedValue, expected: TracedValue) -> bool:
    """Return whether either vector is a prefix, of at least 3 entries, of the other."""
    if len(actual.shape) != 1 or len(expected.shape) != 1:
        return False
    length = min(actual.data.size, expected.data.size)
    return length > 2 and are_arrays_equal(actual.data[:length], expected.data[:length])


def find_cause(actual: TracedValue, expected: TracedValue) -> Diagnostic | None:
    """Return a common mistake that reproduces `actual` from `expected`, if there is one."""
    return find_common_cause([_find_causes(actual, expected)])


def _find_causes(actual: TracedValue, expected: TracedValue) -> list[Cause]:
    values = actual, expected
    if any(v.data.shape != v.shape or v.data.size > MAX_CAUSE_SIZE for v in values):
        return []
    left, right = (v.data.reshape(v.shape if len(v.shape) > 1 else (-1, 1)) for v in values)
    if left.shape != right.shape:
        return list(find_shape_causes(left, right))
    sizes = {length for value in walk_backward([expected]) for length in value.shape}
    causes = find_value_causes(left, right, sizes)
    if not actual.shape:
        return [cause for cause in causes if _is_plausible_for_scalar(cause, *values, sizes)]
    if np.all(right == right.flat[0]):  # a constant array holds no indices
        return [cause for cause in causes if cause.code not in ("one-lower", "one-higher")]
    return causes


def _is_plausible_for_scalar(
    cause: Cause, actual: TracedValue, expected: TracedValue, sizes: set[int]
) -> bool:
    """Reject the causes that fit any two counts: a difference of 1, or an arbitrary factor."""
    if is_integer_valued(actual) and is_integer_valued(expected):
        return cause.code == "one-lower" and is_index(expected)
    if cause.code != "constant-factor":
        return True
    ratio = abs(actual.data.item() / expected.data.item())
    common_factors = {k * n**power for n in {1, 10, *sizes} for k in (1, 2, 4) for power in (1, 2)}
    return round(max(ratio, 1 / ratio)) in common_factors


def _get_probe_entries(value: TracedValue) -> list[complex]:
    """Return three entries of `value`, which are the same whether or not it is sampled."""
    data = value.data
    sample = sample_entries(data) if data.shape == value.shape and data.ndim else data
    return [complex(sample.flat[index]) for index in (0, sample.size // 2, -1)]


class ValueIndex:
    """The values of one run, indexed by shape and three entries for lookup by equality."""

    def __init__(self, values: Iterable[TracedValue]) -> None:
        self.by_shape: dict[tuple[int, ...], list[TracedValue]] = defaultdict(list)
        for value in values:
            self.by_shape[value.shape].append(value)
        self._probes = {
            shape: np.array([_get_probe_entries(value) for value in group])
            for shape, group in self.by_shape.items()
        }
        self._cache: dict[TracedValue, list[TracedValue]] = {}

    def find_equal(self, value: TracedValue) -> list[TracedValue]:
        """Return the indexed values that equal `value`, in order of creation."""
        if value not in self._cache:
            self._cache[value] = [
                other
                for other in self._find_candidates(value)
                if (are_equal(other, value) if value.is_octave else are_equal(value, other))
            ]
        return self._cache[value]

    def _find_candidates(self, value: TracedValue) -> list[TracedValue]:
        if not (group := self.by_shape.get(value.shape)):
            return []
        with np.errstate(all="ignore"):
            differences = np.abs(self._probes[value.shape] - _get_probe_entries(value))
        is_excluded = (differences > SINGLE_RTOL * compute_max_abs(value.data)).any(axis=1)
        return [group[index] for index in np.flatnonzero(~is_excluded)]
