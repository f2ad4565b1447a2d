"""Align the inputs of an aligned pair, so that localisation can step backward through both runs."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import product

import numpy as np

from mlclass._core.comparison.arrays import compute_max_abs
from mlclass._core.tracer import equivalence
from mlclass._core.tracer.anchors import Anchors, compute_term_similarity, have_same_operations
from mlclass._core.tracer.assignment import assign_pairs
from mlclass._core.tracer.branches import find_untaken_branches
from mlclass._core.tracer.equivalence import (
    are_equal,
    is_distinctive,
    is_integer_valued,
    is_transposed,
    is_unchanged,
)
from mlclass._core.tracer.events import MAX_ITERATIONS
from mlclass._core.tracer.graph import TracedValue, ValuePair, walk_backward, walk_values
from mlclass._core.tracer.outputs import are_values_equal

MIN_SIMILARITY = 0.7  # to pair two values of different names
MIN_OPERAND_SIMILARITY = 0.5  # the same, for direct inputs of an aligned pair
MIN_TERM_SIMILARITY = 0.5  # for two statements to count as translations of each other
MAX_LENGTH_DIFFERENCE = 2  # along an axis, between arrays that a wrong range could explain
MAX_SETTING_RATIO = 1000  # between two constants of other names that may be one setting


@dataclass(frozen=True)
class InputAlignment:
    """The nearest aligned ancestors of two values, and Python's `unpaired` steps in between."""

    pairs: list[ValuePair]  # in Python's order
    unpaired: list[TracedValue]


def align_inputs(anchors: Anchors, actual: TracedValue, expected: TracedValue) -> InputAlignment:
    """Pair the ancestors of `actual` with those of `expected`, stopping at each pair or anchor."""
    candidates, own = (_find_nearest_ancestors(anchors, value) for value in (expected, actual))
    names = {(value.key, value.shape) for value in own}
    matched = {other for value in own for other in anchors.find_equal(value)}
    unused = [v for v in candidates if not (v in matched or (v.key, v.shape) in names)]
    operands = _assign_operands(anchors, actual, expected, unused)
    unfinished = _find_unfinished_sources(anchors, actual, expected)
    pairs: dict[TracedValue, TracedValue] = {}
    coincidences: set[TracedValue] = set()
    entries: set[TracedValue] = set()  # of Octave's vectors

    def visit(value: TracedValue) -> list[TracedValue]:
        if is_distinctive(value) and value.key == expected.key and are_equal(value, expected):
            return []  # it is the right result, which `actual` then alters
        if value in unfinished:
            pairs[value] = unfinished[value]
            return []
        if anchors.find_vectors(value) and not anchors.find_same_named(value):
            entries.add(value)
            return []
        same_named, equal = _find_matches(anchors, value, candidates, ValuePair(actual, expected))
        if same_named and not equal and _is_update_of(value, same_named[0]):
            return value.inputs
        counterpart = _select_counterpart(
            anchors, value, same_named, equal, _select_in_order(anchors, value, unused, candidates)
        )
        if counterpart and _is_coincidence(anchors, value, counterpart):
            coincidences.add(value)
            return value.inputs
        if counterpart := counterpart or operands.get(value):
            pairs[value] = counterpart
        return [] if counterpart or anchors.is_anchor(value) else value.inputs

    visited = list(walk_values(actual.inputs, visit))
    unpaired = [
        value
        for value in visited
        if value in coincidences
        or not (value in pairs or value in entries or anchors.find_equal(value))
    ]
    ordered = sorted(pairs, key=lambda value: value.index)
    return InputAlignment([ValuePair(value, pairs[value]) for value in ordered], unpaired)


