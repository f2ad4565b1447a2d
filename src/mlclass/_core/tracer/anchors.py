"""Anchors: the values that both runs have. Alignment and localisation are built on them."""

from collections.abc import Iterator
from functools import cache, cached_property
from itertools import filterfalse
from math import isclose
from typing import NamedTuple

from mlclass._core.comparison.arrays import compute_max_abs
from mlclass._core.source.statements import compute_dice_similarity, normalise_name
from mlclass._core.tracer.equivalence import (
    MAX_COMPARABLE_ERROR,
    RTOL,
    ValueIndex,
    are_equal,
    compute_error,
    is_distinctive,
    is_index,
    is_integer_valued,
    is_permuted,
    is_unchanged,
    is_zero_based,
)
from mlclass._core.tracer.events import MAX_ITERATIONS
from mlclass._core.tracer.graph import (
    Call,
    Trace,
    TracedValue,
    find_history,
    walk_forward,
    walk_values,
)

# Similarity is a weighted mean of shared inputs and shared terms. These are the inputs' weights.
INPUT_WEIGHT = 0.5
USED_ARRAY_INPUT_WEIGHT = 0.7  # for two arrays of one shape and kind that both scripts go on to use
MAX_UNPACKED_SIZE = 4  # a port may keep a vector this short in scalars, such as w and b for theta


class Derivation(NamedTuple):
    """How a value was computed: its nearest `anchors`, and the `terms` of the statements since."""

    anchors: set[TracedValue]  # each represented by its first Octave value
    terms: set[str]
    names: set[str]  # the keys of the variables on the way that are unmatched, and the functions


