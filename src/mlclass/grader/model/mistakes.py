"""A known mistake, defined by the outputs that it produces."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np

from mlclass.grader.discovery.static_features import StaticFeatures
from mlclass.grader.model.cases import OutputValues, TestCase
from mlclass.grader.model.names import MATCH_NOTHING
from mlclass.grader.results import Exemption


@dataclass(frozen=True, eq=False)
class Mistake:
    """`simulate(case)` returns each output that the mistake changes.

    An entry is an array, a tuple of alternative arrays, or a predicate of the actual output.
    """

    id: str  # public, in JSON's `mistakes`
    cause: str  # a template, in which {output} is the output's label: "cost", "gradient"
    hint: str
    simulate: Callable[[TestCase], OutputValues]
    # For mistakes that outputs cannot tell apart
    applies_to: Callable[[StaticFeatures], bool] = lambda features: True
    is_specific: bool = True  # False if another function, right or wrong, gives such outputs
    may_be_inherited: bool = False  # a faulty callee could have the same effect
    exemption: Exemption | None = None
    faulty_names: str = MATCH_NOTHING  # a pattern for the function or keyword on the line at fault
    requires_all_outputs: bool = False  # one output alone could match by chance

    @cache  # noqa: B019 (mistakes live as long as the process)
    def compute_outputs(self, case: TestCase) -> OutputValues:
        """Return, by output, a predicate or a list of the arrays that it gives for `case`."""
        with np.errstate(all="ignore"):
            outputs = self.simulate(case)
        return {name: normalise_alternatives(value) for name, value in outputs.items()}


def normalise_alternatives(value: Any) -> Any:
    """Return a predicate unchanged, and an array or a tuple of arrays as a list of them."""
    if callable(value):
        return value
    return [np.squeeze(array) for array in (value if isinstance(value, tuple) else [value])]


def set_first_output(case: TestCase, value: Any) -> OutputValues:
    """Return the outputs of a mistake that changes only the first output of `case`, to `value`."""
    return {next(iter(case.expected)): value}
