"""Adapters from the course's arguments to those that a learner's function expects.

A *convention* is one adapter from each of several independent dimensions, such as the layout of X
or the numbering of the labels.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from mlclass._core.comparison.diagnostic import Diagnostic
from mlclass.grader.discovery.static_features import StaticFeatures
from mlclass.grader.model.cases import RoleValues, Settings, TestCase
from mlclass.grader.results import make_diagnostic

type Array = np.ndarray
type RoleConverter = Callable[[RoleValues], RoleValues]  # returns the roles that it changes
type ResultConverter = Callable[[list[Array], TestCase], list[Array]]
type Convention = tuple[InputAdapter, ...]


@dataclass(frozen=True)
class Defect:
    """A fault that makes a function wrong even if its outputs match."""

    id: str  # public, in JSON's `mistakes`
    cause: Diagnostic
    hint: Diagnostic
    superseded_notes: tuple[Diagnostic, ...] = ()  # those that `cause` already states


@dataclass(frozen=True, eq=False)
class InputAdapter:
    """One value of a dimension."""

    name: str = ""  # public, in JSON's `convention`; empty for the course's own
    convert_roles: RoleConverter = lambda roles: {}
    convert_results: ResultConverter = lambda values, case: values  # back to the course's form
    note: Diagnostic | None = None  # if the numbers then differ from Octave's
    defect: Defect | None = None  # if no caller could rely on it
    cost: int = 1  # higher for a less common one
    settings: Settings = ()  # the problem size that it requires
    unbatched_roles: tuple[str, ...] = ()  # passed one row, or one number, at a time
    is_benign: bool = False  # it hides no fault, so it is tried even against the recorded calls
    is_recorded: bool = False  # its size is that of the learner's own calls, so it is no guess
    is_contradicted: bool = False  # by the calls that the learner's scripts made


COURSE_ADAPTER = InputAdapter(cost=0)
READS_STALE_GLOBAL = InputAdapter(
    defect=Defect(
        "convention", make_diagnostic("reads-global"), make_diagnostic("hint-use-parameters")
    )
)
OUTPUTS_IN_VARIABLES = InputAdapter(
    "results left in place", note=make_diagnostic("outputs-in-variables"), cost=0
)
REQUIRES_MATRIX = Defect(
    "convention", make_diagnostic("requires-matrix"), make_diagnostic("hint-matrix-product")
)


@dataclass(frozen=True)
class FixedSize:
    """A problem size that a valid solution may hard-code."""

    description: str  # "2 features"
    dimensions: Mapping[str, int] = frozendict()
    literals: Sequence[int] = ()  # if any, it is tried only on code that has one of them
    cost: int = 2  # or LAST_RESORT_COST, where it could hide a known mistake
    is_too_specific: Callable[[StaticFeatures], bool] = lambda features: False  # for its callers
    is_recorded: bool = False


def build_size_adapters(
    sizes: Sequence[FixedSize], features: StaticFeatures, recorded_X: Sequence[Any] = ()
) -> list[InputAdapter]:
    """Return an adapter for each of `sizes` that code with `features` may be limited to.

    It has a defect if one of `recorded_X`, from the learner's scripts, has another width.
    """
    adapters = []
    for size in sizes:
        if size.literals and not features.has_literal(*size.literals):
            continue
        n = size.dimensions.get("n")
        has_other_width = n and not all(may_have_features(X, n) for X in recorded_X)
        note, defect = make_diagnostic("fixed-size", size=size.description), None
        if has_other_width or size.is_too_specific(features):
            cause = make_diagnostic("fixed-size-exceeded", size=size.description)
            defect = Defect("too_narrow", cause, make_diagnostic("hint-read-sizes"), (note,))
        settings = tuple(size.dimensions.items())
        adapters.append(
            InputAdapter(
                note=note,
                defect=defect,
                cost=size.cost,
                settings=settings,
                is_recorded=size.is_recorded,
            )
        )
    return adapters


def may_have_features(X: Any, count: int) -> bool:
    """Return whether the array `X` may have `count` features, along either axis.

    It may have one more, if its first or last is constant, as the column of ones is.
    """
    if X.ndim != 2 or {1, count} & set(X.shape):
        return True
    tables = [table for table in (np.asarray(X), np.asarray(X).T) if len(table) == count + 1]
    return any(len(set(map(str, table[index]))) <= 1 for table in tables for index in (0, -1))


def map_roles(convert: Callable[[Any], Any], *names: str) -> RoleConverter:
    """Return a converter that applies `convert` to each of the roles `names` that is an array."""
    return lambda roles: {
        name: convert(roles[name]) for name in names if isinstance(roles.get(name), np.ndarray)
    }


def to_column(array: Array) -> Array:
    """Return a 1-D `array` as a column, and any other unchanged."""
    return array[:, None] if array.ndim == 1 else array
