"""`mlclass start`"""

from pathlib import Path

import click

from mlclass._console import quote_argument
from mlclass._course import EXERCISES
from mlclass.cli.options import DIRECTORY
lazy from mlclass.common.datasets import DATASETS, find_dataset
lazy from mlclass.teaching.starter import write_starter


@click.command()
@click.argument("exercise", type=click.Choice(EXERCISES, case_sensitive=False))
@click.argument("output_directory", metavar="DIR", type=click.Path(file_okay=False, path_type=Path))
@click.option("--notebook", is_flag=True, help="Write one Jupyter notebook instead of .py files.")
@click.option(
    "--data",
    "course_directory",
    type=DIRECTORY,
    metavar="DIR",
    help="Your course directory, from which to copy the course's data.",
)
def start(
    exercise: str, output_directory: Path, notebook: bool, course_directory: Path | None
) -> None:
    """Write an exercise's lesson, stubs, drivers and data.

    It overwrites nothing.
    """
    substitutes = [
        name
        for name, dataset in DATASETS.items()
        if course_directory and dataset.optional and not find_dataset(name, course_directory)
    ]
    files = write_starter(
        exercise, output_directory, notebook=notebook, course_directory=course_directory
    )
    names = dict.fromkeys(file.relative_to(output_directory).parts[0] for file in files)
    click.echo(f"Wrote to {output_directory}: {', '.join(names)}")
    for name in filter(names.__contains__, substitutes):
        click.echo(f"There is no {name} under {course_directory}, so it holds the bundled data.")
    if notebook:
        click.echo(f"\nOpen {files[0]} in Jupyter, with the Python that has mlclass installed.")
    else:
        click.echo(f"\nThe lesson is in {files[0]}. To run the exercise so far:")
        click.echo(f"  python {quote_argument(output_directory / f'{exercise}.py')}")
    click.echo(f"To grade it:\n  mlclass check {quote_argument(output_directory)}")
