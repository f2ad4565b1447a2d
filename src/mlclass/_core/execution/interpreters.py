"""Validate another Python interpreter, before a worker is started in it."""

import re
import shutil
import subprocess
from pathlib import Path

MIN_VERSION = (3, 15)  # the worker is part of mlclass, which uses this version's syntax
PROBE_TIMEOUT = 30  # wall-clock seconds; bounds the wait for a program that is not Python
# Valid in every version of Python. It prints the version even if the import then fails.
PROBE = (
    "import sys; sys.stdout.write('python=%d.%d;' % sys.version_info[:2]); sys.stdout.flush(); "
    "sys.path[:] = filter(None, sys.path); import numpy; sys.stdout.write('numpy')"
)


def validate_interpreter(executable: str) -> Path:
    """Return the absolute path of `executable`, a path or a command on the PATH.

    Raises ValueError unless it is a Python of at least MIN_VERSION that can import NumPy.
    """
    if not (location := shutil.which(executable)):
        raise ValueError(f"{executable} is not an executable file, or a command on the PATH")
    path = Path(location).absolute()  # resolving a symlink would leave its virtual environment
    try:
        output = subprocess.run(
            [path, "-c", PROBE],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=PROBE_TIMEOUT,
            check=False,
        ).stdout
    except OSError, subprocess.TimeoutExpired:
        output = b""
    if not (match := re.search(rb"python=(\d+)\.(\d+);", output)):
        raise ValueError(f"{executable} is not a Python interpreter")
    major, minor = map(int, match.groups())
    if (major, minor) < MIN_VERSION:
        required = ".".join(map(str, MIN_VERSION))
        raise ValueError(
            f"{executable} is Python {major}.{minor}, and tracing needs {required} or later. "
            f"Install the port's libraries in a Python {required} environment, or omit --python: "
            "calls that only older libraries accept are emulated"
        )
    if not output.endswith(b"numpy"):
        raise ValueError(f"{executable} cannot import NumPy, which tracing needs")
    return path
