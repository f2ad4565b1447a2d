"""List the files of a user's course directory, whatever its layout."""

import os
import re
from pathlib import Path

MAX_ENTRIES = 100_000  # a whole course repository has about 500
EXERCISE_DIRECTORY = re.compile(r"ex\d|reference_octave")  # in a clone of mlclass
ENVIRONMENT_DIRECTORIES = {
    "bin", "conda-meta", "etc", "include", "Include", "lib", "Lib", "lib64", "Library", "Scripts",
    "share",
}  # fmt: skip


def is_clone(directory: Path) -> bool:
    """Return whether `directory` holds a copy of mlclass's `common` package, of any release."""
    return all(
        (directory / "common" / name).is_file() for name in ("lesson.py", "shrink_digits.py")
    )


def list_files(directory: str | Path) -> list[Path]:
    """Return every file below `directory`, shallowest first.

    Hidden directories, Python environments and whole clones of mlclass are skipped. If `directory`
    is itself a clone, its exercises are listed.
    """
    directory = Path(directory)
    if not directory.is_dir():
        problem = "is a file, not a directory" if directory.exists() else "does not exist"
        raise NotADirectoryError(f"{directory} {problem}")
    files: list[Path] = []
    entry_count = 0
    for parent, subdirectories, file_names in os.walk(directory):
        entry_count += len(subdirectories) + len(file_names)
        if entry_count > MAX_ENTRIES:
            raise ValueError(
                f"{directory} holds over {MAX_ENTRIES:,} files: pass the course's own directory"
            )
        is_root = parent == str(directory)
        subdirectories[:] = _select_subdirectories(
            Path(parent), subdirectories, file_names, is_root
        )
        files += [Path(parent, name) for name in file_names]
    return sorted(files, key=lambda path: (len(path.parts), path))


def _select_subdirectories(
    parent: Path, names: list[str], file_names: list[str], is_root: bool
) -> list[str]:
    """Return those of the subdirectories `names` that may hold the user's work."""
    visible_names = [name for name in names if not name.startswith((".", "__"))]
    if "reference_octave" in names and is_clone(parent):
        return list(filter(EXERCISE_DIRECTORY.fullmatch, names)) if is_root else []
    if "pyvenv.cfg" in file_names or "conda-meta" in names:  # the user's work may be beside it
        return [name for name in visible_names if is_root and name not in ENVIRONMENT_DIRECTORIES]
    return visible_names