class Anchors:
    """Cached queries about the values that the `python` and `octave` traces have in common."""

    def __init__(self, python: Trace, octave: Trace) -> None:
        self.python, self.octave = python, octave
        self.python_index, self.octave_index = ValueIndex(python.values), ValueIndex(octave.values)
        self.python_values = find_script_values(python, octave)
        self.octave_values = find_script_values(octave, python)
        self.script_calls = {value.call for value in (*self.python_values, *self.octave_values)}
        self.is_intermediate = cache(is_intermediate)
        self.is_anchor = cache(self._is_anchor)
        self.is_verified = cache(self._is_verified)
        self._get_peak = cache(lambda value: compute_max_abs(value.data))
        self.get_derivation = cache(self._find_derivation)

    def find_equal(self, value: TracedValue) -> list[TracedValue]:
        """Return the other run's values that equal `value`."""
        return (self.python_index if value.is_octave else self.octave_index).find_equal(value)

    def _is_anchor(self, value: TracedValue) -> bool:
        """Return whether the other run has `value` too, and not by chance."""
        equal = self.find_equal(value)
        return any(other.key == value.key for other in equal) or bool(
            equal and is_distinctive(value)
        )

    def is_shared_result(self, value: TracedValue) -> bool:
        """Return whether the other run has `value`, or the same matrix in another order."""
        if not is_distinctive(value):
            return False
        is_matrix = len(value.shape) == 2
        return self.is_anchor(value) or (is_matrix and self.has_permutation(value))

    def has_permutation(self, value: TracedValue) -> bool:
        """Return whether the other run has the entries of the array `value` in another order."""
        index = self.python_index if value.is_octave else self.octave_index
        peak = self._get_peak(value)  # which is far cheaper to compare than the sorted entries
        return any(
            isclose(self._get_peak(other), peak, rel_tol=RTOL) and is_permuted(value, other)
            for other in index.by_shape.get(value.shape, ())
        )

    def is_operand(self, actual: TracedValue) -> bool:
        """Return whether `actual` equals a recorded subexpression of Octave's, not by chance."""
        operands = (operand.value for operand in self.octave.operands)
        return any(are_equal(actual, operand) for operand in operands) and is_distinctive(actual)

    def find_vectors(self, value: TracedValue) -> list[TracedValue]:
        """Return Octave's short vectors with the entry `value`, a scalar that Octave lacks."""
        if value.shape or value.is_octave or self.find_equal(value) or not is_distinctive(value):
            return []
        groups = (self.octave_index.by_shape.get((n,), ()) for n in range(2, MAX_UNPACKED_SIZE + 1))
        limit = RTOL * abs(value.data)
        return [v for group in groups for v in group if (abs(v.data - value.data) <= limit).any()]

    def _is_verified(self, value: TracedValue) -> bool:
        """Return whether `value` is right, so that a user that differs reads the wrong variable.

        It is an anchor, or else the other run has it or its index, and a dependent agrees too.
        """
        if self.is_anchor(value):
            return True
        others = () if value.is_octave else self.octave_index.by_shape.get(value.shape, ())
        indices = (other for other in others if is_zero_based(value, other) and is_index(other))
        return bool(self.find_equal(value) or any(indices)) and self.has_agreeing_dependent(value)

    @cached_property
    def shared_keys(self) -> set[str]:
        """The keys under which both runs have had one distinctive value."""
        values = (v for v in self.python.values if not (v.destination or v.is_returned))
        return {
            value.key
            for value in filter(is_distinctive, values)
            if any(other.key == value.key for other in self.find_equal(value))
        }

    def are_other_variables(self, actual: TracedValue, expected: TracedValue) -> bool:
        """Return whether each of two variables has a counterpart of its own name."""
        if actual.key == expected.key or self.shared_keys.isdisjoint((actual.key, expected.key)):
            return False
        return bool(self.find_same_named(actual) and self.find_same_named(expected))

    def walk_unmatched(self, value: TracedValue) -> Iterator[TracedValue]:
        """Yield `value` and its backward slice, as far as the anchors."""
        return walk_values([value], lambda v: filterfalse(self.is_anchor, v.inputs))

    def find_same_named(self, value: TracedValue) -> list[TracedValue]:
        """Return the other run's values of this name, in its script or in the same function."""
        calls = (self.python if value.is_octave else self.octave).calls
        others = [v for call in calls if call.key == value.call.key for v in call.values]
        if value.call in self.script_calls and not (others and value.call.arguments):
            others = self.python_values if value.is_octave else self.octave_values
        return [v for v in others if v.key == value.key and not v.statement.is_loop]

    def compute_similarity(self, actual: TracedValue, expected: TracedValue) -> float:
        """Return, from 0 to 1, how far two values derive from the same anchors in the same way."""
        if self.reads_other_data(actual, expected):
            return 0.0
        left, right = self.get_derivation(actual), self.get_derivation(expected)
        term_similarity = compute_dice_similarity(left.terms, right.terms)
        if not left.anchors & right.anchors:
            return term_similarity / 2
        if actual.is_printed == expected.is_printed and _use_same_method(actual, expected):
            term_similarity = 1.0
        weight = INPUT_WEIGHT
        are_used_arrays = actual.shape and actual.users and expected.users
        if are_used_arrays and is_integer_valued(actual) == is_integer_valued(expected):
            weight = USED_ARRAY_INPUT_WEIGHT
        input_similarity = compute_dice_similarity(left.anchors, right.anchors)
        return weight * input_similarity + (1 - weight) * term_similarity

    def reads_other_data(self, actual: TracedValue, expected: TracedValue) -> bool:
        """Return whether `actual` comes only from a file that is not behind `expected`."""
        left, right = self.get_derivation(actual), self.get_derivation(expected)
        shares_data = any(value.shape and is_distinctive(value) for value in left.anchors)
        return "load" in left.terms - right.terms and not shares_data

    def is_novel(self, later: TracedValue, value: TracedValue) -> bool:
        """Return whether `later` differs from everything that its run had up to `value`."""
        index = self.octave_index if later.is_octave else self.python_index
        is_repeat = any(other.index <= value.index for other in index.find_equal(later))
        return not (is_repeat or is_unchanged(later.origin))

    def has_agreeing_dependent(
        self, value: TracedValue, arrays_only: bool = False, counterpart: TracedValue | None = None
    ) -> bool:
        """Return whether a value computed from `value` agrees, which suggests a mere convention.

        `arrays_only` ignores scalar dependents. If the other run has `value` elsewhere, only the
        dependents of its `counterpart` count.
        """
        eligible = None
        if counterpart and self.find_equal(value):
            eligible = set(walk_forward(counterpart.users))

        def agrees(later: TracedValue) -> bool:
            if (arrays_only and not later.shape) or _is_in_long_loop(later):
                return False
            if is_integer_valued(later) and not is_distinctive(later):
                return False
            has_match = any(eligible is None or v in eligible for v in self.find_equal(later))
            return has_match and self.is_novel(later, value)

        dependents = walk_forward(value.users)
        if not is_distinctive(value):  # a setting may have no effect on a callee's first lines
            dependents = (v for v in dependents if v.call is value.call or v.is_returned)
        return any(map(agrees, dependents))

    def _find_derivation(self, value: TracedValue) -> Derivation:
        def is_boundary(ancestor: TracedValue) -> bool:
            return ancestor is not value and bool(self.find_equal(ancestor))

        derivation = Derivation(set(), set(), set())
        for ancestor in walk_values([value], lambda v: () if is_boundary(v) else v.inputs):
            if is_boundary(ancestor):
                derivation.anchors.add(next(iter(self.octave_index.find_equal(ancestor)), ancestor))
            else:
                derivation.terms.update(ancestor.statement.terms - get_variable_keys(ancestor.call))
            is_matched = any(other.key == ancestor.key for other in self.find_equal(ancestor))
            if not (is_matched or ancestor.is_printed or ancestor.is_returned):
                derivation.names.add(ancestor.key)
            if ancestor.is_returned:
                derivation.names.add(f"{ancestor.call.key}()")
        return derivation


