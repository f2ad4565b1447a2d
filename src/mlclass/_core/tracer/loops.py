"""The loops around a value, and the state of its variable in each iteration."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import islice, pairwise, takewhile
from typing import NamedTuple

from mlclass._core.comparison.arrays import compute_max_abs
from mlclass._core.comparison.tolerance import ARRAY_NOISE
from mlclass._core.execution.termination import Reason
from mlclass._core.source.statements import Statement
from mlclass._core.tracer import equivalence
from mlclass._core.tracer.branches import find_guards, find_untaken_branches
from mlclass._core.tracer.events import LARGE_ARRAY_SIZE, MAX_ITERATIONS, Snapshot, are_identical
from mlclass._core.tracer.graph import (
    Call,
    Trace,
    TracedValue,
    ValuePair,
    find_history,
    walk_backward,
)

# `_` is not recorded, so only the header shows how often such a loop runs.
REPEAT_HEADER = re.compile(r"for (_ in x?range\(|\w+ *= *1 *: *)(\w+)(\) *:)?")


@dataclass(frozen=True)
class Iteration:
    """One iteration of a loop, with respect to one variable."""

    steps: range
    is_recorded: bool  # otherwise it stands for all the iterations after MAX_ITERATIONS
    assigned: TracedValue | None
    state: TracedValue | None  # the variable's value afterwards, whether assigned or not
    final: TracedValue  # its value after the loop
    guards: list[TracedValue]  # the conditions that decided whether to assign it
    exit_conditions: list[TracedValue]  # those that decided whether to continue


class IterationPair(NamedTuple):
    """The iteration with this `number`, from 1, in both programs."""

    number: int
    actual: Iteration
    expected: Iteration


def truncate_to_common_length(actual: TracedValue, expected: TracedValue) -> ValuePair:
    """Return two mid-loop values, with a preallocated array cut to the length of a growing list."""
    if actual.iteration_count > 1 and expected.iteration_count > 1:
        return ValuePair(_truncate(actual, expected), _truncate(expected, actual))
    return ValuePair(actual, expected)


def find_filled_array(actual: TracedValue, expected: TracedValue) -> TracedValue:
    """Return `actual` after its loop, if that fills in an array that Octave computes at once."""
    statement = actual.statement
    is_filled = actual.shape and statement.loop and f"{actual.variable}[" in statement.code
    is_vectorised = not (expected.statement.loop or expected.statement.is_loop or actual.source)
    return find_history(actual)[-1] if is_filled and is_vectorised else actual


def find_scaled_sum(actual: TracedValue, expected: TracedValue) -> TracedValue | None:
    """Return the sum that `actual` is a multiple of, if Octave's loop accumulates `expected`."""

    def is_sum(value: TracedValue) -> bool:
        is_accumulated = value.statement.loop and value.variable in value.statement.reads
        return bool(is_accumulated) and find_history(value)[-1] is value

    if actual.statement.loop or not actual.shape or not is_sum(expected):
        return None
    total = next((v for v in actual.inputs if v.shape == expected.shape and is_sum(v)), None)
    is_scaled = total and equivalence.is_proportional(actual, total)
    return (
        total if total and is_scaled and not equivalence.is_proportional(total, expected) else None
    )


def find_differing_iterations(actual: TracedValue, expected: TracedValue) -> list[IterationPair]:
    """Return the recorded iterations after which the two variables differ."""
    pairs = enumerate(zip(find_iterations(actual), find_iterations(expected), strict=False), 1)
    recorded = [IterationPair(k, a, e) for k, (a, e) in pairs if a.is_recorded and e.is_recorded]
    if actual.data.size > LARGE_ARRAY_SIZE:  # it is recorded only in the first iteration
        recorded = recorded[:1]
    allow_zero_based = not equivalence.is_zero_based(actual, expected)
    return [pair for pair in recorded if _has_different_state(pair, allow_zero_based)]


