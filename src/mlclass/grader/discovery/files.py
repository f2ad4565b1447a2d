"""Find a submission's source files, and infer which exercise each belongs to."""

import re
from collections.abc import Iterable
from pathlib import Path

from mlclass.common.directories import list_files

MAX_FILE_COUNT = 2000  # bounds the work when a path such as a home directory is given by accident
PYTHON_SUFFIXES = (".py", ".ipynb")
SOURCE_SUFFIXES = (*PYTHON_SUFFIXES, ".m")

# Assignments are often numbered by week, so a high number does not mean a later exercise.
EXERCISE_NUMBER = re.compile(
    r"(?<![a-z])(?:ex|exerci[sc]e|ejercicio|assignment(?!.?0?[6-9]))[ _.-]?0?(\d)(?!\d)"
)
DATA_FILE = re.compile(r"ex\d(?:data\d?|weights)")
EXERCISES_BY_TOPIC = {
    r"anomal|recommend|collaborative": ["ex8"],
    r"k.?means|pca|principal": ["ex7"],
    r"svm|support.?vector|spam": ["ex6"],
    r"bias.?(vs?|and|&)?.?variance|regulari[sz]ed.?linear": ["ex5"],
    r"back.?prop|networks?.?learning": ["ex4"],
    r"multi.?class|one.?vs.?all": ["ex3"],
    r"neural": ["ex3", "ex4"],
    r"logistic": ["ex2", "ex3"],
    r"linear.?reg": ["ex1", "ex5"],
}


def find_source_files(path: Path, suffixes: tuple[str, ...] = PYTHON_SUFFIXES) -> list[Path]:
    """Return the visible files with one of `suffixes`: `path` itself, or those under it."""
    files = [
        file
        for file in (list_files(path) if path.is_dir() else [path])
        if file.suffix.lower() in suffixes and not file.name.startswith(".") and file.is_file()
    ]
    if len(files) > MAX_FILE_COUNT:
        raise ValueError(
            f"{path} contains more than {MAX_FILE_COUNT} source files: pass a subdirectory"
        )
    return files


def find_data_files(literals: Iterable[object]) -> frozenset[str]:
    """Return the stems of the course's data files that the strings among `literals` name."""
    strings = (literal for literal in literals if isinstance(literal, str))
    return frozenset(stem for string in strings for stem in DATA_FILE.findall(string))


def infer_exercises(file: Path, root: Path, data_files: Iterable[str]) -> frozenset[str]:
    """Return the exercises that `file` may belong to, or an empty set if nothing indicates one.

    The evidence is an exercise number in its path, from the parent of `root` down, and the
    `data_files` that it names; failing those, a topic in its path.
    """
    parts = [part.lower() for part in file.parts[len(root.parts) - 2 :]][::-1]
    numbers: list[str] = next(filter(None, map(EXERCISE_NUMBER.findall, parts)), [])
    numbered = [*(f"ex{number}" for number in numbers), *(stem[:3] for stem in data_files)]
    by_topic = (
        exercises
        for part in parts
        for topic, exercises in EXERCISES_BY_TOPIC.items()
        if re.search(topic, part)
    )
    return frozenset(numbered or next(by_topic, []))
