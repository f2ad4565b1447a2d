"""Describe a divergence or a crash as a `Difference`, which is all that renderers see of it."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from mlclass._core.comparison.diagnostic import Diagnostic
from mlclass._core.comparison.location import SourceLocation
from mlclass._core.comparison.tolerance import find_mismatches
from mlclass._core.execution.edits import SourceEdit
from mlclass._core.execution.script_failures import Failure
from mlclass._core.source.statements import Statement
from mlclass._core.tracer import equivalence
from mlclass._core.tracer.anchors import Anchors
from mlclass._core.tracer.causes import find_cause
from mlclass._core.tracer.dataflow import PLACEHOLDER
from mlclass._core.tracer.events import MAX_OUTPUTS, Snapshot
from mlclass._core.tracer.graph import TracedValue, get_location, walk_backward
from mlclass._core.tracer.localisation import Divergence
from mlclass._core.tracer.output_parts import OMITTED_SLOT


@dataclass(frozen=True, eq=False)
class Difference:
    """One difference between a port and its original, at the statements where it begins."""

    variable: str | None  # None if the value has no name
    python: SourceLocation
    octave: SourceLocation | None
    evidence: Diagnostic  # how the values differ, or Python's exception
    cause: Diagnostic | None = None  # from `comparison/causes.py` or `library_causes.py`
    details: tuple[Diagnostic, ...] = ()
    snapshots: tuple[Snapshot, Snapshot] | None = None  # Python's and Octave's
    iteration: int | None = None  # the first that differs, from 1
    is_constant: bool = False  # Octave's value has no inputs, so it is a setting
    call_sites: tuple[SourceLocation, ...] = ()  # in Python, outermost first


def build_difference(
    anchors: Anchors, divergence: Divergence, has_unshared_samples: bool = False
) -> Difference:
    """Describe `divergence`. `has_unshared_samples` says that Octave drew samples of its own."""
    actual, expected = divergence.actual, divergence.expected
    python, octave = divergence.statements or (actual.statement, expected.statement)
    produced = next((v for v in walk_backward([actual]) if v.statement is python), None)
    operands = produced.call.broadcasts.get(python.absolute_line) if produced else None
    details = list(_find_details(divergence, operands))
    if has_unshared_samples:
        details.append(_build_diagnostic("unshared-random-samples"))
    # If a condition or a broadcast is at fault, any arithmetic cause fits only by chance.
    is_arithmetic = not (divergence.is_branch or operands)
    has_values = actual.snapshot is not PLACEHOLDER and not equivalence.are_equal(actual, expected)
    names = (v.name for v in (actual, expected) if not (v.is_printed or v.is_returned))
    return Difference(
        variable=next(filter(None, names), None),
        python=_locate_edit(python, divergence.edit),
        octave=get_location(octave),
        evidence=_build_evidence(actual, expected)
        if has_values
        else Diagnostic("different-branch"),
        cause=find_cause(anchors, actual, expected) if is_arithmetic else None,
        details=tuple(details),
        snapshots=(actual.snapshot, expected.snapshot) if has_values else None,
        iteration=divergence.iteration or None,
        is_constant=not expected.inputs,
        call_sites=_find_call_sites(actual),
    )


def _find_details(
    divergence: Divergence, broadcast_operands: tuple[str, ...] | None
) -> Iterator[Diagnostic]:
    actual = divergence.actual
    if broadcast_operands:
        column, vector = broadcast_operands
        yield _build_diagnostic("broadcast", column=column, vector=vector)
    if divergence.iteration:
        yield _build_diagnostic("first-iteration", iteration=divergence.iteration)
    if edit := divergence.edit:
        values = frozendict(code=" ".join(edit.new_text.split()))
        yield Diagnostic("verified-edit", _locate_edit(divergence.python_statement, edit), values)
    if divergence.detail:
        yield divergence.detail
    if divergence.is_between_factors:
        yield _build_diagnostic("factorisation-used")
    if actual.destination and actual.destination.slot == OMITTED_SLOT:
        yield _build_diagnostic("checksum", count=MAX_OUTPUTS)


def _locate_edit(statement: Statement, edit: SourceEdit | None) -> SourceLocation:
    """Return the location of `statement`, with the line that `edit` changes if it has several."""
    location = get_location(statement)
    if not edit:
        return location
    return replace(location, line=location.line + edit.line - statement.absolute_line)


def _build_diagnostic(code: str, **values: Any) -> Diagnostic:
    return Diagnostic(code, values=frozendict(values))


def _build_evidence(actual: TracedValue, expected: TracedValue) -> Diagnostic:
    if actual.is_text or expected.is_text:
        return _build_diagnostic(
            "text-mismatch", actual=actual.snapshot, expected=expected.snapshot
        )
    if actual.shape != expected.shape:
        is_reversed = equivalence.has_transposed_shape(actual, expected)
        differs_too = is_reversed and not equivalence.is_transposed(actual, expected)
        code = "shape-and-value-mismatch" if differs_too else "shape-mismatch"
        return _build_diagnostic(code, actual=actual.shape, expected=expected.shape)
    left, right = equivalence.get_entries(actual, expected)
    if not actual.shape:
        return _build_diagnostic("scalar-mismatch", actual=left.item(), expected=right.item())
    if left.shape != actual.shape:
        return _build_diagnostic("sample-mismatch", shape=actual.shape)
    is_different = find_mismatches(left, right, equivalence.get_tolerance(right))
    index = int(np.argmax(is_different))
    return _build_diagnostic(
        "array-mismatch",
        name=expected.name if expected.variable in expected.statement.modifies else None,
        mismatch_count=int(is_different.sum()),
        shape=actual.shape,
        flat_index=index,
        actual=left.flat[index].item(),
        expected=right.flat[index].item(),
    )


def _find_call_sites(value: TracedValue) -> tuple[SourceLocation, ...]:
    is_at_site = value.statement is value.call.site
    return tuple(map(get_location, reversed(value.call.sites[is_at_site:])))


def build_crash_difference(anchors: Anchors, crash: Failure) -> Difference:
    """Pair the failing statement with an Octave assignment to its variable that Python lacks."""
    targets = {name for statement in crash.stack for name in statement.writes}
    later = (v for v in anchors.octave_values if v.name in targets and not anchors.find_equal(v))
    *sites, statement = crash.stack
    return Difference(
        variable=next(iter(statement.writes), None),
        python=get_location(statement),
        octave=next((get_location(value.statement) for value in later), None),
        evidence=_build_diagnostic("python-error", message=crash.message),
        call_sites=tuple(map(get_location, sites)),
    )
