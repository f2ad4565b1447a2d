"""Wait for a user to save a file, for `--watch`."""

from collections.abc import Collection, Iterator, Sequence
from pathlib import Path

import watchfiles

STEP_MILLISECONDS = 20  # without a further event, after which an editor has finished its save
IDLE_MILLISECONDS = 100  # after which the watcher first yields, which shows that it has started


def watch_changes(paths: Sequence[Path], suffixes: Collection[str]) -> Iterator[frozenset[Path]]:
    """Yield no files at once, and then the files that each save changes.

    It watches the visible files with one of `suffixes`, under each directory of `paths` and beside
    each file. A save while the caller is busy is yielded next.
    """
    trees = {path.resolve() for path in paths if path.is_dir()}
    parents = {path.resolve().parent for path in paths if not path.is_dir()}

    def is_watched(change: watchfiles.Change, name: str) -> bool:
        file = Path(name)
        if file.suffix.lower() not in suffixes:
            return False
        relative = [file.relative_to(tree) for tree in trees if file.is_relative_to(tree)]
        relative += [Path(file.name)] if file.parent in parents else []
        return any(not any(part.startswith(".") for part in path.parts) for path in relative)

    batches = watchfiles.watch(
        *trees | parents,
        watch_filter=is_watched,
        step=STEP_MILLISECONDS,
        rust_timeout=IDLE_MILLISECONDS,
        yield_on_timeout=True,
        recursive=bool(trees),
        ignore_permission_denied=True,
    )
    next(batches)
    yield frozenset()
    for changes in filter(None, batches):
        yield frozenset(Path(name) for _, name in changes)
