"""The command `mlclass diagnose`."""

import json
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner
from scipy.io import savemat

from mlclass.cli.main import main
from mlclass.diagnosis import diagnose


@pytest.fixture
def run_diagnose(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return lambda *arguments: CliRunner().invoke(main, ["diagnose", *map(str, arguments)])


def test_report_ends_with_the_verdict_and_escapes_names(run_diagnose, houses, write_csv):
    name = "[red]$\\frac$ \x1b[2J価格"
    result = run_diagnose(write_csv(houses.rename(columns={"price": name})), "--lambda", "1e6")
    assert (result.exit_code, result.stderr) == (0, "")
    assert "[red]$\\frac$ \\x1b[2J価格" in result.stdout
    assert result.stdout.index("Verdict: high-bias") < result.stdout.index("Decrease lambda")
    assert sorted(path.name for path in Path("figures").iterdir()) == [
        "data-learning-curve.png",
        "data-validation-curve.png",
    ]


def test_json_for_images_in_a_mat_file(run_diagnose):
    rng = np.random.default_rng(0)
    y = np.repeat([10, 1, 2], 30)
    savemat("digits.mat", {"X": rng.normal(size=(90, 64)) + y[:, None] / 5, "y": y[:, None]})
    report = json.loads(run_diagnose("digits.mat", "--json", "--out", "a/b", "--seed", 2).stdout)
    assert report["verdict"] == diagnose("digits.mat", seed=2).verdict
    assert report["classes"] == [1, 2, 10]
    assert all(y[row["row"] - 1] == row["actual"] != row["predicted"] for row in report["worst"])
    assert Path(report["figures"][2]) == Path("a/b/digits-worst-examples.png")
    assert all(Path(path).stat().st_size for path in report["figures"])


def test_a_failure_is_one_line_and_writes_nothing(run_diagnose, houses, write_csv):
    for result in (
        run_diagnose("absent.csv", "--json"),
        run_diagnose(write_csv(houses), "--target", "cost"),
    ):
        assert (result.exit_code, result.stdout, result.stderr.count("\n")) == (2, "", 1)
    assert not Path("figures").exists()


def test_python_api_neither_prints_nor_plots(run_diagnose, houses, capsys):
    diagnose(houses)
    assert capsys.readouterr() == ("", "")
    assert not list(Path().iterdir())
