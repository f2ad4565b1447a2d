"""Summarise a report in one line, for a class's rows and for error messages."""

from collections import Counter
from collections.abc import Sequence

from rich.text import Text

from mlclass._core.comparison.verdict import Verdict
from mlclass.grader.reporting.report import Report
from mlclass.grader.reporting.text import abbreviate, format_internal_error


def list_failures(report: Report) -> list[str]:
    """Return the failing rows of `report`, and its counts of blocked and unwritten functions."""
    items = [
        f"{finding.function} ({finding.verdict})"
        for finding in report.functions
        if finding.verdict.is_failure
    ]
    for script in report.scripts:
        if script.verdict.is_failure:
            items.append(f"script {script.name} ({script.verdict})")
    counts = Counter(finding.verdict for finding in report.functions)
    for verdict in (Verdict.BLOCKED, Verdict.NOT_ATTEMPTED):
        if counts[verdict]:
            items.append(f"{counts[verdict]} {verdict}")
    return items


def format_remarks(report: Report) -> str:
    """Return, in one line, what a teacher should look at in `report`."""
    remarks = ["appears to be several submissions"] if report.submissions else list_failures(report)
    remarks += [f"not graded: {problem}" for problem in report.problems]
    remarks += [
        f"not graded: {finding.name} (internal error in mlclass)"
        for finding in report.internal_errors
    ]
    if remarks:
        return ", ".join(dict.fromkeys(remarks))
    if not report.functions:
        return "no course function found"
    missed = [part.name for part in report.parts if not part.earned]
    return f"no points for {', '.join(missed)}" if missed else ""


def render_summary_row(report: Report, path_width: int) -> Text:
    """Return `report` as one line among several, whose paths are padded to `path_width`."""
    totals = ", ".join(f"{exercise} {total:3}" for exercise, total in report.points.items())
    row = Text.assemble(f"{report.path:{path_width}}  ", (f"{totals or '-':7}", "bold"))
    return row.append(f"  {format_remarks(report)}".rstrip())


def explain_empty_reports(reports: Sequence[Report]) -> str:
    """Return, in one line, why `reports` hold no graded function."""
    problems = [problem for report in reports for problem in report.problems]
    for report in reports:
        problems += map(format_internal_error, report.internal_errors)
    if problems:
        return "; ".join(problems[:3])
    message = f"found no course function in {', '.join(report.path for report in reports)}"
    names = [finding.name for report in reports for finding in report.unplaced]
    return f"{message} (not identified: {abbreviate(names, 10)})" if names else message
