"""Choose what a report says about one finding. `text` and `html` lay the blocks out."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

lazy import numpy as np

from mlclass._core.comparison.diagnostic import Diagnostic
from mlclass._core.comparison.idioms import get_idiom
from mlclass._core.comparison.location import SourceLocation
from mlclass._core.comparison.verdict import Verdict
from mlclass.grader.reporting.findings import Finding
from mlclass.grader.reporting.report import Report
from mlclass.grader.results import ALL_OUTPUTS, Counterexample, Explanation

MAX_ARRAY_SIZE = 80  # a larger array is abbreviated


@dataclass(frozen=True)
class Listing:
    """Source lines: the faulty ones, or their replacements if `is_fix`."""

    locations: tuple[SourceLocation, ...]
    is_fix: bool = False


@dataclass(frozen=True)
class LabelledArray:
    label: str
    value: Any  # nested lists

    def format(self, width: int) -> str:
        """Return the label and the value, wrapped to `width` and aligned."""
        return self.label + np.array2string(
            np.array(self.value, dtype=object),
            max_line_width=width,
            separator=", ",
            prefix=self.label,
            threshold=MAX_ARRAY_SIZE,
            formatter={"all": lambda entry: entry if isinstance(entry, str) else f"{entry:.6g}"},
        )


type Block = str | Listing | LabelledArray  # a string is a paragraph


def explain_findings(report: Report, shows_hints: bool) -> Iterator[tuple[Finding, list[Block]]]:
    """Yield each finding of `report` that needs an explanation, with its blocks. Failures are last.

    The fixes are included if `shows_hints`.
    """
    findings = [script for script in report.scripts if script.verdict.is_failure] + report.functions
    for finding in sorted(findings, key=lambda finding: finding.verdict.is_failure):
        blocks = [*explain_fault(finding), *finding.notes]
        if shows_hints:
            blocks += explain_fix(finding)
        if blocks := list(filter(None, blocks)):
            yield finding, blocks


def explain_fault(finding: Finding) -> Iterator[Block]:
    """Yield the faulty lines of `finding`, its cause and the evidence that adds to that cause."""
    explanation = finding.result.explanation
    if locations := list_faulty_lines(explanation):
        yield Listing(locations)
    yield finding.cause
    yield explain_replaced_callees(finding)
    if explanation.idiom:
        cause = get_idiom(explanation.idiom).cause
        yield cause and f"The difference from Octave: {cause}."
    has_named_cause = bool(explanation.mistakes or explanation.location)
    for diagnostic, text in zip(explanation.details, finding.details, strict=True):
        if not (has_named_cause and says_only_wrong(diagnostic)):
            yield text
    if explanation.counterexample and not has_named_cause:
        yield from explain_counterexample(explanation.counterexample)


def list_faulty_lines(explanation: Explanation) -> tuple[SourceLocation, ...]:
    """Return the distinct lines that `explanation` names, in order, its first line's cell first."""
    locations = [
        *filter(None, [explanation.location]),
        *(edit.location for edit in explanation.patch),
        *explanation.related_locations,
    ]
    cells = [(location.file, location.cell) for location in locations]
    by_position = {
        (cells.index(cell), location.line): location
        for cell, location in zip(cells, locations, strict=True)
    }
    return tuple(location for _, location in sorted(by_position.items()))


def explain_replaced_callees(finding: Finding) -> str:
    """Return that `finding` was graded with reference callees, or "" if it was not."""
    if not (names := " and ".join(finding.replaced_callees)):
        return ""
    # A callee that the reference could not replace may block it too.
    if finding.verdict is Verdict.BLOCKED and ALL_OUTPUTS in finding.result.measurements.passed:
        return f"It passes when it calls the reference {names}, so it keeps its own points."
    return f"It was also graded with the reference {names}, and its points come from that run."


def says_only_wrong(detail: Diagnostic) -> bool:
    """Return whether `detail` says no more than that every output is wrong."""
    statuses = detail.values.get("statuses", [detail])
    return all(status.code == "output-wrong" for status in statuses)


def explain_counterexample(example: Counterexample) -> Iterator[Block]:
    """Yield the arguments of `example`, then the actual and the expected output."""
    if example.arguments:
        yield "The smallest failing input, in the course's convention:"
    for name, value in example.arguments.items():
        yield LabelledArray(f"  {name} = ", value)
    yield LabelledArray(f"Your {example.output}: ", example.actual)
    yield LabelledArray("Expected: ", example.expected)


def explain_fix(finding: Finding) -> Iterator[Block]:
    """Yield the verified patch of `finding`, or else its hint."""
    if patch := finding.result.explanation.patch:
        yield "Fix: with this change it passes every test case, and a second, unseen set."
        fixed = (replace(edit.location, source_text=edit.replacement) for edit in patch)
        yield Listing(tuple(fixed), is_fix=True)
    elif finding.hint and finding.verdict.is_failure:
        yield f"Hint: {finding.hint}"


def has_hints(report: Report) -> bool:
    """Return whether `--hint` would add to the explanation of a failure in `report`."""
    findings = [*report.scripts, *report.functions]
    return any(finding.hint and finding.verdict.is_failure for finding in findings)


def format_label(finding: Finding) -> str:
    """Return the word that heads the explanation of `finding`."""
    return "NOTE" if finding.verdict is Verdict.RIGHT else finding.verdict.upper()
