"""A doubtful localisation is tested by running the port with small edits."""

import ast
import json
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mlclass._core.execution.edits import SourceEdit, find_edit_sites
from mlclass._core.mutations.counterparts import EditContext, generate_variants
from mlclass._core.source.python import parse_python_text
from mlclass._core.tracer.script_pair import compare_scripts
from mlclass._course.script_comparison import build_request

uses_octave = pytest.mark.usefixtures("guarded_octave")
TIMEOUT = 1200  # so that the count of trials ends a search, whatever the machine

NEWTON_M = """\
f = @(x) x ^ 3 - 2 * x - 5; df = @(x) 3 * x ^ 2 - 2;
x = 4;
for k = 1:3
  x = x - f(x) / df(x);
end
printf('root %f\\n', x);
"""
NEWTON_PY = """\
def g(t):
    return t**3 - 2 * t - 5
def slope(t):
    return 3 * t**2
root = 4
for _ in range(3):
    root -= g(root) / slope(root)
print("root", root)
"""


def compare_files(directory, m_text, py_text, py_name="a.py"):
    directory /= "a/b/c"
    directory.mkdir(parents=True)
    (directory / "a.m").write_text(m_text)
    (directory / py_name).write_text(py_text)
    comparison = compare_scripts(directory / "a.m", build_request(directory / py_name, TIMEOUT))
    assert (directory / py_name).read_text() == py_text
    return comparison


def get_edit(difference):
    return next((d.values["code"] for d in difference.details if d.code == "verified-edit"), None)


@pytest.mark.octave
@uses_octave
class TestVerifiedEdit:
    def test_names_a_helper_that_has_no_counterpart(self, tmp_path):
        [difference] = compare_files(tmp_path, NEWTON_M, NEWTON_PY).differences
        assert (difference.python.line, get_edit(difference)) == (4, "3 * t**2 - 2")
        assert "later-values" in [detail.code for detail in difference.details]

    def test_names_the_line_within_a_statement_of_a_notebook(self, tmp_path):
        m_text = "u = sin(1:8);\nv = u(2:7) + 0.3 * (u(3:8) + u(1:6));\ndisp(v)"
        sources = [
            "import numpy as np\nu = np.sin(np.arange(1, 9))",
            "v = (u[1:7]\n     + 0.3 * (u[2:8] + u[1:7]))\nprint(v)",
        ]
        notebook = {"cells": [{"cell_type": "code", "source": source} for source in sources]}
        difference = compare_files(tmp_path, m_text, json.dumps(notebook), "a.ipynb").first
        assert (difference.python.cell, difference.python.line) == (2, 2)
        assert get_edit(difference) == "v = (u[1:7] + 0.3 * (u[2:8] + u[0:6]))"

    def test_passes_over_a_harmless_difference(self, tmp_path):
        m_text = """\
hits = [0 1 3 3]; total = [0 2 4 4]; best = 0;
for k = 1:4
  rate = hits(k) / total(k);
  if rate > best, best = rate; chosen = sqrt(k); end
end
disp(chosen)
"""
        py_text = """\
hits, total, best = [0, 1, 3, 3], [0, 2, 4, 4], 0
for k in range(4):
    rate = hits[k] / total[k] if total[k] else 0
    if rate >= best:
        best, chosen = rate, (k + 1) ** 0.5
print(chosen)
"""
        [difference] = compare_files(tmp_path, m_text, py_text).differences
        assert (difference.python.line, get_edit(difference)) == (4, "rate > best")

    def test_settles_an_output_without_a_counterpart(self, tmp_path):
        m_text = "t = 0:0.25:3; v = sin(t);\npeak = max(v .* t);"
        py_text = "import numpy as np\ns = np.arange(13) / 4\nw = np.sin(s)\nhighest = np.max(w)"
        comparison = compare_files(tmp_path, m_text, py_text)
        assert (comparison.agree, comparison.unverified) == (False, ())
        assert get_edit(comparison.first) == "highest = np.max(w * s)"

    def test_every_trial_gets_the_same_random_samples(self, tmp_path):
        m_text = "a = rand(1, 3);\nb = rand(1, 3) .* a + 2;\ndisp(b)"
        py_text = (
            "import numpy as np\na = np.random.rand(3)\n"
            "c = np.random.rand(3) / a\nb = c + 2\nprint(b)"
        )
        difference = compare_files(tmp_path, m_text, py_text).first
        assert (difference.python.line, get_edit(difference)) == (3, "c = np.random.rand(3) * a")

    def test_reaches_the_attribute_of_an_object(self, tmp_path):
        m_text = "r = 0.6 ^ 2; p = 10;\nfor k = 1:4\n  p = p * r / (p + r);\nend\ndisp(p)"
        py_text = """\
class Filter:
    def __init__(self, deviation):
        self.noise = deviation
        self.variance = 10
    def update(self):
        self.variance *= self.noise / (self.variance + self.noise)
model = Filter(0.6)
for _ in range(4):
    model.update()
print(model.variance)
"""
        difference = compare_files(tmp_path, m_text, py_text).first
        assert (difference.python.line, get_edit(difference)) == (3, "self.noise = deviation ** 2")

    def test_takes_a_pattern_from_octave(self, tmp_path):
        m_text = "s = regexprep('a12 b3', '[0-9]+', 'n');\ndisp(sqrt(numel(s)))"
        py_text = (
            "import re\nDIGITS = re.compile('[0-9]')\nprint(len(DIGITS.sub('n', 'a12 b3')) ** 0.5)"
        )
        difference = compare_files(tmp_path, m_text, py_text).first
        assert (difference.python.line, get_edit(difference)) == (
            2,
            "DIGITS = re.compile('[0-9]+')",
        )

    def test_reaches_a_field_of_an_f_string(self, tmp_path):
        m_text = "printf('angle %f\\n', atan2(3, 7))"
        py_text = (
            "import math\ndef get_angle(y, x):\n    return math.atan2(y, x)\n"
            "print(f'angle {get_angle(7, 3):f}')"
        )
        difference = compare_files(tmp_path, m_text, py_text).first
        assert get_edit(difference) in ("get_angle(3, 7)", "math.atan2(x, y)")

    def test_passes_a_setting_that_a_cost_function_lacks(self, tmp_path):
        m_text = """\
1;
function [J, g] = cost(w, lambda)
  J = sum((w - [1; 2]) .^ 2) + lambda * w' * w;
  g = 2 * (w - [1; 2]) + 2 * lambda * w;
end
lambda = 0.3;
w = fminunc(@(w) cost(w, lambda), [0; 0], optimset('GradObj', 'on'));
disp(w)
"""
        py_text = """\
from scipy.optimize import minimize
def loss(v, target, penalty=1):
    return sum((v - target) ** 2) + penalty * v @ v
def fit(target, penalty=1):
    return minimize(loss, [0, 0], args=(target, penalty)).x
print(fit([1, 2]))
"""
        [difference] = compare_files(tmp_path, m_text, py_text).differences
        assert get_edit(difference) == "print(fit([1, 2], 0.3))"

    def test_is_absent_if_it_holds_in_one_iteration_only(self, tmp_path):
        m_text = "w = 0.3;\nfor k = 1:5\n  w = cos(w) + sin(k - 1) * tanh(w) ^ 3;\nend\ndisp(w)"
        py_text = (
            "from math import cos\nw = 0.3\nfor k in range(5):\n"
            "    step = 0.7\n    w = cos(w) + step\nprint(w)"
        )
        comparison = compare_files(tmp_path, m_text, py_text)
        assert (comparison.agree, get_edit(comparison.first)) == (False, None)

    def test_is_absent_if_it_would_break_another_output(self, tmp_path):
        m_text = "a = sqrt(2);\ndisp(exp(a))\ndisp(sin(sqrt(3)))"
        py_text = "import math\nc = 2**0.5\nprint(math.exp(c))\nprint(math.sin(c))"
        comparison = compare_files(tmp_path, m_text, py_text)
        assert comparison.agree is not True
        assert 2 not in [d.python.line for d in comparison.differences if get_edit(d)]


