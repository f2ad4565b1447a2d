"""The Python recorder's use of sys.monitoring: which frames it records, and what it leaves."""

import runpy
import sys
from contextlib import suppress

import pytest

from mlclass._core.source.python import parse_python_file
from mlclass._core.source.python_statements import build_python_table
from mlclass._core.tracer.events import EventKind
from mlclass._core.tracer.python_recorder import Recorder

SOURCE = """\
import threading
def double(x):
    return 2 * x
def in_thread(x):
    thread = threading.Thread(target=double, args=[x])
    thread.start(); thread.join()
def raising(x):
    return double(x) / 0
def recursive(x):
    for _ in range(6 * x):
        recursive(0)
    return x
"""


@pytest.fixture
def record_call(tmp_path):
    file = tmp_path / "work.py"
    file.write_text(SOURCE)
    functions = runpy.run_path(str(file))
    tables = {str(file): build_python_table(parse_python_file(file))}

    def record(name, tables=tables):
        recorder = Recorder(tables.get)
        with suppress(ZeroDivisionError), recorder.record():
            functions[name](1)
        assert not recorder.stack
        return recorder.log

    return record


def list_calls(log):
    return [event[2] for event in log if event[0] == EventKind.CALL]


def test_another_thread_is_not_recorded(record_call):
    assert list_calls(record_call("in_thread")) == ["in_thread"]


def test_a_frame_that_raises_is_closed(record_call):
    log = record_call("raising")
    assert list_calls(log) == ["raising", "double"]
    assert [list(event[1]) for event in log if event[0] == EventKind.RETURN] == [["output 1"], []]


def test_unrecorded_recursive_calls_add_no_steps(record_call):
    log = record_call("recursive")
    assert len(list_calls(log)) == 4  # itself, and the calls of the first three iterations
    assert [event[1] for event in log if event[0] == EventKind.STEP].count(12) == 4


def test_code_that_one_recorder_disabled_is_recorded_by_the_next(record_call):
    tools = [sys.monitoring.get_tool(index) for index in range(6)]
    assert record_call("double", tables={}) == []
    assert list_calls(record_call("double")) == ["double"]
    assert [sys.monitoring.get_tool(index) for index in range(6)] == tools