def are_compatible(anchors: Anchors, actual: TracedValue, expected: TracedValue) -> bool:
    """Return whether two values of one name are meant to be the same quantity."""
    if actual.shape in (expected.shape, expected.shape[::-1]):
        return True
    if actual.is_argument and expected.is_argument and actual.shape[:1] == expected.shape[:1]:
        return actual.call.key == expected.call.key or len(actual.shape) == len(expected.shape)
    if actual.is_printed or actual.is_repeated != expected.is_repeated:
        return False  # such as one row against all the rows
    if len(actual.shape) == len(expected.shape):
        lengths = zip(actual.shape, expected.shape, strict=True)
        if all(abs(left - right) <= MAX_LENGTH_DIFFERENCE for left, right in lengths):
            return True
    inputs = anchors.get_derivation(actual).anchors
    return bool(
        compute_term_similarity(actual, expected) >= MIN_TERM_SIMILARITY
        or equivalence.is_prefix(actual, expected)
        or (inputs and inputs == anchors.get_derivation(expected).anchors)
        or equivalence.find_cause(actual, expected)
    )


def _find_most_similar(
    anchors: Anchors, actual: TracedValue, candidates: Iterable[TracedValue]
) -> TracedValue | None:
    """Return the most similar of `candidates` in the shape of `actual`, if it is similar enough."""
    scores = {
        v: anchors.compute_similarity(actual, v)
        for v in candidates
        if v.shape == actual.shape and not _are_unrelated(anchors, actual, v)
    }
    best = max(scores, key=scores.__getitem__, default=None)
    return best if best and scores[best] >= MIN_SIMILARITY else None


def _are_unrelated(anchors: Anchors, actual: TracedValue, expected: TracedValue) -> bool:
    """Return whether two values cannot correspond, however similar their derivations are."""
    if is_distinctive(actual) and not is_distinctive(expected) and actual.is_subscript:
        return True
    if actual.key != expected.key and anchors.is_operand(actual):
        return True
    return anchors.are_other_variables(actual, expected)


def align_containers(actual: TracedValue, expected: TracedValue) -> ValuePair | None:
    """If one value is part of an array in the shape of the other, pair that array in its place."""
    if actual.shape == expected.shape:
        return None
    if whole := _find_container(actual, expected.shape):
        return ValuePair(whole, expected)
    whole = _find_container(expected, actual.shape)
    return ValuePair(actual, whole) if whole else None


def _find_container(part: TracedValue, shape: tuple[int, ...]) -> TracedValue | None:
    """Return the array of this `shape` from which the output `part` was selected, if any."""
    if not part.destination:
        return None
    ancestors = walk_values([part], lambda v: v.inputs if v.data.size == part.data.size else ())
    return next(
        (v for v in ancestors if v.shape == shape and np.isin(part.data, v.data).all()), None
    )


def realign_by_arguments(
    anchors: Anchors, actual: TracedValue, expected: TracedValue
) -> ValuePair | None:
    """Pair a result with that of the call, from the same line, that had the same arguments."""
    if not (actual.is_returned and expected.is_returned):
        return None

    def has_same_arguments(result: TracedValue) -> bool:
        others = result.call.arguments.values()
        return all(any(are_equal(a, e) for e in others) for a in actual.call.arguments.values())

    results = [
        value
        for value in anchors.octave_index.by_shape.get(expected.shape, ())
        if value.is_returned
        and (value.name, value.call.site) == (expected.name, expected.call.site)
        if has_same_arguments(value)
    ]
    return ValuePair(actual, results[0]) if results and expected not in results else None


def is_wrong_copy(anchors: Anchors, actual: TracedValue, expected: TracedValue) -> bool:
    """Return whether `actual` copies one variable, while another already had Octave's value.

    That variable must have Octave's name, or be unused.
    """
    vectors = anchors.find_vectors(actual.source) if actual.source else []
    if actual.is_printed and any(vector in expected.inputs for vector in vectors):
        return True  # it is another entry of the vector that Octave prints from
    key = (expected.source or expected).key
    if not (actual.source and is_distinctive(expected)) or actual.source.key == key:
        return False
    ancestors = set(walk_backward([actual]))
    return any(
        value.key == key or not (value.users or value.destination)
        for value in anchors.find_equal(expected)
        if value.call is actual.source.call and value.index < actual.index
        if value not in ancestors and value.name != actual.source.name and not value.is_returned
    )


