"""List what one parameter or free variable may receive: a role, a constant, or nothing.

A choice costs 0 if the variable's name or the learner's calls indicate it, and more for a guess.
"""

import ast
import itertools
import re
from collections.abc import Iterator
from functools import cache
from numbers import Real
from typing import Any, NamedTuple

import numpy as np

from mlclass._core.execution import recorded_calls
from mlclass._core.execution.loader import Module
from mlclass._core.source.python_ast import FunctionNode, get_last_name
from mlclass.grader.binding.constants import (
    MAX_CONSTANT_COUNT,
    FunctionReference,
    list_recorded_constants,
    list_recorded_values,
)
from mlclass.grader.discovery.candidates import Candidate
from mlclass.grader.discovery.definitions import find_definitions
from mlclass.grader.model.hypothesis_costs import GUESSED_VALUE, IGNORED_ROLE, PLAUSIBLE_VALUE
from mlclass.grader.model.names import (
    CORE_ROLES,
    NAME_PATTERNS,
    is_unambiguous_name,
    match_roles,
    normalise_name,
)
from mlclass.grader.model.task import Task

OPTION_NAME = re.compile(r"eps|tol|verb|debug|disp|flag|mode|axis|print|show|seed")


class Choice(NamedTuple):
    """What one name receives: a role, a constant, or neither, which leaves it unchanged."""

    cost: int
    role: str = ""
    constant: tuple[Any, ...] = ()  # one value, if any


@cache
def collect_name_patterns(task: Task) -> dict[str, str]:
    """Return the name pattern of each role that `task` can supply, the most specific first."""
    parameters = task.parameters
    groups = itertools.chain(*parameters.substitutes.values())
    roles = [*task.main_case.roles, *parameters.assumed_values, *itertools.chain(*groups)]
    exact = {role: re.escape(normalise_name(role)) for role in roles if role not in NAME_PATTERNS}
    # The task's own patterns come first in order, and last in precedence.
    patterns = {**parameters.name_patterns} | exact | NAME_PATTERNS | {**parameters.name_patterns}
    return {role: pattern for role, pattern in patterns.items() if role in roles}


@cache
def match_task_roles(name: str, task: Task) -> list[str]:
    """Return the roles of `task` that the variable `name` may denote, the likeliest first."""
    return match_roles(name, collect_name_patterns(task))


def list_choices(candidate: Candidate, task: Task, name: str) -> list[Choice]:
    """Return the choices for `name` that its recorded values do not contradict."""
    recorded, samples = list_recorded_values(candidate, name), task.main_case.roles
    choices = [
        choice
        for choice in propose_choices(candidate, task, name)
        if not recorded or any(may_stand_for(value, samples.get(choice.role)) for value in recorded)
    ]
    if choices or not task.match_name(candidate.name):
        return choices
    # Its name misleads, as `x_label` does. A number could be a lambda of 0, which hides a term.
    constants = list_recorded_constants(candidate, name)[:1]
    return [
        Choice(IGNORED_ROLE, constant=(value,))
        for value in constants
        if isinstance(value, bool) or not isinstance(value, Real)
    ]


def may_stand_for(recorded: Any, sample: Any) -> bool:
    """Return whether the `recorded` value may have the role of which `sample` is a value."""
    if sample is None or recorded is None:
        return True
    if isinstance(recorded, recorded_calls.FunctionReference) or callable(sample):
        return isinstance(recorded, recorded_calls.FunctionReference) and callable(sample)
    if isinstance(sample, Real):
        return not isinstance(recorded, list | dict) and getattr(recorded, "size", 1) == 1
    return not isinstance(sample, np.ndarray) or not isinstance(recorded, bool | str)


