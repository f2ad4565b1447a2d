"""Look up the exercises' functions by name, and list their Python and Octave source."""

import ast
import copy
import difflib
import inspect
import re
from collections.abc import Callable
from importlib import import_module
from itertools import dropwhile, pairwise
from pathlib import Path
from typing import Any, NamedTuple

from mlclass._core.source.edit import Edit, Replacement
from mlclass._core.source.octave_parser import parse_octave_file
from mlclass._core.source.reader import read_python_source
from mlclass._course import EXERCISES
from mlclass._course.registry import DRIVERS, SPECS
from mlclass._course.spec import get_reference_path
from mlclass._paths import EXERCISES_ROOT

type Function = Callable[..., Any]


class Listing(NamedTuple):
    title: str  # the file's path relative to the project
    language: str
    lines: list[str]


def find_functions(query: str) -> list[Function]:
    """Return the functions and drivers that match `query`: predict, ex3/predict or ex2_reg.m.

    Raises ValueError, with suggestions, if there are none.
    """
    functions = collect_functions()
    path = re.sub(r"\.(m|py)$", "", query.lower()).replace("\\", "/")
    query_package, _, query_name = path.rpartition("/")
    matches = [
        function
        for (package, name), function in functions.items()
        if name.lower().replace("_", "") == query_name.replace("_", "")
        and query_package in ("", package)
    ]
    if not matches:
        suggestion = _suggest_names(query_name, [name for _, name in functions])
        raise ValueError(f"there is no function called {query}. {suggestion}")
    return list(dict.fromkeys(matches))


def collect_functions() -> dict[tuple[str, str], Function]:
    """Return each registered or exported function and driver, undecorated, by (package, name)."""
    members = {(spec.exercise, spec.name): spec.function for spec in SPECS}
    for package in (*EXERCISES, "common"):
        module = import_module(f"mlclass.{package}")
        members |= {(package, name): getattr(module, name) for name in module.__all__}
    members |= {(driver.exercise, name): driver.main for name, driver in DRIVERS.items()}
    return {key: inspect.unwrap(f) for key, f in members.items() if inspect.isfunction(f)}


def parse_definition(function: Function) -> ast.FunctionDef:
    """Return the syntax tree of `function`, with the line numbers of its file."""
    function = inspect.unwrap(function)
    source = read_python_source(Path(inspect.getfile(function)))
    return next(node for node in _parse_definitions(source) if node.name == function.__name__)


def find_body_names(definition: ast.FunctionDef) -> set[str]:
    """Return the names in the body of `definition`, not in its decorators or annotations."""
    body_nodes = (node for statement in definition.body for node in ast.walk(statement))
    return {node.id for node in body_nodes if isinstance(node, ast.Name)}


def get_description(function: Function) -> str:
    """Return the docstring of `function`, or else of its module."""
    return inspect.getdoc(function) or inspect.getdoc(inspect.getmodule(function)) or ""


def build_listings(function: Function) -> list[Listing]:
    """Return the .m listing of `function`, if it has one, and its Python listing.

    Neither includes help text or imports.
    """
    file = Path(inspect.getfile(function))
    root = parse_definition(function)
    python_listing = _build_python_listing(file, root)
    name = file.stem if root.name == "main" else root.name
    package = function.__module__.split(".")[1]
    for directory in get_reference_path(package if package in EXERCISES else EXERCISES[-1]):
        if (m_file := directory / f"{name}.m").exists():
            return [_build_octave_listing(m_file), python_listing]
    return [python_listing]


def _suggest_names(query_name: str, names: list[str]) -> str:
    spellings = {name.lower(): name for name in names}
    if matches := difflib.get_close_matches(query_name, spellings):
        return f"Did you mean {' or '.join(spellings[match] for match in matches)}?"
    return f"Try {', '.join(dict.fromkeys(spec.name for spec in SPECS if spec.points))}."


def _parse_definitions(source: str) -> list[ast.FunctionDef]:
    return [node for node in ast.parse(source).body if isinstance(node, ast.FunctionDef)]


def _build_python_listing(file: Path, root: ast.FunctionDef) -> Listing:
    """Return the listing of `root`, and of the functions in `file` that it transitively calls."""
    source = read_python_source(file)
    file_definitions = _parse_definitions(source)
    queue = [root]
    for caller in queue:  # grows
        new_names = find_body_names(caller) - {node.name for node in queue}
        queue += [node for node in file_definitions if node.name in new_names]
    code = "\n\n".join(_format_definition(node, source.splitlines()) for node in queue)
    return Listing(_get_relative_path(file), "python", code.splitlines())


def _format_definition(node: ast.FunctionDef, lines: list[str]) -> str:
    """Return the source of `node`, from `lines`, without decorators, annotations or docstring."""
    arguments = copy.deepcopy(node.args)
    for argument in ast.walk(arguments):
        if isinstance(argument, ast.arg):
            argument.annotation = None
    first = node.body[0]
    start = first.end_lineno if ast.get_docstring(node) else first.lineno - 1
    body = "\n".join(lines[start : node.end_lineno]).lstrip("\n")
    return f"def {node.name}({ast.unparse(arguments)}):\n{body}"


def _build_octave_listing(file: Path) -> Listing:
    """Return the listing of `file`, with continued lines joined: `show` wraps them to fit."""
    program = parse_octave_file(file)
    replacements = [
        Replacement(token.end, following.start, " ")
        for token, following in pairwise(program.tokens)
        if program.text[token.end : following.start].strip() == "..."
    ]
    for header in program.functions:
        body_start = program.text.find("\n", header.statement.end) + 1
        body_lines = program.text[body_start:].splitlines(keepends=True)
        after_help = "".join(dropwhile(lambda line: line.lstrip().startswith("%"), body_lines))
        replacements.append(Replacement(body_start, len(program.text) - len(after_help), ""))
    code = Edit("listing", tuple(replacements)).apply(program.text)
    return Listing(_get_relative_path(file), "octave", code.splitlines())


def _get_relative_path(file: Path) -> str:
    return file.resolve().relative_to(EXERCISES_ROOT).as_posix()
