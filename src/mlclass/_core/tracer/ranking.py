"""Select the independent divergences among those of all outputs, the most reliable first."""

from dataclasses import replace

from mlclass._core.source.statements import Statement
from mlclass._core.tracer import equivalence
from mlclass._core.tracer.anchors import Anchors
from mlclass._core.tracer.graph import TracedValue, walk_forward
from mlclass._core.tracer.localisation import Divergence


def select_independent(anchors: Anchors, divergences: list[Divergence]) -> list[Divergence]:
    """Return one divergence per statement in Python's order, without those that follow another."""
    unique: dict[int, Divergence] = {}
    pending = [(divergence, divergence.outputs) for divergence in divergences[::-1]]
    while pending:  # `others` are shared, so there are exponentially many paths to one
        divergence, outputs = pending.pop()
        if id(divergence) not in unique:
            unique[id(divergence)] = replace(divergence, outputs=outputs)
            pending += [(other, outputs) for other in divergence.others[::-1]]
    # A `while` whose body raised runs a number of iterations that means nothing.
    blocks = (block for crash in anchors.python.crashes for block in crash.value.statement.blocks)
    crashed = {block for block in blocks if block.keyword == "while"}
    selected: dict[Statement, Divergence] = {}
    related = [d for d in unique.values() if not _is_right_in_itself(anchors, d)]
    for divergence in sorted(
        related or unique.values(), key=lambda d: (not _is_alias(d), d.actual.index)
    ):
        if divergence.python_statement in crashed:
            continue
        ancestors = _find_possible_causes(anchors, divergence.actual)
        if not any(earlier.actual in ancestors for earlier in selected.values()):
            selected.setdefault(divergence.python_statement, divergence)
    return _sort_by_reliability(anchors, list(selected.values()))


def _find_possible_causes(anchors: Anchors, value: TracedValue) -> set[TracedValue]:
    """Include the arrays that its function was passed, since those may act through a condition."""
    arrays = (v for v in value.call.arguments.values() if v.shape and not anchors.is_anchor(v))
    return {v for start in (value, *arrays) for v in anchors.walk_unmatched(start)}


def _is_alias(divergence: Divergence) -> bool:
    """An alias comes first, since what it corrupts does not depend on it in the graph."""
    return bool(divergence.detail and divergence.detail.code == "alias")


def _has_recorded_cause(divergence: Divergence, divergences: list[Divergence]) -> bool:
    """Return whether `divergence` is late, in a loop in which another of `divergences` is not."""
    loop = divergence.python_statement.loop
    return divergence.is_late and any(
        loop in other.python_statement.blocks and not other.is_late for other in divergences
    )


def _is_right_in_itself(anchors: Anchors, divergence: Divergence) -> bool:
    """Return whether Octave has Python's value, which is loaded data or is paired only by name."""
    actual = divergence.actual
    copies = (v for v in (actual, *actual.inputs) if equivalence.are_equal(v, actual))
    is_data = actual.shape and any("load" in value.statement.terms for value in copies)
    return (
        bool(is_data or not divergence.outputs)
        and not divergence.detail
        and anchors.is_anchor(actual)
    )


def _is_doubtful(anchors: Anchors, divergence: Divergence) -> bool:
    """Return whether `divergence` may be a convention, or a pair of unrelated values."""
    actual, expected = divergence.actual, divergence.expected
    if divergence.is_between_factors or _is_other_value(anchors, divergence):
        return True
    if not (divergence.outputs or actual.users or actual.destination):
        return True  # only its name pairs it, and nothing reads it
    are_counters = actual.statement.is_loop and expected.statement.is_loop
    if are_counters and equivalence.is_zero_based(actual, expected):
        return True
    is_control = divergence.is_branch or divergence.python_statement.is_loop
    if is_control and actual.key == expected.key:
        return False
    return len(actual.shape) != len(expected.shape) or (
        actual.is_subscript and equivalence.is_zero_based(actual, expected)
    )


def _is_other_value(anchors: Anchors, divergence: Divergence) -> bool:
    """Return whether Python's value is one that Octave has elsewhere, so may be wrongly paired.

    On labelled public ports, fewer than one in five such lines was at fault.
    """
    actual, expected = divergence.actual, divergence.expected
    if divergence.python_statement is not actual.statement and not divergence.has_unchecked_steps:
        return False  # the line is not that of the value
    if equivalence.is_distinctive(actual):
        is_reordered = bool(actual.shape) and anchors.has_permutation(actual)
        is_elsewhere = anchors.is_anchor(actual) or is_reordered
        return is_elsewhere and not equivalence.is_permuted(actual, expected)
    is_iterated = expected.is_repeated or expected.origin.is_optimised
    if not actual.inputs:  # a setting, or else the start of what Octave goes on to compute
        return is_iterated and bool(actual.shape)
    return anchors.is_anchor(actual) and (is_iterated or anchors.is_anchor(expected))


def _sort_by_reliability(anchors: Anchors, divergences: list[Divergence]) -> list[Divergence]:
    """Move last those that another's statement may explain, and drop them if they are late."""
    upstream = [{v.statement for v in anchors.walk_unmatched(d.actual)} for d in divergences]
    downstream = [{v.statement for v in walk_forward([d.actual])} for d in divergences]
    statements = [divergence.python_statement for divergence in divergences]
    reliable, doubtful = [], []
    for k, divergence in enumerate(divergences):
        others = [j for j in range(len(divergences)) if j != k]
        follows_other = any(
            statements[j] in upstream[k] and statements[k] not in upstream[j] for j in others
        )
        # Another order would be a mere convention, if the statements that use it were right.
        is_unproved_order = any(
            statements[j] in downstream[k] and statements[k] not in upstream[j] for j in others
        ) and equivalence.is_permuted(divergence.actual, divergence.expected)
        follows_other |= _has_recorded_cause(divergence, divergences)
        if _is_alias(divergence) or not (
            follows_other or is_unproved_order or _is_doubtful(anchors, divergence)
        ):
            reliable.append(divergence)
        elif not divergence.is_late:
            doubtful.append(divergence)
    return [*reliable, *sorted(doubtful, key=lambda d: d.is_between_factors)] or divergences
