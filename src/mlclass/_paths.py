"""Where the package's own files are.

In a checkout, `ex1` to `ex8`, `common`, `docs` and `reference_octave` are symlinks inside the
package directory, so `Path(__file__).resolve()` leaves the package from any module in them.
"""

from functools import cache
from pathlib import Path

PACKAGE_DIRECTORY = Path(__file__).parent
REFERENCE_DIRECTORY = (PACKAGE_DIRECTORY / "reference_octave").resolve()
# The parent of the exercise directories: the checkout, or the installed package.
EXERCISES_ROOT = REFERENCE_DIRECTORY.parent


def is_package_file(path: Path) -> bool:
    """Return whether `path` is inside mlclass, either through its symlinks or resolved."""
    resolved = path.resolve()
    return not _list_package_roots().isdisjoint([resolved, *resolved.parents])


@cache
def _list_package_roots() -> frozenset[Path]:
    return frozenset(entry.resolve() for entry in (PACKAGE_DIRECTORY, *PACKAGE_DIRECTORY.iterdir()))
