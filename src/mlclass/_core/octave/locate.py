"""Find Octave without starting it."""

import os
import re
import shlex
import shutil
import sys
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from importlib import metadata
from pathlib import Path

from mlclass._core.octave.errors import OctaveMissing

OCT2PY_VERSION = "6.1.1"  # as in pyproject.toml
CONDA_COMMAND = "`conda install -c conda-forge octave`"
INSTALL_COMMANDS = {
    "darwin": f"`brew install octave` or {CONDA_COMMAND}",
    "win32": "`winget install GNU.Octave` or the installer from octave.org",  # conda has none
    "linux": f"`sudo apt install octave libopenblas0-pthread` or {CONDA_COMMAND}",
}

# Directories that installers do not add to PATH, as (root, glob pattern).
INSTALL_DIRECTORIES = {
    "darwin": [
        ("/opt/homebrew", "bin"),
        ("/usr/local", "bin"),
        ("/opt/local", "bin"),
        ("/Applications", "Octave*.app/Contents/Resources/usr/bin"),
    ],
    "win32": [
        ("$ProgramFiles", "GNU Octave/Octave-*/mingw64/bin"),
        ("$LOCALAPPDATA", "Programs/GNU Octave/Octave-*/mingw64/bin"),
        ("C:/Octave", "Octave-*/mingw64/bin"),
    ],
}


@dataclass(frozen=True)
class Installation:
    """An installed Octave, and the environment variables that it needs."""

    argv: tuple[str, ...]
    variables: Mapping[str, str] = frozendict()

    @property
    def command(self) -> list[str]:
        """An argument list that sets `variables` and starts it."""
        settings = [f"{name}={value}" for name, value in self.variables.items()]
        return ["env", *settings, *self.argv] if settings else list(self.argv)

    def build_environment(self) -> dict[str, str]:
        """Return this process's environment, adjusted for running this Octave."""
        # These would put other directories, or another Octave's library, on the load path.
        excluded = ("OCTAVE_PATH", "OCTAVE_HOME")
        variables = {name: value for name, value in os.environ.items() if name not in excluded}
        if sys.platform == "win32":  # add the libraries and tools that Octave's launcher would
            binaries = Path(self.argv[0]).parent  # such as Octave-10.1.0/mingw64/bin
            candidates = [binaries, *(root / "usr" / "bin" for root in binaries.parents[:2])]
            directories = [str(directory) for directory in candidates if directory.is_dir()]
            variables["PATH"] = os.pathsep.join([*directories, variables.get("PATH", "")])
        return {**variables, **self.variables}


def find_octave() -> Installation:
    """Return the Octave that OCTAVE_EXECUTABLE names, or else the first on the search paths.

    Raises OctaveMissing if there is none.
    """
    if setting := os.environ.get("OCTAVE_EXECUTABLE"):
        return _resolve_setting(setting)
    for search_path in _list_search_paths():
        for name in ("octave-cli", "octave"):
            if program := shutil.which(name, path=search_path):
                return _build_installation(program)
    raise OctaveMissing(
        f"Octave was not found. {_format_install_advice()}, "
        "or set OCTAVE_EXECUTABLE to its octave-cli."
    )


def require_oct2py() -> None:
    """Raise OctaveMissing unless oct2py is the release whose private members transport.py uses."""
    try:
        version = metadata.version("oct2py")
    except metadata.PackageNotFoundError:
        version = None
    if version != OCT2PY_VERSION:
        state = f"has {version}" if version else "does not have it"
        raise OctaveMissing(
            f"Running Octave needs oct2py {OCT2PY_VERSION}, and this Python {state}. "
            f"Install it with `pip install oct2py=={OCT2PY_VERSION}`."
        )


def _resolve_setting(setting: str) -> Installation:
    """Return the Octave that `setting` names, as a path or, as in oct2py, a command line."""
    if program := shutil.which(os.path.expanduser(setting)):
        return _build_installation(program)
    try:
        executable, *options = shlex.split(setting)
    except ValueError:
        executable, options = setting, []
    if program := shutil.which(executable):
        return _build_installation(program, *options)
    raise OctaveMissing(
        f"OCTAVE_EXECUTABLE is {setting!r}, which is not a program. "
        f"Point it at octave-cli, or unset it. {_format_install_advice()} if it is missing."
    )


def _list_search_paths() -> Iterator[str]:
    yield os.environ.get("PATH", os.defpath)
    for prefix in (sys.prefix, os.environ.get("CONDA_PREFIX"), Path(sys.prefix).parent / ".octave"):
        if prefix:
            yield str(Path(prefix, "bin"))
    for root, pattern in INSTALL_DIRECTORIES.get(sys.platform, []):
        directories = map(str, Path(os.path.expandvars(root)).glob(pattern))
        yield from sorted(directories, key=_parse_version, reverse=True)  # the newest version first


def _parse_version(path: str) -> list[int]:
    return [int(digits) for digits in re.findall(r"\d+", path)]


def _build_installation(program: str, *options: str) -> Installation:
    path = Path(program).absolute()
    if path.stem == "octave":  # the launcher beside octave-cli may look for a display
        path = Path(shutil.which("octave-cli", path=path.parent) or path)
    prefix = path.resolve().parent.parent
    # conda's build finds its own library only through OCTAVE_HOME, which activation would set.
    is_conda = any(prefix.glob("conda-meta/octave-[0-9]*.json"))
    return Installation((str(path), *options), {"OCTAVE_HOME": str(prefix)} if is_conda else {})


def _format_install_advice() -> str:
    return f"Install it with {INSTALL_COMMANDS.get(sys.platform, CONDA_COMMAND)}"
