"""Standard output and error while a command runs. All that it prints passes through here."""

import contextlib
import errno
import io
import os
import sys
from collections.abc import Iterator
from typing import TextIO

from mlclass._console import enable_transliteration, escape_control_characters

SIGPIPE_EXIT_STATUS = 141  # what a shell reports for a program that SIGPIPE ended


class SanitizedStream(io.TextIOBase):
    """Escapes control characters. It has no `buffer`, through which Click would bypass it."""

    def __init__(self, target: TextIO, *, allows_escapes: bool = False) -> None:
        self.target, self.allows_escapes = target, allows_escapes

    @property
    def encoding(self) -> str:  # type: ignore[override]
        return self.target.encoding

    def isatty(self) -> bool:
        return self.target.isatty()

    def fileno(self) -> int:
        return self.target.fileno()

    def write(self, text: str) -> int:
        try:
            self.target.write(text if self.allows_escapes else escape_control_characters(text))
            self.target.flush()
        except OSError as error:
            if error.errno not in (errno.EPIPE, errno.EINVAL):  # Windows raises EINVAL
                raise
            os.dup2(os.open(os.devnull, os.O_WRONLY), self.fileno())  # Python flushes again at exit
            sys.exit(SIGPIPE_EXIT_STATUS)
        return len(text)


@contextlib.contextmanager
def sanitize_streams() -> Iterator[None]:
    enable_transliteration()
    with (
        contextlib.redirect_stdout(SanitizedStream(sys.stdout)),
        contextlib.redirect_stderr(SanitizedStream(sys.stderr)),
    ):
        yield
