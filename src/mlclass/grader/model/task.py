"""What the grader knows of a course function, and a binding of a learner's function to it.

Only `Task.keys` is required. Patterns are regular expressions.
"""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from enum import IntEnum
from functools import cache, cached_property
from pathlib import Path
from typing import Any

import numpy as np

from mlclass._core.comparison.diagnostic import Diagnostic
from mlclass._core.execution.recorded_calls import get_shape
from mlclass._course.registry import SPECS_BY_KEY
from mlclass._course.samples import ProblemSize
from mlclass._course.spec import FunctionSpec
from mlclass.grader.discovery.candidates import Candidate
from mlclass.grader.discovery.static_features import StaticFeatures
from mlclass.grader.model.cases import (
    EdgeCase,
    OutputValues,
    RoleValues,
    Sampling,
    Settings,
    TestCase,
    get_parameter_names,
    sample_case,
)
from mlclass.grader.model.input_adapters import Array, FixedSize, InputAdapter
from mlclass.grader.model.mistakes import Mistake
from mlclass.grader.model.names import (
    CORE_ROLES,
    MATCH_NOTHING,
    compile_pattern,
    match_course_name,
    normalise_name,
)
from mlclass.grader.model.output_adapters import OutputAdapter

# Yields the adapters of each dimension that applies to a binding: none, one or several
type DimensionFactory = Callable[[Binding], Iterator[list[InputAdapter]]]

DEFAULT_RTOL = 1e-4  # allows for an epsilon inside log, or for float32


class NameMatch(IntEnum):
    """How strongly a function's name indicates a task."""

    NONE = 0
    FAMILY = 1
    EXACT = 2  # the course's name, a misspelling of it, or a synonym


@dataclass(frozen=True)
class Recognition:
    """The evidence that a failing function was meant as the task. A right one needs none."""

    other_exercises: Collection[str] = ()  # that use it too
    synonyms: str = MATCH_NOTHING  # normalised names as specific as the course's
    family: str = MATCH_NOTHING  # a part of any name that it may have
    has_generic_name: bool = False  # learners give its name to other functions too
    required_operations: str = ".*"  # every implementation has one of these
    excluded_operations: str = MATCH_NOTHING  # no implementation has one of these
    extension_operations: str = MATCH_NOTHING  # a legitimate reason to return other numbers
    is_identified_by_mistake: bool = False  # a known mistake identifies it under any name


@dataclass(frozen=True)
class Parameters:
    """The parameters that a learner's function may have, by role."""

    name_patterns: Mapping[str, str] = frozendict()  # beyond names.NAME_PATTERNS
    optional_roles: Collection[str] = ()
    substitutes: Mapping[str, Sequence[Collection[str]]] = frozendict()  # groups that replace it
    assumed_values: Mapping[str, list[Any]] = frozendict()  # that the function may hard-code
    ambiguous_roles: Collection[str] = ()  # taking one may mean that it has another purpose
    integer_roles: Collection[str] = ()  # passed to Python as integers
    data_files: Mapping[str, Callable[[], Path]] = frozendict()  # that it may open, by name
    dimensions: Sequence[DimensionFactory] = ()  # in the order in which they apply
    fixed_sizes: Sequence[FixedSize] = ()
    # From the roles of a recorded call and its feature count: the other fields of its problem size
    infer_sizes: Callable[[RoleValues, int], dict[str, int]] = lambda roles, n: {}


@dataclass(frozen=True)
class Outputs:
    """The values that a learner's function may return."""

    optional_first: str = ""  # an output that the course returns first, and a learner may omit
    any_suffices: bool = False  # otherwise the first is required
    is_open_ended: bool = False  # learners return other things in place of the later outputs
    # Whether a returned value is none of the outputs, as the predictions beside a cost are
    is_auxiliary: Callable[[Array, TestCase], bool] = lambda value, case: False
    # Whether the returned values are those of a course template that has code of its own
    is_template: Callable[[Sequence[Array], StaticFeatures], bool] = lambda values, features: False
    labels: Mapping[str, str] = frozendict()  # what messages call each output
    adapters: Mapping[str, Sequence[OutputAdapter]] = frozendict()
    # Further adapters for every output, which depend on the function's code
    derive_adapters: Callable[[StaticFeatures], Sequence[OutputAdapter]] = lambda features: ()
    rtol: float = DEFAULT_RTOL


