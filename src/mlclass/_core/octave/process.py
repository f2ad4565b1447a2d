"""One Octave process, driven through pipes, in its own temporary directory.

This replaces oct2py's pseudo-terminal, on which output resets the timeout, Ctrl-C is ignored, and
text that resembles a prompt is parsed as one.
"""

import contextlib
import secrets
import signal
import subprocess
import threading
from queue import Empty, SimpleQueue
from typing import IO, NamedTuple

from mlclass._core.execution.resource_monitor import ResourceMonitor
from mlclass._core.execution.termination import Reason, WorkerTerminatedError
from mlclass._core.execution.workspace import Workspace
from mlclass._core.octave.errors import OctaveError
from mlclass._core.octave.locate import find_octave, require_oct2py

OPTIONS = ["--no-gui", "--no-window-system", "--norc", "--no-history", "--quiet"]
THREAD_VARIABLES = [
    *("OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS")
]
MAX_OUTPUT_CHARACTERS = 50_000  # for each case; bounds the memory used by code that prints forever
TRUNCATION_NOTICE = "\n[output truncated]\n"


class CommandOutput(NamedTuple):
    is_complete: bool
    sections: list[str]  # the printed text, split at each separator


class CommandAbortedError(OctaveError):
    """A command did not complete. `sections` is its output so far, split at each separator."""

    def __init__(self, message: str, reason: Reason, sections: list[str]) -> None:
        super().__init__(message, reason)
        self.sections = sections


class OctaveProcess:
    """Runs commands one at a time. It must be closed after any failure.

    `threads` sets the BLAS thread count. With a `monitor`, timeouts are in CPU time; without one,
    in wall-clock time.
    """

    def __init__(self, threads: int | None, monitor: ResourceMonitor | None) -> None:
        installation = find_octave()
        require_oct2py()
        environment = installation.build_environment()
        if threads:
            environment |= dict.fromkeys(THREAD_VARIABLES, str(threads))

        self.executable = installation.argv[0]
        self.separator = secrets.token_hex(16)  # printed on its own line before each case
        self.output_sections: list[str] = []  # of the latest command
        self._terminator = secrets.token_hex(16)  # printed on its own line after each command
        environment["MLCLASS_TERMINATOR"] = self._terminator  # for m_files/mlclass_exchange.m
        self._monitor = monitor
        self._workspace = Workspace()
        self.directory, self.close = self._workspace.directory, self._workspace.close
        try:
            self._popen = self._workspace.start_process(
                [*installation.argv, *OPTIONS],
                environment,
                stderr=subprocess.STDOUT,
                encoding="utf-8",
                errors="replace",
            )
        except OSError as error:
            self.close()
            raise OctaveError(f"{self.executable} failed to start: {error.strerror}") from error
        self.pid = self._popen.pid

        self._outputs: SimpleQueue[CommandOutput] = SimpleQueue()
        arguments = (self._popen.stdout, self.separator, self._terminator, self._outputs)
        threading.Thread(target=_read_outputs, args=arguments, daemon=True).start()

    @property
    def is_alive(self) -> bool:
        """Whether it can accept a command."""
        return self._workspace.is_open and self._popen.poll() is None

    def send(self, code: str) -> None:
        """Start executing `code`, one line of Octave."""
        # On one line, so that code which reads standard input cannot consume the terminator.
        self.write_input(f'{code}; fprintf("\\n{self._terminator}\\n"); fflush(1);\n')

    def write_input(self, text: str) -> None:
        """Write `text` to Octave's standard input."""
        stdin = self._popen.stdin
        assert stdin
        with contextlib.suppress(OSError):  # if Octave has exited, wait() reports the cause
            stdin.write(text)
            stdin.flush()

    def wait(self, timeout: float | None) -> None:
        """Wait for the command to complete, and store its output in `output_sections`.

        Raises CommandAbortedError if Octave exits, or exceeds `timeout` seconds or another limit.
        """
        try:
            is_complete, self.output_sections = self._receive_output(timeout)
        except WorkerTerminatedError as error:
            self.close()
            with contextlib.suppress(Empty):
                self.output_sections = self._outputs.get(timeout=1).sections
            raise CommandAbortedError(str(error), error.reason, self.output_sections) from None
        if not is_complete:
            with contextlib.suppress(subprocess.TimeoutExpired):
                self._popen.wait(1)
            self.close()
            if (status := self._popen.returncode) < 0:
                message, reason = f"crashed ({signal.strsignal(-status)})", Reason.CRASH
            else:
                message, reason = f"exited with status {status}", Reason.EXIT
            raise CommandAbortedError(message, reason, self.output_sections)

    def _receive_output(self, timeout: float | None) -> CommandOutput:
        if self._monitor:
            return self._monitor.wait_for_message(self._outputs, self.pid, timeout)
        try:
            return self._outputs.get(timeout=timeout)
        except Empty:
            raise WorkerTerminatedError(Reason.TIME, f"timed out after {timeout:g} s") from None


def _read_outputs(
    stream: IO[str], separator: str, terminator: str, outputs: SimpleQueue[CommandOutput]
) -> None:
    """Put each command's output from `stream` into `outputs`, truncating long sections."""
    sections: list[str] = []
    text = ""
    with stream:
        while line := stream.readline(MAX_OUTPUT_CHARACTERS):
            marker = line.rstrip("\n")
            if marker in (separator, terminator):
                text = text[:-1]  # the newline that put the marker on its own line
                if len(text) > MAX_OUTPUT_CHARACTERS:
                    text = text[:MAX_OUTPUT_CHARACTERS] + TRUNCATION_NOTICE
                sections.append(text)
                text = ""
                if marker == terminator:
                    outputs.put(CommandOutput(True, sections))
                    sections = []
            elif len(text) <= MAX_OUTPUT_CHARACTERS + 1:
                text += line
    outputs.put(CommandOutput(False, [*sections, text]))
