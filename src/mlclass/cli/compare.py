"""`mlclass compare`"""

import json
import sys
from dataclasses import replace
from pathlib import Path

import click
lazy from rich.text import Text

from mlclass.cli import options
lazy from mlclass._core.execution.fork_server import share_imports
lazy from mlclass._core.execution.interpreters import validate_interpreter
lazy from mlclass._core.tracer.rendering import render_report, serialise_comparison
lazy from mlclass._core.tracer.script_pair import compare_scripts
lazy from mlclass._course.script_comparison import build_request
lazy from mlclass.cli.progress import show_progress
lazy from mlclass.cli.terminal import out

FILE = click.Path(exists=True, dir_okay=False, path_type=Path)
STATUS_COLOURS = ("green", "red", "yellow")  # by exit status


def parse_names(_: click.Context, __: click.Parameter, pairs: tuple[str, ...]) -> dict[str, str]:
    """Return the Python name for each Octave name in `pairs`, which have the form OCTAVE=PYTHON."""
    names: dict[str, str] = {}
    for pair in pairs:
        octave_name, _separator, python_name = map(str.strip, pair.partition("="))
        if not all(part.isidentifier() for part in f"{octave_name}.{python_name}".split(".")):
            raise click.BadParameter(f"{pair!r} is not two names in the form OCTAVE=PYTHON")
        if names.setdefault(octave_name, python_name) != python_name:
            raise click.BadParameter(f"{octave_name} is mapped to two names")
    return names


@click.command()
@click.argument("m_file", type=FILE)
@click.argument("py_file", type=FILE)
@click.option(
    "--reply",
    "replies",
    multiple=True,
    metavar="TEXT",
    help="The reply to the next prompt, in both scripts. Repeat it for each prompt.",
)
@click.option(
    "--octave-reply",
    "octave_replies",
    multiple=True,
    metavar="TEXT",
    help="The same for M_FILE alone, which then ignores --reply.",
)
@click.option(
    "--path",
    "search_path",
    multiple=True,
    type=click.Path(exists=True, file_okay=False, resolve_path=True, path_type=Path),
    help="A further directory of .m files or Python modules. May be repeated.",
)
@click.option(
    "--name",
    "names",
    multiple=True,
    metavar="OCTAVE=PYTHON",
    callback=parse_names,
    help="The port's name for an Octave variable or function. May be repeated.",
)
@click.option(
    "--python",
    "executable",
    metavar="EXECUTABLE",
    help="Run PY_FILE in this interpreter, with its libraries. It needs Python 3.15 and NumPy.",
)
@click.option(
    "--seconds",
    type=click.FloatRange(0, 86_400, min_open=True),
    default=120,
    show_default=True,
    help="CPU time limit for each script.",
)
@options.as_json
def compare(
    m_file: Path,
    py_file: Path,
    replies: tuple[str, ...],
    octave_replies: tuple[str, ...],
    search_path: tuple[Path, ...],
    names: dict[str, str],
    executable: str | None,
    seconds: float,
    as_json: bool,
) -> None:
    """Compare a port's outputs with its Octave original's, and find the lines that differ.

    Runs M_FILE, a script or a function, and PY_FILE, which may be a notebook. Exits with 0 if they
    agree, 1 if they differ or the port needs an older library, and 2 if the result is inconclusive
    or they cannot be run.
    """
    if py_file.suffix == ".m":
        m_file, py_file = py_file, m_file
    if m_file.suffix != ".m" or py_file.suffix.lower() not in (".py", ".ipynb"):
        raise click.UsageError("Give one .m script, and one .py script or .ipynb notebook.")

    share_imports("mlclass._core.tracer.script_pair")
    request = build_request(py_file, seconds)
    request = replace(
        request,
        settings=replace(request.settings, replies=replies, search_path=search_path),
        octave_replies=octave_replies or None,
        executable=None if executable is None else validate_interpreter(executable),
    )
    stages = {
        "python": f"Running {py_file.name}",
        "octave": f"Running {m_file.name}",
        "analysis": "Comparing the traces",
    }
    with show_progress() as set_text:
        comparison = compare_scripts(m_file, request, names, lambda stage: set_text(stages[stage]))
    if as_json:
        click.echo(json.dumps(serialise_comparison(comparison), indent=2))
    else:
        status, (headline, *lines) = render_report(comparison, py_file, m_file)
        colour = STATUS_COLOURS[comparison.exit_status]
        out.print(Text.assemble((status, colour), f": {headline}"), soft_wrap=True)
        for line in lines:
            out.print(Text(line), soft_wrap=True)
    sys.exit(comparison.exit_status)
