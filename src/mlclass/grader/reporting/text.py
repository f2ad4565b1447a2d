"""Render a report as text, for a terminal, a notebook or a file."""

import textwrap
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from rich.text import Text

from mlclass._core.comparison.location import SourceLocation
from mlclass._core.comparison.verdict import Verdict
from mlclass.grader.discovery.files import SOURCE_SUFFIXES
from mlclass.grader.reporting.explanation import (
    Block,
    LabelledArray,
    Listing,
    explain_findings,
    format_label,
    has_hints,
)
from mlclass.grader.reporting.findings import Finding
from mlclass.grader.reporting.next_step import find_next_step, format_next_step
from mlclass.grader.reporting.report import Report
from mlclass.grader.scoring import NOT_FOUND, POINTS

STYLES = {
    Verdict.RIGHT: "green",
    Verdict.WRONG: "red",
    Verdict.ERROR: "red",
    Verdict.NOT_ATTEMPTED: "dim",
    Verdict.OUTDATED: "yellow",
    Verdict.BLOCKED: "yellow",
    Verdict.UNFINISHED: "dim",
}
MAX_WIDTH = 100
SCRIPT_PREFIX = "script  "


def render_report(
    report: Report, width: int, shows_hints: bool, hint_command: str, path: Path | None = None
) -> Text:
    """Return the whole of `report`. Failures come last, where a terminal leaves them visible.

    Prose is wrapped to `width`; paths, code and arrays are not, so that they can be copied. Unless
    `shows_hints`, it says that `hint_command` gives the fix. `path` is what was graded, if the
    reader has it: files are then named from the working directory.
    """
    width = min(width, MAX_WIDTH)
    directory = path and (path.parent if path.suffix.lower() in SOURCE_SUFFIXES else path)
    sections: list[Iterable[Text | str]] = [
        render_function_table(report.functions),
        render_script_table(report.scripts, width),
        render_unidentified(report.unplaced),
        report.problems,
        render_points(report, width),
    ]
    for finding, blocks in explain_findings(report, shows_hints):
        body = "\n".join(line for block in blocks for line in render_block(block, width - 2))
        sections.append([render_heading(finding, directory or Path()), textwrap.indent(body, "  ")])
    closing_lines: list[Text | str] = []
    if has_hints(report) and not shows_hints:
        closing_lines.append(f"For the fix: {hint_command}")
    if step := find_next_step(report):
        closing_lines.append(Text(format_next_step(step, directory), "bold"))
    texts = (Text("\n").join(map(Text.assemble, lines)) for lines in [*sections, closing_lines])
    return Text("\n\n").join(filter(None, texts))


def render_function_table(findings: Sequence[Finding]) -> Iterator[Text]:
    """Yield a line for each of `findings`."""
    titles = list(map(format_title, findings))
    title_width = max(map(len, titles), default=0)
    verdict_width = max((len(finding.verdict) for finding in findings), default=0)
    for title, finding in zip(titles, findings, strict=True):
        yield Text.assemble(
            f"{finding.exercise}  {title:{title_width}}  ",
            (f"{finding.verdict:{verdict_width}}", STYLES[finding.verdict]),
            f"  {finding.result.location}",
            f"  {finding.name}" if finding.name != finding.function else "",
        )


def format_title(finding: Finding) -> str:
    """Return the course's name for `finding`, with its output if it covers only some parts."""
    if len(finding.outputs) == 1 < len(finding.result.identity.requirements):
        return f"{finding.function} ({finding.outputs[0]})"
    return finding.function


def render_script_table(scripts: Sequence[Finding], width: int) -> Iterator[Text]:
    """Yield a line for each of `scripts`, and the cause of any verdict that is not a failure."""
    file_width = max((len(script.file) for script in scripts), default=0)
    indent = " " * len(SCRIPT_PREFIX)
    for script in scripts:
        verdict = (str(script.verdict), STYLES[script.verdict])
        yield Text.assemble(f"{SCRIPT_PREFIX}{script.file:{file_width}}  ", verdict)
        if not script.verdict.is_failure:
            location = script.result.explanation.location
            cause = f"At {location}: {script.cause}" if location else script.cause
            lines = textwrap.wrap(cause, width, initial_indent=indent, subsequent_indent=indent)
            yield from map(Text, lines)


