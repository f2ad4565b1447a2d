"""Repair: the faulty line and a verified patch. Each patch is applied and graded again."""

import json
from pathlib import Path

import pytest

from mlclass._core.comparison.idioms import get_idiom, load_idiom_table
from mlclass._core.mutations.candidates import generate_repairs
from mlclass._core.source.edit import replace_span
from mlclass._core.source.lexer import Language
from mlclass._core.source.outline import Outline
from mlclass.grader import check, grade
from mlclass.grader.repair.patches import EDIT_IDIOMS, find_idiom
from mlclass.grader.repair.quality import is_acceptable
from mlclass.grader.reporting.fault_messages import EDIT_DESCRIPTIONS
from mlclass.grader.reporting.text import render_report

ROOT = Path(__file__).parents[2]
NUMPY = "import numpy as np\n"
SIGMOID = "def sigmoid(z):\n    return 1 / (1 + np.exp(-z))\n"

# Each faulty line ends in a comment of one exclamation mark.
PYTHON = {
    "brackets.py": """
def computeCost(X, y, theta):
    m = len(y)
    return np.sum((X @ theta - y) ** 2) / 2 * m  # !
""",
    "in_a_helper.py": """
def misses(X, y, theta):
    return X @ theta + y  # !
def computeCost(X, y, theta):
    return np.mean(misses(X, y, theta) ** 2) / 2
""",
    "octave_left_over.py": """
def normalEqn(X, y):
    A = X'*X  # !
    return np.linalg.solve(A, X.T @ y)
""",
    "each_output.py": """
def linearRegCostFunction(X, y, theta, lambda_):
    m, r = len(y), X @ theta - y
    J = (r @ r + lambda_ * np.sum(theta[2:] ** 2)) / (2 * m)  # !
    grad = X.T @ r / m
    grad += lambda_ / m * theta  # !
    return J, grad
""",
    "no_copy.py": """
def linearRegCostFunction(X, y, theta, lambda_):
    m, r = len(y), X @ theta - y
    t = theta  # !
    t[0] = 0
    return (r @ r + lambda_ * t @ t) / (2 * m), (X.T @ r + lambda_ * t) / m
""",
    "order.py": """
def cofiCostFunc(params, Y, R, num_users, num_movies, num_features, lambda_):
    cut = num_movies * num_features
    X, Theta = params[:cut].reshape(num_movies, -1), params[cut:].reshape(num_users, -1)
    E = (X @ Theta.T - Y) * R
    J = (np.sum(E**2) + lambda_ * params @ params) / 2
    X_grad, Theta_grad = E @ Theta + lambda_ * X, E.T @ X + lambda_ * Theta
    return J, np.append(X_grad.ravel("F"), Theta_grad.ravel("F"))  # !
""",
    "method.py": """
class Model:
    def sigmoid(self, z):
        e = np.exp(z)  # !
        return 1 / (1 + e)
""",
    "bracket_misplaced.py": """
def computeCost(X, y, theta):
    return np.sum(X @ theta - y) ** 2 / (2 * len(y))  # !
""",
    "no_return.py": """
def featureNormalize(X):
    mu, sigma = X.mean(axis=0), X.std(axis=0, ddof=1)
    for j in range(X.shape[1]):
        X[:, j] = (X[:, j] - mu[j]) / sigma[j]  # !
""",
    "counter.py": """
from scipy.io import loadmat
def polyFeatures(X, p):
    X_poly = np.zeros((len(X), p))
    for i in range(p):
        X_poly[:, i] = X[:, 0] ** i  # !
    return X_poly
""",
    "entrywise.py": """
def cost(theta, X, y):
    h = 1 / (1 + np.exp(-X * theta))  # !
    return -(y @ np.log(h) + (1 - y) @ np.log(1 - h)) / len(y)
""",
    "matrix/column.py": """
def gradient(theta, X, y):
    theta, X, y = np.matrix(theta), np.matrix(X), np.matrix(y)
    errors = 1 / (1 + np.exp(-X * theta.T)) - y
    return Errors.T * X / len(X)  # !
""",
    "nested.py": """
def fit(X, y, lam):
    def cost(theta):
        r = X @ theta - y
        return (r @ r + lam * np.sum(theta**2)) / (2 * len(y))  # !
    return cost
""",
    "no_small_edit.py": """
def sigmoid(z):
    return np.tanh(np.cos(z) / 7) + np.exp(-z * z) / 3
""",
}
OCTAVE = {
    "ex1/computeCost.m": """function J = computeCost(X, y, theta)
  r = X * theta - y;
  J = sum(r ^ 2) / (2 * length(y));  % !
end
""",
    "ex1/normalEqn.m": """function theta = normalEqn(X, y)
  A = pinv(X' * X;  % !
  theta = A * X' * y;
end
""",
    "ex5/linearRegCostFunction.m": """
function [J, grad] = linearRegCostFunction(X, y, theta, lambda)
  m = length(y);
  r = X * theta - y;
  J = (r' * r + lambda * sum(weights(theta) .^ 2)) / (2 * m);
  grad = (X' * r + lambda * weights(theta)) / m;
end
""",
    "ex5/weights.m": """function t = weights(theta)
  t = theta;
  t(2) = 0;  % !
end
""",
}


