"""Choose what the learner should do next, and find the lesson's section for it."""

import contextlib
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path

from mlclass._core.comparison.verdict import Verdict
from mlclass._course import EXERCISES
from mlclass._course.registry import COURSE_SPECS
from mlclass._course.spec import FunctionSpec
from mlclass._paths import EXERCISES_ROOT
from mlclass.grader.reporting.report import Report
from mlclass.grader.scoring import select_counted


class Action(StrEnum):
    FIX = "fix"
    WRITE = "write"
    CONTINUE = "continue"  # the function follows those that were graded, and may be written
    START = "start"  # every function of the previous exercise is right


@dataclass(frozen=True)
class NextStep:
    action: Action
    exercise: str
    function: str = ""


def find_next_step(report: Report) -> NextStep | None:
    """Return the first step in the lessons' order that `report` shows to be open, if any."""
    if report.submissions or not report.functions:
        return None
    verdicts = collect_verdicts(report)
    for spec, spec_verdicts in verdicts.items():
        if any(verdict.is_failure for verdict in spec_verdicts):
            return NextStep(Action.FIX, spec.exercise, spec.name)
        if Verdict.NOT_ATTEMPTED in spec_verdicts:
            return NextStep(Action.WRITE, spec.exercise, spec.name)
    if report.failed or any(finding.verdict is not Verdict.RIGHT for finding in report.functions):
        return None
    return find_following_step(verdicts)


def collect_verdicts(report: Report) -> dict[FunctionSpec, set[Verdict]]:
    """Return the verdicts in `report` on each homework function of its exercises, in order."""
    results = [finding.result for finding in report.functions]
    exercises = report.exercises or {
        result.identity.exercise for result in results if not result.identity.is_borrowed
    }
    verdicts = {}
    for spec in COURSE_SPECS:
        if spec.origin == "homework" and spec.exercise in exercises:
            copies = [result for result in results if result.identity.key == spec.key]
            verdicts[spec] = {result.verdict for result in select_counted(copies)}
    return verdicts


def find_following_step(verdicts: dict[FunctionSpec, set[Verdict]]) -> NextStep | None:
    """Return the function or exercise after the last function that has `verdicts`, if any.

    A function without verdicts may be in another file, so it is not reported as unwritten.
    """
    specs = list(verdicts)
    if not (graded := [index for index, spec in enumerate(specs) if verdicts[spec]]):
        return None
    if following := specs[graded[-1] + 1 :]:
        return NextStep(Action.CONTINUE, following[0].exercise, following[0].name)
    later = [exercise for exercise in EXERCISES if exercise > specs[-1].exercise]
    is_complete = all(verdicts[spec] for spec in specs if spec.points)
    return NextStep(Action.START, later[0]) if is_complete and later else None


def find_lesson(exercise: str, directory: Path) -> Path:
    """Return the lesson for `exercise` that `start` wrote to `directory`, or the installed one."""
    for name in f"{exercise}.md", "README.md", f"{exercise}.ipynb":
        with contextlib.suppress(OSError):
            if f"# Exercise {exercise[2:]}: ".encode() in (directory / name).read_bytes():
                return directory / name
    return EXERCISES_ROOT / "docs" / f"{exercise}.md"


def format_next_step(step: NextStep, directory: Path | None) -> str:
    """Return the sentence for `step`. It names the lesson's file, if `directory` was graded."""
    if step.action is Action.START:
        return f"Next: mlclass start {step.exercise} my_{step.exercise}"
    lesson = find_lesson(step.exercise, directory) if directory else f"the {step.exercise} lesson"
    task = "Next in the lesson:" if step.action is Action.CONTINUE else f"Next: {step.action}"
    return f"{task} {step.function}. See its section in {lesson}"
