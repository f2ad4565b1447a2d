"""The worker's side of `repair.py`: try edits, and emit each that meets a target.

A trial is not traced. A probe counts the executions of the target's statement, and the trial ends
at the one in which the unedited port has the value that differs.
"""

import builtins
import math
import pkgutil
import time
from collections import Counter, deque
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from enum import Enum, auto
from functools import cache
from itertools import filterfalse, islice
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from mlclass._core.execution import probes
from mlclass._core.execution.edits import EditSite, SourceEdit, find_edit_sites
from mlclass._core.execution.limits import Limits, call_periodically
from mlclass._core.execution.script_sources import PathMap, ScriptSources
from mlclass._core.execution.trials import TrialRuntime, TrialStopped
from mlclass._core.execution.worker_process import receive_message
from mlclass._core.mutations.counterparts import EditContext, generate_variants
from mlclass._core.source.python import PythonSource
from mlclass._core.source.statements import Position
from mlclass._core.tracer import equivalence
from mlclass._core.tracer.graph import TextSnapshot, TracedValue
from mlclass._core.tracer.optimiser_replay import evaluate_callbacks, intercept_minimisers
from mlclass._core.tracer.optimisers import OPTIMISER_RTOL
from mlclass._core.tracer.outputs import (
    OutputSeries,
    are_series_equal,
    are_values_equal,
    find_coverage,
)
from mlclass._core.tracer.python_recorder import zero_new_arrays
from mlclass._core.tracer.python_runner import PythonRequest
from mlclass._core.tracer.random_replay import record_samples
from mlclass._core.tracer.snapshots import IsTraced, extract_parts, take_snapshot

TIMEOUT_SHARE = 1 / 40  # of the script's CPU time limit, for the trials of one target
# An edit may make a loop endless, so a trial gets this multiple of the unedited code's CPU time.
TIMEOUT_FACTOR, MIN_TIMEOUT = 3, 0.02
MAX_OPERANDS = 30  # the latest of one execution, since a comprehension may have any number
MAX_INEFFECTIVE_EDITS = 8  # after which a statement that has never changed the target is dropped

type Receive = Callable[[int, list[Any]], None]  # takes an execution's number, and its values


class Answer(Enum):
    """What the worker does after it has emitted an edit."""

    CONTINUE = auto()
    DROP_TARGET = auto()


class Candidate(NamedTuple):
    """A statement that may be at fault."""

    position: Position
    start_line: int  # in the script, of the statement that first leads to it
    cost: float  # added to that of each of its edits
    context: EditContext
    is_in_slice: bool  # otherwise the target may not depend on it


class Target(NamedTuple):
    """An edit of one of `candidates` is to turn `actual` into `expected`, or into a part of it."""

    actual: TracedValue  # detached from its trace, as the values of `expected` are
    expected: OutputSeries
    variable: str | None  # that holds `actual`, unless it is an operand of its statement
    point: np.ndarray | None  # an optimiser's, if `actual` is from a cost or gradient at it
    end_line: int  # in the script, of the statement that leads to it
    candidates: tuple[Candidate, ...]
    is_output: bool  # only the first output that trials can observe is a target
    max_trial_count: int

    def is_met_by(self, value: TracedValue) -> bool:
        """Return whether `value`, in place of `actual`, would agree with Octave."""
        series, expected = replace(self.expected, values=(value,)), self.expected
        if self.actual.depends_on_optimiser and self.point is None and len(expected.values) == 1:
            return equivalence.compute_error(value, expected.first) <= OPTIMISER_RTOL
        if are_series_equal(series, expected):
            return True
        is_part = value.shape == self.actual.shape and series.is_distinctive
        return is_part and find_coverage(series, expected) is not None


def serve_request(
    message: tuple[PythonRequest, PathMap, list[Target]],
    limits: Limits,
    emit: Callable[[Any], None],
) -> None:
    """The worker's entry point. It emits `(index of a target, edit)`, and waits for an Answer."""
    request, paths, targets = message
    if request.setup_hook:
        pkgutil.resolve_name(request.setup_hook)()
    with (
        record_samples(),
        zero_new_arrays(),
        intercept_minimisers(request.minimisers, lambda *call: _get_observer().minimise(*call)),
        np.errstate(all="ignore"),
        suppress(TrialStopped),
    ):
        search = _TrialSearch(request, paths, limits, targets)
        # The targets take turns, since either may be out of reach.
        values = [index for index, target in enumerate(targets) if not target.is_output]
        outputs = filter(search.is_observable, range(len(values), len(targets)))
        queue = deque((k, search.run_trials(k)) for k in (*values, *islice(outputs, 1)))
        while queue:
            index, trials = queue.popleft()
            if not (trial := next(trials, None)):
                continue
            edit, is_met = trial
            if is_met:
                emit((index, edit))
            if not is_met or receive_message() is Answer.CONTINUE:
                queue.append((index, trials))


