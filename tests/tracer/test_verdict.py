"""Outputs decide the verdict: a wrong port never agrees, and its faults are located."""

import json
import re
from pathlib import Path

import pytest

from mlclass._core.tracer.assignment import assign_pairs
from mlclass._core.tracer.rendering import render_report, serialise_comparison
from mlclass._core.tracer.script_pair import compare_scripts
from mlclass._course.script_comparison import build_request

pytestmark = [pytest.mark.octave, pytest.mark.usefixtures("guarded_octave")]
TIMEOUT = 600  # so that the count of trials ends a search for an edit, whatever the machine
BY_EDIT = " by an edit"
PAIRS = Path(__file__).with_name("pairs")
FAULTS = json.loads((PAIRS / "faults/expected.json").read_text())
CASES = re.findall(
    r"^== (\S+): ([^\n]*)\n(.*?)^--\n(.*?)(?=^== |\Z)",
    (PAIRS / "verdicts.txt").read_text(),
    re.DOTALL | re.MULTILINE,
)


@pytest.fixture(autouse=True)
def short_searches(monkeypatch):
    """These scripts need few trials. test_repair.py has the whole budget."""
    monkeypatch.setattr("mlclass._core.tracer.edit_targets.MAX_TRIAL_COUNT", 100)


def compare_texts(directory, m_text, py_text, **options):
    """Compare two scripts. The port's imports take line 1, so its own lines count from 2."""
    imports = "import numpy as np" + (", matplotlib.pyplot as plt" if "plt" in py_text else "")
    directory /= "a/b/c"  # a working copy links every entry of the three directories above it
    directory.mkdir(parents=True, exist_ok=True)
    (directory / "a.m").write_text(m_text)
    (directory / "a.py").write_text(f"{imports}\n{py_text}")
    return compare_scripts(directory / "a.m", build_request(directory / "a.py", TIMEOUT), **options)


@pytest.mark.parametrize(
    ("result", "m_text", "py_text"), [pytest.param(*case, id=name) for name, *case in CASES]
)
def test_verdict(tmp_path, monkeypatch, result, m_text, py_text):
    if result != "inconclusive" and not result.endswith(BY_EDIT):
        # The search for an edit would hide a wrong line from the backward slice.
        monkeypatch.setattr("mlclass._core.tracer.script_pair._build_editor", lambda *_: None)
    comparison = compare_texts(tmp_path, m_text, py_text)
    lines = " ".join(str(difference.python.line - 1) for difference in comparison.differences)
    actual = {True: ("agree", 0), None: ("inconclusive", 2), False: (lines, 1)}[comparison.agree]
    assert actual == (result.removesuffix(BY_EDIT), comparison.exit_status)
    assert render_report(comparison, tmp_path / "a.py", tmp_path / "a.m")[1]  # each code has text


@pytest.mark.parametrize("name", FAULTS)
def test_fault_pair(name):
    directory, expected = PAIRS / "faults" / name, FAULTS[name]["expected"]
    comparison = compare_scripts(directory / "script.m", build_request(directory / "script.py", 60))
    report = serialise_comparison(comparison)
    assert report["agree"] is (expected == "agree")
    if not report["agree"]:
        assert [d["python"]["line"] in expected["lines"] for d in report["differences"]] == [True]
    text = " ".join(report["notes"]) if report["agree"] else report["first"]["cause"]
    assert re.search(FAULTS[name].get("cause_matches", ""), text, re.IGNORECASE)


def test_name_mapping_settles_inconclusive_result(tmp_path):
    m_text = "x = sin(1:6);\nstats = [mean(x), median(x)];"
    py_text = "x = np.sin(np.arange(1, 7))\nanswer = np.full(3, x.mean())"
    report = serialise_comparison(compare_texts(tmp_path, m_text, py_text))
    assert report["agree"] is None
    assert [(item["kind"], item["line"]) for item in report["unverified"]] == [
        ("no-counterpart", 3)
    ]
    mapped = compare_texts(tmp_path, m_text, py_text, names={"stats": "answer"})
    assert (mapped.first.python.line, mapped.first.octave.line) == (3, 2)


def test_outdated_port_agrees_with_status_1(tmp_path):
    comparison = compare_texts(tmp_path, "disp(sqrt(2))", "print(np.float(2) ** 0.5)")
    assert (comparison.agree, comparison.exit_status) == (True, 1)
    assert [use["line"] for use in serialise_comparison(comparison)["outdated"]] == [2]


@pytest.mark.parametrize(
    ("gains", "expected"),
    [
        ([[3, 2], [2.5, -1]], [(0, 1), (1, 0)]),  # the greedy choice has a smaller total
        ([[5, 1], [1, -1]], [(0, 0)]),  # two weak pairs are worth less than one strong pair
        ([[0, -1], [-1, 2]], [(1, 1)]),
    ],
)
def test_assignment_maximises_total_gain(gains, expected):
    assert assign_pairs([0, 1], [0, 1], lambda row, column: gains[row][column]) == expected


def test_many_paths_lead_to_one_difference(tmp_path):
    steps = "a = a + b * 0.3\nb = b - a * 0.7\n" * 30
    m_text = f"a = sqrt(2)\nb = sqrt(3)\n{steps}disp(b)".replace("\n", ";\n")
    comparison = compare_texts(tmp_path, m_text, f"a = 2**0.4\nb = 3**0.5\n{steps}print(b)")
    assert [difference.python.line for difference in comparison.differences] == [2]


def test_script_ends_after_the_call_of_a_compared_function(tmp_path):
    m_text = "function y = a(x)\n  y = sin(x);\nend"
    py_text = "def a(x):\n    return np.sin(x)\na(np.arange(5.0))\nnp.mat([1])"
    comparison = compare_texts(tmp_path, m_text, py_text)
    assert (comparison.agree, comparison.outdated) == (True, ())
