"""Faults that only a script shows. Each is reported at its line, and only if it is present."""
# ruff: noqa: E501

import json
import re

import pytest
from inline_snapshot import snapshot

from mlclass._paths import REFERENCE_DIRECTORY
from mlclass.grader import grade
from mlclass.grader.reporting.text import render_report
from mlclass.grader.scripts import classification, runner
from mlclass.grader.scripts.rendering import render_cause, render_details, render_hint
from mlclass.grader.scripts.session import ScriptSession

FUNCTIONS = """\
import numpy as np
def sigmoid(z):
    return 1 / (1 + np.exp(-z))
def computeCost(X, y, theta):
    return np.sum((X @ theta - y) ** 2) / (2 * len(y))
def gradientDescent(X, y, theta, alpha, num_iters):
    for _ in range(num_iters):
        theta = theta - alpha / len(y) * X.T @ (X @ theta - y)
    return theta
def featureNormalize(X):
    mu, sigma = X.mean(axis=0), X.std(axis=0, ddof=1)
    return (X - mu) / sigma, mu, sigma
def costFunction(theta, X, y):
    h = sigmoid(X @ theta)
    return np.mean(-y * np.log(h) - (1 - y) * np.log(1 - h)), X.T @ (h - y) / len(y)
def predict(theta, X):
    return sigmoid(X @ theta) >= 0.5
def linearRegCostFunction(X, y, theta, lambda_):
    rest = np.r_[0, theta[1:]]
    J = computeCost(X, y, theta) + lambda_ * rest @ rest / (2 * len(y))
    return J, (X.T @ (X @ theta - y) + lambda_ * rest) / len(y)
def estimateGaussian(X):
    return X.mean(axis=0), X.var(axis=0)
def ones(X):
    return np.c_[np.ones(len(X)), X]
"""
# In the faulty copy, a line that ends in `# ~ source # code` is replaced by that source, which must
# get the diagnostic of that code. The data files are missing, as they often are.
SCRIPTS = {
    "houses.py": """\
data = np.loadtxt("C:/ml/data/ex1data2.txt", delimiter=",")
raw, y = data[:, :2], data[:, 2]
X, mu, sigma = featureNormalize(raw)
theta = gradientDescent(ones(X), y, np.zeros(3), 0.1, 10**7)
house = np.array([1650, 3.0])
a = np.r_[1, (house - mu) / sigma] @ theta  # ~ a = np.dot([1, 1650, 3], theta) # example-not-scaled
x = (house - mu) / sigma  # ~ x = (house - house.mean()) / house.std()
b = theta[0] + x @ theta[1:]  # ~ b = theta[0] + x @ theta[1:] # example-scaled-separately
Z = (raw - mu) / sigma  # ~ Z = (raw - raw.mean()) / raw.std() # scaled-as-whole-matrix
J = computeCost(ones(X), y, theta)  # ~ J = computeCost(ones(X), y[:, None], theta) # wrong-cost
few = ones(raw[:9])
gradientDescent(few, y[:9], theta, 1e-9, 9)  # ~ gradientDescent(few, y[:9], theta, 0.1, 9) # descent-diverges
""",
    "exams.py": """\
from scipy.optimize import minimize
data = np.loadtxt("ex2data1.txt", delimiter=",")
X, y = ones(featureNormalize(data[:, :2])[0]), data[:, 2]
start = np.zeros(3)
costFunction(start, X, y)  # ~ costFunction(start, X, y + 1) # labels-not-binary
costFunction(start, X, y)  # ~ costFunction(start, X, y.astype(np.uint8)) # unsigned-labels
theta = minimize(costFunction, start, (X, y), jac=True).x
p = predict(theta, X)  # ~ p = predict(start, X) # untrained-weights
q = X @ theta > 0
print(np.mean(q == y))  # ~ print(np.mean(q == y[:, None])) # accuracy-broadcast
hits = [int(a == b) for a, b in zip(q[:90], y)]
print(sum(hits) / len(hits))  # ~ print(sum(hits) % len(hits)) # accuracy-by-remainder
digits = np.arange(50) % 5 + 1
guess = np.eye(5)[digits - 1].argmax(axis=1) + 1  # ~ guess = np.eye(5)[digits - 1].argmax(axis=1)
right = np.mean(guess == digits)  # ~ right = np.mean(guess == digits) # predictions-one-lower
""",
    "dam.py": """\
from scipy.io import loadmat
data = loadmat("../input/ex5data1.mat")
X, mu, sigma = featureNormalize(data["X"] ** [1, 2, 3])
V = (data["Xval"] ** [1, 2, 3] - mu) / sigma  # ~ V = featureNormalize(data["Xval"] ** [1, 2, 3])[0] # scaled-separately
theta = np.linalg.pinv(ones(X)) @ data["y"].ravel()
print(computeCost(ones(V), data["yval"].ravel(), theta))
T, y = ones((data["Xtest"] ** [1, 2, 3] - mu) / sigma), data["ytest"].ravel()
linearRegCostFunction(T, y, theta, 0)  # ~ linearRegCostFunction(T, y, theta, 3) # regularised-test-error
""",
    "servers.py": """\
from scipy.stats import norm
X = np.random.default_rng(0).normal(5, 2, (30, 2))
mu, s2 = estimateGaussian(X)
p = norm.pdf(X, mu, np.sqrt(s2)).prod(axis=1)  # ~ p = norm.pdf(X, mu, s2).prod(axis=1) # variance-as-deviation
""",
}  # fmt: skip
OUTCOMES = {
    "crash.py": ("computeCost(np.eye(3), np.ones(3), np.ones(2))", "error"),
    "labels.py": (
        "from scipy.io import loadmat\nnp.eye(11)[loadmat('ex3data1.mat')['y']]",
        "right",
    ),
    "argument.py": ("import sys\nsigmoid(0)\nnp.loadtxt(sys.argv[1])", "unfinished"),
    "old_api.py": ("sigmoid(0)\nnp.linspace(0, 1, 1e2)", "outdated"),
    "figure.py": ("assert np.loadtxt('ex1data1.txt', delimiter=',')[0, 0] == 6.1101", "unfinished"),
    "missing_library.py": ("import no_such_library\nsigmoid(0)", "unfinished"),
    "online.py": ("import submission\nsubmission.send(sigmoid(0))\ninput('Token?')", "right"),
    "subclass.py": (
        "from submission import Base\nclass Grader(Base):\n"
        "    def __init__(self): super().__init__('ex2')\nGrader()[1] = sigmoid(0)",
        "right",
    ),
    "late_example.py": (  # it raises on the reduced data, and so is run on the whole
        "from scipy.io import loadmat\nsigmoid(loadmat('ex6data2.mat')['X'][800])",
        "right",
    ),
    "spelt_size.py": (
        "from scipy.io import loadmat\nX = loadmat('ex7faces.mat')['X'].reshape(5000, 32, 32)\n"
        "np.linalg.svd(featureNormalize(X[:, 0])[0])",
        "right",
    ),
    "error_after_training.py": (
        "theta = gradientDescent(np.eye(2), np.ones(2), np.zeros(2), 0.1, 10**9)\ntheta.size()",
        "error",
    ),
    "history.py": (
        "J = []\nfor _ in range(10**6):\n    J.append(1)\nsigmoid(0)\nJ[999999]",
        "unfinished",
    ),
    "image.py": (
        "from skimage import io, img_as_float\nA = img_as_float(io.imread('bird_small.png'))\n"
        "sigmoid(A.reshape(128 * 128, 3))",
        "right",
    ),
    "columns.py": (  # two features, not two data sets
        "a, b = np.arange(9.0), np.arange(9.0) ** 2\na = (a - a.mean()) / a.std()\n"
        "b = (b - b.mean()) / b.std()\nh = sigmoid(a + b)",
        "right",
    ),
    "by_name.py": (
        "from mlclass.common import load_dataset\nsigmoid(load_dataset('ex6data3.mat', '.')['X'])",
        "right",
    ),
    "elsewhere.py": ("from helpers import double\nsigmoid(double(1))", "right"),
    "callback.py": (
        "from matplotlib.widgets import Button\nclass Demo:\n    def __init__(self):\n"
        "        self.button = Button()\n        sigmoid(0), self.degree\nDemo()",
        "right",
    ),
    "widget.py": (
        "from matplotlib.widgets import Slider\ntheta = np.array([1.0, Slider().val])\n"
        "computeCost(np.eye(2), np.ones(2), theta)",
        "right",
    ),
}
RECOMMENDER = """\
import numpy as np
from scipy.optimize import minimize
def cofiCostFunc(params, Y, R, num_users, num_movies, num_features, lam):
    X, Theta = np.split(params.reshape(-1, num_features), [num_movies])
    E = R * (X @ Theta.T - Y)
    return (np.sum(E**2) + lam * params @ params) / 2, np.append(E @ Theta, E.T @ X) + lam * params
def normalizeRatings(Y, R):
    Ymean = np.sum(Y * R, axis=1) / np.sum(R, axis=1)
    return R * (Y - Ymean[:, None]), Ymean
Y = np.random.default_rng(0).integers(0, 6, (30, 20)) * 1.0
Ynorm, Ymean = normalizeRatings(Y, Y > 0)
fit = minimize(cofiCostFunc, np.random.randn(100), ({}, Y > 0, 20, 30, 2, 1), "CG", True)
X, Theta = np.split(fit.x.reshape(-1, 2), [30])
predictions = X @ Theta[0] {}
"""


