"""Best-first search for the calling convention under which a Python function does best.

The objective is the evaluation of least `Evaluation.cost`. Hypotheses are tried in ascending order
of their own cost, which is a lower bound on that, so the first clean one ends the search. Each is
evaluated on one case, and the best on all.

The budget counts calls, weighted by the iterations that they run (`Observation.work`). It never
depends on a clock or on another function, so the outcome is the same on every machine.
"""

import heapq
from collections.abc import Iterator, Sequence
from dataclasses import replace
from operator import attrgetter, itemgetter

from mlclass.grader.binding.dimensions import list_dimensions
from mlclass.grader.binding.enumeration import enumerate_by_cost
from mlclass.grader.discovery.candidates import Candidate
from mlclass.grader.evaluation.hypotheses import evaluate
from mlclass.grader.evaluation.stubs import is_stub
from mlclass.grader.invocation.python import CallGuard, PythonHypothesis
from mlclass.grader.model import hypothesis_costs
from mlclass.grader.model.input_adapters import InputAdapter
from mlclass.grader.model.task import Binding
from mlclass.grader.results import FailureKind
from mlclass.grader.search.convergence import (
    PythonEvaluation,
    evaluate_remaining_cases,
    extend_iterations,
    may_converge,
)
from mlclass.grader.search.fitting import refit_hypothesis
from mlclass.grader.search.outcome import SearchOutcome

type PythonOutcome = SearchOutcome[PythonHypothesis]

MAX_COMMON_COST = 4  # a search that stops before it has tried all of these is truncated
MAX_BRIEF_SIZE = 200  # bounds each dimension of a test case, in a search that is not thorough

# These bound the work for one function and task. A unit takes about a millisecond.
THOROUGH_BUDGET = 500
BRIEF_BUDGET = 40  # if only the code suggests the task, or a common convention explains all
SLOW_FACTOR = 6  # for a task that trains, or until a thorough search has tried this many
MIN_HYPOTHESIS_COUNT = 30
CONVERGENCE_BUDGET = 4000  # for the runs with more iterations


