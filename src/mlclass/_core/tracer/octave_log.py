"""Decode the rows that m_files/recorder/mlclass_step.m writes as the events of events.py.

A row has a kind, two integers, a text, and an array with its shape. The snapshots of an event
precede it, as rows of their own.
"""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from mlclass._core.octave import OctaveError
from mlclass._core.source.statements import Statement, StatementTable
from mlclass._core.tracer.events import (
    MAX_TEXT_LENGTH,
    EventKind,
    Output,
    OutputKind,
    OutputValue,
    Snapshot,
)
from mlclass._core.tracer.plots import build_plot_outputs
from mlclass._core.tracer.printed_text import build_text_output, extract_label
from mlclass._core.tracer.subexpressions import SubexpressionRequest

SNAPSHOT_ROW, INTERNAL_ERROR_ROW = 0, -1  # the kinds of row that are no EventKind
ROW_SEPARATOR, FIELD_SEPARATOR = "\036", "\037"

type Event = tuple[Any, ...]
type Parts = dict[str, Snapshot | str]


class LogDecoder:
    """`files` are the traced files, in Octave's order. Strings are kept if `is_complete`."""

    def __init__(
        self,
        files: Sequence[Path],
        get_statements: Callable[[Path], StatementTable],
        optimiser_pattern: re.Pattern[str],
        subexpressions: Sequence[SubexpressionRequest],
        is_complete: bool,
    ) -> None:
        self.files, self.subexpressions, self.is_complete = files, subexpressions, is_complete
        self.tables = {file: get_statements(file) for file in files}
        self.optimiser_pattern = optimiser_pattern
        self.optimising_functions = _find_optimising_functions(self.tables, optimiser_pattern)
        self.written_files: list[Path] = []
        self._call_stack: list[Path] = []
        self._statement: Statement | None = None  # the last to begin
        self._file_variables: dict[str, str] = {}  # the file that each was opened on

    def decode_events(self, log: dict[str, Any]) -> Iterator[Event]:
        """Yield the events in `log`, and fill in `written_files`."""
        parts: Parts = {}
        columns = (
            log["events"].astype(int).tolist(),
            log["texts"].split(ROW_SEPARATOR),
            log["data"].flat,
            log["shapes"].flat,
        )
        for (kind, first, second), text, data, shape in zip(*columns, strict=False):
            if kind == EventKind.OUTPUT:
                yield from self._decode_outputs(first, bool(second), text, int(data.item()), parts)
            elif kind != SNAPSHOT_ROW:
                yield from self._decode_row(kind, first, second, text, parts)
            elif not isinstance(data, str):
                parts[text] = Snapshot(data.squeeze(), tuple(int(n) for n in shape.flat if n != 1))
            elif self.is_complete:
                parts[text] = data[:MAX_TEXT_LENGTH]
            if kind != SNAPSHOT_ROW:
                parts = {}

    def _decode_row(
        self, kind: int, first: int, second: int, text: str, parts: Parts
    ) -> Iterator[Event]:
        if kind == INTERNAL_ERROR_ROW:
            raise OctaveError(f"Octave could not be traced: {text}")
        match kind := EventKind(kind):
            case EventKind.CHANGES:
                if texts := {name: part for name, part in parts.items() if isinstance(part, str)}:
                    yield EventKind.TEXTS, texts
                yield kind, {name: part for name, part in parts.items() if name not in texts}, first
            case EventKind.STEP:
                yield kind, first, second
                self._statement = self.tables[self._call_stack[-1]].get(first)
                yield from self._infer_events(self._statement.reads if self._statement else ())
            case EventKind.OPTIMISER:
                yield kind, True
            case EventKind.PROBE:
                yield kind, first
            case EventKind.CALL:
                self._call_stack.append(self.files[first - 1])
                yield kind, self._call_stack[-1], text.rpartition(">")[2], second
            case EventKind.RETURN:
                self._call_stack.pop()
                yield kind, None
            case EventKind.WRITE:
                self.written_files.append(Path(text))
                if self._statement and "fopen" in self._statement.reads:
                    self._file_variables |= dict.fromkeys(
                        self._statement.writes[:1], Path(text).name
                    )
                yield kind, Path(text).name
            case EventKind.SUBEXPRESSION if isinstance(snapshot := parts.get(""), Snapshot):
                yield kind, self.subexpressions[first - 1].with_value(snapshot)

    def _infer_events(self, reads: Sequence[str]) -> Iterator[Event]:
        """Yield the events that follow from the names that the new step's statement `reads`."""
        if not self.optimising_functions.isdisjoint(reads):
            yield EventKind.OPTIMISER, any(map(self.optimiser_pattern.match, reads)), False
        for variable in [name for name in reads if name in self._file_variables]:
            yield EventKind.WRITE, self._file_variables[variable]
            if "fclose" in reads:
                del self._file_variables[variable]

    def _decode_outputs(
        self, file_number: int, is_in_step: bool, text: str, omitted_count: int, parts: Parts
    ) -> Iterator[Event]:
        """Yield the events of a row that mlclass_output.m wrote. `parts` are its arguments."""
        kind, function, line, template, printed, *_ = text.split(FIELD_SEPARATOR)
        file = self.files[file_number - 1]
        statement = self.tables[file].get(int(line))
        if omitted_count and isinstance(total := parts["1"], Snapshot):
            label = function if kind == OutputKind.PLOT else extract_label(template)
            outputs = [Output(OutputKind(kind), label, (OutputValue(total),))]
        else:
            outputs = _build_outputs(
                OutputKind(kind), function, statement, template, printed, parts
            )
        for output in outputs:
            if output.values or (self.is_complete and output.kind is OutputKind.PRINT):
                located = replace(
                    output,
                    file=file,
                    line=statement.absolute_line if statement else int(line),
                    is_in_step=is_in_step,
                    omitted_count=omitted_count,
                )
                yield EventKind.OUTPUT, located


