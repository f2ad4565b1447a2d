"""Load a user's functions without running the files that define them.

A top-level statement runs only if it is a definition, and only when a function under test first
reads the name that it binds. So training, plots and prompts never run, and a library that is slow
or missing affects only the functions that use it.
"""

import __future__

import ast
import builtins
import importlib
from collections.abc import Mapping, Sequence
from functools import cached_property
from pathlib import Path
from types import CodeType, ModuleType
from typing import Any

import numpy as np

from mlclass._core.execution import old_libraries
from mlclass._core.execution.compiler import USER_MODULE_MARKER, compile_statements
from mlclass._core.execution.imports import (
    ImportRedirect,
    ModuleLocator,
    find_search_path,
    is_stubbed,
)
from mlclass._core.execution.iteration_limits import IterationLimitTransform
from mlclass._core.execution.old_library_transform import OldLibraryTransform
from mlclass._core.execution.stubs import PYTHON2_BUILTINS, NoOpStub, build_builtins
from mlclass._core.source.python import (
    PythonSource,
    UnparsedStatement,
    parse_python_file,
    parse_python_text,
)
from mlclass._core.source.python_ast import (
    ImportNode,
    assigns_data,
    find_bound_names,
    find_declared_globals,
    flatten_statements,
    is_definition,
    is_pure,
)

BUILTIN_OVERRIDES = build_builtins()
NUMPY_REEXPORTERS = ("pylab", "matplotlib.pylab", "scipy")  # `import *` gave NumPy's names


def load_function(module: Module, name: str) -> Any:
    """Return the function or class `name` of `module`, having run only its definition.

    Raises KeyError if `module` does not define `name`, or else what the definition raises.
    """
    return module.resolve(name)


class LazyBuiltins(dict[str, Any]):
    """A module's builtins. Python looks here for a missing global, which is then defined."""

    def __init__(self, module: Module) -> None:
        super().__init__(__import__=module.import_module, __build_class__=builtins.__build_class__)
        self.module = module

    def __missing__(self, name: str) -> Any:
        try:
            return self.module.resolve(name)
        except KeyError:
            python2 = PYTHON2_BUILTINS if self.module.source.is_python2 else {}
            self[name] = {**vars(builtins), **BUILTIN_OVERRIDES, **python2}[name]
            return self[name]