class ConventionSearch:
    """One search over `bindings`, which are in ascending order of cost.

    Unless `is_thorough`, only the common conventions are tried, and briefly.
    """

    def __init__(self, bindings: Sequence[Binding], guard: CallGuard, is_thorough: bool) -> None:
        self.bindings, self.guard, self.is_thorough = bindings, guard, is_thorough
        self.outcomes: list[PythonOutcome] = []
        self.leader: PythonOutcome | None = None
        self.work = self.convergence_work = 0.0

    def run(self) -> PythonOutcome:
        """Return the outcome of least cost among those that the budget allows."""
        is_truncated = False
        streams = map(self.generate_hypotheses, self.bindings)
        for order, hypothesis in heapq.merge(*streams, key=itemgetter(0)):
            best = self.leader and self.leader.best
            if best and self.is_finished(best, order):
                is_truncated = order <= MAX_COMMON_COST and not best.is_explained
                break
            if hypothesis and not (best and hypothesis.cost >= best.cost):
                outcome = self.try_hypothesis(hypothesis)
                if outcome.best.has_final_failure:
                    return self.select_at_limit(outcome)
                self.outcomes.append(outcome)
                if not best or outcome.best.cost < best.cost:
                    self.leader = outcome
                    if is_unavoidable(outcome.best):
                        break
        return replace(self.complete_outcome(), is_truncated=is_truncated)

    def is_finished(self, best: PythonEvaluation, order: int) -> bool:
        """Return whether to stop with `best`, before the hypotheses from `order` on."""
        max_order = hypothesis_costs.MAX_CONVENTION if self.is_thorough else MAX_COMMON_COST
        if order >= best.cost or order > max_order:
            return True
        is_settled = best.is_explained and order > MAX_COMMON_COST
        is_brief = is_settled or not self.is_thorough or is_stub(best)
        budget = BRIEF_BUDGET if is_brief else THOROUGH_BUDGET
        is_slow = not is_brief and len(self.outcomes) < MIN_HYPOTHESIS_COUNT
        return self.work >= budget * (SLOW_FACTOR if is_slow or best.task.behaviour.trains else 1)

    def try_hypothesis(self, hypothesis: PythonHypothesis) -> PythonOutcome:
        """Evaluate `hypothesis`: with more iterations if it may converge, on all cases if right."""
        evaluation, is_unconverged = evaluate(hypothesis, quick=True), False
        self.work += evaluation.observation.work
        if refitted := refit_hypothesis(evaluation):
            other = evaluate(refitted, quick=True)
            self.work += other.observation.work
            evaluation = other if other.has_evidence else evaluation
        best = self.leader and self.leader.best
        is_outdone = best and may_converge(best) and best.relative_error < evaluation.relative_error
        if may_converge(evaluation) and not is_outdone:
            budget = CONVERGENCE_BUDGET - self.convergence_work
            evaluation, is_unconverged, work = extend_iterations(evaluation, budget)
            self.convergence_work += work
        if evaluation.outputs_match:
            evaluation = evaluate_remaining_cases(evaluation)
        return SearchOutcome(evaluation, is_unconverged=is_unconverged)

    def select_at_limit(self, stopped: PythonOutcome) -> PythonOutcome:
        """Return the outcome of a search that ends at `stopped`, whose call exceeded a limit.

        If a likelier convention gave outputs of the expected shapes, this one is to blame.
        """
        matches = self.leader.best.matches if self.leader else ()
        if not any(match.has_expected_shape for match in matches):
            return stopped
        outcome = self.complete_outcome()
        return replace(outcome, is_truncated=not outcome.best.is_explained)

    def complete_outcome(self) -> PythonOutcome:
        """Return the leader, evaluated on all cases, with the others as its alternatives.

        A leader without evidence may have run by chance: if it raises now, the runner-up may win.
        """
        ranked = sorted(self.outcomes, key=attrgetter("best.cost"))
        leader, best = ranked[0], evaluate_remaining_cases(ranked[0].best)
        if best.failure and not leader.best.has_evidence and ranked[1:]:
            runner_up = evaluate_remaining_cases(ranked[1].best)
            if runner_up.cost < best.cost:
                leader, best = ranked[1], runner_up
        others = tuple(outcome.best for outcome in ranked if outcome is not leader)
        return replace(leader, best=best, alternatives=others)

    def generate_hypotheses(
        self, binding: Binding
    ) -> Iterator[tuple[int, PythonHypothesis | None]]:
        """Yield `(order, hypothesis)` for each convention of `binding`, in ascending order.

        The first has no hypothesis, so that a binding costs nothing until the search reaches it.
        """
        binding_cost = binding.cost - self.bindings[0].cost
        yield binding_cost, None
        base = PythonHypothesis(
            task=binding.task,
            features=binding.candidate.features,
            assumed=binding.assumed,
            binding_cost=binding_cost,
            binding=binding,
            guard=self.guard,
        )
        dimensions = list_dimensions(binding, base.convert_main_case)
        if not self.is_thorough:  # a helper, such as a gradient check, could take minutes
            dimensions = [list(filter(has_small_size, adapters)) for adapters in dimensions]
        for order, convention in enumerate_by_cost(dimensions, get_order):
            yield binding_cost + order, replace(base, convention=convention)


def is_unavoidable(evaluation: PythonEvaluation) -> bool:
    """Return whether `evaluation` fails for lack of code that no binding can supply."""
    if not (failure := evaluation.failure):
        return False
    if failure.kind is FailureKind.UNDEFINED_NAME:
        return not is_script_data(evaluation.hypothesis.binding.candidate, failure.undefined_name)
    return failure.kind in (FailureKind.MISSING_LIBRARY, FailureKind.SYNTAX)


def is_script_data(candidate: Candidate, name: str) -> bool:
    """Return whether `name` is a variable that running the scripts of `candidate` would set."""
    modules = candidate.reachable.values()
    return name in candidate.free_variables or any(name in module.variables for module in modules)


def has_small_size(adapter: InputAdapter) -> bool:
    return all(size <= MAX_BRIEF_SIZE for _, size in adapter.settings)


def get_order(adapter: InputAdapter) -> int:
    """Return the cost by which `adapter` is ordered. A last resort is tried like any rare one."""
    return (
        hypothesis_costs.RARE_ADAPTER
        if adapter.cost >= hypothesis_costs.LAST_RESORT_COST
        else adapter.cost
    )
