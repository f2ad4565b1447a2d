"""Find the earlier write, or the alias, from which an array has the entries that differ."""

import re
from collections.abc import Iterator

import numpy as np

from mlclass._core.comparison.tolerance import find_mismatches
from mlclass._core.source.statements import Statement
from mlclass._core.tracer import equivalence
from mlclass._core.tracer.anchors import Anchors
from mlclass._core.tracer.equivalence import are_equal
from mlclass._core.tracer.graph import TracedValue


def find_faulty_write(anchors: Anchors, actual: TracedValue, expected: TracedValue) -> TracedValue:
    """Return the earliest version of the array `actual` that wrote an entry that still differs."""
    if actual.shape != expected.shape or not actual.shape or actual.data.shape != actual.shape:
        return actual
    if actual.condition:  # which decided the entries that it left, too
        return actual
    left, right = equivalence.get_entries(actual, expected)
    if left.shape != actual.shape:
        return actual
    is_different = find_mismatches(left, right, equivalence.get_tolerance(right))
    version = writer = actual
    while previous := _find_previous_version(version):
        is_inherited = is_different & (previous.data == version.data)
        is_partial = version.source or "[" in version.statement.code.partition("=")[0]
        if not is_inherited.any() or (anchors.find_equal(previous) and not is_partial):
            return version
        if np.any(is_different & ~is_inherited):
            writer = version
        if anchors.is_anchor(previous) and (previous.data.any() or version.source):
            return writer  # it was right until then
        version, is_different = previous, is_inherited
    # Entries that are still 0 were missed by an update, unless Octave's are another constant.
    is_constant = is_different.sum() > 1 and np.all(right[is_different] == right[is_different][0])
    return version if version.data.any() or is_constant else writer


def overwrites_difference(user: TracedValue, actual: TracedValue, expected: TracedValue) -> bool:
    """Return whether the statement of `user` fills in the zeros in which its array was wrong.

    `actual` is that array before the statement, and `expected` Octave's counterpart.
    """
    shapes = {user.data.shape, actual.data.shape, expected.data.shape}
    if user.name != actual.name or not user.shape or shapes != {user.shape}:
        return False
    target, _, formula = user.statement.code.partition("] =")
    if not (formula and target.startswith(user.name)) or re.search(
        rf"\b{user.variable}\b", formula
    ):
        return False
    is_wrong = find_mismatches(actual.data, expected.data, equivalence.get_tolerance(expected.data))
    return not actual.data[is_wrong].any() and bool(user.data[is_wrong].all())


def find_alias(anchors: Anchors, actual: TracedValue, expected: TracedValue) -> Statement | None:
    """Return a statement such as `b = a`, if `actual` differs since one name changed the other."""
    originals = [expected, *(v for user in anchors.walk_unmatched(expected) for v in user.inputs)]
    for value in actual, *(v for user in anchors.walk_unmatched(actual) for v in user.inputs):
        statement = value.statement
        if not value.shape or value.variable in statement.modifies or value.destination:
            continue
        earlier = [v for v in value.call.values if v.name == value.name and v.index < value.index]
        is_overwritten = earlier and any(are_equal(earlier[-1], v) for v in originals)
        is_variable = not (value.is_argument or value.is_returned)
        if is_overwritten and is_variable and (binding := _find_binding(value)):
            return binding
    return None


def find_narrow_allocation(actual: TracedValue, expected: TracedValue) -> Statement | None:
    """Return where the array `actual` was made, if its dtype dropped a part of what was written."""
    if actual.source or not actual.shape or actual.shape != expected.shape:
        return None
    left, right = equivalence.get_entries(actual, expected)
    lost_fractions = left.dtype.kind in "iu" and np.array_equal(left, np.trunc(right.real))
    is_complex = right.imag.any() and any(operand.data.imag.any() for operand in actual.inputs)
    takes_real_part = not actual.statement.terms.isdisjoint({"abs", "imag", "real"})
    if not (lost_fractions or (is_complex and np.isrealobj(left) and not takes_real_part)):
        return None
    if not re.match(rf"{re.escape(actual.name)}\[[^=]*=", actual.statement.code):
        return None
    while previous := actual.source or next(_list_same_named_inputs(actual), None):
        actual = previous
    return actual.statement


def _list_same_named_inputs(value: TracedValue) -> Iterator[TracedValue]:
    return (operand for operand in value.inputs if operand.name == value.name)


def _find_binding(value: TracedValue) -> Statement | None:
    """Return the latest step that bound the variable of `value` to the one that was modified."""
    for statement, _ in value.call.steps[value.step_index :: -1]:
        for name in value.statement.modifies:
            names = "|".join(map(re.escape, (name, value.variable)))
            match = re.search(rf"\b({names})\s*=\s*({names})\b(?![.]copy)", statement.code)
            if match and match[1] != match[2]:
                return statement
    return None


def _find_previous_version(value: TracedValue) -> TracedValue | None:
    """Return the array that the statement of `value` updated in place, or that it copies."""
    if value.source:
        return value.source if value.source.data.shape == value.data.shape else None
    same = (v for v in _list_same_named_inputs(value) if v.data.shape == value.data.shape)
    return next(same, None)
