"""Conventions: the ways in which a correct port's value may differ from Octave's.

A convention exempts one value. The values that depend on it are compared as any others are.
"""

import re
from collections.abc import Iterator

import numpy as np

from mlclass._core.comparison.tolerance import Scale, Tolerance, are_close
from mlclass._core.source.statements import Statement
from mlclass._core.tracer import equivalence
from mlclass._core.tracer.anchors import Anchors, have_same_operations
from mlclass._core.tracer.equivalence import are_equal, is_distinctive, is_factor, is_integer_valued
from mlclass._core.tracer.graph import TracedValue, find_history, walk_values
from mlclass._core.tracer.loops import (
    are_counters,
    are_equal_so_far,
    count_iterations,
    get_increment,
)
from mlclass._core.tracer.outputs import Channel, OutputSeries, are_entries_equal, find_run
from mlclass._core.tracer.printed_text import is_printed_as_count

RETURNS_INDICES = re.compile(
    r"\b((nan)?arg(min|max|sort|where)|idx(min|max)|(flat)?nonzero|searchsorted|permutation"
    r"|unravel_index|find_peaks|index)\(|\bwhere\([^,]*\)"
)
SHIFTED_INDEX = re.compile(r"\barg(min|max)\([^()]*\) *\+ *1\b")
OFFSET = re.compile(r"[-+] *1\b")
PERCENT_FORMAT = re.compile(r"%\}")  # Python's format type, which multiplies by 100
PERCENT_SIGN = re.compile(r"%%|\} ?%|['\"] ?%['\"]|percent", re.IGNORECASE)
DECIMAL_COUNT = re.compile(
    r"round\((?:.*, *)?(?:decimals *= *)?(?P<rounded>\d\d?)\)|[%:]\d*(?:\.(?P<formatted>\d\d?))?f"
)
PRINTF_DECIMALS = 6  # of "%f"

type Pair = tuple[TracedValue, TracedValue]  # Python's, then Octave's


def find_output_convention(actual: OutputSeries, expected: OutputSeries) -> str | None:
    """Return the code of the convention by which two unequal outputs are the same result."""
    if actual.first.is_text or expected.first.is_text:
        return None
    python, octave = actual.first.origin, expected.first.origin
    if actual.is_variable or expected.is_variable:  # nothing shows it, so its layout is free
        if _may_be_same_factor(python, octave):
            return "factorisation"
        if is_padded(python, octave):
            return "padding"
        if _is_mask_of(python, octave):
            return "mask"
    if actual.channel == Channel.RESULT and _is_diagonal_of(python, octave):
        return "diagonal"
    if actual.size != expected.size or actual.is_sampled or expected.is_sampled:
        return None
    left, right = actual.layouts[0], expected.layouts[0]
    is_data = actual.channel in (Channel.PLOT, Channel.FILE)  # whose reader expects Octave's base
    may_be_index = not (is_data or is_printed_as_count(expected.statement, expected.slot))
    if may_be_index and are_entries_equal(left + 1.0, right) and _is_index(actual):
        return "zero-based-index"
    if _is_percentage(actual, expected) or _is_percentage(expected, actual):
        return "percentage"
    if _is_rounded_for_display(actual, expected):
        return "rounded"
    return None


def is_exempt_input(anchors: Anchors, inputs: Pair, users: Pair) -> bool:
    """Return whether `inputs` differ by a convention that is not the cause of `users` differing."""
    actual, expected = inputs
    if any(v.is_missing and v.variable in (users[0].variable, users[1].variable) for v in inputs):
        return True  # an array that is yet to grow
    if are_equal(actual, expected) or actual.is_text or expected.is_text:
        return False
    if equivalence.is_zero_based(actual, expected) and _is_used_as_index(actual, *users):
        return not _is_compared_with_one_based(anchors, actual, users[0])
    if _is_shifted_counter(actual, expected) or _marks_zeros_as_missing(actual, expected):
        return True
    if _has_moved_factor(inputs, users):
        return True
    if actual.shape != expected.shape and _is_other_storage(inputs, users):
        return True
    if _has_other_signs(actual, expected) and any(map(is_factor, _walk_same_signs(actual))):
        return not _has_other_signs(*users)
    if _is_rescaled_factor(actual, expected):
        return not _has_other_column_scales(*users)
    if equivalence.is_permuted(actual, expected):
        # A sum is the same in any order, so a scalar is evidence only if every user agrees.
        arrays_only = not all(map(anchors.is_anchor, actual.users))
        return anchors.has_agreeing_dependent(actual, arrays_only)
    if actual.data.size != expected.data.size and have_same_operations(*users):
        return False  # nothing in the statement allows for another size
    return _is_unobserved_form(anchors, actual, expected)


