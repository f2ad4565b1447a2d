"""The bridge's exceptions, and the format of the error messages in its replies."""

import re
from pathlib import Path

from mlclass._core.comparison.location import SourceLocation
from mlclass._core.execution.termination import Reason

# m_files/mlclass_batch.m appends "(file:line)" to a run-time error.
_FRAME_SUFFIX = re.compile(r" ?\((?P<file>(\w:)?[/\\].*\.m):(?P<line>\d+)\)$")
# "near line 2 of file f.m" in Octave 7, and "near line 2, column 11 in file f.m" in Octave 10.
_SYNTAX_ERROR_POSITION = re.compile(r"line (?P<line>\d+)\D.*?file (?P<file>.*\.m)\b")


class OctaveError(RuntimeError):
    """Octave could not complete a call: it timed out, crashed or failed to start.

    `reason` is TIME, MEMORY, EXIT or CRASH if the called code is the cause, and otherwise INTERNAL.
    """

    def __init__(self, message: str, reason: Reason = Reason.INTERNAL) -> None:
        super().__init__(message)
        self.reason = reason


class OctaveMissing(OctaveError):
    """Octave or oct2py is not installed. The message says how to install it."""


def split_error_location(error: str) -> tuple[str, SourceLocation | None]:
    """Return the message of `error`, a `Reply.error`, on one line, and the location that it names.

    Only the location that the bridge appended is removed. Octave's own text is kept whole.
    """
    frame = _FRAME_SUFFIX.search(error)
    message = error[: frame.start()] if frame else error
    position = frame or _SYNTAX_ERROR_POSITION.search(error)
    location = SourceLocation(Path(position["file"]), int(position["line"])) if position else None
    # It points at a column of the line above.
    without_caret = re.sub(r"(?m)^\s*\^\s*$", "", message)
    return " ".join(without_caret.split()), location
