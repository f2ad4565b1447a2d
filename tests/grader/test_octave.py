""".m homework, and Python against it, in a live Octave."""

import pytest

from mlclass._course.registry import SPECS_BY_KEY
from mlclass._paths import REFERENCE_DIRECTORY
from mlclass.grader import grade
from mlclass.grader.runners.octave import list_references
from mlclass.grader.tasks import TASKS_BY_KEY, is_earlier_task

SIGMOID = "function g = sigmoid(z)\n  g = 1 ./ (1 + exp(-z));\nend\n"
BIASED = """% Regularises theta(1) too.
function [J, grad] = costFunctionReg(theta, X, y, lambda)
  h = sigmoid(X * theta)
  J = -mean(y .* log(h) + (1 - y) .* log(1 - h)) + lambda / (2 * rows(X)) * sumsq(theta);
  grad = (X' * (h - y) + lambda * theta) / rows(X);
end
"""
COST = "function J = computeCost(X, y, theta)\n  J = sumsq(X * theta - y) / (2 * rows(X));\nend\n"
DESCENT = """function [theta, costs] = gradientDescent(X, y, theta, alpha, num_iters)
  for k = 1:num_iters
    theta -= alpha / rows(X) * X' * (X * theta - y);
    costs(k) = computeCost(X, y, theta);
  end
end
"""


def get_outcomes(report):
    return {f.name: " ".join([f.verdict, *f.mistakes]) for f in report.functions}


@pytest.mark.octave
def test_reference_earns_full_points():
    report = grade(REFERENCE_DIRECTORY, strict=True, scripts=False)
    assert {finding.verdict for finding in report.functions} == {"right"}
    assert report.points == {f"ex{number}": 100 for number in range(1, 9)}


@pytest.mark.octave
def test_homework_gets_the_same_diagnoses(write_files, no_octave_repairs):
    directory = write_files(
        {
            "ex2/sigmoid.m": SIGMOID,
            "ex2/costFunctionReg.m": BIASED,
            "ex2/predict.m": "function p = predict(theta, X)\n  p = zeros(size(X, 1), 1);\nend\n",
            "ex2/costFunction.m": "function [J, g] = costFunction(t, X, y)\n J = sum(t*X);\nend",
            "ex1/computeCost.m": COST.replace("(2 * rows(X))", "2 * rows(X)"),
            "ex1/gradientDescent.m": DESCENT,
            "ex1/normalEqn.m": "function t = normalEqn(X, y)\n  t = pinv(X * y;\nend\n",
        }
    )
    assert get_outcomes(grade(directory)) == {
        "gradientDescent": "blocked",
        "sigmoid": "right",
        "costFunctionReg": "wrong bias_penalised",
        "predict": "not-attempted",
        "costFunction": "error",
        "computeCost": "wrong scaled",
        "normalEqn": "error",
    }
    (alone,) = grade(directory / "ex2/costFunctionReg.m").functions
    assert (alone.file, alone.line, alone.verdict) == ("costFunctionReg.m", 2, "wrong")


@pytest.mark.octave
def test_reference_option_compares_with_the_learners_m_files(write_files):
    reference = write_files(
        {"sigmoid.m": SIGMOID, "costFunctionReg.m": BIASED, "computeCost.m": COST}, "m"
    )
    python = """import numpy as np
def faithful_cost(theta, X, y, lam):
    h = 1 / (1 + np.exp(-X @ theta))
    return -np.mean(y * np.log(h) + (1 - y) * np.log(1 - h)) + lam / (2 * len(y)) * theta @ theta
def corrected_cost(theta, X, y, lam):
    h, t = 1 / (1 + np.exp(-X @ theta)), theta[1:]
    return -np.mean(y * np.log(h) + (1 - y) * np.log(1 - h)) + lam / (2 * len(y)) * t @ t
def computeCost(X, y, theta):
    return np.mean((X @ theta - y) ** 2)
"""
    report = grade(write_files({"port.py": python}), reference=reference)
    faithful, corrected = (f for f in report.functions if f.exercise == "ex2")
    assert faithful.verdict == "right" and [note.code for note in faithful.result.notes] == [
        "matches-wrong-original"
    ]
    assert corrected.verdict == "wrong" and corrected.code == "original-wrong"
    assert get_outcomes(report)["computeCost"] == "wrong scaled"


