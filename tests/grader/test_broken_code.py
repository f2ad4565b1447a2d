"""Broken code affects only its own verdict, and has no side effects."""

import ast
import socket
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest

from mlclass._core.execution.termination import Reason
from mlclass.grader import grade
from mlclass.grader.invocation.loops import locate_infinite_loop
from mlclass.grader.runners.protocol import CallTimeouts

SIGMOID = "import numpy as np\ndef sigmoid(z):\n    return 1 / (1 + np.exp(-z))\n"


@pytest.fixture(autouse=True)
def short_timeouts(monkeypatch):
    timeouts = CallTimeouts(named=0.6, unnamed=0.6, stopped_callee=0.4)
    monkeypatch.setattr("mlclass.grader.runners.python.CALL_TIMEOUTS", timeouts)


def get_outcomes(report):
    return {finding.name: (finding.verdict, finding.code) for finding in report.functions}


def get_cause_values(report):
    return {
        finding.name: cause.values
        for finding in report.functions
        for cause in finding.result.explanation.causes
    }


def test_each_failure_is_reported_against_its_function(write_files):
    bodies = {
        "computeCost(X, y, theta)": ("while True: X = X - 0", "timed-out"),
        "normalEqn(X, y)": ("exit()", "calls-exit"),
        "featureNormalize(X)": ("X - float(input('mean? '))", "stopped"),
        "polyFeatures(X, p)": ("import os; os.abort()", "crashed"),
        "mapFeature(X1, X2)": ("while True: print('x' * 9999)", "stopped"),
        "sigmoidGradient(z)": ("return sigmoidGradient(z - 1)", "raises"),
    }
    if sys.platform == "linux":
        bodies["randInitializeWeights(L_in, L_out)"] = ("np.random.rand(2**30)", "out-of-memory")
    text = "".join(
        f"def {head}:\n    {body}\n    return 1 - 2\n" for head, (body, _) in bodies.items()
    )
    report = grade(write_files({"work.py": text + SIGMOID}))
    expected = {head.partition("(")[0]: ("error", code) for head, (_, code) in bodies.items()}
    assert get_outcomes(report) == expected | {"sigmoid": ("right", None)}
    values = get_cause_values(report)
    assert values["computeCost"]["reason"] == Reason.TIME
    assert values["featureNormalize"]["reason"] == Reason.INPUT
    assert values["mapFeature"]["reason"] == Reason.OUTPUT
    assert values["sigmoidGradient"]["error"].startswith("RecursionError")


def test_loop_that_catches_the_timeout_is_terminated(write_files):
    source = """
def computeCost(X, y, theta):
    while True:
        try:
            while True: y = y - 1
        except BaseException:
            pass
    return 0
"""
    outcomes = get_outcomes(grade(write_files({"work.py": source + SIGMOID})))
    assert outcomes == {"computeCost": ("error", "timed-out"), "sigmoid": ("right", None)}


def test_infinite_loop_is_located_at_the_loop_that_does_not_terminate(write_files):
    files = {
        "slow.py": """import numpy as np
def exponentiate(z):
    i = 0
    while i < 20_000:
        i += 1
    return np.exp(z)
def wait_for_sign(z):
    for _ in range(3):
        while z.size:
            exponentiate(z)
    return z
""",
        # The first spends almost all its time in a loop of its callee that does terminate.
        "functions.py": """from slow import exponentiate, wait_for_sign
def sigmoid(z):
    while True:
        e = exponentiate(-z)
    return 1 / (1 + e)
def normalEqn(X, y):
    while len(y):
        theta = wait_for_sign(X - 1)
    return theta
""",
    }
    report = grade(write_files(files))
    locations = {
        row.name: (row.verdict, row.at["file"], row.at["line"]) for row in report.functions
    }
    assert locations == {
        "sigmoid": ("error", "functions.py", 3),
        "normalEqn": ("error", "slow.py", 9),
    }


