"""Decide each function's verdict, from the replay of its recorded calls.

A port that fails while one of its callees is not right is replayed with Octave standing in for
those callees. If it then agrees it is BLOCKED, and otherwise the fault is its own.
"""

import math
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any

from mlclass._core.comparison.diagnostic import Diagnostic
from mlclass._core.comparison.results import NumericMismatch
from mlclass._core.comparison.tolerance import are_close
from mlclass._core.comparison.verdict import Verdict
from mlclass._core.octave import Handle
from mlclass._core.tracer.optimisers import OPTIMISER_PATTERN
from mlclass._core.tracer.printed_text import PrintedNumber, parse_numbers
from mlclass._core.tracer.random_replay import KINDS as RANDOM_GENERATORS
from mlclass.parity.evaluation import CaseResult
from mlclass.parity.failures import (
    ParityFailure,
    analyse_failure,
    count_argument_entries,
    has_only_nan,
    select_smallest_failure,
)
from mlclass.parity.project.context import ProjectContext
from mlclass.parity.project.conventions import Conventions
from mlclass.parity.project.functions import ProjectFunction, list_reported_functions
from mlclass.parity.project.jobs import Binding
from mlclass.parity.project.recording import RecordedCall
from mlclass.parity.project.replay import DEFAULT_TOLERANCE, Attempt, Replay
from mlclass.parity.project.results import FunctionResult
from mlclass.parity.project.search import (
    NEUTRAL_FIELDS,
    SearchResult,
    is_certain_failure,
    search_conventions,
    settle_differences,
)
from mlclass.parity.project.worker import OctaveCallbackError
from mlclass.parity.reference import run_reference

MAX_CONDITIONING_ERROR = 1e-6  # beyond this, agreement within the drift shows too little


