"""`mlclass start`: write a starter directory from the registry, the source and the lesson."""

import io
from pathlib import Path

lazy from scipy.io import savemat

from mlclass._course.registry import list_drivers
from mlclass.common.datasets import (
    BUNDLED,
    DATASETS,
    compute_fingerprint,
    find_dataset,
    list_datasets,
    load_dataset,
    require_matching_vocabulary,
)
from mlclass.teaching import lessons
from mlclass.teaching.driver_scripts import parse_driver
from mlclass.teaching.pages import read_images
from mlclass.teaching.stubs import collect_imports, format_imports, format_stub, get_homework_specs


def write_starter(
    exercise: str,
    output_directory: Path,
    *,
    notebook: bool = False,
    course_directory: Path | None = None,
) -> list[Path]:
    """Write the lesson, stubs, drivers and data of `exercise` to `output_directory`.

    The data is copied from under `course_directory`, or else is the bundled data. Existing data and
    diagrams are kept. If another of the files exists, or existing data differs from that under
    `course_directory`, nothing is written. Returns the files written, the lesson first.
    """
    if notebook:
        texts, images = {f"{exercise}.ipynb": lessons.render_notebook(exercise)}, {}
    else:
        page = f"{exercise}.md" if (output_directory / "README.md").exists() else "README.md"
        texts = {page: lessons.render_readme(exercise), **render_sources(exercise)}
        images = read_images(texts[page])

    def is_present(name: str) -> bool:
        return (output_directory / name).exists(follow_symlinks=False)

    conflicts = list(filter(is_present, texts))
    if course_directory is not None:
        conflicts += list_differing_datasets(exercise, course_directory, output_directory)
    if conflicts:
        raise FileExistsError(
            f"{output_directory} already has {', '.join(conflicts)}, so nothing was written: "
            "choose another directory"
        )

    contents = {name: text.encode() for name, text in texts.items()}
    for name in list_datasets([exercise]):
        if not is_present(name):
            contents[name] = read_dataset_bytes(name, course_directory)
    contents |= {name: image for name, image in images.items() if not is_present(name)}
    paths = [output_directory / name for name in contents]
    for directory in {path.parent for path in paths}:
        directory.mkdir(parents=True, exist_ok=True)
    for path, content in zip(paths, contents.values(), strict=True):
        with path.open("xb") as file:
            file.write(content)
    return paths


def render_sources(exercise: str) -> dict[str, str]:
    """Return the source of each stub and driver of `exercise`, by file name."""
    stubs = {
        f"{spec.name}.py": f"{format_imports(collect_imports(spec))}\n\n\n{format_stub(spec)}\n"
        for spec in get_homework_specs(exercise)
    }
    drivers = {f"{name}.py": parse_driver(name).render_file() for name in list_drivers([exercise])}
    return stubs | drivers


def list_differing_datasets(
    exercise: str, course_directory: Path, output_directory: Path
) -> list[str]:
    """Return the data files of `exercise` whose values differ between the two directories.

    Raises OSError or ValueError if a file under `course_directory` is missing or invalid.
    """
    datasets = {name: load_dataset(name, course_directory) for name in list_datasets([exercise])}
    require_matching_vocabulary(datasets)
    return [
        name
        for name, data in datasets.items()
        if (output_directory / name).exists()
        and compute_fingerprint(load_dataset(name, output_directory)) != compute_fingerprint(data)
    ]


def read_dataset_bytes(name: str, course_directory: Path | None) -> bytes:
    """Return the data file `name` from under `course_directory`, or its bundled substitute."""
    if course_directory is not None and (copies := find_dataset(name, course_directory)):
        return copies[0].read_bytes()
    if not name.endswith(".mat"):
        return (BUNDLED / DATASETS[name].bundled).read_bytes()

    buffer = io.BytesIO()
    savemat(
        buffer, load_dataset(name) | {"source": DATASETS[name].description}, do_compression=True
    )
    return buffer.getvalue()
