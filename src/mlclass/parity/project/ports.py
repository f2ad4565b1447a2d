"""Find the Python port of each .m function, by name. No code runs."""

import ast
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

from mlclass._core.comparison.diagnostic import Diagnostic
from mlclass._core.comparison.location import SourceLocation
from mlclass._core.execution.stubs import is_submission_name
from mlclass._core.source.python import PythonSource, parse_python_file
from mlclass._core.source.python_ast import find_bound_names, flatten_statements

PORT_SUFFIXES = (".py", ".ipynb")
IGNORED_ENTRIES = re.compile(
    r"\..*|__pycache__|build|dist|node_modules|site-packages|tests?|test_.*"
)


@dataclass(frozen=True)
class PortFunction:
    """A top-level definition of the port. `parameters` is None unless it is a plain `def`."""

    name: str
    location: SourceLocation
    code: str
    parameters: tuple[str, ...] | None = None
    required_parameters: frozenset[str] = frozenset()
    is_stub: bool = False  # its body only passes, or raises NotImplementedError


def normalise_function_name(name: str) -> str:
    """Return `name` in lower case and without underscores, which is how ports are matched."""
    return name.replace("_", "").lower()


class PortIndex:
    """The definitions in `port`, a file or a directory. `names` overrides the matching by name."""

    def __init__(self, port: Path, names: Mapping[str, str]) -> None:
        self.port, self.names = port, names
        self.files = list(_list_port_files(port)) if port.is_dir() else [port]
        if not self.files or self.files[0].suffix not in PORT_SUFFIXES:
            raise ValueError(
                f"a port is a .py file or a directory with some, and {port} is neither"
            )
        self.sources = [parse_python_file(file) for file in self.files]
        self._definitions: dict[str, list[PortFunction]] = defaultdict(list)
        for source in self.sources:
            for definition in _read_definitions(source, includes_imports=port.is_file()).values():
                self._definitions[normalise_function_name(definition.name)].append(definition)

    def find_candidates(self, octave_name: str) -> list[PortFunction]:
        """Return the different definitions that could be the port of `octave_name`.

        Raises ValueError if `names` maps it to nothing. An entry is NAME, or FILE:NAME.
        """
        entry = self.names.get(octave_name, octave_name)
        file, _, name = entry.rpartition(":")
        candidates = self._definitions.get(normalise_function_name(name), [])
        if octave_name in self.names:
            named = (candidate for candidate in candidates if candidate.name == name)
            candidates = [c for c in named if not file or self._has_path(c, file)]
            if not candidates:
                raise ValueError(f"{octave_name} is mapped to {entry}, which {self.port} lacks")
        functions = [candidate for candidate in candidates if candidate.parameters is not None]
        return list({c.code: c for c in reversed(functions or candidates)}.values())[::-1]

    def find_syntax_error(self) -> Diagnostic | None:
        """Return the first syntax error of a port that is one file, which may hide any function."""
        source = self.sources[0]
        if self.port.is_dir() or source.cell_starts or not source.unparsed:
            return None
        values = frozendict(type="SyntaxError", error=source.unparsed[0].message)
        return Diagnostic(
            "import-error", SourceLocation(self.port, source.unparsed[0].line), values
        )

    def format_name(self, function: PortFunction) -> str:
        """Return the entry of `names` that selects `function`."""
        root = self.port if self.port.is_dir() else self.port.parent
        return f"{function.location.file.relative_to(root).as_posix()}:{function.name}"

    def _has_path(self, function: PortFunction, file: str) -> bool:
        is_exact = self.format_name(function) == f"{file}:{function.name}"
        return is_exact or (not (self.port / file).exists() and function.location.file.match(file))


def _list_port_files(directory: Path) -> Iterator[Path]:
    for entry in sorted(directory.iterdir()):
        if IGNORED_ENTRIES.fullmatch(entry.name) or is_submission_name(entry.name):
            continue
        if entry.suffix in PORT_SUFFIXES and entry.is_file():
            yield entry
        elif entry.is_dir() and not (entry.is_symlink() or (entry / "pyvenv.cfg").exists()):
            yield from _list_port_files(entry)


def _read_definitions(source: PythonSource, includes_imports: bool) -> dict[str, PortFunction]:
    """Return the last definition of each name in `source` that could be a function."""

    def locate_line(line: int) -> SourceLocation:
        cell, line = source.locate(line)
        return SourceLocation(source.path, line, cell)

    definitions = {
        bad.name: PortFunction(bad.name, locate_line(bad.line), bad.message, ())
        for bad in source.unparsed
        if bad.name
    }
    for node in flatten_statements(source.statements):
        location, code = locate_line(node.lineno), ast.unparse(node)
        match node:
            case ast.FunctionDef(name=name, args=args):
                positional = [parameter.arg for parameter in (*args.posonlyargs, *args.args)]
                required = frozenset(positional[: len(positional) - len(args.defaults)])
                parameters = (*positional, *(parameter.arg for parameter in args.kwonlyargs))
                definitions[name] = PortFunction(
                    name, location, code, parameters, required, _is_stub(node)
                )
            case ast.Assign([ast.Name(name)], ast.Lambda() | ast.Attribute() | ast.Name()):
                definitions.setdefault(name, PortFunction(name, location, code))
            case ast.Assign([ast.Name(name)], ast.Call()) if _wraps_function(code):
                definitions.setdefault(name, PortFunction(name, location, code))
            case ast.ImportFrom() if includes_imports:
                for name in find_bound_names(node):
                    definitions.setdefault(name, PortFunction(name, location, code))
    return definitions


def _wraps_function(assignment: str) -> bool:
    return bool(re.search(r"= [\w.]*(partial|vectorize|jit|cache)\(", assignment))


def _is_stub(function: ast.FunctionDef) -> bool:
    """Return whether `function` has only a docstring, `pass`, `...` or a NotImplementedError."""
    return all(
        isinstance(node, ast.Pass)
        or (isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant))
        or ast.unparse(node).startswith("raise NotImplementedError")
        for node in function.body
    )
