"""What a report tells the learner to do next, in a terminal and in a notebook."""

from pathlib import Path

import pytest

from mlclass._core.comparison.location import SourceLocation
from mlclass._core.comparison.verdict import Verdict
from mlclass.grader import Report, check
from mlclass.grader.reporting.explanation import explain_replaced_callees
from mlclass.grader.reporting.findings import render_finding
from mlclass.grader.reporting.next_step import Action, NextStep, find_lesson, find_next_step
from mlclass.grader.results import Identity, Result

EX2 = dict.fromkeys(["sigmoid", "costFunction", "predict", "costFunctionReg"], "right")
CELL = """import numpy as np
def sigmoid(z):
    return 1 / (1 + np.exp(-z))
def costFunctionReg(theta, X, y, lambda_):
    h, m = sigmoid(X @ theta), len(y)  # <b>$h$</b>
    J = (-y @ np.log(h) - (1 - y) @ np.log(1 - h) + lambda_ / 2 * theta[1:] @ theta[1:]) / m
    grad = (X.T @ (h - y) + lambda_ * theta) / m
    return J, grad
"""


@pytest.mark.parametrize(
    ("verdicts", "expected"),
    [
        (EX2, NextStep(Action.START, "ex3")),
        (EX2 | {"predict": "not-attempted"}, NextStep(Action.WRITE, "ex2", "predict")),
        (
            EX2 | {"predict": "not-attempted", "sigmoid": "wrong"},
            NextStep(Action.FIX, "ex2", "sigmoid"),
        ),
        ({"costFunction": "right"}, NextStep(Action.CONTINUE, "ex2", "predict")),
        ({"costFunctionReg": "right"}, None),
        ({"costFunction": "blocked"}, None),
    ],
)
def test_next_step_follows_the_lesson(verdicts, expected):
    results = [
        Result(name, SourceLocation(Path("a.py")), Verdict(verdict), identity=Identity("ex2", name))
        for name, verdict in verdicts.items()
    ]
    assert find_next_step(Report("a.py", list(map(render_finding, results)))) == expected


def test_lesson_is_the_starter_copy_or_the_installed_one(mlclass):
    Path("README.md").write_text("# My solutions\n")
    assert find_lesson("ex2", Path()).read_text("utf-8").startswith("# Exercise 2: ")
    mlclass("start", "ex2", "mine")
    assert find_lesson("ex2", Path("mine")) == Path("mine/README.md")


def test_notebook_report_highlights_the_faulty_line(write_files):
    file, variables = write_files({"cell.py": CELL}) / "cell.py", {"__name__": "__main__"}
    exec(compile(CELL, file, "exec"), variables)
    report = check(variables["costFunctionReg"])
    html = report._repr_html_()
    highlighted = html.partition("<mark")[2].partition("</mark>")[0]
    assert "grad = (X.T" in highlighted and "return J" not in highlighted
    assert "return J, grad" in html and "&lt;b&gt;$h$" in html
    assert "RIGHT" not in html and "sigmoid" not in repr(report)


def test_blocked_function_is_said_to_pass_only_if_it_did():
    location = SourceLocation(Path("a.py"))
    blocked = Result("predict", location, Verdict.BLOCKED, replaced_callees=("a.py:sigmoid",))
    assert "passes" not in explain_replaced_callees(render_finding(blocked))
    assert "passes" in explain_replaced_callees(render_finding(blocked.with_passed("all")))
