import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from mlclass._course import EXERCISES
from mlclass._course.registry import DRIVERS
from mlclass._course.spec import get_reference_path
from mlclass.common.datasets import BUNDLED, list_datasets, load_dataset

ROOT = Path(__file__).parents[2]


@pytest.mark.octave
def test_all_the_drivers_run_beside_octave_and_save_their_figures(
    mlclass, load_sample, monkeypatch, tmp_path
):
    """`mlclass parity` compares the same drivers on the whole data sets."""
    monkeypatch.setattr("mlclass.common.lesson.load_dataset", load_sample)
    result = mlclass("run", "all", "--out", "my [bold]figures")
    assert result.exit_code == 0
    assert result.output.count("Octave") >= len(DRIVERS)
    assert "No Octave column" not in result.output
    assert "≠" not in result.output
    assert "synthetic" in result.output
    assert "my [bold]figures" in result.output
    figures = list((tmp_path / "my [bold]figures").glob("*.png"))
    listed = re.findall(r"\w+\.png", result.output)
    assert sorted(figure.name for figure in figures) == sorted(listed)
    assert {name[:3] for name in listed} == set(EXERCISES)
    assert all(figure.stat().st_size > 10_000 for figure in figures)


@pytest.mark.usefixtures("no_rendering")
def test_without_octave_it_runs_and_says_so_once(mlclass, monkeypatch, course_data):
    monkeypatch.setenv("OCTAVE_EXECUTABLE", "/no/such/octave")
    result = mlclass("run", "ex2", "--data", course_data)
    assert result.exit_code == 0
    assert result.output.count("No Octave column") == 1
    assert "0.775 ± 0.002" in result.output


def test_a_directory_without_the_data_runs_what_it_can_and_says_what_is_missing(mlclass, tmp_path):
    (tmp_path / "ex1data1.txt").write_bytes((BUNDLED / "synthetic_ex1data1.txt").read_bytes())
    result = mlclass("run", "ex1", "ex4", "--data", ".")
    assert result.exit_code == 2
    assert "Lowest J on the grid" in result.stdout
    assert (tmp_path / "figures" / "ex1_contours.png").exists()
    assert result.stderr.splitlines() == [
        "Error: ex1_multi did not run: there is no ex1data2.txt anywhere under .",
        "       ex4 did not run: there is no ex4data1.mat anywhere under .",
    ]


def test_a_driver_is_a_plain_python_file(tmp_path):
    def run(*args):
        command = [sys.executable, ROOT / "ex1" / "ex1_multi.py", *args]
        environment = os.environ | {"PYTHONUTF8": "1"}
        return subprocess.run(
            command, cwd=tmp_path, env=environment, capture_output=True, text=True
        )

    assert "Rates that diverge: 3" in run().stdout
    assert (tmp_path / "figures" / "ex1_multi_convergence.png").exists()
    assert run("--data", "nowhere").stderr == "Error: nowhere does not exist\n"


@pytest.mark.parametrize("name", ["ex1", "ex1_multi", "ex2", "ex2_reg", "ex3_nn", "ex5"])
def test_an_octave_driver_reaches_every_figure(name, octave):
    """The bridge's plotting functions do nothing, but all that leads up to them is run."""
    own, *path = get_reference_path(name[:3])
    data = {Path(file).stem: load_dataset(file) for file in list_datasets([name[:3]])}
    if name == "ex5":  # its time grows with the training rows, and any number gives each figure
        data["ex5data1"] |= {key: data["ex5data1"][key][:4] for key in "Xy"}
    [reply] = octave.run(own / f"{name}.m", [(data, True)], path=path)
    assert reply.error is None
