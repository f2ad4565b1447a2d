"""Give a script the data files that it names: the learner's own, or else substitute data."""

import os
from collections.abc import Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
lazy from PIL import Image
lazy from scipy.io import loadmat, savemat

from mlclass._core.execution.images import read_pixels
from mlclass._core.execution.stubs import is_submission_name
from mlclass._core.tracer.working_copy import WorkingCopy
from mlclass._course.ex6 import COURSE_VOCABULARY_SIZE, SPAM, format_vocabulary
from mlclass.common.datasets import BUNDLED, DATASETS, load_dataset
from mlclass.common.imports import defer_numpy_tools
from mlclass.grader.scripts.discovery import WORD, Script
from mlclass.grader.scripts.reductions import (
    DIGIT_COUNT,
    FACE_SIDE,
    REDUCTIONS,
    Variables,
)

SOURCE_SUFFIXES = (".py", ".ipynb", ".m")
IMAGE_SUFFIXES, THUMBNAIL_SIZE = (".png", ".jpg", ".jpeg", ".bmp"), (40, 40)
BIRD_IMAGE = "bird_small.png"
MAX_REDUCED_BYTES = 30_000_000  # the course's largest file has 11 MB
FACE_FREQUENCY_COUNT = 8  # along each side of a substitute face

defer_numpy_tools()  # here, since several threads may be the first to use SciPy


class DataSupply(NamedTuple):
    substitutes: tuple[str, ...]  # the names of the course's files that were not found
    reduced: tuple[str, ...]  # the names of those that were made smaller

    @property
    def sizes(self) -> frozendict[int, int]:
        """The new value of each size of the reduced files."""
        reductions = filter(None, map(REDUCTIONS.get, self.reduced))
        return frozendict(item for reduction in reductions for item in reduction.sizes.items())


def supply_data_files(
    script: Script, files: Sequence[Path], working_copy: WorkingCopy, may_reduce: bool
) -> DataSupply:
    """Put the data files that `script` names in its `working_copy`, from the submission's `files`.

    If `may_reduce`, the course's large files are replaced by smaller versions.
    """
    words = script.words | (_read_function_words(script.file.parent) if script.is_octave else set())
    named = [
        file
        for file in files
        if file.stem in words and file.suffix not in SOURCE_SUFFIXES
        if not is_submission_name(file.name)
    ]
    named.sort(key=lambda file: len(os.path.commonpath([file, script.file])))
    working_copy.add_missing_files({file.name: file for file in named})  # the nearest wins

    directory, substitutes, reduced = working_copy.script_directory, [], []
    for name in {file.name for file in named if file.suffix.lower() in IMAGE_SUFFIXES}:
        if may_reduce and name != BIRD_IMAGE and _shrink_image(directory / name):
            reduced.append(name)
    for name in _find_dataset_names(script.words) or _find_dataset_names(words):
        target = directory / name
        is_reduced = may_reduce and name in REDUCTIONS
        if not target.exists():
            _write_substitute(target, script, is_reduced)
            substitutes.append(name)
        elif is_reduced:
            is_reduced = _reduce_file(target, script.is_octave)
        if is_reduced:
            reduced.append(name)
    return DataSupply(tuple(substitutes), tuple(reduced))


def _read_function_words(directory: Path) -> set[str]:
    """Return the words in the .m files of `directory`, any of which a script may call."""
    files = (file for file in directory.glob("*.m") if not is_submission_name(file.name))
    return {word for file in files for word in WORD.findall(file.read_text("latin-1"))}


def _find_dataset_names(words: frozenset[str]) -> list[str]:
    return [name for name in (*DATASETS, BIRD_IMAGE) if Path(name).stem in words]


def _reduce_file(file: Path, is_octave: bool) -> bool:
    """Replace `file` by its reduced version, and return whether it has the course's form."""
    # The script's own attempt to read a damaged file gets the error.
    with suppress(Exception):
        if file.stat().st_size <= MAX_REDUCED_BYTES:
            if file.name == BIRD_IMAGE:
                variables = {"A": read_pixels(file)}
            else:  # SciPy keeps the packed integers of the file, and Octave unpacks them
                variables = loadmat(file, mat_dtype=is_octave)
            arrays = {name: array for name, array in variables.items() if not name.startswith("__")}
            _write_variables(file, REDUCTIONS[file.name].apply(arrays))
            return True
    return False


