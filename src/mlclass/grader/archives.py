"""Unpack a zipped submission into a temporary directory."""

import contextlib
from collections.abc import Iterator
from pathlib import Path
lazy import zipfile

from mlclass._core.execution.workspace import Workspace
from mlclass.common.directories import list_files
from mlclass.grader.discovery.files import SOURCE_SUFFIXES, find_source_files

# A whole course repository, with its data, has about 500 files and 100 MB.
MAX_MEMBER_COUNT = 20_000
MAX_UNPACKED_BYTES = 1_000_000_000
MAX_NESTING_DEPTH = 2  # a learning-management system zips the file that a student uploaded


@contextlib.contextmanager
def unpack_submission(path: Path) -> Iterator[Path]:
    """Yield `path`, or a temporary directory with the contents of its archives if it has some.

    Raises ValueError if an archive cannot be read, or if together they exceed the limits.
    """
    if not find_archives(path):
        yield path
        return
    with Workspace() as workspace:
        # The archive's name may be the only evidence of its exercise.
        root = workspace.directory / "submission" / name_directory(path)
        unpacked: list[zipfile.ZipInfo] = []
        source = path
        for _ in range(MAX_NESTING_DEPTH):
            for archive in find_archives(source):
                destination = root / archive.relative_to(source).parent
                if archive != source:
                    destination /= name_directory(archive)
                unpacked += extract_archive(archive, destination, unpacked)
            source = root
        yield root


def find_archives(path: Path) -> list[Path]:
    """Return `path` if it is a .zip, or the .zip files under it if it holds no source file."""
    if not path.is_dir():
        return [path] if path.suffix.lower() == ".zip" else []
    if find_source_files(path, SOURCE_SUFFIXES):
        return []
    return [file for file in list_files(path) if file.suffix.lower() == ".zip"]


def name_directory(archive: Path) -> str:
    """Return a directory name for the contents of `archive`, which is neither hidden nor ".."."""
    return archive.stem.lstrip(".") or "archive"


def extract_archive(
    archive: Path, destination: Path, unpacked: list[zipfile.ZipInfo]
) -> list[zipfile.ZipInfo]:
    """Extract `archive` to `destination`, and return its members.

    The members already `unpacked` count towards the limits. zipfile writes no more than a member's
    declared size, creates no symlink, and drops ".." and drive letters from names.
    """
    try:
        with zipfile.ZipFile(archive) as zip_file:
            members = zip_file.infolist()
            check_limits([*unpacked, *members])
            destination.mkdir(parents=True, exist_ok=True)
            for member in members:
                if member.flag_bits & 1:
                    raise ValueError("it is encrypted")
                member.filename = member.filename.replace("\\", "/")  # as PowerShell 5 writes them
                zip_file.extract(member, destination)
    except Exception as error:  # each compression method has its own exception type
        reason = getattr(error, "strerror", None) or error
        raise ValueError(f"{archive.name} cannot be unpacked: {reason}") from None
    return members


def check_limits(members: list[zipfile.ZipInfo]) -> None:
    """Raise ValueError if `members` are too many, or too large when unpacked."""
    if len(members) > MAX_MEMBER_COUNT:
        raise ValueError(f"it holds more than {MAX_MEMBER_COUNT:,} files")
    if sum(member.file_size for member in members) > MAX_UNPACKED_BYTES:
        raise ValueError(f"it holds more than {MAX_UNPACKED_BYTES // 1_000_000:,} MB")
