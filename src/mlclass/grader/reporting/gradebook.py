"""A class's marks as a CSV file, and each submission's feedback as a text file beside it."""

import copy
import itertools
import os
import re
from collections.abc import Collection, Iterable, Sequence
from pathlib import Path

from mlclass.grader.reporting.marks_file import KEY_COLUMN, MarksTable, escape_path, replace_file
from mlclass.grader.reporting.report import Report
from mlclass.grader.reporting.summary import format_remarks
from mlclass.grader.reporting.text import MAX_WIDTH, render_report
from mlclass.grader.scoring import POINTS, count_common_directories

MARKS_FILE = "marks.csv"
MAX_STEM_LENGTH = 60  # keeps a feedback file's name within every file system's limit
FEEDBACK_NAME = re.compile(r"(?:\./)?([\w.-]+\.txt)")


class Gradebook:
    """Writes the marks and the feedback for `paths` to `output_directory`.

    If `updates`, it replaces their rows and feedback files there, and keeps all others. Otherwise
    it raises FileExistsError at once if one of its files exists.
    """

    def __init__(
        self,
        output_directory: Path,
        paths: Sequence[Path],
        includes_hints: bool,
        pass_mark: int | None,
        updates: bool = False,
    ) -> None:
        self.output_directory = output_directory
        self.marks_file = output_directory / MARKS_FILE
        self.includes_hints, self.pass_mark = includes_hints, pass_mark
        self.reports: dict[int, Report] = {}
        if updates:
            self.table = self.read_table()
            self.feedback_names = self.reuse_feedback_names(paths)
            return
        self.table = MarksTable()
        self.feedback_names = choose_feedback_names(paths)
        for name in MARKS_FILE, *self.feedback_names:
            if os.path.lexists(file := output_directory / name):
                raise FileExistsError(
                    f"{file} already exists: pass a new directory to --out, or add --update"
                )

    def read_table(self) -> MarksTable:
        """Return the existing marks. Raises OSError or ValueError if they cannot be updated."""
        if not self.marks_file.is_file():
            raise FileNotFoundError(f"--update requires {self.marks_file}, which does not exist")
        table = MarksTable.read(self.marks_file)
        if "passed" in table.columns and self.pass_mark is None:
            raise ValueError(f"{self.marks_file} has the column passed: give the same --pass-mark")
        return table

    def reuse_feedback_names(self, paths: Sequence[Path]) -> list[str]:
        """Return for each of `paths` the feedback file that its row names, or an unused name."""
        names = choose_feedback_names(paths, os.listdir(self.output_directory))
        for index, path in enumerate(paths):
            row = self.table.find_row(str(path))
            if match := row and FEEDBACK_NAME.fullmatch(self.table.get_cell(row, "feedback")):
                names[index] = match[1]
        return names

    def add_report(self, index: int, report: Report) -> None:
        """Save `report`, for the path at `index`. The table is rewritten: it may gain columns."""
        self.output_directory.mkdir(parents=True, exist_ok=True)
        hint_command = "mlclass check YOUR_DIRECTORY --hint"
        feedback = render_report(report, MAX_WIDTH, self.includes_hints, hint_command).plain
        feedback_file = self.output_directory / self.feedback_names[index]
        replace_file(feedback_file, f"{feedback or format_remarks(report)}\n", "utf-8")
        self.reports[index] = report
        self.build_table().write(self.marks_file)

    def build_table(self) -> MarksTable:
        """Return the initial table with a row for each report so far, in the order of the paths."""
        table = copy.deepcopy(self.table)
        exercises = {exercise for report in self.reports.values() for exercise in report.points}
        exercises |= {exercise for exercise, _ in POINTS if f"{exercise} total" in table.columns}
        passed = [] if self.pass_mark is None else ["passed"]
        columns = [*list_point_columns(exercises), *passed, "remarks", "feedback"]
        table.add_columns([KEY_COLUMN, *columns])
        for index, report in sorted(self.reports.items()):
            table.set_row(report.path, dict.fromkeys(columns, "") | self.build_cells(index))
        return table

    def build_cells(self, index: int) -> dict[str, str]:
        """Return the cells for the path at `index`, by column."""
        report = self.reports[index]
        cells = {
            "remarks": format_remarks(report),  # which never starts with the learner's text
            "feedback": escape_path(self.feedback_names[index]),
        }
        cells |= {f"{part.exercise} {part.name}": str(part.earned) for part in report.parts}
        cells |= {f"{exercise} total": str(total) for exercise, total in report.points.items()}
        if self.pass_mark is not None:
            cells["passed"] = "yes" if report.reaches(self.pass_mark) else "no"
        return cells


def list_point_columns(exercises: Collection[str]) -> list[str]:
    """Return the columns for the parts and the total of each of `exercises`."""
    columns = []
    for exercise in sorted(exercises):
        parts = [part for key, points in POINTS.items() if key[0] == exercise for part in points]
        columns += [f"{exercise} {part}" for part in [*parts, "total"]]
    return columns


def choose_feedback_names(paths: Sequence[Path], existing_names: Iterable[str] = ()) -> list[str]:
    """Return a file name for each of `paths`, distinct from `existing_names` and each other.

    They are distinct even if case is ignored.
    """
    split_paths = [Path(os.path.abspath(path)).parts for path in paths]
    common_count = count_common_directories(split_paths)
    names, used = [], set(map(str.casefold, existing_names))
    for parts in split_paths:
        stem = re.sub(r"[^\w.-]+", "_", "_".join(parts[common_count:]))[-MAX_STEM_LENGTH:]
        name, suffixes = f"{stem}.txt", itertools.count(2)
        while name.casefold() in used:
            name = f"{stem}-{next(suffixes)}.txt"
        names.append(name)
        used.add(name.casefold())
    return names
