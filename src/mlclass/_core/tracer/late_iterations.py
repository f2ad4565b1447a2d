"""Refine a divergence in an iteration that was not fully recorded, by running both scripts again.

The first rerun takes a checksum of the variable in every iteration, to find the first that differs.
The second records the loop in full from that iteration.
"""

from collections.abc import Callable
from dataclasses import replace
from typing import Protocol

import numpy as np

from mlclass._core.comparison.tolerance import Tolerance, find_mismatches
from mlclass._core.tracer import loops
from mlclass._core.tracer.events import MAX_FOLLOWED_ITERATIONS, MAX_ITERATIONS, Watchpoint
from mlclass._core.tracer.graph import Trace, TracedValue, find_history
from mlclass._core.tracer.localisation import Divergence, build_count_divergence
from mlclass._core.tracer.optimisers import MAX_ERROR_GROWTH

CHECKSUM_TOLERANCE = Tolerance(rtol=1e-9)
MAX_INITIAL_ROUNDING = 1e-11  # a first relative difference below this is rounding error


class Recording(Protocol):
    """One run, with the watched variable's checksum at the start of each unrecorded iteration."""

    @property
    def trace(self) -> Trace: ...
    @property
    def checksums(self) -> list[float]: ...


type Rerun = Callable[[Watchpoint, Watchpoint], tuple[Recording, Recording]]  # Python, then Octave
# Returns the divergences of two reruns that are not already known
type Relocate = Callable[[Trace, Trace], list[Divergence]]


def refine_divergence(
    divergence: Divergence, rerun: Rerun, relocate: Relocate
) -> Divergence | None:
    """Return `divergence`, located exactly if it is late, or None if the loop is chaotic."""
    number = divergence.iteration or 0
    if number > MAX_FOLLOWED_ITERATIONS and _calls_function(divergence.actual):
        refined = _record_from_iteration(number, divergence, rerun, relocate) or divergence
        return replace(refined, iteration=number)
    return (
        _locate_late_divergence(divergence, rerun, relocate) if divergence.is_late else divergence
    )


def _locate_late_divergence(
    late: Divergence, rerun: Rerun, relocate: Relocate
) -> Divergence | None:
    """Return None if the difference grew gradually from rounding error."""
    recordings = rerun(_build_watchpoint(late.actual), _build_watchpoint(late.expected))
    python, octave = (recording.checksums for recording in recordings)
    common_count = min(len(python), len(octave))
    # A checksum is taken as an iteration begins, so it reflects the previous iteration.
    is_different = find_mismatches(python[:common_count], octave[:common_count], CHECKSUM_TOLERANCE)
    index = int(np.argmax(is_different)) if is_different.any() else common_count
    if index < common_count and _has_grown_from_rounding(python[: index + 1], octave[: index + 1]):
        return None
    number, by_count = MAX_ITERATIONS + index, None
    if index == common_count and len(python) != len(octave):
        counts = MAX_ITERATIONS + len(python), MAX_ITERATIONS + len(octave)
        by_count = build_count_divergence(late.actual, late.expected, *counts, is_exact=True)
    if _is_only_statement_in_loop(late.actual):
        return by_count or replace(late, iteration=number)

    divergence = _record_from_iteration(number, late, rerun, relocate) or by_count or late
    if by_count:
        return replace(divergence, detail=by_count.detail, iteration=None)
    return replace(divergence, iteration=_find_early_iteration(divergence) or number)


def _find_early_iteration(divergence: Divergence) -> int | None:
    """Return the recorded iteration, if any, in which the values differed without effect."""
    if divergence.is_branch or divergence.actual.iteration_count <= 1:
        return None
    differing = loops.find_differing_iterations(divergence.actual, divergence.expected)
    return differing[0].number if differing and differing[0].number < MAX_ITERATIONS else None


def _record_from_iteration(
    number: int, divergence: Divergence, rerun: Rerun, relocate: Relocate
) -> Divergence | None:
    watchpoints = (_build_watchpoint(v, number) for v in (divergence.actual, divergence.expected))
    python, octave = rerun(*watchpoints)
    refined = relocate(python.trace, octave.trace)
    return next((divergence for divergence in refined if not divergence.is_late), None)


def _calls_function(value: TracedValue) -> bool:
    first = find_history(value)[0]
    return any(operand.call.site is value.statement for operand in first.inputs)


def _build_watchpoint(value: TracedValue, start: int = 0) -> Watchpoint:
    line = loops.find_iteration_marker(value).absolute_line
    return Watchpoint(value.call.index, line, value.variable, start)


def _has_grown_from_rounding(actual: list[float], expected: list[float]) -> bool:
    """Return whether the first difference is rounding error, and the last is no sudden jump."""
    differences = [abs(a - e) for a, e in zip(actual, expected, strict=True)]
    if len(differences) < 2 or not differences[-1] < MAX_ERROR_GROWTH * differences[-2]:
        return False
    errors = (d / abs(e or 1) for d, e in zip(differences, expected, strict=True) if d)
    return next(errors) < MAX_INITIAL_ROUNDING


def _is_only_statement_in_loop(value: TracedValue) -> bool:
    """Return whether a second rerun could not name any other statement."""
    loop, call = value.statement.loop, value.call
    if any(loop in s.blocks for s in call.iterations if s is not value.statement):
        return False
    has_conditions = loops.is_guarded_in_loop(value) or loops.find_exit_guards(loop, call)
    return not (has_conditions or _calls_function(value))
