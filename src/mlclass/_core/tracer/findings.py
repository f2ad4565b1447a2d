"""Examine each output that alignment did not find equal: locate its difference, or exempt it.

Invariant: an output counts as agreeing only if its own entries do, within a stated tolerance or
convention. If they do not and no statement is at fault, it is unverified.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import product
from typing import Any

import numpy as np

from mlclass._core.comparison.arrays import compute_relative_error
from mlclass._core.comparison.diagnostic import Diagnostic
from mlclass._core.source.statements import Statement
from mlclass._core.tracer import equivalence, loops
from mlclass._core.tracer.alignment import (
    Alignment,
    OutputPair,
    is_known,
    is_single_case,
    is_trivial,
    select_case,
)
from mlclass._core.tracer.anchors import Anchors
from mlclass._core.tracer.conventions import find_output_convention, is_exempt_input
from mlclass._core.tracer.events import Snapshot
from mlclass._core.tracer.graph import (
    TracedValue,
    ValuePair,
    find_history,
    get_location,
    walk_values,
)
from mlclass._core.tracer.input_alignment import align_inputs, are_compatible
from mlclass._core.tracer.localisation import Divergence, DivergenceLocator, build_count_divergence
from mlclass._core.tracer.optimisers import OPTIMISER_RTOL
from mlclass._core.tracer.outputs import Channel, OutputSeries, are_values_equal
from mlclass._core.tracer.ranking import select_independent
from mlclass._core.tracer.rounding import SOLVER_RTOL, is_cancellation
from mlclass._core.tracer.skipped_outputs import (
    find_other_choices,
    find_skipped_messages,
    find_unreached_translation,
    locate_empty_loop,
)

IMPLICIT_AGAINST_EXPLICIT = [(Channel.PLOT, "y", 1), (Channel.PLOT, "y", 2)]  # plot(y), plot(x, y)
MIN_VARIABLE_SIMILARITY = 0.25  # for two variables of one name to be the same quantity


@dataclass
class Findings:
    """What the outputs of two runs show. `verified` holds the Python outputs that agree."""

    verified: list[OutputSeries] = field(default_factory=list)
    has_shared_result: bool = False  # one of them is more than a literal, a size or a counter
    differing: list[OutputPair] = field(default_factory=list)  # the outputs behind `divergences`
    divergences: list[Divergence] = field(default_factory=list)
    unverified: list[Diagnostic] = field(default_factory=list)
    # What the difference would be, if an unpaired output of the port translates one of Octave's
    suspected: list[Divergence] = field(default_factory=list)
    notes: list[Diagnostic] = field(default_factory=list)
    python_only: list[OutputSeries] = field(default_factory=list)
    octave_only: list[OutputSeries] = field(default_factory=list)


def examine_outputs(anchors: Anchors, alignment: Alignment) -> Findings:
    """Return the findings for every output in `alignment`, and for the inputs of each crash."""
    examiner = _Examiner(anchors, alignment)
    findings = examiner.findings
    findings.verified += [pair.actual for pair in alignment.equal]
    findings.notes += _describe_regrouping(alignment.equal)
    # A difference keeps the first output that leads to it, and repair tests a printed one best.
    for pair in sorted(alignment.unequal, key=lambda pair: pair.actual.channel != Channel.PRINT):
        examiner.examine_pair(pair)
    for output in alignment.python_only:
        examiner.examine_python_output(output, alignment.ambiguous.get(output, ()))
    for output in alignment.octave_only:
        examiner.examine_octave_output(output)
    findings.unverified += _describe_unreadable_files(anchors, alignment)
    findings.unverified += (
        _describe("other-order", actual, counterpart=get_location(expected.statement))
        for actual, expected in alignment.find_reordered()
    )
    shared = *findings.verified, *(pair.expected for pair in alignment.equal)
    is_all_omitted = bool(findings.octave_only) and not examiner.has_octave_result
    findings.has_shared_result = not (all(map(is_trivial, shared)) or is_all_omitted)
    findings.suspected += _find_replacements(alignment, findings.octave_only)
    for crash in anchors.python.crashes:
        if not crash.is_consequence:
            findings.divergences += examiner.locate_by_name(crash.value, crash.failure.stack)
    findings.divergences += _find_missing_axes(alignment)
    findings.divergences += find_skipped_messages(examiner.locator)
    findings.divergences += find_other_choices(anchors.python, anchors.octave)
    findings.divergences = select_independent(anchors, findings.divergences)
    if not (findings.divergences or findings.unverified or anchors.python.crashes):
        findings.notes += _describe_unobserved(anchors, findings.verified)
    return findings


class _Examiner:
    def __init__(self, anchors: Anchors, alignment: Alignment) -> None:
        # The variables behind a pair of outputs, which cannot be counterparts of others too
        shown = (value for pair in alignment.unequal for o in pair for value in o.values[:1])
        self.paired = {v for value in shown for v in anchors.walk_unmatched(value)}
        self.anchors, self.locator = anchors, DivergenceLocator(anchors)
        self.findings = Findings()
        paired = (pair.expected for pair in (*alignment.equal, *alignment.unequal))
        known = (output for output in alignment.octave_only if is_known(anchors, output))
        self.has_octave_result = not all(map(is_trivial, (*paired, *known)))

    def examine_pair(self, pair: OutputPair) -> None:
        actual, findings = pair.actual, self.findings
        pair = self._narrow_to_case(pair)
        if code := find_output_convention(*pair):
            findings.verified.append(actual)
            findings.notes.append(_describe(code, actual))
        elif divergence := self._locate(pair):
            findings.differing.append(pair)
            findings.divergences.append(replace(divergence, outputs=pair))
        else:
            self._examine_residual(pair)

    def examine_python_output(
        self, output: OutputSeries, candidates: tuple[OutputSeries, ...]
    ) -> None:
        findings = self.findings
        if not candidates and is_known(self.anchors, output):
            findings.verified.append(output)
        elif output.channel == Channel.DISCARDED:
            return
        elif divergences := self.locate_by_name(output.first):
            outputs = (output, candidates[0]) if candidates else None
            findings.divergences += (replace(d, outputs=outputs) for d in divergences)
        elif candidates:
            findings.suspected += self._list_suspected(output, candidates)
            locations = tuple(dict.fromkeys(get_location(o.statement) for o in candidates))
            if any(v.depends_on_optimiser for o in (output, *candidates) for v in o.values):
                reason = _describe("optimiser-dependent", output, counterpart=locations[0])
            else:
                reason = _describe("no-counterpart", output, candidates=locations)
            findings.unverified.append(reason)
        elif not is_trivial(output):
            findings.python_only.append(output)

    def _list_suspected(
        self, output: OutputSeries, candidates: tuple[OutputSeries, ...]
    ) -> Iterator[Divergence]:
        for other in candidates:
            pair = self._narrow_to_case(OutputPair(output, other))
            if output.size == pair.expected.size or len(candidates) == 1:
                yield Divergence(output.first, pair.expected.first, outputs=(output, other))

    def _narrow_to_case(self, pair: OutputPair) -> OutputPair:
        """Return `pair` with one of Octave's executions, if the port shows only one."""
        if is_single_case(*pair) and pair.actual.size != pair.expected.size:
            return OutputPair(pair.actual, select_case(self.anchors, *pair))
        return pair

    def examine_octave_output(self, output: OutputSeries) -> None:
        """Compare it with a Python variable of its name, which the port computes and hides."""
        if is_trivial(output) or is_known(self.anchors, output):
            return
        expected = output.first.source or output.first
        actual = self._find_counterpart(expected) if output.variable_key else None
        if actual and (divergence := self._locate_variables(actual, expected)):
            self.findings.divergences.append(divergence)
            return
        self.findings.octave_only.append(output)
        if statement := find_unreached_translation(self.anchors.python, output.statement):
            if divergence := locate_empty_loop(self.anchors.python, statement, output):
                self.findings.divergences.append(divergence)
            else:
                values = frozendict(counterpart=get_location(output.statement))
                self.findings.unverified.append(
                    Diagnostic("not-reached", get_location(statement), values)
                )

    def locate_by_name(
        self, value: TracedValue, failed: Sequence[Statement] = ()
    ) -> list[Divergence]:
        """Return the divergences of the nearest ancestors of `value` that Octave has by name.

        `failed` are the statements that an exception interrupted, if `value` stands for one.
        """
        divergences = []
        incomplete = {name for statement in failed for name in statement.modifies}

        def visit(actual: TracedValue) -> list[TracedValue]:
            if actual in self.paired or (self.anchors.find_equal(actual) and actual is not value):
                return []
            if actual.variable in incomplete:
                return []  # the statement that raised was to complete it
            # Two calls of one function need not correspond, but a crash has no other evidence.
            is_comparable = value.is_invalid or actual.call in self.anchors.script_calls
            if not (is_comparable and (expected := self._find_counterpart(actual))):
                return actual.inputs
            divergences.append(self._locate_variables(actual, expected))
            return []

        list(walk_values([value], visit))
        return [d for d in divergences if d and not self._is_other_case(d)]

    def _is_other_case(self, divergence: Divergence) -> bool:
        """Return whether Python's value is that of Octave's loop variable in another iteration."""
        actual, loop = divergence.actual, divergence.expected.statement
        equal = self.anchors.find_equal(actual)
        return loop.is_loop and not actual.inputs and any(v.statement is loop for v in equal)

    def _find_counterpart(self, value: TracedValue) -> TracedValue | None:
        """Return the other run's most similar variable of this name, if it has no match either."""
        anchors = self.anchors
        if value.is_printed or value.statement.is_loop or not value.name:
            return None
        if value in self.paired or anchors.is_intermediate(value):
            return None
        scores = {}
        for other in anchors.find_same_named(value):
            pair = (other, value) if value.is_octave else (value, other)
            if other in self.paired or anchors.is_anchor(other) or anchors.is_intermediate(other):
                continue
            if any(v.is_invalid for v in (other, *other.users)):
                continue
            if pair[0].is_keyed and value.shape != other.shape:
                continue
            if value.is_text == other.is_text and are_compatible(anchors, *pair):
                scores[other] = anchors.compute_similarity(*pair)
        best = max(scores, key=scores.__getitem__, default=None)
        return best if best and scores[best] >= MIN_VARIABLE_SIMILARITY else None

    def _locate_variables(self, actual: TracedValue, expected: TracedValue) -> Divergence | None:
        """Locate the difference of two variables that are no outputs, unless it has no effect."""
        pair = ValuePair(actual, expected)
        if actual.depends_on_optimiser or expected.depends_on_optimiser:
            return None  # they would differ even if they corresponded, so the name is no evidence
        if actual.is_text or equivalence.is_zero_based(*pair) or equivalence.is_transposed(*pair):
            return None
        if any(map(self.anchors.has_agreeing_dependent, pair)):
            return None
        if is_exempt_input(self.anchors, pair, pair):
            return None
        divergence = self.locator.locate(*pair)
        if divergence and divergence.is_between_factors:
            return None  # only an output could show that its sign or order matters
        return divergence

    def _locate(self, pair: OutputPair) -> Divergence | None:
        """Follow back the first execution in which two outputs differ."""
        actual, expected = pair
        if 1 in (len(actual.values), len(expected.values)) and actual.size == expected.size:
            return self.locator.locate(_find_whole(actual), _find_whole(expected))
        is_regrouped = actual.size == expected.size and actual.shapes != expected.shapes
        if is_regrouped and any(value.depends_on_optimiser for value in expected.values):
            return None  # their executions do not correspond, and may differ in a correct port
        executions = list(map(ValuePair, actual.values, expected.values, strict=False))
        for number, values in enumerate(executions, 1):
            if are_values_equal(*values):
                continue
            if min(value.step_index for value in values) < 0:
                recorded = [p for p in executions if min(v.step_index for v in p) >= 0]
                return self._locate_unrecorded(values, recorded, number)
            if divergence := self.locator.locate(*values):
                return divergence
        if len(actual.values) == len(expected.values):
            return None
        counts = len(actual.values), len(expected.values)
        by_count = build_count_divergence(actual.first, expected.first, *counts, is_exact=True)
        return self.locator.locate_in_control(actual.first, expected.first) or by_count

    def _locate_unrecorded(
        self, values: ValuePair, recorded: list[ValuePair], number: int
    ) -> Divergence | None:
        """Follow the final values of the variables that a late execution of an output read."""
        error = equivalence.compute_error(*values)
        if error <= SOLVER_RTOL or any(v.depends_on_optimiser for p in recorded for v in p):
            return None
        for pair in align_inputs(self.anchors, *recorded[-1]).pairs if recorded else ():
            finals = ValuePair(*map(_find_final_value, pair))
            is_exempt = is_exempt_input(self.anchors, finals, recorded[-1])
            if not is_exempt and (divergence := self.locator.locate(*finals)):
                return divergence
        if not recorded and values.actual.source:  # Octave prints on the line of a condition
            first = find_history(values.actual.source)[0].origin
            return Divergence(*values, (first.statement, values.expected.statement))
        return Divergence(*values, iteration=number)

    def _examine_residual(self, pair: OutputPair) -> None:
        """Accept a difference for which no statement is at fault only if it is small."""
        actual, expected = pair
        is_optimised = any(value.depends_on_optimiser for o in pair for value in o.values)
        error = _compute_series_error(actual, expected, is_optimised)
        if error <= (OPTIMISER_RTOL if is_optimised else SOLVER_RTOL):
            code = "optimiser-tolerance" if is_optimised else "rounding-error"
            self.findings.notes.append(_describe(code, actual, error=error))
        elif is_optimised and (
            found := self.locator.locate_in_replay(actual.first, expected.first)
        ):
            self.findings.differing.append(pair)  # a small error in the cost has grown
            self.findings.divergences.append(replace(found, outputs=pair))
            return
        elif not _is_rounding_noise(self.anchors, actual, expected):
            code = "optimiser-dependent" if is_optimised else "amplified-rounding"
            counterpart = get_location(expected.statement)
            self.findings.unverified.append(_describe(code, actual, counterpart=counterpart))
            if is_optimised:
                self.findings.suspected.append(
                    Divergence(actual.first, expected.first, outputs=pair)
                )
            return
        self.findings.verified.append(actual)


