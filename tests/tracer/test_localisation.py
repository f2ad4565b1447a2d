"""Each kind of mistake is located at its line. Python runs in this process, for speed."""

import math
from functools import cache
from pathlib import Path

import pytest

from mlclass._core.source.python import parse_python_file
from mlclass._core.source.python_statements import build_python_table
from mlclass._core.tracer.analysis import analyse_runs
from mlclass._core.tracer.dataflow import build_trace
from mlclass._core.tracer.events import EventLog
from mlclass._core.tracer.octave_recorder import record_octave
from mlclass._core.tracer.python_recorder import Recorder
from mlclass._core.tracer.python_runner import PythonRecording
from mlclass._core.tracer.random_replay import RandomSamples
from mlclass._core.tracer.rendering import render_explanation
from mlclass._core.tracer.working_copy import WorkingCopy

pytestmark = pytest.mark.octave
KINDS = Path(__file__).with_name("pairs") / "kinds"


@cache
def run_octave(octave, m_file, watchpoint=None, lines=()):
    with WorkingCopy(m_file.parent) as working_copy:
        return record_octave(
            octave,
            m_file,
            working_copy,
            timeout=None,
            watchpoint=watchpoint,
            subexpression_lines=lines,
        )


def run_python(py_file, watchpoint=None):
    statements = build_python_table(parse_python_file(py_file))
    recorder = Recorder({str(py_file): statements}.get, watchpoint)
    code = compile(py_file.read_text(), py_file, "exec")
    with recorder.record():
        exec(code, {})
    trace = build_trace(EventLog(tuple(recorder.log)), lambda file: statements)
    return PythonRecording(trace, RandomSamples().to_octave(), recorder.checksums)


def find_first_difference(octave, m_file, py_file):
    def rerun(in_python, in_octave):
        return run_python(py_file, in_python), run_octave(octave, m_file, in_octave)

    def record_operands(lines):
        return run_octave(octave, m_file, lines=tuple(lines))

    runs = run_python(py_file), run_octave(octave, m_file)
    comparison = analyse_runs(*runs, {}, rerun, record_operands)
    assert comparison.agree is not None
    return comparison.first


def compare_mutant(octave, directory, name, original, mutated):
    """Return the first difference after one replacement in a port, and the replacement's line."""
    text = (KINDS / f"{name}.py").read_text()
    (py_file := directory / f"{name}.py").write_text(text.replace(original, mutated, 1))
    line = text.partition(original)[0].count("\n") + 1
    return find_first_difference(octave, KINDS / f"{name}.m", py_file), line


def get_diagnostics(difference):
    diagnostics = filter(None, (difference.evidence, difference.cause, *difference.details))
    return {diagnostic.code: diagnostic.values for diagnostic in diagnostics}


@pytest.mark.parametrize("name", ["choices", "forms"])
def test_correct_port_agrees(octave, name):
    assert find_first_difference(octave, KINDS / f"{name}.m", KINDS / f"{name}.py") is None


@pytest.mark.parametrize(
    ("name", "original", "mutated", "code", "fields"),
    [
        ("choices", "score > best", "score < best", "different-branch", {"iteration": 2}),
        ("choices", "score < 0.5", "score < 0.5 or k == 14", "different-branch", {"iteration": 14}),
        ("choices", "score < 0.5", "score < 50", "different-branch", {}),
        ("choices", "/ 7) * k", "/ 7) * k + 60 * (k == 30)", "first-iteration", {"iteration": 30}),
        (
            "choices",
            "best = -1",
            "best = 99",
            "scalar-mismatch",
            {"variable": "best", "actual": 99},
        ),
        ("choices", "range(1, 41)", "range(1, 1)", "iteration-count", {"actual": 0}),
        ("choices", "middle**2 > 2", "middle**2 < 2", "different-branch", {"iteration": 1}),
        ("choices", "1e-6", "1e-5", "iteration-count", {"actual": 18, "expected": 21}),
        ("choices", "if low > 1", "if low < 1", "different-branch", {}),
        ("choices", "sqrt(low)", "sqrt(low + 1)", "scalar-mismatch", {"variable": "side"}),
        ("forms", "y.std(ddof=1)", "y.std()", "std-divisor-vector", {}),
        ("forms", "y[::2]", "y[::3]", "shape-mismatch", {"actual": (2,)}),
        ("forms", "ravel() / 7", "ravel() / 11", "scalar-mismatch", {"variable": "price"}),
        ("forms", "* powers[-1]", "* powers[0]", "first-iteration", {"iteration": 2}),
        ("forms", "sums[k] +=", "sums[k] -=", "first-iteration", {"iteration": 2}),
        ("forms", "4.5) / 3", "5.5) / 3", "first-iteration", {"iteration": 5}),
        ("forms", "k in range(3)", "k in range(2)", "loop-range", {"actual": (0, 1)}),
        ("forms", "55, 89", "56, 89", "array-mismatch", {"variable": "picks"}),
        (
            "forms",
            "np.sum(y > 9)",
            "np.inf",
            "scalar-mismatch",
            {"variable": "none", "actual": math.inf},
        ),
    ],
)
def test_mistake_is_located(octave, tmp_path, name, original, mutated, code, fields):
    first, line = compare_mutant(octave, tmp_path, name, original, mutated)
    assert first.python.line == line
    assert fields.items() <= {**vars(first), **get_diagnostics(first)[code]}.items()
    assert render_explanation(first).endswith(".")  # every code has a message


@pytest.mark.parametrize(
    ("original", "mutated", "operands"),
    [
        ("np.sum(p * y.ravel())", "np.sum(p * y)", {"column": "y", "vector": "p"}),
        ("np.sum(p * y.ravel())", "np.sum(p * y.ravel()) + 3", None),
        ("y > 2", "y > 4", None),  # a count of 2 for 4 is no factor of a half
    ],
)
def test_no_cause_is_invented(octave, tmp_path, original, mutated, operands):
    first, line = compare_mutant(octave, tmp_path, "forms", original, mutated)
    assert first.python.line == line
    assert get_diagnostics(first).get("broadcast") == operands
    assert first.cause is None


@pytest.mark.parametrize(
    ("octave_code", "python_code", "mismatch_count"),
    [
        ("[x, x.^2, x.^8]", "np.c_[2 * x, x**2, x**8]", 3),
        ("[x, x.^2, x.^14]'", "np.array([2 * x, x**2, x**14])", 3),
        ("[x, 1 ./ x.^6]", "np.c_[x, 2 / x**6]", 3),
        ("[x; 1e20]", "np.r_[x + [0, 0.5, 0], 1e20]", 1),
        ("[x, x.^2, x.^8]", "np.c_[x, x**2, x**8]", 0),
        # Rounding noise around zero: in a column, in single entries, and beside huge values
        ("[x, sin(pi * x)]", "np.c_[x, 0 * x]", 0),
        ("cos(pi * x / 20)", "np.array([0.0, -1, 1])", 0),
        ("1e18 * cos(pi * x / 20)", "np.array([0, -1e18, 1e18])", 0),
    ],
)
def test_entries_are_compared_at_their_own_scale(
    octave, tmp_path, octave_code, python_code, mismatch_count
):
    m_file, py_file = tmp_path / "a.m", tmp_path / "a.py"
    m_file.write_text(f"x = [10; 20; 40];\nP = {octave_code};\n")
    py_file.write_text(f"import numpy as np\nx = np.array([10.0, 20, 40])\nP = {python_code}\n")
    first = find_first_difference(octave, m_file, py_file)
    assert (first.evidence.values["mismatch_count"] if first else 0) == mismatch_count
