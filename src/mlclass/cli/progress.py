"""A progress line on stderr, for a command that turns out to be slow."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

lazy from rich.progress import Progress, SpinnerColumn, TextColumn, TimeElapsedColumn

from mlclass.cli.terminal import err

DELAY_SECONDS = 2.0  # a command that is quicker than this shows nothing


@contextmanager
def show_progress() -> Iterator[Callable[[str], None]]:
    """Yield a function that sets the line's text. It appears only if stderr is a terminal."""
    if not err.is_interactive:
        yield lambda text: None
        return
    progress = Progress(
        SpinnerColumn("line"),
        TextColumn("{task.description}", markup=False),
        TimeElapsedColumn(),
        console=err,
        transient=True,
        refresh_per_second=4,
        redirect_stdout=False,
        redirect_stderr=False,
    )
    task = progress.add_task("Starting", total=None)
    timer = threading.Timer(DELAY_SECONDS, progress.start)
    timer.start()
    try:
        yield lambda text: progress.update(task, description=text)
    finally:
        timer.cancel()
        timer.join()
        if progress.live.is_started:
            progress.stop()
