"""A result with its diagnostics rendered: the rows of a report."""

from dataclasses import dataclass
from typing import Any

from mlclass._core.comparison.idioms import get_idiom
from mlclass._core.comparison.location import SourceLocation
from mlclass._core.comparison.verdict import Verdict
from mlclass.grader.reporting.intercept_notation import convert_to_intercept_notation
from mlclass.grader.reporting.messages import render_message, render_paragraph
from mlclass.grader.results import Result


@dataclass(frozen=True)
class Finding:
    """The verdict on a function or a script. Each JSON field of its row is an attribute."""

    result: Result
    cause: str
    hint: str
    details: list[str]
    notes: list[str]

    @property
    def verdict(self) -> Verdict:
        return self.result.verdict

    @property
    def code(self) -> str | None:
        """The stable identifier of its first cause."""
        return next((cause.code for cause in self.result.explanation.causes), None)

    @property
    def name(self) -> str:
        return self.result.name

    @property
    def exercise(self) -> str:
        return self.result.identity.exercise

    @property
    def function(self) -> str:
        """The course's name for it."""
        return self.result.identity.function

    @property
    def file(self) -> str:
        return self.result.location.file.as_posix()

    @property
    def line(self) -> int:
        return self.result.location.line

    @property
    def cell(self) -> int | None:
        return self.result.location.cell

    @property
    def convention(self) -> list[str]:
        return list(map(str, self.result.calling.conventions))

    @property
    def outputs(self) -> list[str]:
        return list(self.result.measurements.outputs)

    @property
    def mistakes(self) -> list[str]:
        return list(self.result.explanation.mistakes)

    @property
    def replaced_callees(self) -> list[str]:
        """The names of the faulty or missing callees that the reference replaced."""
        return [callee.rpartition(":")[2] for callee in self.result.replaced_callees]

    @property
    def is_convention_recorded(self) -> bool:
        """Whether the learner's own calls show `convention`. Otherwise it was assumed."""
        return self.result.calling.is_recorded

    @property
    def phrase(self) -> str:
        """The title of the phrasebook's row that covers its patch."""
        code = self.result.explanation.idiom
        return code and get_idiom(code).title

    @property
    def example(self) -> dict[str, Any] | None:
        if not (example := self.result.explanation.counterexample):
            return None
        return {
            "input": dict(example.arguments),
            "output": example.output,
            "yours": example.actual,
            "expected": example.expected,
        }

    @property
    def at(self) -> dict[str, Any] | None:
        """The faulty line."""
        location = self.result.explanation.location
        return serialise_location(location) if location else None

    @property
    def related(self) -> list[dict[str, Any]]:
        """The line that raises, if the fault is earlier, and other suspected lines."""
        return list(map(serialise_location, self.result.explanation.related_locations))

    @property
    def edits(self) -> list[dict[str, Any]]:
        """The lines of its verified patch."""
        return [
            serialise_location(edit.location) | {"fixed": edit.replacement}
            for edit in self.result.explanation.patch
        ]


def render_finding(result: Result) -> Finding:
    """Return the finding for the function's `result`, in the notation of its own language."""
    result = convert_to_intercept_notation(result)
    explanation, is_octave = result.explanation, result.is_octave
    return Finding(
        result,
        cause=render_paragraph(explanation.causes, is_octave),
        hint=render_paragraph(explanation.hints, is_octave),
        details=[render_message(detail, is_octave) for detail in explanation.details],
        notes=[render_message(note, is_octave) for note in result.notes],
    )


def serialise_location(location: SourceLocation) -> dict[str, Any]:
    """Return `location` with the keys that JSON reports use."""
    return {
        "file": location.file.as_posix(),
        "line": location.line,
        "cell": location.cell,
        "code": location.source_text,
    }