class Module:
    """One of the user's files or, given `enclosing_function`, the scope inside that function."""

    def __init__(
        self,
        source: PythonSource,
        project: Project,
        enclosing_function: ast.FunctionDef | None = None,
    ) -> None:
        self.source, self.path, self.project = source, source.path, project
        self.definitions: dict[str, list[ast.stmt]] = {}
        self.star_imports: list[Any] = []  # each `from ... import *`, the last first
        self.variables: set[str] = set()  # every name that its top-level code would have set
        self.locals: set[str] = set()  # of enclosing_function, recomputed for each call
        self._names_in_progress: set[str] = set()
        self._import_targets: dict[tuple[str, int], Path | str | None] = {}
        self.globals = self._create_globals()
        # The syntax error of each function that does not parse, by its placeholder.
        self.unparsed = {
            _build_placeholder(bad): bad.message for bad in source.unparsed if bad.name
        }
        # A definition runs again whenever the globals are reset, and may be a large class.
        self._compiled: dict[ast.stmt, CodeType] = {}
        statements = sorted([*source.statements, *self.unparsed], key=lambda node: node.lineno)
        for statement in flatten_statements(statements, self._evaluate_condition):
            self._add_statement(statement)
        if enclosing_function:
            self._enter_function(enclosing_function)

    @cached_property
    def tree(self) -> ast.Module:
        return ast.Module(self.source.statements, [])

    # Indexing the definitions

    def _create_globals(self) -> dict[str, Any]:
        return {
            "__name__": "learner",
            "__file__": str(self.path),
            "__builtins__": LazyBuiltins(self),
            USER_MODULE_MARKER: True,
        }

    def _add_statement(self, statement: ast.stmt) -> None:
        if isinstance(statement, ast.FunctionDef | ast.ClassDef):
            self.variables |= find_declared_globals(statement)
        elif not isinstance(statement, ImportNode):
            self.variables |= find_bound_names(statement)
        if not is_definition(statement):
            return
        for name in find_bound_names(statement):
            earlier = self.definitions.get(name, [])
            if name == "*":
                self.star_imports.insert(0, statement)
            # `cost = []` after `def cost` reuses the name, and must not hide the function.
            elif not (assigns_data(statement) and earlier and not assigns_data(earlier[-1])):
                self.definitions[name] = [*earlier, statement]

    def _enter_function(self, function: ast.FunctionDef) -> None:
        """Make the parameters of `function` variables. One without any is a script's main()."""
        parameters = {parameter.arg for parameter in function.args.args}
        assignments: list[ast.stmt] = []
        if parameters:
            assignments = [node for node in function.body if isinstance(node, ast.Assign)]
        self.locals = set().union(*map(find_bound_names, assignments))
        self.variables = self.variables - self.locals | parameters
        for name in parameters | self.locals:
            self.definitions[name] = [
                node for node in assignments if name in find_bound_names(node)
            ]
        self.definitions = {name: nodes for name, nodes in self.definitions.items() if nodes}
        for statement in flatten_statements(
            [node for node in function.body if node not in assignments]
        ):
            self._add_statement(statement)

    def _evaluate_condition(self, test: ast.expr) -> bool | None:
        """Return the value of a top-level `if`, or None unless the constants above it decide it."""
        try:
            code = compile(ast.Expression(test), self.path, "eval")
            is_constant = is_pure(test) and "__name__" not in code.co_names
            return bool(eval(code, self.globals)) if is_constant else None
        except Exception:
            return None
        finally:
            self.globals = self._create_globals()  # later statements may redefine what it read

    # Running the definitions

    def resolve(self, name: str) -> Any:
        """Return the value of the global `name`. Raises KeyError if the file does not define it."""
        if name in self.globals:
            return self.globals[name]
        if name in self._names_in_progress:
            raise KeyError(name)
        self._names_in_progress.add(name)
        try:
            if name in self.definitions:
                return self._run_definitions(name)
            return self._resolve_star_import(name)
        finally:
            self._names_in_progress.remove(name)

    def _run_definitions(self, name: str) -> Any:
        last_error: Exception = KeyError(name)
        for statement in self.definitions[name]:  # in order, so that the last valid one wins
            try:
                exec(self._compile_definition(statement), self.globals)
            except Exception as error:
                last_error = error
        if name not in self.globals:
            raise last_error
        return self.globals[name]

    def _compile_definition(self, statement: ast.stmt) -> CodeType:
        """Return the code of `statement`, which is cached unless it depends on the globals."""
        if statement in self._compiled:
            return self._compiled[statement]
        code = self.compile_statement(statement)
        signatures = (node for node in ast.walk(statement) if isinstance(node, ast.arguments))
        if all(isinstance(value, ast.Constant) for node in signatures for value in node.defaults):
            self._compiled[statement] = code
        return code

    def compile_statement(self, statement: ast.stmt) -> CodeType:
        """Return the code of `statement`, under the old-library layer and the iteration limits."""
        transforms = [
            IterationLimitTransform(),
            OldLibraryTransform(self.source.divides_integers),
            DefinitionTransform(self),
        ]
        # Annotations stay strings, which import nothing, unless a decorator may evaluate them.
        is_decorated = bool(getattr(statement, "decorator_list", []))
        flags = 0 if is_decorated else __future__.annotations.compiler_flag
        return compile_statements([statement], self.path, transforms, flags)

    # Imports

    def _resolve_star_import(self, name: str) -> Any:
        """Return `name` from the last `from ... import *` that has it, or raise KeyError."""
        for statement in self.star_imports:
            try:
                return self._import_exported_name(statement, name)
            except ImportError, AttributeError:
                continue
        modules = (statement.module or "" for statement in self.star_imports)
        is_defined = name in vars(builtins) or name in BUILTIN_OVERRIDES or name in self.variables
        if not is_defined and any(module.endswith(("pylab", "pyplot")) for module in modules):
            return NoOpStub()
        raise KeyError(name)

    def _import_exported_name(self, statement: ast.ImportFrom, name: str) -> Any:
        if name.startswith("__"):  # such as a hook
            raise AttributeError(name)
        if statement.module in NUMPY_REEXPORTERS:
            library = np.linalg if name in ("pinv", "inv", "norm") else np
            return np if name in ("np", "numpy") else getattr(library, name)
        owner = self._load_import(statement.module or "", statement.level)
        if isinstance(owner, NoOpStub) or name.startswith("_"):
            raise AttributeError(name)
        was_exported = name in old_libraries.RENAMED and name not in vars(builtins)
        if not (was_exported or name in getattr(owner, "__all__", [name])):
            raise AttributeError(name)
        return old_libraries.get_attribute(owner, name)

    def import_module(
        self, name: str, _: Any = None, __: Any = None, fromlist: Sequence[str] = (), level: int = 0
    ) -> Any:
        """The `__import__` of this module's code."""
        owner = self._load_import(name, level)
        if not fromlist:  # `import a.b` binds a
            top_level = name.partition(".")[0]
            if top_level == name:
                return owner
            if isinstance(owner, ModuleProxy):
                return ModuleProxy(self.project, owner.__location__.parents[name.count(".") - 1])
            return self._load_import(top_level, level)
        if isinstance(owner, ModuleProxy | NoOpStub):
            return owner
        builtins.__import__(owner.__name__, fromlist=fromlist)
        members = {member: old_libraries.get_attribute(owner, member) for member in fromlist}
        return type("ImportedNames", (), members)

    def _load_import(self, name: str, level: int) -> Any:
        target = self._find_import_target(name, level)
        if isinstance(target, Path):
            return ModuleProxy(self.project, target)
        if is_stubbed(name):
            return NoOpStub()
        if level and not target:
            raise ModuleNotFoundError(f"No module named {'.' * level + name!r}")
        return importlib.import_module(target or name)

    def locate_import(self, name: str, level: int) -> Path | None:
        """Return the user's file or directory that this module imports as `name`, if any."""
        target = self._find_import_target(name, level)
        return target if isinstance(target, Path) else None

    def _find_import_target(self, name: str, level: int) -> Path | str | None:
        if (name, level) not in self._import_targets:
            self._import_targets[name, level] = (
                self._find_run_target(name, level)
                or self.project.redirect_import(self.path, name, level)
                or self.project.locator.locate(self.path, name, level, self._search_path)
            )
        return self._import_targets[name, level]

    def _find_run_target(self, name: str, level: int) -> Path | None:
        """Return the file of the `%run` magic, if any, that was parsed as this import."""
        for node in self.star_imports:
            if (node.module, node.level) == (
                name,
                level,
            ) and node.lineno in self.source.run_targets:
                return self.source.run_targets[node.lineno].resolve()
        return None

    @cached_property
    def _search_path(self) -> list[Path]:
        return find_search_path(self.source.statements, self.path.parent)


