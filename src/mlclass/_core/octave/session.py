"""Initialise an Octave process with the batch driver, the stubs and optionally the guard."""

import shutil
from pathlib import Path

from mlclass._core.octave.errors import OctaveError
from mlclass._core.octave.guard import redirect_builtin, write_guard
from mlclass._core.octave.process import CommandAbortedError, OctaveProcess
from mlclass._core.octave.sources import SourceCopies
from mlclass._core.octave.stubs import write_stubs
from mlclass._core.octave.transport import Transport

START_TIMEOUT = 120.0  # seconds; bounds the wait for an executable that never answers
MAX_QUOTED_CHARACTERS = 300  # of the output of an executable that is not Octave
SETUP_CODE = (
    'crash_dumps_octave_core(false); warning("off", "Octave:shadowed-function"); '
    'warning("off", "backtrace"); addpath([pwd(), filesep(), "tools"]); '
    'printf("\\n%s\\n%s", version(), version("-blas"))'
)


class Session:
    """A `process` that is ready for calls.

    Unless `writable` is None, it is guarded, and may write only there and in its own directory.
    If `is_silent`, it does not display the result of a statement that lacks a semicolon.
    """

    def __init__(
        self, process: OctaveProcess, writable: list[Path] | None, is_silent: bool
    ) -> None:
        self.process = process
        self.copies = SourceCopies(
            process.directory, bytes if writable is None else redirect_builtin
        )
        tools = process.directory / "tools"
        shutil.copytree(Path(__file__).with_name("m_files"), tools, copy_function=shutil.copyfile)
        tools.chmod(0o700)  # the package may be installed read-only
        write_stubs(tools)
        self.transport = Transport(process, tools)  # imports oct2py while Octave is starting
        setup_code = f"silent_functions({int(is_silent)}); {SETUP_CODE}"
        if writable is None:
            process.send(setup_code)
        else:
            write_guard(process.directory / "guard", [process.directory, *writable])
            process.send(f"{setup_code}; mlclass_guard()")
        try:
            process.wait(START_TIMEOUT)
        except CommandAbortedError as error:
            output = " ".join("".join(error.sections).split())[:MAX_QUOTED_CHARACTERS]
            raise OctaveError(
                f"{process.executable} did not start as Octave: it {error}. {output}".strip()
            ) from None
        self.version, self.blas = process.output_sections[-1].splitlines()[-2:]
