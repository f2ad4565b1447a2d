"""All the findings for one path, and their serialisation as JSON."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

from mlclass.grader.reporting.findings import Finding
from mlclass.grader.reporting.messages import render_message
from mlclass.grader.scoring import find_separate_submissions, score_parts

FUNCTION_FIELDS = (
    "exercise", "function", "verdict", "file", "name", "cell", "line", "code", "cause", "details",
    "example", "notes", "convention", "outputs", "mistakes", "phrase", "related",
    "replaced_callees", "is_convention_recorded",
)  # fmt: skip
SCRIPT_FIELDS = ("file", "verdict", "code", "cause", "details")
UNIDENTIFIED_FIELDS = ("file", "name", "cell", "line", "code", "cause")


class Part(NamedTuple):
    """The points for one graded part. `code` identifies the reason, and `why` states it."""

    exercise: str
    name: str
    worth: int
    earned: int
    why: str
    code: str


@dataclass(frozen=True)
class Report:
    path: str
    functions: list[Finding] = field(default_factory=list)
    unplaced: list[Finding] = field(default_factory=list)  # not identified, so not graded
    problems: list[str] = field(default_factory=list)  # such as files that could not be read
    scripts: list[Finding] = field(default_factory=list)
    exercises: tuple[str, ...] = ()  # those to give points for; by default, those that it has

    @property
    def failed(self) -> bool:
        return any(finding.verdict.is_failure for finding in [*self.functions, *self.scripts])

    @property
    def internal_errors(self) -> list[Finding]:
        """The functions that were not graded because of an error in mlclass."""
        return [finding for finding in self.unplaced if finding.result.is_internal_error]

    @cached_property
    def submissions(self) -> list[str]:
        """The entries inside it, if it appears to be the work of several people."""
        return find_separate_submissions([finding.result for finding in self.functions])

    @cached_property
    def parts(self) -> list[Part]:
        if self.submissions or not self.functions:
            return []
        exercises = self.exercises or {
            finding.exercise
            for finding in self.functions
            if not finding.result.identity.is_borrowed
        }
        results = [finding.result for finding in [*self.functions, *self.internal_errors]]
        parts = []
        for score in score_parts(results, exercises):
            why, code = render_message(score.reason), score.reason.code
            parts.append(Part(score.exercise, score.name, score.worth, score.earned, why, code))
        return parts

    @property
    def points(self) -> dict[str, int]:
        """The points out of 100, by exercise."""
        totals: Counter[str] = Counter()
        for part in self.parts:
            totals[part.exercise] += part.earned
        return dict(totals)

    def reaches(self, pass_mark: int) -> bool:
        """Return whether it has points, and at least `pass_mark` in each exercise."""
        return min(self.points.values(), default=-1) >= pass_mark


def serialise_reports(reports: Sequence[Report], includes_hints: bool = False) -> dict[str, Any]:
    """Return `reports` as the JSON document, with the fixes if `includes_hints`."""
    fields_by_section: dict[str, tuple[str, ...]] = {
        "functions": (*FUNCTION_FIELDS, "hint", "edits") if includes_hints else FUNCTION_FIELDS,
        "scripts": (*SCRIPT_FIELDS, "hint") if includes_hints else SCRIPT_FIELDS,
        "unplaced": UNIDENTIFIED_FIELDS,
    }
    document = {
        section: [
            serialise_finding(finding, fields, report.path)
            for report in reports
            for finding in getattr(report, section)
        ]
        for section, fields in fields_by_section.items()
    }
    document["paths"] = [
        {
            "path": report.path,
            "points": report.points,
            "parts": [part._asdict() for part in report.parts],
            "submissions": report.submissions,
            "problems": report.problems,
        }
        for report in reports
    ]
    return document


def serialise_finding(finding: Finding, fields: Sequence[str], path: str) -> dict[str, Any]:
    """Return the JSON row with the `fields` of `finding`, which is from the report on `path`."""
    row = {name: getattr(finding, name) for name in fields} | {"path": path}
    if location := finding.at:
        row["at"] = {key: location[key] for key in ("file", "line", "cell") if location[key]}
    return row