class DefinitionTransform(ast.NodeTransformer):
    """Removes from a definition of `module` what would need the rest of the script to have run."""

    def __init__(self, module: Module) -> None:
        self.module = module

    def visit_ClassDef(self, node: ast.ClassDef) -> ast.stmt:
        node.body = [member for member in node.body if is_definition(member)] or [ast.Pass()]
        self.generic_visit(node)
        return node

    def visit_FunctionDef(self, node: ast.FunctionDef) -> ast.stmt:
        """Let `def f(start=np.zeros(n))` be defined although `n` comes from a data file."""
        for index, default in enumerate(node.args.defaults):
            if not isinstance(default, ast.Constant):
                try:
                    code = compile(ast.Expression(default), self.module.path, "eval")
                    eval(code, self.module.globals)
                except Exception:
                    node.args.defaults[index] = ast.Constant(None)
        self.generic_visit(node)
        return node


def _build_placeholder(unparsed: UnparsedStatement) -> ast.stmt:
    """Return a definition that raises the function's SyntaxError, so that its callers resolve."""
    tree = ast.parse(f"def {unparsed.name}(*_, **__): raise SyntaxError({unparsed.message!r})")
    return ast.increment_lineno(tree, unparsed.line - 1).body[0]


class ModuleProxy(ModuleType):
    """The result of importing a user's file or directory. Its attributes are defined on demand."""

    def __init__(self, project: Project, path: Path) -> None:
        self.__project__, self.__location__ = project, path  # names that no user attribute has

    def __getattr__(self, name: str) -> Any:
        project, path = self.__project__, self.__location__
        if name == "__name__":
            return path.stem
        if not name.startswith("__"):
            try:
                if module := project.load_module(path):
                    return module.resolve(name)
            except KeyError:
                pass
            if submodule := project.locator.find_in_directory(path, [name]):
                return ModuleProxy(project, submodule)
        raise AttributeError(f"{path.name} does not define {name}")


class Project:
    """The modules of one submission, which consists of `files`.

    `texts` replaces the contents of some files. `redirect_import` overrides the rules by which an
    import is resolved.
    """

    def __init__(
        self,
        files: Sequence[Path],
        texts: Mapping[Path, str] | None = None,
        redirect_import: ImportRedirect = lambda importer, name, level: None,
    ) -> None:
        self.files, self.texts = files, texts or {}
        self.redirect_import = redirect_import
        self.modules: dict[Path, Module] = {}
        self.unreadable: dict[Path, str] = {}  # the error message for each such file
        self.locator = ModuleLocator(files, self.modules)

    def with_texts(self, texts: Mapping[Path, str]) -> Project:
        """Return a new project of the same files, in which `texts` replaces some contents."""
        return Project(self.files, texts, self.redirect_import)

    def load_module(self, path: Path) -> Module | None:
        """Return the module of the file or package `path`, or None if it cannot be read."""
        path = path / "__init__.py" if path.is_dir() else path
        if path not in self.modules and path not in self.unreadable and path.exists():
            try:
                source = self._read_source(path)
                for target, written in source.written_files.items():  # by %%writefile
                    if not target.exists():
                        self.modules[target.resolve()] = Module(written, self)
                self.modules[path] = Module(source, self)
            except (OSError, ValueError, RecursionError, MemoryError) as error:
                self.unreadable[path] = str(error) or f"{path.name} is nested too deeply"
        return self.modules.get(path)

    def _read_source(self, path: Path) -> PythonSource:
        if path not in self.texts:
            return parse_python_file(path)
        return parse_python_text(self.texts[path], path)
