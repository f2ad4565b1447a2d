"""`mlclass check`."""

import json
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import click

from mlclass._course import EXERCISES
from mlclass.cli import options
lazy from mlclass._console import quote_argument
lazy from mlclass._core.execution.fork_server import share_imports
lazy from mlclass.cli.terminal import out
lazy from mlclass.cli.watching import watch_changes
lazy from mlclass.grader.discovery.files import SOURCE_SUFFIXES
lazy from mlclass.grader.pipeline import generate_reports
lazy from mlclass.grader.reporting.gradebook import Gradebook
lazy from mlclass.grader.reporting.report import Report, serialise_reports
lazy from mlclass.grader.reporting.summary import explain_empty_reports, render_summary_row
lazy from mlclass.grader.reporting.text import render_report

# A worker imports these only for a faulty function. Under --watch, they are imported once.
REPAIR_MODULES = ("mlclass.grader.localisation.python", "mlclass.grader.repair.python")


@click.command()
@click.argument("paths", nargs=-1, required=True, type=click.Path(path_type=Path))
@click.option("--hint", is_flag=True, help="Show how to fix each mistake.")
@click.option("--watch", is_flag=True, help="Check again whenever a file is saved.")
@click.option("--no-scripts", is_flag=True, help="Grade only the functions, and run no script.")
@click.option("--strict", is_flag=True, help="Fail valid conventions that differ from Octave's.")
@click.option(
    "--reference",
    metavar="DIR",
    type=click.Path(path_type=Path),
    help="Compare your Python with your own .m files in this directory.",
)
@click.option(
    "--out",
    "output_directory",
    metavar="DIR",
    type=click.Path(file_okay=False, path_type=Path),
    help="Write marks.csv here, and each path's feedback as a file.",
)
@click.option(
    "--update",
    is_flag=True,
    help="Add or replace these paths' rows in an existing --out, and keep the other rows.",
)
@click.option(
    "--pass-mark",
    metavar="N",
    type=click.IntRange(0, 100),
    help="Exit with 0 only if every path gets N points in each exercise.",
)
@click.option(
    "--exercise",
    "exercises",
    multiple=True,
    type=click.Choice(EXERCISES, case_sensitive=False),
    help="Give points for this exercise, not for whichever are found. May be repeated.",
)
@options.as_json
def check(
    paths: tuple[Path, ...],
    hint: bool,
    watch: bool,
    no_scripts: bool,
    strict: bool,
    reference: Path | None,
    output_directory: Path | None,
    update: bool,
    pass_mark: int | None,
    exercises: tuple[str, ...],
    as_json: bool,
) -> None:
    """Grade your own solutions offline, and show the line that is wrong.

    Each of PATHS is a .py file, a notebook, a .m file, or a directory or .zip of them. Several
    paths get a row each. Exits with 1 if something is wrong, and 2 if there is nothing to grade.
    """
    if watch and output_directory:
        raise click.UsageError("--out cannot be combined with --watch: it writes its files once")
    share_imports("mlclass.grader.pipeline", *(REPAIR_MODULES if watch else ()))
    if update and not output_directory:
        raise click.UsageError("--update requires --out, the directory to update")
    gradebook = output_directory and Gradebook(output_directory, paths, hint, pass_mark, update)
    hint_command = format_hint_command(paths[0], has_options=bool(reference or strict))

    def print_report(report: Report) -> None:
        if update or len(paths) > 1:
            path_width = max(len(str(path)) for path in paths)
            out.print(render_summary_row(report, path_width), soft_wrap=True)
        elif watch or has_verdicts(report):  # otherwise an error message follows
            text = render_report(report, out.width, hint, hint_command, paths[0])
            out.print(text, soft_wrap=True)

    def grade_paths() -> list[Report]:
        reports = {}
        completed = generate_reports(
            paths,
            reference,
            is_strict=strict,
            runs_scripts=not no_scripts,
            is_marking=bool(len(paths) > 1 or output_directory or pass_mark is not None),
        )
        with closing(completed):
            for index, report in completed:
                reports[index] = report = replace(report, exercises=exercises)
                if gradebook:
                    gradebook.add_report(index, report)
                if not as_json:
                    print_report(report)
        ordered = [reports[index] for index in sorted(reports)]
        if as_json:
            click.echo(json.dumps(serialise_reports(ordered, hint), indent=None if watch else 2))
        return ordered

    if watch:
        for _ in watch_changes([*paths, reference] if reference else paths, SOURCE_SUFFIXES):
            if not as_json:
                out.clear()
            reports = grade_paths()
    else:
        reports = grade_paths()
    if gradebook and not as_json:
        out.print(f"\nMarks and feedback are in {output_directory}", soft_wrap=True)
    exit_with_status(reports, pass_mark, as_json)


def format_hint_command(path: Path, has_options: bool) -> str:
    """Return how to get the fixes for `path`: the whole command, unless it `has_options`."""
    return "add --hint" if has_options else f"mlclass check {quote_argument(str(path))} --hint"


def has_verdicts(report: Report) -> bool:
    return bool(report.functions) or report.failed


def exit_with_status(reports: list[Report], pass_mark: int | None, is_quiet: bool) -> None:
    """Exit with 1 if any of `reports` fails or, given `pass_mark`, is below it; else with 0."""
    if not any(map(has_verdicts, reports)):
        raise ValueError(explain_empty_reports(reports))
    if pass_mark is None:
        raise click.exceptions.Exit(int(any(report.failed for report in reports)))
    pass_count = sum(report.reaches(pass_mark) for report in reports)
    if not is_quiet:
        out.print(f"{pass_count} of {len(reports)} reached the pass mark of {pass_mark}.")
    raise click.exceptions.Exit(int(pass_count < len(reports)))
