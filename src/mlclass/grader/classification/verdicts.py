"""Classify an evaluation as a verdict with its explanation. Python and Octave share this."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from mlclass._core.comparison.diagnostic import Diagnostic
from mlclass._core.comparison.verdict import Verdict
from mlclass._course.registry import SPECS_BY_KEY
from mlclass.grader.classification.mismatches import (
    build_counterexample,
    diagnose_difference,
    diagnose_output,
    diagnose_status,
    to_json_value,
)
from mlclass.grader.evaluation.hypotheses import Evaluation, find_failed_edge_cases
from mlclass.grader.evaluation.outputs import OutputMatch
from mlclass.grader.evaluation.stubs import is_stub
from mlclass.grader.model.input_adapters import Defect
from mlclass.grader.model.messages import define_message
from mlclass.grader.model.task import DEFAULT_RTOL, Task
from mlclass.grader.results import (
    ALL_OUTPUTS,
    AT_ZERO,
    Calling,
    Exemption,
    Explanation,
    Identity,
    Measurements,
    Result,
    make_diagnostic,
)

MAX_ROUNDING_ERROR = 1e-8  # a larger relative error is not due to float64 rounding


def build_identity(task: Task, key: str) -> Identity:
    """Return the identity of the course function `key` of `task`, with its graded parts."""
    spec = SPECS_BY_KEY[key]
    requirements = {part: task.requirements.get(part, (ALL_OUTPUTS,)) for part in spec.points}
    return Identity(spec.exercise, spec.name, requirements=frozendict(requirements))


def classify_evaluation(result: Result, evaluation: Evaluation[Any]) -> Result:
    """Return the identified `result`, with the verdict and explanation for `evaluation`."""
    is_size_specific = bool(evaluation.hypothesis.size_settings)
    calling = Calling(evaluation.convention_names, is_size_specific=is_size_specific)
    result = replace(result, calling=calling)
    if is_stub(evaluation):
        return result.with_verdict(Verdict.NOT_ATTEMPTED)
    if failure := evaluation.failure:
        result = result.with_verdict(Verdict.ERROR, failure.cause).with_failure(failure.kind)
        return result.with_explanation(hints=(failure.hint,) if failure.hint else ())
    if not evaluation.has_required_output:
        task = evaluation.task
        names = tuple(name for name in task.spec.outputs if name != "~")
        cause = make_diagnostic(
            "no-output", function=result.name, name=task.output_names[0], names=names
        )
        result = result.with_verdict(Verdict.WRONG, cause)
        return result.with_explanation(hints=(make_diagnostic("hint-return", names=names),))
    result = classify_outputs(result, evaluation)
    for defect in evaluation.defects:
        result = add_defect(result, defect)
    if result.verdict is Verdict.RIGHT:
        return result.with_notes(*find_failed_edge_cases(evaluation))
    return result


def classify_outputs(result: Result, evaluation: Evaluation[Any]) -> Result:
    """Return `result` with the verdict for the outputs in `evaluation`, ignoring any defect."""
    task, measurements = evaluation.task, measure_outputs(evaluation)
    notes = [adapter.note for adapter in evaluation.hypothesis.convention]
    notes += [match.adapter.note for match in evaluation.matches]
    result = replace(result, measurements=measurements, notes=deduplicate(filter(None, notes)))
    if not evaluation.outputs_match:
        explanation = explain_mismatch(result, task, evaluation.matches)
        return replace(result, verdict=Verdict.WRONG, explanation=explanation)
    error = max(measurements.relative_errors)
    is_closed_form = not task.behaviour.trains and task.outputs.rtol == DEFAULT_RTOL
    if is_closed_form and error > MAX_ROUNDING_ERROR:
        result = result.with_notes(make_diagnostic("approximate", relative_error=error))
    return result.with_verdict(Verdict.RIGHT)


def measure_outputs(evaluation: Evaluation[Any]) -> Measurements:
    """Return the values, the errors and the requirements met in `evaluation`."""
    matches, passed = evaluation.matches, []
    for match in matches:
        unregularised = {
            index for index, case in enumerate(match.cases) if case.inputs.get("lambda_") == 0
        }
        if match.is_right and len(unregularised) < len(match.cases):
            passed.append(match.name)
        if unregularised and unregularised.isdisjoint(match.failing_indices):
            passed.append(match.name + AT_ZERO)
    if evaluation.outputs_match:
        passed.append(ALL_OUTPUTS)
    return Measurements(
        outputs=tuple(match.name for match in matches),
        passed=tuple(passed),
        relative_errors=tuple(
            np.max([match.relative_errors for match in matches], axis=0).tolist()
        ),
        last_values=frozendict({match.name: to_json_value(match.values[-1]) for match in matches}),
    )


def explain_mismatch(result: Result, task: Task, matches: Sequence[OutputMatch]) -> Explanation:
    """Return the causes of the wrong outputs among `matches`, and the smallest failing input."""
    wrong = [match for match in matches if not match.is_right]
    mistakes = [match.mistake for match in wrong if match.mistake]
    hints = deduplicate(define_message("hint-mistake", mistake.hint) for mistake in mistakes)
    details = [make_diagnostic("output-statuses", statuses=tuple(map(diagnose_status, matches)))]
    counterexample = None
    if not task.behaviour.is_random:
        earliest = min(wrong, key=lambda match: match.failing_indices[0])
        details.append(diagnose_difference(earliest))
        counterexample = build_counterexample(earliest)
    local = (
        mistake for mistake in mistakes if mistake.is_specific and not mistake.may_be_inherited
    )
    return Explanation(
        causes=deduplicate(diagnose_output(task, match, wrong) for match in wrong),
        hints=hints or (make_diagnostic("hint-compare", function=result.identity.function),),
        details=tuple(details),
        mistakes=deduplicate(mistake.id for mistake in mistakes),
        local_mistakes=tuple(mistake.id for mistake in local),
        exemption=find_exemption(result.name, matches),
        counterexample=counterexample,
    )


def find_exemption(function_name: str, matches: Sequence[OutputMatch]) -> Exemption | None:
    """Return the exemption of the one mistake in `matches`, if `function_name` allows."""
    mistake, *others = {match.mistake for match in matches if not match.is_right}
    if others or not mistake or not mistake.exemption:
        return None
    return None if re.search(mistake.exemption.excluded_names, function_name) else mistake.exemption


def add_defect(result: Result, defect: Defect) -> Result:
    """Return `result` as wrong, with `defect` appended to its explanation."""
    notes = tuple(note for note in result.notes if note not in defect.superseded_notes)
    explanation = result.explanation
    result = replace(result, verdict=Verdict.WRONG, notes=notes).with_passed()
    return result.with_explanation(
        causes=(*explanation.causes, defect.cause),
        hints=(*explanation.hints, defect.hint),
        mistakes=(*explanation.mistakes, defect.id),
    )


def deduplicate[Item: Diagnostic | str](items: Iterable[Item]) -> tuple[Item, ...]:
    """Return `items` in order, without repeats."""
    return tuple(dict.fromkeys(items))
