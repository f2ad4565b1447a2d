"""Detect a function that passes only because it calls mlclass's own implementation."""

import inspect
import sys
import threading
import traceback
from types import CodeType

from mlclass._course.registry import COURSE_SPECS
from mlclass.grader.invocation.python import PythonHypothesis
from mlclass.grader.search.substitution import Substitute

TOOL_ID = sys.monitoring.OPTIMIZER_ID  # `observe` uses those of the debugger and the profiler


def find_delegate(hypothesis: PythonHypothesis, key: str) -> str:
    """Return the name of the first mlclass homework function that `hypothesis` calls, or "".

    Only the function `key` and later ones count: a learner may build on earlier homework.
    """
    modules = hypothesis.binding.candidate.reachable.values()
    if not any("mlclass" in module.source.text for module in modules):
        return ""
    homework = [spec for spec in COURSE_SPECS if spec.origin == "homework"]
    start = [spec.key for spec in homework].index(key)
    names_by_code = {
        inspect.unwrap(spec.function).__code__: spec.name
        for spec in reversed(homework[start:])
        if f"mlclass.{spec.exercise}" in sys.modules
    }
    called: list[str] = []

    def record_call(code: CodeType, offset: int) -> None:
        callers = (caller.f_code for caller, _ in traceback.walk_stack(sys._getframe()))
        is_graders_call = Substitute.call_reference.__code__ in callers
        if not is_graders_call and threading.current_thread() is threading.main_thread():
            called.append(names_by_code[code])

    cases, monitoring = hypothesis.get_cases()[-1:], sys.monitoring
    monitoring.use_tool_id(TOOL_ID, __name__)
    try:
        monitoring.register_callback(TOOL_ID, monitoring.events.PY_START, record_call)
        for code in names_by_code:
            monitoring.set_local_events(TOOL_ID, code, monitoring.events.PY_START)
        hypothesis.observe(cases)
    finally:
        monitoring.free_tool_id(TOOL_ID)
    return called[0] if called else ""
