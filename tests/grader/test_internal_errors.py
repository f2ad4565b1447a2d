"""An error in mlclass's own code affects one row, which does not blame the learner."""

import pytest

from mlclass.grader import grade, grade_all, pipeline
from mlclass.grader.classification import root_cause
from mlclass.grader.reporting.summary import format_remarks
from mlclass.grader.runners import octave, python

FUNCTIONS = """import numpy as np
def sigmoid(z):
    return 1 / (1 + np.exp(-z))
def computeCost(X, y, theta):
    return np.mean((X @ theta - y) ** 2) / 2
def normalEqn(X, y):
    return np.linalg.pinv(X) @ y
def warmUpExercise():
    return np.eye(5)
def sigmoidGradient(z):
    return sigmoid(z) * (1 - z)
"""
# A worker in which each of four stages raises for one function or file
FAULTY_WORKER = """
from mlclass.grader.runners import function_grading, python_worker
from mlclass.grader.runners.python_worker import run_request

def inject_fault(stage, marker, module=python_worker):
    original = getattr(module, stage)
    def run_stage(subject, *arguments):
        if marker in (getattr(subject, "name", None) or subject.path.name):
            raise KeyError(stage)
        return original(subject, *arguments)
    setattr(module, stage, run_stage)

inject_fault("list_module_candidates", "other.py")
inject_fault("rank_tasks", "normalEqn")
inject_fault("classify_outcome", "computeCost", function_grading)
inject_fault("locate_python_fault", "sigmoidGradient")
"""


def inject_fault(monkeypatch, module, stage, is_affected):
    """Make the function `stage` of `module` raise if `is_affected` holds for its first argument."""
    original = getattr(module, stage)

    def run_stage(subject, *arguments):
        if is_affected(subject):
            raise KeyError(stage)
        return original(subject, *arguments)

    monkeypatch.setattr(module, stage, run_stage)


def get_verdicts(report):
    return {finding.name: finding.verdict for finding in report.functions}


def get_internal_errors(report):
    return {
        finding.name: finding.result.explanation.causes[0].values["error"]
        for finding in report.internal_errors
    }


def test_error_in_each_python_stage_affects_one_row(write_files, monkeypatch):
    worker_directory = write_files({"faulty_worker.py": FAULTY_WORKER}, "site")
    monkeypatch.setenv("PYTHONPATH", str(worker_directory))
    monkeypatch.setattr(python, "WORKER_ENTRY_POINT", "faulty_worker:run_request")
    inject_fault(
        monkeypatch, root_cause, "check_index_base", lambda result: result.name == "sigmoid"
    )
    report = grade(write_files({"work.py": FUNCTIONS, "other.py": FUNCTIONS}))

    assert get_verdicts(report) == {"warmUpExercise": "right", "sigmoidGradient": "wrong"}
    assert get_internal_errors(report) == {
        "normalEqn": "KeyError: 'rank_tasks'",
        "computeCost": "KeyError: 'classify_outcome'",
        "sigmoid": "KeyError: 'check_index_base'",
    }
    assert report.functions[1].result.explanation.details[-1].code == "repair-internal-error"
    assert [problem.split()[0] for problem in report.problems] == ["other.py"]
    assert ("ex1", "part-internal-error") in {(part.exercise, part.code) for part in report.parts}
    assert {finding.code for finding in report.internal_errors} == {"internal-error"}
    assert "computeCost (internal error in mlclass)" in format_remarks(report)


@pytest.mark.octave
def test_error_in_each_octave_stage_affects_one_row(write_files, monkeypatch):
    files = {
        "sigmoid.m": "function g = sigmoid(z)\n  g = 1 ./ (1 + exp(z));\nend\n",
        "normalEqn.m": "function theta = normalEqn(X, y)\n  theta = X \\ y;\nend\n",
        "warmUpExercise.m": "function A = warmUpExercise()\n  A = eye(5);\nend\n",
    }
    inject_fault(monkeypatch, octave, "classify_m_file", lambda result: result.name == "normalEqn")
    inject_fault(monkeypatch, octave, "locate_octave_fault", lambda result: True)
    report = grade(write_files(files))
    assert get_verdicts(report) == {"warmUpExercise": "right", "sigmoid": "wrong"}
    assert get_internal_errors(report) == {"normalEqn": "KeyError: 'classify_m_file'"}
    assert report.functions[1].result.explanation.details[-1].code == "repair-internal-error"


def test_error_in_one_submission_does_not_affect_another(write_files, monkeypatch):
    source = FUNCTIONS.partition("def computeCost")[0]
    paths = [write_files({"g.py": source}, name) for name in ("ann", "bo")]
    inject_fault(monkeypatch, pipeline, "run_stages", lambda path: path.name == "ann")
    first, second = grade_all(paths)
    assert (len(first.problems), first.failed) == (1, False)
    assert get_verdicts(second) == {"sigmoid": "right"}


def test_function_that_takes_both_a_table_and_a_path_is_called(write_files):
    source = """import numpy as np
import pandas as pd
def normalEqn(df, path):
    table = np.loadtxt(path, delimiter=",")
    return np.linalg.pinv(df.values[:, :-1]) @ table[:, -1]
"""
    assert get_verdicts(grade(write_files({"ex1.py": source}))) == {"normalEqn": "right"}
