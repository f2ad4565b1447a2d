"""Rank the suspects, when several Python statements correspond to one of Octave's.

A step is cleared if a subexpression of Octave's statement has its value, or that of a later step.
The rest are ranked by the evidence in WEIGHTS. Of two with equal evidence, the later comes first.
"""

from functools import partial
from typing import NamedTuple

import numpy as np

from mlclass._core.comparison.tolerance import find_mismatches
from mlclass._core.source.statements import Statement, compute_dice_similarity
from mlclass._core.tracer import equivalence, loops
from mlclass._core.tracer.anchors import Anchors, get_variable_keys
from mlclass._core.tracer.assignment import assign_pairs
from mlclass._core.tracer.equivalence import are_equal
from mlclass._core.tracer.graph import Operand, TracedValue, ValuePair, find_history, walk_backward
from mlclass._core.tracer.input_alignment import MAX_LENGTH_DIFFERENCE
from mlclass._core.tracer.outputs import find_run

# The terms that mark a Python statement as suspect if Octave's derivation lacks them
OPERATIONS = frozenset({
    "+", "-", "*", "/", "^", "<", ">", "==", "!=", "exp", "log", "sqrt", "abs", "min", "max",
    "sin", "cos", "tan", "log2", "log10", "median", "floor", "ceil", "round", "//", "ones", "zeros",
})  # fmt: skip
SUMMING_TERMS = frozenset({"sum", "mean", "*"})  # which a loop may translate with +=
RANGE_FUNCTIONS = frozenset({"arange", "linspace", "range"})
INDEXING_LITERALS = frozenset({"0", "1", "2"})  # too common in subscripts to be suspect
MIN_OPERAND_SIMILARITY = 0.35  # for a step and a subexpression of one shape to correspond
# The weight of each kind of evidence against a step, tuned on mistakes injected into public ports
WEIGHTS = frozendict(
    broadcast=8,  # it broadcasts a column and a 1-D array to a square
    foreign_input=4,  # it reads a correct value that Octave's formula does not depend on
    foreign_length=4,
    operand=3,  # it is the first that differs from a subexpression of its own
    foreign_term=2.5,
    missing_input=1.5,  # it reads an array in the shape of an input that Python never reads
    last=1,
    container=-4,  # it only collects, or iterates over, the entries of earlier steps
    agreeing_user=-4,  # a value computed from it is right
)


class Suspect(NamedTuple):
    """A `statement` that may be at fault. `operands` are its value and Octave's subexpression."""

    statement: Statement
    score: float
    operands: ValuePair | None


def rank_suspects(
    anchors: Anchors, last: TracedValue, expected: TracedValue, steps: list[TracedValue]
) -> list[Suspect]:
    """Return one Suspect for each statement of `steps` and `last`, the likeliest first.

    `steps` are Python's values without a counterpart, from which `last` computes `expected`.
    """
    statements = {value.statement for value in walk_backward([expected])}
    operands = [o for o in anchors.octave.operands if o.value.statement in statements]
    equal, remaining = _clear_steps(anchors, steps, operands)
    counters = [v for v in last.inputs if v.statement.is_loop and v not in remaining]
    variables = list(anchors.walk_unmatched(expected))[1:] if operands else []
    operands += [Operand(value, value.statement.terms) for value in variables if not value.source]
    first = _find_differing_operand(anchors, remaining, operands, equal)
    formula = _Formula(anchors, expected, operands, [last, *steps])
    final_step = _find_last_step(anchors, last, expected)

    def build_suspect(step: TracedValue) -> Suspect:
        is_first = bool(first and first.actual is step)
        evidence = {
            "broadcast": step.statement.absolute_line in step.call.broadcasts,
            "foreign_input": formula.has_foreign_input(step),
            "missing_input": formula.may_lack_input(step),
            "foreign_length": formula.has_foreign_length(step),
            "foreign_term": formula.has_foreign_term(step),
            "operand": is_first,
            "last": step is last,
            "container": step is last
            and (_only_collects(last, expected, remaining) or _only_iterates(last, remaining)),
            "agreeing_user": step is not last and any(map(formula.is_evidence, step.users)),
        }
        score = sum(WEIGHTS[kind] for kind, is_present in evidence.items() if is_present)
        statement = final_step if step is last else step.statement
        if step.condition and formula.is_vectorised and _has_right_marks(step, expected):
            statement = step.condition
        return Suspect(statement, score, first if is_first else None)

    suspects = (
        build_suspect(v)
        for v in (last, *remaining[::-1])
        if v is last or not (v.source or v.is_missing)
    )
    headers = map(build_suspect, filter(formula.has_foreign_length, counters))
    best: dict[Statement, Suspect] = {}
    for suspect in sorted([*suspects, *headers], key=lambda suspect: -suspect.score):
        best.setdefault(suspect.statement, suspect)
    return list(best.values())