def render_unidentified(findings: Sequence[Finding]) -> Iterator[str]:
    """Yield a line for each file of the ungraded `findings`, and one for each error in them."""
    names_by_file = defaultdict(list)
    raising = [finding for finding in findings if finding.at]
    for finding in findings:
        if not (finding.result.is_internal_error or finding.at):
            name = f"{finding.name} ({finding.cause})" if finding.cause else finding.name
            names_by_file[finding.file].append(name)
    if names_by_file or raising:
        yield "Not identified as a course function, so not graded:"
    for file, names in names_by_file.items():
        yield f"  {file}: {', '.join(names)}"
    for finding in raising:
        location = finding.result.explanation.location
        yield f"  {location}: {finding.name}, on test data that may not suit it: {finding.cause}"
    for finding in findings:
        if finding.result.is_internal_error:
            yield format_internal_error(finding)


def format_internal_error(finding: Finding) -> str:
    return f"{finding.name} in {finding.file}: {finding.cause}"


def render_points(report: Report, width: int) -> Iterator[Text]:
    """Yield the total for each exercise of `report`, and a line for each of its parts."""
    if report.submissions:
        message = (
            f"This appears to be several submissions ({abbreviate(report.submissions, 3)}), so it "
            "gets no points as a whole. Pass each as a separate path, outside any shared .zip."
        )
        yield Text(textwrap.fill(message, width), "bold")
    parts = report.parts
    if len(report.functions) == 1 and not report.exercises:
        parts = [part for part in parts if part.code != NOT_FOUND]
    name_width = max((len(part.name) for part in parts), default=0)
    for exercise, total in report.points.items():
        yield Text(f"Points: {exercise} {total}/100", "bold")
        for part in parts:
            if part.exercise == exercise:
                score = (f"{part.earned:4}/{part.worth:<2}", "green" if part.earned else "red")
                yield Text.assemble(score, f"  {part.name:{name_width}}  {part.why}")
        ungraded = dict.fromkeys(
            finding.function
            for finding in report.functions
            if finding.exercise == exercise and not finding.result.identity.is_borrowed
            if (exercise, finding.function) not in POINTS
        )
        if ungraded:
            yield Text(f"  The course gives no points for {', '.join(ungraded)}.", "dim")


def abbreviate(items: Sequence[str], limit: int) -> str:
    """Return the first `limit` of `items`, with an ellipsis if there are more."""
    return ", ".join([*items[:limit], "..."] if len(items) > limit else items)


def render_heading(finding: Finding, directory: Path) -> Text:
    """Return the verdict, the name and the location of `finding`, whose file is in `directory`."""
    location = finding.result.explanation.location or finding.result.location
    return Text.assemble(
        (format_label(finding), f"bold {STYLES[finding.verdict]}"),
        f" {finding.name}  {replace(location, file=directory / location.file)}",
    )


def render_block(block: Block, width: int) -> Iterable[str]:
    """Return the lines of `block`, wrapped to `width` unless they are source code."""
    match block:
        case Listing():
            return render_source(block.locations)
        case LabelledArray():
            return [block.format(width)]
    return textwrap.wrap(block, width)


def render_source(locations: Sequence[SourceLocation]) -> Iterator[str]:
    """Yield the numbered source lines of `locations`. The heading names the first one's file."""
    for previous, location in zip([*locations[:1], *locations], locations, strict=False):
        if (location.file, location.cell) != (previous.file, previous.cell):
            yield f"and {location}"
        for number, line in enumerate(location.source_text.split("\n"), location.line):
            yield f"{number:5} | {line.expandtabs(4).rstrip()}"
