"""The learner's own calls decide how a function is called, and which conventions are ruled out."""

import re

import pytest

from mlclass.grader import grade

LABELLED = re.compile(r"(?m)^ *def (\w+).*# => (.*)$")
# Each function is labelled with its expected course function and verdict, or is a helper.
LINEAR = """import numpy as np
def cost_function(rows, targets, params):  # => computeCost right
    errors = [sum(a * b for a, b in zip(row, params)) - t for row, t in zip(rows, targets + [])]
    return sum(error**2 for error in errors) / (2 * len(rows))
def gradient_descent(X, y, theta, settings):  # => gradientDescent right
    for _ in range(settings["iterations"]):
        theta = theta - settings["alpha"] / len(y) * X.T @ (X @ theta - y)
    return theta
def cost_derivative0(X, y, theta):
    return np.sum(X @ theta - y) / len(y)
def featureNormalize(X, mu, sigma):  # => featureNormalize right
    X[:, 1:] = (X[:, 1:] - mu[1:]) / sigma[1:]
    return X
X = np.c_[np.ones(9), np.arange(9.0), np.sin(np.arange(9))]
y = np.cos(np.arange(9))
cost_function(X.tolist(), y.tolist(), [0, 0, 0])
gradient_descent(X, y, np.zeros(3), {"alpha": 0.01, "iterations": 5})
featureNormalize(X, X.mean(axis=0), X.std(axis=0))
"""
LOGISTIC = """import numpy as np
STRENGTH = float(np.loadtxt(["0.25"]))
def squash(z):  # => sigmoid right
    return 1 / (1 + np.exp(-z))
def penalised_cost(theta, X, y):  # => costFunctionReg right
    h = squash(X @ theta)
    loss = -y @ np.log(h) - (1 - y) @ np.log(1 - h)
    return (loss + STRENGTH / 2 * theta[1:] @ theta[1:]) / len(y)
def gradient_reg(theta, data, lam):  # => costFunctionReg right
    A, b = data
    return (A.T @ (squash(A @ theta) - b) + lam * np.r_[0, theta[1:]]) / len(b)
def gradient(theta, X, y):  # => costFunctionReg right
    weight = 2
    return (X.T @ (squash(X @ theta) - y) + weight * np.r_[0, theta[1:]]) / len(y)
def grad(theta, X, y):  # => costFunctionReg wrong
    weight = 0.1
    return (X.T @ (squash(X @ theta) - y) + weight * theta) / len(y)
def mapFeature(x1, x2):  # => mapFeature right
    return np.stack([x1 ** (i - j) * x2**j for i in range(5) for j in range(i + 1)], axis=1)
y = np.arange(20) % 2
X = mapFeature(np.sin(np.arange(20)), np.cos(np.arange(20)))
penalised_cost(np.zeros(15), X, y), gradient_reg(np.zeros(15), (X, y), 1)
"""
NETWORK = """import numpy as np
def layer(A, Theta):
    return 1 / (1 + np.exp(-np.c_[np.ones(len(A)), A] @ Theta.T))
def nn_cost(params, X, y):  # => nnCostFunction right
    h = layer(layer(X, params[:96].reshape(12, 8)), params[96:].reshape(3, 13))
    Y = np.eye(3)[y - 1]
    return -np.sum(Y * np.log(h) + (1 - Y) * np.log(1 - h)) / len(X)
def predict(X, *Thetas):  # => predict right
    for Theta in Thetas:
        X = layer(X, Theta)
    return X.argmax(axis=1) + 1
def nnCostFunction(Theta1, Theta2, X, y):  # => nnCostFunction wrong
    h = layer(layer(X, Theta1), Theta2)
    Y = y[:, None] == np.arange(len(Theta2))
    return -np.sum(Y * np.log(h) + (1 - Y) * np.log(1 - h)) / len(X)
X, y = np.sin(np.arange(210.0)).reshape(30, 7), np.arange(30) % 3 + 1
Theta1, Theta2 = np.full((12, 8), 0.1), np.full((3, 13), 0.1)
nn_cost(np.zeros(135), X, y), predict(X, Theta1, Theta2), nnCostFunction(Theta1, Theta2, X, y)
"""
CURVES = """import numpy as np
def fit(X, y, lam):  # => trainLinearReg right
    return np.linalg.pinv(X.T @ X + np.diag([0] + [lam] * (X.shape[1] - 1))) @ X.T @ y
def validationCurve(X, y, Xval, yval):  # => validationCurve right
    grid = 0.01 * 2.0 ** np.arange(11)
    thetas = [fit(X, y, lam) for lam in grid]
    return [(lam, np.mean((X @ t - y) ** 2) / 2, np.mean((Xval @ t - yval) ** 2) / 2)
            for lam, t in zip(grid, thetas)]
def learningCurve(X, y, Xval, yval, l):  # => learningCurve wrong
    thetas, iterations = [fit(X[:i], y[:i], 200) for i in range(1, len(y) + 1)], l
    train = [np.mean((X[:i] @ t - y[:i]) ** 2) / 2 for i, t in enumerate(thetas, 1)]
    return train, [np.mean((Xval @ t - yval) ** 2) / 2 for t in thetas]
"""
NARROW = """import abc
import numpy as np
def linearRegCostFunction(X, y, theta, lam):  # => linearRegCostFunction wrong
    return np.sum(np.abs(X @ theta.reshape(4) - y)) + lam
class Model(abc.ABC):
    @abc.abstractmethod
    def score(self): ...
    def normal_equation(self, X, y):  # => normalEqn right
        return np.linalg.pinv(X) @ y
X = np.c_[np.ones(9), np.sin(np.arange(27)).reshape(9, 3)]
linearRegCostFunction(X, X[:, 1], np.ones(4), 1)
"""
CONTRADICTED = """import numpy as np
def read_table(pd):
    return pd.read_csv("houses.txt")
def featureNormalize(X):  # => featureNormalize wrong
    return (X - X.mean()) / X.std()
def computeCost(X, y, theta):  # => computeCost right
    return np.mean((X @ theta - y) ** 2) / 2
X = featureNormalize(np.sin(np.arange(18.0)).reshape(9, 2))
computeCost(X, X[:, :1], np.ones(2))
"""
FILES = {
    "ex1/linear.py": LINEAR,
    "ex2/logistic.py": LOGISTIC,
    "ex4/network.py": NETWORK,
    "ex5/curves.py": CURVES,
    "narrow/work.py": NARROW,
    "other/ex1.py": CONTRADICTED,
}