@dataclass(frozen=True)
class Behaviour:
    trains: bool = False  # it runs an optimiser, which may be slow or stop early
    is_slow: bool = False  # a right one may take seconds, although it does not train
    is_random: bool = False  # the expected output is one of many, so it is no counterexample
    must_be_pure: bool = False  # it is called repeatedly, so modifying an argument is a defect
    averages: bool = False  # it divides by m, so the mistakes of scale apply
    edge_cases: Sequence[EdgeCase] = ()
    # From a binding and the names of its convention: "0", "1", or "" if either base works
    get_index_base: Callable[[Binding, Collection[str]], str] = lambda binding, conventions: ""
    # The base that its recorded calls show, even if it fails the test cases; or else ""
    find_recorded_index_base: Callable[[Binding], str] = lambda binding: ""
    index_constraint: IndexConstraint | None = None


@dataclass(frozen=True)
class IndexConstraint:
    """The function must use the index base of the learner's function for `other_task`."""

    other_task: Task
    mistake_id: str
    cause: Diagnostic  # its fields are {other}, {other_base} and {base}
    hint: Diagnostic


@dataclass(frozen=True, eq=False)
class Task:
    """One behaviour, which several course functions may share."""

    keys: tuple[str, ...]  # in the registry
    recognition: Recognition = Recognition()
    sampling: Sampling = field(default_factory=Sampling)
    parameters: Parameters = Parameters()
    outputs: Outputs = Outputs()
    behaviour: Behaviour = Behaviour()
    # By graded part: the outputs that earn it, "J@0" being J with lambda 0. The default is all.
    requirements: Mapping[str, tuple[str, ...]] = frozendict()
    mistakes: list[Mistake] = field(default_factory=list)  # @mistake appends to it

    @property
    def spec(self) -> FunctionSpec:
        return SPECS_BY_KEY[self.keys[0]]

    @cached_property
    def exercises(self) -> set[str]:
        return {SPECS_BY_KEY[key].exercise for key in self.keys} | {
            *self.recognition.other_exercises
        }

    @cached_property
    def output_names(self) -> list[str]:
        """The compared outputs, the required one first."""
        names = [name for name in self.spec.outputs if name != "~"]
        return sorted(names, key=lambda name: name == self.outputs.optional_first)

    @property
    def parameter_names(self) -> list[str]:
        return get_parameter_names(self.spec)

    @property
    def main_case(self) -> TestCase:
        """The most discriminating test case."""
        return generate_cases(self)[-1]

    def get_label(self, output: str) -> str:
        """Return what messages call `output`."""
        return self.outputs.labels.get(output, output)

    @cache  # noqa: B019 (tasks live as long as the process)
    def match_name(self, name: str) -> NameMatch:
        """Return how strongly the function `name` indicates this task."""
        normalised = normalise_name(name)
        if self.find_named_key(name) or compile_pattern(self.recognition.synonyms).fullmatch(
            normalised
        ):
            return NameMatch.EXACT
        if compile_pattern(self.recognition.family).search(normalised):
            return NameMatch.FAMILY
        return NameMatch.NONE

    @cache  # noqa: B019
    def find_named_key(self, name: str) -> str | None:
        """Return the key of the course function called `name`, if it is one of this task's."""
        course_name = match_course_name(name)
        return next(
            (key for key in self.keys if normalise_name(SPECS_BY_KEY[key].name) == course_name),
            None,
        )

    def select_key(self, name: str, file: Path, exercises: Collection[str]) -> str:
        """Return the one of `keys` that the function `name` in `file` implements.

        A suffix such as "Multi" decides first, then the whole name, then `exercises`.
        """
        specs = [SPECS_BY_KEY[key] for key in self.keys]
        named = [spec for spec in specs if normalise_name(spec.name) == match_course_name(name)]
        words = normalise_name(name if named else f"{name} {file.stem}")
        base_name = specs[0].name
        suffixed = [
            spec
            for spec in specs
            if spec.name != base_name and normalise_name(spec.name.removeprefix(base_name)) in words
        ]
        matches = suffixed or named or specs
        return next((spec for spec in matches if spec.exercise in exercises), matches[0]).key