class _Observer:
    """The hook of probes.py. It passes each execution of the probe `key` to `receive`.

    An edit changes an optimiser's path. So with a `point`, only the callbacks' executions at that
    point count, and they precede each run of an optimiser.
    """

    def __init__(self, key: int | None, receive: Receive, point: np.ndarray | None = None) -> None:
        self.target_key, self.receive, self.point = key, receive, point
        self.key = key if point is None else None  # of the probe that is observed now
        self.operands: deque[Any] = deque(maxlen=MAX_OPERANDS)
        self.execution_count = 0

    def minimise(self, arguments: dict[str, Any], run: Callable[[], Any]) -> Any:
        if self.point is not None:
            self.key = self.target_key
            evaluate_callbacks(arguments, self.point)
            self.key = None
        return run()

    def observe[T](self, key: int, value: T) -> T:
        if key == self.key:
            self.operands.append(value)
        return value

    def finish[T](self, key: int, value: T) -> T:
        if key == self.key:
            self.execution_count += 1
            values = [*self.operands, value]
            self.operands.clear()
            self.receive(self.execution_count, values)
        return value


class _Baseline(NamedTuple):
    """What the unedited port does, from one checkpoint."""

    execution: float  # of the target's statement that has its value; infinite for the last
    values: list[TracedValue]  # of that execution
    seconds: float

    def has_value(self, value: TracedValue) -> bool:
        return any(are_values_equal(value, own) for own in self.values)


