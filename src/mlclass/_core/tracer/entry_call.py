"""Capture the arguments of the Python call that corresponds to an Octave function file."""

import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from types import FrameType
from typing import Any

import numpy as np

from mlclass._core.source.statements import StatementTable, normalise_name
from mlclass._core.tracer.events import Watchpoint
from mlclass._core.tracer.python_recorder import RecordedFrame, Recorder
from mlclass._core.tracer.snapshots import to_numeric_array


@dataclass(frozen=True)
class EntryCall:
    call_index: int  # in Trace.calls
    arguments: dict[str, Any]  # by parameter, in order; None for one that Octave has no type for
    result_count: int = 0


class EntryRecorder(Recorder):
    """Also keeps the `entry_call`: the first call of one of the functions `entry_functions`.

    With `ends_script`, it raises SystemExit when that call returns a result.
    """

    def __init__(
        self,
        entry_functions: Sequence[str],
        get_statements: Callable[[str], StatementTable | None],
        watchpoint: Watchpoint | None,
        optimisers: Sequence[str],
        ends_script: bool = False,
    ) -> None:
        super().__init__(get_statements, watchpoint, optimisers, is_complete=True)
        self.entry_functions = set(map(normalise_name, entry_functions))
        self.entry_call: EntryCall | None = None
        self.ends_script = ends_script

    def enter_frame(self, frame: FrameType, statements: StatementTable) -> None:
        super().enter_frame(frame, statements)
        code = frame.f_code
        if not self.entry_call and normalise_name(code.co_name) in self.entry_functions:
            parameters = code.co_varnames[: code.co_argcount + code.co_kwonlyargcount]
            arguments = {name: _copy_argument(frame.f_locals[name]) for name in parameters}
            arguments.pop("self", None)
            self.entry_call = EntryCall(self.stack[-1].call_index, arguments)
            self.stack[-1].keeps_full_arrays = True  # as Octave's outermost call does

    def exit_frame(self, recorded: RecordedFrame, result: Any) -> None:
        super().exit_frame(recorded, result)
        is_entry = self.entry_call and self.entry_call.call_index == recorded.call_index
        if self.entry_call and is_entry and result is not None:
            result_count = len(result) if isinstance(result, tuple) else 1
            self.entry_call = replace(self.entry_call, result_count=result_count)
            if self.ends_script:  # whose remaining statements say nothing of the function
                raise SystemExit


def _copy_argument(value: Any) -> Any:
    """Return a copy of `value` made of arrays, strings, tuples and dicts, or else None."""
    if isinstance(value, str | os.PathLike):
        return str(value)
    if value is None:
        return np.empty((0, 0))
    if isinstance(value, np.ndarray) and value.dtype.kind in "biufc":
        return np.array(value)
    if (array := to_numeric_array(value)) is not None:
        return np.array(value) if isinstance(value, list | tuple) else array.copy()
    if isinstance(value, Mapping):
        members = {str(key): _copy_argument(member) for key, member in value.items()}
        return None if any(member is None for member in members.values()) else members
    if isinstance(value, list | tuple):
        items = tuple(map(_copy_argument, value))
        return None if any(item is None for item in items) else items
    return None