def stops_short(anchors: Anchors, actual: TracedValue, expected: TracedValue) -> bool:
    """Return whether `actual` is the value that Octave goes on to transform into `expected`."""
    if actual.source or not is_distinctive(actual) or expected.statement.loop:
        return False
    return any(v.key == expected.key and v in expected.inputs for v in anchors.find_equal(actual))


def align_sources(anchors: Anchors, actual: TracedValue, expected: TracedValue) -> ValuePair | None:
    """Return the originals of which the two values are copies, to be compared in their place.

    Returns None if neither is a copy, or if the mistake is that the wrong value was copied.
    """
    expected_source = expected.source or _find_renamed_input(expected)
    if _is_wrong_result(actual, expected_source):
        return None
    if untransposed := _find_untransposed_input(actual, expected):
        return ValuePair(untransposed, expected)
    actual_source = actual.source or _find_copied_input(actual, expected)
    is_expected_copy = expected_source is not expected
    if actual_source is actual:
        is_followed = is_expected_copy and not expected.is_argument
        return ValuePair(actual, expected_source) if is_followed else None
    if _is_passed_constant(expected) and anchors.is_verified(actual_source):
        return None  # Octave passes a literal, and Python a variable that is right in itself
    if actual_source.key == expected_source.key:
        return ValuePair(actual_source, expected_source)
    if is_expected_copy and not actual.source:
        return ValuePair(actual_source, expected_source)
    if is_expected_copy and expected_source.is_returned != actual_source.is_returned:
        if expected_source.is_returned:  # step into the call on one side only
            return ValuePair(actual, expected_source)
        return ValuePair(actual_source, expected)
    if _is_other_quantity(anchors, actual_source) and not actual.is_returned:
        return None
    return ValuePair(actual_source, expected_source)


def _is_passed_constant(value: TracedValue) -> bool:
    """Exclude a number that an anonymous function has captured, which has no inputs either."""
    if not value.is_argument or value.inputs:
        return False
    return bool(value.shape) or f"{abs(value.data.item()):g}" in value.statement.terms


def _assign_operands(
    anchors: Anchors, actual: TracedValue, expected: TracedValue, unused: list[TracedValue]
) -> dict[TracedValue, TracedValue]:
    """Pair the direct inputs of two values that have neither an equal nor a same-named partner."""
    python = [v for v in actual.inputs if not any(are_equal(v, e) for e in expected.inputs)]
    octave = [value for value in expected.inputs if value in unused]
    # Two statements with the same operations, and one unmatched input each
    is_only_choice = len(python) == len(octave) == 1 and have_same_operations(actual, expected)

    def compute_gain(left: TracedValue, right: TracedValue) -> float:
        if left.shape != right.shape or not (left.inputs and right.inputs):
            return 0.0
        if _is_other_iteration(left, right) or left.is_text or right.is_text:
            return 0.0
        if _are_unrelated(anchors, left, right):
            return 0.0
        if _is_verified(anchors, left) or _is_verified(anchors, right):
            return 0.0
        similarity = anchors.compute_similarity(left, right)
        is_certain = is_only_choice and not (anchors.is_anchor(left) or anchors.is_anchor(right))
        return (1.0 if is_certain else similarity) - MIN_OPERAND_SIMILARITY

    return dict(assign_pairs(python, octave, compute_gain))


def _find_unfinished_sources(
    anchors: Anchors, actual: TracedValue, expected: TracedValue
) -> dict[TracedValue, TracedValue]:
    """Pair the arrays that two outputs select from, if Python's lacks Octave's last step."""
    python, octave = (
        [v for v in output.inputs if output.destination and np.isin(output.data, v.data).all()]
        for output in (actual, expected)
    )
    return {
        left: right
        for left, right in product(python, octave)
        if stops_short(anchors, left.origin, right.origin) and not anchors.is_anchor(right)
    }


