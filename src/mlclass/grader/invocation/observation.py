"""A hypothesis of how to call a function, and the observation from calling it that way."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from mlclass._core.comparison.diagnostic import Diagnostic
from mlclass._core.execution.old_libraries import OutdatedUse
from mlclass.grader.discovery.static_features import StaticFeatures
from mlclass.grader.model.cases import Settings, TestCase
from mlclass.grader.model.input_adapters import Array, Convention
from mlclass.grader.model.task import Task, generate_cases
from mlclass.grader.results import FailureKind

MAX_OUTPUT_COUNT = 7  # a longer list of unlike values is data, not a list of outputs


@dataclass(frozen=True)
class Failure:
    """Why a call returned no value."""

    kind: FailureKind
    cause: Diagnostic
    hint: Diagnostic | None = None
    file: Path | None = None  # with `line`: where in the learner's code it failed
    line: int = 0
    progress: tuple[int, ...] = ()  # the line reached in the learner's frames, outermost first
    undefined_name: str = ""  # a global, or "self.name"
    exception: str = ""  # the name of its type
    unreached_line_count: int = 0  # in the function that was called

    @property
    def is_final(self) -> bool:
        """Whether another call would cost too much."""
        return self.kind is FailureKind.RESOURCE_LIMIT


@dataclass(frozen=True, eq=False)
class Observation:
    """What a function did on some test cases. With a `failure`, there are no `values`."""

    values: Sequence[list[Array]] = ()  # for each case, the arrays that it returned
    failure: Failure | None = None
    modified_parameters: frozenset[str] = frozenset()
    outdated_uses: tuple[OutdatedUse, ...] = ()
    used_optimiser: bool = False
    work: float = 0.0  # in the units of `invocation.work`

    def merge_effects(self, other: Observation) -> Observation:
        """Return a copy that also has the side effects of `other`."""
        return replace(
            self,
            modified_parameters=self.modified_parameters | other.modified_parameters,
            outdated_uses=tuple(dict.fromkeys([*self.outdated_uses, *other.outdated_uses])),
        )


@dataclass(frozen=True, eq=False, kw_only=True)
class Hypothesis(ABC):
    """That a function implements `task` under `convention`. Each language has a subclass."""

    task: Task
    features: StaticFeatures
    convention: Convention = ()
    assumed: Settings = ()
    binding_cost: int = 0  # above that of the function's cheapest binding

    @abstractmethod
    def observe(self, cases: Sequence[TestCase]) -> Observation:
        """Call the function on each of `cases`."""

    def get_cases(self, seed: int = 0) -> list[TestCase]:
        """Return the test cases for `seed`, the most discriminating last."""
        return generate_cases(self.task, (*self.size_settings, *self.assumed), seed)

    @property
    def size_settings(self) -> Settings:
        """The problem size that the convention requires."""
        return tuple(setting for adapter in self.convention for setting in adapter.settings)

    @property
    def cost(self) -> int:
        """The cost of its binding and its adapters."""
        return self.binding_cost + sum(adapter.cost for adapter in self.convention)

    @property
    def is_contradicted(self) -> bool:
        """Whether the learner's scripts pass their arguments in another form."""
        return any(adapter.is_contradicted for adapter in self.convention)

    @property
    def has_defect(self) -> bool:
        return any(adapter.defect for adapter in self.convention)


def is_record_list(items: list[Any]) -> bool:
    """Return whether `items` are several tuples of one length, such as pairs of errors."""
    lengths = {len(item) if isinstance(item, tuple) else 0 for item in items}
    return len(items) > 2 and len(lengths) == 1 and 0 < max(lengths) <= MAX_OUTPUT_COUNT


def extract_arrays(returned: Any) -> list[Array]:
    """Return the numeric arrays in the value `returned`, as floats without axes of length 1."""
    if isinstance(returned, dict):  # such as an OptimizeResult
        returned = returned["x"] if "x" in returned else list(returned.values())
    if getattr(returned, "dtype", None) == np.dtype(object):
        returned = np.asarray(returned).tolist()
    if isinstance(returned, list) and is_record_list(returned):
        return extract_arrays(tuple(map(list, zip(*returned, strict=True))))
    if isinstance(returned, tuple | list):
        arrays = [array for item in returned for array in extract_arrays(item)]
        if isinstance(returned, tuple):
            return arrays
        if len(arrays) == len(returned) and len({array.shape for array in arrays}) < 2:
            return [np.squeeze(np.array(arrays))]  # a list of numbers, or of rows
        return arrays if len(returned) <= MAX_OUTPUT_COUNT else []
    try:
        array = np.squeeze(np.array(returned))
    except TypeError, ValueError:
        return []
    if array.dtype.kind == "c":
        array = np.where(array.imag, np.nan, array.real)
    return [array.astype(float)] if array.dtype.kind in "biuf" else []
