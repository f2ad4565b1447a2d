"""Record Python's execution with sys.monitoring, as the event log that events.py defines.

The cost must not grow with the work done in libraries, or with the number of calls in a loop:

- Only PY_START and PY_UNWIND are global events. A library function disables PY_START at its first
  call, and then runs at full speed.
- LINE and PY_RETURN are enabled for a code object only while a call of it is being recorded.
- Variables are read only in the first iterations of each statement. After those, its LINE event
  is disabled, as is PY_START for its callees, until the next recorded step or return.
- The callbacks avoid sys._getframe(), id() and `f_code` where they can. Each raises an audit event,
  and the access policy's hook then doubles the cost of a line.

Invariant: `Recorder.stack` holds the frames that are being recorded, outermost first. An event for
any frame but the last is ignored, so other threads and unrecorded recursive calls leave no trace.
"""

import ast
import inspect
import math
import re
import sys
import threading
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, field
from enum import Enum, auto
from functools import wraps
from pathlib import Path
from types import CodeType, FrameType
from typing import Any

import numpy as np

from mlclass._core.execution.script_failures import Failure
from mlclass._core.source.python import PythonSource
from mlclass._core.source.statements import Statement, StatementTable, normalise_name
from mlclass._core.tracer import rewriting
from mlclass._core.tracer.broadcasts import find_square_broadcast
from mlclass._core.tracer.events import (
    LARGE_ARRAY_SIZE,
    MAX_FOLLOWED_CALLS,
    MAX_FOLLOWED_ITERATIONS,
    MAX_ITERATIONS,
    MAX_STEPS,
    EventKind,
    Snapshot,
    Watchpoint,
    are_identical,
)
from mlclass._core.tracer.python_outputs import OutputRecorder
from mlclass._core.tracer.random_replay import patch_attributes
from mlclass._core.tracer.snapshots import extract_parts, take_snapshot, to_numeric_array

OPTIMISER_NAMES = r"fmin\w*|minimi[sz]e\w*"
OPTIMISER_LIBRARIES = re.compile(r"scipy.(optimize|integrate)|sklearn.(linear|svm|neural|cluster)")
MAX_COUNTED_CALLS = 100  # of one function by one statement, before its PY_START is disabled

EVENTS = sys.monitoring.events
TOOL_IDS = (3, 4, 2, 5, 1, 0)  # the unreserved ones first
RESUMABLE_FLAGS = inspect.CO_GENERATOR | inspect.CO_COROUTINE | inspect.CO_ASYNC_GENERATOR


class CodeKind(Enum):
    """The kinds of code object that have no statement table."""

    IGNORED = auto()
    OPTIMISER = auto()


@dataclass
class RecordedFrame:
    frame: FrameType
    code: CodeType
    statements: StatementTable
    call_index: int
    keeps_full_arrays: bool
    statement: Statement | None = None  # the one that is running
    iteration_counts: Counter[Statement] = field(default_factory=Counter)
    callee_counts: Counter[CodeType] = field(default_factory=Counter)  # in this step
    is_main: bool = False  # it is the script, or a call such as main() whose result is unused
    is_recursive: bool = False  # so an event for `code` may belong to another frame
    is_optimising: bool = False  # in this step
    last_values: dict[str, Snapshot] = field(default_factory=dict)
    last_texts: dict[str, str | None] = field(default_factory=dict)
    last_identities: dict[str, int] = field(default_factory=dict)
    dirty_names: set[str] = field(default_factory=set)  # used since the variables were last read

    @property
    def iteration(self) -> int:
        return self.iteration_counts[self.statement] if self.statement else 0