def _find_matches(
    anchors: Anchors, value: TracedValue, candidates: list[TracedValue], users: ValuePair
) -> tuple[list[TracedValue], list[TracedValue]]:
    """Return the `candidates` that have the name of `value`, and those that equal it."""
    same_named = [other for other in candidates if other.key == value.key]
    if is_unchanged(value.origin) or (same_named and _is_same_iteration(value, same_named[0])):
        same_named = same_named[:1]
    elif same_named and _are_loop_operands(ValuePair(value, same_named[0]), *users):
        same_named = same_named[:1]  # an earlier iteration is equal if one loop ends early
    elif same_named and users.actual.is_printed and value.shape and not value.data.any():
        same_named = same_named[:1]  # its preallocation is equal if nothing fills it in
    equal = [other for other in same_named or candidates if other in anchors.find_equal(value)]
    return [v for v in same_named if _may_correspond(anchors, value, v, users.actual)], equal


def _may_correspond(
    anchors: Anchors, actual: TracedValue, expected: TracedValue, user: TracedValue
) -> bool:
    """Return whether two values of one name may be one quantity. `user` reads `actual`."""
    # It may read Octave's value too, under a name that differs only in underscores.
    siblings = (v for v in user.inputs if v.name != actual.name and v.key == actual.key)
    if any(expected in anchors.find_equal(sibling) for sibling in siblings):
        return False
    if _is_other_iteration(actual, expected) or _is_shadowed(anchors, actual, expected):
        return False
    # Octave's cost function may get it too, as it does `y == c` in one-vs-all.
    if actual.is_argument and actual.call.is_optimiser_callback and actual.shape:
        equal = anchors.find_equal(actual)
        if expected not in equal and any(other.key == actual.key for other in equal):
            return False
    return are_compatible(anchors, actual, expected)


def _is_shadowed(anchors: Anchors, actual: TracedValue, expected: TracedValue) -> bool:
    """Return whether `actual` is right in its own scope, and `expected` is another's local."""
    if actual.call.key != expected.call.key and actual.inputs and not actual.is_argument:
        equal = anchors.find_equal(actual)
        if any((v.key, v.call.key) == (actual.key, actual.call.key) for v in equal):
            return True
    is_passed = expected.is_argument and actual.shape[:1] == expected.shape[:1]
    is_local = expected.call not in anchors.script_calls and not is_passed
    is_global = actual.call in anchors.script_calls and actual.inputs and expected.inputs
    return bool(is_local and is_global) and _is_verified(anchors, actual)


def _are_loop_operands(pair: ValuePair, actual: TracedValue, expected: TracedValue) -> bool:
    """Return whether `actual` and `expected` directly read `pair`, after the loops that made it."""
    return all(
        operand in user.inputs and operand.statement.loop not in (None, *user.statement.blocks)
        for operand, user in zip(pair, (actual, expected), strict=True)
    )


def _select_in_order(
    anchors: Anchors, value: TracedValue, unused: list[TracedValue], candidates: list[TracedValue]
) -> list[TracedValue]:
    """Return `unused`, without what comes before a variable that comes before `value`."""
    earlier = {(v.key, v.shape) for v in anchors.walk_unmatched(value) if v.key != value.key}
    shared = (other for other in candidates if (other.key, other.shape) in earlier)
    excluded = {v for other in shared for v in anchors.walk_unmatched(other)}
    return [other for other in unused if other not in excluded]


def _is_verified(anchors: Anchors, value: TracedValue) -> bool:
    """Return whether `value` is right, and not just the state of another iteration."""
    return not value.statement.loop and anchors.is_verified(value)


