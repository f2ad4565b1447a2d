"""The repair stage: test a localisation, by searching for a small edit that removes the difference.

Alignment pairs values by heuristics, so it can name the wrong statement of a port that is
structured differently from its original. An experiment does not depend on that pairing. Its targets
are the value at which the difference seems to begin, and then the output that differs.

Invariant: an edit is reported only after a whole run of the edited port has met its target, and
either agrees with Octave, or has made a further value agree and kept those that agreed before.
"""

import time
from collections import Counter
from collections.abc import Callable, Generator
from contextlib import closing, suppress
from dataclasses import replace
from functools import cache, partial
from itertools import product, starmap
from typing import NamedTuple

import numpy as np

from mlclass._core.comparison.diagnostic import Diagnostic
from mlclass._core.execution.edits import SourceEdit
from mlclass._core.execution.termination import WorkerTerminatedError
from mlclass._core.tracer import equivalence
from mlclass._core.tracer.anchors import Anchors
from mlclass._core.tracer.edit_candidates import CandidateSelector
from mlclass._core.tracer.edit_targets import Goal, build_target, select_goals
from mlclass._core.tracer.edit_trials import Answer, Target
from mlclass._core.tracer.findings import Findings
from mlclass._core.tracer.graph import Trace, TracedValue, find_history, get_location
from mlclass._core.tracer.localisation import Divergence
from mlclass._core.tracer.optimiser_replay import Outcome
from mlclass._core.tracer.python_runner import PythonRecording

# These bound the whole runs that verify edits: a count for each target, and their wall-clock time.
MAX_WHOLE_RUNS, MAX_VERIFICATION_SECONDS = 5, 10

type Examine = Callable[[Trace, Trace], tuple[Anchors, Findings]]  # Python's, then Octave's


class Editor(NamedTuple):
    """Runs edited versions of the port. They may raise WorkerTerminatedError."""

    try_edits: Callable[[list[Target]], Generator[tuple[int, SourceEdit], Answer | None]]
    record: Callable[[SourceEdit], PythonRecording]
    record_octave: Callable[[PythonRecording], Trace]  # with that run's optimiser results


class _Repair(NamedTuple):
    """An `edit` that meets `goal`. If `is_complete`, the edited port agrees with Octave."""

    edit: SourceEdit
    goal: Goal
    is_complete: bool = False


def verify_findings(
    anchors: Anchors, findings: Findings, editor: Editor, examine: Examine
) -> Findings:
    """Return `findings`, with the first difference at the statement whose edit removes it.

    If there is no difference, an unverified output becomes one if an edit makes the scripts agree.
    """
    if not (findings.divergences or findings.suspected):
        return findings
    suspected = sorted(findings.suspected, key=lambda divergence: not divergence.actual.is_printed)
    first, *others = findings.divergences or suspected
    if findings.divergences and _is_certain(anchors, first):
        return findings
    if not (repair := _find_repair(anchors, findings, first, editor, examine)):
        return findings
    first = _move_to_edit(anchors.python, first, repair)
    if repair.is_complete:
        return replace(findings, divergences=[first], unverified=[])
    if not findings.divergences:
        return findings
    others = [other for other in others if other.position != first.position]
    return replace(findings, divergences=[first, *others])


def _move_to_edit(python: Trace, divergence: Divergence, repair: _Repair) -> Divergence:
    """Return `divergence` with the edit of `repair`, and at its statement."""
    site = repair.edit.site
    tables = (call.statements for call in python.calls)
    statement = next(s for table in tables if (s := table.get(site.line)) and s.file == site.file)
    if statement is divergence.python_statement:
        return replace(divergence, edit=repair.edit)
    actual, expected = repair.goal.actual, repair.goal.expected.first
    detail = None
    if statement is not actual.statement:
        detail = Diagnostic("later-values", get_location(actual.statement))
    return Divergence(actual, expected, (statement, expected.statement), detail, edit=repair.edit)


def _is_certain(anchors: Anchors, divergence: Divergence) -> bool:
    """Return whether one line turns Octave's inputs into a value unlike Octave's of that name.

    Another order, other signs or a guard against NaN may be harmless, so the fault may be later.
    """
    actual, expected = divergence.actual, divergence.expected
    statement = divergence.python_statement
    if statement is not actual.statement and not divergence.detail:
        return False
    if "\n" in statement.code or (actual.key, actual.shape) != (expected.key, expected.shape):
        return False
    for value, other in (actual, expected), (expected, actual):
        operands = (v for v in value.inputs if not v.statement.is_loop)
        if any(set(anchors.find_equal(v)).isdisjoint(other.inputs) for v in operands):
            return False
    if any(starmap(_is_other_count, product(actual.inputs, expected.inputs))):
        return False
    entries = equivalence.get_entries(actual, expected)
    left, right = (np.sort(np.abs(array * 1.0), axis=None) for array in entries)
    return bool(np.isfinite(right).all()) and not equivalence.are_arrays_equal(left, right)


def _is_other_count(actual: TracedValue, expected: TracedValue) -> bool:
    """Return whether two loop counters of one name differ by more than the index base."""
    if not (actual.statement.is_loop and expected.statement.is_loop and actual.key == expected.key):
        return False
    return not (
        equivalence.are_equal(actual, expected) or equivalence.is_zero_based(actual, expected)
    )


