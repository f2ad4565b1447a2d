"""Why user code was stopped. Logic reads an exception's `reason`, never its message."""

from enum import StrEnum, auto


class Reason(StrEnum):
    TIME = auto()  # it exceeded its CPU time limit, or is blocked indefinitely
    MEMORY = auto()
    OUTPUT = auto()  # it exceeded the limit on printed characters
    INPUT = auto()  # it waits for keyboard input
    FILES = auto()  # it modifies a file, or in Octave enters a directory, outside its workspace
    NETWORK = auto()
    PROGRAMS = auto()  # it starts or kills another process
    EXIT = auto()
    CRASH = auto()
    ENVIRONMENT = auto()  # it needs a file, a library or a real object in place of a stub
    INTERNAL = auto()  # the fault is in mlclass


class ExecutionStopped(BaseException):
    """Aborts a call of user code. An `except Exception` in that code does not catch it."""

    def __init__(self, reason: Reason, message: str) -> None:
        super().__init__(message)
        self.reason = reason


class AccessDeniedError(PermissionError):
    """Denies one operation. A library that can do without the operation catches it."""

    def __init__(self, reason: Reason, message: str) -> None:
        super().__init__(message)
        self.reason = reason


class WorkerTerminatedError(RuntimeError):
    """Raised in the parent when a child process exits, or is killed, before it has finished.

    Unless `reason` is INTERNAL, the message is a predicate, such as "crashed (exit status 1)".
    """

    def __init__(self, reason: Reason, message: str) -> None:
        super().__init__(message)
        self.reason = reason
