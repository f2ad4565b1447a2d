"""Count the work of a call, so that a budget stops a slow function as it would on any machine.

The unit is a call that returns, with the matching of its outputs: about a millisecond. Calls and
loop iterations inside the learner's code add to that. They are counted with sys.monitoring, which
leaves each library function at full speed after its first call.
"""

import atexit
import sys
from collections.abc import Iterable
from pathlib import Path
from types import CodeType
from typing import Any

RETURNED_CALL_WORK = 1.0
RAISED_CALL_WORK = 0.25
MIN_TRAINING_WORK = 30.0  # a library's own solver cannot be counted
INPUT_ENTRY_WORK = 0.00002
INNER_CALL_WORK = 0.02
LOOP_ITERATION_WORK = 0.004

TOOL_ID = sys.monitoring.PROFILER_ID


class WorkMeter:
    """Counts, for the rest of the process, what runs in the files that `watch` is given."""

    def __init__(self) -> None:
        self._files: set[str] = set()
        self._call_count = self._iteration_count = 0

    def watch(self, files: Iterable[Path]) -> None:
        """Count the code of `files` too, none of which may have run yet."""
        monitoring, events = sys.monitoring, sys.monitoring.events
        if not self._files:
            monitoring.use_tool_id(TOOL_ID, __name__)
            monitoring.register_callback(TOOL_ID, events.PY_START, self._count_call)
            monitoring.register_callback(TOOL_ID, events.JUMP, self._count_iteration)
            monitoring.set_events(TOOL_ID, events.PY_START)
            # A finaliser could otherwise run a callback after this module's globals are cleared.
            atexit.register(monitoring.free_tool_id, TOOL_ID)
        self._files.update(map(str, files))

    def take_work(self) -> float:
        """Return the work since this was last called."""
        work = INNER_CALL_WORK * self._call_count + LOOP_ITERATION_WORK * self._iteration_count
        self._call_count = self._iteration_count = 0
        return work

    def _count_call(self, code: CodeType, offset: int) -> Any:
        if code.co_filename not in self._files:
            return sys.monitoring.DISABLE
        # Definitions run once, for whichever function needs them first.
        self._call_count += code.co_name != "<module>"
        sys.monitoring.set_local_events(TOOL_ID, code, sys.monitoring.events.JUMP)
        return None

    def _count_iteration(self, code: CodeType, offset: int, destination: int) -> Any:
        if destination > offset:
            return sys.monitoring.DISABLE
        self._iteration_count += 1
        return None


work_meter = WorkMeter()
