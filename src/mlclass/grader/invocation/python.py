"""Call a learner's Python function, inside the worker process."""

import copy
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from mlclass._core.execution import old_libraries
from mlclass._core.execution.iteration_limits import IterationScale, apply_iteration_policy
from mlclass.grader.binding.bundles import UnbundledCandidate
from mlclass.grader.binding.constants import FunctionReference
from mlclass.grader.invocation.environment import (
    LoadedFunction,
    Variables,
    capture_locals,
    load_candidate,
    redirect_data_files,
)
from mlclass.grader.invocation.exceptions import build_failure
from mlclass.grader.invocation.loops import Stack, sample_stacks
from mlclass.grader.invocation.observation import Hypothesis, Observation, extract_arrays
from mlclass.grader.invocation.work import (
    INPUT_ENTRY_WORK,
    MIN_TRAINING_WORK,
    RAISED_CALL_WORK,
    RETURNED_CALL_WORK,
    work_meter,
)
from mlclass.grader.model.cases import RoleValues, TestCase
from mlclass.grader.model.input_adapters import (
    OUTPUTS_IN_VARIABLES,
    READS_STALE_GLOBAL,
    Array,
    Convention,
)
from mlclass.grader.model.task import Binding

type CallGuard = Callable[[], AbstractContextManager[None]]  # enforces the limits on one call

PERTURBATION_FACTOR = 0.6  # any value that changes the result by far more than the tolerance


class CallOutcome(NamedTuple):
    values: list[Array]
    modified_parameters: list[str]


@dataclass(frozen=True, eq=False, kw_only=True)
class PythonHypothesis(Hypothesis):
    binding: Binding
    guard: CallGuard
    iteration_multiplier: int = 1  # for the iteration limit of any optimiser that it runs

    def get_cases(self, seed: int = 0) -> list[TestCase]:
        """Return the test cases for `seed`; only the last if the optimiser runs for longer."""
        cases = super().get_cases(seed)
        return cases[-1:] if self.iteration_multiplier > 1 else cases

    def observe(self, cases: Sequence[TestCase]) -> Observation:
        old_libraries.outdated_uses.clear()
        stack_samples: list[Stack] = []
        scale = IterationScale(self.iteration_multiplier)
        modules = self.binding.candidate.module.project.modules
        work_meter.watch(module.path for module in self.binding.candidate.reachable.values())
        work_meter.take_work()
        try:
            outcomes = [self.call_on_case(case, scale, stack_samples) for case in cases]
        except BaseException as error:  # the learner's code may raise SystemExit too
            work = RAISED_CALL_WORK + work_meter.take_work()
            return Observation(failure=build_failure(error, modules, stack_samples), work=work)
        modified = frozenset(name for outcome in outcomes for name in outcome.modified_parameters)
        return Observation(
            [outcome.values for outcome in outcomes],
            modified_parameters=modified.intersection(self.binding.roles),
            outdated_uses=tuple(dict.fromkeys(old_libraries.outdated_uses)),
            used_optimiser=scale.used,
            work=work_meter.take_work() + sum(map(self.compute_base_work, cases)),
        )

    def compute_base_work(self, case: TestCase) -> float:
        """Return the work of a call on `case`, apart from what the learner's own code does."""
        entry_count = sum(getattr(value, "size", 0) for value in case.inputs.values())
        call_work = MIN_TRAINING_WORK if self.task.behaviour.trains else RETURNED_CALL_WORK
        return call_work + INPUT_ENTRY_WORK * entry_count

    def convert_main_case(self, convention: Convention) -> RoleValues:
        """Return the roles of the most discriminating case, in `convention`."""
        hypothesis = replace(self, convention=convention)
        return hypothesis.convert_roles(hypothesis.get_cases()[-1])

    def convert_roles(self, case: TestCase) -> RoleValues:
        """Return copies of the roles of `case`, in this convention."""
        roles = {role: copy.copy(value) for role, value in case.roles.items()}
        for role in self.task.parameters.integer_roles:
            roles[role] = np.asarray(roles[role]).astype(int)
        for adapter in self.convention:
            roles |= adapter.convert_roles(roles)
        return roles

    def call_on_case(
        self, case: TestCase, scale: IterationScale, stack_samples: list[Stack]
    ) -> CallOutcome:
        """Call the function on `case`, under `scale`. A long call fills `stack_samples`."""
        binding, candidate, roles = self.binding, self.binding.candidate, self.convert_roles(case)
        values = {name: roles[role] for name, role in binding.roles.items()}
        if READS_STALE_GLOBAL not in self.convention:
            values |= {name: perturb(values[name]) for name in binding.duplicate_globals}
        scale.sizes = {n for value in case.inputs.values() for n in getattr(value, "shape", ())}
        with (
            sample_stacks(stack_samples),
            self.guard(),
            apply_iteration_policy(scale),
            redirect_data_files(self.task.parameters.data_files),
        ):
            values |= {name: resolve_constant(value) for name, value in binding.constants.items()}
            arguments = {name: values.pop(name) for name in candidate.parameters if name in values}
            with load_candidate(candidate, values, self.task, roles) as loaded:
                results, modified = self.call_with_effects(loaded, arguments)
        for adapter in self.convention:
            results = adapter.convert_results(results, case)
        return CallOutcome(results, modified)

    def call_with_effects(
        self, loaded: LoadedFunction, arguments: Variables
    ) -> tuple[list[Array], list[str]]:
        """Return the outputs of `loaded` for `arguments`, and the parameters that it modified.

        Under OUTPUTS_IN_VARIABLES, the outputs include every value that it assigned.
        """
        argument_snapshots = take_snapshots(arguments)
        if OUTPUTS_IN_VARIABLES not in self.convention:
            results = self.call_function(loaded.function, arguments)
            return results, find_changed(arguments, argument_snapshots)

        state_snapshots = take_snapshots(loaded.get_state())
        returns_value = self.binding.candidate.returns_value
        capture: AbstractContextManager[Variables] = (
            nullcontext({}) if returns_value else capture_locals(loaded.function)
        )
        with capture as local_variables:
            results = self.call_function(loaded.function, arguments)
        state, modified = loaded.get_state(), find_changed(arguments, argument_snapshots)
        assigned = [state[name] for name in find_changed(state, state_snapshots)]
        assigned += [arguments[name] for name in modified]
        assigned += [
            value
            for name, value in local_variables.items()
            if name not in arguments or value is not arguments[name]
        ]
        return results + extract_arrays(tuple(assigned)), modified

    def call_function(self, function: Callable[..., Any], arguments: Variables) -> list[Array]:
        """Return the arrays from `function`, called once or, if unbatched, once for each row."""
        candidate, roles = self.binding.candidate, self.binding.roles
        positional = [parameter.arg for parameter in candidate.node.args.posonlyargs]
        if candidate.unpacked_varargs:
            positional = list(getattr(candidate, "original", candidate).parameters)

        def call_once(keywords: Variables) -> list[Array]:
            if isinstance(candidate, UnbundledCandidate):
                keywords = candidate.bundle_arguments(keywords)
            leading = [keywords.pop(name) for name in positional if name in keywords]
            return extract_arrays(function(*leading, **keywords))

        unbatched = {role for adapter in self.convention for role in adapter.unbatched_roles}
        batches = {
            name: list_rows(value)
            for name, value in arguments.items()
            if roles.get(name) in unbatched
        }
        if not batches:
            return call_once(dict(arguments))
        row_results = [
            call_once(arguments | dict(zip(batches, rows, strict=True)))
            for rows in zip(*batches.values(), strict=True)
        ]
        return [np.array(output) for output in zip(*row_results, strict=False)]