@pytest.fixture
def grade_scripts(write_files, monkeypatch):
    """Grade the given files, and return the ScriptResult of each script by its file name."""
    results = {}
    grade_session = ScriptSession.grade

    def capture_results(session, functions):
        graded = grade_session(session, functions)
        results.update({result.file.name: result for result in graded})
        return graded

    def grade_files(files):
        report = grade(write_files(files))
        assert not report.problems
        assert len(report.scripts) == len(results)
        return results

    monkeypatch.setattr(ScriptSession, "grade", capture_results)
    return grade_files


def get_codes_by_line(result):
    return {diagnostic.location.line: diagnostic.code for diagnostic in result.diagnostics}


def test_each_fault_is_reported_and_the_correct_script_passes(grade_scripts):
    scripts = {name: text for name, (text, _) in OUTCOMES.items()} | SCRIPTS
    expected_codes = {}
    for name, text in SCRIPTS.items():
        scripts[f"bad_{name}"] = re.sub(r".*# ~ ", "", text)
        expected_codes[f"bad_{name}"] = {
            number: match[1]
            for number, line in enumerate(text.splitlines(), 2)
            if (match := re.search(r"~.*# (.*)", line))
        }
    files = {name: f"from functions import *\n{text}" for name, text in scripts.items()}
    files |= {"functions.py": FUNCTIONS, "submission.py": "raise SystemExit('it must never run')"}
    files["other/helpers.py"] = "import sys\nsys.path.append('..')\ndef double(x): return 2 * x"

    results = grade_scripts(files)

    assert {name: result.verdict for name, result in results.items()} == {
        **dict.fromkeys(SCRIPTS, "right"),
        **dict.fromkeys(expected_codes, "wrong"),
        **{name: verdict for name, (_, verdict) in OUTCOMES.items()},
    }
    assert {name: get_codes_by_line(results[name]) for name in expected_codes} == expected_codes
    crash = results["crash.py"]
    assert (crash.location.file.name, crash.location.line) == ("crash.py", 2)
    assert [diagnostic.code for diagnostic in crash.diagnostics] == ["raised", "raised-in-callee"]
    exams = results["bad_exams.py"]
    assert [render_cause(exams), render_hint(exams), render_details(exams)[1]] == snapshot(
        [
            "The labels that reach costFunction are 1, 2. It needs 0 and 1.",
            "Turn the labels into 0 and 1 first, with y == c for the class c.",
            "bad_exams.py, line 9: predict is given weights that were never trained: the result of the training at bad_exams.py, line 8 does not reach it.",
        ]
    )


