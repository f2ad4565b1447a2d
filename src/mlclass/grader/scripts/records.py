"""The records that enter and leave the grading of scripts."""

import threading
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from mlclass._core.comparison.diagnostic import Diagnostic
from mlclass._core.comparison.location import SourceLocation
from mlclass._core.comparison.verdict import Verdict
from mlclass._core.execution.recorded_calls import RecordedCall
from mlclass._core.source.statements import Statement
from mlclass.grader.scripts.discovery import Script

if TYPE_CHECKING:  # a dataclass would resolve a lazy import
    from mlclass._core.tracer.graph import Trace

MAX_MESSAGE_LENGTH = 200
SCRIPT_TIMEOUT = 10.0  # CPU seconds. A quick run of a course exercise takes under 1.


@dataclass(frozen=True)
class GradedFunction:
    """What the rules need to know of the result for one of the learner's functions."""

    file: Path
    name: str
    course_name: str  # "" if it is unidentified
    verdict: Verdict
    roles: Mapping[str, str]  # the course's name for each parameter of a Python function
    course_parameters: Sequence[str]  # in order, which gives the roles of a .m function
    outputs: Sequence[str]
    has_notes: bool  # its convention differs from Octave's
    has_syntax_error: bool

    @property
    def id(self) -> str:
        return f"{self.file}:{self.name}"


@dataclass(frozen=True)
class RunContext:
    """What all the runs of one submission share."""

    root: Path
    files: Sequence[Path]  # all those under `root`
    cancel: threading.Event


@dataclass(frozen=True)
class ScriptRun:
    """One execution of `file`. It has either a `trace` or a `problem`."""

    file: Path
    trace: Trace | None = None
    problem: Diagnostic | None = None
    has_shortened_loop: bool = False
    has_stopped_optimiser: bool = False
    substitutes: tuple[str, ...] = ()  # the data files that it lacked, and mlclass supplied
    recorded_calls: tuple[RecordedCall, ...] = ()


@dataclass(frozen=True)
class ScriptResult:
    file: Path
    verdict: Verdict
    diagnostics: tuple[Diagnostic, ...] = ()  # the cause, and then any details

    @property
    def location(self) -> SourceLocation | None:
        """The location of the cause."""
        return self.diagnostics[0].location if self.diagnostics else None


def locate_statement(statement: Statement) -> SourceLocation:
    """Return the location of the first line of `statement`."""
    first_line = statement.code.partition("\n")[0]
    return SourceLocation(statement.file, statement.line, statement.cell, first_line)


def build_diagnostic(code: str, statement: Statement | None = None, /, **values: Any) -> Diagnostic:
    """Return the diagnostic `code` at `statement`, with `values` for the fields of its message."""
    return Diagnostic(code, locate_statement(statement) if statement else None, frozendict(values))


def shorten_message(message: str) -> str:
    """Return the start of the first line of `message`, without a final full stop."""
    return message.strip().partition("\n")[0][:MAX_MESSAGE_LENGTH].rstrip(". ")


def diagnose_internal_error(error: Exception | str) -> Diagnostic:
    """Return the diagnostic for `error`, which mlclass's own code raised."""
    message = error if isinstance(error, str) else f"{type(error).__name__}: {error}"
    return build_diagnostic("internal-error", error=shorten_message(message))


def isolate_errors(run_script: Callable[..., ScriptRun], script: Script, *args: Any) -> ScriptRun:
    """Return `run_script(script, *args)`. An error in mlclass costs this run, and no other."""
    try:
        return run_script(script, *args)
    except InterruptedError:
        raise
    except Exception as error:
        return ScriptRun(script.file, problem=diagnose_internal_error(error))