@pytest.mark.parametrize(
    "files",
    [
        {name: NUMPY + text for name, text in PYTHON.items()},
        pytest.param(OCTAVE, marks=pytest.mark.octave),
    ],
    ids=["python", "octave"],
)
def test_patches_change_exactly_the_faulty_lines_and_pass(write_files, files):
    report = grade(write_files(files))
    lines = {name: text.split("\n") for name, text in files.items()}
    faulty = {(name, n) for name in lines for n, line in enumerate(lines[name], 1) if "!" in line}
    edits = [edit for finding in report.functions for edit in finding.edits]
    assert {(edit["file"], edit["line"]) for edit in edits} == faulty
    assert all(f.at["line"] == f.edits[0]["line"] for f in report.functions if f.edits)

    for edit in edits:
        assert lines[edit["file"]][edit["line"] - 1] == edit["code"]
        lines[edit["file"]][edit["line"] - 1] = edit["fixed"]
    lines.pop("no_small_edit.py", None)
    regraded = grade(
        write_files({name: "\n".join(text) for name, text in lines.items()}, "patched")
    )
    assert regraded.functions and {finding.verdict for finding in regraded.functions} == {"right"}


def test_wrong_axis_and_missing_return_are_patched(write_files):
    text = """
def computeCentroids(X, idx, K):
    return np.array([X[idx == k].mean(axis=1) for k in range(1, K + 1)])
def sigmoid(z):
    g = 1 / (1 + np.exp(-z))
"""
    findings = {f.function: f for f in grade(write_files({"mine.py": NUMPY + text})).functions}
    assert "X[idx == k].mean(axis=0)" in findings["computeCentroids"].edits[0]["fixed"]
    assert findings["computeCentroids"].result.explanation.causes[0].values["edit_kind"] == "axis"
    assert findings["sigmoid"].edits[0]["fixed"].endswith("np.exp(-z))\n    return g")


def test_first_of_two_mistakes_is_identified_at_lambda_zero(write_files):
    text = """
from mlclass.common import add_ones, roll
def nnCostFunction(nn_params, input_layer_size, hidden_layer_size, num_labels, X, y, lambda_):
    T1, T2 = roll(nn_params, input_layer_size, hidden_layer_size, num_labels)
    m, Y = len(X), np.eye(num_labels)[y - 1]
    a2 = sigmoid(add_ones(X) @ T1.T)
    h = sigmoid(add_ones(a2) @ T2.T)
    J = -np.sum(Y * np.log(h) + (1 - Y) * np.log(1 - h)) / m
    J += lambda_ / (2 * m) * (np.sum(T1[:, 1:] ** 2) + np.sum(T2[:, 1:] ** 2))
    G1 = ((h - Y) @ T2[:, 1:] * a2 * (1 - a2)).T @ add_ones(X) + lambda_ * T1
    G2 = (h - Y).T @ add_ones(a2) + lambda_ * T2
    return J, np.append(G1.ravel(), G2.ravel()) / m
"""
    findings = {
        f.function: f for f in grade(write_files({"nn.py": NUMPY + SIGMOID + text})).functions
    }
    (cause,) = findings["nnCostFunction"].result.explanation.causes
    assert (cause.code, cause.values["cause"].code) == ("partly-explained", "orders-differ")


def test_notebook_location_has_the_cell_and_fix_requires_hint(write_files, mlclass):
    cost = "# Cost\ndef computeCost(X, y, theta):\n    return np.mean((X * theta - y) ** 2) / 2"
    file = write_files({"ex1.ipynb": f"{NUMPY}\n---\n{cost}"}) / "ex1.ipynb"
    (row,) = json.loads(mlclass("check", file, "--json").stdout)["functions"]
    assert row["at"] == {"file": "ex1.ipynb", "cell": 2, "line": 3}
    assert "X @ theta" not in json.dumps(row)

    report = grade(file)
    plain, hinted = (render_report(report, 80, hints, "ask").plain for hints in (False, True))
    assert "3 |     return np.mean((X * theta - y) ** 2) / 2" in plain and "@" not in plain
    assert row["phrase"] == get_idiom("matrix-product").title and "For the fix: ask" in plain
    assert "3 |     return np.mean((X @ theta - y) ** 2) / 2" in hinted


def test_a_live_function_gets_the_line_of_its_own_cell(write_files):
    cell = write_files({"cell.py": f"{NUMPY}\n\n\n{SIGMOID.replace('-z', 'z')}"}) / "cell.py"
    notebook = {"__name__": "__main__"}
    exec(compile(cell.read_text(), cell, "exec"), notebook)
    text = repr(check(notebook["sigmoid"], hint=True))
    assert "your code:6" in text and "6 |     return 1 / (1 + np.exp(-z))" in text