def are_loop_results(actual: TracedValue, expected: TracedValue) -> bool:
    """Return whether both values are the results of loops, and not of one common iteration."""
    values = actual, expected
    if any(v.is_argument or v.is_returned or _is_loop_variable(v) for v in values):
        return False
    if not all(v.iteration_count > 1 or find_assignment(v).loop for v in values):
        return False
    if _is_inner_accumulation(actual, expected):
        return False
    if any(map(is_guarded_in_loop, values)):
        number = find_iteration_number(actual)
        if number is None or number != find_iteration_number(expected):
            return True
    if not all(find_history(v)[-1:] == [v] for v in values):
        return False
    # A loop that fills in an array does not correspond to one that repeats a whole computation.
    is_filled = [value.variable in value.statement.reads and bool(value.shape) for value in values]
    return is_filled[0] == is_filled[1] or all(map(_is_loop_carried, values))


def find_assignment(value: TracedValue) -> Statement:
    """Return the statement of `value`, or a skipped one in a later loop that could assign it."""
    if value.statement.loop or value.iteration_count > 1:
        return value.statement
    return next((s for s in find_untaken_branches(value).statements if s.loop), value.statement)


def find_repeating_loop(value: TracedValue) -> Statement:
    """Return the innermost loop around `value` or a call that led to it, or else its statement."""
    statements = find_assignment(value), *value.call.sites
    return next((statement.loop for statement in statements if statement.loop), value.statement)


def is_in_interrupted_loop(trace: Trace, value: TracedValue) -> bool:
    """Return whether `value` is from the loop in which `trace` was ended at a repeated prompt."""
    if not (trace.failure and trace.failure.reason == Reason.INPUT):
        return False
    statements = value.statement, *value.call.sites
    interrupted = {statement.loop for statement in trace.failure.stack}
    return any(block in interrupted for statement in statements for block in statement.blocks)


def is_guarded_in_loop(value: TracedValue) -> bool:
    """Return whether a condition inside a loop decided whether to assign `value`."""
    statement = find_assignment(value)
    return bool(statement.loop and find_guards(statement, value.call))


def is_assigned_in_loop(value: TracedValue) -> bool:
    """Return whether the statement of `value` ran repeatedly, or conditionally in a loop."""
    return value.iteration_count > 1 or is_guarded_in_loop(value)


def is_unsynchronised(value: TracedValue) -> bool:
    """Return whether `value` is from within a loop, after an unknown number of iterations."""
    return value.iteration == MAX_ITERATIONS and find_history(value)[-1] is not value


def find_iteration_marker(value: TracedValue) -> Statement:
    """Return a statement that runs once in each iteration of the innermost loop of `value`."""
    assignment = find_assignment(value)
    if not is_guarded_in_loop(value):
        return assignment
    body = (s for s in value.call.iterations if s.parent is assignment.loop)
    return next((statement for statement in body if not statement.is_loop), assignment)


def find_iterations(value: TracedValue) -> list[Iteration]:
    """Return the iterations of the loop that produced `value`."""
    call, marker, assignment = value.call, find_iteration_marker(value), find_assignment(value)
    states = [v for v in call.values if v.name == value.name]
    assignments = _select_loop_assignments(value, states)
    guards = find_guards(assignment, call).union(
        *(find_guards(v.statement, call) for v in assignments)
    )
    exits = {s for loop in assignment.blocks if loop.is_loop for s in find_exit_guards(loop, call)}

    def build_iteration(steps: range) -> Iteration:
        assigned = next((v for v in assignments[::-1] if v.step_index in steps), None)
        conditions = [condition for condition in call.conditions if condition.step_index in steps]
        return Iteration(
            steps=steps,
            is_recorded=call.steps[steps.start].iteration < MAX_ITERATIONS,
            assigned=assigned,
            state=assigned or next((v for v in states[::-1] if v.step_index < steps.start), None),
            final=value,
            guards=[condition for condition in conditions if condition.statement in guards],
            exit_conditions=[condition for condition in conditions if condition.statement in exits],
        )

    starts = [index for index, step in enumerate(call.steps) if step.statement is marker]
    return [build_iteration(range(*bounds)) for bounds in pairwise([*starts, len(call.steps)])]