def get_output_name(output: OutputSeries) -> str | None:
    """Return the name of the variable that `output` shows, if it shows one."""
    value = output.first.source if output.first.is_printed else output.first
    return value.name if value and not (value.is_returned or value.is_printed) else None


def _describe(code: str, output: OutputSeries, **values: Any) -> Diagnostic:
    fields = frozendict(name=get_output_name(output), channel=output.channel, **values)
    return Diagnostic(code, get_location(output.statement), fields)


def _compute_series_error(actual: OutputSeries, expected: OutputSeries, is_joined: bool) -> float:
    """Return the largest relative error of any one execution, or of all as one if `is_joined`."""
    if is_joined and actual.shapes == expected.shapes and len(actual.first.shape) == 2:
        return max(map(_compute_component_error, actual.values, expected.values, strict=True))
    if actual.shapes == expected.shapes and (not is_joined or len(actual.values) == 1):
        return max(map(equivalence.compute_error, actual.values, expected.values, strict=True))
    return min(compute_relative_error(a, e) for a in actual.layouts for e in expected.layouts)


def _compute_component_error(actual: TracedValue, expected: TracedValue) -> float:
    """Return the largest relative error of any column, or of any row if those are longer."""
    left, right = equivalence.get_entries(actual, expected)
    if right.shape[0] >= right.shape[-1]:
        left, right = left.T, right.T
    return max(map(compute_relative_error, left, right, strict=True))


