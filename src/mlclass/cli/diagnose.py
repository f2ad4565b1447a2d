"""The command `mlclass diagnose`."""

from pathlib import Path
from typing import Any
lazy import json

import click

from mlclass.cli import options
lazy from mlclass import diagnosis
lazy from mlclass.cli.terminal import err
lazy from mlclass.common.figures import use_windows
lazy from mlclass.diagnosis.report import render_report


@click.command()
@click.argument("file", type=click.Path(path_type=Path))
@click.option("--target", metavar="COLUMN", help="Name or number to predict. [default: the last]")
@click.option(
    "--model",
    type=click.Choice(["linear", "logistic", "network"], case_sensitive=False),
    help="[default: inferred from the target]",
)
@click.option("--degree", type=int, metavar="N", help="Polynomial degree. [default: selected]")
@click.option("--lambda", "lambda_", type=float, metavar="X", help="[default: selected]")
@click.option(
    "--seed", type=int, default=0, metavar="N", show_default=True, help="Seed of the split."
)
@click.option("--ignore", multiple=True, metavar="COLUMN", help="Exclude a column; repeatable.")
@click.option(
    "--header/--no-header",
    default=None,
    help="Whether the first row has the names, if that is ambiguous.",
)
@click.option(
    "--decimal", type=click.Choice([".", ","]), help="The decimal mark, if it is ambiguous."
)
@click.option("--encoding", metavar="NAME", help="Such as gbk or cp1251, if it is not UTF-8.")
@options.output_directory
@options.as_json
def diagnose(file: Path, output_directory: Path, as_json: bool, **arguments: Any) -> None:
    """Diagnose whether a model of your data has high bias or high variance.

    FILE is a table (delimited text or .xlsx), or a .mat or Octave file with X and y.
    """
    use_windows(False)
    with err.status("Fitting"):
        result = diagnosis.diagnose(file, **arguments)
        figures = result.save_figures(output_directory, prefix=f"{file.stem}-")
    if as_json:
        click.echo(json.dumps(result.to_dict() | {"figures": list(map(str, figures))}, indent=2))
    else:
        click.echo(render_report(result, figures, width=max(40, err.width)))
