"""Set up the globals, the instance and the data files that a learner's function needs."""

import ast
import builtins
import copy
import io
import itertools
import os
import random
import shutil
import sys
import tempfile
import warnings
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from functools import cache, partial
from pathlib import Path, PureWindowsPath
from typing import Any, NamedTuple

import numpy as np
from numpy.lib import _datasource

from mlclass._core.execution.loader import load_function
from mlclass._core.source.python_ast import find_declared_globals
from mlclass.grader.binding.choices import match_task_roles
from mlclass.grader.discovery.candidates import Candidate, get_defaults
from mlclass.grader.model.cases import RoleValues
from mlclass.grader.model.task import Task

type Variables = dict[str, Any]

MAX_COPIED_ENTRIES, MAX_COPIED_BYTES = 500, 1_000_000  # a larger file is symlinked


class LoadedFunction(NamedTuple):
    function: Callable[..., Any]
    get_state: Callable[[], Variables]  # the globals or attributes that it may assign


@contextmanager
def load_candidate(
    candidate: Candidate, free_values: Variables, task: Task, roles: RoleValues
) -> Iterator[LoadedFunction]:
    """Load `candidate` with `free_values` for its free variables, and restore them afterwards.

    A method's instance is constructed from the `roles` of `task`.
    """
    with override_globals(candidate, free_values):
        if candidate.owner:
            instance = create_instance(candidate, task, roles)
            for name, value in free_values.items():
                with suppress(AttributeError):
                    setattr(instance, name.removeprefix("self."), value)
            method = getattr(instance, candidate.name)
            yield LoadedFunction(method, lambda: getattr(instance, "__dict__", {}))
        else:
            namespace, names = (
                candidate.module.globals,
                sorted(find_declared_globals(candidate.node)),
            )
            function = load_function(candidate.module, candidate.name)
            yield LoadedFunction(function, lambda: {name: namespace.get(name) for name in names})


@contextmanager
def override_globals(candidate: Candidate, free_values: Variables) -> Iterator[None]:
    """Set `free_values` in the modules that `candidate` reads. `data[X]` is an entry of a dict."""
    values: Variables = {}
    for variable, value in free_values.items():
        name, _, key = variable.rstrip("]").partition("[")
        values[name] = values.get(name, {}) | {key: value} if key else value
    targets = [
        (module.globals, variable.partition("[")[0])
        for variable in free_values
        for module in candidate.free_variables[variable]
    ]
    saved = [{name: namespace[name]} if name in namespace else {} for namespace, name in targets]
    for namespace, name in targets:
        namespace[name] = values[name]
    try:
        yield
    finally:
        for name in candidate.module.locals:
            candidate.module.globals.pop(name, None)
        for (namespace, name), entry in zip(targets, saved, strict=True):
            namespace.pop(name, None)
            namespace.update(entry)


def reset_state(candidate: Candidate, seed: int = 0) -> None:
    """Undo what earlier calls may have left behind, and evaluate the constants of `candidate`.

    They are evaluated now so that none is derived from test data. The global generators get `seed`.
    """
    random.seed(seed)
    np.random.seed(seed)
    np.seterr(all="ignore")
    warnings.resetwarnings()
    warnings.simplefilter("ignore")
    for module in dict.fromkeys(candidate.reachable.values()):
        for name in module.variables & module.globals.keys():
            if not callable(module.globals[name]):
                del module.globals[name]
        if "__file__" in module.source.text:
            module.globals["__file__"] = str(copy_directory(module.path.parent) / module.path.name)
    for name, modules in candidate.free_variables.items():
        for module in modules:
            with suppress(Exception):
                module.resolve(name)


@cache
def copy_directory(directory: Path) -> Path:
    """Return a writable copy of `directory`, for code that opens files beside its own."""
    destination = Path(tempfile.mkdtemp())  # inside the worker's workspace
    for path in itertools.islice(directory.glob("**/[!.]*"), MAX_COPIED_ENTRIES):
        target = destination / path.relative_to(directory)
        with suppress(OSError):  # it is in a hidden directory, or cannot be read
            if path.is_dir():
                target.mkdir()
            elif path.is_file() and path.stat().st_size <= MAX_COPIED_BYTES:
                shutil.copyfile(path, target)
            else:
                target.symlink_to(path)
    return destination


def create_instance(candidate: Candidate, task: Task, roles: RoleValues) -> Any:
    """Return an instance of the class of `candidate`, passing `roles` by parameter name.

    If the constructor raises, the instance gets only the literals that it assigns.
    """
    assert candidate.owner
    cls = candidate.module.resolve(candidate.owner.name)
    cls.__abstractmethods__ = frozenset()  # a base class may implement the course function
    constructor = candidate.methods.get("__init__")
    keywords = {}
    for name, default in list(get_defaults(constructor).items())[1:] if constructor else ():
        matches = [role for role in match_task_roles(name, task) if role in roles]
        if default is None:
            keywords[name] = copy.copy(roles[matches[0]]) if matches else 1
    try:
        return cls(**keywords)
    except Exception:
        instance = object.__new__(cls)
    for statement in constructor.body if constructor else ():
        match statement:
            case ast.Assign([ast.Attribute(attr=attribute), *_], value):
                with suppress(Exception):
                    setattr(instance, attribute, ast.literal_eval(value))
    return instance


@contextmanager
def capture_locals(function: Any) -> Iterator[Variables]:
    """Yield a dict that receives the local variables of `function` when it returns."""
    variables: Variables = {}
    monitoring, code = sys.monitoring, getattr(function, "__code__", None)
    if code is None:
        yield variables
        return
    tool_id = monitoring.DEBUGGER_ID
    monitoring.use_tool_id(tool_id, __name__)
    monitoring.register_callback(
        tool_id, monitoring.events.PY_RETURN, lambda *_: variables.update(sys._getframe(1).f_locals)
    )
    monitoring.set_local_events(tool_id, code, monitoring.events.PY_RETURN)
    try:
        yield variables
    finally:
        monitoring.free_tool_id(tool_id)


@contextmanager
def redirect_data_files(files: Mapping[str, Callable[[], Path]]) -> Iterator[None]:
    """Make opening a path whose name is a key of `files` open the file that its value returns."""

    def open_redirected(open_file: Callable[..., Any], file: Any, *args: Any, **kwargs: Any) -> Any:
        name = PureWindowsPath(file).name if isinstance(file, str | os.PathLike) else ""
        return open_file(str(files[name]()) if name in files else file, *args, **kwargs)

    with ExitStack() as stack:
        # pathlib goes through io, and np.loadtxt looks for the file before it opens it.
        for module in (builtins, io, _datasource) if files else ():
            stack.callback(setattr, module, "open", module.open)
            module.open = partial(open_redirected, module.open)  # type: ignore[attr-defined]
        yield
