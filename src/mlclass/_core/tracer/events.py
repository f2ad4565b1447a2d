"""The output of the record stage: an `EventLog`, in the same format for both languages."""

from dataclasses import dataclass
from enum import IntEnum, StrEnum, auto
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from mlclass._core.execution.old_libraries import OutdatedUse
from mlclass._core.execution.script_failures import Failure

# These bound the cost of recording a long loop or a large array.
MAX_ITERATIONS = 13  # recorded per line and call; after that, only the loop's final state is
MAX_FOLLOWED_ITERATIONS = 3  # iterations in which a line's calls are recorded too
MAX_FOLLOWED_CALLS = 2  # recorded calls of one function by one statement
LARGE_ARRAY_SIZE = 40_000  # a larger array is sampled in a function, and not recorded mid-loop
MAX_ARRAY_SIZE = 20_000_000  # a larger array is sampled everywhere
SAMPLE_LENGTH = 64  # entries of a sample along each axis
MAX_STEPS = 20_000  # statements after which no more calls are recorded
MAX_PROBES = 12  # optimiser runs whose cost Octave evaluates at Python's point
MAX_OUTPUTS = 1000  # recorded per line; the rest are summarised in one Output
MAX_OUTPUT_ENTRIES = 2_000_000  # numbers in a line's outputs, after which the same applies
MAX_TEXT_LENGTH = 2000  # characters kept of a string

EMPTY_TEXT = "[]"  # an empty array or list is recorded as this string, as in mlclass_snapshot.m
MISSING_TEXTS = (None, "None", EMPTY_TEXT)  # what a program has in place of numbers

# Half a unit of the last printed digit: one number for all the entries of an array, or one for each
type Resolution = float | np.ndarray


class EventKind(IntEnum):
    """The first item of an event tuple. The comments list the remaining items."""

    CALL = 1  # file, function, line: a call begins, and the next CHANGES holds its arguments
    STEP = 2  # line, iteration: a statement begins
    CHANGES = 3  # snapshots by name, next line: the variables changed since the last step began
    OUTPUT = 4  # an Output
    OPTIMISER = 5  # is_direct, is_running: this statement or a callee runs, or names, an optimiser
    PROBE = 6  # optimiser run index: after the script, Octave evaluates its cost at Python's point
    RETURN = 7  # snapshots by name; None in Octave, whose results are its output variables
    BROADCAST = 8  # line, column operand, 1-D operand: the two broadcast to a square matrix
    TEXTS = 9  # str or None by name: the non-numeric part of the CHANGES or RETURN that follows
    WRITE = 10  # name: the current statement opens or writes that entry of EventLog.files
    CRASH = 11  # a Failure: the current statement raised, and the run continues after it
    SUBEXPRESSION = 12  # a Subexpression of the statement that has just begun


class Snapshot(NamedTuple):
    """A numeric array without its axes of length 1. `data` is a sample if `shape` differs."""

    data: np.ndarray
    shape: tuple[int, ...]


class Watchpoint(NamedTuple):
    """A variable, to be checksummed in each unrecorded iteration of `line` in one call."""

    call_index: int
    line: int
    variable: str
    start_iteration: int = 0  # if nonzero, full recording of the loop restarts there


class OutputKind(StrEnum):
    """The comments say what an Output's `label` is."""

    PRINT = auto()  # the words before the first number, or the name of a displayed variable
    KEYED = auto()  # the string in a call such as log("loss", J)
    PLOT = auto()  # the function's name in Octave: "plot", "semilogx", "surf", "imagesc"
    FILE = auto()  # the file's name
    LABEL = auto()  # as for PRINT; the text is a figure's title, axis label, annotation or legend
    CELL = auto()  # the code of a notebook cell's last expression, which the notebook displays


class OutputValue(NamedTuple):
    """One numeric argument of an output statement, or one array in a file."""

    snapshot: Snapshot
    name: str = ""  # "x", "y", "z" or "c" in a plot; a variable or field elsewhere, if it has one
    resolution: Resolution = 0.0  # 0 if it is unknown
    is_exact: bool = True  # False if it was parsed from text, and is known only to `resolution`
    label: str = ""  # the words printed between the previous number and this one, if known


@dataclass(frozen=True)
class Output:
    """What one execution of a statement printed or plotted, or the final contents of a file.

    Outputs are recorded in every iteration and call. `file` and `line` give the user's innermost
    statement, which is the current step's only if `is_in_step`.
    """

    kind: OutputKind
    label: str
    values: tuple[OutputValue, ...] = ()
    strings: tuple[str, ...] = ()  # the string arguments that are no literals of the statement
    text: str = ""  # as printed or written
    file: Path | None = None
    line: int = 0  # absolute
    is_in_step: bool = True
    # If nonzero, it stands for this many outputs of its line beyond the limits, and its one value
    # is the sum of |x| + real(x) / 2 over their finite numbers, so that signs count.
    omitted_count: int = 0


class Subexpression(NamedTuple):
    """The value of `code`, a part of an Octave statement, just before that statement ran."""

    code: str
    start: int  # its offsets in the file. An operand's span lies inside its operation's.
    end: int
    reads: tuple[str, ...]  # the names in it
    terms: frozenset[str]  # as in Statement
    snapshot: Snapshot


@dataclass(frozen=True)
class EventLog:
    """One run: its `events` in order, and its `failure` if it ended early."""

    events: tuple[tuple[Any, ...], ...]
    failure: Failure | None = None
    files: tuple[Output, ...] = ()  # the files that it wrote. An unreadable one has no values.
    outdated_uses: tuple[OutdatedUse, ...] = ()


def sample_entries(array: np.ndarray) -> np.ndarray:
    """Return evenly spaced entries of `array`: the ones that mlclass_snapshot.m selects."""
    return array[tuple(slice(None, None, -(-length // SAMPLE_LENGTH)) for length in array.shape)]


def get_common_entries(left: Snapshot, right: Snapshot) -> tuple[np.ndarray, np.ndarray]:
    """Return both arrays in full, or both sampled if either is."""
    if left.data.shape == left.shape and right.data.shape == right.shape:
        return left.data, right.data
    first, second = (sample_entries(a) if a.shape == shape else a for a, shape in (left, right))
    return first, second


def are_identical(left: Snapshot, right: Snapshot) -> bool:
    """Return whether two snapshots have the same shape and exactly the same entries."""
    if left.shape != right.shape:
        return False
    first, second = get_common_entries(left, right)
    # equal_nan copies both arrays, and most comparisons are of a variable that has not changed.
    return np.array_equal(first, second) or np.array_equal(first, second, equal_nan=True)
