"""Decide what an import in user code means: one of the user's files, a stub, or a library.

A script runs with Python's own search path, so `ScriptImportHook` sits on `sys.meta_path`, where it
also keeps libraries such as pandas from importing a plotting library. A function is loaded without
running the statements that would have set that path, so `ModuleLocator` infers the user's file.
"""

import ast
import importlib.util
import os
import sys
from collections.abc import Callable, Container, Iterable, Mapping, Sequence
from importlib.abc import Loader, MetaPathFinder
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from itertools import chain
from pathlib import Path
from types import ModuleType
from typing import Any

from mlclass._core.execution.compiler import USER_MODULE_MARKER
from mlclass._core.execution.images import SUBSTITUTE_MODULES
from mlclass._core.execution.old_libraries import record_use
from mlclass._core.execution.stubs import STUBBED_LIBRARIES, StubModule, is_submission_name
from mlclass._core.source.python import PythonSource
from mlclass._core.source.python_ast import find_literals, flatten_statements, get_last_name
from mlclass._paths import is_package_file

STANDARD_LIBRARY = Path(os.__file__).parent

# Given the importing file, the dotted name and the level of an import, returns the user's file or
# directory that it means, the absolute name of the library module that it means, or None for the
# default rules.
type ImportRedirect = Callable[[Path, str, int], Path | str | None]


def is_stubbed(module_name: str, stubbed_libraries: Container[str] = STUBBED_LIBRARIES) -> bool:
    """Return whether importing the dotted `module_name` gives a stub."""
    return module_name.partition(".")[0] in stubbed_libraries


def is_library_file(file: Path) -> bool:
    """Return whether `file` belongs to Python, an installed package or mlclass."""
    is_installed = not {"site-packages", "dist-packages"}.isdisjoint(file.parts)
    return is_installed or file.is_relative_to(STANDARD_LIBRARY) or is_package_file(file)


class ScriptImportHook(MetaPathFinder, Loader):
    """Imports stubs, and passes each file for which `is_user_file` holds to `execute_file`.

    Each of `patches` is called with the library module of its name, once that has been imported.
    """

    def __init__(
        self,
        is_user_file: Callable[[Path], bool],
        execute_file: Callable[[Path, ModuleType], None],
        stubbed_libraries: Container[str],
        patches: Mapping[str, Callable[[ModuleType], None]],
    ) -> None:
        self.is_user_file, self.execute_file = is_user_file, execute_file
        self.stubbed_libraries, self.patches = stubbed_libraries, patches

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        if is_stubbed(name, self.stubbed_libraries):
            return ModuleSpec(name, self)
        spec = None if name in sys.builtin_module_names else PathFinder.find_spec(name, path)
        if not spec and name in SUBSTITUTE_MODULES:
            return ModuleSpec(name, _SubstituteLoader(), is_package=True)
        if spec and spec.origin and name in self.patches:
            spec.loader = _PatchingLoader(name, spec.origin, self.patches[name])
            return spec
        if not (spec and spec.origin and self.is_user_file(Path(spec.origin))):
            return None
        spec.loader = self
        return spec

    def create_module(self, spec: ModuleSpec) -> ModuleType | None:
        is_stub = not spec.origin or is_submission_name(spec.name.rpartition(".")[2])
        return StubModule(spec.name) if is_stub else None

    def exec_module(self, module: ModuleType) -> None:
        if not isinstance(module, StubModule):
            self.execute_file(Path(module.__file__ or ""), module)


class ImplicitRelativeFinder(MetaPathFinder):
    """Finds a module beside the user's file that imports it, as Python 2 did inside a package.

    It belongs last on `sys.meta_path`, so it sees only imports that would fail.
    """

    def __init__(self, hook: ScriptImportHook) -> None:
        self.hook = hook

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        importer = sys._getframe(1)
        while importer.f_back and importer.f_code.co_filename.startswith("<frozen importlib"):
            importer = importer.f_back
        if path or USER_MODULE_MARKER not in importer.f_globals:
            return None
        if spec := self.hook.find_spec(name, [os.path.dirname(importer.f_code.co_filename)]):
            record_use(f"Newer Python has no implicit relative import. Write .{name} instead.")
        return spec


