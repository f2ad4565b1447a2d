"""Rank the tasks that a Python function may implement, without running it."""

import heapq
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher
from functools import cached_property
from operator import attrgetter

from mlclass.grader.binding.arguments import count_omitted_roles, find_bindings
from mlclass.grader.binding.bundles import unbundle_candidate
from mlclass.grader.binding.choices import match_task_roles
from mlclass.grader.binding.constants import is_needed
from mlclass.grader.discovery.candidates import Candidate
from mlclass.grader.model import hypothesis_costs
from mlclass.grader.model.names import (
    VARIANT_NAME,
    is_unambiguous_name,
    is_utility_name,
    normalise_name,
)
from mlclass.grader.model.task import Binding, NameMatch, Task

# These bound a binding for a function whose name does not suggest the task.
MAX_UNNAMED_OMITTED_ROLES = 1
MAX_UNNAMED_BINDING_COST = 4
FRAMEWORK_OPERATIONS = r"(tensorflow|keras)(\..*)?"  # only NumPy code is graded
NAME_COSTS = frozendict(
    {
        NameMatch.EXACT: 0,
        NameMatch.FAMILY: hypothesis_costs.FAMILY_NAME,
        NameMatch.NONE: hypothesis_costs.UNRELATED_NAME,
    }
)


@dataclass(frozen=True)
class TaskHypothesis:
    """The static evidence that `candidate` implements `task`."""

    candidate: Candidate
    task: Task
    name_match: NameMatch
    operations_match: bool
    exercise_matches: bool  # or its exercise is unknown

    @cached_property
    def identity_cost(self) -> int:
        """The cost of its name, its operations and its exercise."""
        cost = NAME_COSTS[self.name_match]
        if not self.exercise_matches:
            cost += hypothesis_costs.OTHER_EXERCISE
        if self.operations_match:
            return cost
        # Where the exercise has similar tasks too, an excluded operation points to one of those.
        exercises, features = self.candidate.exercises, self.candidate.features
        is_ambiguous = not exercises or not exercises <= self.task.exercises
        if is_ambiguous and features.has_operation(self.task.recognition.excluded_operations):
            cost += hypothesis_costs.OTHER_OPERATIONS
        return cost + hypothesis_costs.OTHER_OPERATIONS

    @cached_property
    def cost(self) -> int:
        """The cost up to its cheapest binding. It is less if the task uses every variable."""
        candidate, binding = self.candidate, self.bindings[0]
        cost = self.identity_cost + binding.cost
        cost += hypothesis_costs.ASSUMED_ROLE * len(binding.assumed)
        used = [name for name in candidate.parameters if is_needed(candidate, name)]
        used += candidate.free_variables
        if all(match_task_roles(name, self.task) for name in filter(is_unambiguous_name, used)):
            return cost
        return cost + hypothesis_costs.VARIABLE_WITHOUT_ROLE

    @cached_property
    def bindings(self) -> list[Binding]:
        """Those whose guesses the static evidence justifies, in ascending order of cost."""
        forms = filter(None, [self.candidate, unbundle_candidate(self.candidate)])
        bindings = (binding for form in forms for binding in find_bindings(form, self.task))
        return sorted(filter(self.is_admissible, bindings), key=attrgetter("cost"))

    def is_admissible(self, binding: Binding) -> bool:
        # With free choices, a part of some other function might pass.
        is_foreign = self.name_match is not NameMatch.EXACT and not self.exercise_matches
        if is_foreign and (binding.assumed or binding.cost):
            return False
        if not self.name_match and (
            count_omitted_roles(binding) > MAX_UNNAMED_OMITTED_ROLES
            or binding.cost > MAX_UNNAMED_BINDING_COST
        ):
            return False
        is_suggested = self.task.match_name(self.candidate.name) or self.candidate.owner
        may_be_main = not is_suggested and self.task.parameter_names
        return not may_be_main or bool(binding.parameter_roles)

    @property
    def is_named(self) -> bool:
        """Whether it has the course's name, and its operations or its exercise confirm that."""
        is_exact = self.name_match is NameMatch.EXACT
        return is_exact and self.identity_cost <= hypothesis_costs.OTHER_OPERATIONS

    @property
    def is_variant(self) -> bool:
        """Whether its name suggests a part or a variant of the course function."""
        words = VARIANT_NAME.findall(normalise_name(self.candidate.name))
        is_foreign = any(not re.search(self.task.recognition.family, word) for word in words)
        return self.name_match is not NameMatch.EXACT and is_foreign

    @property
    def is_likely(self) -> bool:
        """Whether its name, and either its operations or its exercise, suggest the task."""
        has_support = self.operations_match or self.exercise_matches
        return bool(self.name_match) and not self.is_variant and has_support


