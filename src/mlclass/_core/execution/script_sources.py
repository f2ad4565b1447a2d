"""The source files of a script that runs in a copy of its directory."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

from mlclass._core.execution.imports import is_library_file
from mlclass._core.source.python import PythonSource, parse_python_file
from mlclass._core.source.python_statements import build_python_table
from mlclass._core.source.statements import Statement, StatementTable


@dataclass(frozen=True)
class PathMap:
    """Maps the paths of a working copy back to the user's own."""

    script_directory: Path  # in the copy
    original_root: Path  # the highest directory that the copy mirrors
    copy_root: Path

    def to_original_path(self, file: Path) -> Path:
        """Return the user's file of which `file` is the copy."""
        return Path(self.to_original_text(os.path.normpath(file)))

    def to_copy_path(self, file: Path) -> Path:
        """Return the copy of the user's `file`, or `file` if the copy does not mirror it."""
        is_mirrored = file.is_relative_to(self.original_root)
        return self.copy_root / file.relative_to(self.original_root) if is_mirrored else file

    def to_original_text(self, text: str) -> str:
        """Return `text` with each path in the copy replaced by the user's."""
        return text.replace(os.path.join(self.copy_root, ""), os.path.join(self.original_root, ""))


class ScriptSources:
    """Parses each file once. Libraries in `traced_directories` get statement tables too."""

    def __init__(self, paths: PathMap, traced_directories: Sequence[Path] = ()) -> None:
        self.paths = paths
        self.statements: dict[Path, StatementTable] = {}  # by the path of the user's own file
        self._statements_by_filename: dict[str, StatementTable | None] = {}
        self._sources: dict[Path, PythonSource] = {}
        self._is_traced_directory = cache(lambda path: path.resolve() in traced_directories)

    def is_user_file(self, file: Path) -> bool:
        """Return whether `file` is Python source of the user's, and not of a library."""
        if file.suffix.lower() not in (".py", ".ipynb"):
            return False
        return file.is_relative_to(self.paths.copy_root) or not is_library_file(file)

    def get_source(self, file: Path) -> PythonSource:
        """Return the parsed `file`, with the user's own file as its `path`."""
        if file not in self._sources:
            source = parse_python_file(file)
            self._sources[file] = replace(source, path=self.paths.to_original_path(file))
        return self._sources[file]

    def get_statements(self, filename: str) -> StatementTable | None:
        """Return the statement table for a code object's `filename`, or None for a library."""
        if filename not in self._statements_by_filename:
            file, statements = Path(filename), None
            is_traced = self.is_user_file(file) or self._is_traced_directory(file.parent)
            if is_traced and file.is_file():
                source = self.get_source(file)
                statements = self.statements.setdefault(source.path, build_python_table(source))
            self._statements_by_filename[filename] = statements
        return self._statements_by_filename[filename]

    def find_statement(self, filename: str, line: int) -> Statement | None:
        """Return the statement at `line` of `filename`, or None in a library."""
        return (self.get_statements(filename) or {}).get(line)