def _has_moved_factor(inputs: Pair, users: Pair) -> bool:
    """Return whether one of `inputs` has a scalar factor that the other's user applies instead."""
    if inputs[0].shape != inputs[1].shape or not is_distinctive(inputs[1]):
        return False
    for (scaled, unscaled), user in (inputs, users[1]), (inputs[::-1], users[0]):
        left, right = equivalence.get_entries(scaled, unscaled)
        keys = {v.key for v in scaled.inputs} - {v.key for v in unscaled.inputs}
        factors = (v.data * 1.0 for v in user.inputs if v.key in keys and not v.shape)
        if any(equivalence.are_arrays_equal(left, right * x**p) for x in factors for p in (1, -1)):
            return True
    return False


def _marks_zeros_as_missing(actual: TracedValue, expected: TracedValue) -> bool:
    """Return whether Python's table is Octave's with NaN for each 0, as pandas has missing data."""
    if len(actual.shape) != 2 or actual.shape != expected.shape or actual.inputs:
        return False
    left, right = equivalence.get_entries(actual, expected)
    return equivalence.are_arrays_equal(left, np.where(right == 0, np.nan, right))


def _is_shifted_counter(actual: TracedValue, expected: TracedValue) -> bool:
    """Return whether Python's loop counts subscripts, and Octave's other values as often."""
    if not (actual.statement.is_loop and expected.statement.is_loop):
        return False
    counters = find_history(actual), find_history(expected)
    if not (are_counters(counters[0]) and actual.is_subscript):
        return False
    if not are_counters(counters[1]) or len({*map(get_increment, counters)}) > 1:
        return len(counters[0]) == len(counters[1])
    is_equally_long = count_iterations(counters[0]) == count_iterations(counters[1])
    return is_equally_long and not equivalence.is_zero_based(actual, expected)


def _is_unobserved_form(anchors: Anchors, actual: TracedValue, expected: TracedValue) -> bool:
    """Return whether `actual` has another shape or labelling, and a value that uses it agrees."""
    inputs = actual, expected
    # Some users would not reveal these mistakes.
    if equivalence.has_transposed_shape(actual, expected) or equivalence.is_complement(*inputs):
        return False
    if actual.shape != expected.shape and equivalence.is_prefix(*inputs) and is_distinctive(actual):
        return False
    is_other_form = actual.shape != expected.shape or equivalence.is_relabelled(actual, expected)
    return is_other_form and anchors.has_agreeing_dependent(actual, counterpart=expected)


def is_padded(actual: TracedValue, expected: TracedValue) -> bool:
    """Return whether `actual` is `expected` after an unused entry 0 along some of its axes."""
    if len(actual.shape) != len(expected.shape) or actual.data.shape != actual.shape:
        return False
    offsets = [left - right for left, right in zip(actual.shape, expected.shape, strict=True)]
    if not (any(offsets) and set(offsets) <= {0, 1}):
        return False
    used = actual.data[tuple(slice(offset, None) for offset in offsets)]
    has_empty_padding = np.count_nonzero(used) == np.count_nonzero(actual.data)
    return bool(has_empty_padding) and equivalence.are_arrays_equal(used, expected.data)


def _is_diagonal_of(vector: TracedValue, matrix: TracedValue) -> bool:
    """Return whether `matrix` has `vector` on its diagonal, and only zeros elsewhere."""
    if len(vector.shape) != 1 or matrix.shape != vector.shape * 2:
        return False
    return equivalence.are_arrays_equal(np.diag(vector.data), matrix.data)


def _is_mask_of(actual: TracedValue, expected: TracedValue) -> bool:
    """Return whether `actual` is true exactly at the indices that Octave's `find` returned."""
    indices = np.flatnonzero(actual.data.ravel("F")) + 1
    return actual.data.dtype == bool and np.array_equal(indices, expected.data.ravel())


