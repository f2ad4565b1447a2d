"""Control dependence: the conditions that decide whether a statement runs."""

from collections.abc import Iterator
from itertools import takewhile
from typing import NamedTuple

from mlclass._core.source.statements import Statement, compute_dice_similarity
from mlclass._core.tracer.equivalence import are_equal, is_distinctive
from mlclass._core.tracer.graph import Call, TracedValue


class UntakenBranches(NamedTuple):
    """`statements` would have assigned a variable, and `conditions` decided against them."""

    statements: list[Statement]
    conditions: list[TracedValue]


def find_enclosing_ifs(statement: Statement) -> Iterator[Statement]:
    """Yield the conditionals around `statement` within its loop, innermost first."""
    blocks = takewhile(lambda block: not block.is_loop, statement.blocks)
    return (block for block in (statement, *blocks) if block.is_conditional and not block.is_loop)


def find_guards(statement: Statement, call: Call) -> set[Statement]:
    """Return the conditionals around `statement` and each earlier `continue` of its loop."""
    earlier = (s for s in call.statements.values() if s.absolute_line < statement.absolute_line)
    continues = (s for s in earlier if s.jump == "continue" and s.loop is statement.loop)
    return {guard for guarded in (statement, *continues) for guard in find_enclosing_ifs(guarded)}


def find_deciding_conditions(
    statement: Statement, call: Call, inputs: list[TracedValue]
) -> list[TracedValue]:
    """Return the latest conditions around `statement`, if its only data come from them.

    That is so for `count += 1` or `p[i] = 1` in a loop, whose `inputs` are its own variable and
    loop counters.
    """
    operands = [value for value in inputs if not value.statement.is_loop]
    if not statement.loop or any(value.variable not in statement.modifies for value in operands):
        return []
    if statement.modifies.isdisjoint(statement.reads):
        return []
    guards = set(find_enclosing_ifs(statement))
    return list({c.statement: c for c in call.conditions if c.statement in guards}.values())


def find_untaken_branches(value: TracedValue) -> UntakenBranches:
    """Return the branches skipped from the outermost `if` around `value` to its next assignment."""
    call, enclosing = value.call, list(find_enclosing_ifs(value.statement))
    steps = _find_step_range(value, enclosing[-1] if enclosing else None)
    ran = {call.steps[index].statement for index in steps}
    assignments = (v.step_index for v in call.values if v.name == value.name)
    next_assignment = next((k for k in assignments if k > value.step_index), steps.stop)
    steps = range(steps.start, min(steps.stop, next_assignment))
    executed = {call.steps[index].statement for index in steps}

    def is_skipped(statement: Statement) -> bool:
        if value.variable not in statement.modifies or statement in ran:
            return False
        is_in_empty_loop = statement.loop in executed and statement not in call.iterations
        return is_in_empty_loop or not executed.isdisjoint(find_enclosing_ifs(statement))

    skipped = list(filter(is_skipped, dict.fromkeys(call.statements.values())))
    guards = {guard for s in skipped for guard in find_enclosing_ifs(s)}.union(enclosing)
    conditions = [c for c in call.conditions if c.step_index in steps and c.statement in guards]
    return UntakenBranches(skipped, conditions)


def has_same_outcome(condition: TracedValue, actual: TracedValue, expected: TracedValue) -> bool:
    """Return whether a bare comparison treats both constants alike, as it may 1e9 and Inf."""
    operands = [value for value in condition.inputs if value is not actual]
    if len(operands) != 1 or actual.inputs or not condition.statement.terms.isdisjoint("+-*/^"):
        return False
    left, right, threshold = actual.data, expected.data, operands[0].data
    if left.ndim or right.ndim or threshold.ndim:
        return False
    return bool(min(left, right) > threshold or max(left, right) < threshold)


def took_different_branches(actual: TracedValue, expected: TracedValue) -> bool:
    """Return whether each value's statement best matches one that the other program skipped."""
    is_guarded = [any(find_enclosing_ifs(value.statement)) for value in (actual, expected)]
    if is_guarded == [True, False]:
        earlier = [
            v for v in actual.call.values if v.name == actual.name and v.index < actual.index
        ]
        if earlier and is_distinctive(expected) and are_equal(earlier[-1], expected):
            return True  # the variable was correct until this branch
    similarity = compute_dice_similarity(actual.statement.terms, expected.statement.terms)
    votes = [
        any(compute_dice_similarity(s.terms, other.statement.terms) > similarity for s in skipped)
        for value, other in ((actual, expected), (expected, actual))
        if (skipped := find_untaken_branches(value).statements)
    ]
    return bool(votes) and all(votes)


def _find_step_range(value: TracedValue, outermost_if: Statement | None) -> range:
    """Return the steps from `outermost_if`, or else from `value`, until that statement reruns."""
    steps = [step.statement for step in value.call.steps]
    starts = (
        k for k in range(value.step_index, -1, -1) if outermost_if and steps[k] is outermost_if
    )
    start = next(starts, max(value.step_index, 0))
    reruns = (k for k in range(start + 1, len(steps)) if steps[k] is steps[start])
    return range(start, next(reruns, len(steps)))
