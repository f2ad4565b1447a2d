"""`show`, and the line-for-line correspondence that it depends on."""

import os
import re
import subprocess
import sys

import pytest

from mlclass._course.registry import DRIVERS, SPECS
from mlclass.teaching.alignment import align_lines
from mlclass.teaching.sources import build_listings, collect_functions, find_functions


@pytest.fixture
def show(mlclass, monkeypatch):
    def show(name, columns):
        monkeypatch.setenv("COLUMNS", str(columns))
        monkeypatch.setattr("mlclass.cli.terminal.out._width", columns)
        return mlclass("show", name).output.splitlines()

    return show


def test_listings_are_aligned_and_complete_at_100_columns(show):
    rows = [line.split("│") for line in show("nnCostFunction", 100) if "│" in line]
    assert max(len("│".join(row)) for row in rows) <= 100
    pairs = [(left.strip(), right.strip()) for left, right in rows]
    assert ("delta = h - Y;", "delta = h - Y") in pairs
    assert any(a.startswith("% Backward") and b.startswith("# Backward") for a, b in pairs)
    for side, listing in zip(
        zip(*rows, strict=True), build_listings(*find_functions("nnCostFunction")), strict=True
    ):
        assert "".join(side).replace(" ", "") == "".join([listing.title, *listing.lines]).replace(
            " ", ""
        )


def test_imports_of_the_python_body_are_listed(show):
    assert "from mlclass.ex2 import sigmoid" in show("sigmoidGradient", 100)


def test_narrow_terminal_shows_one_listing_after_the_other(show):
    lines = show("computeCost", 60)
    assert lines.index("def computeCost(X, y, theta):") > lines.index("end")


def test_line_without_a_counterpart_is_unpaired():
    octave = ["function f(x)", "for i = 1:3", "x += i;", "end", "", "y = 2 * x;", "end"]
    python = ["def f(x):", "n = 3", "for i in range(n):", "x += i", "", "y = 2 * x", "return y"]
    pairs = [(0, 0), (None, 1), (1, 2), (2, 3), (3, None), (4, 4), (5, 5), (6, 6)]
    assert align_lines(octave, python) == pairs


@pytest.mark.parametrize("name", DRIVERS)
def test_driver_steps_are_aligned(name):
    octave, python = (listing.lines for listing in build_listings(*find_functions(name)))
    beside = {i: python[j] for i, j in align_lines(octave, python) if j is not None}
    steps = {i: re.search(r"lesson\.step\(.*\)", line) for i, line in enumerate(octave)}
    assert any(steps.values())
    assert all(step[0] in beside[i] for i, step in steps.items() if step)


def test_every_registered_function_has_both_listings():
    listings = {key: build_listings(function) for key, function in collect_functions().items()}
    assert [spec.key for spec in SPECS if len(listings[spec.exercise, spec.name]) != 2] == []


def test_name_lookup_accepts_paths_and_snake_case(mlclass):
    assert len(find_functions("predict")) == 2
    for name in "ex3/predict.m", "cost_function_reg", "ex2_reg.py", "fmincg", "plotFit", "add_ones":
        assert len(find_functions(name)) == 1
    assert "def fminunc(" in mlclass("show", "fminunc").output
    result = mlclass("show", "sigmod")
    assert result.exit_code == 2
    assert "Did you mean sigmoid" in result.stderr


def test_output_survives_an_encoding_without_greek():
    command = [sys.executable, "-m", "mlclass.cli", "show", "costFunctionReg"]
    shown = subprocess.check_output(command, env=os.environ | {"PYTHONIOENCODING": "cp1252"})
    assert b"def costFunctionReg" in shown
    assert b"?" not in shown
