"""The evidence for a verdict: recorded calls, a verified patch, and one grader for .m files."""

import json
import re

import numpy as np
import pytest

from mlclass._course.registry import COURSE_SPECS
from mlclass._paths import PACKAGE_DIRECTORY
from mlclass.grader import grade
from mlclass.grader.results import make_diagnostic

WITH_SCRIPT = """import numpy as np
import pandas as pd
def cost(table, t0, t1):
    return ((t0 + t1 * table["size"] - table["profit"]) ** 2).sum() / (2 * len(table))
def featureNormalize(X):
    return (X - X.mean(axis=1, keepdims=True)) / X.std(axis=1, keepdims=True)
def computeCost(X, y, theta):
    return np.sum((theta[0] + theta[1] * X[:, 1] - y) ** 2) / (2 * len(y))
def normalEqn(X, y):
    import a_missing_library
    return a_missing_library.fit(X, y)
wide = np.sin(np.arange(40.0)).reshape(2, 20)
cost(pd.DataFrame({"size": wide[0], "profit": wide[1]}), 0, 0)
X = np.c_[np.ones(20), featureNormalize(wide).T]
computeCost(X, wide[1], np.ones(3))
"""
WITHOUT_SCRIPT = """import numpy as np
def sigmoid(z):
    return np.exp(z) / (1 + np.exp(z))
def gradient(theta, X, y):
    return X @ (sigmoid(X @ theta) - y) / len(y)
"""
M_FILES = {
    "ex1/featureNormalize.m": """function [X_norm, mu, sigma] = featureNormalize(X)
  sigma = mean(X); mu = std(X);
  X_norm = (X - sigma) ./ mu;
end""",
    "ex1/computeCost.m": """function J = computeCost(X, y, theta)
  J = 0; % once this was sum(X * theta - y) / 2
%{
  J = sum((X * theta - y) .^ 2);
%}
end""",
    "ex1/normalEqn.m": "function t = normalEqn(X, y)\n  t = (X \\ y)(:);\nendfunction",
    "ex2/costFunction.m": """function [J, grad] = costFunction(t, X, y)
  h = 1 ./ (1 + exp(-t(1) - t(2) * X(:, 2) - t(3) * X(:, 3)));
  J = -mean(y .* log(h + 1e-9) + (1 - y) .* log(1 - h + 1e-9));
  grad = X' * (h - y) / length(y);
end""",
    "ex4/randInitializeWeights.m": """function W = randInitializeWeights(L_in, L_out)
  W = zeros(L_out, 1 + L_in);
  w = rand(L_out, 1 + L_in) * 0.24 - 0.12;
end""",
    "ex5/linearRegCostFunction.m": """function [J, grad] = linearRegCostFunction(X, y, theta, l)
  r = X * theta - y; t = [0; theta(2:end)];
  J = (r' * r + l * t' * t) / (2 * length(y));
  grad = (sum(r .* X)' + l * t) / length(y);
end""",
}


def get_note_codes(finding):
    return [note.code for note in finding.result.notes]


def test_recorded_calls_determine_the_convention(write_files):
    # A virtual environment in the directory itself excludes only itself.
    files = {
        "src/ex.py": WITH_SCRIPT,
        "pyvenv.cfg": "",
        "lib/other.py": "def sigmoid(z): return -z",
    }
    files["src/other.py"] = WITHOUT_SCRIPT
    findings = {finding.name: finding for finding in grade(write_files(files)).functions}
    assert {name: finding.verdict for name, finding in findings.items()} == {
        "cost": "right",
        "featureNormalize": "right",
        "computeCost": "wrong",
        "sigmoid": "right",
        "gradient": "error",
        "normalEqn": "error",
    }
    assert findings["computeCost"].mistakes == ["too_narrow"]
    assert get_note_codes(findings["sigmoid"]) == ["sigmoid-overflow"]
    assert findings["gradient"].edits and findings["gradient"].at["line"] == 5
    assert findings["normalEqn"].code == "missing-library"
    assert findings["normalEqn"].result.explanation.causes[0].values["name"] == "a_missing_library"


@pytest.mark.octave
def test_check_and_parity_give_the_same_verdicts(write_files, mlclass, no_octave_repairs):
    directory = write_files(M_FILES)
    checked = {finding.function: finding for finding in grade(directory, scripts=False).functions}
    compared = json.loads(mlclass("parity", "--reference", str(directory), "--json").stdout)
    verdicts = {name: finding.verdict for name, finding in checked.items()}
    assert verdicts == {row["function"]: row["verdict"] for row in compared["functions"]}
    assert verdicts == {
        "featureNormalize": "wrong",
        "computeCost": "not-attempted",
        "normalEqn": "right",
        "costFunction": "right",
        "randInitializeWeights": "wrong",
        "linearRegCostFunction": "wrong",
    }
    assert get_note_codes(checked["normalEqn"])[-1] == "octave-only-syntax"
    assert checked["costFunction"].result.notes[0] == make_diagnostic(
        "fixed-size", size="2 features"
    )
    assert len(checked["linearRegCostFunction"].example["input"]["y"]) == 1


def test_generic_stages_name_no_course_function():
    stages = ("model", "binding", "invocation", "evaluation", "search")
    files = [
        file for stage in stages for file in (PACKAGE_DIRECTORY / "grader" / stage).glob("*.py")
    ]
    text = "".join(file.read_text("utf-8") for file in files)
    assert len(files) > len(stages)
    assert not {spec.name for spec in COURSE_SPECS} & set(re.findall(r"\w+", text))
    assert "grader.tasks" not in text


def test_random_training_is_retried_with_other_seeds(write_files):
    code = (
        "import numpy as np\n"
        "def trainLinearReg(X, y, lambda_):\n"
        "    L = np.diag([0] + [lambda_] * (X.shape[1] - 1))\n"
        "    unlucky = np.random.rand() {}\n"
        "    return np.linalg.solve(X.T @ X + L, X.T @ y) + unlucky\n"
    )
    first_samples = np.random.RandomState(0).rand(2).tolist()
    for condition, passes in (f"in {first_samples}", True), ("< 1", False):
        report = grade(write_files({"ex5.py": code.format(condition)}, str(passes)), scripts=False)
        assert ([finding.verdict for finding in report.functions] == ["right"]) == passes