def propose_choices(candidate: Candidate, task: Task, name: str) -> Iterator[Choice]:
    """Yield the choices for `name`: first what its names and calls indicate, then guesses."""
    claimed = {role for other in candidate.parameters for role in match_task_roles(other, task)[:1]}
    named = find_named_roles(candidate, task, name, claimed)
    constants = list_constant_choices(candidate, name)
    certain = [choice for choice in constants if not choice.cost]
    yield from certain
    for role in named:
        is_unlikely = certain or role in task.parameters.ambiguous_roles
        yield Choice(PLAUSIBLE_VALUE if is_unlikely else 0, role)

    unclaimed = [role for role in collect_name_patterns(task) if role not in {*claimed, *named}]
    if name not in candidate.parameters:
        yield from guess_free_variable(candidate, task, name, named, unclaimed, constants)
    elif candidate.parameters[name] is not None:
        yield from guess_optional_parameter(candidate, task, name, named, unclaimed)
    else:
        yield from guess_required_parameter(candidate, task, name, named, unclaimed, constants)


def find_named_roles(candidate: Candidate, task: Task, name: str, claimed: set[str]) -> list[str]:
    """Return the roles that `name` indicates, and those outside `claimed` that its aliases do."""
    roles = list(match_task_roles(name, task))
    if not is_unambiguous_name(name):
        for alias in candidate.find_aliases(name):
            roles += [role for role in match_task_roles(alias, task) if role not in claimed]
    roles = list(dict.fromkeys(roles))
    values, default = task.main_case.roles, candidate.parameters.get(name)
    if is_boolean(default):
        return [role for role in roles if isinstance(values.get(role), bool)]
    if isinstance(default, ast.Constant) and default.value is None:  # it can compute these itself
        return [role for role in roles if role not in task.parameters.ambiguous_roles]
    if name in candidate.parameters:
        return roles
    # A free variable holds no function, nor a role whose pattern matches any name.
    if match_task_roles("?", task):
        return []
    taken = set() if is_unambiguous_name(name.removeprefix("self.")) else claimed & CORE_ROLES
    return [role for role in roles if not (callable(values.get(role)) or role in taken)]


def guess_free_variable(
    candidate: Candidate,
    task: Task,
    name: str,
    named: list[str],
    unclaimed: list[str],
    constants: list[Choice],
) -> Iterator[Choice]:
    """Yield the choices for the free variable `name`, beyond the roles that are `named`."""
    is_constant = any(name in module.definitions for module in candidate.free_variables[name])
    is_assigned = name in candidate.find_attributes(ast.Store)
    recorded = list_recorded_constants(candidate, name)[:1]
    if is_assigned or isinstance(candidate.find_initial_value(name), ast.List):
        yield Choice(0)
    elif is_constant:
        yield Choice(PLAUSIBLE_VALUE if named else 0)
    elif named:
        yield from (Choice(GUESSED_VALUE, constant=(value,)) for value in recorded)
    else:
        yield Choice(0, constant=tuple(recorded))
        yield from () if recorded else constants[:1]
        for role in unclaimed:
            if role in ("m", "n") or is_course_role(role, task):
                yield Choice(GUESSED_VALUE, role)


def guess_optional_parameter(
    candidate: Candidate, task: Task, name: str, named: list[str], unclaimed: list[str]
) -> Iterator[Choice]:
    """Yield the choices for the optional parameter `name`, beyond the roles that are `named`."""
    default = candidate.parameters[name]
    assert default
    # Left at its default, lambda or a flag would hide the code that depends on it.
    needed = {role for role in named if is_course_role(role, task) or is_boolean(default)}
    takers = [other for other in candidate.parameters if needed & {*match_task_roles(other, task)}]
    if takers != [name]:
        yield Choice(IGNORED_ROLE if named else 0)
    if named:
        return
    for value in list_recorded_constants(candidate, name)[:1]:
        if not is_boolean(default) and type(value) is not type(getattr(default, "value", value)):
            yield Choice(PLAUSIBLE_VALUE, constant=(value,))
    if is_boolean(default):
        yield Choice(PLAUSIBLE_VALUE, constant=(not ast.literal_eval(default),))
    elif is_hyperparameter(candidate, name):
        for role in unclaimed:
            is_number = isinstance(task.main_case.roles.get(role), int | float)
            if is_number and is_course_role(role, task):
                yield Choice(PLAUSIBLE_VALUE, role)