def _find_repair(
    anchors: Anchors, findings: Findings, named: Divergence, editor: Editor, examine: Examine
) -> _Repair | None:
    """Return the first repair after which the scripts agree, or else the first partial one."""
    if not (goals := select_goals(named, findings.differing)):
        return None
    selector = CandidateSelector(anchors, named, findings.verified)
    targets = [build_target(selector, goal) for goal in goals]
    run_counts: Counter[int] = Counter()
    get_matched = cache(partial(_find_matched, anchors))
    incomplete, answer, seconds = None, None, 0.0
    with suppress(StopIteration, WorkerTerminatedError), closing(editor.try_edits(targets)) as hits:
        while seconds < MAX_VERIFICATION_SECONDS:
            index, edit = hits.send(answer)
            start_time = time.monotonic()
            proposal = _Repair(edit, goals[index])
            repair = _verify_edit(anchors, get_matched(), named, editor, examine, proposal)
            if repair and repair.is_complete:
                return repair
            incomplete = incomplete or repair
            run_counts[index] += 1
            seconds += time.monotonic() - start_time
            answer = Answer.CONTINUE if run_counts[index] < MAX_WHOLE_RUNS else Answer.DROP_TARGET
    return incomplete


def _verify_edit(
    anchors: Anchors,
    matched: set[TracedValue],
    named: Divergence,
    editor: Editor,
    examine: Examine,
    repair: _Repair,
) -> _Repair | None:
    """Return `repair`, if a whole run with its edit bears it out. `matched` agree without it."""
    python = editor.record(repair.edit)
    if _count_faults(python.trace) > _count_faults(anchors.python):
        return None
    # Octave continues from an optimiser's result only if the cost is its own, so it must run again.
    is_cost_edit = _has_other_cost(anchors.octave) and repair.goal.is_optimised
    octave = editor.record_octave(python) if is_cost_edit else anchors.octave
    new_anchors, edited = examine(python.trace, octave)
    agrees = edited.has_shared_result and not (edited.divergences or edited.unverified)
    positions = {named.position, (repair.edit.site.file, repair.edit.site.line)}
    if any(divergence.position in positions for divergence in edited.divergences):
        return None
    new_matched = _find_matched(new_anchors)
    if is_cost_edit:  # the values of two Octave runs correspond by position
        kept = {(value.statement.position, value.name) for value in new_matched}
        has_loss = any((value.statement.position, value.name) not in kept for value in matched)
        is_shared = octave.replayed_runs and not _has_other_cost(octave)
        return repair._replace(is_complete=agrees) if is_shared and not has_loss else None
    if any(_has_namesake(anchors, v) and not _has_namesake(new_anchors, v) for v in matched):
        return None
    if agrees and len(new_matched) >= len(matched):  # a few may have matched by chance
        return repair._replace(is_complete=True)
    if not _is_met(repair.goal, new_anchors, edited):
        return None
    # The two values may be unrelated, or equal by chance.
    expected = repair.goal.expected
    has_gain = new_matched >= matched and new_matched - matched - {*expected.values}
    return repair if has_gain and _holds_throughout(new_anchors, expected.first) else None


def _has_namesake(anchors: Anchors, expected: TracedValue) -> bool:
    """Return whether Python has `expected` in a variable of its name, outside any loop."""
    is_variable = not (expected.is_printed or expected.is_returned or expected.statement.loop)
    return is_variable and any(v.key == expected.key for v in anchors.find_equal(expected))


def _has_other_cost(octave: Trace) -> bool:
    return any(run.outcome == Outcome.OTHER_COST for run in octave.replayed_runs)


def _is_met(goal: Goal, anchors: Anchors, findings: Findings) -> bool:
    """Return whether the run behind `anchors` and `findings` has the expected value of `goal`."""
    expected = goal.expected.first
    unmatched = *findings.octave_only, *(pair.expected for pair in findings.differing)
    if any(expected in output.values for output in unmatched):
        return False
    return bool(goal.outputs or anchors.find_equal(expected))


def _holds_throughout(anchors: Anchors, expected: TracedValue) -> bool:
    """Return whether Python has the last value of the statement of `expected` too.

    A wrong edit can give the right value in one iteration of a loop.
    """
    last = find_history(expected)[-1]
    return not expected.statement.loop or bool(anchors.find_equal(last))


def _count_faults(trace: Trace) -> int:
    return len(trace.crashes) + len(trace.outdated) + bool(trace.failure)


def _find_matched(anchors: Anchors) -> set[TracedValue]:
    """Return Octave's values that Python has too, and not by chance.

    Those from an optimiser are omitted, since Octave took its points from the unedited port.
    """
    optimised: set[TracedValue] = set()
    for value in anchors.octave.values:
        is_probe = value.call.index and not value.call.caller
        if value.is_optimised or is_probe or not optimised.isdisjoint(value.inputs):
            optimised.add(value)
    values = filter(equivalence.is_distinctive, set(anchors.octave.values) - optimised)
    return set(filter(anchors.find_equal, values))
