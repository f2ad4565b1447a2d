"""Build the result for a Python function."""

import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from mlclass._core.comparison.diagnostic import Diagnostic
from mlclass._core.comparison.location import SourceLocation
from mlclass._core.comparison.verdict import Verdict
from mlclass._core.execution.loader import Project
from mlclass._core.execution.recorded_calls import get_shape
from mlclass.grader.binding.constants import is_set_in_training
from mlclass.grader.classification.delegation import find_delegate
from mlclass.grader.classification.verdicts import build_identity, classify_evaluation, deduplicate
from mlclass.grader.discovery.candidates import Candidate
from mlclass.grader.invocation.observation import Failure
from mlclass.grader.model.task import NameMatch, Task
from mlclass.grader.results import (
    ARGUMENT_MODIFIED,
    ASSUMED_NUMBERING,
    OLD_LIBRARY,
    ConventionCode,
    Explanation,
    FailureKind,
    Result,
    make_diagnostic,
)
from mlclass.grader.search.conventions import PythonOutcome
from mlclass.grader.search.convergence import PythonEvaluation
from mlclass.grader.tasks import TASKS

ATTRIBUTE_OR_CONSTANT = re.compile(r"self\.|[A-Z_]{3,}$")
OTHER_NUMBERINGS = (
    ConventionCode.ZERO_BASED_LABELS,
    ConventionCode.ZERO_BASED_INDICES,
    ConventionCode.LABEL_K_FIRST,
)


def build_unidentified_result(candidate: Candidate) -> Result:
    """Return a result that holds only the name and the location of `candidate`."""
    cell, line = candidate.module.source.locate(candidate.line)
    return Result(candidate.qualified_name, SourceLocation(candidate.module.path, line, cell))


def build_identified_result(candidate: Candidate, task: Task) -> Result:
    """Return a result, without a verdict, that identifies `candidate` as `task`."""
    module, exercises = candidate.module, candidate.exercises
    identity = build_identity(task, task.select_key(candidate.name, module.path, exercises))
    is_tentative = task.match_name(candidate.name) is not NameMatch.EXACT
    is_foreign = bool(exercises) and identity.exercise not in exercises
    identity = replace(
        identity,
        is_tentative=is_tentative,
        is_nested=module is not module.project.load_module(module.path),
        is_borrowed=is_foreign and (is_tentative or task.recognition.has_generic_name),
    )
    return replace(build_unidentified_result(candidate), identity=identity)


def classify_syntax_error(candidate: Candidate, message: str) -> Result:
    """Return the result for `candidate`, which does not parse. Only its name can identify it."""
    result, verdict = build_unidentified_result(candidate), Verdict.UNIDENTIFIED
    if tasks := [task for task in TASKS if task.match_name(candidate.name) is NameMatch.EXACT]:
        task = max(tasks, key=lambda task: bool(task.exercises & candidate.exercises))
        result, verdict = build_identified_result(candidate, task), Verdict.ERROR
    location = locate_line(candidate.module.project, candidate.module.path, candidate.line)
    result = result.with_verdict(verdict, make_diagnostic("syntax-error", message=message))
    return result.with_explanation(location=location).with_failure(FailureKind.SYNTAX)


def classify_outcome(candidate: Candidate, outcome: PythonOutcome) -> Result:
    """Return the result for `candidate`, which `outcome` identifies."""
    evaluation, hypothesis = outcome.best, outcome.best.hypothesis
    if not outcome.is_suspected:
        return classify_ungraded(candidate, evaluation)
    result = classify_evaluation(build_identified_result(candidate, evaluation.task), evaluation)
    identity = result.identity
    # The gradient of exercise 1's descent passes for exercise 5's at lambda 0.
    may_be_earlier = min(candidate.exercises, default=identity.exercise) < identity.exercise
    is_earlier_version = identity.is_tentative and bool(hypothesis.assumed) and may_be_earlier
    index_base = evaluation.task.behaviour.find_recorded_index_base(hypothesis.binding)
    result = replace(
        result,
        identity=replace(
            identity,
            needs_patch=not outcome.is_confirmed,
            is_borrowed=identity.is_borrowed or is_earlier_version,
        ),
        calling=replace(
            result.calling,
            roles=frozendict(hypothesis.binding.parameter_roles),
            is_recorded=bool(candidate.recorded_calls) and not hypothesis.is_contradicted,
            index_base=index_base,
            is_index_base_recorded=bool(index_base),
        ),
    )
    if result.verdict is Verdict.ERROR and evaluation.failure:
        return locate_failure(result, candidate, evaluation.failure)
    if not result.measurements.outputs:
        return result
    result = add_outdated_uses(add_calling_notes(result, evaluation), evaluation)
    lambda_names = (name for name, role in hypothesis.binding.roles.items() if role == "lambda_")
    if any(is_set_in_training(candidate, name) for name in lambda_names):
        result = result.with_explanation(exemption=None)  # so it is no interim version
    if ARGUMENT_MODIFIED in result.explanation.mistakes:
        local_mistakes = (*result.explanation.local_mistakes, ARGUMENT_MODIFIED)
        result = result.with_explanation(local_mistakes=local_mistakes)
    if result.measurements.passed and identity.requirements:
        delegate = find_delegate(hypothesis, identity.key)
        result = replace(result, measurements=replace(result.measurements, delegate=delegate))
    return result