@pytest.mark.octave
def test_syntax_error_keeps_octaves_whole_message(write_files, no_octave_repairs):
    source = "function t = normalEqn(X, y)\n  t = pinv(X * y;\nend\n"
    (finding,) = grade(write_files({"normalEqn.m": source})).functions
    assert (finding.code, finding.at["line"]) == ("octave-error", 2)
    # Octave 7 ends with the source line, and Octave 10 with the file.
    assert "syntax error" in finding.cause and "near line 2" in finding.cause
    assert finding.cause.endswith(("pinv(X * y;", "normalEqn.m"))


@pytest.mark.octave
def test_faulty_or_missing_callee_costs_only_its_own_points(write_files, no_octave_repairs):
    predict = "function p = predict(theta, X)\n  p = sigmoid(X * theta) >= 0.5;\nend\n"
    files = {
        "ex1/gradientDescent.m": DESCENT,
        "ex2/sigmoid.m": SIGMOID.replace("-z", "z"),
        "ex2/predict.m": predict,
        "ex2/costFunctionReg.m": BIASED,
    }
    report = grade(write_files(files), scripts=False)
    assert get_outcomes(report) == {
        "gradientDescent": "error",
        "sigmoid": "wrong wrong_sigmoid",
        "predict": "blocked",
        "costFunctionReg": "wrong bias_penalised",
    }
    replaced = {f.name: f.replaced_callees for f in report.functions if f.replaced_callees}
    assert replaced == {
        "gradientDescent": ["computeCost"],
        "predict": ["sigmoid"],
        "costFunctionReg": ["sigmoid"],
    }
    assert report.points == {"ex1": 50, "ex2": 5}


@pytest.mark.octave
def test_failure_on_inputs_that_the_course_never_has_is_a_note(write_files):
    closest = """function idx = findClosestCentroids(X, centroids)
  for i = 1:size(X, 1)
    [~, k] = min([999; sum((centroids - X(i, :)) .^ 2, 2)]);
    idx(i, 1) = k - 1;
  end
end
"""
    ratings = """function [Ynorm, Ymean] = normalizeRatings(Y, R)
  Ymean = sum(Y, 2) ./ sum(R, 2);
  Ynorm = Y - Ymean;
  Ynorm(~R) = 0;
  Ynorm(R) = Ynorm(R);  % a subscript of 0 is an error, unless R is logical
end
"""
    files = {"findClosestCentroids.m": closest, "normalizeRatings.m": ratings}
    report = grade(write_files(files), scripts=False)
    assert {f.name: (f.verdict, [n.code for n in f.result.notes]) for f in report.functions} == {
        "findClosestCentroids": ("right", ["finite-start"]),
        "normalizeRatings": ("right", ["requires-masked-y"]),
    }


@pytest.mark.octave
def test_wrapper_of_an_unwritten_later_function_earns_nothing(write_files):
    files = {
        "ex2/costFunctionReg.m": "function [J, grad] = costFunctionReg(t, X, y, lambda)\nend\n",
        "ex2/costFunction.m": "function [J, grad] = costFunction(t, X, y)\n"
        "  [J, grad] = costFunctionReg(t, X, y, 0);\nend\n",
    }
    report = grade(write_files(files), scripts=False)
    assert get_outcomes(report) == {"costFunction": "blocked", "costFunctionReg": "not-attempted"}
    assert report.points == {"ex2": 0}


def test_replacing_a_callee_never_replaces_its_caller():
    names = {key: SPECS_BY_KEY[key].name for key in TASKS_BY_KEY}
    helpers = {key: {f.stem for f in list_references([SPECS_BY_KEY[key]])} for key in names}
    assert not [
        (callee, caller)
        for callee in names
        for caller in names
        if is_earlier_task(callee, caller) and names[caller] in helpers[callee] - {names[callee]}
    ]