def _clear_steps(
    anchors: Anchors, steps: list[TracedValue], operands: list[Operand]
) -> tuple[list[TracedValue], list[TracedValue]]:
    """Return the `steps` that equal one of `operands`, and in order those that may be wrong."""
    equal = [s for s in steps if any(_is_same_operand(s, o.value) for o in operands)]
    cleared = set(walk_backward(filter(equivalence.is_distinctive, equal))).union(equal)
    cleared.update(step for step in steps if not step.shape and anchors.is_verified(step))
    return equal, sorted((step for step in steps if step not in cleared), key=lambda v: v.index)


def _collect_terms(expected: TracedValue, region: list[TracedValue]) -> set[str]:
    """Return the terms of the statements of `region`, and of the anonymous functions they call."""
    names = {name for value in region for name in value.statement.reads}
    is_guarded = loops.is_guarded_in_loop(expected)  # then the whole loop contributed to it
    others = (
        s
        for s in expected.call.iterations
        if (is_guarded and s.loop) or ("@" in s.code and names.intersection(s.writes))
    )
    return {term for s in (*(value.statement for value in region), *others) for term in s.terms}


class _Formula:
    """What Octave computes `expected` from, beyond the anchors, and what a step adds to that."""

    def __init__(
        self,
        anchors: Anchors,
        expected: TracedValue,
        operands: list[Operand],
        steps: list[TracedValue],
    ) -> None:
        self.anchors, self.has_wrong_shape = anchors, steps[0].shape != expected.shape
        region = list(anchors.walk_unmatched(expected))
        inputs = {operand for value in region for operand in value.inputs}
        self.terms = _collect_terms(expected, region)
        self.is_vectorised = not any(map(loops.is_guarded_in_loop, region))
        values = *region, *inputs, *(operand.value for operand in operands)
        self.lengths = {length for value in values for length in value.shape}
        counters = (c for value in region for c in loops.find_loop_counters(value))
        self.lengths.update(map(loops.count_iterations, counters))
        self.ancestors = set(walk_backward([expected]))
        read = (operand for step in steps for operand in step.inputs)
        used = {copy for operand in read for copy in (operand, operand.origin)}
        self.unused = [
            value
            for value in inputs
            if anchors.is_anchor(value) and used.isdisjoint(anchors.find_equal(value))
        ]

    def is_evidence(self, user: TracedValue) -> bool:
        """Return whether `user` is right, and depends on all that its statement reads."""
        is_sole_result = len(user.statement.writes) == 1 and user.name in user.statement.writes
        if user.statement.is_loop or not is_sole_result:  # a loop takes one entry at a time
            return False
        return equivalence.is_distinctive(user) and self.anchors.is_anchor(user)

    def has_foreign_input(self, step: TracedValue) -> bool:
        """Return whether `step` reads another quantity, in the shape of an input that is unused."""
        return any(
            operand.shape == value.shape and self.ancestors.isdisjoint(equal)
            for operand in step.inputs
            if not operand.statement.is_loop and (equal := self.anchors.find_equal(operand))
            for value in self.unused
        )

    def may_lack_input(self, step: TracedValue) -> bool:
        """Return whether `step` reads a matched array in the shape of an input that is unused."""
        shapes = {value.shape for value in self.unused if value.shape}
        return any(v.shape in shapes and self.anchors.find_equal(v) for v in step.inputs)

    def has_foreign_length(self, step: TracedValue) -> bool:
        """Return whether `step` is a range or a loop, with 1 or 2 more or fewer entries."""
        is_range = bool(step.statement.terms & RANGE_FUNCTIONS)
        if step.statement.is_loop and is_range and loops.are_counters(find_history(step)):
            lengths = {loops.count_iterations(find_history(step))}
        elif self.has_wrong_shape or is_range:
            lengths = set(step.shape).difference(*(operand.shape for operand in step.inputs))
        else:
            return False
        return any(
            abs(length - other) <= MAX_LENGTH_DIFFERENCE
            for length in lengths - self.lengths
            for other in self.lengths
        )

    def has_foreign_term(self, step: TracedValue) -> bool:
        """Return whether `step` has an operation or a literal that Octave's formula lacks."""
        statement = step.statement
        if step.is_argument:  # its statement is the call, which does more than pass it
            return False
        if not step.inputs and step.users and all(user.condition for user in step.users):
            return False  # such as the start of a search for a minimum
        literals = {term for term in statement.terms if term[0].isdigit()} - INDEXING_LITERALS
        foreign = (statement.terms & OPERATIONS | literals) - self.terms
        if statement.loop and step.variable in statement.reads and self.terms & SUMMING_TERMS:
            foreign -= {"+"}
        return bool(foreign) and not statement.is_loop