def test_solution_that_delegates_to_mlclass_earns_no_points(write_files):
    code = """from mlclass import ex2
def costFunction(theta, X, y):
    return ex2.costFunctionReg(theta, X, y, 0)
def predict(theta, X):
    return ex2.sigmoid(X @ theta) >= 0.5
"""
    parts = {part.name: part for part in grade(write_files({"ex2.py": code})).parts}
    assert (parts["cost"].earned, parts["gradient"].earned, parts["predict"].earned) == (0, 0, 5)
    assert parts["cost"].code == "part-delegated" and parts["cost"].why.endswith("costFunctionReg")


def test_every_referenced_idiom_is_in_the_table():
    assert set(EDIT_IDIOMS.values()) <= set(load_idiom_table().idioms)
    assert {kind for kind in EDIT_IDIOMS if isinstance(kind, str)} <= set(EDIT_DESCRIPTIONS)


@pytest.mark.parametrize(
    ("line", "patched", "code"),
    [
        ("mu = np.mean(np.abs(X))", "mu = np.mean(np.abs(X), axis=0)", "mean-axis"),
        ("s = X.std(axis=0)", "s = X.std(axis=0, ddof=1)", "std-divisor"),
        ("p = X.ravel()", 'p = X.ravel(order="F")', "unrolling-order"),
        ("X = p.reshape(2, 3)", 'X = p.reshape(2, 3, order="F")', "reshape-order"),
        ("h = X * theta", "h = X @ theta", "matrix-product"),
        ("p = np.argmax(X)", "p = np.argmax(X, axis=0)", ""),
    ],
)
def test_edit_cites_the_row_of_its_function(line, patched, code):
    repairs = generate_repairs(Outline(line, Language.PYTHON))
    edits = [edit for _, edit in repairs if edit.apply(line) == patched]
    assert {find_idiom(edit, line) for edit in edits} == {code}


PENALISED_COST = """def cost(theta, X, y, scale):
    m = len(y)
    lambda_ = 1
    penalty = lambda_ * theta[1:] @ theta[1:]
    return (fit(theta, X, y) * scale + penalty) * m / (m - 1)
"""


@pytest.mark.parametrize(
    ("old", "new", "is_accepted"),
    [
        ("(m - 1)", "(m * 1)", False),
        ("(m - 1)", "(m - 0)", False),
        ("(m - 1)", "(m)", False),
        ("(m - 1)", "m", False),
        ("(m - 1)", "(1 + m - 1)", False),
        (" + penalty", "", False),
        (" + penalty", " + penalty * 0", False),
        (" * scale", "", False),
        ("lambda_ = 1", "lambda_ = 0", False),
        ("lambda_ = 1", "lambda_ = 2", True),
        (" * m / (m - 1)", "", True),
        (" * m / (m - 1)", " / (2 * m)", True),
    ],
)
def test_hint_neither_neutralises_an_operation_nor_drops_a_term(old, new, is_accepted):
    start = PENALISED_COST.index(old)
    edit = replace_span("number", start, start + len(old), new)
    assert is_acceptable(edit, PENALISED_COST, Language.PYTHON) is is_accepted


def test_argument_of_a_helper_that_returns_views_is_copied(write_files):
    text = """
def split(theta):
    return theta[:1], theta[1:]
def linearRegGradient(X, y, theta, lambda_):
    grad = X.T @ (X @ theta - y)
    bias, weights = split(theta)
    bias[0] = 0
    return (grad + lambda_ * np.append(bias, weights)) / len(y)
"""
    (finding,) = grade(write_files({"ex5.py": NUMPY + text}), scripts=False).functions
    assert [edit["fixed"].strip() for edit in finding.edits] == [
        "bias, weights = split(theta.copy())"
    ]


def test_no_edit_deletes_a_computed_term():
    text = "def cost(J, weights):\n    total = 0\n    total += sum(weights)\n    return J + total"
    patched = {edit.apply(text) for _, edit in generate_repairs(Outline(text, Language.PYTHON))}
    assert text.replace("J + total", "J - total") in patched
    assert text.replace(" + total", "") not in patched


def test_every_edit_kind_has_a_description():
    files = [*ROOT.glob("ex4/nnCostFunction.py"), *ROOT.glob("reference_octave/ex4/nnCost*.m")]
    texts = {file.name: file.read_text(encoding="utf-8") for file in files} | PYTHON | OCTAVE
    outlines = [
        Outline(text, Language.from_suffix(Path(name).suffix)) for name, text in texts.items()
    ]
    edits = [pair for outline in outlines for pair in generate_repairs(outline, ["g"])]
    assert {"axis", "bias", "variable"} < {edit.kind for _, edit in edits} <= set(EDIT_DESCRIPTIONS)
