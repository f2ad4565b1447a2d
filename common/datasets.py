"""The exercises' data by the course's file names, from a user's directory or the bundled files."""

import re
import zlib
from collections.abc import Callable, Collection
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from mlclass.common.directories import list_files
from mlclass.common.io import load, read_text
from mlclass.common.shrink_digits import shrink_digits
from mlclass.common.validation import reject_non_finite

BUNDLED = Path(__file__).parent / "data"


class Dataset(NamedTuple):
    # A table's column count, a .mat file's variable names, or the reader of a text file
    contents: int | tuple[str, ...] | Callable[[Path], Any]
    bundled: str
    description: str  # of the bundled file
    fingerprint: float  # of the course's own file
    exercise: str = ""  # the exercise, where the file's name does not start with it
    optional: bool = False  # many copies of the course lack it, so the bundled file substitutes


def read_numbered_lines(path: str | Path) -> list[str]:
    """Return the lines of the file `path`, which are numbered from 1, without their numbers."""
    entries = []
    for number, line in enumerate(read_text(path).rstrip().split("\n"), 1):
        matches = re.fullmatch(r"\s*(\d+)\s+(.*\S)\s*", line)
        if not matches or matches[1] != str(number):
            raise ValueError(f"{path}, line {number}: expected {number}, a space and some text")
        entries.append(matches[2])
    return entries


DIGITS = Dataset(
    ("X", "y"), "mnist5000.mat", "MNIST (LeCun, Cortes and Burges; CC BY-SA 3.0)", 2547435461.5
)
WEIGHTS = Dataset(
    ("Theta1", "Theta2"), "weights.mat", "weights from our own training", 7356.5706261
)
SPLIT_VARIABLES = ("X", "y", "Xval", "yval", "Xtest", "ytest")
ANOMALY_VARIABLES = ("X", "Xval", "yval")
CORPUS, EMAIL = "from the SpamAssassin public corpus", "an invented email"
PHOTOGRAPH = "a photograph by Stefan van der Walt (CC0)"

DATASETS = {
    "ex1data1.txt": Dataset(2, "synthetic_ex1data1.txt", "synthetic", 11930.873063),
    "ex1data2.txt": Dataset(3, "synthetic_ex1data2.txt", "synthetic", 221778842.92),
    "ex2data1.txt": Dataset(3, "synthetic_ex2data1.txt", "synthetic", 135866.52387),
    "ex2data2.txt": Dataset(3, "synthetic_ex2data2.txt", "synthetic", 1254.3557126),
    "ex3data1.mat": DIGITS,
    "ex4data1.mat": DIGITS,
    "ex3weights.mat": WEIGHTS,
    "ex4weights.mat": WEIGHTS,
    "ex5data1.mat": Dataset(SPLIT_VARIABLES, "synthetic_ex5data1.mat", "synthetic", 1634.7509948),
    "ex6data1.mat": Dataset(("X", "y"), "synthetic_ex6data1.mat", "synthetic", 2041.7609434),
    "ex6data2.mat": Dataset(("X", "y"), "synthetic_ex6data2.mat", "synthetic", 39916.340184),
    "ex6data3.mat": Dataset(
        SPLIT_VARIABLES[:4], "synthetic_ex6data3.mat", "synthetic", 839.61535351
    ),
    "spamTrain.mat": Dataset(("X", "y"), "corpus_spamTrain.mat", CORPUS, 17000553400, "ex6"),
    "spamTest.mat": Dataset(("Xtest", "ytest"), "corpus_spamTest.mat", CORPUS, 2194868725.9, "ex6"),
    "vocab.txt": Dataset(read_numbered_lines, "corpus_vocab.txt", CORPUS, 2652244835, "ex6"),
    "emailSample1.txt": Dataset(read_text, "synthetic_emailSample1.txt", EMAIL, 1554484110, "ex6"),
    "emailSample2.txt": Dataset(read_text, "synthetic_emailSample2.txt", EMAIL, 3706192753, "ex6"),
    "spamSample1.txt": Dataset(read_text, "synthetic_spamSample1.txt", EMAIL, 1876104787, "ex6"),
    "spamSample2.txt": Dataset(read_text, "synthetic_spamSample2.txt", EMAIL, 3799024792, "ex6"),
    "ex7data1.mat": Dataset(("X",), "synthetic_ex7data1.mat", "synthetic", 3330.4683244),
    "ex7data2.mat": Dataset(("X",), "synthetic_ex7data2.mat", "synthetic", 32965.200342),
    "bird_small.mat": Dataset(("A",), "chelsea.mat", PHOTOGRAPH, 8897288258.9, "ex7"),
    "ex7faces.mat": DIGITS._replace(contents=("X",), fingerprint=np.nan, optional=True),
    "ex8data1.mat": Dataset(ANOMALY_VARIABLES, "synthetic_ex8data1.mat", "synthetic", 316983.35687),
    "ex8data2.mat": Dataset(ANOMALY_VARIABLES, "synthetic_ex8data2.mat", "synthetic", 1954978.6943),
    "ex8_movies.mat": Dataset(("Y", "R"), "synthetic_ex8_movies.mat", "synthetic", 3895854629.1),
    "ex8_movieParams.mat": Dataset(
        ("X", "Theta"), "synthetic_ex8_movieParams.mat", "synthetic", 281495.69153
    ),
    "movie_ids.txt": Dataset(
        read_numbered_lines, "synthetic_movie_ids.txt", "invented titles", 2352507717, "ex8"
    ),
}