class _SubstituteLoader(Loader):
    def exec_module(self, module: ModuleType) -> None:
        vars(module).update(SUBSTITUTE_MODULES[module.__name__])
        if module.__name__ == "skimage":  # which gives its submodules as attributes
            importlib.import_module("skimage.io")


class _PatchingLoader(SourceFileLoader):
    def __init__(self, name: str, path: str, patch: Callable[[ModuleType], None]) -> None:
        super().__init__(name, path)
        self.patch = patch

    def exec_module(self, module: ModuleType) -> None:
        super().exec_module(module)
        self.patch(module)


class ModuleLocator:
    """Finds imported modules among `files`, and among `virtual_files`, which are not on disk."""

    def __init__(self, files: Iterable[Path], virtual_files: Container[Path]) -> None:
        self.directories = list(dict.fromkeys(file.parent for file in files))
        self.virtual_files = virtual_files

    def find_in_directory(self, directory: Path, name_parts: Sequence[str]) -> Path | None:
        """Return the .py file or the package that `name_parts` names under `directory`."""
        path = directory.joinpath(*name_parts)
        file = path.with_name(f"{path.name}.py").resolve() if name_parts else None
        if file and (file.is_file() or file in self.virtual_files):
            return file
        return path.resolve() if path.is_dir() else None

    def locate(
        self, importer: Path, name: str, level: int, search_path: Sequence[Path]
    ) -> Path | None:
        """Return the user's file or directory that the file `importer` imports as `name`.

        `level` is the number of leading dots. A file beside `importer` comes first, and then an
        installed library, for which the result is None. After that come `search_path`, the two
        directories above, and the user's other directories from the nearest on.
        """
        parts = name.split(".") if name else []
        if level:
            base = importer.parents[min(level, len(importer.parents)) - 1]
            return self.find_in_directory(base, parts)
        sibling = self.find_in_directory(importer.parent, parts)
        if sibling and not sibling.is_dir() and sibling != importer:
            return sibling
        if is_stubbed(name) or _is_installed(parts[0]):
            return None
        nearest_first = sorted(
            self.directories, key=lambda directory: -len(os.path.commonpath([directory, importer]))
        )
        directories = [importer.parent, *search_path, *importer.parents[1:3], *nearest_first]
        matches = [
            path
            for directory in directories
            if (path := self.find_in_directory(directory, parts)) and path != importer
        ]
        return min(matches, key=_is_namespace_package, default=None)


def find_search_path(statements: list[ast.stmt], directory: Path) -> list[Path]:
    """Return the directories that `statements`, run in `directory`, would add to sys.path."""
    search_path = []
    for statement in flatten_statements(statements):
        match statement:
            case ast.Expr(ast.Call(ast.Attribute(owner))) if get_last_name(owner) == "path":
                texts = [text for text in find_literals(statement) if isinstance(text, str)]
                parts = (text.replace("\\", "/").removeprefix("/") for text in texts)
                search_path.append(directory.joinpath(*parts))
    return search_path


def find_imported_modules(source: PythonSource) -> list[str]:
    """Return the dotted names that `source` may import."""
    nodes = ast.walk(ast.Module(source.statements, []))
    return list(dict.fromkeys(chain.from_iterable(map(_list_imported_names, nodes))))


def _list_imported_names(node: ast.AST) -> list[str]:
    match node:
        case ast.Import(aliases):
            return [alias.name for alias in aliases]
        case ast.ImportFrom(str(module), aliases, 0):
            return [module, *(f"{module}.{alias.name}" for alias in aliases)]
        case ast.Attribute(ast.Name("scipy" | "sklearn" as library), submodule):
            return [f"{library}.{submodule}"]  # these import a submodule when it is first read
    return []


def _is_namespace_package(path: Path) -> bool:
    return path.is_dir() and not (path / "__init__.py").exists()


def _is_installed(name: str) -> bool:
    try:
        return importlib.util.find_spec(name) is not None
    except ValueError:
        return False