def find_iteration_number(value: TracedValue) -> int | None:
    """Return the number, from 1, of the recorded iteration that produced `value`, if any."""
    iterations = enumerate(find_iterations(value), 1)
    return next((k for k, i in iterations if i.is_recorded and value.step_index in i.steps), None)


def find_exit_guards(loop: Statement | None, call: Call) -> list[Statement]:
    """Return the conditionals that can end `loop`."""
    if not loop:
        return []
    jumps = [
        s for s in call.statements.values() if s.loop is loop and s.jump in ("break", "return")
    ]
    blocks = [b for s in jumps for b in takewhile(lambda b: b is not loop, (s, *s.blocks))]
    return [block for block in (loop, *blocks) if block.is_conditional]


def find_controlling_conditions(value: TracedValue) -> list[TracedValue]:
    """Return the first evaluation of each condition that can skip `value` or end its loop."""
    statement, call = value.statement, value.call
    guards = find_guards(statement, call).union(find_exit_guards(statement.loop, call))
    first = {c.statement: c for c in call.conditions[::-1] if c.statement in guards}
    return list(first.values())[::-1]


def find_last_exit_conditions(counter: TracedValue) -> list[TracedValue]:
    """Return the last recorded evaluation of each condition that can end the loop of `counter`."""
    guards = find_exit_guards(counter.statement, counter.call)
    return list({c.statement: c for c in counter.call.conditions if c.statement in guards}.values())


def find_empty_inner_loop(
    actual: TracedValue, expected: TracedValue
) -> tuple[Statement, Statement] | None:
    """Return both headers, if Octave updated an input in a loop that Python ran 0 times."""
    updated = (value for value in expected.inputs if value.call is expected.call)
    octave_loops = {
        value.key: loop
        for value in updated
        if (loop := value.statement.loop) and loop not in expected.statement.blocks
    }
    call = actual.call
    for value in (v for v in actual.inputs if v.key in octave_loops and v.call is call):
        since = [step.statement for step in call.steps[value.step_index + 1 : actual.step_index]]
        for writer in (s for s in call.statements.values() if value.variable in s.modifies):
            if writer.loop in since and all(s.loop is not writer.loop for s in since):
                is_recorded = max(value.iteration, actual.iteration) < MAX_ITERATIONS
                if writer.loop and is_recorded and writer.loop is not value.statement.loop:
                    return writer.loop, octave_loops[value.key]
    return None


def find_repeat_counts(actual: TracedValue, expected: TracedValue) -> ValuePair | None:
    """Return both `n`, if the loops around two values are `for _ in range(n)` and `for k = 1:n`."""
    counts = []
    for value in actual, expected:
        match = value.statement.loop and REPEAT_HEADER.fullmatch(value.statement.loop.code)
        earlier = (v for v in value.call.values[::-1] if v.index < value.index)
        counts += [v for v in earlier if match and v.name == match[2]][:1]
    return ValuePair(*counts) if len(counts) == 2 else None


def find_grid_starts(actual: TracedValue, expected: TracedValue) -> ValuePair | None:
    """Return the first points, if the loops around two values run over grids of one name."""
    starts = []
    for value in actual, expected:
        loop = find_assignment(value).loop
        points = (v for v in value.call.values if v.statement is loop and _is_loop_variable(v))
        starts += [v for v in islice(points, 1) if not equivalence.is_integer_valued(v)]
    return ValuePair(*starts) if len(starts) == 2 and starts[0].key == starts[1].key else None