def _build_outputs(
    kind: OutputKind,
    function: str,
    statement: Statement | None,
    template: str,
    printed: str,
    parts: Parts,
) -> list[Output]:
    """Return the outputs of a call of `function`. `parts` are named by argument, from "1"."""
    texts = [part for part in parts.values() if isinstance(part, str)]
    if kind is OutputKind.LABEL and function != "legend":
        texts = texts[:1]  # the other arguments are coordinates and properties
    captions = (build_text_output(OutputKind.LABEL, statement, "", [("", t)], t) for t in texts)
    if kind is OutputKind.LABEL:
        return list(captions)
    if kind is OutputKind.PLOT:  # a computed string among its arguments is a legend entry
        count = max((int(name.partition(".")[0]) for name in parts), default=0)
        arguments = [parts.get(str(number)) for number in range(1, count + 1)]
        return [*build_plot_outputs(function, arguments[_has_axes_handle(arguments) :]), *captions]
    if function == "printf" and printed and not parts:  # its template may have been computed
        template, parts = "", {"1": printed[:MAX_TEXT_LENGTH]}
    named_parts = [(name.partition(".")[2], part) for name, part in parts.items()]
    text = printed or " ".join(part for _, part in named_parts if isinstance(part, str))
    return [build_text_output(kind, statement, template, named_parts, text)]


def _has_axes_handle(arguments: Sequence[Snapshot | str | None]) -> bool:
    """Return whether `arguments` begin with 0, the handle that a stub returns, and an array."""
    match arguments:
        case [Snapshot(handle, ()), Snapshot(_, shape), *_]:
            return bool(handle == 0 and shape)
    return False


def _find_optimising_functions(
    tables: dict[Path, StatementTable], optimiser_pattern: re.Pattern[str]
) -> set[str]:
    """Return the optimisers that `tables` name, and the functions that reach one of them."""
    reads = {f.stem: {name for s in t.values() for name in s.reads} for f, t in tables.items()}
    functions = set(filter(optimiser_pattern.match, set().union(*reads.values())))
    while callers := {caller for caller, names in reads.items() if names & functions} - functions:
        functions |= callers
    return functions