def guess_required_parameter(
    candidate: Candidate,
    task: Task,
    name: str,
    named: list[str],
    unclaimed: list[str],
    constants: list[Choice],
) -> Iterator[Choice]:
    """Yield the choices for the required parameter `name`, beyond the roles that are `named`."""
    if is_unambiguous_name(name):
        if not named and not candidate.find_uses(name):
            yield Choice(GUESSED_VALUE, constant=(None,))
    elif name in named and not candidate.find_uses(name):
        return  # omitting b from a formula is a fault, not another convention
    elif not match_task_roles(name, task) or len(name) == 1:
        yield from (choice for choice in constants if choice.cost)
        for role in unclaimed:
            yield Choice(PLAUSIBLE_VALUE if is_course_role(role, task) else GUESSED_VALUE, role)


@cache
def list_constant_choices(candidate: Candidate, name: str) -> list[Choice]:
    """Return the constant choices for `name`, which are the same for every task."""
    return list(generate_constant_choices(candidate, name))


def generate_constant_choices(candidate: Candidate, name: str) -> Iterator[Choice]:
    """Yield the constants that the learner passes for `name`, and those that its uses suggest."""
    arguments, uses = candidate.find_arguments(name), candidate.find_uses(name)
    if arguments and is_reachable_function(candidate, arguments[0][0], arguments[0][1].module):
        argument, site = arguments[0]
        yield Choice(0, constant=(FunctionReference(site.module, get_last_name(argument)),))
    recorded = list_recorded_constants(candidate, name)
    values = [argument.value for argument, _ in arguments if isinstance(argument, ast.Constant)]
    if name in candidate.parameters and not uses and name not in candidate.unpacked_varargs:
        values.append(None)
    elif any(get_last_name(node) == "append" for node in uses):
        yield Choice(0, constant=([],))
    elif any(isinstance(node, ast.If | ast.IfExp) for node in uses):
        values += [True, False]
    for value in recorded[:1]:
        yield Choice(PLAUSIBLE_VALUE, constant=(value,))
    distinct = {build_value_key(value): value for value in [*recorded, *values]}
    for value in list(distinct.values())[len(recorded[:1]) : MAX_CONSTANT_COUNT]:
        yield Choice(GUESSED_VALUE, constant=(value,))


def build_value_key(value: Any) -> Any:
    """Return what distinguishes `value` from other constants. An array is slow to format."""
    if isinstance(value, np.ndarray):
        return type(value), value.shape, value.tobytes()
    return repr(value)


def is_reachable_function(candidate: Candidate, argument: ast.expr, module: Module) -> bool:
    """Return whether `argument`, in `module`, names a function that `candidate` reaches."""
    definitions = find_definitions(module, getattr(argument, "id", ""))
    return any(
        isinstance(node, FunctionNode) and node in candidate.reachable for node, _ in definitions
    )


def is_course_role(role: str, task: Task) -> bool:
    """Return whether `role` is a parameter of the course function, or may be assumed."""
    return role in task.main_case.parameter_roles or role in task.parameters.assumed_values


def is_boolean(default: ast.expr | None) -> bool:
    return isinstance(getattr(default, "value", None), bool)


def is_hyperparameter(candidate: Candidate, name: str) -> bool:
    """Return whether the optional parameter `name` is a number that enters the arithmetic."""
    default = getattr(candidate.parameters[name], "value", None)
    is_operand = any(isinstance(node, ast.BinOp | ast.Call) for node in candidate.find_uses(name))
    return type(default) in (int, float) and is_operand and not OPTION_NAME.search(name.lower())
