"""Convert an exception from a learner's Python function to a `Failure`."""

import traceback
from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path
from types import CodeType, ModuleType

import numpy as np

from mlclass._core.comparison.diagnostic import Diagnostic
from mlclass._core.execution.loader import Module
from mlclass._core.execution.termination import AccessDeniedError, ExecutionStopped, Reason
from mlclass.grader.invocation.loops import Stack, locate_infinite_loop
from mlclass.grader.invocation.observation import Failure
from mlclass.grader.results import FailureKind, make_diagnostic, summarise_error

PROGRESS_DEPTH = 3  # frames, so that a deep recursion does not count as progress
MAX_LINE_COUNT = 200  # bounds the unreached lines that a failure counts
ARGUMENT_ERRORS = (
    ValueError,
    IndexError,
    TypeError,
    AttributeError,
    AssertionError,
    ArithmeticError,
)

to_path = cache(Path)


def build_failure(
    error: BaseException, modules: Mapping[Path, Module], stack_samples: Sequence[Stack]
) -> Failure:
    """Return the failure for `error`, located in the learner's `modules`.

    `stack_samples` are of the call that raised it.
    """
    stack = list(traceback.walk_tb(error.__traceback__))
    frames = [(to_path(frame.f_code.co_filename), line) for frame, line in stack]
    learner_frames = [(file, line) for file, line in frames if file in modules]
    location = learner_frames[-1] if learner_frames else (None, 0)
    if isinstance(error, ExecutionStopped) and error.reason in (Reason.TIME, Reason.OUTPUT):
        location = locate_infinite_loop(stack, stack_samples, modules) or location
    is_in_optimiser = frames[-1][0] not in modules and any(
        "optimize" in file.parts for file, _ in frames
    )
    cause, hint = diagnose_exception(error, is_in_optimiser)
    return Failure(
        classify_exception(error),
        cause,
        hint,
        file=location[0],
        line=location[1],
        progress=tuple(line for _, line in learner_frames[:PROGRESS_DEPTH]),
        undefined_name=get_undefined_name(error),
        exception=type(error).__name__,
        unreached_line_count=next(
            (
                count_lines_after(frame.f_code, line)
                for frame, line in stack
                if to_path(frame.f_code.co_filename) in modules
            ),
            MAX_LINE_COUNT,
        ),
    )


def count_lines_after(code: CodeType, line: int) -> int:
    """Return how many lines of `code` that hold instructions come after `line`."""
    later = {number for *_, number in code.co_lines() if number and number > line}
    return min(len(later), MAX_LINE_COUNT)


def get_undefined_name(error: BaseException) -> str:
    """Return the global, or as "self.name" the learner's attribute, that `error` found missing."""
    match error:
        case NameError(name=str(name)):
            return name
        case AttributeError(name=str(name)) if type(error.obj).__module__ == "learner":
            return f"self.{name}"
    return ""


def diagnose_exception(
    error: BaseException, is_in_optimiser: bool
) -> tuple[Diagnostic, Diagnostic | None]:
    """Return the cause of `error`, and a hint if there is one."""
    match error:
        case ExecutionStopped(reason=Reason.TIME):
            return make_diagnostic("timed-out", reason=error.reason), None
        case ExecutionStopped():
            return make_diagnostic("stopped", reason=error.reason, message=str(error)), None
        case AccessDeniedError():
            return make_diagnostic("access-denied", reason=error.reason, message=str(error)), None
        case SystemExit():
            return make_diagnostic("calls-exit"), None
        case MemoryError():
            return make_diagnostic("out-of-memory"), None
        case ModuleNotFoundError():
            cause = make_diagnostic("missing-library", name=error.name)
            return cause, make_diagnostic("hint-install-library")
    if is_in_optimiser:
        cause = make_diagnostic("raises-in-optimiser", error=summarise_error(error))
        return cause, make_diagnostic("hint-optimiser-shapes")
    return make_diagnostic("raises", error=summarise_error(error)), None


def classify_exception(error: BaseException) -> FailureKind:
    """Return the kind of failure that `error` is."""
    match error:
        case ExecutionStopped() | MemoryError() | RecursionError():
            return FailureKind.RESOURCE_LIMIT
        case AccessDeniedError():
            return FailureKind.UNCONDITIONAL
        case NotImplementedError():
            return FailureKind.NOT_IMPLEMENTED
        case SyntaxError():
            return FailureKind.SYNTAX
        case ImportError():
            return FailureKind.MISSING_LIBRARY
        case NameError() | AttributeError(obj=ModuleType()):
            return FailureKind.UNDEFINED_NAME
        case AttributeError() if get_undefined_name(error):
            return FailureKind.UNDEFINED_NAME
        case KeyError() | OSError():
            return FailureKind.UNEXPECTED_TYPE
        case AttributeError(name=str(name)) if len(name) > 1 and not hasattr(np.ndarray, name):
            return FailureKind.UNEXPECTED_TYPE
    return (
        FailureKind.EXCEPTION if isinstance(error, ARGUMENT_ERRORS) else FailureKind.UNCONDITIONAL
    )
