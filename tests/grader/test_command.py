import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner

from mlclass import ex1
from mlclass.cli.main import main
from mlclass.grader import check, grade, grade_all
from mlclass.grader.discovery.files import find_source_files

ROOT = Path(__file__).parents[2]
SIGMOID = "import numpy as np\ndef sigmoid(z):\n    return 1 / (1 + np.exp(-z))\n"
BIASED = """import numpy as np
from g import sigmoid
def cost_reg(theta, X, y, lam):
    h, m = sigmoid(X @ theta), len(y)
    J = (-y @ np.log(h) - (1 - y) @ np.log(1 - h) + lam / 2 * theta[1:] @ theta[1:]) / m
    return J, (X.T @ (h - y) + lam * theta) / m
def accuracy(p, y):
    return np.mean(p == y)
"""
POPULATION_STD = "def featureNormalize(X):\n    return (X - X.mean(0)) / X.std(0)\n"


def run_check(*arguments):
    return CliRunner().invoke(main, ["check", *map(str, arguments)])


def test_json_has_the_mistake_and_a_counterexample(write_files):
    result = run_check(write_files({"ex2/reg.py": BIASED, "ex2/g.py": SIGMOID}), "--json")
    report = json.loads(result.stdout)
    _, row = report["functions"]
    assert result.exit_code == 1
    assert [row[key] for key in ("exercise", "function", "verdict", "file", "name", "line")] == [
        "ex2", "costFunctionReg", "wrong", "ex2/reg.py", "cost_reg", 3,
    ]  # fmt: skip
    assert (row["code"], row["mistakes"]) == (
        "bias-penalised",
        ["bias_penalised"],
    ) and "hint" not in row
    arguments, actual, expected = (row["example"][key] for key in ("input", "yours", "expected"))
    extra = arguments["lambda_"] / len(arguments["y"]) * arguments["theta"][0]
    assert np.subtract(actual, expected) == pytest.approx([extra, 0, 0])
    assert [function["name"] for function in report["unplaced"]] == ["accuracy"]
    assert report["paths"][0]["points"] == {"ex2": 20}  # the sigmoid, and the cost alone


def test_fix_is_shown_only_with_hint(write_files):
    file = write_files({"[red]/reg.py": BIASED, "[red]/g.py": SIGMOID}) / "[red]/reg.py"
    plain, hinted = run_check(file.parents[1]).stdout, run_check(file, "--hint").stdout
    assert f"WRONG cost_reg  {file}:" in plain and "Fix:" not in plain
    assert "theta[1:]" in hinted
    assert "g.py:2" not in hinted


def test_single_file_report_includes_the_blocking_sibling(write_files):
    right = BIASED.replace("lam * theta)", "lam * np.r_[0, theta[1:]])")
    directory = write_files({"reg.py": right, "g.py": SIGMOID.replace("-z", "z")})
    rows = json.loads(run_check(directory / "reg.py", "--json").stdout)["functions"]
    assert [(row["file"], row["verdict"]) for row in rows] == [
        ("g.py", "wrong"),
        ("reg.py", "blocked"),
    ]


def test_strict_fails_a_convention(write_files):
    directory = write_files({"ex1.py": POPULATION_STD})
    lenient, strict = run_check(directory, "--json"), run_check(directory, "--strict", "--json")
    assert (lenient.exit_code, strict.exit_code) == (0, 1)
    (accepted,), (rejected,) = (
        json.loads(result.stdout)["functions"] for result in (lenient, strict)
    )
    assert rejected["code"] == "population-std" and [rejected["cause"]] == accepted["notes"]


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("absent", "does not exist"),
        ("notes.txt", "is not a .py"),
        ("other.py", "not identified: add"),
    ],
)
def test_nothing_to_grade_exits_with_2(write_files, name, message):
    result = run_check(
        write_files({"notes.txt": "", "other.py": "def add(a, b): return a + b"}) / name
    )
    assert result.exit_code == 2 and message in result.stderr


def test_port_earns_full_points(tmp_path):
    # The search tries average_learning_curve with up to 256 times its draws, so a copy has fewer.
    for name in "common", "ex1", "ex2", "ex3", "ex4", "ex5":
        shutil.copytree(ROOT / name, tmp_path / name, ignore=shutil.ignore_patterns("data"))
    file = tmp_path / "ex5/average_learning_curve.py"
    file.write_text(file.read_text("utf-8").replace("Size = 50", "Size = 2"), "utf-8")
    directories = [*(ROOT / f"ex{n}" for n in range(1, 5)), tmp_path / "ex5"]
    for number, report in enumerate(grade_all(directories, scripts=False), 1):
        assert {finding.verdict for finding in report.functions} == {"right"}
        assert report.points[f"ex{number}"] == 100


def test_exercise_in_an_uninstalled_clone_is_right(tmp_path):
    for directory in "common", "ex2":
        shutil.copytree(
            ROOT / directory, tmp_path / directory, ignore=shutil.ignore_patterns("data")
        )
    assert [each.verdict for each in grade(tmp_path / "ex2/sigmoid.py").functions] == ["right"]


def test_clone_of_mlclass_is_excluded_from_a_submission(write_files):
    clone = [f"mlclass/{name}/a.py" for name in ("ex1", "src", "reference_octave")]
    clone += ["mlclass/common/lesson.py", "mlclass/common/shrink_digits.py"]
    directory = write_files(dict.fromkeys(["mine.py", *clone], ""))
    assert find_source_files(directory) == [directory / "mine.py"]
    assert [file.parent.name for file in find_source_files(directory / "mlclass")] == [
        "ex1",
        "reference_octave",
    ]


def test_check_in_a_notebook(write_files):
    cells = (
        write_files({"cells.py": SIGMOID + BIASED.replace("from g import sigmoid", "")})
        / "cells.py"
    )
    notebook = {"__name__": "__main__"}
    exec(compile(cells.read_text(), cells, "exec"), notebook)
    report = check(notebook["cost_reg"], hint=True)
    assert [finding.verdict for finding in report.functions] == ["right", "wrong"]
    assert report.functions[1].code == "bias-penalised" and "theta[1:]" in repr(report)
    with pytest.raises(TypeError, match="a function that you wrote"):
        check(ex1.computeCost)
