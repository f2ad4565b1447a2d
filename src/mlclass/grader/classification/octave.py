"""Build the result for a .m function."""

from collections.abc import Collection, Iterator
from pathlib import Path

import numpy as np

from mlclass._core.comparison.diagnostic import Diagnostic
from mlclass._core.comparison.location import SourceLocation
from mlclass._core.comparison.verdict import Verdict
from mlclass._core.source.reader import read_octave_source, replace_undecodable
from mlclass._paths import REFERENCE_DIRECTORY
from mlclass.grader.classification.verdicts import classify_evaluation, deduplicate
from mlclass.grader.discovery.m_files import find_octave_only_syntax, has_empty_body
from mlclass.grader.evaluation.hypotheses import Evaluation, passes_case
from mlclass.grader.invocation.observation import Failure
from mlclass.grader.invocation.octave import OctaveHypothesis, list_unusual_cases, read_replies
from mlclass.grader.results import Result, make_diagnostic

type OctaveEvaluation = Evaluation[OctaveHypothesis]

COLUMN_OUTPUTS = ("grad", "theta", "p")


def classify_m_file(result: Result, evaluation: OctaveEvaluation) -> Result:
    """Return the identified `result`, with the verdict and explanation for `evaluation`."""
    file, failure = evaluation.hypothesis.m_file.file, evaluation.failure
    if has_empty_body(file):
        return result.with_verdict(Verdict.NOT_ATTEMPTED)
    result = classify_evaluation(result, evaluation)
    if result.verdict is Verdict.ERROR and failure and failure.file:
        return result.with_explanation(location=locate_line(failure.file, failure.line))
    if result.verdict is not Verdict.RIGHT:
        return result
    result = result.with_notes(*check_unusual_inputs(evaluation, result.notes))
    if not file.is_relative_to(REFERENCE_DIRECTORY) and (syntax := find_octave_only_syntax(file)):
        return result.with_notes(make_diagnostic("octave-only-syntax", syntax=tuple(syntax)))
    return result


def check_unusual_inputs(
    evaluation: OctaveEvaluation, notes: Collection[Diagnostic]
) -> Iterator[Diagnostic]:
    """Yield notes on the registry's edge cases that `evaluation` fails, and on row outputs.

    If `notes` already name a limit of the function, those edge cases would only repeat it.
    """
    hypothesis, task = evaluation.hypothesis, evaluation.task
    has_known_limit = any(edge_case.note in notes for edge_case in task.behaviour.edge_cases)
    is_skipped = has_known_limit or hypothesis.size_settings or hypothesis.may_be_slow
    unusual = [] if is_skipped else list_unusual_cases(task)
    replies = hypothesis.run_cases([hypothesis.get_cases()[-1], *(case for _, case in unusual)])
    if isinstance(replies, Failure):
        yield make_diagnostic("edge-case-stopped", cause=replies.cause)
        return
    unhandled = deduplicate(
        name
        for (name, case), reply in zip(unusual, replies[1:], strict=True)
        if not passes_case(evaluation, case, read_replies([reply], task))
    )
    if unhandled:
        yield make_diagnostic("edge-cases-unhandled", names=unhandled)
    for name, output in zip(task.spec.outputs, replies[0].outputs, strict=False):
        if name in COLUMN_OUTPUTS and len(output) == 1 < np.size(output):
            yield make_diagnostic("row-output", name=name)


def locate_line(file: Path, line: int) -> SourceLocation | None:
    """Return the location of `line` in `file`, or None if the file is not the learner's."""
    if not file.is_file() or file.is_relative_to(REFERENCE_DIRECTORY):
        return None
    lines = replace_undecodable(read_octave_source(file)).split("\n")
    return SourceLocation(file, line, source_text="".join(lines[line - 1 : line]).rstrip())
