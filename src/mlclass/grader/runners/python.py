"""Run the worker process, and another whenever one ends, until every function has a result."""

import threading
from collections.abc import Iterable
from pathlib import Path

from mlclass._core.comparison.diagnostic import Diagnostic
from mlclass._core.execution.termination import Reason, WorkerTerminatedError
from mlclass._core.execution.worker import run_worker
from mlclass.grader.results import FailureKind, Result, make_diagnostic, summarise_error
from mlclass.grader.runners.protocol import (
    CallTimeouts,
    FunctionStarted,
    GradingRequest,
    RepairStarted,
)
lazy from mlclass._core.execution.recorded_calls import RecordedCalls

WORKER_ENTRY_POINT = f"{__package__}.python_worker:run_request"
CALL_TIMEOUTS = CallTimeouts()
TERMINATION_CODES = {Reason.TIME: "timed-out", Reason.MEMORY: "out-of-memory"}


def grade_python(
    path: Path,
    cancel: threading.Event,
    recorded_calls: RecordedCalls = frozendict(),
    known_results: Iterable[Result] = (),
    repairs: bool = True,
) -> tuple[list[Result], list[Diagnostic]]:
    """Return a result for each Python function at `path`, and the problems that belong to none.

    `known_results` are returned as they are, not graded again. Setting `cancel` ends the worker.
    """
    results = {result.id: result for result in known_results}
    problems: list[Diagnostic] = []
    while True:
        request = GradingRequest(path, dict(results), recorded_calls, repairs, CALL_TIMEOUTS)
        fallback, is_repairing = None, False
        try:
            for event in run_worker(WORKER_ENTRY_POINT, request, cancel=cancel):
                match event:
                    case FunctionStarted():
                        fallback = event.fallback
                    case RepairStarted():
                        is_repairing = True
                    case Result():
                        results[event.id], fallback = event, None
                    case Diagnostic() if event not in problems:
                        problems.append(event)
        except WorkerTerminatedError as error:
            if fallback:
                results[fallback.id] = classify_termination(fallback, error)
                continue
            # During repair, a patch may have ended the worker.
            if not is_repairing or error.reason is Reason.INTERNAL:
                code = "repair-internal-error" if is_repairing else "python-worker-failed"
                problems.append(make_diagnostic(code, error=summarise_error(str(error))))
        return list(results.values()), problems


def classify_termination(fallback: Result, error: WorkerTerminatedError) -> Result:
    """Return `fallback`, the result of the function that was running when `error` occurred."""
    if error.reason is Reason.INTERNAL:
        return fallback.with_internal_error(str(error))
    cause = make_diagnostic(TERMINATION_CODES.get(error.reason, "crashed"), message=str(error))
    return fallback.with_verdict(fallback.verdict, cause).with_failure(FailureKind.RESOURCE_LIMIT)
