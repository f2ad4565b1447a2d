"""The options with which `parity` and `bench` take a user's own project."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

import click
from click.core import ParameterSource

from mlclass.parity.project.settings import ProjectSettings, find_table_file, read_settings

COLOURS = {"right": "green", "wrong": "red", "error": "red"}  # any other verdict is yellow


def _parse_names(_: click.Context, __: click.Parameter, pairs: tuple[str, ...]) -> dict[str, str]:
    names = {}
    for pair in pairs:
        octave_name, _separator, entry = map(str.strip, pair.partition("="))
        if not (octave_name.isidentifier() and entry.rpartition(":")[2].isidentifier()):
            raise click.BadParameter(f"{pair!r} is not OCTAVE=PYTHON, or OCTAVE=FILE:PYTHON")
        names[octave_name] = entry
    return names


def _build_path_type(**options: Any) -> click.Path:
    return click.Path(exists=True, resolve_path=True, path_type=Path, **options)


# Each option's destination is a field of ProjectSettings.
OPTIONS = (
    click.option(
        "--driver",
        "drivers",
        multiple=True,
        type=_build_path_type(dir_okay=False),
        help="A .m program of your own project, whose calls are the cases. May be repeated.",
    ),
    click.option(
        "--port", type=_build_path_type(), help="That project's port: a .py file or a directory."
    ),
    click.option(
        "--path",
        multiple=True,
        type=_build_path_type(file_okay=False),
        help="A further directory of the project's .m files. May be repeated.",
    ),
    click.option(
        "--name",
        "names",
        multiple=True,
        metavar="OCTAVE=PYTHON",
        callback=_parse_names,
        help="The port's name for a .m function, as NAME or FILE:NAME. May be repeated.",
    ),
    click.option(
        "--reply",
        "replies",
        multiple=True,
        metavar="TEXT",
        help="The reply to a driver's next prompt. Repeat it for each prompt.",
    ),
    click.option(
        "--python",
        metavar="EXECUTABLE",
        help="Run the port in this interpreter and its libraries. It needs Python 3.15 and NumPy.",
    ),
    click.option(
        "--seconds",
        type=click.FloatRange(0, 86_400, min_open=True),
        help=f"CPU time limit for a driver or a call.  [default: {ProjectSettings.seconds:g}]",
    ),
)


def add_project_options[F: Callable[..., Any]](command: F) -> F:
    """Add OPTIONS to `command`, which passes their values to `resolve_settings`."""
    for option in reversed(OPTIONS):
        command = option(command)
    return command


def resolve_settings(values: dict[str, Any], *course_parameters: str) -> ProjectSettings | None:
    """Return `[tool.mlclass]`, overridden by the `values` of OPTIONS.

    The result is None if the command is to work on the course: if there is neither a table nor a
    value, or if one of the command's `course_parameters` is given.
    """
    context = click.get_current_context()
    overrides = {name: value for name, value in values.items() if value}
    sources = {name: context.get_parameter_source(name) for name in course_parameters}
    if any(source is ParameterSource.COMMANDLINE for source in sources.values()):
        if overrides:
            raise click.UsageError(
                "The options for your own project, such as --driver and --port, cannot be "
                "combined with exercises or with the options for the course, such as --reference."
            )
        return None
    file = find_table_file(Path.cwd())
    settings = read_settings(file) if file else None
    if not (settings or overrides):
        return None
    settings = settings or ProjectSettings()
    overrides["names"] = {**settings.names, **values["names"]}
    return replace(settings, **overrides)
