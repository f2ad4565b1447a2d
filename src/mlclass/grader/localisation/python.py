"""Locate the fault of a failing Python function, inside the worker process."""

import ast
from collections.abc import Collection
from dataclasses import replace
from functools import cache, partial
from pathlib import Path

from mlclass._core.execution.limits import Limits
from mlclass._core.source.python_statements import build_python_table
from mlclass._core.source.statements import StatementTable
from mlclass.grader.classification.python import classify_outcome
from mlclass.grader.discovery.candidates import Candidate
from mlclass.grader.invocation.python import PythonHypothesis
from mlclass.grader.localisation.analysis import FunctionAnalysis, Localisation, Tracer
from mlclass.grader.localisation.faults import add_faults, build_scope
from mlclass.grader.localisation.habits import add_habit
from mlclass.grader.localisation.reference import is_slow
from mlclass.grader.localisation.tracing import trace_call
from mlclass.grader.repair.patches import add_patch
from mlclass.grader.repair.python import PythonPatchRunner, find_source_unit, identify_unparsed
from mlclass.grader.repair.search import PatchSearch
from mlclass.grader.results import Result
from mlclass.grader.search.conventions import PythonOutcome
from mlclass.grader.search.outcome import SearchOutcome

MAX_RIVAL_COUNT = 4  # bounds the further conventions under which a function is traced
# CPU seconds. They only stop a call that an edit has made infinite: most take a millisecond.
CALL_TIMEOUT, SLOW_CALL_TIMEOUT = 0.5, 3.0


def locate_python_fault(
    result: Result,
    candidate: Candidate,
    outcome: PythonOutcome | None,
    right_nodes: Collection[ast.AST],
    limits: Limits,
) -> Result:
    """Return the failing `result` of `candidate`, with its faulty line and any verified patch.

    `outcome` is None if it does not parse. A callee is suspected unless it is in `right_nodes`.
    """
    if outcome and outcome.best.has_final_failure:  # its location is already that of its loop
        return result
    limits.timeout = SLOW_CALL_TIMEOUT
    result, unit = add_habit(result), find_source_unit(candidate.module, candidate.node)
    if not (evaluated := outcome or identify_unparsed(candidate, unit, limits)):
        return result
    runner = PythonPatchRunner(evaluated, unit, right_nodes, is_slow(evaluated.best.task))
    localisation = Localisation()
    if outcome:
        analysis = select_convention(candidate.name, runner)
        if result.is_correct:  # by itself, but it numbers the labels unlike its counterpart
            return add_faults(result, list(filter(None, [analysis.locate_first_output()])), runner)
        localisation = analysis.locate_faults()
    if isinstance(candidate.node, ast.Lambda) and not result.explanation.location:
        result = result.with_explanation(location=runner.locate_line((0, 1)))  # it has no other
    if not evaluated.best.task.behaviour.trains:
        limits.timeout = CALL_TIMEOUT
    scope = build_scope(localisation, runner, result.explanation.mistakes)
    if patch := PatchSearch(runner, scope, evaluated.is_confirmed).run():
        baseline = runner.baselines[patch.convention]
        if baseline.task is not evaluated.best.task:
            reclassified = classify_outcome(candidate, SearchOutcome(baseline, is_confirmed=False))
            result = replace(reclassified, callee_ids=result.callee_ids)
            localisation = Localisation()
        result = add_patch(result, runner, runner.shorten_patch(patch, limits))
    return add_faults(result, localisation.faults, runner)


def select_convention(name: str, runner: PythonPatchRunner) -> FunctionAnalysis:
    """Return the analysis of the function `name`, and make its convention the first of `runner`.

    Wrong outputs may fit several conventions equally. The learner's is then the one under which
    the intermediate values agree best with the reference's.
    """
    first = runner.baselines[0]
    rivals = [
        baseline
        for baseline in runner.baselines[1:]
        if baseline.task is first.task and bool(baseline.failure) == bool(first.failure)
        if not first.has_evidence
    ]
    analyses = {
        baseline: FunctionAnalysis(
            name, runner, baseline.hypothesis, build_tracer(baseline.hypothesis)
        )
        for baseline in [first, *rivals[:MAX_RIVAL_COUNT]]
    }
    if rivals:
        first = min(analyses, key=lambda baseline: analyses[baseline].measure_disagreement())
    runner.baselines.sort(key=lambda baseline: baseline is not first)
    return analyses[first]


def build_tracer(hypothesis: PythonHypothesis) -> Tracer:
    """Return a function that traces a call under `hypothesis`, with the learner's callees."""
    reachable = hypothesis.binding.candidate.reachable

    @cache
    def get_statements(file: Path) -> StatementTable | None:
        # A table of the whole file would cost more than the trace.
        in_file = (node for node in reachable if reachable[node].path == file)
        nodes = [node for node in in_file if isinstance(node, ast.FunctionDef)]
        if not nodes:
            return None
        return build_python_table(
            replace(reachable[nodes[0]].source, statements=[*nodes], unparsed=())
        )

    return lambda case: trace_call(partial(hypothesis.observe, [case]), get_statements)
