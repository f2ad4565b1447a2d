"""The values that a function hard-codes, and those that the learner's scripts pass to it."""

import ast
from functools import cache
from numbers import Real
from typing import Any, NamedTuple

from mlclass._core.execution import recorded_calls
from mlclass._core.execution.loader import Module
from mlclass._core.source.python_ast import list_nodes
from mlclass.grader.discovery.candidates import Candidate
from mlclass.grader.discovery.definitions import find_definitions
from mlclass.grader.model.task import Binding, Task

MAX_CONSTANT_COUNT = 4  # bounds the constants that are tried for one name or role
MIN_HYPERPARAMETER = 1e-4  # a smaller number guards a division or a log
FORMULA_NUMBERS = (0.5, 1, 2)  # almost every formula has them


class FunctionReference(NamedTuple):
    """One of the learner's own functions, to be passed as an argument."""

    module: Module
    name: str


@cache
def list_assumed_values(candidate: Candidate, task: Task, role: str) -> list[Any]:
    """Return the values that `candidate` may hard-code for `role`: the task's, and its own.

    The search fits the constant: it keeps the value under which the outputs match on every case.
    """
    defaults = task.parameters.assumed_values[role]
    value_type = type(defaults[0])
    if value_type is tuple:
        literals = [value for value in candidate.features.literals if type(value) is tuple]
        return list(dict.fromkeys([*literals[:MAX_CONSTANT_COUNT], *defaults]))
    if hasattr(task.main_case.roles.get(role), "shape"):
        return defaults
    numbers = [number for number in list_numbers(candidate) if number >= MIN_HYPERPARAMETER]
    if value_type is int:  # range(1, 7) ends at 6
        counts = [number for number in numbers if type(number) is int and number > 2]
        numbers = [*counts[: MAX_CONSTANT_COUNT - 1], *(count - 1 for count in counts)]
    fitted = [value for value in dict.fromkeys(map(value_type, numbers)) if value not in defaults]
    return [*defaults, *fitted[:MAX_CONSTANT_COUNT]]


@cache
def list_numbers(candidate: Candidate) -> list[int | float]:
    """Return the numbers in `candidate` that may be hyperparameters, the likeliest first.

    One that is assigned to a variable, or is a recorded global, comes before any other literal.
    """
    assigned: list[Any] = [
        getattr(node.value, "value", None)
        for definition in candidate.reachable
        for node in list_nodes(definition)
        if isinstance(node, ast.Assign)
    ]
    recorded = [
        value for call in candidate.recorded_calls for value in call.values.free_variables.values()
    ]
    literals = [value for value in candidate.features.literals if value not in FORMULA_NUMBERS]
    return [value for value in [*assigned, *recorded, *literals] if type(value) in (int, float)]


def has_unsupported_assumption(binding: Binding) -> bool:
    """Return whether `binding` assumes a value that appears nowhere in the function's code."""
    numbers = [*binding.candidate.features.literals, *list_numbers(binding.candidate)]
    return any(
        value not in (0, 1, *numbers) and not (type(value) is int and value + 1 in numbers)
        for _, value in binding.assumed
    )


def list_recorded_values(candidate: Candidate, name: str) -> list[Any]:
    """Return the values that the variable `name` had in the recorded calls of `candidate`."""
    return [call.variables[name] for call in candidate.recorded_calls if name in call.variables]


def list_recorded_constants(candidate: Candidate, name: str) -> list[Any]:
    """Return the recorded values of `name`. A function is kept if its module can supply it."""
    constants = []
    for value in list_recorded_values(candidate, name):
        if not isinstance(value, recorded_calls.FunctionReference):
            constants.append(value)
        elif find_definitions(candidate.module, value.name):
            constants.append(FunctionReference(candidate.module, value.name))
    return constants


def is_needed(candidate: Candidate, name: str) -> bool:
    """Return whether `candidate` uses the parameter `name`, or its training depends on that."""
    return bool(candidate.find_uses(name)) or is_set_in_training(candidate, name)


def is_set_in_training(candidate: Candidate, name: str) -> bool:
    """Return whether an optimiser passed `candidate` a nonzero number for `name`."""
    calls = (call for call in candidate.recorded_calls if call.is_from_optimiser)
    return any(isinstance(value := call.variables.get(name), Real) and value for call in calls)
