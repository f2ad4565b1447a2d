"""Drive the analysis of two recorded runs, rerunning them where a difference needs more detail."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace

import numpy as np

from mlclass._core.comparison.diagnostic import Diagnostic
from mlclass._core.source.statements import Position
from mlclass._core.tracer.alignment import align_outputs
from mlclass._core.tracer.anchors import Anchors
from mlclass._core.tracer.dataflow import clear_optimiser_dependence, rename_values
from mlclass._core.tracer.findings import Findings, examine_outputs
from mlclass._core.tracer.graph import Trace, get_location
from mlclass._core.tracer.late_iterations import Rerun, refine_divergence
from mlclass._core.tracer.localisation import Divergence
from mlclass._core.tracer.mosaics import split_mosaics
from mlclass._core.tracer.octave_recorder import OctaveRecording
from mlclass._core.tracer.optimiser_replay import Outcome
from mlclass._core.tracer.outputs import collapse_straight_lines, find_outputs
from mlclass._core.tracer.python_runner import PythonRecording
from mlclass._core.tracer.random_replay import KINDS
from mlclass._core.tracer.repair import Editor, verify_findings
from mlclass._core.tracer.verdict import ScriptComparison, decide_verdict

MAX_REFINED_DIVERGENCES = 3  # each late one costs up to two reruns of both scripts

# Reruns Octave with the subexpressions of the statements at each position recorded
type RecordOperands = Callable[[list[Position]], OctaveRecording]


@np.errstate(all="ignore")  # the scripts' values may be NaN or Inf
def analyse_runs(
    python: PythonRecording,
    octave: OctaveRecording,
    names: Mapping[str, str],
    rerun: Rerun,
    record_operands: RecordOperands,
    editor: Editor | None = None,
) -> ScriptComparison:
    """Return the comparison of two runs. `names` maps Octave's names to Python's.

    With an `editor`, a doubtful localisation is tested by running edited versions of the port.
    """
    entry_index = python.entry_call.call_index if python.entry_call else None

    def examine(python_trace: Trace, octave_trace: Trace) -> tuple[Anchors, Findings]:
        rename_values(octave_trace, names)
        return _examine_traces(python_trace, octave_trace, entry_index)

    anchors, findings = examine(python.trace, octave.trace)
    if lines := _find_unchecked_lines(anchors, findings.divergences):
        detailed = record_operands(lines).trace
        if detailed.operands and not detailed.failure:
            anchors, findings = examine(python.trace, detailed)

    known = {d.position for d in findings.divergences}
    refined: dict[object, Divergence] = {}
    for number, divergence in enumerate(findings.divergences):

        def relocate(*traces: Trace, own: Divergence = divergence) -> list[Divergence]:
            others = known - {own.position}
            return [d for d in examine(*traces)[1].divergences if d.position not in others]

        is_refinable = number < MAX_REFINED_DIVERGENCES
        if exact := refine_divergence(divergence, rerun, relocate) if is_refinable else divergence:
            refined.setdefault(exact.position, exact)
        else:
            location = get_location(divergence.actual.statement)
            findings.unverified.append(Diagnostic("chaotic-loop", location))
    findings = replace(findings, divergences=list(refined.values()))
    if editor:
        findings = verify_findings(anchors, findings, editor, examine)
    notes = list(_describe_sharing(python, octave))
    return decide_verdict(anchors, findings, notes, octave.has_unshared_samples)


def _examine_traces(
    python: Trace, octave: Trace, entry_index: int | None
) -> tuple[Anchors, Findings]:
    """With `entry_index`, Octave ran a function, and that call of Python's corresponds to it."""
    anchors = Anchors(python, octave)
    for trace in python, octave:
        clear_optimiser_dependence(trace, anchors.is_shared_result)
    entries = (None, None) if entry_index is None else (python.calls[entry_index], octave.calls[0])
    actual = find_outputs(python, anchors.python_values, entries[0])
    expected = find_outputs(octave, anchors.octave_values, entries[1])
    expected = split_mosaics(expected, actual)
    outputs = collapse_straight_lines(actual, expected), collapse_straight_lines(expected, actual)
    return anchors, examine_outputs(anchors, align_outputs(anchors, *outputs))


def _find_unchecked_lines(anchors: Anchors, divergences: list[Divergence]) -> list[Position]:
    """Return the Octave statements whose subexpressions may be steps of their own in Python."""
    values = []
    for divergence in divergences:
        actual, expected = divergence.actual, divergence.expected
        if divergence.has_unchecked_steps:
            region = list(anchors.walk_unmatched(expected))
            versions = (v for value in region for v in value.inputs if v.key == expected.key)
            values += [*region, *versions]
        if actual.key != expected.key and actual.inputs and not actual.destination:
            values += [user for user in expected.users if not user.source]
    return list(dict.fromkeys(value.statement.position for value in values))


def _describe_sharing(python: PythonRecording, octave: OctaveRecording) -> Iterator[Diagnostic]:
    """Yield a note for each kind of value that Octave took from Python."""
    statements = (statement for call in octave.trace.calls for statement in call.iterations)
    if python.samples["values"].size and any(s.terms.intersection(KINDS) for s in statements):
        yield Diagnostic("shared-random-samples")
    if count := sum(run.outcome == Outcome.SHARED for run in octave.trace.replayed_runs):
        yield Diagnostic("shared-optimiser-results", values=frozendict(count=count))
