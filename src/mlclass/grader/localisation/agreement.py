"""Rate each value of a learner's trace by how well the reference accounts for it.

Values are compared by their numbers alone, so names, loops, helpers and layouts do not matter. A
value without a counterpart is not thereby wrong: it inherits the rating of any value that is
computed from it. So a partial sum is confirmed by its total.

Invariant: only numbers that would not match by chance confirm a value. An integer or a constant
array passes no rating to its inputs, of which it may have read only the size.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from enum import IntEnum
from typing import NamedTuple

import numpy as np

from mlclass._core.comparison.equivalences import EQUIVALENCES, Equivalence
from mlclass._core.source.statements import Statement
from mlclass._core.tracer.graph import Trace, TracedValue

# Allows for an epsilon inside log. Among 2,000 entries, a number matches by chance once in 500.
ENTRY_RTOL = 2e-6
SCALED_RTOL = 1e-10  # tighter, since each of some 50 factors is another chance of a match
MIN_DISTINCTIVE_SIZE = 3  # of an array of integers
# A statement with one of these terms builds a mask or a counter, which the reference may not need.
CONSTRUCTORS = frozenset({"zeros", "ones", "eye", "identity", "arange", "range", "diag"})


class Agreement(IntEnum):
    CONFIRMED = 0  # the reference computes it, or a value that is computed from it
    PLAUSIBLE = 1  # a constant, or the reference's numbers selected, rearranged or scaled
    UNKNOWN = 2


class Rating(NamedTuple):
    own: Agreement
    of_inputs: Agreement = Agreement.UNKNOWN


class ValueSet:
    """The `arrays` of a run, for look-up as wholes within `rtol`, or entry by entry."""

    def __init__(self, arrays: Iterable[np.ndarray], rtol: float = ENTRY_RTOL) -> None:
        self.rtol = rtol
        layouts = defaultdict(list)
        entries = [np.array([np.inf])]  # so that a search always ends at an entry
        for array in map(to_real, arrays):
            entries.append(select_fractions(array))
            for layout in list_layouts(array):
                layouts[layout.shape].append(layout.ravel())
        self.layouts = {shape: np.array(rows) for shape, rows in layouts.items()}
        self.entries = np.unique(np.concatenate(entries))

    def has_array(self, array: np.ndarray) -> bool:
        """Return whether `array` is one of the arrays, in any layout."""
        if (rows := self.layouts.get(array.shape)) is None:
            return False
        errors = np.abs(rows - array.ravel()).max(axis=1)
        return bool(np.any(errors <= self.rtol * np.abs(array).max()))

    def has_entries(self, entries: np.ndarray, rtol: float = ENTRY_RTOL) -> bool:
        """Return whether there are `entries`, and each is within `rtol` of some array's."""
        margins = rtol * np.abs(entries)
        nearest = self.entries[np.searchsorted(self.entries, entries - margins)]
        return bool(entries.size and np.all(nearest <= entries + margins))


def to_real(array: np.ndarray) -> np.ndarray:
    """Return `array` as float64, without any imaginary part."""
    return np.asarray(np.real(array), float)


def select_fractions(array: np.ndarray) -> np.ndarray:
    """Return the finite entries of `array` that are not integers, as a 1-D array."""
    return array[np.isfinite(array) & (array != np.round(array))]


def list_layouts(array: np.ndarray) -> list[np.ndarray]:
    """Return `array` with and without zeros for the bias; a matrix transposed and unrolled too."""
    if array.ndim != 2:
        return [array, insert_zero_bias(array)] if array.ndim else [array]
    padded = insert_zero_bias(array)
    return [array, array.T, array.ravel(), array.T.ravel(), padded, padded.T]


def insert_zero_bias(array: np.ndarray) -> np.ndarray:
    """Return `array` with a first entry, or a first column, of zeros."""
    return np.concatenate([np.zeros_like(array[..., :1]), array], axis=-1)


def is_constant(array: np.ndarray) -> bool:
    """Return whether every entry of `array` is the same integer."""
    return bool(np.all(array == np.round(array.flat[0])))


def find_previous_version(value: TracedValue) -> TracedValue | None:
    """Return the value that `value` updates: an input with its name and shape."""
    key = value.name, value.shape, value.call
    return next((v for v in value.inputs if (v.name, v.shape, v.call) == key), None)


def find_nested_writers(value: TracedValue) -> list[Statement]:
    """Return the statements inside loops or branches that assign the variable of `value`."""
    return [s for s in value.call.statements.values() if value.name in s.modifies and s.blocks]


def is_written_in_place(value: TracedValue) -> bool:
    """Return whether the statement of `value` assigns to a part of it, or is `+=` or the like."""
    target = value.statement.code.partition("=")[0].strip()
    return find_previous_version(value) is not None and target != value.name


def is_selection(value: TracedValue, source: TracedValue) -> bool:
    """Return whether `value` has fractions, and `source` has them all."""
    fractions = select_fractions(to_real(value.data))
    return bool(fractions.size and np.isin(fractions, source.data).all())