class ProjectChecker:
    """Checks the functions of `context`, each once, and callees before their callers need them."""

    def __init__(self, context: ProjectContext) -> None:
        self.context = context
        self.functions = list_reported_functions(context.project, context.settings, context.ports)
        self.attempts: dict[
            ProjectFunction, tuple[Replay, Attempt]
        ] = {}  # under the port's own callees
        self._results: dict[ProjectFunction, FunctionResult | None] = {}

    def check_function(self, function: ProjectFunction) -> FunctionResult:
        """Return the result for `function`."""
        if not (result := self._results.get(function)):
            self._results[function] = None  # in progress
            result = self._results[function] = self._decide_verdict(function)
        return result

    def _get_binding(self, function: ProjectFunction) -> Binding:
        """Return how `function` is ported. One that is being checked counts as right."""
        is_in_progress = self._results.get(function, True) is None
        result = None if is_in_progress else self.check_function(function)
        conventions = Conventions.from_settings(self.context.get_function_settings(function))
        if function in self.attempts:
            attempt = self.attempts[function][1]
            indices = {function.outputs[k] for k in attempt.criteria.zero_based_indices}
            conventions = replace(
                attempt.conventions, indices=attempt.conventions.indices | indices
            )
        is_right = not (result and result.can_block_callers)
        return Binding(function, result.port if result else None, conventions, is_right)

    def _decide_verdict(self, function: ProjectFunction) -> FunctionResult:
        calls, ports = self.context.calls[function], self.context.ports
        candidates = ports.find_candidates(function.name)
        port = candidates[0] if len(candidates) == 1 else None
        result = FunctionResult(function, Verdict.RIGHT, port, calls.count)
        if not calls.count:
            return replace(result, verdict=Verdict.NOT_COVERED, port=next(iter(candidates), None))
        if len(candidates) > 1:
            names = [ports.format_name(candidate) for candidate in candidates]
            return _conclude(
                result, Verdict.ERROR, "ambiguous-name", name=function.name, names=names
            )
        if not port and (error := ports.find_syntax_error()):
            return replace(result, verdict=Verdict.ERROR, reason=error)
        if not port or port.is_stub:
            return replace(result, verdict=Verdict.NOT_ATTEMPTED)
        if not calls.sample:
            return _conclude(result, Verdict.INCONCLUSIVE, "no-recorded-call")

        conventions = Conventions.from_settings(self.context.get_function_settings(function))
        replay = Replay(self.context, Binding(function, port, conventions), self._get_binding)
        search = self._search(replay, calls.sample, ())
        attempt = search.attempt
        self.attempts[function] = replay, attempt
        if not attempt.results:
            return _conclude(result, Verdict.INCONCLUSIVE, "too-many-callbacks")
        if (error := attempt.results[0].call.error) and error.code == "import-error":
            return replace(result, verdict=Verdict.ERROR, reason=error)
        worst_error = max(math.inf if r.call.error else r.error for r in attempt.results)
        result = replace(result, case_count=len(attempt.results), worst_error=worst_error)
        if any(map(is_certain_failure, attempt.results)):
            return self._attribute_failure(result, replay, search)
        return _evaluate_agreement(result, replay, attempt)

    def _search(
        self, replay: Replay, calls: Sequence[RecordedCall], substitutes: Sequence[Binding]
    ) -> SearchResult:
        search = search_conventions(
            replay, calls, substitutes, partial(self._infer_conventions, replay)
        )
        return replace(search, attempt=settle_differences(replay, search.attempt))

    def _infer_conventions(self, replay: Replay) -> Conventions:
        """Return the declared conventions of `replay`, with those that other ports imply."""
        conventions = replay.binding.conventions
        indices = conventions.indices | {*self._find_zero_based_parameters(replay.function)}
        callees = map(self._get_binding, replay.callees)
        if any(callee.conventions.vectors == "2d" for callee in callees):
            conventions = replace(conventions, vectors="2d")
        return replace(conventions, indices=indices)

    def _find_zero_based_parameters(self, function: ProjectFunction) -> Iterator[str]:
        """Yield the parameters that receive indices which another port returns from 0."""
        groups = self.context.index_groups
        for name in function.parameters:
            group = groups.get((function, name))
            for (source, output), number in groups.items():
                is_source = isinstance(source, ProjectFunction) and output in source.outputs
                if number == group and is_source and source is not function:
                    assert isinstance(source, ProjectFunction)
                    if output in self._get_binding(source).conventions.indices:
                        yield name

    def _attribute_failure(
        self, result: FunctionResult, replay: Replay, search: SearchResult
    ) -> FunctionResult:
        """Return `result` as BLOCKED if a callee causes the failure of `search`."""
        bindings = map(self._get_binding, replay.callees)
        suspects = [b for b in bindings if not b.is_right and self.context.calls[b.function].count]
        if not suspects:
            return _describe_failure(result, replay, search)
        failed = sorted(search.attempt.failed, key=count_argument_entries)
        calls = list(map(search.attempt.get_call, failed))
        retry = self._substitute_callees(replay, calls, suspects)
        if not retry.attempt.called_substitutes:
            return _describe_failure(result, replay, search)
        causes = [
            self.check_function(f) for f in replay.callees if f in retry.attempt.called_substitutes
        ]
        callees = {name: verdict for cause in causes for name, verdict in _list_root_causes(cause)}
        if retry.attempt.results and not any(map(is_certain_failure, retry.attempt.results)):
            return _conclude(result, Verdict.BLOCKED, "blocked", callees=callees)
        # A substitute may raise because the caller follows its port's signature, not Octave's.
        errors = (r.call.error.values.get("type") for r in retry.attempt.results if r.call.error)
        if retry.attempt.results and OctaveCallbackError.__name__ not in errors:
            own = _describe_failure(result, replay, retry)
            note = Diagnostic("substituted-callees", values=frozendict(callees=callees))
            return replace(own, notes=(*own.notes, note))
        own = _describe_failure(result, replay, search)
        if _has_own_divergence(own, callees):
            return own
        return _conclude(result, Verdict.BLOCKED, "blocked-unverified", callees=callees)

    def _substitute_callees(
        self, replay: Replay, calls: Sequence[RecordedCall], callees: list[Binding]
    ) -> SearchResult:
        """Search with Octave for `callees`, whose index outputs may count from either base."""
        search = self._search(replay, calls, callees)
        groups, zero_based = self.context.index_groups, []
        for callee in callees:
            function, conventions = callee.function, callee.conventions
            indices = {name for name in function.outputs if (function, name) in groups}
            conventions = replace(conventions, indices=conventions.indices | indices)
            zero_based.append(replace(callee, conventions=conventions))
        if search.attempt.failed and zero_based != callees:
            other = self._search(replay, calls, zero_based)
            return search if other.attempt.failed else other
        return search


