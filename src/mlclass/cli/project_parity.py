"""`mlclass parity --driver`"""

import json
import math
import textwrap
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from pathlib import Path

import click
lazy from rich.text import Text

from mlclass._core.comparison.verdict import Verdict
from mlclass.cli.project_options import COLOURS
from mlclass.parity.project.context import ProjectContext
from mlclass.parity.project.functions import discover_project
from mlclass.parity.project.ports import PORT_SUFFIXES
from mlclass.parity.project.rendering import (
    render_details,
    render_summary,
    serialise_result,
    shorten_location,
)
from mlclass.parity.project.results import FunctionResult, compute_exit_status
from mlclass.parity.project.settings import ProjectSettings, find_table_file
from mlclass.parity.project.verdicts import ProjectChecker
lazy from mlclass.cli.progress import show_progress
lazy from mlclass.cli.terminal import new_table, out
lazy from mlclass.cli.watching import watch_changes


def compare_project(settings: ProjectSettings, as_json: bool) -> int:
    """Print the report for the project of `settings`, and return the exit status."""
    with ExitStack() as stack:
        with show_progress() as set_text:
            set_text("Recording the drivers' calls")
            context = stack.enter_context(ProjectContext(settings))
        return report_project(context, as_json, indent=2)


def watch_project(get_settings: Callable[[], ProjectSettings], as_json: bool) -> None:
    """Report after each save. The drivers run again unless only the port has changed."""
    settings = get_settings()
    directories = discover_project(settings).directories
    assert settings.port
    paths = [*directories, settings.port, *filter(None, [find_table_file(Path.cwd())])]
    context = None
    with ExitStack() as stack:
        for files in watch_changes(paths, {*PORT_SUFFIXES, ".m", ".toml"}):
            if not as_json:
                out.clear()
            try:
                if context and all(file.suffix in PORT_SUFFIXES for file in files):
                    context.reload_port()
                else:
                    context = None
                    stack.close()
                    context = stack.enter_context(ProjectContext(get_settings()))
                report_project(context, as_json, indent=None)
            except (ValueError, OSError, RuntimeError) as error:
                click.echo(f"Error: {error}", err=True)
            if not as_json:
                out.print("\nWatching for changes. Press Ctrl-C to stop.", style="dim")


def report_project(context: ProjectContext, as_json: bool, indent: int | None) -> int:
    """Check each function of `context`, print the report, and return the exit status."""
    checker, results = ProjectChecker(context), []
    with show_progress() as set_text:
        for function in checker.functions:
            set_text(f"Comparing {function.name}")
            results.append(checker.check_function(function))
    version = context.session.octave.version
    if as_json:
        ported_count = sum(result.has_port for result in results)
        report = {
            "octave": version,
            "functions": list(map(serialise_result, results)),
            "scripts": [],
            "ported": ported_count,
            "ported_share": ported_count / len(results),
        }
        click.echo(json.dumps(report, indent=indent))
    else:
        print_table(results)
        print_details(results)
        out.print(f"\n{render_summary(results)} Against Octave {version}.", soft_wrap=True)
    if not any(result.case_count or result.reason for result in results):
        raise ValueError(
            f"nothing was compared: {context.ports.port} has no function that is called"
        )
    return compute_exit_status(results, context.settings.strict)


def print_table(results: Sequence[FunctionResult]) -> None:
    table = new_table("Function", "Verdict", right=("Calls", "Compared", "Worst error"))
    for result in results:
        label = f"{result.verdict} *" if result.notes else result.verdict
        cells = [f"{result.call_count:,}"]
        if result.case_count:
            error = f"{result.worst_error:.1e}" if result.worst_error else "0"
            cells += [str(result.case_count), error if result.worst_error < math.inf else "-"]
        verdict = Text(label, COLOURS.get(result.verdict, "yellow"))
        table.add_row(result.function.name, verdict, *cells)
    out.print(table)


def print_details(results: Sequence[FunctionResult]) -> None:
    """Print the explanation of each result. Functions that share one get it once."""
    explanations: dict[tuple[Verdict, str], list[FunctionResult]] = {}
    for result in sorted(results, key=lambda result: not result.verdict.is_failure):
        if result.reason or result.failure or result.notes:
            text = "\n".join(render_details(result))
            explanations.setdefault((result.verdict, text), []).append(result)
    for (verdict, text), group in explanations.items():
        heading = "note" if verdict == Verdict.RIGHT else verdict, COLOURS.get(verdict, "yellow")
        names = ", ".join(result.function.name for result in group)
        location = group[0].failure and group[0].python_location
        suffix = f"  {shorten_location(location)}" if location else ""
        out.print(Text.assemble("\n", heading, f" {names}{suffix}"), soft_wrap=True)
        out.print(Text(textwrap.indent(text, "  ")), soft_wrap=True)
    if names := ", ".join(r.function.name for r in results if r.verdict == Verdict.NOT_COVERED):
        out.print(Text(f"\nNot covered, since no driver calls them: {names}"), soft_wrap=True)