def test_the_means_are_added_only_if_they_were_subtracted(grade_scripts):
    variants = {"twice": ("Y", "+ Ymean"), "once": ("Ynorm", "+ Ymean"), "never": ("Y", "")}
    files = {f"ex8/{name}.py": RECOMMENDER.format(*fields) for name, fields in variants.items()}
    results = grade_scripts(files)
    assert [results[f"{name}.py"].verdict for name in variants] == ["wrong", "right", "right"]
    [fault] = results["twice.py"].diagnostics
    assert (fault.code, fault.location.line, fault.values["line"]) == ("mean-added-twice", 12, 14)


def test_an_internal_error_costs_only_its_own_script(grade_scripts, monkeypatch):
    def fail_for(name, function, get_file):
        def call(subject, *args, **options):
            if get_file(subject).name == name:
                raise KeyError("defect")
            return function(subject, *args, **options)

        return call

    supply = fail_for("a.py", runner.supply_data_files, lambda script: script.file)
    monkeypatch.setattr(runner, "supply_data_files", supply)
    evidence = fail_for("b.py", classification.Evidence, lambda run: run.file)
    monkeypatch.setattr(classification, "Evidence", evidence)
    script = f"{FUNCTIONS.partition('def computeCost')[0]}sigmoid(0)"

    results = grade_scripts(dict.fromkeys(["a.py", "b.py", "c.py"], script))

    assert [result.verdict for result in results.values()] == ["unfinished", "unfinished", "right"]
    for name in "a.py", "b.py":
        [diagnostic] = results[name].diagnostics
        assert (diagnostic.code, diagnostic.location) == ("internal-error", None)
    assert render_cause(results["a.py"]) == snapshot(
        "This is an internal error in mlclass, not a fault in the script: KeyError: 'defect'."
    )