def list_variants(text, octave_terms=(), **shapes):
    context = EditContext(
        frozenset(), frozenset(octave_terms), False, tuple(shapes), (), frozendict(shapes)
    )
    return generate_variants(text, False, context, "np.")


@pytest.mark.parametrize(
    ("text", "octave_terms", "expected"),
    [
        ("b = u[1:n - 1]", (), "b = u[0:n - 2]"),
        ("b = np.arange(-n, -1)", (), "b = np.arange(-n + 1, 0)"),
        ("b = 3 / n", (), "b = 3 / (n - 1)"),
        ("b = A**2", (), "b = (A @ A)"),
        ("b = u.dot(A)", (), "b = A.dot(u)"),
        ("b = A.copy()", (), "b = A.copy().astype(float)"),
        ("b = u", ["sort"], "b = np.sort(u)"),
        ("b = np.sin(u)", ["tanh"], "b = np.tanh(u)"),
        ("b = u * 7", ["180"], "b = u * 180"),
        ("b = f(n / 9) + g(n)", (), "b = f(n / 9) + g(n / 9)"),
    ],
)
def test_variants_include_the_repair(text, octave_terms, expected):
    assert expected in list_variants(text, octave_terms, b=(3,), u=(3,), A=(3, 3), n=())


def test_gradient_is_not_removed_from_an_optimiser():
    variants = list_variants("b = minimize(f, u, jac=g, tol=n)", u=(3,), n=())
    assert "b = minimize(f, u, jac=g)" in variants
    assert "b = minimize(f, u, tol=n)" not in variants


def test_variable_is_replaced_only_by_one_of_its_shape():
    variants = list_variants("b = u", b=(), u=(3,), v=(3,), A=(3, 3))
    assert ("b = v" in variants, "b = A" in variants, "v = u" in variants) == (True, False, False)


@settings(max_examples=50)
@given(st.lists(st.sampled_from(["u", "n", "1", "[", "]", "(", ")", ":", ",", "-", "**", "."])))
def test_variants_of_any_tokens_differ_from_them(tokens):
    text = f"b = {' '.join(tokens)}"
    assert text not in list_variants(text, ["sort", "2"], u=(3,), n=())


def test_sites_are_statements_or_the_expressions_of_headers():
    text = "for k in (range(1,\n  3)): a = 'é'; b = k\nprint 'x'\n"
    source = parse_python_text(text, Path("a.py"))
    header, first, second = (*find_edit_sites(source, 1), *find_edit_sites(source, 2))
    assert [header.text, first.text, second.text] == ["range(1,\n  3)", "a = 'é'", "b = k"]
    assert isinstance(header.parse("range(2)"), ast.Call)
    assert SourceEdit(header, "range(1,\n  4)").line == 2
    assert not list(find_edit_sites(source, 3))