class Recorder:
    """Records the calls of each file for which `get_statements` returns a statement table.

    `optimisers` names further functions to treat as optimisers. The results are `log` and, with a
    `watchpoint`, `checksums`: the variable's sum of magnitudes at each iteration that `log` omits.
    With `is_complete`, it records strings and every output too. It is a ScriptObserver, and also
    works on a plain call inside record().
    """

    def __init__(
        self,
        get_statements: Callable[[str], StatementTable | None],
        watchpoint: Watchpoint | None = None,
        optimisers: Sequence[str] = (),
        is_complete: bool = False,
    ) -> None:
        self.get_statements, self.watchpoint = get_statements, watchpoint
        self.log: list[tuple[Any, ...]] = []
        self.is_complete = is_complete
        self.outputs = OutputRecorder(self.log, get_statements, self._is_in_step, is_complete)
        self.checksums: list[float] = []
        self.stack: list[RecordedFrame] = []
        self._optimiser_names = re.compile(
            "|".join([OPTIMISER_NAMES, *map(normalise_name, optimisers)])
        )
        self._call_count = self._step_count = 0
        # By file, name and flags: a code object is slow to hash, and its equality ignores the file.
        self._code_kinds: dict[tuple[str, str, int], StatementTable | CodeKind] = {}
        self._has_disabled_events = False  # of user code
        self._tool_id = self._thread_id = 0

    @contextmanager
    def record(self) -> Iterator[None]:
        """Record what this thread runs inside the block."""
        monitoring = sys.monitoring
        tool_id = next((index for index in TOOL_IDS if monitoring.get_tool(index) is None), None)
        if tool_id is None:
            raise RuntimeError("cannot trace Python: every sys.monitoring tool id is in use")
        callbacks: dict[int, Callable[..., Any]] = {
            EVENTS.PY_START: self._on_start,
            EVENTS.LINE: self._on_line,
            EVENTS.PY_RETURN: self._on_return,
            EVENTS.PY_UNWIND: self._on_unwind,
        }
        self._tool_id, self._thread_id = tool_id, threading.get_ident()
        with zero_new_arrays():
            monitoring.use_tool_id(tool_id, "mlclass")
            try:
                for event, callback in callbacks.items():
                    monitoring.register_callback(tool_id, event, callback)
                monitoring.restart_events()  # an earlier recorder may have disabled this one's code
                monitoring.set_events(tool_id, EVENTS.PY_START | EVENTS.PY_UNWIND)
                yield
            finally:
                monitoring.free_tool_id(tool_id)  # which clears its events and callbacks

    # The rest of the ScriptObserver protocol

    @property
    def hooks(self) -> Mapping[str, Any]:
        return {rewriting.HOOK: self.outputs}

    @property
    def call_depth(self) -> int:
        return len(self.stack)

    @property
    def event_count(self) -> int:
        return len(self.log)

    def create_transform(self, source: PythonSource) -> ast.NodeTransformer:
        return rewriting.OutputCaptureTransform(source)

    def is_main_frame(self, frame: FrameType) -> bool:
        return bool(self.stack) and self.stack[-1].frame is frame and self.stack[-1].is_main

    def record_crash(self, failure: Failure) -> None:
        self.log.append((EventKind.CRASH, failure))

    # sys.monitoring callbacks

    def _on_start(self, code: CodeType, offset: int) -> Any:
        key = code.co_filename, code.co_name, code.co_flags
        if (kind := self._code_kinds.get(key)) is None:
            kind = self._code_kinds[key] = self._classify_code(code)
        if kind is CodeKind.IGNORED:
            return sys.monitoring.DISABLE
        caller = self.stack[-1] if self.stack else None
        if kind is CodeKind.OPTIMISER:
            if caller and not caller.is_optimising and self._is_own_call(sys._getframe(1)):
                caller.is_optimising = True
                self.log.append((EventKind.OPTIMISER, True))
            return None
        if threading.get_ident() != self._thread_id:
            return None
        if caller:
            caller.is_recursive |= caller.code is code
            is_late = caller.iteration > MAX_FOLLOWED_ITERATIONS or self._step_count > MAX_STEPS
            if not _count_call(caller, code) or is_late:
                is_frequent = caller.callee_counts[code] > MAX_COUNTED_CALLS
                return self._disable_event() if is_frequent and not caller.is_optimising else None
        if self._is_own_call(frame := sys._getframe(1)):
            self.enter_frame(frame, kind)
        return None

    def _on_line(self, code: CodeType, line: int) -> Any:
        recorded = self.stack[-1] if self.stack else None
        if not recorded or recorded.code is not code or threading.get_ident() != self._thread_id:
            return None
        if recorded.is_recursive and recorded.frame is not sys._getframe(1):
            return None
        statement = recorded.statements.get(line)
        if statement and statement is not recorded.statement:
            self._record_step(recorded, statement)
        is_watched = self.watchpoint and self.watchpoint.call_index == recorded.call_index
        is_finished = recorded.iteration > MAX_ITERATIONS and not is_watched
        return self._disable_event() if is_finished else None

    def _disable_event(self) -> Any:
        self._has_disabled_events = True
        return sys.monitoring.DISABLE

    def _enable_events(self) -> None:
        if self._has_disabled_events:
            self._has_disabled_events = False
            sys.monitoring.restart_events()

    def _on_return(self, code: CodeType, offset: int, result: Any) -> None:
        if self.stack and self.stack[-1].code is code and self.stack[-1].frame is sys._getframe(1):
            self.exit_frame(self.stack[-1], result)

    def _on_unwind(self, code: CodeType, offset: int, error: BaseException) -> None:
        if self.stack and self.stack[-1].code is code and self.stack[-1].frame is sys._getframe(1):
            self.exit_frame(self.stack[-1], None)

    def _classify_code(self, code: CodeType) -> StatementTable | CodeKind:
        name = code.co_name
        has_optimiser_name = self._optimiser_names.fullmatch(normalise_name(name))
        if has_optimiser_name or OPTIMISER_LIBRARIES.search(code.co_filename):
            return CodeKind.IGNORED if name[0] in "_<" else CodeKind.OPTIMISER
        is_function = code.co_flags & inspect.CO_OPTIMIZED and name[0] != "<"
        is_script = name == "<module>" and not self.stack
        if code.co_flags & RESUMABLE_FLAGS or not (is_function or is_script):
            return CodeKind.IGNORED
        statements = self.get_statements(code.co_filename)
        return CodeKind.IGNORED if statements is None else statements

    def _is_own_call(self, frame: FrameType) -> bool:
        """Return whether `frame` runs in the recorded thread, and not as part of an import."""
        if threading.get_ident() != self._thread_id:
            return False
        ancestor = frame.f_back
        while self.stack and ancestor and ancestor is not self.stack[-1].frame:
            if ancestor.f_code.co_filename.startswith("<frozen importlib"):
                return False
            ancestor = ancestor.f_back
        return True

    # Events

    def enter_frame(self, frame: FrameType, statements: StatementTable) -> None:
        """Start to record `frame`, whose file has the table `statements`."""
        recorded = RecordedFrame(frame, frame.f_code, statements, self._call_count, not self.stack)
        file = next(iter(statements.values())).file if statements else Path()
        first_line = min((line for line in statements if line >= frame.f_lineno), default=0)
        caller = self.stack[-1] if self.stack else None
        self._call_count += 1
        self.log.append((EventKind.CALL, file, frame.f_code.co_qualname, first_line))
        self.stack.append(recorded)
        sys.monitoring.set_local_events(self._tool_id, frame.f_code, EVENTS.LINE | EVENTS.PY_RETURN)
        self._record_changes(recorded, 0)
        if not recorded.last_values:  # a function without numeric arguments is a script's main()
            recorded.keeps_full_arrays = True
            recorded.is_main = not caller or (caller.is_main and _is_bare_call(caller, frame))

    def exit_frame(self, recorded: RecordedFrame, result: Any) -> None:
        """Finish the innermost frame, `recorded`. `result` is None if it raised."""
        self._record_changes(recorded, sys.maxsize)
        results = enumerate(result if isinstance(result, tuple) else (result,), 1)
        parts = {
            name: part
            for position, value in results
            for name, part in extract_parts(f"output {position}", value, self.get_statements)
        }
        if len(self.stack) == 1:
            self.outputs.finish()
        self._record_texts({name: part for name, part in parts.items() if isinstance(part, str)})
        outputs = {
            name: take_snapshot(part, recorded.keeps_full_arrays)
            for name, part in parts.items()
            if isinstance(part, np.ndarray)
        }
        self.stack.pop()
        self.log.append((EventKind.RETURN, outputs))
        self._enable_events()
        if not any(outer.code is recorded.code for outer in self.stack):
            sys.monitoring.set_local_events(self._tool_id, recorded.code, EVENTS.NO_EVENTS)

    def _record_step(self, recorded: RecordedFrame, statement: Statement) -> None:
        iteration = recorded.iteration_counts[statement] = recorded.iteration_counts[statement] + 1
        if self.watchpoint:
            self._check_watchpoint(self.watchpoint, recorded, statement)
            iteration = recorded.iteration_counts[statement]
        if iteration <= MAX_ITERATIONS:
            self._record_changes(recorded, statement.absolute_line, is_in_loop=iteration > 1)
            self.log.append((EventKind.STEP, statement.absolute_line, iteration))
            if operands := find_square_broadcast(statement.code, recorded.frame.f_locals):
                self.log.append((EventKind.BROADCAST, statement.absolute_line, *operands))
            self.outputs.begin_step(statement, recorded.frame.f_locals)
            self._enable_events()
            self._step_count += 1
            recorded.callee_counts.clear()
            recorded.is_optimising = False
        recorded.statement = statement
        recorded.dirty_names.update(statement.modifies, statement.reads)

    def _check_watchpoint(
        self, watchpoint: Watchpoint, recorded: RecordedFrame, statement: Statement
    ) -> None:
        if (watchpoint.call_index, watchpoint.line) != (
            recorded.call_index,
            statement.absolute_line,
        ):
            return
        counts = recorded.iteration_counts
        if counts[statement] == watchpoint.start_iteration:
            for later in [
                other for other in counts if other.absolute_line >= statement.absolute_line
            ]:
                del counts[later]
            counts[statement], self.watchpoint = 1, None
        elif counts[statement] > MAX_ITERATIONS:
            array = to_numeric_array(recorded.frame.f_locals.get(watchpoint.variable))
            self.checksums.append(math.nan if array is None else float(np.abs(array).sum()))

    def _record_changes(
        self, recorded: RecordedFrame, next_line: int, is_in_loop: bool = False
    ) -> None:
        """Log the variables that changed. A small array is always compared: it may be a view."""
        changes, texts, deferred_names = {}, {}, set()
        for variable, value in list(recorded.frame.f_locals.items()):
            is_same_object = recorded.last_identities.get(variable) == id(value)
            is_clean = is_same_object and variable not in recorded.dirty_names
            is_small_array = type(value) is np.ndarray and value.size <= LARGE_ARRAY_SIZE
            if variable == "_" or variable.startswith("__") or (is_clean and not is_small_array):
                continue
            recorded.last_identities[variable] = id(value)
            for name, part in extract_parts(variable, value, self.get_statements):
                previous = recorded.last_values.get(name)
                if not isinstance(part, np.ndarray):
                    if recorded.last_texts.get(name, ...) != part:
                        texts[name] = recorded.last_texts[name] = part
                        recorded.last_values.pop(name, None)
                elif is_in_loop and recorded.keeps_full_arrays and part.size > LARGE_ARRAY_SIZE:
                    deferred_names.add(variable)  # until the loop ends
                elif not previous or not are_identical(previous, Snapshot(part, part.shape)):
                    snapshot = take_snapshot(part, recorded.keeps_full_arrays)
                    changes[name] = recorded.last_values[name] = snapshot
                    recorded.last_texts.pop(name, None)
        recorded.dirty_names = deferred_names
        self._record_texts(texts)
        self.log.append((EventKind.CHANGES, changes, next_line))

    def _record_texts(self, texts: Mapping[str, str | None]) -> None:
        if texts and self.is_complete:
            self.log.append((EventKind.TEXTS, texts))

    def _is_in_step(self, frame: FrameType) -> bool:
        """Return whether the statement that `frame` is running is being recorded."""
        recorded = self.stack[-1] if self.stack else None
        return bool(recorded and recorded.frame is frame and recorded.iteration < MAX_ITERATIONS)


def zero_new_arrays() -> AbstractContextManager[None]:
    """Return a context in which np.empty gives zeros, since its memory differs between runs."""

    def wrap(create: Callable[..., Any]) -> Callable[..., Any]:
        @wraps(create)
        def create_zeros(*args: Any, **options: Any) -> Any:
            array = create(*args, **options)
            if isinstance(array, np.ndarray) and array.dtype.kind in "biufc":  # objects stay None
                array.fill(0)
            return array

        return create_zeros

    return patch_attributes(np, {"empty": wrap(np.empty), "empty_like": wrap(np.empty_like)})


def _is_bare_call(caller: RecordedFrame, callee: FrameType) -> bool:
    """Return whether the statement of `caller` consists of the call of `callee`."""
    return bool(caller.statement and caller.statement.code.startswith(f"{callee.f_code.co_name}("))


def _count_call(caller: RecordedFrame, code: CodeType) -> bool:
    """Count a call of `code` in the current step of `caller`, and return whether to record it."""
    caller.callee_counts[code] += 1
    count = caller.callee_counts[code]
    # Of an optimiser's calls, each power of two is recorded too, so that one is near its end.
    return count <= MAX_FOLLOWED_CALLS or (caller.is_optimising and count.bit_count() == 1)