def _is_rounding_noise(anchors: Anchors, actual: OutputSeries, expected: OutputSeries) -> bool:
    """Return whether each execution agrees, or is a residue of the cancellation behind it."""
    if actual.shapes != expected.shapes:
        return is_cancellation(anchors, _find_whole(actual), _find_whole(expected))
    return all(
        (equivalence.compute_error(left, right) <= SOLVER_RTOL and not right.depends_on_optimiser)
        or is_cancellation(
            anchors,
            left,
            right if right.inputs else replace(expected.last_recorded, snapshot=right.snapshot),
        )
        for left, right in zip(actual.values, expected.values, strict=True)
    )


def _find_whole(output: OutputSeries) -> TracedValue:
    """Return one value with all the entries of `output`: the array it loops over, if any."""
    if len(output.values) == 1:
        return output.first
    entries = output.layouts[0]
    for value in walk_values([output.first], lambda v: v.inputs):
        if value.data.size == entries.size and np.isin(entries, value.data).all():
            return value
    return replace(output.first, snapshot=Snapshot(entries, entries.shape), source=None)


def _find_final_value(value: TracedValue) -> TracedValue:
    """Return what the variable of `value` held when the loop around it ended."""
    return find_history(value)[-1] if loops.is_assigned_in_loop(value) else value


