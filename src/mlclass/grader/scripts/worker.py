"""The worker process in which a learner's Python script runs."""

import gc
import warnings
from collections import Counter
from collections.abc import Callable
from types import FrameType
from typing import Any

from mlclass._core.execution.limits import Limits
from mlclass._core.execution.script_sources import PathMap, ScriptSources
from mlclass._core.source.statements import StatementTable
from mlclass._core.tracer.python_runner import PythonRequest, record_script
from mlclass.common.imports import defer_numpy_tools
from mlclass.grader.scripts.call_recorder import CallRecorder

MAX_CALLS_PER_STACK = 2  # the rules need no more, and recording is most of a script's cost

defer_numpy_tools()  # the fork server imports this module just before a script's libraries


def serve_request(
    message: tuple[PythonRequest, PathMap], limits: Limits, emit: Callable[[Any], None]
) -> None:
    """Run the requested script, and emit its recording and its calls."""
    warnings.simplefilter("ignore")
    gc.freeze()
    gc.set_threshold(50_000)  # the process is short-lived, and most of its objects are libraries
    request, paths = message
    sources = ScriptSources(paths)
    recorder = ScriptRecorder(sources.get_statements, emit)
    emit(record_script(request, sources, recorder, limits))


class ScriptRecorder(CallRecorder):
    """Skips a call once MAX_CALLS_PER_STACK others have been made by the same statements."""

    def __init__(self, *args: Any) -> None:
        super().__init__(*args)
        self._stack_counts: Counter[tuple[Any, ...]] = Counter()

    def enter_frame(self, frame: FrameType, statements: StatementTable) -> None:
        key = frame.f_code.co_name, *(recorded.statement for recorded in self.stack)
        self._stack_counts[key] += 1
        if self._stack_counts[key] <= MAX_CALLS_PER_STACK:
            super().enter_frame(frame, statements)
