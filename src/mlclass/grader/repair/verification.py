"""The conventions under which a patch is tried, and what counts as passing."""

from dataclasses import replace
from typing import Any

import numpy as np

from mlclass.grader.evaluation.hypotheses import Evaluation, evaluate
from mlclass.grader.invocation.observation import Hypothesis
from mlclass.grader.results import ALL_OUTPUTS
from mlclass.grader.search.outcome import SearchOutcome

MAX_CONVENTION_COUNT = 12
MAX_EXPLAINED_CONVENTION_COUNT = 3  # if a known mistake already indicates the convention
# The search sees only seed 0. Labels take more cases, since they are often right by chance.
SEED_COUNT, LABEL_SEED_COUNT = 2, 8


def select_baselines[H: Hypothesis](outcome: SearchOutcome[H]) -> list[Evaluation[H]]:
    """Return the evaluations in `outcome` under whose hypotheses a patch is tried, in order."""
    best = outcome.best
    is_constrained = best.hypothesis.features.requires_course_signature
    if best.hypothesis.has_defect or is_constrained:  # a patch must pass without those adapters
        convention = tuple(
            adapter
            for adapter in best.hypothesis.convention
            if not (adapter.defect or (is_constrained and adapter.name))
        )
        return [replace(best, hypothesis=replace(best.hypothesis, convention=convention))]
    by_result: dict[object, Evaluation[H]] = {}
    equivalent = []  # they may diverge once an edit reads an argument that is now unused
    for evaluation in [best, *outcome.alternatives]:
        hypothesis = evaluation.hypothesis
        is_weaker = evaluation.evidence_count < best.evidence_count or (
            hypothesis.is_contradicted and not best.hypothesis.is_contradicted
        )
        if hypothesis.has_defect or is_weaker:
            continue
        key = evaluation if evaluation.failure else str(evaluation.last_values)
        if by_result.setdefault(key, evaluation) is not evaluation:
            equivalent.append(evaluation)
    distinct = list(by_result.values())
    count = MAX_EXPLAINED_CONVENTION_COUNT if best.is_explained else MAX_CONVENTION_COUNT
    return [*distinct[:2], *equivalent[:2], *distinct[2:]][:count]


def find_passed(patched: Evaluation[Any], baseline: Evaluation[Any]) -> frozenset[str]:
    """Return the right outputs of `patched`.

    ALL_OUTPUTS is added if it has every output of `baseline`, and no further value, defect or
    outdated use.
    """
    right = frozenset(match.name for match in patched.matches if match.is_right)
    output_count, value_count = len(patched.task.spec.outputs), len(patched.last_values)
    if baseline.matches:
        has_outputs = right >= {match.name for match in baseline.matches}
        has_outputs &= value_count <= max(len(baseline.last_values), output_count)
    else:  # otherwise a wrong value could pass for one that is no output
        has_outputs = len(right) >= min(value_count, len(patched.task.output_names))
    passes = (
        patched.outputs_match
        and has_outputs
        and not patched.defects
        and len(patched.observation.outdated_uses) <= len(baseline.observation.outdated_uses)
    )
    return right | {ALL_OUTPUTS} if passes else right


def verify_patch(patched: Hypothesis, baseline: Evaluation[Any]) -> bool:
    """Return whether `patched` passes the cases of `baseline`, and then fresh ones."""
    expected = patched.get_cases()[-1].expected.values()
    has_labels = any(array.ndim and np.all(array == np.round(array)) for array in expected)
    return all(
        ALL_OUTPUTS in find_passed(evaluate(patched, seed=seed, diagnose=False), baseline)
        for seed in range(LABEL_SEED_COUNT if has_labels else SEED_COUNT)
    )
