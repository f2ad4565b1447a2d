"""Read the user's .m files, and maintain the copies that Octave runs.

The user's directory is never on Octave's load path, nor its working directory. So nothing is
written there, a PKG_ADD there does not run, and the directory may have any name. Files are copied
as bytes, without decoding.
"""

import os
import re
import shutil
import tempfile
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from mlclass._core.source.octave_parser import parse_octave_file
from mlclass._core.source.reader import encode_octave_source

type StrPath = str | os.PathLike[str]


class SourceFile(NamedTuple):
    original_path: str
    contents: bytes


class SourceDirectory(NamedTuple):
    """One entry of a call's load path."""

    original_path: str
    files: dict[str, SourceFile]  # by relative path


def resolve_function_file(m_file: StrPath) -> Path:
    """Return the absolute path of `m_file`. Raises unless it is a .m file that Octave can call."""
    file = Path(m_file).expanduser().absolute()
    if file.suffix != ".m":
        raise ValueError(f"{m_file} is not a .m file")
    if not file.is_file():
        raise FileNotFoundError(f"file does not exist: {file}")
    if not re.fullmatch(r"[A-Za-z_]\w*", file.stem, re.ASCII):
        raise ValueError(
            f"Octave cannot call {file.name}: name it with letters, digits and underscores only"
        )
    return file


def read_signature(m_file: StrPath, function: str | None = None) -> tuple[list[str], list[str]]:
    """Return the parameters and the outputs of `function`, or else of the main one of `m_file`.

    A script has neither. Raises ValueError if the file does not define `function`.
    """
    program = parse_octave_file(resolve_function_file(m_file))
    if function is None and (program.is_script or not program.functions):
        return [], []
    for header in program.functions:
        if function in (None, header.name):
            return list(header.parameters), list(header.outputs)
    defined = ", ".join(header.name for header in program.functions) or "none"
    raise ValueError(f"{m_file} has no function {function}: it defines {defined}")


def build_subfunction_accessors(file: Path, function: str) -> dict[str, SourceFile]:
    """Return copies of `file` whose main function returns a handle to `function`.

    m_files/mlclass_subfunction.m calls the one that parses.
    """
    program = parse_octave_file(file)
    first = program.functions[0]
    accessors = {}
    for name, terminator in (("mlclass_with_end", "end;"), ("mlclass_without_end", "")):
        # The accessor shares the first function's line, so that line numbers are preserved.
        accessor = (
            "\n" * (first.line - 1) + f"function h = {name}(), h = @{function}; {terminator} "
        )
        text = accessor + program.text[first.statement.start :]
        accessors[f"{name}.m"] = SourceFile(str(file), encode_octave_source(text))
    return accessors


def genpath(folder: StrPath) -> list[Path]:
    """Return `folder` and its subdirectories, as Octave's genpath does, without hidden ones."""
    root = Path(folder).expanduser().absolute()
    directories = [root]
    for child in sorted(root.iterdir()):
        is_excluded = child.name == "private" or child.name[0] in "@+."
        if child.is_dir() and not is_excluded:
            is_symlink_cycle = root.resolve().is_relative_to(child.resolve())
            directories += [] if is_symlink_cycle else genpath(child)
    return directories


def resolve_path_entries(path: Iterable[StrPath] | StrPath) -> list[Path]:
    """Return `path`, one entry or several, as absolute paths without duplicates."""
    entries = [path] if isinstance(path, str | os.PathLike) else path
    return list(dict.fromkeys(Path(entry).expanduser().absolute() for entry in entries))


def read_source_file(file: Path) -> SourceFile:
    """Return the contents of `file`, with its path."""
    return SourceFile(str(file), file.read_bytes())


def read_load_path(file: Path, path: Iterable[StrPath] | StrPath) -> list[SourceDirectory]:
    """Return the .m files beside `file`, then those in the directories and files of `path`."""
    directories = [SourceDirectory(str(file.parent), dict(_scan_directory(str(file.parent))))]
    # Consecutive single files share a directory, since each load path entry costs Octave time.
    single_files: dict[str, SourceFile] | None = None
    for entry in resolve_path_entries(path):
        if not entry.exists():
            raise FileNotFoundError(f"path entry does not exist: {entry}")
        if entry.is_dir():
            single_files = None
            if entry != file.parent:
                directories.append(SourceDirectory(str(entry), dict(_scan_directory(str(entry)))))
        elif entry.suffix == ".m":
            if single_files is None:
                single_files = {}
                directories.append(SourceDirectory(str(entry.parent), single_files))
            single_files.setdefault(entry.name, read_source_file(entry))
        else:
            raise ValueError(f"path entry is neither a directory nor a .m file: {entry}")
    return directories


def _scan_directory(directory: str, prefix: str = "") -> Iterator[tuple[str, SourceFile]]:
    """Yield the .m files of `directory` and of its private, class and package subdirectories."""
    for entry in list(os.scandir(directory)):
        name = entry.name
        if name.endswith(".m") and name != "builtin.m" and entry.is_file():
            with open(entry, "rb") as stream:
                yield prefix + name, SourceFile(entry.path, stream.read())
        elif (name == "private" or name[0] in "@+") and entry.is_dir():
            yield from _scan_directory(entry.path, prefix + name + os.sep)


class SourceCopies:
    """The copies for the latest call, under `parent`, with `transform` applied to each file."""

    def __init__(self, parent: Path, transform: Callable[[bytes], bytes]) -> None:
        self._parent, self._transform = parent, transform
        self._root: Path | None = None
        self._sources: list[SourceDirectory] = []
        self._snapshot: set[tuple[str, int]] = set()
        self._original_paths: dict[str, str] = {}
        self.directories: list[str] = []

    def update(self, sources: list[SourceDirectory]) -> None:
        """Copy `sources`, unless neither they nor the copies have changed since the last call."""
        if sources == self._sources and self._take_snapshot() == self._snapshot:
            return
        self._sources = []
        if self._root:
            shutil.rmtree(self._root, ignore_errors=True)
        # A new name each time, since Octave's cached directory listing can be a second old.
        self._root = Path(tempfile.mkdtemp(dir=self._parent))
        self.directories = [str(self._root / f"copy{index}") for index in range(len(sources))]
        self._original_paths = {}
        for directory, source in zip(self.directories, sources, strict=True):
            self._original_paths[directory] = source.original_path
            for subdirectory in {"", *map(os.path.dirname, source.files)}:
                os.makedirs(os.path.join(directory, subdirectory), exist_ok=True)
            for name, file in source.files.items():
                copy_path = os.path.join(directory, name)
                with open(copy_path, "wb") as stream:
                    stream.write(self._transform(file.contents))
                self._original_paths[copy_path] = file.original_path
        self._sources, self._snapshot = sources, self._take_snapshot()

    def restore_paths(self, text: str) -> str:
        """Return `text`, from Octave, with the paths of the copies replaced by the originals'."""
        if str(self._root) not in text:
            return text
        pattern = re.escape(str(self._root)) + r"[/\\]copy\d+(?:[/\\][\w@+/\\]+\.m\b)?"
        return re.sub(pattern, lambda match: self._original_paths.get(match[0], match[0]), text)

    def _take_snapshot(self) -> set[tuple[str, int]]:
        """Return each entry's path and modification time, to detect a call that wrote a file."""
        directories = filter(os.path.isdir, [str(self._root), *self.directories])
        entries = (entry for directory in directories for entry in os.scandir(directory))
        return {(entry.path, entry.stat().st_mtime_ns) for entry in entries}