def _describe_regrouping(equal: Iterable[OutputPair]) -> Iterator[Diagnostic]:
    """Yield a note for each output that is the transpose of Octave's, or one iteration of it."""
    for actual, expected in equal:
        if len(actual.values) > 1 or actual.channel == Channel.PLOT:
            continue
        if len(expected.values) == 1 and equivalence.is_transposed(actual.first, expected.first):
            yield _describe("transposed", actual)
        elif len(expected.values) > 1 and _is_shown_after_loop(actual, expected):
            yield _describe("one-iteration", actual, count=len(expected.values))


def _is_shown_after_loop(actual: OutputSeries, expected: OutputSeries) -> bool:
    is_from_loop = bool(actual.first.origin.statement.loop)
    return is_from_loop and actual.size < expected.size and not actual.is_variable


def _find_replacements(alignment: Alignment, omitted: list[OutputSeries]) -> Iterator[Divergence]:
    """Yield each extra output of the port, with each of the `omitted` that it has the form of."""
    for actual, expected in product(alignment.python_only, omitted):
        is_alike = (actual.channel, actual.shapes) == (expected.channel, expected.shapes)
        if is_alike and actual.channel != Channel.DISCARDED and not actual.is_text:
            yield Divergence(actual.first, expected.first, outputs=(actual, expected))


