"""Load the functions of a port inside a worker, and replace the functions that they call.

A module is imported as Python would import it. A script or a notebook would train and plot, so only
its definitions run (see `_core/execution/loader.py`). The same applies to a module that imports a
function which is not ported yet.
"""

import ast
import builtins
import importlib
import importlib.util
import inspect
import sys
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from types import ModuleType
from typing import Any

from mlclass._core.execution.imports import ScriptImportHook
from mlclass._core.execution.loader import Project, load_function
from mlclass._core.execution.stubs import STUBBED_LIBRARIES
from mlclass._core.source.python import PythonSource
from mlclass._core.source.python_ast import get_last_name
from mlclass.parity.project.ports import PortFunction, normalise_function_name

COMPUTING_LIBRARIES = frozenset({"cv2", "numba"})  # a port's results or speed may depend on them


class PortLoader:
    """Loads from the `sources` of `port`. `octave_names` are those of the project's functions."""

    def __init__(
        self, port: Path, sources: Sequence[PythonSource], octave_names: Collection[str]
    ) -> None:
        self.sources = {source.path: source for source in sources}
        self._octave_names = set(map(normalise_function_name, octave_names))
        self._definitions = Project(list(self.sources))
        self._modules: dict[Path, ModuleType | None] = {}
        self._root = port if port.is_dir() else port.parent
        sys.path += [str(self._root), str(self._root.parent)]
        stubbed = STUBBED_LIBRARIES - COMPUTING_LIBRARIES
        sys.meta_path.insert(0, ScriptImportHook(lambda _: False, lambda *_: None, stubbed, {}))

    def load_function(self, function: PortFunction) -> Callable[..., Any]:
        """Return `function`. Raises what importing its file raises."""
        file = function.location.file
        if file not in self._modules:
            self._modules[file] = (
                None if _is_script(self.sources[file]) else self._import_file(file)
            )
        if module := self._modules[file]:
            return getattr(module, function.name)
        definitions = self._definitions.load_module(file)
        assert definitions
        return load_function(definitions, function.name)

    @contextmanager
    def replace_functions(self, substitutes: Mapping[str, Callable[..., Any]]) -> Iterator[None]:
        """In this block, each key of `substitutes` means its value, however the port spells it."""
        by_key = {normalise_function_name(name): value for name, value in substitutes.items()}
        changes = list(self._find_bindings(by_key)) if substitutes else []
        originals = [dict(namespace) for namespace, _, _ in changes]
        for namespace, name, key in changes:
            namespace[name] = by_key[key]
        try:
            yield
        finally:
            for (namespace, name, _), original in zip(changes, originals, strict=True):
                namespace.pop(name, None)
                namespace.update({name: original[name]} if name in original else {})

    def _find_bindings(self, keys: Collection[str]) -> Iterator[tuple[dict[str, Any], str, str]]:
        """Yield each namespace and name that holds, or should hold, a function of `keys`."""
        statements = (node for source in self.sources.values() for node in source.statements)
        identifiers = {get_last_name(node) for tree in statements for node in ast.walk(tree)}
        names = {name for name in identifiers if normalise_function_name(name) in keys}
        for namespace in self._list_namespaces(names):
            for name in {*names, *namespace}:
                value = namespace.get(name, getattr(builtins, name, None))
                key = normalise_function_name(value.__name__ if inspect.isfunction(value) else "")
                if name in names and (value is None or (name in namespace and callable(value))):
                    yield namespace, name, normalise_function_name(name)
                elif key in keys:  # it was imported under another name
                    yield namespace, name, key

    def _list_namespaces(self, names: Collection[str]) -> Iterator[dict[str, Any]]:
        """Yield the globals of each loaded file, with those of `names` that it defines."""
        files = set(map(str, self.sources))
        for module in filter(None, [*sys.modules.values()]):
            if getattr(module, "__dict__", {}).get("__file__") in files:
                yield vars(module)
        for file in self.sources if None in self._modules.values() else ():
            if definitions := self._definitions.load_module(file):
                for name in names:
                    with suppress(Exception):
                        definitions.resolve(name)
                yield definitions.globals

    def _import_file(self, file: Path) -> ModuleType | None:
        """Return the module of `file`, or None if it imports a function that is not ported."""
        sys.path.insert(0, str(file.parent))
        try:
            return _import_module(file, self.sources[file], self._root)
        except ImportError as error:
            missing = getattr(error, "name_from", None) or (error.name or "").rpartition(".")[2]
            if normalise_function_name(missing) in self._octave_names:
                return None
            raise


def _import_module(file: Path, source: PythonSource, root: Path) -> ModuleType:
    packages = [parent for parent in file.parents if (parent / "__init__.py").is_file()]
    has_relative_import = any(getattr(node, "level", 0) for node in source.statements)
    if has_relative_import or packages[:1] == [file.parent]:
        top = next(p for p in file.parents if p.parent not in packages and root.is_relative_to(p))
        sys.path.append(str(top.parent))
        parts = file.with_suffix("").relative_to(top.parent).parts
        return importlib.import_module(".".join(parts).removesuffix(".__init__"))
    if (module := sys.modules.get(file.stem)) and vars(module).get("__file__") == str(file):
        return module
    # A file such as signal.py must not replace the library module of its name.
    name = f"port_{len(sys.modules)}" if file.stem in sys.modules else file.stem
    spec = importlib.util.spec_from_file_location(name, file)
    assert spec and spec.loader
    sys.modules[name] = module = importlib.util.module_from_spec(spec)
    try:
        spec.loader.exec_module(module)
    except BaseException:
        del sys.modules[name]
        raise
    return module


def _is_script(source: PythonSource) -> bool:
    """Return whether `source` is a notebook or Python 2, or its top level prints, plots or runs."""
    if source.cell_starts or source.is_python2:
        return True
    loops = (node for node in source.statements if isinstance(node, ast.For | ast.While))
    statements = [*source.statements, *(node for loop in loops for node in loop.body)]
    values = (node.value for node in statements if isinstance(node, ast.Expr))
    callees = (ast.unparse(value.func) for value in values if isinstance(value, ast.Call))
    return not source.unparsed and any("." not in c or c.startswith("plt.") for c in callees)
