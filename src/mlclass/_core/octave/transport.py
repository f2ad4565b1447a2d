"""Exchange MAT files with an OctaveProcess through oct2py.

This is the only module that imports oct2py or uses its private members. They are why oct2py's
version is pinned; tests/octave/test_transport.py checks each assumption made about them.
"""

import builtins
import importlib.util
import logging
import shutil
import threading
from collections.abc import Callable, Sequence
from functools import cache
from pathlib import Path
from types import ModuleType, SimpleNamespace
from typing import Any

from mlclass._core.octave import mat_file
from mlclass._core.octave.errors import OctaveError
from mlclass._core.octave.process import OctaveProcess
from mlclass._core.octave.values import pack, unpack

# They serve oct2py's own terminal, its OCT2PY_* variables, and types that values.py never leaves in
# a message. Importing them takes nine times as long as importing NumPy.
UNUSED_IMPORTS = frozenset(
    {"metakernel", "octave_kernel", "pandas", "pexpect", "scipy", "settings"}
)

_import_lock = threading.Lock()


class Transport:
    """Calls functions in `process`, which must have `tools_directory` on its load path."""

    def __init__(self, process: OctaveProcess, tools_directory: Path) -> None:
        with _import_lock:
            self._core = import_oct2py_module("core")
        shutil.copyfile(Path(self._core.HERE, "_pyeval.m"), tools_directory / "_pyeval.m")
        self._request_file = process.directory / "writer.mat"
        self._process = process
        self._respond: Callable[[Any], Any] | None = None
        self._client = _create_client(self._core, process.directory, self._evaluate)

    def call(
        self,
        function_name: str,
        argument: Any,
        timeout: float | None,
        respond: Callable[[Any], Any] | None = None,
    ) -> Any:
        """Return the first output of `function_name(argument)`, within `timeout` seconds.

        `respond` answers each call of m_files/mlclass_exchange.m, which restarts the timeout.
        """
        self._respond = respond
        with open(self._request_file, "w+b") as self._client._out_fh:
            try:
                return self._client.feval(function_name, argument, timeout=timeout)
            except self._core.Oct2PyError as error:
                raise OctaveError(f"Octave could not make the call: {error}") from None

    def _evaluate(self, code: str, timeout: float | None) -> None:
        process = self._process
        # oct2py writes the directory into `code` unescaped. It is Octave's working directory.
        process.send(code.replace(process.directory.as_posix(), ".").rstrip(";"))
        process.wait(timeout)
        sections, file = process.output_sections, process.directory / "exchange.mat"
        while self._respond and file.exists():
            answer = self._respond(unpack(self._core.read_file(file, self._client)["packed"])[0])
            with file.with_name("answer.mat").open("wb") as stream:
                mat_file.savemat(stream, {"packed": pack([answer])})
            file.unlink()
            process.write_input(" ")
            process.wait(timeout)
        process.output_sections = sections


def _create_client(core: ModuleType, directory: Path, evaluate: Callable[..., None]) -> Any:
    """Return an Oct2Py that passes its code to `evaluate`, and starts no Octave of its own."""

    class Client(core.Oct2Py):  # type: ignore[name-defined]
        def __init__(self) -> None:
            self._settings = SimpleNamespace(
                temp_dir=str(directory),
                oned_as="column",
                keep_matlab_shapes=True,
                convert_to_float=True,
                auto_show=False,
                backend="disable",
                timeout=None,
            )
            self._logger = logging.getLogger(__name__)
            terminal = SimpleNamespace(interrupt=lambda: "")  # Ctrl-C kills the process instead
            self._engine = SimpleNamespace(eval=evaluate, repl=terminal)

        def exit(self) -> None:
            """Do nothing: the caller owns the process."""

        def _parse_error(self, err: dict[str, Any]) -> str:
            return err["message"]  # oct2py cannot format a stack under keep_matlab_shapes

    return Client()


@cache
def import_oct2py_module(name: str) -> ModuleType:
    """Return a private copy of the module `oct2py.name`, without its UNUSED_IMPORTS.

    `import oct2py` would start an Octave in the working directory, set TERM, and delete the user's
    octave-workspace file at exit. It stays unaffected, since the copy is not in `sys.modules`.
    """
    package = importlib.util.find_spec("oct2py")
    assert package and package.origin
    file = Path(package.origin).with_name(f"{name}.py")
    spec = importlib.util.spec_from_file_location(f"oct2py.{name}", file)
    assert spec and spec.loader
    module = importlib.util.module_from_spec(spec)
    vars(module)["__builtins__"] = vars(builtins) | {"__import__": _import_dependency}
    spec.loader.exec_module(module)
    return module


def _import_dependency(
    name: str, _globals: Any, _locals: Any, fromlist: Sequence[str] | None, level: int
) -> Any:
    """The `__import__` of oct2py's modules. An unused name becomes a class with no instances."""
    if name == "scipy.io":
        return mat_file
    if name.partition(".")[0] in UNUSED_IMPORTS:
        return SimpleNamespace({item: type(item, (Exception,), {}) for item in fromlist or ()})
    return import_oct2py_module(name) if level else __import__(name, fromlist=fromlist or ())