def _is_index(output: OutputSeries) -> bool:
    """Return whether Python's `output` comes from a function of indices, or is used as an index."""

    def get_integer_inputs(value: TracedValue) -> list[TracedValue]:
        subscripts = () if value.source else value.statement.index_names
        inputs = (v for v in value.inputs if is_integer_valued(v) and v.name not in subscripts)
        # Only the calls in a loop's first iterations are recorded.
        return [*inputs, find_history(value)[0]] if is_copy(value) else []

    def is_copy(value: TracedValue) -> bool:
        return bool(value.source) or value.statement.terms.isdisjoint({"size", "sum", "/", "*"})

    for value in walk_values([output.first], get_integer_inputs):
        if SHIFTED_INDEX.search(value.statement.code):
            return False  # the port has converted it to Octave's base
        is_count = not value.statement.terms.isdisjoint({"size", "sum"})
        if value.is_subscript or (RETURNS_INDICES.search(value.statement.code) and not is_count):
            return True
    # The counter of a loop that prints results only numbers the lines.
    is_series = len(output.values) > 1 and np.ptp(np.diff(output.layouts[0] * 1.0)) == 0
    shown = (v for v in output.first.call.values if v.statement is output.statement)
    return bool(is_series) and any(v.is_printed and not is_integer_valued(v) for v in shown)


def _is_percentage(fraction: OutputSeries, percentage: OutputSeries) -> bool:
    """Return whether `percentage` is 100 times `fraction`, and the code marks it as that."""
    if not are_entries_equal(fraction.layouts[0] * 100.0, percentage.layouts[0]):
        return False
    if PERCENT_FORMAT.search(fraction.statement.code):
        return True
    if np.any(np.abs(fraction.layouts[0]) > 1):  # it is a percentage already
        return False
    return [bool(PERCENT_SIGN.search(o.statement.code)) for o in (fraction, percentage)] == [0, 1]


def _is_rounded_for_display(actual: OutputSeries, expected: OutputSeries) -> bool:
    """Return whether Python prints Octave's numbers, after rounding them to some decimals."""
    if actual.channel != Channel.PRINT:
        return False
    matches = DECIMAL_COUNT.finditer(actual.first.origin.statement.code)
    counts = {int(match["rounded"] or match["formatted"] or PRINTF_DECIMALS) for match in matches}
    left, right = actual.layouts[0], expected.layouts[0] * 1.0
    if actual.resolution and "%d" in actual.statement.code:  # in a title, which is recorded as text
        return are_entries_equal(left, np.trunc(right))
    return any(are_entries_equal(left, np.round(right, count)) for count in counts - {0})


def _is_used_as_index(value: TracedValue, user: TracedValue, counterpart: TracedValue) -> bool:
    origin = value.origin.statement
    if origin.is_loop and not value.origin.shape and not _is_evenly_spaced(value.origin):
        return False  # as lambda is, in `for lambda_ in (0, 1, 100)`
    if value.name in user.statement.index_names:
        return True
    if user.is_printed and (origin.is_loop or RETURNS_INDICES.search(origin.code)):
        return True
    if origin.is_loop:
        # The header is at fault only if the body has Octave's offsets, and nothing relies on it.
        offsets = [len(OFFSET.findall(v.statement.code)) for v in (user, counterpart)]
        return offsets[0] != offsets[1] or is_counted_from_zero(value, user.statement)
    if not value.shape:
        return value.is_subscript and value not in user.inputs
    are_labels = user.is_optimised or value.depends_on_optimiser or "==" in user.statement.terms
    return are_labels or _is_subscript_in_callee(value)


def _is_evenly_spaced(counter: TracedValue) -> bool:
    """Return whether the first values of a loop's variable are, or it is used as a subscript."""
    first = [value.data.real * 1.0 for value in find_history(counter)[:3] if not value.shape]
    return counter.is_subscript or len(first) < 3 or first[1] - first[0] == first[2] - first[1]


def is_counted_from_zero(counter: TracedValue, excluded: Statement) -> bool:
    """Return whether the loop of `counter` indexes with it, or adds 1 to it outside `excluded`."""
    body = (s for s in counter.call.iterations if counter.origin.statement in s.blocks)
    is_shifted = re.compile(rf"\b{re.escape(counter.name)} *\+ *1\b").search
    return any(
        counter.name in statement.index_names
        or (statement is not excluded and is_shifted(statement.code))
        for statement in body
    )