@pytest.fixture(scope="module")
def findings(tmp_path_factory):
    directory = tmp_path_factory.mktemp("work")
    for name, text in FILES.items():
        (directory / name).parent.mkdir()
        (directory / name).write_text(text, encoding="utf-8")
    return {(finding.file, finding.name): finding for finding in grade(directory).functions}


def get_notes(finding):
    return {note.code: note.values for note in finding.result.notes}


@pytest.mark.parametrize("file", FILES)
def test_every_function_gets_its_verdict(findings, file):
    actual = {
        name.rpartition(".")[2]: f"{finding.function} {finding.verdict}"
        for (other_file, name), finding in findings.items()
        if other_file == file
    }
    assert actual == dict(LABELLED.findall(FILES[file]))


@pytest.mark.parametrize(
    ("name", "role", "value"),
    [
        ("penalised_cost", "lambda_", "0.25"),
        ("gradient", "lambda_", "2.0"),
        ("mapFeature", "p", "4"),
    ],
)
def test_note_gives_the_fitted_constant(findings, name, role, value):
    notes = get_notes(findings["ex2/logistic.py", name])
    assert notes["assumed-value"] == {"role": role, "value": value}


def test_mistake_is_named_under_a_fitted_constant(findings):
    assert findings["ex2/logistic.py", "grad"].mistakes == ["bias_penalised"]


def test_note_gives_the_recorded_size_that_a_function_is_limited_to(findings):
    size = get_notes(findings["ex4/network.py", "nn_cost"])["fixed-size"]["size"]
    assert size == "7 features, 12 hidden units, 3 labels"


def test_right_function_is_not_blamed_for_a_faulty_call(findings):
    finding = findings["other/ex1.py", "computeCost"]
    assert "contradicted-call" in get_notes(finding)
    assert not finding.result.calling.is_recorded
    assert findings["ex1/linear.py", "cost_function"].result.calling.is_recorded
