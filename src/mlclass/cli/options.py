"""Arguments that several commands share."""

from pathlib import Path
from typing import Any

import click

from mlclass._course import EXERCISES

DIRECTORY = click.Path(exists=True, file_okay=False, path_type=Path)


def _select_exercises(_context: Any, _parameter: Any, names: tuple[str, ...]) -> list[str]:
    return [name for name in EXERCISES if name in names or "all" in names or not names]


exercises = click.argument(
    "exercises",
    nargs=-1,
    type=click.Choice([*EXERCISES, "all"], case_sensitive=False),
    callback=_select_exercises,
)
as_json = click.option("--json", "as_json", is_flag=True, help="Print only JSON.")
output_directory = click.option(
    "--out",
    "output_directory",
    type=click.Path(file_okay=False, path_type=Path),
    default="figures",
    show_default=True,
    metavar="DIR",
    help="The directory for figures.",
)