def _has_right_marks(step: TracedValue, expected: TracedValue) -> bool:
    """Return False if `step` is the array that differs, and has an entry that Octave's lacks."""
    is_result = step.shape and step.shape == expected.shape
    return not is_result or bool(np.isin(step.data, expected.data).all())


def _only_collects(last: TracedValue, expected: TracedValue, steps: list[TracedValue]) -> bool:
    """Return whether `last` holds all of one of `steps`, and their order is not the mistake."""
    if any(v.name == last.name and v in steps and are_equal(v, last) for v in last.inputs):
        return True  # as `J += penalty` does when lambda is 0
    if last.shape != expected.shape or not last.shape or equivalence.is_permuted(last, expected):
        return False
    parts = (v for v in last.inputs if v in steps and v.data.size < last.data.size)
    return any(equivalence.is_distinctive(v) and np.isin(v.data, last.data).all() for v in parts)


def _only_iterates(last: TracedValue, steps: list[TracedValue]) -> bool:
    """Return whether `last` is the variable of a loop over the whole of one of `steps`."""
    header = last.statement.code.rstrip(": ")
    return last.statement.is_loop and any(header.endswith(f" in {step.name}") for step in steps)


def _find_differing_operand(
    anchors: Anchors, steps: list[TracedValue], operands: list[Operand], equal: list[TracedValue]
) -> ValuePair | None:
    """Return the first of `steps` that corresponds to one of `operands` that Python lacks."""
    unmatched = [
        operand
        for operand in operands
        if not anchors.python_index.find_equal(operand.value)
        if not any(_is_same_operand(step, operand.value) for step in equal)
    ]
    candidates = [
        step
        for step in steps
        if not (anchors.is_intermediate(step) or step.is_argument or step.statement.is_loop)
    ]
    pairs = assign_pairs(candidates, unmatched, partial(_compute_gain, anchors))
    return next((ValuePair(step, operand.value) for step, operand in pairs), None)


def _is_same_operand(actual: TracedValue, expected: TracedValue) -> bool:
    relations = are_equal, equivalence.is_transposed, equivalence.is_zero_based
    if any(relation(actual, expected) for relation in relations):
        return True
    # One iteration of a loop computes a part of what Octave computes at once.
    is_part = actual.statement.loop and actual.data.size < expected.data.size
    if not (is_part and equivalence.is_distinctive(actual)):
        return False
    layouts = expected.data.ravel(), expected.data.ravel("F")
    return any(find_run(actual.data.ravel(), layout) is not None for layout in layouts)


def _compute_gain(anchors: Anchors, step: TracedValue, operand: Operand) -> float:
    """Return how far the two use the same inputs, operators and entries, less the threshold."""
    forms = {(v.shape, equivalence.is_integer_valued(v)) for v in (step, operand.value)}
    is_entry = step.statement.loop and forms == {((), False), (operand.value.shape[:1], False)}
    if len(forms) > 1 and not is_entry:  # one iteration may compute one entry of a vector
        return 0.0
    derivation = anchors.get_derivation(step)
    inputs = anchors.get_derivation(operand.value).anchors
    terms = operand.terms - get_variable_keys(operand.value.call)
    similarity = compute_dice_similarity(derivation.anchors, inputs) / 2
    similarity += compute_dice_similarity(derivation.terms, terms) / 2
    if len(forms) > 1:
        return similarity - MIN_OPERAND_SIMILARITY
    left, right = equivalence.get_entries(step, operand.value)
    is_equal = ~find_mismatches(left, right, equivalence.get_tolerance(right))
    return max(similarity, float(np.mean(is_equal & (right != 0)))) - MIN_OPERAND_SIMILARITY


def _find_last_step(anchors: Anchors, actual: TracedValue, expected: TracedValue) -> Statement:
    """Return the statement of `actual`, or of the unmatched result that it only stores."""
    stored = _find_stored_result(actual)
    if not stored or _find_stored_result(expected):
        return actual.statement
    is_matched = equivalence.is_distinctive(stored) and anchors.find_equal(stored)
    return actual.statement if is_matched else stored.statement


def _find_stored_result(value: TracedValue) -> TracedValue | None:
    """Return a call's result, if the statement of `value` only stores it in a slice."""
    results = [v for v in value.inputs if v.is_returned and v.call.site is value.statement]
    if len(results) != 1 or not any(v.name == value.name for v in value.inputs):
        return None
    return results[0].origin if np.isin(results[0].data, value.data).all() else None