def _is_coincidence(anchors: Anchors, actual: TracedValue, expected: TracedValue) -> bool:
    """Return whether two values of other names are equal by chance, as small integers may be."""
    if actual.key == expected.key or is_distinctive(actual) or not are_equal(actual, expected):
        return False
    if actual.source:
        is_result = actual.source.is_returned and bool(actual.shape)
        return is_result and _is_coincidence(anchors, actual.source, expected)
    if not actual.shape:
        is_size = "size" in actual.statement.terms
        return not is_size and any(
            (v.shape or is_distinctive(v)) and not anchors.find_equal(v) for v in actual.inputs
        )
    is_constant = np.all(actual.data == actual.data.flat[0])
    is_computed = any(operand.shape == actual.shape for operand in actual.inputs)
    is_other_formula = compute_term_similarity(actual, expected) < MIN_TERM_SIMILARITY
    return bool(is_constant and is_computed and is_other_formula)


def _is_other_iteration(actual: TracedValue, expected: TracedValue) -> bool:
    """Return whether a loop variable is set against a value of another iteration, or of none."""
    is_counter = [value.statement.is_loop for value in (actual, expected)]
    is_one_line_loop = len(expected.statement.writes) > 1  # which shows only its last iteration
    is_same_iteration = actual.iteration == expected.iteration and not is_one_line_loop
    is_same_depth = len(actual.statement.blocks) == len(expected.statement.blocks)
    is_same_loop = is_same_depth or actual.key == expected.key
    return any(is_counter) and not (all(is_counter) and is_same_iteration and is_same_loop)


def _find_renamed_input(value: TracedValue) -> TracedValue:
    """Return an equal input with the same key and another name, or else `value`.

    The input of a text file need only be equal to the digits that were written.
    """
    if np.any(value.uncertainty):
        return next((v for v in value.inputs if are_values_equal(v, value)), value)
    renamed = (v for v in value.inputs if v.key == value.key and v.name != value.name)
    return next((v for v in renamed if are_equal(v, value)), value)


def _is_wrong_result(actual: TracedValue, expected: TracedValue) -> bool:
    """Return whether `actual` copies one result of a call, and another is close to `expected`."""
    source = actual.source
    if not (source and source.is_returned and source.shape != expected.shape):
        return False
    return any(
        equivalence.compute_error(result, expected) <= equivalence.MAX_COMPARABLE_ERROR
        for result in source.call.results
        if "." not in result.name
    )


def _find_untransposed_input(actual: TracedValue, expected: TracedValue) -> TracedValue | None:
    """Return the input that `actual` only transposes, if that input already differed."""

    def is_transpose(value: TracedValue) -> bool:
        return len(value.shape) == 2 and np.array_equal(value.data.T, actual.data)

    original = next((v for v in actual.inputs if v.key == expected.key and is_transpose(v)), None)
    if not original or are_equal(original, expected) or is_transposed(actual, expected):
        return None
    return original


def _find_copied_input(actual: TracedValue, expected: TracedValue) -> TracedValue:
    """Return the input copied by `theta = result.x` or `log("theta", theta)`, or else `actual`."""
    if is_unchanged(expected):
        return actual
    is_update = actual.name in actual.statement.modifies
    operands = actual.inputs
    if actual.is_printed:  # a plotted grid is recorded as the vector that it was made from
        operands = [*operands, *(v for operand in operands for v in operand.inputs)]
    inputs = (v for v in operands if v.is_optimised or (v.key == expected.key and not is_update))
    return next((v for v in inputs if are_equal(v, actual)), actual)


def _is_other_quantity(anchors: Anchors, value: TracedValue) -> bool:
    """Return whether `value` is right, and not just a state left by a loop or a branch."""
    if not anchors.is_verified(value):
        return False
    if not (value.shape or value.origin.inputs or anchors.is_anchor(value)):
        return False  # a setting such as lambda has no effect on some of the values that read it
    return not (value.statement.loop or find_untaken_branches(value).statements)


def _find_nearest_ancestors(anchors: Anchors, value: TracedValue) -> list[TracedValue]:
    return list(walk_values(value.inputs, lambda v: () if anchors.is_anchor(v) else v.inputs))