class _TrialSearch:
    """Runs the port as far as the candidates of `targets`, and then its trials."""

    def __init__(
        self, request: PythonRequest, paths: PathMap, limits: Limits, targets: list[Target]
    ) -> None:
        self.limits, self.targets = limits, targets
        self._get_baseline = cache(self._find_baseline)
        self.sources = ScriptSources(paths, request.traced_directories)
        self.runtime = TrialRuntime(self.sources, request.settings)
        candidates = [candidate for target in targets for candidate in target.candidates]
        self.sites: dict[Position, list[EditSite]] = {
            (file, line): list(find_edit_sites(self._get_source(file), line))
            for file, line in {candidate.position for candidate in candidates}
        }
        self.runtime.sites = [site for sites in self.sites.values() for site in sites]
        self.runtime.probes = [
            (t.actual.statement, probes.Probe(key, t.actual.statement.absolute_line, t.variable))
            for key, t in enumerate(targets)
        ]
        script = paths.script_directory / request.script.name
        self.runtime.install(script, request.arguments)
        vars(builtins).update({probes.HOOK: _Observer(None, _ignore), "print": _ignore})
        limits.timeout = self.max_seconds = TIMEOUT_SHARE * request.timeout
        lines = [*(c.start_line for c in candidates), *(target.end_line for target in targets)]
        try:
            with limits.enforce():
                self.runtime.save_checkpoints(script, lines)
        except BaseException as error:  # such as a timeout, or the script's own exit
            raise TrialStopped from error

    def is_observable(self, key: int) -> bool:
        """Return whether a trial without an edit shows the value of that target."""
        return bool(self._get_baseline(key, self.targets[key].end_line))

    def run_trials(self, key: int) -> Iterator[tuple[SourceEdit, bool]]:
        """Yield each edit within the budget, cheapest first, and whether it meets the target."""
        target = self.targets[key]
        remaining_count, remaining_seconds = target.max_trial_count, self.max_seconds
        ineffective_counts: Counter[Position] = Counter()
        effective = {c.position for c in target.candidates if c.is_in_slice}
        for _, candidate, edit in sorted(self._list_trials(target), key=lambda trial: trial[0]):
            position, start_time = candidate.position, time.process_time()
            if ineffective_counts[position] >= MAX_INEFFECTIVE_EDITS and position not in effective:
                continue
            if baseline := self._get_baseline(key, candidate.start_line):
                values = self._run_edit(key, candidate.start_line, edit, baseline)
                changed = list(filterfalse(baseline.has_value, values))
                if changed:
                    effective.add(position)
                elif values:
                    ineffective_counts[position] += 1
                remaining_count -= 1
            remaining_seconds -= time.process_time() - start_time
            if baseline:
                yield edit, any(map(target.is_met_by, changed))
            if min(remaining_count, remaining_seconds) <= 0:
                return

    def _get_source(self, file: Path) -> PythonSource:
        return self.sources.get_source(self.sources.paths.to_copy_path(file))

    def _list_trials(self, target: Target) -> Iterator[tuple[float, Candidate, SourceEdit]]:
        """Yield the cost, the statement and the edit of each possible trial."""
        for candidate in target.candidates:
            file_text = self._get_source(candidate.position[0]).text
            for site in self.sites[candidate.position]:
                variants = generate_variants(
                    site.text, site.is_expression, candidate.context, file_text
                )
                for variant, cost in variants.items():
                    yield candidate.cost + cost, candidate, SourceEdit(site, variant)

    def _find_baseline(self, key: int, start_line: int) -> _Baseline | None:
        """Run the unedited port. Return None if it lacks the target's value from `start_line`."""
        target, start_time = self.targets[key], time.process_time()
        actual = target.actual
        found: list[_Baseline] = []

        def receive(number: int, operands: list[Any]) -> None:
            if found:
                raise TrialStopped
            values = _build_values(actual, operands, self.sources.get_statements)
            if any(are_values_equal(value, actual) for value in values):
                found.append(_Baseline(number, values, time.process_time() - start_time))
                if (number == 1 and not actual.statement.loop) or target.point is not None:
                    raise TrialStopped

        execution_count = self._run_trial(key, start_line, None, self.max_seconds, receive)
        if found and 1 < found[0].execution == execution_count and target.point is None:
            return found[0]._replace(execution=math.inf)  # an edit may lengthen its loop
        return found[0] if found else None

    def _run_edit(
        self, key: int, start_line: int, edit: SourceEdit, baseline: _Baseline
    ) -> list[TracedValue]:
        """Return the values of the target's execution with `edit`, or none if it is not reached."""
        latest: list[Any] = []

        def receive(number: int, operands: list[Any]) -> None:
            latest[:] = [v.copy() if isinstance(v, np.ndarray) else v for v in operands]
            if number >= baseline.execution:
                raise TrialStopped

        timeout = max(MIN_TIMEOUT, TIMEOUT_FACTOR * baseline.seconds)
        self._run_trial(key, start_line, edit, timeout, receive)
        return _build_values(self.targets[key].actual, latest, self.sources.get_statements)

    def _run_trial(
        self,
        key: int,
        start_line: int,
        edit: SourceEdit | None,
        timeout: float,
        receive: Receive,
    ) -> int:
        """Run the port from `start_line`, and return how often the target's statement ran."""
        vars(builtins)[probes.HOOK] = observer = _Observer(key, receive, self.targets[key].point)
        self.limits.timeout = timeout
        with suppress(BaseException):  # an edit may raise anything
            code = self.runtime.prepare_trial(edit, start_line, self.targets[key].end_line)
            with self.limits.enforce(), call_periodically(_stop_trial, timeout):
                exec(code, vars(self.runtime.main))
        return observer.execution_count


def _get_observer() -> _Observer:
    return vars(builtins)[probes.HOOK]


def _stop_trial(frame: object) -> None:
    """End a trial at its timeout. `Limits` would let it run for up to 0.1 s more."""
    raise TrialStopped


def _ignore(*args: Any, **options: Any) -> None:
    pass


def _build_values(
    actual: TracedValue, operands: list[Any], is_traced: IsTraced
) -> list[TracedValue]:
    """Return a value like `actual` for each array or string in `operands`."""
    parts = [part for operand in operands for _, part in extract_parts("", operand, is_traced)]
    if actual.is_text:
        texts = (part for part in parts if isinstance(part, str))
        texts = (" ".join(text.split()) if actual.destination else text for text in texts)
        return [replace(actual, snapshot=TextSnapshot.encode(text)) for text in texts]
    arrays = [part for part in parts if isinstance(part, np.ndarray)]
    if actual.shape and len(scalars := [array for array in arrays if not array.ndim]) > 1:
        arrays.append(np.array(scalars))  # as in print(x[0], x[1])
    return [replace(actual, snapshot=take_snapshot(array)) for array in arrays]
