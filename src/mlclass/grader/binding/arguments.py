"""Assign a role or a constant to each parameter and free variable of a function.

The objective is the complete bindings of least total cost, over the choices for each name. In a
complete binding no two parameters share a role, and every required role is passed, substituted or
assumed.
"""

import bisect
import itertools
from collections.abc import Iterator
from functools import cache
from operator import attrgetter

import numpy as np

from mlclass.grader.binding.choices import Choice, is_course_role, list_choices, match_task_roles
from mlclass.grader.binding.constants import has_unsupported_assumption, list_assumed_values
from mlclass.grader.binding.enumeration import enumerate_by_cost
from mlclass.grader.discovery.candidates import Candidate, find_string_keys
from mlclass.grader.model.hypothesis_costs import GUESSED_VALUE
from mlclass.grader.model.names import (
    is_unambiguous_name,
    match_roles,
)
from mlclass.grader.model.task import Binding, NameMatch, Task

# These bound the search for one function and task.
MAX_BINDING_COUNT = 24
MAX_ASSIGNMENT_COUNT = 1000


def find_bindings(candidate: Candidate, task: Task) -> list[Binding]:
    """Return the cheapest complete bindings of `candidate` to `task`, in ascending order."""
    course_roles = task.main_case.parameter_roles
    required = [name for name, default in candidate.parameters.items() if default is None]
    positional = {}
    if len(required) == len(course_roles):
        positional = dict(zip(required, course_roles, strict=True))
    choices = {
        name: list_choices(candidate, task, name)
        for name in [*candidate.parameters, *candidate.free_variables]
    }
    if task.match_name(candidate.name) is NameMatch.EXACT:
        add_positional_choices(choices, positional, task)
    offered = frozenset(choice.role for options in choices.values() for choice in options)
    if not covers_required_roles(task, offered):
        return []

    def get_sort_key(binding: Binding) -> tuple[int, ...]:
        return binding.cost, len(binding.assumed), not positional.items() <= binding.roles.items()

    bindings: list[Binding] = []
    assignments = enumerate_by_cost(choices.values(), attrgetter("cost"))
    for cost, assignment in itertools.islice(assignments, MAX_ASSIGNMENT_COUNT):
        if len(bindings) == MAX_BINDING_COUNT and cost > bindings[-1].cost:
            break
        named = dict(zip(choices, assignment, strict=True))
        for binding in complete_bindings(candidate, task, named):
            bisect.insort(bindings, binding, key=get_sort_key)
        del bindings[MAX_BINDING_COUNT:]
    return bindings


def add_positional_choices(
    choices: dict[str, list[Choice]], positional: dict[str, str], task: Task
) -> None:
    """Add to `choices` the role that each parameter has by its position, in `positional`."""
    for name, role in positional.items():
        # Exchanging X and theta would cancel a wrong axis.
        is_named = is_unambiguous_name(name) and any(
            match in positional.values() for match in match_task_roles(name, task)
        )
        if not is_named and all(choice.role != role for choice in choices[name]):
            choices[name].append(Choice(GUESSED_VALUE, role))


def complete_bindings(
    candidate: Candidate, task: Task, assignment: dict[str, Choice]
) -> Iterator[Binding]:
    """If `assignment` is complete, yield a binding for each combination of assumed values."""
    roles = {name: choice.role for name, choice in assignment.items() if choice.role}
    passed = [role for name, role in roles.items() if name in candidate.parameters]
    if len(set(passed)) < len(passed):
        return
    if (missing := find_assumed_roles(task, frozenset(roles.values()), frozenset(passed))) is None:
        return
    # A name that indicates an assumed role would get one value, and be graded with another.
    if not find_indicated_roles(task, assignment).isdisjoint(missing):
        return
    constants = {name: choice.constant[0] for name, choice in assignment.items() if choice.constant}
    cost = sum(choice.cost for choice in assignment.values())
    ranked_values = [enumerate(list_assumed_values(candidate, task, role)) for role in missing]
    for combination in itertools.product(*ranked_values):
        assumed = tuple(zip(missing, (value for _, value in combination), strict=True))
        unusual_count = sum(rank > 0 for rank, _ in combination)
        yield Binding(candidate, task, roles, constants, assumed, cost + unusual_count)


def find_indicated_roles(task: Task, assignment: dict[str, Choice]) -> set[str]:
    """Return the likeliest role in `task` of each name to which `assignment` gives a value."""
    names = (name for name, choice in assignment.items() if choice.role or choice.constant)
    return {role for name in names for role in match_task_roles(name, task)[:1]}


def add_substituted_roles(task: Task, bound_roles: frozenset[str]) -> frozenset[str]:
    """Return `bound_roles`, and the roles of `task` that a group among them replaces."""
    substitutes = task.parameters.substitutes
    return bound_roles | {
        role for role in substitutes if any(map(bound_roles.issuperset, substitutes[role]))
    }


def covers_required_roles(task: Task, bound_roles: frozenset[str]) -> bool:
    """Return whether `bound_roles` supply every role that `task` cannot do without."""
    parameters, supplied = task.parameters, add_substituted_roles(task, bound_roles)
    return supplied.union(parameters.optional_roles, parameters.assumed_values).issuperset(
        task.main_case.parameter_roles
    )


@cache
def find_assumed_roles(
    task: Task, bound_roles: frozenset[str], passed_roles: frozenset[str]
) -> list[str] | None:
    """Return the roles of `task` that must be assumed, given `bound_roles`.

    Return None if a required role is missing, or a group such as w and b is bound only in part.
    A global may hold part of what is among `passed_roles`: then it is read in place of that.
    """
    substitutes = task.parameters.substitutes
    groups = [group for role in substitutes for group in substitutes[role]]
    duplicated = {
        member for role in passed_roles for group in substitutes.get(role, ()) for member in group
    }
    complete = filter(bound_roles.issuperset, groups)
    stray = bound_roles.intersection(itertools.chain(*groups)).difference(*complete)
    if stray.difference(task.main_case.parameter_roles, duplicated - passed_roles):
        return None
    if not covers_required_roles(task, bound_roles):
        return None
    supplied = add_substituted_roles(task, bound_roles)
    return [role for role in task.parameters.assumed_values if role not in supplied]


def count_omitted_roles(binding: Binding) -> int:
    """Return how many of the course's arguments `binding` does without."""
    optional = set(binding.task.parameters.optional_roles)
    return len(binding.assumed) + len(optional - binding.bound_roles)


def may_take_learning_rate(binding: Binding) -> bool:
    """Return whether what `binding` passes as lambda is named as a learning rate."""
    names = (name for name, role in binding.roles.items() if role == "lambda_")
    return any(match_roles(name)[:1] == ["alpha"] for name in names)


def is_speculative(binding: Binding) -> bool:
    """Return whether `binding` rests on a value or a role that the learner may not intend."""
    task, node = binding.task, binding.candidate.node
    has_unusual_role = any(
        role in task.parameters.ambiguous_roles
        or not (is_course_role(role, task) or role in match_task_roles(name, task))
        for name, role in binding.roles.items()
    )
    reads_by_key = any(find_string_keys(node, name) for name in binding.parameter_roles)
    # The learner's own function, or an empty list, has cost 0 and is no guess. Recorded data
    # belongs with the other arguments of its call, not with the test case.
    has_guessed_constant = bool(binding.constants and binding.cost) or any(
        np.ndim(value) for value in binding.constants.values() if hasattr(value, "shape")
    )
    return (
        has_unsupported_assumption(binding)
        or has_unusual_role
        or reads_by_key
        or bool(binding.duplicate_globals)
        or has_guessed_constant
    )
