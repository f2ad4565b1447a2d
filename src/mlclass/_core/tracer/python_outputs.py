"""Record what Python code prints, plots and writes. rewriting.py inserts the calls of the hooks.

Each line's outputs are recorded up to MAX_OUTPUTS and MAX_OUTPUT_ENTRIES, and only summed after
that, so memory does not grow with the length of a loop.
"""

import builtins
import io
import math
import os
import sys
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from types import FrameType
from typing import Any

import numpy as np

from mlclass._core.execution.access_policy import WRITE_FLAGS
from mlclass._core.execution.compiler import USER_MODULE_MARKER
from mlclass._core.source.statements import Statement, StatementTable
from mlclass._core.tracer.events import (
    MAX_OUTPUT_ENTRIES,
    MAX_OUTPUTS,
    EventKind,
    Output,
    OutputKind,
    OutputValue,
    Snapshot,
)
from mlclass._core.tracer.plots import Argument, build_plot_outputs
from mlclass._core.tracer.printed_text import NamedPart, build_text_output
from mlclass._core.tracer.snapshots import extract_parts, take_snapshot, to_numeric_array


@dataclass
class _LineTotals:
    """The outputs of one statement so far. `last` is the last that was recorded."""

    count: int = 0
    entry_count: int = 0
    last: Output | None = None
    omitted_count: int = 0
    omitted_checksum: float = 0.0


