"""Slice a learner's trace backward from a failure, and name the statement at which it begins.

The suspects are the statements of the slice that the reference does not confirm. The faulty one is
that of the first value for which nothing accounts. Three kinds of evidence override that order:
a column that is broadcast against a 1-D array; a value whose replacement by the reference's makes
the output right, which clears all that it does not depend on; and a loop whose every iteration is
right. An exception stays at its own line unless an earlier value is shown to depart.
"""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from mlclass._core.comparison.diagnostic import Diagnostic
from mlclass._core.comparison.equivalences import Equivalence, are_equivalent
from mlclass._core.comparison.formatting import format_array
from mlclass._core.comparison.tolerance import Scale, Tolerance, are_close
from mlclass._core.source.statements import Statement
from mlclass._core.tracer.graph import Call, Trace, TracedValue, find_history
from mlclass.grader.localisation.agreement import (
    ENTRY_RTOL,
    Agreement,
    ValueSet,
    find_nested_writers,
    is_constant,
    is_written_in_place,
    select_fractions,
    to_real,
)
from mlclass.grader.results import make_diagnostic

# What repair adds to the cost of an edit, by its statement. They order the search.
FAULTY_COST, UNKNOWN_COST, LOOP_COST, PLAUSIBLE_COST, INPUT_COST = 0.0, 0.5, 1.0, 1.5, 2.0
TOLERANCE = Tolerance(rtol=ENTRY_RTOL, scale=Scale.ARRAY)
SHOWN_DIGITS, SHOWN_ENTRIES = 6, 4


class Fault(NamedTuple):
    """The `statement` at which a failure begins, and the `evidence` for that."""

    statement: Statement
    evidence: Diagnostic | None = None
    costs: Mapping[Statement, float] = frozendict()  # of every suspect
    alternatives: Sequence[Statement] = ()  # later ones whose values are unaccounted for too


