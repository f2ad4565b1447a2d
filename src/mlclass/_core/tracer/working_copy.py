"""A temporary copy of a script's directory, from which the directories above it can be read."""

import os
import shutil
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from mlclass._core.execution.script_sources import PathMap
from mlclass._core.execution.stubs import is_submission_name
from mlclass._core.execution.workspace import Workspace
from mlclass._core.octave.guard import redirect_builtin

PARENT_LEVELS = 3  # of directories above the script's, for paths such as ../../data
# These bound the cost of a copy. Further entries, and larger files, are symlinked.
MAX_COPIED_ENTRIES, MAX_COPIED_BYTES = 2000, 1_000_000
MAX_LINKS_PER_PARENT = 500


class WorkingCopy(Workspace):
    """A copy of `directory`. Code in it can read the symlinked entries, and not modify them."""

    def __init__(self, directory: Path) -> None:
        super().__init__()
        parents = list(directory.parents)[:PARENT_LEVELS]
        original_root, copy_root = parents[-1] if parents else directory, self.directory / "copy"
        self.script_directory = copy_root / directory.relative_to(original_root)
        self.paths = PathMap(self.script_directory, original_root, copy_root)
        self.script_directory.mkdir(parents=True)
        self._remaining_entries = MAX_COPIED_ENTRIES
        self._copy_directory(directory, self.script_directory)
        for original, copy in zip(parents, self.script_directory.parents, strict=False):
            for entry in _list_entries(original)[:MAX_LINKS_PER_PARENT]:
                with suppress(OSError):  # Windows may not allow symlinks
                    os.symlink(entry, copy / entry.name, entry.is_dir())

    def _copy_directory(self, source: Path, destination: Path) -> None:
        for entry in _list_entries(source):
            self._remaining_entries -= 1
            may_copy, target = self._remaining_entries > 0, destination / entry.name
            with suppress(OSError):
                if entry.name.endswith(".m") and entry.is_file():
                    if not is_submission_name(entry.name):
                        target.write_bytes(redirect_builtin(Path(entry).read_bytes()))
                elif may_copy and entry.is_dir(follow_symlinks=False):
                    target.mkdir()
                    self._copy_directory(Path(entry), target)
                elif may_copy and entry.is_file() and entry.stat().st_size <= MAX_COPIED_BYTES:
                    shutil.copyfile(entry, target)
                else:
                    _link_or_copy(Path(entry), target)

    def add_missing_files(self, files: Mapping[str, Path]) -> None:
        """Put each of `files` beside the script under its key, unless that name exists there."""
        for name, file in files.items():
            if not (self.script_directory / name).exists():
                with suppress(OSError):
                    _link_or_copy(file, self.script_directory / name)


def _list_entries(directory: Path) -> list[os.DirEntry[str]]:
    """Return the visible entries of `directory`, files first, so that limits omit them last."""
    with suppress(OSError):
        entries = [entry for entry in os.scandir(directory) if not entry.name.startswith(".")]
        return sorted(entries, key=lambda entry: entry.is_dir())
    return []


def _link_or_copy(file: Path, target: Path) -> None:
    try:
        target.symlink_to(file, file.is_dir())
    except OSError:
        shutil.copyfile(file, target)