def _select_counterpart(
    anchors: Anchors,
    value: TracedValue,
    same_named: list[TracedValue],
    equal: list[TracedValue],
    unused: list[TracedValue],
) -> TracedValue | None:
    if not same_named and not any(_is_same_step(value, other) for other in equal):
        equal = [other for other in unused if _is_same_step(value, other)] or equal
    return next(iter(equal or same_named), None) or _select_renamed(anchors, value, unused)


def _select_renamed(
    anchors: Anchors, value: TracedValue, unused: list[TracedValue]
) -> TracedValue | None:
    """Return the only value in `unused` with the role of `value`, or the most similar one."""
    unused = [other for other in unused if not _is_given(other)]
    if value.is_argument:
        if any(other.key == value.key for other in anchors.find_equal(value)):
            return None
        candidates = [v for v in unused if v.is_argument and v.shape == value.shape]
    elif _is_grid_point(value):
        candidates = list(filter(_is_grid_point, unused))
    elif value.statement.is_loop and "range" in value.statement.terms and not value.shape:
        candidates = [
            v for v in unused if v.statement.is_loop and not _is_other_iteration(value, v)
        ]
    elif _is_verified(anchors, value):
        return None
    elif value.inputs:
        return _find_most_similar(anchors, value, unused)
    else:
        candidates = _find_constants(anchors, value, unused)
    return candidates[0] if len(candidates) == 1 else None


def _find_constants(
    anchors: Anchors, value: TracedValue, unused: list[TracedValue]
) -> list[TracedValue]:
    """Return the constants in `unused` of which the constant `value` may be a wrong copy."""
    if value.shape and anchors.find_equal(value):
        return []
    literals = (v for v in unused if not (v.inputs or _is_other_iteration(value, v)))
    constants = (v for v in literals if v.shape == value.shape and not _are_far_apart(value, v))
    return [v for v in constants if not anchors.is_anchor(v) and v.is_text == value.is_text]


def _are_far_apart(actual: TracedValue, expected: TracedValue) -> bool:
    """Return whether one is a count and the other a small fraction, such as a learning rate."""
    small, large = sorted((actual, expected), key=lambda value: compute_max_abs(value.data))
    is_small = MAX_SETTING_RATIO * compute_max_abs(small.data) < compute_max_abs(large.data)
    return is_small and is_integer_valued(large) and not is_integer_valued(small)


def _is_given(value: TracedValue) -> bool:
    """Return whether `value` is an argument of the outermost call, which both runs share."""
    return value.is_argument and not value.call.index


def _is_grid_point(value: TracedValue) -> bool:
    return value.statement.is_loop and not is_integer_valued(value)


def _is_same_step(actual: TracedValue, expected: TracedValue) -> bool:
    """Return whether similar statements produced the two, in the same iteration of two loops."""
    is_similar = compute_term_similarity(actual, expected) >= MIN_TERM_SIMILARITY
    return is_similar and _is_same_iteration(actual, expected)


def _is_same_iteration(actual: TracedValue, expected: TracedValue) -> bool:
    """Return whether two values of one shape are from the same recorded iteration of two loops."""
    if actual.statement.is_loop or actual.is_argument or expected.is_argument:
        return False
    return (
        min(actual.iteration_count, expected.iteration_count) > 1
        and actual.iteration == expected.iteration < MAX_ITERATIONS
        and actual.shape == expected.shape
    )


def _is_update_of(actual: TracedValue, expected: TracedValue) -> bool:
    """Return whether `actual` updates a value equal to `expected`, in a step that Octave merges."""
    is_entry_write = f"{actual.name}[" in actual.statement.code.partition("=")[0]

    def get_inputs(value: TracedValue) -> list[TracedValue]:
        is_temporary = is_distinctive(expected) and value.call is actual.call
        return value.inputs if value.key == actual.key or is_temporary else []

    return any(
        v.key == expected.key and (is_entry_write or is_distinctive(v)) and are_equal(v, expected)
        for v in walk_values(actual.inputs, get_inputs)
    )
