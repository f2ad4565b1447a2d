"""`mlclass run`"""

import gc
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from itertools import batched, zip_longest
from pathlib import Path

import click
lazy from rich.text import Text

from mlclass.cli import options
lazy from mlclass._core.octave import Octave, OctaveError
lazy from mlclass._course.driver import Published
lazy from mlclass._course.driver_parity import ResultComparison, compare_with_octave, run_in_python
lazy from mlclass._course.registry import DRIVERS, list_drivers
lazy from mlclass.cli.terminal import err, new_table, out
lazy from mlclass.common import figures
lazy from mlclass.common.lesson import Lesson, format_rows


@click.command()
@options.exercises
@click.option(
    "--data",
    type=options.DIRECTORY,
    metavar="DIR",
    help="Your course directory, for the course's data.",
)
@options.output_directory
@click.option("--show", is_flag=True, help="Open the figures too.")
def run(exercises: list[str], data: Path | None, output_directory: Path, show: bool) -> None:
    """Run the exercises, with Octave's results beside Python's."""
    gc.set_threshold(100_000)  # imports and figures make many objects, and little garbage

    output_directory.mkdir(parents=True, exist_ok=True)
    figures.use_windows(show)
    octave_errors, driver_errors, jobs = [], [], []
    with ExitStack() as stack:
        octave = stack.enter_context(Octave(threads=1))
        executor = ThreadPoolExecutor(1)
        stack.callback(executor.shutdown, wait=False, cancel_futures=True)
        try:
            octave.version  # noqa: B018 - start it here, so that no two threads import at once
        except OctaveError as error:
            octave_errors.append(str(error))

        # Compute first, so that Octave runs while the figures are being saved
        for name in list_drivers(exercises):
            try:
                with err.status(name) as status:
                    lesson = run_in_python(Lesson(name, data, show=True, status=status.update))
            except (OSError, ValueError) as error:
                driver_errors.append(f"{name} did not run: {error}")
                continue
            job = None if octave_errors else executor.submit(compare_with_octave, lesson, octave)
            jobs.append((lesson, job))

        with err.status("Saving the figures"):
            for lesson, _ in jobs:
                for file, figure in lesson.drawn.items():
                    figures.save(figure, output_directory / file, keep_open=show)

        for lesson, job in jobs:
            comparisons = [ResultComparison(result) for result in lesson.results]
            try:
                with err.status(f"Running {lesson.name}.m in Octave"):
                    comparisons = job.result() if job else comparisons
            except OctaveError as error:
                octave_errors.append(str(error))
            print_lesson(lesson, comparisons, output_directory)

    for reason in octave_errors:
        out.print("No Octave column.", *reason.split(), soft_wrap=True)
    if show and jobs:
        figures.show()
    if driver_errors:
        raise ValueError("\n       ".join(driver_errors))


def print_lesson(
    lesson: Lesson, comparisons: list[ResultComparison], output_directory: Path
) -> None:
    published = DRIVERS[lesson.name].select_published(lesson)
    headings = ["Python"]
    if comparisons[0].octave_value is not None:
        headings += ["Octave", ""]
    if published:
        headings.append("Published")
    table, step = new_table("", right=headings), ""
    for comparison in comparisons:
        result = comparison.result
        if result.step != step:
            step = result.step
            table.add_row(Text(step, "bold"))
        labels = [f"  {result.label}"]
        if result.row_labels:
            table.add_row(*labels)
            labels = [f"    {label}" for label in result.row_labels]
        columns = format_columns(comparison, published.get(result.key))
        for cells in zip_longest(labels, *columns, fillvalue=""):
            table.add_row(*cells, style="red" if comparison.failure else None)

    out.rule(Text(lesson.name, "bold"), align="left")
    for name in lesson.loaded:
        out.print(f"Data: {lesson.describe(name)}", style="dim", soft_wrap=True)
    out.print(table)
    for step, text in lesson.notes:
        out.print(f'Note on "{step}": {text}')
    if any(comparison.has_uncompared_rows for comparison in comparisons):
        out.print("~ Octave's optimiser does not converge here, so the two can differ.")
    out.print(f"Figures in {output_directory}: {', '.join(lesson.drawn)}\n")


def format_columns(comparison: ResultComparison, published: Published | None) -> list[list[str]]:
    """Return the lines of each column: Python's value, Octave's, the match, and `published`."""
    value = comparison.result.value
    columns = [format_rows(value)]
    if comparison.octave_value is not None:
        symbol = "≠" if comparison.failure else "~" if comparison.has_uncompared_rows else "="
        columns += [format_rows(comparison.octave_value), [symbol]]
    if published:
        margin = f" ± {published.atol:g}" if published.atol else ""
        texts = [text + margin for text in published.text.split()]
        columns.append(["  ".join(row) for row in batched(texts, value.shape[1], strict=True)])
    return columns
