"""Trace one Python call in this process."""

import ast
import threading
from collections.abc import Callable
from functools import lru_cache
from pathlib import Path

from mlclass._core.source.statements import StatementTable
from mlclass._core.tracer.dataflow import build_trace
from mlclass._core.tracer.events import EventLog
from mlclass._core.tracer.graph import Trace
from mlclass._core.tracer.python_recorder import Recorder

_recording_lock = threading.Lock()  # a recorder patches NumPy, and threads grade .m files


def trace_call(
    call: Callable[[], object], get_statements: Callable[[Path], StatementTable | None]
) -> Trace:
    """Return the trace of `call`, in the files for which `get_statements` returns a table."""
    recorder = Recorder(lambda name: get_statements(Path(name)))
    with _recording_lock, recorder.record():
        call()
    trace = build_trace(EventLog(tuple(recorder.log)), lambda file: get_statements(file) or {})
    for value in trace.values:
        if names := find_element_names(value.statement.code).get(value.name):
            value.inputs = [
                v for v in value.inputs if v.variable in names or v.call is not value.call
            ]
    return trace


@lru_cache(256)
def find_element_names(code: str) -> dict[str, set[str]]:
    """Return the names that each value reads, if the statement `code` assigns or returns a tuple.

    The tracer gives each of them the inputs of all, by which a right one would confirm the others.
    """
    try:
        statement = ast.parse(code).body[0]
    except SyntaxError, IndexError:
        return {}
    match statement:
        case ast.Return(ast.Tuple(elements)):
            targets = [f"output {number}" for number in range(1, len(elements) + 1)]
        case ast.Assign([ast.Tuple(nodes)], ast.Tuple(elements)):
            targets = list(map(ast.unparse, nodes))
        case _:
            return {}
    return {
        target: {node.id for node in ast.walk(element) if isinstance(node, ast.Name)}
        for target, element in zip(targets, elements, strict=False)
    }