def classify_ungraded(candidate: Candidate, evaluation: PythonEvaluation) -> Result:
    """Return `candidate` as unidentified, with the unattributed failure in `evaluation`."""
    assert evaluation.failure
    result = build_unidentified_result(candidate)
    result = result.with_verdict(Verdict.UNIDENTIFIED, evaluation.failure.cause)
    return locate_failure(result, candidate, evaluation.failure)


def locate_failure(result: Result, candidate: Candidate, failure: Failure) -> Result:
    """Return `result` with the line of `failure`, if that is in the learner's code."""
    if not failure.file:
        return result
    is_unconditional = failure.kind in (FailureKind.UNDEFINED_NAME, FailureKind.UNCONDITIONAL)
    is_local = is_unconditional and contains_line(candidate, failure.file, failure.line)
    return result.with_explanation(
        location=locate_line(candidate.module.project, failure.file, failure.line),
        local_mistakes=("raises",) if is_local else (),
    )


def add_calling_notes(result: Result, evaluation: PythonEvaluation) -> Result:
    """Return `result` with notes on how the function of `evaluation` had to be called."""
    hypothesis, task, notes = evaluation.hypothesis, evaluation.task, []
    binding, conventions = hypothesis.binding, result.calling.conventions
    if names := [
        name for name in binding.free_variable_roles if not ATTRIBUTE_OR_CONSTANT.match(name)
    ]:
        notes.append(make_diagnostic("uses-globals", names=tuple(names)))
    for role, value in binding.assumed:
        may_omit = role in task.sampling.keywords or hypothesis.features.is_lab
        if not may_omit or value != task.parameters.assumed_values[role][0]:
            notes.append(make_diagnostic("assumed-value", role=role, value=str(value)))
    modified = tuple(sorted(evaluation.observation.modified_parameters))
    if modified and not task.behaviour.must_be_pure:
        notes.append(make_diagnostic("modifies-argument", names=modified))
    if hypothesis.iteration_multiplier > 1 and evaluation.outputs_match:
        conventions = (*conventions, ConventionCode.UNCONVERGED)
        notes.append(make_diagnostic("unconverged", multiplier=hypothesis.iteration_multiplier))
    notes += diagnose_convention(evaluation)
    index_base = result.calling.index_base or task.behaviour.get_index_base(binding, conventions)
    calling = replace(result.calling, conventions=conventions, index_base=index_base)
    return replace(result, calling=calling).with_notes(*notes)


def diagnose_convention(evaluation: PythonEvaluation) -> Iterator[Diagnostic]:
    """Yield a note if the learner's calls contradict the convention, or none supports it."""
    hypothesis = evaluation.hypothesis
    candidate = hypothesis.binding.candidate
    if hypothesis.is_contradicted and evaluation.outputs_match:
        passed = candidate.recorded_calls[0].variables
        forms = (
            make_diagnostic(
                "argument-form", name=name, type_name=type(value).__name__, shape=value.shape
            )
            for name, value in passed.items()
            if name in hypothesis.binding.roles and get_shape(value)
        )
        if arguments := tuple(forms):
            yield make_diagnostic("contradicted-call", arguments=arguments)
    names = tuple(name for name in evaluation.convention_names if name in OTHER_NUMBERINGS)
    if names and not (candidate.recorded_calls or candidate.call_sites):
        yield make_diagnostic(ASSUMED_NUMBERING, names=names)


def add_outdated_uses(result: Result, evaluation: PythonEvaluation) -> Result:
    """Return `result` with the calls in `evaluation` that only an older library accepts."""
    uses, candidate = evaluation.observation.outdated_uses, evaluation.hypothesis.binding.candidate
    if not uses:
        return result
    advice = deduplicate(use.advice for use in uses)
    if result.verdict is not Verdict.RIGHT:
        return result.with_details(make_diagnostic("also-old-library", advice=advice))
    lines = dict.fromkeys((Path(use.file), use.line) for use in uses)
    first, *others = (locate_line(candidate.module.project, *line) for line in lines)
    explanation = Explanation(
        causes=(make_diagnostic("old-library", advice=advice),),
        details=tuple(Diagnostic("also-at", location) for location in others),
        location=first,
        mistakes=(OLD_LIBRARY,),
    )
    return replace(result, verdict=Verdict.OUTDATED, explanation=explanation)


def contains_line(candidate: Candidate, file: Path, line: int) -> bool:
    """Return whether `line` of `file` is in the definition of `candidate`."""
    node = candidate.node
    return file == candidate.module.path and node.lineno <= line <= (node.end_lineno or 0)


def locate_line(project: Project, file: Path, line: int) -> SourceLocation:
    """Return the location of `line`, which counts through all cells of `file` in `project`."""
    source = project.modules[file].source
    cell, line_in_cell = source.locate(line)
    return SourceLocation(file, line_in_cell, cell, "".join(source.lines[line - 1 : line]).rstrip())