def _is_compared_with_one_based(anchors: Anchors, labels: TracedValue, user: TracedValue) -> bool:
    """Return whether `user` tests the zero-based `labels` against labels that equal Octave's."""
    statement = user.statement
    if not labels.shape or "==" not in statement.terms or OFFSET.search(statement.code):
        return False
    others = [v for v in user.inputs if v.shape == labels.shape and v.origin is not labels.origin]
    return bool(others) and all(is_integer_valued(v) and anchors.is_anchor(v) for v in others)


def _is_subscript_in_callee(value: TracedValue) -> bool:
    """Return whether `value`, or a copy that a function was passed, is used as a subscript."""
    copies = walk_values([value.origin], lambda v: [user for user in v.users if user.source is v])
    return any(v.name in user.statement.index_names for v in copies for user in v.users)


def _is_other_storage(inputs: Pair, users: Pair) -> bool:
    """Return whether two arrays of different shapes give their `users` the same entries."""
    if is_padded(*inputs) or _is_mask_of(*inputs):
        return True
    (small, _), (large, user) = sorted(
        zip(inputs, users, strict=True), key=lambda p: p[0].data.size
    )
    if not large.data.any() or (not small.data.any() and not is_distinctive(large)):
        is_preallocated = small.variable in (users[0].variable, users[1].variable)
        return is_preallocated and not _differ_only_in_size(inputs, users)
    if large.variable in user.statement.modifies and are_equal_so_far(*inputs):
        return not _differ_only_in_size(inputs, users)  # one is preallocated, and the other grows
    if large.data.ndim == 2 and equivalence.are_arrays_equal(np.diag(large.data), small.data):
        return True
    is_subscripted = re.search(rf"\b{re.escape(large.variable)}[(\[]", user.statement.code)
    if not (is_subscripted and is_distinctive(small) and large.data.ndim == small.data.ndim == 1):
        return False
    return find_run(small.data, large.data) is not None


def _differ_only_in_size(inputs: Pair, users: Pair) -> bool:
    """Return whether `users` have the shapes of their `inputs`, and agree where they overlap."""
    if any(v.shape != user.data.shape for v, user in zip(inputs, users, strict=True)):
        return False
    if len(inputs[0].shape) != len(inputs[1].shape):
        return False
    overlap = tuple(map(slice, np.minimum(inputs[0].shape, inputs[1].shape)))
    return equivalence.are_arrays_equal(*(user.data[overlap] for user in users))


def _has_other_signs(actual: TracedValue, expected: TracedValue) -> bool:
    if actual.shape != expected.shape:
        return False
    return equivalence.are_arrays_equal(
        *(np.abs(entries * 1.0) for entries in equivalence.get_entries(actual, expected))
    )


def _is_rescaled_factor(actual: TracedValue, expected: TracedValue) -> bool:
    """Return whether two matrices hold the same eigenvectors, normalised differently."""
    if len(actual.shape) != 2 or not _has_other_column_scales(actual, expected):
        return False
    return any("eig" in v.statement.terms for v in filter(is_factor, _walk_same_signs(actual)))


def _has_other_column_scales(actual: TracedValue, expected: TracedValue) -> bool:
    if actual.shape != expected.shape or not actual.shape:
        return False
    left, right = (np.abs(entries * 1.0) for entries in equivalence.get_entries(actual, expected))
    tolerance = Tolerance(equivalence.RTOL, scale=Scale.ARRAY)
    return are_close(left / left.max(axis=0), right / right.max(axis=0), tolerance)


def _walk_same_signs(value: TracedValue) -> Iterator[TracedValue]:
    """Yield `value` and the arrays from which it may have inherited its signs."""
    return walk_values([value], lambda v: [operand for operand in v.inputs if operand.shape])


def _may_be_same_factor(actual: TracedValue, expected: TracedValue) -> bool:
    """Return whether two factorisations had equal inputs, and their factors may be equivalent."""
    if not (is_factor(actual) and is_factor(expected)):
        return False
    arrays = [value for value in actual.inputs if value.shape]
    if not all(any(are_equal(a, e) for e in expected.inputs) for a in arrays):
        return False
    if actual.shape != expected.shape:
        return True
    left, right = (np.sort(np.abs(a), axis=None) for a in equivalence.get_entries(actual, expected))
    # A factorisation is accurate relative to the norm of the matrix, not to each entry.
    tolerance = Tolerance(equivalence.get_tolerance(right).rtol, scale=Scale.ARRAY)
    return are_close(left, right, tolerance)
