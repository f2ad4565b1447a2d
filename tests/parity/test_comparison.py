import math

import numpy as np
import pytest
from inline_snapshot import snapshot

from mlclass._core.comparison.arrays import compute_relative_error
from mlclass._core.comparison.causes import find_common_cause
from mlclass._core.comparison.equivalences import Equivalence, are_equivalent
from mlclass._core.comparison.rendering import render_cause, render_comparison
from mlclass._core.comparison.results import find_causes
from mlclass._core.comparison.structure import Subscript
from mlclass._core.comparison.tolerance import Scale, Tolerance, find_mismatches
from mlclass._core.comparison.values import compare_values

A = np.random.default_rng(0).normal(size=(3, 4))
SQUARE = A[:, :3]
COLUMN = A.reshape(-1, 1, order="F")
CONCATENATED = np.r_[A.ravel("F"), 7, 8, A[:2].ravel("F") + 9][:, None]


def compare(actual, expected, rtol, atol=0.0):
    return compare_values(actual, expected, Tolerance(rtol, atol, Scale.ARRAY))


def find_cause(actual, expected):
    [mismatch] = compare(actual, expected, rtol=1e-12).mismatches
    return find_common_cause([find_causes(mismatch)])


def build_cell(*items):
    return np.fromiter(items, dtype=object).reshape(1, -1)


@pytest.mark.parametrize(
    ("actual", "expected"),
    [
        (2, [[2.0]]),
        (np.array([2.0]), [[2.0]]),
        ([1, 2], [[1.0, 2.0]]),
        ((1, 2), [[1.0], [2.0]]),
        ([np.ones(2), np.ones(2)], np.ones((2, 2))),
        (np.ones((2, 3, 1)), np.ones((2, 3))),
        (np.array([True, False]), [[1.0, 0.0]]),
        (np.array([True, False]), [[True, False]]),
        ([np.nan, np.inf, -np.inf], [[np.nan, np.inf, -np.inf]]),
        ([], np.empty((0, 0))),
        ([], np.empty((1, 0))),
        ([1, 2], build_cell(np.array([[1.0]]), np.array([[2.0]]))),
        ([[1, 2], [3, 4]], build_cell(np.array([[1.0, 2]]), np.array([[3.0, 4]]))),
        (["a", {"b": 1j}], build_cell("a", {"b": np.array([[1j]])})),
    ],
)
def test_equal(actual, expected):
    result = compare(actual, np.asarray(expected), rtol=0)
    assert result.ok
    assert result.error == 0


@pytest.mark.parametrize(
    ("actual", "expected", "code"),
    [
        (A.T, A, "shape-mismatch"),
        (COLUMN.T, COLUMN, "shape-mismatch"),
        (A.ravel(), A, "shape-mismatch"),
        (1.0, np.ones((2, 2)), "shape-mismatch"),
        ([], np.empty((0, 3)), "shape-mismatch"),
        (None, np.ones((1, 1)), "missing-value"),
        (np.nan, np.ones((1, 1)), "scalar-mismatch"),
        (1.0, np.array([[np.nan]]), "scalar-mismatch"),
        (np.inf, np.array([[-np.inf]]), "scalar-mismatch"),
        (1e-30, np.zeros((1, 1)), "scalar-mismatch"),
        ("1", np.ones((1, 1)), "type-mismatch"),
        ("ab", "abc", "value-mismatch"),
        (print, np.ones((1, 1)), "type-mismatch"),
        (np.ma.array([1.0], mask=[True]), np.ones((1, 1)), "type-mismatch"),
        ({"a": 1}, {"b": np.ones((1, 1))}, "field-mismatch"),
        (["a"], build_cell("a", "b"), "shape-mismatch"),
    ],
)
def test_mismatch_at_any_tolerance(actual, expected, code):
    result = compare(actual, expected, rtol=1e6)
    assert not result.ok
    assert result.error == math.inf
    assert [mismatch.diagnostic.code for mismatch in result.mismatches] == [code]
    assert render_comparison(result, "y").startswith("y ")


def test_error_is_relative_to_the_largest_finite_entry():
    actual, expected = [100, 1.5, np.inf], np.array([[100, 1, np.inf]])
    assert compare(actual, expected, rtol=0).error == 0.005
    assert compare(actual, expected, rtol=0.005).ok
    assert not compare(actual, expected, rtol=0.004).ok
    assert compare(actual, expected, rtol=0.004, atol=0.1).ok


def test_integers_neither_wrap_nor_round():
    assert compare(np.uint8(1), np.array([[2]], np.uint8), rtol=0).error == 0.5
    assert not compare(2**62 + 1, np.array([[2**62]]), rtol=0).ok