def test_submit_scripts_never_run(grade_scripts):
    sigmoid = FUNCTIONS.partition("def computeCost")[0]
    names = ["submit.py", "Submission_ex2.py", "submitWeb.py"]
    files = dict.fromkeys(names, f"{sigmoid}sigmoid(0)\nraise SystemExit('it must never run')")
    files["work.ipynb"] = f"{sigmoid}import submitWeb\n---\n%run submit.py\n---\nsigmoid(0)"
    results = grade_scripts(files)
    assert {name: result.verdict for name, result in results.items()} == {"work.ipynb": "right"}


def test_a_notebook_fails_at_a_name_that_no_cell_defines(mlclass, write_files):
    cells = f"{FUNCTIONS.partition('def computeCost')[0]}\n---\nz = 1\nprint(sigmoid(zz))"
    directory = write_files({"work.ipynb": cells})
    result = mlclass("check", directory, "--json")
    [script] = json.loads(result.stdout)["scripts"]
    assert (result.exit_code, script["verdict"]) == (1, "error")
    assert script["at"] == {"file": "work.ipynb", "cell": 2, "line": 2}
    result = mlclass("check", directory, "--json", "--no-scripts")
    assert (result.exit_code, json.loads(result.stdout)["scripts"]) == (0, [])


@pytest.mark.octave
def test_a_script_in_octave(write_files):
    cost = "h = 1 ./ (1 + exp(-X * theta));\nJ = -mean(y .* log(h) + (1 - y) .* log(1 - h));"
    files = {
        "costFunction.m": f"function [J, grad] = costFunction(theta, X, y)\n{cost}\n"
        "grad = X' * (h - y) / length(y);\nend\n",
        "main.m": "clear all\ndata = load('data/ex2data1.txt');\npause;\n"
        "J = costFunction([0; 0], data(:, 1:2), 2 * data(:, 3) - 1)\n",
    }
    report = grade(write_files(files))
    [script] = report.scripts
    assert report.failed and script.code == "labels-not-binary"
    assert list(script.result.explanation.causes[0].values["labels"]) == [-1, 1]
    assert re.search(r"WRONG main.m .*main.m:4\n", render_report(report, 100, False, "").plain)


@pytest.mark.octave
def test_an_octave_script_runs_with_the_substitute_svm(grade_scripts):
    files = {
        "gaussianKernel.m": (REFERENCE_DIRECTORY / "ex6/gaussianKernel.m").read_text(),
        "svmTrain.m": "function model = svmTrain(varargin)\n  error('too slow to run');\nend\n",
        "main.m": "X = [0 0; 0 1; 3 3; 3 4];\ny = [0; 0; 1; 1];\ngaussianKernel([1 2], [2 1], 2);\n"
        "model = svmTrain(X, y, 1, @(a, b) gaussianKernel(a, b, 1));\n"
        "assert(svmPredict(model, X), y);\n",
    }
    assert grade_scripts(files)["main.m"].verdict == "right"
