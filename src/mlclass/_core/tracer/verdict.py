"""The verdict stage: two traces -> `ScriptComparison`, which is all that renderers see.

The scripts agree only if at least one result is shown equal, no output differs, and no output of
the port may be a wrong translation of one that it otherwise leaves out. If an output differs, they
do not agree. In every other case the comparison is inconclusive.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from mlclass._core.comparison.diagnostic import Diagnostic
from mlclass._core.comparison.location import SourceLocation
from mlclass._core.execution.script_failures import Failure
from mlclass._core.execution.termination import Reason
from mlclass._core.source.statements import Statement
from mlclass._core.tracer.anchors import Anchors
from mlclass._core.tracer.differences import Difference, build_crash_difference, build_difference
from mlclass._core.tracer.findings import Findings, get_output_name
from mlclass._core.tracer.graph import Crash, Trace, TracedValue, get_location
from mlclass._core.tracer.outputs import OutputSeries


@dataclass(frozen=True)
class ScriptComparison:
    """The result of comparing two scripts."""

    compared_count: int  # variables that agreed
    output_count: int = 0  # outputs that agreed
    differences: tuple[Difference, ...] = ()
    unverified: tuple[Diagnostic, ...] = ()  # why agreement could not be shown
    notes: tuple[Diagnostic, ...] = ()
    outdated: tuple[Diagnostic, ...] = ()  # the lines that only an older library accepts
    # The outputs of one script that the other has no counterpart of
    python_outputs: tuple[Diagnostic, ...] = ()
    octave_outputs: tuple[Diagnostic, ...] = ()
    # The variables of one script whose values the other never had
    python_only: tuple[str, ...] = ()
    octave_only: tuple[str, ...] = ()

    @property
    def first(self) -> Difference | None:
        return self.differences[0] if self.differences else None

    @property
    def agree(self) -> bool | None:
        """Whether the outputs agree, or None if that could not be shown either way."""
        if self.differences:
            return False
        return None if self.unverified else True

    @property
    def exit_status(self) -> int:
        """0 if they agree, 1 if they differ or the port is outdated, and 2 if inconclusive."""
        return 2 if self.agree is None else int(bool(self.differences or self.outdated))


def decide_verdict(
    anchors: Anchors,
    findings: Findings,
    notes: Sequence[Diagnostic] = (),
    has_unshared_samples: bool = False,
) -> ScriptComparison:
    """Return the result of a comparison, with the run's own `notes` before those of `findings`.

    `has_unshared_samples` says that Octave generated random samples of its own.
    """
    crashes = [crash for crash in anchors.python.crashes if not crash.is_consequence]
    differences = _list_differences(anchors, findings, crashes, has_unshared_samples)
    verified = dict.fromkeys(findings.verified)
    unverified = [*findings.unverified, *_describe_skipped_statements(crashes)]
    if not (differences or unverified or findings.has_shared_result):
        unverified.append(Diagnostic("no-shared-output"))
    agreeing = (v for v in anchors.python_values if not v.destination and anchors.is_anchor(v))
    return ScriptComparison(
        compared_count=len({value.name for value in agreeing}),
        output_count=len(verified),
        differences=tuple(differences),
        unverified=_select_first_per_line(unverified),
        notes=_select_first_per_line([*notes, *findings.notes, *_find_prompt_notes(anchors)]),
        outdated=_select_first_per_line(_describe_outdated(anchors.python)),
        python_outputs=_describe_unpaired(findings.python_only),
        octave_outputs=_describe_unpaired(findings.octave_only),
        python_only=_find_unpaired_variables(anchors, anchors.python_values, anchors.octave_values),
        octave_only=_find_unpaired_variables(anchors, anchors.octave_values, anchors.python_values),
    )


def _list_differences(
    anchors: Anchors, findings: Findings, crashes: list[Crash], has_unshared_samples: bool
) -> list[Difference]:
    """Return the divergences, after the exceptions that precede them all and before the others."""
    first_index = min((d.actual.index for d in findings.divergences), default=0)
    outdated = [statement.position for _, statement in anchors.python.outdated if statement]

    def precedes_all(value: TracedValue) -> bool:
        """Exclude an exception after outdated code, which may not raise on an older Python."""
        file, line = value.statement.position
        return value.index <= first_index and not any(f == file and k < line for f, k in outdated)

    failures = [(crash.failure, precedes_all(crash.value)) for crash in crashes]
    failures += [(failure, False) for failure in [anchors.python.failure] if failure]
    errors: dict[Statement, tuple[Failure, bool]] = {}
    for failure, is_early in failures:
        if failure.stack and not failure.reason:
            errors.setdefault(failure.stack[-1], (failure, is_early))
    return [
        *(build_crash_difference(anchors, f) for f, is_early in errors.values() if is_early),
        *(build_difference(anchors, d, has_unshared_samples) for d in findings.divergences),
        *(build_crash_difference(anchors, f) for f, is_early in errors.values() if not is_early),
    ]


def _select_first_per_line(diagnostics: Iterable[Diagnostic]) -> tuple[Diagnostic, ...]:
    first: dict[object, Diagnostic] = {}
    for diagnostic in diagnostics:
        first.setdefault((diagnostic.code, diagnostic.location), diagnostic)
    return tuple(first.values())


def _describe_skipped_statements(crashes: list[Crash]) -> Iterator[Diagnostic]:
    """Yield the statements that could not run here, though they may where the port is used."""
    for failure, value, _ in crashes:
        if failure.reason:
            location = get_location(failure.stack[-1] if failure.stack else value.statement)
            is_import = failure.message.startswith(ModuleNotFoundError.__name__)
            code = "missing-module" if is_import else "not-run"
            yield Diagnostic(code, location, frozendict(message=failure.message))


def _find_prompt_notes(anchors: Anchors) -> Iterator[Diagnostic]:
    for failure in anchors.python.failure, anchors.octave.failure:
        if failure and failure.stack and failure.reason == Reason.INPUT:
            yield Diagnostic("prompt-limit", get_location(failure.stack[-1]))


def _describe_outdated(trace: Trace) -> Iterator[Diagnostic]:
    for use, statement in trace.outdated:
        location = SourceLocation(Path(use.file), use.line)
        advice = frozendict(advice=use.advice)
        yield Diagnostic("outdated", get_location(statement) if statement else location, advice)


def _describe_unpaired(outputs: list[OutputSeries]) -> tuple[Diagnostic, ...]:
    return _select_first_per_line(
        Diagnostic(
            "unpaired-output",
            get_location(output.statement),
            frozendict(name=get_output_name(output), channel=output.channel),
        )
        for output in outputs
    )


def _find_unpaired_variables(
    anchors: Anchors, values: list[TracedValue], others: list[TracedValue]
) -> tuple[str, ...]:
    """Return the variables in `values` that `others` have neither by name nor by value."""
    keys = {value.key for value in others}
    paired = {v.variable for v in values if v.key in keys or anchors.find_equal(v)}
    variables = (v.variable for v in values if not (v.destination or v.statement.is_loop))
    return tuple(name for name in dict.fromkeys(variables) if name not in paired)