def find_script_values(trace: Trace, other: Trace) -> list[TracedValue]:
    """Return the values of the script in `trace`, and of functions such as main() within it.

    A function with arguments is part of the script only if the `other` run has none of its name.
    """
    other_functions = {call.key for call in other.calls}
    script = trace.calls[:1]
    for call in trace.calls[1:]:
        if call.caller in script and _is_script_section(call, script[0], other_functions):
            script.append(call)
    values = [
        value
        for value in trace.values
        if value.call in script and not (value.is_returned or (value.is_argument and value.source))
    ]
    while trace.failure and values and values[-1].iteration_count > 1:  # an unfinished loop
        values.pop()
    return values


def is_intermediate(value: TracedValue) -> bool:
    """Return whether `value` only leads to its variable's next value, or is inside a long loop."""
    later = (v for v in value.call.values if v.name == value.name and v.index > value.index)
    successor = next((v for v in later if value.is_keyed or not v.is_keyed), None)
    if value.is_printed or successor is None:
        return False
    if value.iteration_count == MAX_ITERATIONS or not (value.users or is_distinctive(value)):
        return True

    def get_recent_inputs(user: TracedValue) -> list[TracedValue]:
        recent = (operand for operand in user.inputs if operand.index >= value.index)
        return [
            operand for operand in recent if operand is value or _is_read_by_name(operand, user)
        ]

    return value in walk_values([successor], get_recent_inputs)


def get_variable_keys(call: Call) -> set[str]:
    """Return the normalised names of the variables of `call`."""
    return set(map(normalise_name, call.variables))


def have_same_operations(left: TracedValue, right: TracedValue) -> bool:
    """Return whether the statements of two values have the same terms, apart from variables."""
    first, second = (v.statement.terms - get_variable_keys(v.call) for v in (left, right))
    return first == second


def compute_term_similarity(left: TracedValue, right: TracedValue) -> float:
    """Return, from 0 to 1, the overlap between the terms of two values' statements."""
    return compute_dice_similarity(left.statement.terms, right.statement.terms)


def _is_script_section(call: Call, script: Call, other_functions: set[str]) -> bool:
    if not call.site or call.site.writes:
        return False
    is_local_procedure = call.statements is script.statements and not call.results
    is_unique = call.key not in other_functions
    return not call.arguments or (is_local_procedure and is_unique)


def _is_read_by_name(value: TracedValue, user: TracedValue) -> bool:
    """Exclude the fields of an object, such as a logger, whose method `user` merely called."""
    _, dot, field = value.name.rpartition(".")
    return not dot or field.isdigit() or f".{field}" in user.statement.reads or bool(user.source)


def _is_in_long_loop(value: TracedValue) -> bool:
    """Return whether `value` belongs to one iteration, which may agree when later ones do not."""
    call = value.call
    if call.caller and call.site and call.caller.iterations.get(call.site) == MAX_ITERATIONS:
        return True
    return value.iteration_count == MAX_ITERATIONS and find_history(value)[-1] is not value


def _use_same_method(actual: TracedValue, expected: TracedValue) -> bool:
    """Return whether both come from functions of one name, or from optimisers."""
    if actual.source and expected.source and actual.source.call.key == expected.source.call.key:
        return True
    if actual.is_optimised and expected.is_optimised and actual.shape and "." not in actual.name:
        return True
    are_approximate = actual.depends_on_optimiser and expected.depends_on_optimiser
    return are_approximate and compute_error(actual, expected) <= MAX_COMPARABLE_ERROR
