"""Search for the problem size under which a .m function does best."""

from dataclasses import replace
from operator import attrgetter

from mlclass.grader.evaluation.hypotheses import evaluate
from mlclass.grader.evaluation.stubs import is_stub
from mlclass.grader.invocation.octave import OctaveHypothesis, list_unusual_cases
from mlclass.grader.model.hypothesis_costs import LAST_RESORT_COST
from mlclass.grader.model.input_adapters import build_size_adapters
from mlclass.grader.search.outcome import SearchOutcome


def search_fixed_sizes(base: OctaveHypothesis) -> SearchOutcome[OctaveHypothesis]:
    """Evaluate `base`, and then each size that the function may hard-code, until one matches.

    A .m file has the course's signature, so there is no other dimension.
    """
    if not base.may_be_slow:
        prefetch_cases(base)
    evaluations = [evaluate(base)]
    for adapter in build_size_adapters(base.task.parameters.fixed_sizes, base.features):
        best = min(evaluations, key=attrgetter("cost"))
        if best.outputs_match or is_stub(best) or best.has_final_failure:
            break
        if adapter.cost < LAST_RESORT_COST or not best.is_explained:
            evaluations.append(evaluate(replace(base, convention=(adapter,))))
    best, *alternatives = sorted(evaluations, key=attrgetter("cost"))
    return SearchOutcome(best, tuple(alternatives))


def prefetch_cases(hypothesis: OctaveHypothesis) -> None:
    """Run every case that a right function gets in one round trip, for `hypothesis` to reuse."""
    task, cases = hypothesis.task, hypothesis.get_cases()
    edge_cases = [edge_case.transform(cases[-1]) for edge_case in task.behaviour.edge_cases]
    hypothesis.run_cases([*cases, *edge_cases, *(case for _, case in list_unusual_cases(task))])