def _conclude(result: FunctionResult, verdict: Verdict, code: str, **values: Any) -> FunctionResult:
    return replace(result, verdict=verdict, reason=Diagnostic(code, values=frozendict(values)))


def _list_root_causes(result: FunctionResult) -> list[tuple[str, Verdict]]:
    if result.verdict == Verdict.BLOCKED and result.reason:
        return list(result.reason.values["callees"].items())
    return [(result.function.name, result.verdict)]


def _has_own_divergence(result: FunctionResult, callees: dict[str, Verdict]) -> bool:
    """Return whether the traces of `result` diverge in its own code, and not at a callee."""
    difference = result.failure and result.failure.difference
    if not (difference and difference.octave) or difference.call_sites:
        return False
    return callees.keys().isdisjoint(re.findall(r"\w+", difference.octave.source_text))


def _evaluate_agreement(result: FunctionResult, replay: Replay, attempt: Attempt) -> FunctionResult:
    """Return the verdict of `attempt`, in which no call has certainly failed."""
    result = replace(result, notes=tuple(_describe_conventions(replay, attempt)))
    if not all(failed.is_ill_conditioned for failed in attempt.failed):
        result = replace(result, failure=_analyse_attempt(replay, attempt))
        if replay.words.isdisjoint(RANDOM_GENERATORS):
            return _conclude(result, Verdict.INCONCLUSIVE, "keeps-state")
        assert result.port
        may_sample = re.search(r"rand|rng|rvs", result.port.code)  # in a way that is not recorded
        verdict = Verdict.INCONCLUSIVE if may_sample else Verdict.WRONG
        return _conclude(result, verdict, "unshared-samples")
    if attempt.failed and result.worst_error > MAX_CONDITIONING_ERROR:
        result = replace(result, failure=_analyse_attempt(replay, attempt, traces=False))
        return _conclude(result, Verdict.INCONCLUSIVE, "ill-conditioned")
    if attempt.failed:
        result = replace(result, notes=(*result.notes, Diagnostic("within-drift")))
    outputs = (output for case in attempt.results for output in case.reply.outputs)
    if not any(case.file_count for case in attempt.results):
        if all(isinstance(output, Handle) for output in outputs):
            result = _compare_printed_numbers(result, replay, attempt)
        elif has_only_nan(attempt.results):
            return _conclude(result, Verdict.INCONCLUSIVE, "only-nan")
    outdated = [use for outcome in attempt.outcomes for use in outcome.outdated]
    if outdated and result.verdict == Verdict.RIGHT:
        return replace(result, verdict=Verdict.OUTDATED, reason=outdated[0])
    return result


def _compare_printed_numbers(
    result: FunctionResult, replay: Replay, attempt: Attempt
) -> FunctionResult:
    """Return the verdict of a function whose only comparable result is what it prints."""
    pairs = [(case.case, case.call) for case in attempt.results]
    replies = run_reference(pairs, replay.reference)
    texts = [(o.printed, r.printed) for o, r in zip(attempt.outcomes, replies, strict=True)]
    numbers = [(parse_numbers(actual), parse_numbers(expected)) for actual, expected in texts]
    if not any(e for _, e in numbers) or any(len(a) != len(e) for a, e in numbers):
        return _conclude(result, Verdict.INCONCLUSIVE, "nothing-to-compare")
    for (actual, expected), sides in zip(texts, numbers, strict=True):
        if any(map(_differ_beyond_rounding, *sides, strict=True)):
            values = {"actual": actual.strip(), "expected": expected.strip()}
            return _conclude(result, Verdict.WRONG, "printed-numbers", **values)
    return replace(result, notes=(*result.notes, Diagnostic("printed-only")))


