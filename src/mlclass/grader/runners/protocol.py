"""The messages between the Python runner and its worker process."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from mlclass.grader.results import Result
lazy from mlclass._core.execution.recorded_calls import RecordedCalls


@dataclass(frozen=True)
class CallTimeouts:
    """The CPU seconds for one call. On the test cases, most calls take under a millisecond."""

    named: float = 3.0
    unnamed: float = 1.0  # if its name suggests no course function
    training: float = 10.0
    stopped_callee: float = 0.2  # if a function that it calls has exceeded a limit


@dataclass(frozen=True)
class GradingRequest:
    path: Path
    known_results: Mapping[str, Result]  # by id; these functions are not graded again
    recorded_calls: RecordedCalls
    repairs: bool
    timeouts: CallTimeouts


@dataclass(frozen=True)
class FunctionStarted:
    """`fallback` is reported, with the cause, if the worker ends before the function's result."""

    fallback: Result


@dataclass(frozen=True)
class RepairStarted:
    """Every function has a verdict, which stands even if the worker ends."""
