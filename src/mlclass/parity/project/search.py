"""Find the conventions under which a port agrees with Octave, and settle what still differs.

The declared conventions come first. If a call fails, the alternatives are tried on the smallest
such call, and one that passes it is tried on all. Another form of the arguments is accepted only if
the port raises on the declared form: if it returns wrong numbers instead, as broadcasting a column
against a 1-D array does, the alternative is only a hint. So is an index argument from 0, which may
be a missing `- 1`.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from mlclass._core.comparison.arrays import compute_max_abs
from mlclass._core.comparison.results import NumericMismatch
from mlclass._core.comparison.structure import find_arrays
from mlclass.parity.drift import TRIAL_COUNT
from mlclass.parity.evaluation import CaseResult
from mlclass.parity.failures import count_argument_entries, select_smallest_failure
from mlclass.parity.project.conventions import Conventions, list_alternatives
from mlclass.parity.project.jobs import Binding
from mlclass.parity.project.recording import RecordedCall
from mlclass.parity.project.replay import Attempt, Replay
from mlclass.parity.reference import account_for_drift

# These only undo what converting the arguments lost, so a port need not declare them.
NEUTRAL_FIELDS = frozenset({"keeps_rank", "has_octave_handles", "has_single_output_handles"})
SEARCH_SECONDS = 10.0  # bounds the time spent on the alternatives for one call, and on its drift


@dataclass(frozen=True)
class SearchResult:
    """The best `attempt`. It would pass with `hint`, which the port has to declare."""

    attempt: Attempt
    hint: Conventions | None = None


def search_conventions(
    replay: Replay,
    calls: Sequence[RecordedCall],
    substitutes: Sequence[Binding],
    infer_conventions: Callable[[], Conventions],
) -> SearchResult:
    """Return the best attempt at `calls`, in which Octave stands in for `substitutes`.

    `infer_conventions` returns those that the port's other functions show it to follow.
    """
    base = replay.binding.conventions
    first = replay.run_calls(calls, base, substitutes)
    if first.failed and not _has_stopped(first.results[-1]) and infer_conventions() != base:
        attempts = first, replay.run_calls(calls, infer_conventions(), substitutes)
        first = min(attempts, key=lambda a: (*_count_faults(a), sum(r.error for r in a.results)))
    if not first.failed or _has_stopped(first.results[-1]):
        return SearchResult(first)
    return _try_alternatives(replay, first)


def _try_alternatives(replay: Replay, first: Attempt) -> SearchResult:
    calls, substitutes = first.calls, first.substitutes
    raised = [result for result in first.failed if result.call.error]
    call = first.get_call(select_smallest_failure(raised or first.failed))

    best, hint, seconds = first, None, 0.0
    for conventions in list_alternatives(
        first.conventions, call.arguments, replay.index_parameters
    ):
        probe = replay.run_calls([call], conventions, substitutes)
        if not probe.results or _has_stopped(probe.results[0]):
            break
        changes = conventions.find_changes(first.conventions).keys()
        is_acceptable = "indices" not in changes if raised else changes <= NEUTRAL_FIELDS
        ends_error = is_acceptable and best is first and raised and not probe.results[0].call.error
        if not probe.failed or ends_error:
            attempt = replay.run_calls(calls, conventions, substitutes)
            if is_acceptable and _count_faults(attempt) < _count_faults(best):
                best = attempt
            elif not attempt.failed:
                hint = hint or conventions
        seconds += probe.outcomes[0].seconds
        if not best.failed or seconds > SEARCH_SECONDS:
            break
    return SearchResult(best, hint)


def _has_stopped(result: CaseResult) -> bool:
    return bool(result.call.error and result.call.error.code != "python-error")


def _count_faults(attempt: Attempt) -> tuple[int, int, int]:
    """Return the calls of `attempt` that raised, that failed, and that were not made."""
    error_count = sum(bool(result.call.error) for result in attempt.results)
    return error_count, len(attempt.failed), -len(attempt.results)


def settle_differences(replay: Replay, attempt: Attempt) -> Attempt:
    """Return `attempt` with its failures revised by their drift, until one is certain."""
    results = list(attempt.results)
    for result in sorted(attempt.failed, key=count_argument_entries):
        affordable_count = int(SEARCH_SECONDS / (attempt.get_call(result).seconds + 1e-9))
        trial_count = max(2, min(affordable_count, TRIAL_COUNT))
        [revised] = account_for_drift([result], replay.reference, attempt.criteria, trial_count)
        results[result.case.number - 1] = (
            revised if revised.has_failed else _rescale(revised, result)
        )
        if is_certain_failure(revised):
            break
    return replace(attempt, results=results)


def _rescale(revised: CaseResult, original: CaseResult) -> CaseResult:
    """Return `revised` with the error of `original`, a cancellation, relative to its arguments."""
    arrays = find_arrays(original.case.octave_arguments)
    scale = max(map(compute_max_abs, arrays), default=0.0) or 1.0
    pairs = (
        o.mismatch.pair for o in original.mismatches if isinstance(o.mismatch, NumericMismatch)
    )
    error = max(float(pair.compute_differences().max()) for pair in pairs) / scale
    return replace(revised, error=min(error, original.error))


def is_certain_failure(result: CaseResult) -> bool:
    """Return whether `result` failed, and neither conditioning nor Octave's state explains that."""
    is_stateful = any(diagnostic.code == "nondeterministic" for diagnostic in result.diagnostics)
    return result.has_failed and not (result.is_ill_conditioned or is_stateful)