def _differ_beyond_rounding(actual: PrintedNumber, expected: PrintedNumber) -> bool:
    """Return whether two printed numbers are no roundings of one value. Integers are exact."""
    if actual.value.is_integer() and expected.value.is_integer():
        return actual.value != expected.value
    tolerance = replace(DEFAULT_TOLERANCE, atol=actual.resolution + expected.resolution)
    return not are_close(actual.value, expected.value, tolerance)


def _describe_conventions(replay: Replay, attempt: Attempt) -> Iterator[Diagnostic]:
    """Yield a note for each convention that `attempt` needed, and the port has not declared."""
    changes = attempt.conventions.find_changes(replay.binding.conventions)
    for field in sorted(changes.keys() - NEUTRAL_FIELDS):
        yield Diagnostic(
            f"needs-{field}", values=frozendict(names=sorted(attempt.conventions.indices))
        )
    criteria, settings = attempt.criteria, replay.settings
    for code, indices, declared in (
        ("zero-based-output", criteria.zero_based_indices, settings.indices),
        ("factor-signs", criteria.sign_free_indices, settings.up_to_sign),
    ):
        outputs = (replay.function.outputs[index] for index in indices)
        if names := [name for name in outputs if name not in declared]:
            yield Diagnostic(code, values=frozendict(names=names))


def _describe_failure(
    result: FunctionResult, replay: Replay, search: SearchResult
) -> FunctionResult:
    """Return `result` with the verdict, lines and causes of the failure of `search`."""
    attempt = search.attempt
    failure = _analyse_attempt(replay, attempt)
    notes = list(_describe_conventions(replay, attempt))
    if search.hint:
        changes = search.hint.find_changes(replay.binding.conventions)
        values = frozendict(name=replay.function.name, changes=changes)
        notes.append(Diagnostic("would-agree", values=values))
    verdict = Verdict.ERROR if failure.smallest.call.error else Verdict.WRONG
    result = replace(result, verdict=verdict, failure=failure, notes=tuple(notes))
    details = [detail.code for detail in failure.difference.details] if failure.difference else []
    if "unshared-random-samples" in details and replay.words & {"randi", "randperm"}:
        return _conclude(result, Verdict.INCONCLUSIVE, "unshared-samples")  # there are many ways
    if optimiser := _find_differing_optimiser(replay, failure):
        return _conclude(result, Verdict.INCONCLUSIVE, "other-optimiser", name=optimiser)
    return result


def _analyse_attempt(replay: Replay, attempt: Attempt, traces: bool = True) -> ParityFailure:
    function, port = replay.function, replay.binding.port
    assert port
    certain = list(filter(is_certain_failure, attempt.results))
    smallest: CaseResult = select_smallest_failure(certain or attempt.results)
    argument_names = _name_values(function.parameters, len(smallest.case.arguments), "argument ")
    output_names = _name_values(function.outputs, smallest.case.nout, "output")
    sources = port.code, function.read_source().strip()
    failure = analyse_failure(attempt.results, smallest, (argument_names, output_names), sources)
    if traces and not smallest.call.error:
        with suppress(Exception):  # an error in this second run must not replace the failure
            return replace(failure, difference=replay.trace_failure(attempt, smallest))
    return failure


def _name_values(declared: Sequence[str], count: int, prefix: str) -> list[str]:
    names = [name for name in declared if name not in ("varargin", "varargout")]
    return [*names, *(f"{prefix}{k + 1}" for k in range(len(names), count))][:count]


def _find_differing_optimiser(replay: Replay, failure: ParityFailure) -> str | None:
    """Return the optimiser of the .m function, if the port uses another and diverges only there."""
    smallest, port = failure.smallest, replay.binding.port
    assert port
    mismatches = [output.mismatch for output in smallest.mismatches]
    if smallest.diagnostics or not all(isinstance(m, NumericMismatch) for m in mismatches):
        return None
    octave = failure.difference and failure.difference.octave
    words = re.findall(r"\w+", octave.source_text) if octave else sorted(replay.function.words)
    names = (word for word in words if re.fullmatch(OPTIMISER_PATTERN, word))
    return next((name for name in names if not replay.context.ports.find_candidates(name)), None)
