"""A driver script's published values, and its tolerances against Octave."""

import importlib
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from mlclass._core.comparison.tolerance import Tolerance
from mlclass._core.comparison.values import compare_values
from mlclass.common.datasets import is_course_data
from mlclass.common.lesson import Lesson, Result

NOT_COMPARED = np.inf  # the tolerance of a result for which Octave's optimiser does not converge


class Published(NamedTuple):
    """A value that the course prints in its scripts or handouts, for its own data."""

    text: str  # a number for each entry, as printed; "-" where there is none
    atol: float = 0  # by default, half a unit in the last digit
    file_count: int = 1  # it applies if this many of the driver's files, in order, are the course's

    @property
    def is_upper_bound(self) -> bool:
        """Whether the result is rounding error, which need only be below `atol`."""
        return self.text == "0"

    def matches(self, result: Result) -> bool:
        for text, value in zip(self.text.split(), result.value.flat, strict=True):
            digits, _, power = text.partition("e")
            last_digit = 10.0 ** (int(power or 0) - len(digits.partition(".")[2]))
            get_rtol = Tolerance(0, self.atol or last_digit / 2)
            if text != "-" and not compare_values(value, float(text), get_rtol):
                return False
        return True


@dataclass(frozen=True)
class Driver:
    """The mappings are indexed by the key under which the driver reports a result."""

    name: str
    published: Mapping[str, Published] = field(default_factory=dict)
    # Relative tolerances, where they are not ROUNDOFF; a list has one for each row.
    # docs/parity.md gives the evidence.
    tolerances: Mapping[str, Any] = field(default_factory=dict)
    # Relative tolerances for a learner's results that depend on random samples or on rounding
    learner_tolerances: Mapping[str, float] = field(default_factory=dict)

    @property
    def main(self) -> Callable[[Lesson], None]:
        return importlib.import_module(f"mlclass.{self.exercise}.{self.name}").main

    @property
    def exercise(self) -> str:
        return self.name.partition("_")[0]

    def run(self, lesson: Lesson) -> Lesson:
        self.main(lesson)
        return lesson

    def select_published(self, lesson: Lesson) -> dict[str, Published]:
        """Return the published values that apply to the data that `lesson` loaded."""
        is_original = [is_course_data(name, data) for name, data in lesson.loaded.items()]
        return {
            key: value
            for key, value in self.published.items()
            if all(is_original[: value.file_count])
        }
