"""Parse a script or notebook as Python and IPython would run it, without running it.

The result is plain Python 3: each magic is replaced by its effect on the user's variables, and
Python 2 is translated. A syntax error costs only its top-level statement. Line numbers are
preserved; a notebook's are absolute, counted through all its code cells.
"""

import ast
import json
import re
import shlex
import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from mlclass._core.source.python_dialects import (
    PRINT_TARGET,
    translate_ipython_line,
    translate_python2_line,
)
from mlclass._core.source.reader import read_python_source

MAX_FILE_BYTES = frozendict({".py": 2_000_000, ".ipynb": 200_000_000})  # notebooks embed figures
MAX_PARSE_ATTEMPTS = 200  # bounds the time spent on a cell that is not Python
EXECUTING_MAGICS = {"time", "capture", "prun"}  # not %timeit, which keeps no variables

_STATEMENT_START = re.compile(r"(?!else\b|elif\b|except\b|finally\b)[^\s#)\]}]")
_FUNCTION_DEFINITION = re.compile(r"def\s+(\w+)")


@dataclass(frozen=True)
class UnparsedStatement:
    """A top-level statement that was omitted because of a syntax error at `line`."""

    name: str | None  # of the function, if it defines one
    line: int
    message: str


@dataclass(frozen=True, eq=False)
class PythonSource:
    """A parsed script, notebook, or module that a notebook writes."""

    path: Path
    lines: tuple[str, ...]  # as the user wrote them
    statements: list[ast.stmt]
    unparsed: tuple[UnparsedStatement, ...]
    cell_starts: Mapping[int, int]  # each code cell's number, by its first absolute line
    run_targets: Mapping[int, Path]  # each %run's file by line; it parses as `from ... import *`
    written_files: Mapping[Path, PythonSource]  # by %%writefile
    is_python2: bool
    divides_integers: bool  # whether 1 / 2 is 0

    @property
    def text(self) -> str:
        return "\n".join(self.lines)

    def locate(self, line: int) -> tuple[int | None, int]:
        """Return the cell of the absolute `line` (None in a script), and its line in that cell."""
        start = max((first for first in self.cell_starts if first <= line), default=1)
        return self.cell_starts.get(start), line - start + 1


def parse_python_file(path: Path) -> PythonSource:
    """Parse the script or notebook at `path`. Raises ValueError if it cannot be read at all."""
    suffix = path.suffix.lower()
    if path.stat().st_size > (limit := MAX_FILE_BYTES.get(suffix, MAX_FILE_BYTES[".py"])):
        raise ValueError(f"{path.name} is over the limit of {limit // 1_000_000} MB")
    if suffix == ".ipynb":
        return parse_cells(*_read_notebook(path), path=path)
    return parse_python_text(read_python_source(path), path)


def parse_python_text(text: str, path: Path) -> PythonSource:
    """Parse `text` as the contents of the script at `path`."""
    return parse_cells({0: text}, path=path)


def parse_cells(
    cells: Mapping[int, str], kernel_version: int | None = None, *, path: Path
) -> PythonSource:
    """Parse `cells`, the code of a notebook at `path` by cell number. A script is cell 0.

    `kernel_version` is the major Python version that the notebook declares.
    """
    parser = _SourceParser(path, {})
    for cell_number, code in cells.items():
        first_line = len(parser.lines) + 1
        if cell_number:
            parser.cell_starts[first_line] = cell_number
        parser.add_lines(re.split(r"\r\n?|\n", code), first_line)
    return parser.build_source(kernel_version)


def find_statement_lines(lines: Sequence[str], index: int) -> range:
    """Return the indices of the top-level statement around `lines[index]`, which may not parse."""
    starts = [start for start, line in enumerate(lines) if _STATEMENT_START.match(line)]
    first = max((start for start in starts if start <= index), default=0)
    return range(first, min((start for start in starts if start > index), default=len(lines)))