def list_rows(value: Any) -> list[Any]:
    """Return the rows of `value`. Those of a DataFrame are Series, as its `apply` passes them."""
    if hasattr(value, "iterrows"):
        return [row for _, row in value.iterrows()]
    return list(np.asarray(value))


def resolve_constant(value: Any) -> Any:
    """Return the function that a FunctionReference names, or a copy of any other `value`."""
    if isinstance(value, FunctionReference):
        return value.module.resolve(value.name)
    return copy.deepcopy(value)


def perturb(value: Any) -> Any:
    """Return a value with the shape of `value` and other numbers. Labels remain valid labels."""
    if not np.ndim(value) or not hasattr(value, "shape"):
        return value * PERTURBATION_FACTOR if isinstance(value, float) else value
    rolled = np.roll(value, 1, axis=0)
    return rolled * PERTURBATION_FACTOR if rolled.dtype.kind == "f" else rolled


def serialise_numbers(value: Any) -> Any:
    """Return the numbers in `value` as bytes, ignoring its shape, or None if it has none."""
    if isinstance(value, list):
        return [serialise_numbers(item) for item in value]
    if isinstance(value, dict):
        return serialise_numbers(list(value.values()))
    return np.asarray(value).tobytes() if hasattr(value, "shape") or np.isscalar(value) else None


def take_snapshots(variables: Variables) -> Variables:
    """Return the current numbers of each of `variables`."""
    return {name: serialise_numbers(value) for name, value in variables.items()}


def find_changed(variables: Variables, snapshots: Variables) -> list[str]:
    """Return the names of the `variables` whose numbers differ from their `snapshots`."""
    return [
        name for name, value in variables.items() if serialise_numbers(value) != snapshots.get(name)
    ]