def _describe_unreadable_files(anchors: Anchors, alignment: Alignment) -> Iterator[Diagnostic]:
    """Yield each file that cannot be read, if the other program wrote one that is unpaired too."""
    sides = (
        (anchors.python, anchors.octave, alignment.octave_only),
        (anchors.octave, anchors.python, alignment.python_only),
    )
    for trace, other, unpaired in sides:
        if other.unreadable_files or any(output.channel == Channel.FILE for output in unpaired):
            for name, statement in trace.unreadable_files.items():
                yield Diagnostic("unreadable-file", get_location(statement), frozendict(file=name))


def _describe_unobserved(anchors: Anchors, verified: list[OutputSeries]) -> Iterator[Diagnostic]:
    """Yield a note for each variable that never has the value of Octave's of the same name."""
    matched = {value.key for value in anchors.python_values if anchors.find_equal(value)}
    matched.update(output.first.origin.key for output in verified)
    octave_keys = {value.key for value in anchors.octave_values}
    finals = {value.key: value for value in anchors.python_values if not value.destination}
    for key, value in finals.items():
        is_comparable = value.shape and not (value.is_text or value.depends_on_optimiser)
        if is_comparable and key in octave_keys - matched:
            yield Diagnostic(
                "no-effect", get_location(value.statement), frozendict(name=value.name)
            )


def _find_missing_axes(alignment: Alignment) -> Iterator[Divergence]:
    """Yield the curves that one program plots against data, and the other against an index."""
    unpaired = {
        output.group: output
        for output in (*alignment.python_only, *alignment.octave_only)
        if (output.channel, output.slot) == (Channel.PLOT, "x")
    }
    for pair in alignment.equal:
        if sorted((o.channel, o.slot, o.slot_count) for o in pair) != IMPLICIT_AGAINST_EXPLICIT:
            continue
        if pair.actual.is_reference_line or pair.expected.is_reference_line:
            continue
        explicit = max(pair, key=lambda output: output.slot_count)
        axis = unpaired.get(explicit.group)
        # In Python, a counter spells out the implicit axis of one language or the other.
        if axis and (not is_trivial(axis) or (axis.first.is_octave and axis.layouts[0][0] != 0)):
            implicit = min(pair, key=lambda output: output.slot_count).first
            indices = np.arange(axis.first.data.size) + implicit.is_octave
            counter = replace(implicit, snapshot=Snapshot(indices, indices.shape), source=None)
            values = (counter, axis.first) if axis.first.is_octave else (axis.first, counter)
            yield Divergence(*values, detail=Diagnostic("implicit-axis"))