class OutputRecorder:
    """Appends outputs to `log`. `is_in_step` tells whether a frame's statement is being recorded.

    Unless `is_complete`, it records only the numeric arguments of prints in recorded steps.
    """

    def __init__(
        self,
        log: list[tuple[Any, ...]],
        get_statements: Callable[[str], StatementTable | None],
        is_in_step: Callable[[FrameType], bool],
        is_complete: bool,
    ) -> None:
        self.log, self.get_statements = log, get_statements
        self.is_in_step, self.is_complete = is_in_step, is_complete
        self.written_files: dict[Path, None] = {}  # in the order of their last opening
        self._captured_values: list[Any] = []
        self._totals: dict[Statement, _LineTotals] = {}
        self._streams: set[io.IOBase] = set()
        self._marked_files: set[str] = set()  # in this step

    # Hooks

    def count_captured(self) -> int:
        """Return the index of the next captured value. A print's argument may itself print."""
        return len(self._captured_values)

    def capture_value[T](self, value: T) -> T:
        """Keep `value`, which the current print statement formats, and return it."""
        self._captured_values.append(value)
        return value

    def capture_items(self, items: Iterable[Any]) -> list[Any]:
        """Keep and return the `items` of print(*items)."""
        self._captured_values += (items := list(items))
        return items

    def call_printer(
        self, start: int, label: str, printer: Callable[..., Any], /, *args: Any, **options: Any
    ) -> None:
        """Call `printer`, and record the values captured from the index `start` on."""
        values = self._captured_values[start:]
        del self._captured_values[start:]
        if printer is builtins.print:
            args = tuple(map(str, args))  # once, since it is slow and may run the user's code
        printer(*args, **options)
        is_users = USER_MODULE_MARKER in getattr(printer, "__globals__", ())
        if not is_users and options.get("file") in (None, sys.stdout):
            texts = [argument for argument in args if isinstance(argument, str)]
            self._record_text(OutputKind.PRINT, sys._getframe(1), label, values, " ".join(texts))

    def record_named_value(self, key: str, *values: Any) -> tuple[Any, ...]:
        """Record the first numeric value of a call such as log("loss", x); return its arguments."""
        if key.isidentifier() and self.is_in_step(frame := sys._getframe(1)):
            arrays = [array for array in map(to_numeric_array, values) if array is not None]
            if arrays and (statement := self._admit(frame, arrays[:1])):
                output = Output(OutputKind.KEYED, key, (OutputValue(take_snapshot(arrays[0])),))
                self._add_output(output, statement, frame)
        return key, *values

    def record_cell_result(self, value: Any) -> None:
        """Record `value`, that of the last expression of a notebook's cell."""
        if self.is_complete and value is not None:
            frame = sys._getframe(1)
            statement = self._find_statement(frame)
            self._record_text(OutputKind.CELL, frame, statement.code if statement else "", [value])

    # Plots

    def record_plot(self, function: str, arguments: Sequence[Any]) -> None:
        """Record the data in `arguments`, which are as for the Octave `function`."""
        frame = self._find_user_frame()
        parts = [item if isinstance(item, str) else _to_plot_array(item) for item in arguments]
        snapshots: list[Argument] = [
            take_snapshot(part) if isinstance(part, np.ndarray) else part for part in parts
        ]
        for output in build_plot_outputs(function, snapshots):
            arrays = [value.snapshot.data for value in output.values]
            if frame and (statement := self._admit(frame, arrays)):
                self._add_output(output, statement, frame)

    def record_label(self, text: str) -> None:
        """Record the numbers in `text`, a title, axis label, annotation or legend entry."""
        if any(map(str.isdigit, text)) and (frame := self._find_user_frame()):
            self._record_text(OutputKind.LABEL, frame, "", [text], text)

    # Files

    def watch_files(self, directory: Path) -> None:
        """Record each file under `directory` that this process opens for writing from now on."""

        def audit(event: str, arguments: tuple[Any, ...]) -> None:
            if event == "open" and arguments[2] & WRITE_FLAGS and not isinstance(arguments[0], int):
                file = Path(os.path.abspath(os.fsdecode(arguments[0])))
                if file.is_relative_to(directory):
                    self.written_files.pop(file, None)
                    self.written_files[file] = None
                    self._mark_write(file.name)

        sys.addaudithook(audit)

    def begin_step(self, statement: Statement, variables: Mapping[str, Any]) -> None:
        """Mark `statement` as a writer of each open file among the `variables` that it reads."""
        self._marked_files.clear()
        if not self.written_files:
            return
        for value in map(variables.get, statement.reads):
            if isinstance(value, io.IOBase) and not value.closed and value.writable():
                name = os.path.basename(str(getattr(value, "name", "")))
                if any(file.name == name for file in self.written_files):
                    self._streams.add(value)
                    self._mark_write(name)
            elif type(value).__module__ in ("csv", "_csv"):  # a writer does not expose its file
                self._mark_write(next(reversed(self.written_files)).name)

    def _mark_write(self, name: str) -> None:
        if name not in self._marked_files:
            self._marked_files.add(name)
            self.log.append((EventKind.WRITE, name))

    def finish(self) -> None:
        """Flush the files that are still open, and record a summary of each line's omissions."""
        for stream in self._streams:
            with suppress(OSError, ValueError):
                stream.flush()
        for totals in self._totals.values():
            if totals.last and totals.omitted_count:
                value = OutputValue(Snapshot(np.array(totals.omitted_checksum), ()))
                summary = replace(totals.last, values=(value,), strings=(), is_in_step=False)
                self.log.append(
                    (EventKind.OUTPUT, replace(summary, omitted_count=totals.omitted_count))
                )
        self._totals.clear()

    # Recording

    def _record_text(
        self, kind: OutputKind, frame: FrameType, label: str, values: list[Any], text: str = ""
    ) -> None:
        if not (statement := self._admit(frame, values)):
            return
        parts: list[NamedPart] = []
        for value in values:
            members = list(extract_parts("", value))
            is_table = members and not members[0][0]  # whose columns would repeat its entries
            for name, part in members[:1] if is_table else members:
                if isinstance(part, np.ndarray):
                    parts.append((name[1:], take_snapshot(part, self.is_complete)))
                elif self.is_complete:
                    parts.append((name[1:], str(part)))
        output = build_text_output(kind, statement, label, parts, text)
        if output.values or (self.is_complete and kind is OutputKind.PRINT):
            self._add_output(output, statement, frame)

    def _admit(self, frame: FrameType, values: Iterable[Any]) -> Statement | None:
        """Return the statement of `frame` if its output of `values` is to be recorded in full."""
        if not (self.is_complete or self.is_in_step(frame)):
            return None
        if not (statement := self._find_statement(frame)):
            return None
        totals = self._totals.get(statement)
        if totals and (totals.count >= MAX_OUTPUTS or totals.entry_count >= MAX_OUTPUT_ENTRIES):
            totals.omitted_count += 1
            totals.omitted_checksum += sum(map(_compute_checksum, values))
            return None
        return statement

    def _add_output(self, output: Output, statement: Statement, frame: FrameType) -> None:
        totals = self._totals.setdefault(statement, _LineTotals())
        totals.last = replace(
            output,
            file=statement.file,
            line=statement.absolute_line,
            is_in_step=self.is_in_step(frame),
        )
        totals.count += 1
        totals.entry_count += sum(value.snapshot.data.size for value in output.values)
        self.log.append((EventKind.OUTPUT, totals.last))

    def _find_statement(self, frame: FrameType) -> Statement | None:
        return (self.get_statements(frame.f_code.co_filename) or {}).get(frame.f_lineno)

    def _find_user_frame(self) -> FrameType | None:
        frame: FrameType | None = sys._getframe(1)
        while frame and not self._find_statement(frame):
            frame = frame.f_back
        return frame


def _to_plot_array(value: Any) -> np.ndarray | None:
    """Return the numbers that Matplotlib plots for `value`. It discards imaginary parts."""
    array = to_numeric_array(list(value) if isinstance(value, range) else value)
    return None if array is None else array.real


def _compute_checksum(value: Any) -> float:
    """Return the contribution of `value` to a summary: see `Output.omitted_count`."""
    if isinstance(value, int | float):
        return abs(value) + value / 2 if abs(value) < math.inf else 0.0
    if (array := to_numeric_array(value)) is None:
        return 0.0
    entries = array[np.isfinite(array)] * 1.0
    return float(np.sum(np.abs(entries) + entries.real / 2))