def load_dataset(name: str, folder: str | Path | None = None) -> Any:
    """Load the course file `name` from under the directory `folder`, or its bundled substitute.

    Returns a matrix for a table, a dict of matrices for a .mat file, and a list of strings for a
    numbered list.
    """
    if name not in DATASETS:
        raise ValueError(f"{name} is not one of the course's files: {', '.join(DATASETS)}")
    dataset = DATASETS[name]
    if folder is not None and (copies := find_dataset(name, folder)):
        first, *others = copies
        data = _read_dataset(first, dataset)
        for other in others:
            if compute_fingerprint(_read_dataset(other, dataset)) != compute_fingerprint(data):
                raise ValueError(f"{first} and {other} differ: pass the directory of only one")
        return data
    data = (dataset.contents if callable(dataset.contents) else load)(BUNDLED / dataset.bundled)
    if dataset.bundled == DIGITS.bundled:
        return {"X": shrink_digits(data["pixels"]), "y": (data["digits"] - 1.0) % 10 + 1}
    if dataset.bundled.startswith("corpus_spam"):  # stored as uint8, whose sums would overflow
        return {variable: array.astype(float) for variable, array in data.items()}
    return data


def require_matching_vocabulary(loaded: dict[str, Any]) -> None:
    """Raise ValueError unless the spam features in `loaded` have a column per vocabulary word."""
    for name, variable in ("spamTrain.mat", "X"), ("spamTest.mat", "Xtest"):
        if {name, "vocab.txt"} <= loaded.keys():
            word_count, n = len(loaded["vocab.txt"]), loaded[name][variable].shape[1]
            if word_count != n:
                raise ValueError(
                    f"vocab.txt has {word_count} words, but {name} has {n} features: "
                    "take vocab.txt, spamTrain.mat and spamTest.mat from the same source"
                )


def find_dataset(name: str, directory: str | Path) -> list[Path]:
    """Return every copy of the file `name` under `directory`. ex3's and ex4's are equivalent."""
    files = list_files(directory)
    equivalent_names = [other for other, dataset in DATASETS.items() if dataset is DATASETS[name]]
    for candidate in (name, *equivalent_names):
        if matches := [path for path in files if path.name.lower() == candidate.lower()]:
            return matches
    if DATASETS[name].optional:
        return []
    raise FileNotFoundError(f"there is no {name} anywhere under {directory}")


def list_datasets(exercises: Collection[str]) -> list[str]:
    """Return the names of the data files that `exercises` use."""
    return [
        name for name, dataset in DATASETS.items() if (dataset.exercise or name[:3]) in exercises
    ]


def compute_fingerprint(data: Any) -> float:
    """Return a checksum of `data` that depends on every value, and on the order of the rows."""
    if isinstance(data, dict):
        return sum(map(compute_fingerprint, data.values()))
    if isinstance(data, str | list):
        return zlib.crc32(" ".join(data.split() if isinstance(data, str) else data).encode())
    data = data.reshape(len(data), -1)
    return float(np.sqrt(np.arange(1.0, len(data) + 1)) @ data @ np.arange(1.0, data.shape[1] + 1))


def is_course_data(name: str, data: Any) -> bool:
    """Return whether `data` is the course's file `name`, to which its published figures apply."""
    return abs(compute_fingerprint(data) / DATASETS[name].fingerprint - 1) < 1e-8


def _read_dataset(path: Path, dataset: Dataset) -> Any:
    if callable(dataset.contents):
        return dataset.contents(path)
    data = load(path)
    if isinstance(dataset.contents, int):
        if isinstance(data, dict) and len(data) == 1:  # a table saved as Octave text
            (data,) = data.values()
        if not isinstance(data, np.ndarray) or data.shape[1] != dataset.contents:
            raise ValueError(
                f"{path} is not a table of {dataset.contents} columns, as the course's is"
            )
        reject_non_finite({str(path): data})
        return data
    if missing := [v for v in dataset.contents if not isinstance(data, dict) or v not in data]:
        raise ValueError(
            f"{path} has no variable {missing[0]}: it needs {', '.join(dataset.contents)}"
        )
    return {variable: data[variable] for variable in dataset.contents}