@dataclass(frozen=True)
class FaultLocator:
    """Locates failures in `trace`, a run on the same case as `reference`.

    Only a statement that `is_editable` is blamed. `find_replacement` is that of `Substitution`.
    """

    trace: Trace
    reference: Trace
    agreements: Mapping[TracedValue, Agreement]
    is_editable: Callable[[Statement], bool]
    find_replacement: Callable[[TracedValue, str, bool], np.ndarray | None]

    def locate_wrong_output(
        self, output: str, results: Sequence[TracedValue], expected: np.ndarray
    ) -> Fault | None:
        """Return the fault behind `results`, the values of `output`, which is not `expected`."""
        if len(results) > 1 and is_permutation(
            np.hstack([v.data.ravel() for v in results]), expected
        ):
            return Fault(results[0].statement, costs={results[0].statement: FAULTY_COST})
        roots = [root for result in results for root in self.find_producers(result, expected)]
        if not roots:
            return None
        values = self.slice_backward(roots)
        if fault := self.locate_broadcast(values, [root.statement for root in roots]):
            return fault._replace(costs=self.rank_statements(values, roots, fault.statement))
        evidence = None
        if departure := self.find_departure([v for v in values if v not in roots], output):
            root, evidence = departure
            roots, values = [root], self.slice_backward([root])
        unknown = [v for v in values if self.agreements[v] is Agreement.UNKNOWN and v not in roots]
        if unknown:
            fault = self.locate_unknown_value(unknown)
        elif evidence:
            fault = Fault(roots[0].statement)
        else:
            fault = self.locate_loop_or_condition(roots[0], expected)
        fault = self.locate_overwritten_value([*unknown, *roots][0]) or fault
        others = dict.fromkeys(v.statement for v in [*unknown, *roots])
        others.pop(fault.statement, None)
        costs = self.rank_statements(values, roots, fault.statement)
        return Fault(fault.statement, fault.evidence or evidence, costs, [*others])

    def locate_overwritten_value(self, user: TracedValue) -> Fault | None:
        """Return the fault if `user` comes after a loop that lost all but the last of its terms."""
        for value in () if user.statement.loop else filter(self.is_blameable, user.inputs):
            is_term = not value.is_argument and self.agreements[value] is not Agreement.CONFIRMED
            if is_term and not value.statement.keyword and is_overwritten(value):
                return Fault(value.statement, make_diagnostic("value-overwritten", name=value.name))
        return None

    def locate_unknown_value(self, unknown: Sequence[TracedValue]) -> Fault:
        """Return the fault at the first of the `unknown` values."""
        statement = self.find_responsible_statement(unknown[0])
        for value in unknown if self.reference.values else ():
            is_half_filled = value.shape and statement.loop and is_written_in_place(value)
            is_variable = not (value.is_argument or value.is_returned or is_half_filled)
            if value.statement is statement and is_variable:
                actual = describe_array(value.data)
                return Fault(
                    statement, make_diagnostic("value-unknown", name=value.name, actual=actual)
                )
        return Fault(statement)

    def locate_loop_or_condition(self, value: TracedValue, expected: np.ndarray) -> Fault:
        """Return the header by whose fault `value` is not `expected`, or else its statement."""
        if guard := find_blocking_condition(value):
            return Fault(guard, make_diagnostic("never-assigned", name=value.name))
        loops = [block for block in value.statement.blocks if block.is_loop]
        if loops and self.is_incomplete(value, expected):
            return Fault(loops[-1], make_diagnostic("loop-incomplete"))
        return Fault(value.statement)

    def locate_exception(self, call: Call) -> Fault:
        """Return the fault behind the exception that the last statement of `call` raised."""
        statement = call.steps[-1].statement
        operands = [v for name in statement.reads for v in call.variables.get(name, {}).values()]
        values = self.slice_backward(operands)
        if broadcast := self.locate_broadcast(values, [statement]):
            # It may be due to a calling convention that the grader only assumed.
            costs = self.rank_statements(values, [], broadcast.statement)
            return Fault(statement, broadcast.evidence, costs, [broadcast.statement])
        departure = self.find_departure(values, "") or self.find_wrong_size(values)
        faulty, evidence = (
            (departure[0].statement, departure[1]) if departure else (statement, None)
        )
        return Fault(faulty, evidence, self.rank_statements(values, [], faulty))

    def slice_backward(self, roots: Sequence[TracedValue]) -> list[TracedValue]:
        """Return, in order, the editable values that `roots` or a condition depend on.

        A copy of an editable value is omitted, unless it is one of `roots`.
        """
        needed, kept = set(roots), set(roots)
        for call in self.trace.calls:
            needed.update(value for condition in call.conditions for value in condition.inputs)
        for value in reversed(self.trace.values):
            if value in needed:
                needed.update(value.inputs)
        return [
            value
            for value in self.trace.values
            if value in needed
            and self.is_blameable(value)
            and (value in kept or not (value.source and self.is_blameable(value.origin)))
        ]

    def is_blameable(self, value: TracedValue) -> bool:
        """Return whether an editable statement computed `value`, and not the grader."""
        is_input = value.is_argument and not value.call.caller
        return not is_input and self.is_editable(value.statement)

    def find_responsible_statement(self, value: TracedValue) -> Statement:
        """Return the statement of `value`, or the call of its helper if that is right elsewhere."""
        call = value.call
        is_right_elsewhere = call.site and any(
            other.statement is value.statement and other.call is not call
            for other in self.trace.values
            if self.agreements[other] is Agreement.CONFIRMED
        )
        is_editable_call = call.site and self.is_editable(call.site)
        return (
            call.site if call.site and is_right_elsewhere and is_editable_call else value.statement
        )

    def find_producers(self, value: TracedValue, expected: np.ndarray) -> list[TracedValue]:
        """Return the values that computed the wrong entries of `value`, a part of `expected`.

        A statement that only copies or joins arrays is passed over, unless it misplaces them.
        """
        data, own = to_real(value.data), [value] if self.is_blameable(value) else []
        for source in value.inputs:
            is_equal = np.array_equal(data, source.data, equal_nan=True) and not is_constant(data)
            if (is_equal and not source.statement.is_loop) or source is value.source:
                return self.find_producers(source, expected) or own
        parts = [
            source
            for source in value.inputs
            if select_fractions(to_real(source.data)).size and np.isin(source.data, data).all()
        ]
        if sum(part.data.size for part in parts) == data.size and not is_permutation(
            data, expected
        ):
            right = ValueSet([expected])
            wrong = (p for p in parts if not right.has_entries(select_fractions(to_real(p.data))))
            if producers := [v for part in wrong for v in self.find_producers(part, expected)]:
                return producers
        return own

    def find_departure(
        self, values: Sequence[TracedValue], output: str
    ) -> tuple[TracedValue, Diagnostic] | None:
        """Return the first of `values` whose replacement makes `output` right, and the evidence."""
        departure, remaining = None, set(values)
        for value in sorted(values, key=lambda value: -self.agreements[value]):
            # A confirmed value may still be one step short of what its name says.
            by_name = self.agreements[value] is Agreement.CONFIRMED
            if value not in remaining:
                continue
            if (expected := self.find_replacement(value, output, by_name)) is not None:
                departure = value, diagnose_departure(value, expected)
                remaining &= set(self.slice_backward([value]))
        return departure

    def find_wrong_size(
        self, values: Sequence[TracedValue]
    ) -> tuple[TracedValue, Diagnostic] | None:
        """Return the first unknown of `values` with more axes than the reference's variable."""
        counterparts = {value.key: value for value in self.reference.values}
        for value in values:
            expected = counterparts.get(value.key)
            is_unknown = self.agreements[value] is Agreement.UNKNOWN and not value.is_argument
            if is_unknown and expected and len(value.shape) > len(expected.shape):
                return value, diagnose_departure(value, expected.data)
        return None

    def locate_broadcast(
        self, values: Sequence[TracedValue], failing: Sequence[Statement]
    ) -> Fault | None:
        """Return the first broadcast to a square among `values`, or the `failing` statements."""
        unconfirmed = {v.statement for v in values if self.agreements[v] is not Agreement.CONFIRMED}
        for call in self.trace.calls:
            for line, (column, vector) in call.broadcasts.items():
                if (statement := call.statements[line]) in {*unconfirmed, *failing}:
                    evidence = make_diagnostic("column-broadcast", column=column, vector=vector)
                    reshaping = [
                        value.statement
                        for value in values
                        if value.call is call and value.name == column and is_reshaped(value)
                    ]
                    return Fault([*reshaping, statement][0], evidence, alternatives=[statement])
        return None

    def is_incomplete(self, value: TracedValue, expected: np.ndarray) -> bool:
        """Return whether `value` is what the right loop holds before it has reached `expected`."""
        data = to_real(value.data)
        partial = [
            other.data
            for other in self.reference.values
            if other.shape == value.shape and other.iteration < other.iteration_count
            if other.statement.writes[:1] == other.statement.reads[:1] or other.key == value.key
        ]
        has_fewer_entries = bool(np.count_nonzero(data) < np.count_nonzero(expected))
        if data.shape == expected.shape:  # the entries that it has must be at their own indices
            has_fewer_entries &= are_close(np.where(data, data, expected), expected, TOLERANCE)
        return ValueSet(partial).has_array(data) or (
            has_fewer_entries and ValueSet([expected]).has_entries(select_fractions(data))
        )

    def rank_statements(
        self, values: Sequence[TracedValue], roots: Sequence[TracedValue], faulty: Statement
    ) -> dict[Statement, float]:
        """Return the cost of editing each suspect of the slice `values`, which ends at `roots`."""
        costs: list[tuple[float, Statement]] = [(FAULTY_COST, faulty)]
        for value in values:
            statement, agreement = value.statement, self.agreements[value]
            if agreement is Agreement.UNKNOWN or value in roots or statement is faulty:
                costs.append((UNKNOWN_COST, statement))
                costs += [(LOOP_COST, block) for block in statement.blocks]
                costs += [(INPUT_COST, source.origin.statement) for source in value.inputs]
            elif agreement is Agreement.PLAUSIBLE:
                costs.append((PLAUSIBLE_COST, statement))
                costs += [(PLAUSIBLE_COST, block) for block in statement.blocks]
            else:
                costs += [(INPUT_COST, block) for block in statement.blocks]
        return {statement: cost for cost, statement in sorted(costs, key=lambda pair: -pair[0])}


