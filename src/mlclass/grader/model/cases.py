"""The inputs on which a function is graded, and the expected outputs for them.

A *role* is what an argument means, whatever the learner calls it. Each parameter of the course
function has one, and a task may derive more: `m`, or `w` and `b` from `theta`.
"""

import inspect
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property
from typing import Any

import numpy as np

from mlclass._core.comparison.diagnostic import Diagnostic
from mlclass._course.samples import ProblemSize, Sampler
from mlclass._course.spec import FunctionSpec

type RoleValues = dict[str, Any]
type OutputValues = dict[str, Any]
type Settings = tuple[tuple[str, Any], ...]  # values for fields of the problem size, or for roles

# No two dimensions are equal, so that nothing broadcasts by chance.
DEFAULT_PROBLEM_SIZES = (
    ProblemSize(m=4, n=2, hidden=5, labels=4, lambda_=3.0, steps=5),
    ProblemSize(m=11, n=4, hidden=3, labels=6, lambda_=0.7, steps=7),
)
DISPLAY_DECIMALS = 2
# An array is not rounded if all its entries are below this magnitude, or if it has fewer entries
# than this count and rounding would merge most of them.
MIN_ROUNDED_MAGNITUDE = 0.1
SMALL_ARRAY_SIZE = 200


@dataclass(frozen=True, eq=False)
class Sampling:
    """How a task's test cases are generated."""

    # One case for each. The last should be the most discriminating.
    problem_sizes: Sequence[ProblemSize] = DEFAULT_PROBLEM_SIZES
    sampler: Sampler | None = None  # in place of the registry's
    renamed_parameters: Mapping[str, str] = frozendict()  # the course's parameter: its role
    keywords: Mapping[str, str] = frozendict()  # role: the keyword that passes it to the port
    derive_roles: Callable[[RoleValues], RoleValues] = lambda roles: {}


@dataclass(frozen=True, eq=False)
class TestCase:
    """One input in the course's convention. Each role is an attribute: `case.X`, `case.m`."""

    __test__ = False  # for pytest

    spec: FunctionSpec
    sampling: Sampling
    parameter_roles: tuple[str, ...]  # of the course function, in order
    inputs: RoleValues  # without the derived roles

    def __getattr__(self, role: str) -> Any:
        if role not in self.roles:
            raise AttributeError(role)
        return self.roles[role]

    @cached_property
    def roles(self) -> RoleValues:
        sizes = dict(zip("mn", np.shape(self.inputs.get("X", 0)), strict=False))
        return sizes | self.sampling.derive_roles(self.inputs) | self.inputs

    @property
    def arguments(self) -> dict[str, Any]:
        """The arguments under the course's names, in its order."""
        names = {role: name for name, role in self.sampling.renamed_parameters.items()}
        return {names.get(role, role): self.inputs[role] for role in self.parameter_roles}

    @cached_property
    def expected(self) -> OutputValues:
        """The port's outputs, as float arrays without axes of length 1."""
        outputs = self.call_reference()
        return {name: np.squeeze(np.array(value, float)) for name, value in outputs.items()}

    def call_reference(self) -> OutputValues:
        """Return the port's compared outputs, as it returns them."""
        keywords = {name: self.roles[role] for role, name in self.sampling.keywords.items()}
        returned = self.spec.bind(*self.arguments.values())(**keywords)
        values = returned if len(self.spec.outputs) > 1 else [returned]
        pairs = zip(self.spec.outputs, values, strict=False)
        return {name: value for name, value in pairs if name != "~"}

    def replace(self, **changes: Any) -> TestCase:
        """Return a copy in which the roles in `changes` have new values."""
        return replace(self, inputs=self.inputs | changes)


@dataclass(frozen=True)
class EdgeCase:
    """An unusual input for a function that is otherwise right. Failing it adds `note`."""

    transform: Callable[[TestCase], TestCase]
    note: Diagnostic
    is_required: bool = False  # the course relies on it, so a mismatch makes the function wrong


def sample_case(spec: FunctionSpec, sampling: Sampling, size: ProblemSize, seed: int) -> TestCase:
    """Return the test case of `spec` for the problem `size` and `seed`."""
    rng = np.random.default_rng([seed, size.m])
    sampler = sampling.sampler
    arguments = sampler(rng, size) if sampler else spec.sample(rng, spec.restrict_size(size))
    return build_case(spec, sampling, [round_for_display(value) for value in arguments])


def build_case(spec: FunctionSpec, sampling: Sampling, arguments: Sequence[Any]) -> TestCase:
    """Return the test case that passes `arguments` to the function of `spec`."""
    names = [*get_parameter_names(spec), *(f"argument {index}" for index in range(len(arguments)))]
    roles = (sampling.renamed_parameters.get(name, name) for name in names)
    inputs = dict(zip(roles, arguments, strict=False))
    return TestCase(spec, sampling, tuple(inputs), inputs)


@cache
def get_parameter_names(spec: FunctionSpec) -> list[str]:
    """Return the names of the parameters that the .m function of `spec` has too, in order."""
    positional = [
        parameter.name
        for parameter in inspect.signature(spec.port or spec.function).parameters.values()
        if parameter.kind in (parameter.POSITIONAL_ONLY, parameter.POSITIONAL_OR_KEYWORD)
    ]
    return list(dict.fromkeys([*positional, *spec.keywords.split()]))


def round_for_display(value: Any) -> Any:
    """Return a float array rounded so that a report shows it exactly; anything else unchanged."""
    if not isinstance(value, np.ndarray) or value.dtype.kind != "f":
        return value
    rounded = value.round(DISPLAY_DECIMALS)
    merges_entries = 2 * np.unique(rounded).size < np.unique(value).size
    if merges_entries and value.size < SMALL_ARRAY_SIZE:
        return value
    return value if np.abs(value).max(initial=0) < MIN_ROUNDED_MAGNITUDE else rounded