class ValueRater:
    """Rates values against the `reference` run, whose inputs are `arguments`.

    `factors` are those that a learner may apply at another step than the reference does.
    """

    def __init__(self, reference: ValueSet, arguments: ValueSet, factors: Iterable[float]) -> None:
        self.reference, self.arguments, self.factors = reference, arguments, list(factors)

    def rate_trace(self, trace: Trace) -> dict[TracedValue, Agreement]:
        """Return the agreement of each value of `trace`."""
        agreements: dict[TracedValue, Agreement] = {}
        inherited: dict[TracedValue, Agreement] = defaultdict(lambda: Agreement.UNKNOWN)
        for value in reversed(trace.values):
            rating = self.rate_value(value)
            agreements[value] = min(rating.own, inherited[value])
            if is_constant(value.data):
                continue
            for source in value.inputs:
                passed = min(rating.of_inputs, inherited[value])
                if rating.own and source is find_previous_version(value):
                    passed = inherited[value]  # only the entries that changed were rated
                if value.data.size >= source.data.size or not is_selection(value, source):
                    inherited[source] = min(inherited[source], passed)
        return agreements

    def rate_value(self, value: TracedValue) -> Rating:
        """Return the rating of `value` by its own numbers."""
        data = to_real(value.data)
        if value.is_text or not (value.inputs or value.is_argument):
            return Rating(Agreement.PLAUSIBLE)
        if value.is_argument and not value.call.caller:
            return Rating(Agreement.CONFIRMED)
        if not np.isfinite(data).all():
            # A right search may meet a ratio of 0 / 0, and discard it.
            is_discardable = value.statement.loop and not data.ndim
            return Rating(Agreement.PLAUSIBLE if is_discardable else Agreement.UNKNOWN)
        previous = find_previous_version(value)
        fractions = select_fractions(data)
        if not fractions.size:
            return self.rate_integers(value, previous)
        if self.reference.has_array(data):
            return self.rate_match(fractions, Agreement.CONFIRMED)
        if previous:
            fractions = select_fractions(data[data != previous.data])
        if not fractions.size:  # a constant is written into it, or it is unchanged
            is_unchanged = previous and np.array_equal(data, previous.data)
            return Rating(Agreement.PLAUSIBLE if is_unchanged else Agreement.UNKNOWN)
        if self.reference.has_entries(fractions):
            return self.rate_match(fractions, Agreement.PLAUSIBLE)
        return self.rate_variants(data, fractions)

    def rate_match(self, fractions: np.ndarray, own: Agreement) -> Rating:
        """Return `own`, and confirm the inputs unless `fractions` are copied from the arguments."""
        is_copied = self.arguments.has_entries(fractions)
        return Rating(own, Agreement.UNKNOWN if is_copied else Agreement.CONFIRMED)

    def rate_variants(self, data: np.ndarray, fractions: np.ndarray) -> Rating:
        """Return the rating of `data` if only a sum or a factor separates it from a match."""
        axes = [None, *range(data.ndim)] if data.ndim > 1 else [None] * data.ndim
        sums = [select_fractions(np.ravel(data.sum(axis))) for axis in axes]
        if any(map(self.reference.has_entries, sums)):
            return Rating(Agreement.PLAUSIBLE, Agreement.PLAUSIBLE)
        scaled = (entries * factor for entries in (fractions, *sums) for factor in self.factors)
        if any(self.reference.has_entries(entries, SCALED_RTOL) for entries in scaled):
            return Rating(Agreement.PLAUSIBLE, Agreement.PLAUSIBLE)
        return Rating(Agreement.UNKNOWN)

    def rate_integers(self, value: TracedValue, previous: TracedValue | None) -> Rating:
        """Rate `value`: a size, index, mask or labels, which may update `previous`."""
        data = to_real(value.data)
        if is_constant(data):
            erases_numbers = previous and is_written_in_place(value) and np.ptp(previous.data * 1.0)
            return Rating(Agreement.UNKNOWN if erases_numbers else Agreement.PLAUSIBLE)
        one_based, _ = EQUIVALENCES[Equivalence.INDEX_BASE](data, data)
        if data.size >= MIN_DISTINCTIVE_SIZE and any(
            map(self.reference.has_array, (data, one_based))
        ):
            return Rating(Agreement.PLAUSIBLE, Agreement.PLAUSIBLE)
        is_auxiliary = previous or not CONSTRUCTORS.isdisjoint(value.statement.terms)
        is_labels = any(
            set(data.flat) <= set(source.data.flat) and not select_fractions(source.data * 1.0).size
            for source in value.inputs
        )
        return Rating(Agreement.PLAUSIBLE if is_auxiliary or is_labels else Agreement.UNKNOWN)


def list_factors(scales: Iterable[float]) -> Iterator[float]:
    """Yield ±1, ±2 and ±1/2, each times every product of the powers -1, 0 and 1 of `scales`."""
    products = {1.0, 2.0, 0.5}
    for scale in filter(None, scales):
        products = {product * scale**power for product in products for power in (-1, 0, 1)}
    for product in sorted(products):
        yield from (product, -product)