def find_blocking_condition(value: TracedValue) -> Statement | None:
    """Return the header that kept every later assignment from changing the constant `value`."""
    executed, writers = value.call.iterations, find_nested_writers(value)
    if not is_constant(value.data) or any(writer in executed for writer in writers):
        return None
    return next((block for s in writers for block in s.blocks if block in executed), None)


def is_permutation(actual: np.ndarray, expected: np.ndarray) -> bool:
    """Return whether `actual` has the entries of `expected`, in any order."""
    return actual.size == expected.size and are_equivalent(
        actual, expected, Equivalence.PERMUTATION, TOLERANCE
    )


def is_overwritten(value: TracedValue) -> bool:
    """Return whether a loop assigned `value` in each iteration, and nothing read the others."""
    *earlier, last = find_history(value)
    return last is value and bool(earlier) and not any(other.users for other in earlier)


def is_reshaped(value: TracedValue) -> bool:
    """Return whether the statement of `value` reshapes it, or gives it just an input's entries."""
    return "reshape" in value.statement.terms or any(
        np.array_equal(value.data, source.data) for source in value.inputs
    )


def locate_argument_write(trace: Trace, call: Call, names: Collection[str]) -> Fault | None:
    """Return the first statement that changes the arrays passed to `call` as `names`.

    The suspects are the statements that gave the array the name under which it is written.
    """
    for value in call.values:
        statement = value.statement
        before = [v for v in call.values if v.name == value.name and v.index < value.index]
        if not before or value.name not in names or np.array_equal(value.data, before[-1].data):
            continue
        if value.name in statement.writes and not is_written_in_place(value):
            continue
        for callee in (c for c in trace.calls if c.caller is call and c.site is statement):
            if fault := locate_argument_write(trace, callee, callee.arguments):
                return fault
        aliases = [v for v in call.values if v.name in statement.modifies and not v.is_argument]
        costs = dict.fromkeys((v.statement for v in aliases), FAULTY_COST)
        return Fault(statement, make_diagnostic("argument-written", code=statement.code), costs)
    return None


def diagnose_departure(value: TracedValue, expected: np.ndarray) -> Diagnostic:
    """Return how `value` differs from `expected`."""
    actual = describe_array(value.data)
    return make_diagnostic(
        "value-departs", name=value.name, actual=actual, expected=describe_array(expected)
    )


def describe_array(array: np.ndarray) -> Diagnostic:
    """Return the first entries of `array`, and its size or its shape."""
    entries = format_array(array, SHOWN_DIGITS, SHOWN_ENTRIES)
    if not array.ndim:
        return make_diagnostic("scalar-value", entries=entries)
    if array.ndim == 1:  # the trace does not tell a row or a column from a 1-D array
        return make_diagnostic("vector-value", entries=entries, size=array.size)
    return make_diagnostic("array-value", entries=entries, shape=array.shape)
