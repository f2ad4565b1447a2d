"""The environment of a driver script: its data, and the destination of its results and figures."""

import sys
import traceback
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
lazy import click

from mlclass._console import enable_transliteration
from mlclass.common import figures
from mlclass.common.datasets import (
    DATASETS,
    DIGITS,
    find_dataset,
    is_course_data,
    load_dataset,
    require_matching_vocabulary,
)
from mlclass.common.validation import Array, to_real_array


class Result(NamedTuple):
    step: str
    key: str  # its name in the Octave driver's results
    label: str
    value: Array  # a matrix: numbers and vectors are one column
    row_labels: Sequence[str]


@dataclass
class Lesson:
    """One run of a driver, with the data, random samples and results that it has recorded."""

    name: str
    data: Path | str | None = None  # a course directory, or None for the bundled data
    out: Path | None = None  # where figures are saved
    show: bool = False  # leave figures open
    say: Callable[[str], None] = lambda text: None  # receives each line of output
    status: Callable[[str], None] = lambda text: None  # receives the current activity
    seed: int = 0  # for the drivers that version 0.1.0 wrote, as is `progress`

    loaded: dict[str, Any] = field(default_factory=dict)
    draws: dict[str, Any] = field(default_factory=dict)
    results: list[Result] = field(default_factory=list)
    drawn: dict[str, Any] = field(default_factory=dict)  # figures, by the name of their file
    notes: list[tuple[str, str]] = field(default_factory=list)  # a step, and a warning from it
    current_step: str = ""
    blocked_by: str = ""  # the unwritten function, or the failed step, that later steps may need

    @property
    def draw(self) -> bool:
        return self.show or self.out is not None

    @contextmanager
    def step(self, title: str) -> Iterator[None]:
        """Run the part of the exercise called `title`. A stub ends only that part."""
        self.current_step = title
        self.say(f"\n{title}")
        self.status(title)
        try:
            with warnings.catch_warnings():
                warnings.showwarning = lambda message, *_: self.note(str(message))
                yield
        except NotImplementedError as stub:
            self.blocked_by = str(stub)
            self.say(f"  Skipped: write {stub} first.")
        except NameError as error:
            *_, (frame, _) = traceback.walk_tb(error.__traceback__)
            is_in_driver = frame.f_code.co_name in ("main", "<module>", "<lambda>")
            if not (
                self.blocked_by and is_in_driver
            ):  # a NameError in a learner's function propagates
                raise
            self.say("  Skipped: it builds on a step that did not finish.")

    def finish(self) -> int:
        """Print any closing message, and return the script's exit status."""
        return 0

    def note(self, text: str) -> None:
        """Print the warning `text`, at most once per step."""
        if (self.current_step, text) not in self.notes:
            self.notes.append((self.current_step, text))
            self.say(f"  Note: {text}")

    def load(self, name: str) -> Any:
        data = self.loaded[name] = load_dataset(name, self.data)
        require_matching_vocabulary(self.loaded)
        self.say(f"  Data: {self.describe(name)}")
        if DATASETS[name] is DIGITS and not np.any(data["y"] % 1):
            return data | {"y": data["y"].astype(int)}  # so that labels can index
        return data

    def describe(self, name: str) -> str:
        if self.data is None:
            return f"{DATASETS[name].description}, in place of {name}"
        if not find_dataset(name, self.data):
            return f"{DATASETS[name].description}, as there is no {name} under {self.data}"
        provenance = (
            "the course's" if is_course_data(name, self.loaded[name]) else "not the course's"
        )
        return f"{find_dataset(name, self.data)[0]} ({provenance})"

    def report(self, key: str, label: str, value: Any, row_labels: Sequence[str] = ()) -> None:
        value = to_real_array(label, value)
        value = value.reshape(-1, 1) if value.ndim < 2 or 1 in value.shape else value
        self.results.append(Result(self.current_step, key, label, value.copy(), row_labels))
        self.say("\n".join(self.format_result(self.results[-1])))

    def format_result(self, result: Result) -> list[str]:
        """Return the printed lines of `result`: one for a vector, or a heading and one per row."""
        rows = format_rows(result.value)
        if result.value.shape[1] == 1 and not result.row_labels:
            return [f"  {result.label}: {', '.join(map(str.strip, rows))}"]
        labels = result.row_labels or [""] * len(rows)
        width = max(map(len, labels))
        lines = (f"    {label:{width}}  {row}" for label, row in zip(labels, rows, strict=True))
        return [f"  {result.label}:", *lines]

    def progress(self, step: int, J: float) -> None:
        self.status(f"{self.current_step}: iteration {step}, cost {J:.4f}")

    def figure(self, name: str, title: str, legend: Sequence[str] = (), **labels: Any) -> None:
        """Finish the current figure. `labels` are xlabel, ylim and the like.

        `legend` names the lines in the order in which they were drawn.
        """
        axes = figures.current_axes()
        axes.set_title(title, y=1)  # automatic positioning takes a fifth of the drawing time
        axes.set(**labels)
        if legend:
            axes.legend(legend, **figures.BELOW)
        file = f"{self.name}_{name}.png"
        self.drawn[file] = axes.get_figure()
        if self.out is not None:
            figures.save(self.drawn[file], self.out / file, keep_open=self.show)
            self.say(f"  Figure: {self.out / file}")


def format_rows(matrix: Array) -> list[str]:
    """Return each row of `matrix` as text, in aligned columns, each with a suitable precision."""
    columns = []
    for column in matrix.T:
        max_magnitude = np.abs(column).max(initial=0)
        style = (
            ".6f"
            if max_magnitude < 1000 and len(matrix.T) == 1
            else ".4f"
            if max_magnitude < 1e5
            else ".2f"
        )
        if np.allclose(column, np.round(column, 3), 1e-13, 0) or not 1e-4 < max_magnitude < 1e12:
            style = ".10g" if max_magnitude > 1e-4 else ".3g"
        texts = [format(entry, style) for entry in column]
        columns.append([text.rjust(max(map(len, texts))) for text in texts])
    return ["  ".join(row) for row in zip(*columns, strict=True)]


def run_script(
    name: str,
    main: Callable[[Lesson], None],
    beside: str | None = None,
    lesson_factory: Callable[..., Lesson] = Lesson,
) -> None:
    """Run the driver `main`, called `name`, as a command that prints its results.

    `beside` is a file whose directory holds the data, or None for the bundled data.
    `lesson_factory` constructs the Lesson.
    """
    data = Path(beside).parent if beside else None

    @click.command(help=f"Run {name}.")
    @click.option("--data", type=Path, default=data, metavar="DIR", help="Your course directory.")
    @click.option("--out", type=Path, default="figures", metavar="DIR", help="Where figures go.")
    @click.option("--show", is_flag=True, help="Open the figures too.")
    def run_command(data: Path | None, out: Path, show: bool) -> None:
        figures.use_windows(show)
        enable_transliteration()
        try:
            main(lesson := lesson_factory(name, data, out, show, say=click.echo))
        except (OSError, ValueError) as error:
            if is_io_error(error):
                raise click.ClickException(str(error)) from None
            raise
        status = lesson.finish()
        if show:
            figures.show()
        sys.exit(status)

    run_command()


def is_io_error(error: Exception) -> bool:
    """Return whether `error` arose in loading data or saving a figure, not in a learner's code."""
    frames = [frame.f_code for frame, _ in traceback.walk_tb(error.__traceback__)]
    return Lesson.load.__code__ in frames or figures.save.__code__ in frames