def rank_tasks(candidate: Candidate, tasks: Sequence[Task]) -> list[TaskHypothesis]:
    """Return a hypothesis for each of `tasks` that `candidate` may implement, by identity cost."""
    hypotheses = filter(None, (propose_task(candidate, task) for task in tasks))
    return sorted(hypotheses, key=attrgetter("identity_cost"))


def generate_bound_tasks(priors: Sequence[TaskHypothesis]) -> Iterator[TaskHypothesis]:
    """Yield those of the ranked `priors` that have a binding, in ascending order of cost.

    Bindings are found only as they are needed, so a right function pays for few tasks.
    """
    heap: list[tuple[tuple[float, ...], int]] = []
    for index, prior in enumerate(priors):
        while heap and heap[0][0][0] < prior.identity_cost:
            yield priors[heapq.heappop(heap)[1]]
        if prior.bindings:
            heapq.heappush(heap, (get_sort_key(prior), index))
    yield from (priors[index] for _, index in sorted(heap))


def find_likely_prior(priors: Sequence[TaskHypothesis]) -> TaskHypothesis | None:
    """Return the cheapest of the ranked `priors` that has a binding, if it is likely."""
    prior = next(generate_bound_tasks(priors), None)
    return prior if prior and prior.is_likely else None


def get_sort_key(prior: TaskHypothesis) -> tuple[float, ...]:
    """Return the cost of `prior`. Ties go to the name, and then to the task with more arguments."""
    names = normalise_name(prior.candidate.name), normalise_name(prior.task.spec.name)
    role_count = sum(map(bool, map(prior.candidate.find_uses, prior.bindings[0].roles)))
    return prior.cost, -prior.name_match, -role_count, -SequenceMatcher(None, *names).ratio()


def propose_task(candidate: Candidate, task: Task) -> TaskHypothesis | None:
    """Return the hypothesis that `candidate` implements `task`, or None if it is implausible."""
    features, recognition = candidate.features, task.recognition
    name_match = match_candidate_name(candidate, task)
    if name_match is None or features.has_operation(FRAMEWORK_OPERATIONS):
        return None
    operations_match = features.has_operation(
        recognition.required_operations
    ) and not features.has_operation(recognition.excluded_operations)
    if not name_match:
        has_output = candidate.returns_value or candidate.owner or task.match_name(candidate.name)
        if not (has_output and operations_match):
            return None
        if features.has_operation(recognition.extension_operations):
            return None
    exercise_matches = not candidate.exercises or bool(task.exercises & candidate.exercises)
    if features.is_lab and not exercise_matches:
        return None  # a logistic gradient without its activation is no linear one
    if features.is_blank_template or not (features.has_computation or features.calls_learner_code):
        operations_match = exercise_matches  # a stub's operations show nothing
    return TaskHypothesis(candidate, task, name_match, operations_match, exercise_matches)


def match_candidate_name(candidate: Candidate, task: Task) -> NameMatch | None:
    """Return how strongly the name of `candidate` indicates `task`, or None if it excludes it."""
    name_match = task.match_name(candidate.name)
    if not is_utility_name(candidate.name) or task.find_named_key(candidate.name):
        return name_match
    can_be_graded = candidate.returns_value or task.recognition.is_identified_by_mistake
    return NameMatch.NONE if name_match and can_be_graded else None
