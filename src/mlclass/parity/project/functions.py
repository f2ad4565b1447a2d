"""Find the .m functions of a project, and which of them each one calls. No code runs."""

import os
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from fnmatch import fnmatchcase
from functools import cached_property
from pathlib import Path

from mlclass._core.execution.stubs import is_submission_name
from mlclass._core.octave import genpath
from mlclass._core.source.lexer import OCTAVE_BLOCK_CLOSERS, TokenKind
from mlclass._core.source.octave_parser import OctaveProgram, OctaveStatement, parse_octave_file
from mlclass.parity.project.ports import PortIndex
from mlclass.parity.project.settings import ProjectSettings


@dataclass(frozen=True, eq=False)
class ProjectFunction:
    """One function of a .m file. Unless it `is_main`, it is a subfunction or a script's."""

    name: str
    file: Path
    line: int
    parameters: tuple[str, ...]
    outputs: tuple[str, ...]
    statements: tuple[OctaveStatement, ...]  # from its header to its `end`, if it has one
    is_main: bool

    @cached_property
    def words(self) -> frozenset[str]:
        """The names in its body, and its strings, which `feval` takes for names."""
        tokens = (token for statement in self.statements[1:] for token in statement.tokens)
        kinds = TokenKind.NAME, TokenKind.STRING
        return frozenset(token.text.strip("'\"") for token in tokens if token.kind in kinds)

    def read_source(self) -> str:
        """Return its code, after blank lines that keep its line numbers."""
        start, end = self.statements[0].start, self.statements[-1].end
        return "\n" * (self.line - 1) + parse_octave_file(self.file).text[start:end] + "\n"


@dataclass(frozen=True)
class OctaveProject:
    """The source `directories` of a project, and the `functions` in them."""

    directories: tuple[Path, ...]
    functions: tuple[ProjectFunction, ...]

    def resolve_name(self, name: str, caller_file: Path) -> ProjectFunction | None:
        """Return the function that `name` means in `caller_file`."""
        named = (function for function in self.functions if function.name == name)
        visible = (f for f in named if f.is_main or f.file == caller_file)
        return min(
            visible,
            key=lambda f: (f.file != caller_file, f.file.parent != caller_file.parent),
            default=None,
        )

    def find_callees(self, function: ProjectFunction) -> list[ProjectFunction]:
        """Return the functions that `function` names, directly or not, the nearest first."""
        names, reached = {other.name for other in self.functions}, [function]
        for caller in reached:
            for name in sorted(caller.words & names - {*caller.parameters, *caller.outputs}):
                if (callee := self.resolve_name(name, caller.file)) and callee not in reached:
                    reached.append(callee)
        return reached[1:]


def discover_project(settings: ProjectSettings) -> OctaveProject:
    """Return the functions beside the drivers, on the paths that they add, and in `settings.path`.

    Raises ValueError unless each driver is a .m file that may be run.
    """
    if not (settings.drivers and settings.port):
        missing = "port" if settings.drivers else "driver"
        raise ValueError(f"no {missing} is given: pass --{missing}, or set it in [tool.mlclass]")
    for path in (*settings.drivers, settings.port, *settings.path):
        if not path.exists():
            raise ValueError(f"path does not exist: '{path}'")
    for driver in settings.drivers:
        if driver.suffix != ".m" or not driver.is_file():
            raise ValueError(f"a driver is a .m file, and {driver} is not")
        if is_submission_name(driver.name):
            raise ValueError(f"{driver.name} looks like a submit script, and those are never run")
    added = (directory for driver in settings.drivers for directory in _find_added_paths(driver))
    roots = [*(driver.parent for driver in settings.drivers), *settings.path, *added]
    directories = tuple(dict.fromkeys(roots))
    listed = (file for directory in directories for file in _list_m_files(directory))
    files = dict.fromkeys([*listed, *settings.drivers])
    functions = (
        function
        for file in files
        for function in _read_functions(file)
        if not (function.is_main and file in settings.drivers)
    )
    return OctaveProject(directories, tuple(functions))


def list_reported_functions(
    project: OctaveProject, settings: ProjectSettings, ports: PortIndex
) -> list[ProjectFunction]:
    """Return the functions that get a row, except those that `settings.exclude` matches.

    A port may inline a subfunction, so one counts only if it is ported, or is a driver's. Raises
    ValueError if there is none.
    """
    functions = [
        function
        for function in project.functions
        if function.is_main
        or function.file in settings.drivers
        or ports.find_candidates(function.name)
        if not any(fnmatchcase(function.name, pattern) for pattern in settings.exclude)
    ]
    if not functions:
        raise ValueError(
            f"there are no .m functions beside {settings.drivers[0].name}: name their directory "
            "with --path, or use `mlclass compare` for a script without functions"
        )
    return functions


def _find_added_paths(driver: Path) -> Iterator[Path]:
    """Yield the directories that the string literals of the `addpath` calls in `driver` name."""
    for statement in parse_octave_file(driver).statements:
        names = {token.text for token in statement.tokens}
        if "addpath" not in names:
            continue
        literals = (
            t.text for t in statement.tokens if t.kind in (TokenKind.STRING, TokenKind.WORD)
        )
        parts = [text.strip("'\"") for text in literals if text.strip("'\"") != "fullpath"]
        joined = driver.parent.joinpath(*(part.lstrip("/") for part in parts))
        separate = [driver.parent / part for part in parts if not os.path.isabs(part)]
        for directory in filter(Path.is_dir, [joined] if joined.is_dir() else separate):
            yield from genpath(directory.resolve()) if "genpath" in names else [directory.resolve()]


def _list_m_files(directory: Path) -> Iterator[Path]:
    for entry in sorted(directory.iterdir()):
        if entry.is_dir() and (entry.name == "private" or entry.name.startswith("+")):
            yield from _list_m_files(entry)
        elif entry.suffix == ".m" and entry.is_file() and entry.stem.isidentifier():
            yield from [] if is_submission_name(entry.name) else [entry]


def _read_functions(file: Path) -> Iterator[ProjectFunction]:
    program = parse_octave_file(file)
    bodies = group_statements(program)
    for header in program.functions:
        if statements := bodies.get(header.statement):
            is_main = header.statement is program.statements[0]
            yield ProjectFunction(
                file.stem if is_main else header.name,
                file,
                header.line,
                header.parameters,
                header.outputs,
                tuple(statements),
                is_main,
            )


def group_statements(program: OctaveProgram) -> dict[OctaveStatement | None, list[OctaveStatement]]:
    """Return the statements of each top-level function by its header, and a script's by None."""
    has_ends = any(is_function_end(statement) for statement in program.statements)
    groups: dict[OctaveStatement | None, list[OctaveStatement]] = defaultdict(list)
    for statement in program.statements:
        owners = [s for s in walk_ancestors(statement) if s.keyword in ("function", "classdef")]
        groups[owners[-1 if has_ends else 0] if owners else None].append(statement)
    return groups


def is_function_end(statement: OctaveStatement) -> bool:
    """Return whether `statement` is the `end` of a function."""
    parent = statement.parent
    return statement.keyword in OCTAVE_BLOCK_CLOSERS and bool(
        parent and parent.keyword == "function"
    )


def walk_ancestors(statement: OctaveStatement | None) -> Iterator[OctaveStatement]:
    """Yield `statement`, and then its parents, outwards."""
    while statement:
        yield statement
        statement = statement.parent


def collect_words(functions: Iterable[ProjectFunction]) -> frozenset[str]:
    """Return the names and strings in all of `functions`."""
    return frozenset().union(*(function.words for function in functions))
