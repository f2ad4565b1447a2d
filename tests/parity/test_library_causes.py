"""The search for a library difference. tests/manual/test_phrasebook.py runs each row in Octave."""

import subprocess
import sys
import time

import numpy as np
import pytest
import scipy.signal

from mlclass._core.comparison.library_causes import find_library_cause
from mlclass._core.comparison.rendering import render_cause

VALUES = frozendict(
    X=np.array([[4.0, 1, 6], [2, 8, 3], [9, 5, 2], [1, 1, 7]]),
    x=np.array([0.125, 0.3, 0.625, -0.125, -0.7]),
    step=0.25,
    image=np.array([[250, 3], [128, 90]], np.uint8),
    counts=np.array([7, 9, 11]),
)


def evaluate(code):
    return eval(code, {"np": np, **VALUES})


def find_cause(python_code, octave_code, expected):
    return find_library_cause(python_code, octave_code, VALUES, evaluate(python_code), expected)


@pytest.mark.parametrize(
    ("python_code", "octave_code", "corrected_code", "code", "equivalent"),
    [
        (
            "(X - X.mean(axis=0)) / X.std(axis=0)",
            "(X - mean(X)) ./ std(X)",
            "(X - X.mean(0)) / X.std(0, ddof=1)",
            "std-divisor",
            "(X - np.mean(X, axis=0)) / np.std(X, axis=0, ddof=1)",
        ),
        (
            "np.sqrt(np.sum(X**2))",
            "sqrt(sum(X .^ 2))",
            "np.linalg.norm(X, axis=0)",
            "sum-axis",
            "np.sqrt((X ** 2).sum(axis=0))",
        ),
        (
            "np.std(X[:, 1]) / np.sqrt(len(X))",
            "std(X(:, 2)) / sqrt(rows(X))",
            "np.std(X[:, 1], ddof=1) / 2",
            "std-divisor-vector",
            "np.std(X[:, 1], ddof=1) / np.sqrt(len(X))",
        ),
        (
            "np.percentile(x, [25, 75])",
            "prctile(x, [25 75])",
            "np.percentile(x, [25, 75], method='hazen')",
            "percentile-method",
            "np.percentile(x, np.array([25, 75]), method='hazen')",
        ),
        (
            "np.percentile(x, 75) - np.percentile(x, 25)",
            "prctile(x, 75) - prctile(x, 25)",
            "np.diff(np.percentile(x, [25, 75], method='hazen'))",
            "percentile-method",
            "np.percentile(x, 75, method='hazen') - np.percentile(x, 25, method='hazen')",
        ),
        ("(x - 1) % step", "rem(x - 1, step)", "np.fmod(x - 1, step)", "rem-sign", None),
        (
            "np.round(x / step) * step",
            "round(x / step) * step",
            "np.array([1, 1, 3, -1, -3]) * step",
            "round-half",
            None,
        ),
        ("image + 100", "image + 100", "[[255, 103], [228, 190]]", "saturated-sum", None),
        ("counts // 2", "counts / 2", "[4, 5, 6]", "integer-quotient", None),
    ],
)
def test_call_inside_an_expression(python_code, octave_code, corrected_code, code, equivalent):
    cause = find_cause(python_code, octave_code, evaluate(corrected_code))
    assert cause.code == code
    assert equivalent in (None, cause.values["equivalent"])
    assert f"`{cause.values['equivalent']}`" in render_cause(cause)


@pytest.mark.parametrize(
    ("python_code", "octave_code", "expected_code"),
    [
        ("np.std(x)", "std(x) + 1", "np.std(x, ddof=1) + 1"),  # a second mistake remains
        ("np.std(x) + 1", "std(x)", "np.std(x, ddof=1)"),
        ("np.std(x)", "spread(x)", "np.std(x, ddof=1)"),  # Octave does not name the function
        ("np.round(x)", "round(2 * x)", "np.round(2 * x)"),  # there is no half to round
        ("counts // 2", "round(counts / 2)", "[4, 5, 6]"),  # Octave's are not integers
        ("np.sum(X, axis=0)", "sum(X(:))", "X.sum()"),  # not the built-in sum
        ("np.sum(X)", "sum(X)", "X.sum()"),  # the results agree
    ],
)
def test_unverified_row_is_not_reported(python_code, octave_code, expected_code):
    assert find_cause(python_code, octave_code, evaluate(expected_code)) is None


def test_column_signal_is_recognised_without_its_second_axis():
    inputs = {"b": np.array([0.2, 0.2]), "a": np.array([1, -0.6]), "x": VALUES["x"]}
    expected = scipy.signal.lfilter(*inputs.values())
    cause = find_library_cause(
        "y = lfilter(b, a, x)", "y = filter(b, a, x);", inputs, 0.2 * VALUES["x"], expected
    )
    assert cause.values["equivalent"] == "scipy.signal.lfilter(b, a, x, axis=0)"


def test_equivalent_uses_the_entry_that_the_statement_reads():
    inputs = {"total": 2, "v": np.array([1.5, 2.5, 4.5]), "i": 1}  # round(v[-1]) is also 4 and 5
    cause = find_library_cause("total += round(v[i])", "total += round(v(i));", inputs, 4, 5)
    assert cause.values["equivalent"].startswith("total + np.sign(v[i])")


def test_statement_is_not_executed(tmp_path):
    path = tmp_path / "written"
    code = f"np.sum(open({str(path)!r}, 'w') and X)"
    cause = find_library_cause(code, "sum(X)", VALUES, VALUES["X"].sum(), VALUES["X"].sum(axis=0))
    assert cause.code == "sum-axis" and not path.exists()


@pytest.mark.parametrize("value", [None, "text", {"field": 1}, [[1], [2, 3]], np.empty((0, 3))])
def test_other_values_give_no_cause(value):
    assert find_library_cause("np.sum(X) * 2", "sum(X) * 2", {"X": value}, 1, 2) is None
    assert find_library_cause("np.sum(X) * 2", "sum(X) * 2", VALUES, value, 2) is None


@pytest.mark.parametrize("row_count", [5, 500_000])
def test_search_is_bounded(row_count):
    X = np.random.default_rng(0).random((row_count, 4))
    inputs = {"X": X, "y": X[:, 0], "n": 10**12}
    code = "np.cov(X @ X.T) * np.zeros(n) + np.arange(1, n) ** n - np.sum(y * y) / np.std(X)"
    start = time.process_time()
    cause = find_library_cause(
        code, "cov(X * X') * zeros(n) + (1:n) - sum(y) / std(X)", inputs, X, -X
    )
    assert cause is None and time.process_time() - start < 3


def test_importing_parity_does_not_load_the_search():
    code = "import sys, mlclass.parity; print('mlclass._core.comparison.operands' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "False"
