"""Localisation: the faulty line by dataflow, and the evidence for it."""

import re

import numpy as np
import pytest

from mlclass.grader import grade
from mlclass.grader.localisation.reference import trace_reference
from mlclass.grader.tasks import TASKS

NUMPY = "import numpy as np\n"

# The line to be named ends in a comment of ! and the code of its evidence, if it has any.
PYTHON = {
    "harmless_terms.py": """
def costFunctionReg(theta, X, y, lambda_):
    h = 1 / (1 + np.exp(-X @ theta))
    likelihoods = np.where(y == 1, h, 1 - h) ** 3
    weights = np.linalg.norm(theta, 3) ** 2  # ! value-departs
    return -np.mean(np.log(likelihoods)) / 3 + lambda_ / (2 * len(y)) * weights
""",
    "partial_sums.py": """
def linearRegCostFunction(X, y, theta, lambda_):
    m, n = X.shape
    J, grad = lambda_ * theta[1:] @ theta[1:], lambda_ * np.append(0, theta[1:])
    for i in range(m):
        h = 0
        for j in range(n):
            h += X[i, j] * theta[j]
        J += (h - y[i]) ** 2
        grad = grad + np.tanh(h - y[i]) * np.cos(X[i])  # ! value-unknown
    return J / (2 * m), grad / m
""",
    "helper.py": """
def compute_errors(X, y, theta):
    errors = np.sin(X @ theta) - np.cos(y)  # ! value-departs
    return errors
def computeCost(X, y, theta):
    squares = compute_errors(X, y, theta) ** 2
    return np.mean(squares) / 2
""",
    "missing_penalty.py": """
def cofiCostFunc(params, Y, R, num_users, num_movies, num_features, lambda_):
    X = params[: num_movies * num_features].reshape(num_movies, -1)
    Theta = params[num_movies * num_features :].reshape(num_users, -1)
    E = (X @ Theta.T - Y) * R
    X_grad = E @ Theta + lambda_ * X
    Theta_grad = E.T @ X  # !
    grad = np.concatenate([X_grad.ravel(), Theta_grad.ravel()])
    return (np.sum(E**2) + lambda_ * params @ params) / 2, grad
""",
    "loop_range.py": """
def polyFeatures(X, p):
    X_poly = np.zeros((len(X), p))
    for j in range(1, p):  # ! loop-incomplete
        X_poly[:, j] = np.ravel(X) ** (j + 1)
    return X_poly
""",
    "condition.py": """
def findClosestCentroids(X, centroids):
    idx = np.zeros(len(X), int)
    for i in range(len(X)):
        best = np.inf
        for k in range(len(centroids)):
            distance = np.sum((X[i] - centroids[k]) ** 2)
            if distance > best:  # ! never-assigned
                best, idx[i] = distance, k + 1
    return idx
""",
    "alias.py": """
def add_penalty(grad, weights, factor):
    weights[0] = 0  # ! argument-written
    return grad + factor * weights
def linearRegGradient(X, y, theta, lambda_):
    return add_penalty(X.T @ (X @ theta - y), theta, lambda_) / len(y)
""",
    "products.py": """
def costFunction(theta, X, y):
    m = len(y)
    h = 1 / (1 + np.exp(-X * theta))  # ! value-departs
    first = -y * np.log(h)
    second = (1 - y).T * np.log(1 - h)
    return (np.sum(first) - second) / m, (1 / m) * X.T * (h - y)
""",
    "random.py": """
def kMeansInitCentroids(X, K):
    rows = np.random.randint(len(X), size=K)  # !
    centroids = X[rows]
    return centroids
""",
}
OCTAVE = {
    "ex1/computeCost.m": """function J = computeCost(X, y, theta)
  m = length(y);
  errors = sin(X * theta) - cos(y);  % ! value-departs
  squares = errors .^ 2;
  J = sum(squares) / (2 * m);
end
""",
    "ex1/gradientDescent.m": """function [theta, J_history] = gradientDescent(X, y, theta, alpha, n)
  k = 1;
  while k <= n  % !
    j = 0;
    while j < 2, j++; end
    J_history = 0;
  end
end
""",
}
HABITS = {
    "habit-lambda": "def costFunctionReg(theta, X, y, lambda):\n    return lambda * theta",
    "habit-percent-comment": "def sigmoid(z):\n    return 1 / (1 + np.exp(-z))  % for each entry",
    "habit-transpose": "def normalEqn(X, y):\n    return np.linalg.pinv(X) @ y'",
    "habit-power": "def computeCost(X, y, theta):\n    return np.mean((X @ theta - y) ^ 2) / 2",
    "habit-matrix-product": """def projectData(X, U, K):
    return np.log(X * U[:, 2 : K - 5]) + 7""",
    "habit-first-output": """def computeCost(X, y, theta):
    J = np.zeros(1)
    J[0] = divmod(np.sum((X @ theta - y) ** 2), len(y))
    return J[0]""",
    "habit-array-and": """def predict(theta, X):
    return 1 / (1 + np.exp(-X @ theta)) >= 0.5 and X[:, 0] == 1""",
}


@pytest.mark.parametrize(
    "files",
    [
        {name: NUMPY + text for name, text in PYTHON.items()},
        pytest.param(OCTAVE, marks=pytest.mark.octave),
    ],
    ids=["python", "octave"],
)
def test_faulty_line_is_named_with_its_evidence(write_files, monkeypatch, files):
    monkeypatch.setattr("mlclass.grader.invocation.octave.TIMEOUT", 0.5)
    findings = [f for f in grade(write_files(files), scripts=False).functions if f.at]
    expected = {
        name: (number, marker[1])
        for name, text in files.items()
        for number, line in enumerate(text.split("\n"), 1)
        if (marker := re.search(r"[#%] ! ?(.*)", line))
    }
    actual = {}
    for finding in findings:
        codes = [detail.code for detail in finding.result.explanation.details]
        evidence = expected[finding.file][1]
        actual[finding.file] = finding.at["line"], evidence if evidence in ["", *codes] else codes
    assert actual == expected


def test_departure_has_both_values_and_keeps_the_line_that_raises(write_files):
    files = {"ex2.py": NUMPY + PYTHON["products.py"]}
    (finding,) = grade(write_files(files), scripts=False).functions
    explanation = finding.result.explanation
    departure = explanation.details[0].values
    actual, expected = departure["actual"].values, departure["expected"].values
    assert (departure["name"], actual["shape"], expected["size"]) == ("h", (11, 5), 11)
    assert finding.code == "raises" and explanation.related_locations
    assert [edit["fixed"].count("@") for edit in finding.edits] == [1, 1, 1]


def test_octave_habit_behind_an_exception_is_named(write_files):
    files = {f"{code}.py": f"{NUMPY}{text}\n" for code, text in HABITS.items()}
    findings = grade(write_files(files), scripts=False).functions
    habits = {f.file: f.result.explanation.causes[-1].code for f in findings}
    assert habits == {f"{code}.py": code for code in HABITS}


@pytest.mark.parametrize(
    "task", [task for task in TASKS if not task.behaviour.is_random], ids=lambda task: task.keys[0]
)
def test_expanded_body_returns_what_the_course_function_does(task):
    case = task.main_case
    trace = trace_reference(task, case)
    (call,) = (call for call in trace.calls if call.results and not call.caller)
    expected = case.expected[task.output_names[0]]
    results = [result.data for result in call.results if result.shape == expected.shape]
    assert any(
        np.allclose(abs(actual), abs(expected), rtol=task.outputs.rtol) for actual in results
    )