def _read_notebook(path: Path) -> tuple[dict[int, str], int | None]:
    """Return the code cells by number, and the kernel's major version. Reads formats 3 and 4."""
    try:
        notebook = json.loads(path.read_text("utf-8-sig", "replace"))
        cells = notebook.get("worksheets", [notebook])[0]["cells"]
        version = notebook.get("metadata", {}).get("language_info", {}).get("version", "")
        return {
            cell_number: "".join(cell.get("source", cell.get("input", "")))
            for cell_number, cell in enumerate(cells, 1)
            if cell["cell_type"] == "code"
        }, {"2.": 2, "3.": 3}.get(str(version)[:2])
    except ValueError, LookupError, TypeError, AttributeError:
        raise ValueError(f"{path.name} is not a notebook that Jupyter could open") from None


def _find_file_argument(options: str) -> Path | None:
    """Return the first of a magic's `options` that is not a flag."""
    try:
        words = shlex.split(options.replace("\\", "/"))
    except ValueError:
        return None
    return next((Path(word) for word in words if word and not word.startswith("-")), None)


class _SourceParser(ast.NodeTransformer):
    """Accumulates one file's PythonSource.

    As a transformer, it replaces Python 2's print, and the `get_ipython()` calls that magics
    translate to, which exported notebooks contain too.
    """

    def __init__(self, path: Path, cell_starts: dict[int, int]) -> None:
        self.path = path
        self.cell_starts = cell_starts
        self.lines: list[str] = []
        self.statements: list[ast.stmt] = []
        self.unparsed: list[UnparsedStatement] = []
        self.run_targets: dict[int, Path] = {}
        self.written_files: dict[Path, _SourceParser] = {}
        self.has_python2_syntax = False

    def add_lines(self, lines: list[str], first_line: int) -> None:
        self.lines += lines
        self.statements += self.parse_cell(lines, first_line)

    def build_source(self, kernel_version: int | None) -> PythonSource:
        nodes = [node for statement in self.statements for node in ast.walk(statement)]
        imported = {node.name for node in nodes if isinstance(node, ast.alias)}
        xrange_uses = {type(n.ctx) for n in nodes if isinstance(n, ast.Name) and n.id == "xrange"}
        uses_xrange = xrange_uses == {ast.Load} and "xrange" not in imported
        is_python2 = self.has_python2_syntax or kernel_version == 2 or uses_xrange
        return PythonSource(
            path=self.path,
            lines=tuple(self.lines),
            statements=self.statements,
            unparsed=tuple(self.unparsed),
            cell_starts=frozendict(self.cell_starts),
            run_targets=frozendict(self.run_targets),
            written_files=frozendict(
                (path, parser.build_source(kernel_version))
                for path, parser in self.written_files.items()
            ),
            is_python2=is_python2,
            divides_integers=is_python2 and kernel_version != 3 and "division" not in imported,
        )

    def parse_cell(self, lines: list[str], first_line: int) -> list[ast.stmt]:
        """Return the statements of `lines`, a cell or script that starts at `first_line`."""
        # IPython removes the first statement's indentation from every line.
        first_code = next((line for line in lines if line.strip()[:1] not in ("", "#")), "")
        indentation = first_code.removesuffix(first_code.lstrip())
        lines = [line.removeprefix(indentation) for line in lines]
        top = next((index for index, line in enumerate(lines) if line.strip()), 0)
        if self.cell_starts and lines[top].startswith("%%"):
            return self.parse_cell_magic(lines[top], lines[top + 1 :], first_line + top + 1)
        tree = ast.increment_lineno(self.parse_tolerantly(lines, first_line), first_line - 1)
        return ast.fix_missing_locations(self.visit(tree)).body

    def parse_cell_magic(self, header: str, body: list[str], first_line: int) -> list[ast.stmt]:
        name, _, options = header.removeprefix("%%").partition(" ")
        if name in ("writefile", "file") and (file := _find_file_argument(options)):
            target = self.path.parent / file
            appends = not {"-a", "--append"}.isdisjoint(options.split())
            if target not in self.written_files or not appends:
                self.written_files[target] = _SourceParser(self.path, self.cell_starts)
            if target.suffix == ".py" and body:
                self.written_files[target].add_lines(body, first_line)
            else:
                self.written_files[target].lines += body
        return self.parse_cell(body, first_line) if name in EXECUTING_MAGICS and body else []

    def parse_tolerantly(self, lines: list[str], first_line: int) -> ast.Module:
        """Translate each of `lines` that Python rejects or, failing that, omit its statement."""
        for _ in range(MAX_PARSE_ATTEMPTS):
            try:
                with warnings.catch_warnings(action="ignore"):
                    return ast.parse("\n".join(lines))
            except SyntaxError as error:
                index = min(error.lineno or 1, len(lines)) - 1
                if isinstance(error, IndentationError) and any("\t" in line for line in lines):
                    lines = [line.expandtabs() for line in lines]  # as Python 2 read them
                elif translate_python2_line(lines, index):
                    self.has_python2_syntax = True
                elif not translate_ipython_line(lines, index):
                    self.omit_statement(lines, index, first_line, error.msg)
            except ValueError:  # a null character
                break
        self.unparsed.append(UnparsedStatement(None, first_line, "this is not Python"))
        return ast.Module([], [])

    def omit_statement(self, lines: list[str], index: int, first_line: int, message: str) -> None:
        """Blank the top-level statement around `lines[index]`, and record its error `message`."""
        if empty_block := re.search(r"indented block after .* on line (\d+)", message):
            index = int(empty_block[1]) - 1  # Python reports the statement after the block
        span = find_statement_lines(lines, index)
        definition = _FUNCTION_DEFINITION.match(lines[span.start])
        name = definition[1] if definition else None
        self.unparsed.append(UnparsedStatement(name, first_line + index, message))
        lines[span.start : span.stop] = [""] * len(span)

    def visit_Expr(self, node: ast.Expr) -> ast.stmt | list[ast.stmt]:
        if (statements := self.expand_magic(node.value)) is None:
            return node
        return statements or ast.copy_location(ast.Pass(), node)

    def visit_Assign(self, node: ast.Assign) -> ast.stmt:
        match node.targets, self.expand_magic(node.value):
            case [ast.Name(name)], _ if name == PRINT_TARGET:
                values = node.value.elts if isinstance(node.value, ast.Tuple) else [node.value]
                call = ast.Call(ast.Name("print", ast.Load()), values, [])
                return ast.copy_location(ast.Expr(call), node)
            case _, [ast.Expr(value)]:  # x = %time f()
                node.value = value
            case _, list():
                node.value = ast.Constant(None)
        return node

    def expand_magic(self, node: ast.expr) -> list[ast.stmt] | None:
        """Return the statements equivalent to `node`, or None if it is no call on IPython."""
        match node:
            case ast.Call(ast.Attribute(ast.Call(ast.Name("get_ipython")), method), arguments):
                words = [str(part.value) for part in arguments if isinstance(part, ast.Constant)]
            case _:
                return None
        if method == "magic" and words:
            words = words[0].split(" ", 1)
        if not method.endswith("magic") or len(words) < 2:
            return []
        statements = self.translate_magic(words[0], words[-1], node.lineno)
        for statement in statements:
            for descendant in ast.walk(statement):
                ast.copy_location(descendant, node)
        return statements

    def translate_magic(self, name: str, argument: str, line: int) -> list[ast.stmt]:
        if name in EXECUTING_MAGICS:
            return self.parse_cell(argument.split("\n"), line)
        if name == "pylab":
            return ast.parse("from pylab import *; import numpy, numpy as np").body
        if name == "run" and (file := _find_file_argument(argument)):
            file = file if file.suffix else file.with_suffix(".py")
            self.run_targets[line] = self.path.parent / file
            parent_count = file.parts.count("..")
            module = ".".join(file.with_suffix("").parts[parent_count:])
            level = parent_count + 1 if parent_count else 0
            return [ast.ImportFrom(module, [ast.alias("*")], level)]
        return []