def test_description_gives_both_indices():
    actual = A.copy()
    actual[0, 0] += 0.1
    actual[2, 1] += 0.5
    expected = build_cell(np.ones((1, 1)), {"W": A})
    assert render_comparison(
        compare((1, {"W": actual}), expected, rtol=0, atol=0.01), "y"
    ) == snapshot(
        "y[1]['W']: 2 of 12 entries differ. The worst is y[1]['W'][2, 1] (Octave: y{2}.W(3, 2)): "
        "Python -0.7654214710460525, Octave -1.2654214710460525, difference 0.5, limit 0.01."
    )
    [mismatch] = compare(actual.ravel("F"), COLUMN, rtol=0).mismatches
    assert mismatch.diagnostic.values["entry"] == Subscript("[5]", "(6)")


@pytest.mark.parametrize(
    ("scale", "mask"),
    [
        (Scale.ENTRY, [[False, True], [True, True]]),
        (Scale.ROW, [[False, False], [True, True]]),
        (Scale.ARRAY, [[False, False], [False, False]]),
    ],
)
def test_scale_selects_the_reference_magnitude(scale, mask):
    expected = np.array([[1000.0, 1], [2, 0]])
    tolerance = Tolerance(0.01, scale=scale)
    assert find_mismatches(expected + 1, expected, tolerance).tolist() == mask
    assert compare_values(expected + 1, expected, tolerance).ok == (not np.any(mask))


def test_non_finite_entries_follow_one_rule():
    entries = np.array([np.nan, np.inf, -np.inf, 1.0])
    mask = find_mismatches(entries[:, None], entries, Tolerance(math.inf, scale=Scale.ARRAY))
    assert (mask == ~np.eye(4, dtype=bool)).all()
    assert compute_relative_error(entries, entries) == 0
    assert compute_relative_error([0.5], [0.0], zero_scale=1) == 0.5


@pytest.mark.parametrize(
    ("equivalence", "actual"),
    [
        (Equivalence.INDEX_BASE, A - 1),
        (Equivalence.TRANSPOSE, A.T),
        (Equivalence.PERMUTATION, A[::-1]),
        (Equivalence.COLUMN_SIGN, A * [1, -1, 1, -1]),
        (Equivalence.ROW_SIGN, A * [[1], [-1], [1]]),
    ],
)
def test_equivalence(equivalence, actual):
    assert are_equivalent(actual, A, equivalence, Tolerance(1e-12))
    assert not are_equivalent(actual + 0.01, A, equivalence, Tolerance(1e-12))


@pytest.mark.parametrize(
    ("actual", "expected", "code", "values"),
    [
        (COLUMN.T, COLUMN, "transposed", {}),
        (A.T, A, "transposed", {}),
        (SQUARE.T, SQUARE, "transposed", {}),
        (A.ravel(), COLUMN, "row-major", {}),
        (COLUMN.reshape(3, 4), A, "row-major", {}),
        (A.ravel().reshape(3, 4, order="F"), A, "row-major", {}),
        (np.array([0, 2, 1]), np.array([[1.0, 3, 2]]), "one-lower", {}),
        (COLUMN[1:], COLUMN[:-1], "shifted", {}),
        (COLUMN[:-1, 0], COLUMN, "range-end", {}),
        (COLUMN - np.arange(12), COLUMN - np.arange(12)[:, None], "broadcast", {}),
        (2 * A, A, "constant-factor", {"factor": 2}),
        (-0.7, np.array([[0.7]]), "constant-factor", {"factor": -1}),
        (
            A.std(0),
            A.std(0, ddof=1, keepdims=True),
            "variance-divisor",
            {"m": 3, "function": "std"},
        ),
        (
            A.var(),
            A.var(ddof=1, keepdims=True),
            "variance-divisor",
            {"m": 12, "formula": "(m-1)/m"},
        ),
        (A.var(ddof=1), A.var(keepdims=True), "variance-divisor", {"formula": "m/(m-1)"}),
        (A.astype(np.float32), A, "single-precision", {}),
        (A.astype(np.float32).astype(float), A, "single-precision", {}),
        (A * [1, -1, 1, -1], A, "column-sign", {}),
        (np.r_[A.ravel(), 7, 8, A[:2].ravel() + 9], CONCATENATED, "row-major", {}),
        (A * -1j, A * 1j, "conjugated", {}),
    ],
)
def test_likely_cause(actual, expected, code, values):
    cause = find_cause(actual, expected)
    assert cause.code == code
    assert values.items() <= cause.values.items()
    assert render_cause(cause).startswith("Likely cause: ")


@pytest.mark.parametrize(
    ("actual", "expected"),
    [
        (A**2, A),
        (0.731, np.array([[0.52]])),
        (0 * A, A),
        (1.5, np.array([[1.0]])),
        (2, np.array([[1.0]])),
        (SQUARE, SQUARE + 1e-7 * np.eye(3)),
        (np.full((2, 2), 30.0), 30 + 1e-6 * np.eye(2)),
        (np.linalg.inv(SQUARE), np.linalg.inv(SQUARE + 1e-7 * np.eye(3))),
        (COLUMN[[0, 1, 3, 2, *range(4, 12)]], COLUMN),
        ([0, 0, 0, 1], np.array([[0.0, 0, 0, 7.3]])),
    ],
)
def test_no_cause_is_invented(actual, expected):
    assert find_cause(actual, expected) is None