def find_loop_counters(value: TracedValue) -> Iterator[list[TracedValue]]:
    """Yield the successive counters of each integer `for` around `value` with no early exit."""
    for loop in (block for block in value.statement.blocks if block.is_loop):
        # In Octave, further statements may follow the header on its line.
        names = loop.writes[:1] if value.is_octave else loop.writes[-1:]
        counters = [v for v in value.call.values if v.statement is loop and v.name in names]
        body = (s for s in value.call.iterations if loop in s.blocks)
        if not are_counters(counters) or any(name in s.writes for s in body for name in names):
            return
        if not find_exit_guards(loop, value.call):
            yield counters


def are_counters(values: list[TracedValue]) -> bool:
    """Return whether `values`, those of one loop variable, are at least two integers."""
    return len(values) > 1 and all(not v.shape and v.data.real % 1 == 0 for v in values)


def count_iterations(counters: list[TracedValue]) -> int:
    """Return the length of the range that has the first, second and last of `counters`."""
    return int((counters[-1].data - counters[0].data).real) // (get_increment(counters) or 1) + 1


def get_increment(counters: list[TracedValue]) -> int:
    """Return the difference between the first two of `counters`."""
    return int((counters[1].data - counters[0].data).real)


def _select_loop_assignments(value: TracedValue, states: list[TracedValue]) -> list[TracedValue]:
    assignment = find_assignment(value)
    if is_guarded_in_loop(value):
        return [state for state in states if assignment.loop in state.statement.blocks]
    return [state for state in states if state.statement is assignment]


def _is_inner_accumulation(actual: TracedValue, expected: TracedValue) -> bool:
    """Return whether Python sums in an inner loop what Octave computes in one statement."""
    depths = [sum(block.is_loop for block in v.statement.blocks) for v in (actual, expected)]
    return depths[0] > depths[1] > 0 and actual.variable in actual.statement.reads


def _is_loop_carried(value: TracedValue) -> bool:
    """Return whether `value` depends on an earlier iteration of its own statement, or has none."""
    earlier = set(find_history(value)[:-1])
    return not earlier or not earlier.isdisjoint(walk_backward([value]))


def _is_loop_variable(value: TracedValue) -> bool:
    return value.statement.is_loop and value.name in value.statement.writes[:1]


def _truncate(value: TracedValue, other: TracedValue) -> TracedValue:
    length = other.data.size
    if len(value.shape) != 1 or other.shape[1:]:
        return value
    if value.data.size <= length or value.data[length:].any():
        return value
    snapshot = Snapshot(value.data[:length].reshape(other.shape), other.shape)
    sources = (v for v in value.inputs if v.is_returned and are_identical(v.snapshot, snapshot))
    return replace(value, snapshot=snapshot, source=next(sources, None))


def _has_different_state(pair: IterationPair, allow_zero_based: bool) -> bool:
    if not (pair.actual.assigned or pair.expected.assigned):
        return False
    actual, expected = pair.actual.state, pair.expected.state
    if not (actual and expected):
        return True
    if allow_zero_based and actual.shape and equivalence.is_zero_based(actual, expected):
        return False
    # An array that is being filled in may so far hold nothing but rounding error.
    scale = compute_max_abs(pair.expected.final.data) if expected.shape else 0.0
    if equivalence.compute_error(actual, expected, min_scale=scale) <= ARRAY_NOISE:
        return False
    return not are_equal_so_far(actual, expected)


def are_equal_so_far(actual: TracedValue, expected: TracedValue) -> bool:
    """Like `are_equal`, but a growing list equals a preallocated array that is partly filled."""
    if actual.shape == expected.shape:
        return equivalence.are_equal(actual, expected)
    if equivalence.has_transposed_shape(actual, expected):  # a list of columns
        return equivalence.is_transposed(actual, expected)
    return equivalence.are_arrays_equal(*(v.data[v.data != 0] for v in (actual, expected)))
