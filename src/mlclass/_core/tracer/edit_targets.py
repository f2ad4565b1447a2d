"""Describe to `edit_trials.py` what an edit must achieve."""

from collections.abc import Iterable
from dataclasses import replace
from typing import NamedTuple

from mlclass._core.tracer.alignment import OutputPair
from mlclass._core.tracer.dataflow import PLACEHOLDER
from mlclass._core.tracer.edit_candidates import CandidateSelector, find_script_line
from mlclass._core.tracer.edit_trials import Target
from mlclass._core.tracer.graph import Call, TracedValue
from mlclass._core.tracer.localisation import Divergence
from mlclass._core.tracer.optimisers import find_point
from mlclass._core.tracer.outputs import Channel, OutputSeries, are_values_equal, find_coverage

MAX_TRIAL_COUNT = 1000  # for one target. A trial of a short script takes 1 to 2 ms.
MAX_OUTPUT_GOALS = 3  # trials use the first that they can observe


class Goal(NamedTuple):
    """Python's value `actual` is to equal `expected`, or a part of it."""

    actual: TracedValue
    expected: OutputSeries
    outputs: OutputPair | None = None  # if `actual` is an execution of an output
    point: TracedValue | None = None  # an optimiser's, if `actual` is from a callback

    @property
    def is_optimised(self) -> bool:
        return bool(self.point or self.actual.depends_on_optimiser)


def select_goals(divergence: Divergence, differing: Iterable[OutputPair]) -> list[Goal]:
    """Return the values at which `divergence` begins, then some `differing` outputs."""
    goals, actual, expected = [], divergence.actual, divergence.expected
    is_plausible = actual.key == expected.key or actual.shape == expected.shape
    is_recorded = not (actual.snapshot is PLACEHOLDER or actual.is_printed)
    point = find_point(actual)
    if is_plausible and is_recorded and (point or not actual.depends_on_optimiser):
        goals.append(Goal(actual, _build_series(expected), point=point))
    own = [OutputPair(*divergence.outputs)] if divergence.outputs else []
    outputs = filter(None, map(_select_execution, dict.fromkeys([*own, *differing])))
    others = (goal for goal in outputs if not (goals and goal.actual is actual))
    # Many wrong edits give a small integer by chance.
    return (
        goals + sorted(others, key=lambda goal: not goal.expected.is_distinctive)[:MAX_OUTPUT_GOALS]
    )


def _select_execution(pair: OutputPair) -> Goal | None:
    """Return the goal for the first execution of Python's output that differs, if any does."""
    actual, expected = pair
    if len(actual.values) > 1 and len(expected.values) > 1:
        executions = zip(actual.values, expected.values, strict=False)
        differing = ((a, e) for a, e in executions if not are_values_equal(a, e))
        return next((Goal(a, replace(expected, values=(e,)), pair) for a, e in differing), None)
    parts = (v for v in actual.values if find_coverage(_build_series(v), expected) is None)
    value = next(parts, actual.first)
    if actual.channel == Channel.FILE:  # a trial reads no file, only what it is written from
        value = value.source or value
    return Goal(value, expected, pair)


def build_target(selector: CandidateSelector, goal: Goal) -> Target:
    """Return the target for `goal`, with the statements that `selector` finds behind it."""
    actual, expected, outputs, point = goal
    python, octave = outputs or (_build_series(actual), expected)
    candidates = selector.list_candidates(
        [actual, python.first, python.last_recorded],
        [expected.first, octave.first, octave.last_recorded],
    )
    is_operand = actual.destination or actual.is_argument or actual.is_returned
    return Target(
        actual=_detach(actual),
        expected=replace(expected, values=tuple(map(_detach, expected.values))),
        variable=None if is_operand else actual.variable,
        point=point.data if point else None,
        end_line=find_script_line(python.last_recorded if actual.step_index < 0 else actual),
        candidates=tuple(candidates),
        is_output=bool(outputs),
        max_trial_count=MAX_TRIAL_COUNT,
    )


def _detach(value: TracedValue) -> TracedValue:
    """Return a copy of `value` without its graph, which is too deep to pickle."""
    return replace(value, call=Call("", {}), inputs=[], users=[], source=None)


def _build_series(value: TracedValue) -> OutputSeries:
    return OutputSeries(Channel.VARIABLE, "", "", (value,))
