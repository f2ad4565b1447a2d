"""`mlclass parity`"""

import json
import math
import sys
from collections import Counter
from functools import partial
from pathlib import Path
from typing import Any

import click
lazy from rich.padding import Padding
lazy from rich.text import Text

from mlclass._console import quote_argument
from mlclass.cli import options
from mlclass.cli.project_options import COLOURS, add_project_options, resolve_settings
lazy from mlclass._core.comparison.verdict import Verdict
lazy from mlclass._core.execution.fork_server import share_imports
lazy from mlclass._core.octave import Octave
lazy from mlclass._course.function_parity import ParityResult
lazy from mlclass._course.suite import run_suite
lazy from mlclass._course.user_drivers import check_users_drivers
lazy from mlclass.cli.project_parity import compare_project, watch_project
lazy from mlclass.cli.terminal import err, new_table, out
lazy from mlclass.grader.references import compare_directory


@click.command()
@options.exercises
@click.option(
    "--reference",
    type=options.DIRECTORY,
    metavar="DIR",
    help="Use the .m files in your own directory.",
)
@click.option("--no-scripts", is_flag=True, help="With --reference, leave out your driver scripts.")
@add_project_options
@click.option("--watch", is_flag=True, help="With a project of your own, rerun after each save.")
@options.as_json
def parity(
    exercises: list[str],
    reference: Path | None,
    no_scripts: bool,
    watch: bool,
    as_json: bool,
    **project: Any,
) -> None:
    """Compare each function with its .m in a live Octave.

    With --driver and --port, or [tool.mlclass] in pyproject.toml, the functions are those of your
    own project, and the cases are the calls that its drivers make. Otherwise they are the course's.

    Exits with 0 if nothing is wrong, 1 if something is, and 2 if it could not compare.
    """
    get_settings = partial(resolve_settings, project, "exercises", "reference", "no_scripts")
    if settings := get_settings():
        share_imports("mlclass.parity.project.worker")
        if watch:
            watch_project(lambda: get_settings() or settings, as_json)
        sys.exit(compare_project(settings, as_json))
    if watch:
        raise click.UsageError(
            "--watch needs --driver and --port. For the course, use check --watch."
        )

    functions, scripts = [], []
    octave = Octave(threads=1, guarded=bool(reference))
    with octave, err.status("Starting Octave") as status:
        if reference:
            functions = compare_directory(octave, reference, exercises)
            if not no_scripts:
                status.update("Comparing your driver scripts with the reference")
                scripts = check_users_drivers(reference, exercises, functions)
        else:
            for result in run_suite(octave, exercises):
                functions.append(result)
                status.update(Text(f"Compared {result.exercise} {result.function}"))
        version = octave.version

    if as_json:
        report = {
            "octave": version,
            "functions": list(map(serialize_result, functions)),
            "scripts": list(map(serialize_result, scripts)),
        }
        click.echo(json.dumps(report, indent=2))
    else:
        print_results([*functions, *scripts], version)
        if reference and any(result.verdict == Verdict.WRONG for result in functions):
            click.echo(f"For the faulty lines: mlclass check {quote_argument(reference)}")
    sys.exit(any(Verdict(result.verdict).is_failure for result in [*functions, *scripts]))


def serialize_result(result: ParityResult) -> dict[str, Any]:
    row = dict(vars(result))
    if not math.isfinite(result.worst_error):
        row["worst_error"] = None
    if location := row.pop("location"):
        row["at"] = {"file": str(location.file), "line": location.line}
    return row


def print_results(results: list[ParityResult], octave_version: str) -> None:
    table = new_table("", "Function", "Verdict", right=("Cases", "Worst error"))
    for result in sorted(results, key=lambda result: result.exercise):
        label = f"{result.verdict} *" if result.notes else result.verdict
        cells: list[str | Text] = [
            result.exercise,
            result.function,
            Text(label, COLOURS.get(result.verdict, "yellow")),
        ]
        if result.verdict in (Verdict.RIGHT, Verdict.WRONG):
            cells += [str(result.cases), f"{result.worst_error:.1e}" if result.worst_error else "0"]
        table.add_row(*cells)
    out.print(table)

    for result in results:
        if result.notes or result.verdict not in (Verdict.RIGHT, Verdict.NOT_ATTEMPTED):
            heading = (
                "note" if result.notes else result.verdict,
                COLOURS.get(result.verdict, "yellow"),
            )
            out.print(
                Text.assemble("\n", heading, f" {result.function}  {result.file}"), soft_wrap=True
            )
            out.print(Padding(Text(result.cause or " ".join(result.notes)), (0, 2), expand=False))
    counts = Counter(result.verdict for result in results)
    summary = ", ".join(f"{count} {verdict}" for verdict, count in counts.items())
    out.print(f"\n{summary}, against Octave {octave_version}.")
