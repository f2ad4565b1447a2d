"""The wording of reports. Other tests read codes."""

import re
from pathlib import Path

from inline_snapshot import snapshot

from mlclass._paths import PACKAGE_DIRECTORY
from mlclass.grader import grade
from mlclass.grader.classification.mismatches import diagnose_mistake
from mlclass.grader.model.messages import Verbatim, define_message
from mlclass.grader.reporting.messages import MESSAGES, render_message
from mlclass.grader.reporting.text import render_report
from mlclass.grader.results import make_diagnostic
from mlclass.grader.tasks import TASKS

SUBMISSION = """import numpy as np
def sigmoid(z):
    return np.exp(z) / (1 + np.exp(z))
def costFunctionReg(theta, X, y, lam):
    h, m = sigmoid(X @ theta), len(y)
    J = (-y @ np.log(h) - (1 - y) @ np.log(1 - h) + lam / 2 * theta[1:] @ theta[1:]) / m
    return J, (X.T @ (h - y) + lam * theta) / m
def predict(theta, X):
    raise NotImplementedError
"""


def test_report_text(write_files):
    report = grade(write_files({"ex2.py": SUBMISSION}))
    assert render_report(report, 100, False, "add --hint").plain == snapshot("""\
ex2  sigmoid          right          ex2.py:2
ex2  costFunctionReg  wrong          ex2.py:4
ex2  predict          not-attempted  ex2.py:8

Points: ex2 20/100
   5/5   sigmoid               sigmoid in ex2.py
   0/30  cost                  costFunction was not found
   0/30  gradient              costFunction was not found
   0/5   predict               predict in ex2.py is not implemented
  15/15  regularised cost      costFunctionReg in ex2.py
   0/15  regularised gradient  costFunctionReg in ex2.py is wrong

NOTE sigmoid  ex2.py:2
  It returns NaN, or raises, for large z: exp(z) overflows, and exp(-z) would not.

WRONG costFunctionReg  ex2.py:7
      7 |     return J, (X.T @ (h - y) + lam * theta) / m
  Your gradient regularises the bias too: theta[0], or in a network each first column.
  J is right. grad is right with lambda_ = 0 and wrong with lambda_ = 3.
  Entries that differ: 1 of 3. The largest difference is at grad[0] (Octave: grad(1)): 0.74547;
  expected 0.23547.

For the fix: add --hint
Next: write predict. See its section in the ex2 lesson\
""")


def test_internal_error_text():
    assert render_message(make_diagnostic("internal-error", error="KeyError")) == snapshot(
        "It was not graded, because of an internal error in mlclass, not in your code: KeyError."
    )


def test_every_code_in_the_source_has_a_template():
    files = Path(PACKAGE_DIRECTORY, "grader").rglob("*.py")
    source = "".join(file.read_text("utf-8") for file in files if "scripts" not in file.parts[-3:])
    codes = re.findall(r'(?:make_diagnostic|Diagnostic|cite_original)\(\s*"([\w-]+)"', source)
    assert codes and set(codes) <= set(MESSAGES)


def test_every_mistake_renders_in_both_languages():
    for mistake in (mistake for task in TASKS for mistake in task.mistakes):
        for message in diagnose_mistake(mistake, ["cost"]), define_message("hint", mistake.hint):
            assert "{" not in render_message(message) + render_message(message, is_octave=True)


def test_template_is_converted_to_octave_notation():
    template = "Add lambda_ * np.sum(theta[1:] ** 2), not theta[0]; use X[:i] @ Theta[:, 1:].T."
    assert render_message(define_message("hint", template), is_octave=True) == (
        "Add lambda * sum(theta(2:end) .^ 2), not theta(1); use X(1:i, :) * Theta(:, 2:end)'."
    )


def test_verbatim_templates_and_values_are_not_converted():
    template = Verbatim("theta(1) is theta[0].")
    assert render_message(define_message("hint", template), is_octave=True) == template
    error = make_diagnostic("octave-error", message="index (0): out of bound in @(t) t(1)")
    assert render_message(error, is_octave=True).endswith(error.values["message"])