def _shrink_image(file: Path) -> bool:
    """Replace `file`, one of the learner's own images, by a thumbnail. Return whether it could."""
    with suppress(Exception), Image.open(file) as image:
        image.thumbnail(THUMBNAIL_SIZE)
        image.load()
        file.unlink()
        image.save(file)
        return True
    return False


def _write_variables(file: Path, variables: Variables) -> None:
    file.unlink(missing_ok=True)  # it may be a symlink to the learner's file
    if file.name == BIRD_IMAGE:
        Image.fromarray(variables["A"]).save(file)
    else:
        savemat(file, variables)


def _write_substitute(file: Path, script: Script, is_reduced: bool) -> None:
    """Write the bundled data set for `file` in the format of the course's own."""
    name = "bird_small.mat" if file.name == BIRD_IMAGE else file.name
    file.unlink(missing_ok=True)  # it may be a broken symlink
    if name.endswith(".mat"):
        variables = _load_reduced_substitute(name) if is_reduced else _load_substitute(name)
        if name.startswith("spamT"):
            column_count = _infer_vocabulary_size(file.parent, script)
            variables = {key: array[:, :column_count] for key, array in variables.items()}
        _write_variables(file, variables if script.is_octave else _pack_integers(variables))
    elif name == "vocab.txt":
        file.write_bytes(format_vocabulary(_infer_vocabulary_size(file.parent, script)).encode())
    elif isinstance(DATASETS[name].contents, int):  # the bundled table begins with a comment
        np.savetxt(file, load_dataset(name), fmt="%.15g", delimiter=",")
    else:
        file.write_bytes((BUNDLED / DATASETS[name].bundled).read_bytes())


def _load_substitute(name: str) -> Variables:
    return _generate_faces() if name == "ex7faces.mat" else load_dataset(name)


@cache
def _load_reduced_substitute(name: str) -> Variables:
    """Return the reduced data for `name`. They are copies, so the full arrays are not kept."""
    if name == "ex4data1.mat":  # the same digits
        return _load_reduced_substitute("ex3data1.mat")
    variables = REDUCTIONS[name].apply(_load_substitute(name))
    return {key: array.copy() for key, array in variables.items()}


def _generate_faces() -> Variables:
    """Return smooth random images with the size and range of the course's faces.

    As in the photographs, no pixel is constant, and the spectrum of the covariance decays.
    """
    rng = np.random.default_rng(0)
    frequencies = np.arange(FACE_FREQUENCY_COUNT)[:, None]
    waves = np.cos(np.pi * frequencies * (np.arange(FACE_SIDE) + 0.5) / FACE_SIDE)
    basis = np.kron(*[waves / (1 + frequencies)] * 2).astype(np.float32)
    X = 30 * rng.standard_normal((DIGIT_COUNT, len(basis)), np.float32) @ basis
    return {"X": (X + 10 * rng.random(X.shape, np.float32) - 5).astype(float)}


def _infer_vocabulary_size(directory: Path, script: Script) -> int:
    """Return the number of spam features that `script`, in `directory`, expects."""
    if (vocabulary := directory / "vocab.txt").is_file():
        return len(vocabulary.read_bytes().strip().splitlines())
    is_hard_coded = script.numbers & {COURSE_VOCABULARY_SIZE, COURSE_VOCABULARY_SIZE + 1}
    uses_mlclass = any(module.startswith("mlclass") for module in script.modules)
    return SPAM.n if uses_mlclass and not is_hard_coded else COURSE_VOCABULARY_SIZE


def _pack_integers(variables: Variables) -> Variables:
    """MATLAB packed the course's integers, so loadmat gives labels as uint8, which can index."""
    return {
        name: array.astype(np.min_scalar_type(int(array.max())))
        if array.min() >= 0 and not np.any(array % 1)
        else array
        for name, array in variables.items()
    }