@dataclass(frozen=True, eq=False)
class Binding:
    """What each parameter and free variable of `candidate` receives when it is called as `task`."""

    candidate: Candidate
    task: Task
    roles: dict[str, str]  # by the name of a parameter, a global or an attribute of self
    constants: dict[str, Any]  # for the names that have no role
    assumed: Settings  # for the roles that the function cannot be passed
    cost: int  # higher for a less plausible binding

    @property
    def bound_roles(self) -> set[str]:
        return set(self.roles.values())

    @property
    def parameter_roles(self) -> dict[str, str]:
        parameters = self.candidate.parameters
        return {name: role for name, role in self.roles.items() if name in parameters}

    @property
    def free_variable_roles(self) -> dict[str, str]:
        parameters = self.candidate.parameters
        return {name: role for name, role in self.roles.items() if name not in parameters}

    @cached_property
    def duplicate_globals(self) -> set[str]:
        """The free variables whose role an argument supplies too."""
        passed = CORE_ROLES & set(self.parameter_roles.values())
        groups = [
            group for role in passed for group in self.task.parameters.substitutes.get(role, ())
        ]
        passed = passed.union(*groups)
        return {name for name, role in self.free_variable_roles.items() if role in passed}

    def get_recorded_arrays(self, role: str) -> list[Any]:
        """Return the arrays and pandas objects that the learner's scripts passed for `role`."""
        names = [name for name in self.roles if self.roles[name] == role]
        values = (
            call.variables.get(name) for call in self.candidate.recorded_calls for name in names
        )
        return list(filter(get_shape, values))

    def get_recorded_shapes(self, role: str) -> list[tuple[int, ...]]:
        """Return the shapes of the arrays that the learner's scripts passed for `role`."""
        return list(map(get_shape, self.get_recorded_arrays(role)))


@cache
def generate_cases(task: Task, settings: Settings = (), seed: int = 0) -> list[TestCase]:
    """Return the test cases of `task` for `settings` and `seed`, the most discriminating last."""
    sizes = task.sampling.problem_sizes
    return [generate_case(task, size, dict(settings), seed) for size in sizes]


def generate_case(task: Task, size: ProblemSize, settings: RoleValues, seed: int) -> TestCase:
    """Return one test case of `task`, with `settings` overriding `size` and the assumed roles."""
    size = replace(size, **{name: value for name, value in settings.items() if name in vars(size)})
    case = sample_case(task.spec, task.sampling, size, seed)
    for role in task.parameters.assumed_values.keys() & settings.keys():
        sampled, value = case.roles.get(role), settings[role]
        if isinstance(sampled, np.ndarray) and np.ndim(value) == 0:
            value = np.full_like(sampled, value)
        case = case.replace(**{role: value})
    return case


def mistake[Simulate: Callable[..., OutputValues]](
    tasks: Task | Iterable[Task],
    *,
    id: str,
    hint: str,
    variants: Mapping[str, Any] | None = None,
    **fields: Any,
) -> Callable[[Simulate], Simulate]:
    """Return a decorator that registers a function as the mistake `id` of `tasks`.

    The function is `Mistake.simulate`, and its docstring is the cause. With `variants`, there is a
    mistake for each entry: the key replaces {variant} in the cause, and the value is the function's
    second argument. `fields` go to `Mistake`. Of two with equal outputs, the first is reported.
    """

    def register(simulate: Simulate) -> Simulate:
        template = " ".join(str(simulate.__doc__).split())
        for variant, value in (variants or {"": None}).items():
            cause = template.replace("{variant}", variant)
            bound = (lambda case, value=value: simulate(case, value)) if variants else simulate
            for task in [tasks] if isinstance(tasks, Task) else tasks:
                task.mistakes.append(Mistake(id, cause, hint, bound, **fields))
        return simulate

    return register