def test_samples_from_outside_the_call_do_not_hide_its_loop():
    file = Path("loop.py")
    tree = ast.parse("while True:\n    frame = sys._getframe()\n    break")
    exec(compile(tree, file, "exec"), variables := {"sys": sys})
    inside, outside = [(variables["frame"], 2)], [(sys._getframe(), 1)]
    modules = {file: SimpleNamespace(tree=tree)}
    assert locate_infinite_loop(inside, [inside, inside, outside], modules) == (file, 1)


def test_learner_code_cannot_connect_or_modify_files(write_files, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as server:
        submit = f"socket.create_connection({server.getsockname()})"
        text = f"""
import os, socket
import numpy as np
from helper import sigmoid
{submit}
token = input("token: ")
open({str(tmp_path / "ran")!r}, "w")
def sigmoidGradient(z):
    open("log.txt", "w").write("a relative path is inside the workspace")
    open(os.path.join(os.path.dirname(__file__), "helper.py"), "a").write("# in a copy")
    return sigmoid(z) * (1 - sigmoid(z))
def computeCost(X, y, theta):
    {submit}
    return np.mean((X @ theta - y) ** 2) / 2
def normalEqn(X, y):
    np.savetxt({str(tmp_path / "work" / "theta.txt")!r}, X)
    return np.linalg.pinv(X) @ y
def featureNormalize(X):
    os.remove({str(tmp_path / "work" / "work.py")!r})
    return (X - X.mean(0)) / X.std(0)
"""
        directory = write_files({"work.py": text, "helper.py": SIGMOID})
        report = grade(directory)
        server.setblocking(False)
        with pytest.raises(BlockingIOError):
            server.accept()
    assert get_outcomes(report)["sigmoidGradient"] == ("right", None)
    values = get_cause_values(report)
    assert {name: values[name]["reason"] for name in values} == {
        "computeCost": Reason.NETWORK,
        "normalEqn": Reason.FILES,
        "featureNormalize": Reason.FILES,
    }
    assert sorted(path.name for path in tmp_path.rglob("*")) == ["helper.py", "work", "work.py"]
    assert (directory / "helper.py").read_text(encoding="utf-8") == SIGMOID


def test_encodings_and_notebook_formats(write_files):
    directory = write_files({"good.py": "print 'step'\n" * 500 + SIGMOID})
    (directory / "gbk.py").write_bytes(("# 逻辑回归\n" + SIGMOID).encode("gbk"))
    (directory / "windows.py").write_bytes(SIGMOID.replace("\n", "\r\n").encode("utf-8-sig"))
    (directory / "cut.ipynb").write_text('{"cells": [')
    (directory / "format3.ipynb").write_text(
        '{"worksheets": [{"cells": [{"cell_type": "code", "input": '
        '["from numpy import exp\\n", "g = lambda z: 1 / (1 + exp(-z))"]}]}]}'
    )
    report = grade(directory)
    assert [finding.verdict for finding in report.functions] == ["right"] * 4
    (problem,) = report.problems
    assert problem.startswith("cut.ipynb")


def test_library_is_imported_only_for_functions_that_use_it(write_files):
    text = """
import numpy as np, matplotlib.pyplot as plt
from a_missing_library import fit
def sigmoid(z):
    plt.plot(z)
    return 1 / (1 + np.exp(-z))
def normalEqn(X, y):
    return fit(X, y)
"""
    assert get_outcomes(grade(write_files({"work.py": text}), scripts=False)) == {
        "sigmoid": ("right", None),
        "normalEqn": ("error", "missing-library"),
    }


def test_slow_procedure_is_not_taken_for_a_cost_function(write_files):
    text = """import numpy as np
def tabulate_grad(theta, X, y):
    for step in range(10**9):
        np.log(1 + np.exp(X @ theta)) - y
"""
    report = grade(write_files({"ex2/work.py": text}), scripts=False)
    assert not report.functions
    assert [finding.name for finding in report.unplaced] == ["tabulate_grad"]
