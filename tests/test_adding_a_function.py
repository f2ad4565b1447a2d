"""One .py, one .m and one registry entry, as in docs/code.md, add a function to every command."""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
STEPS = (ROOT / "docs/code.md").read_text(encoding="utf-8").partition("## Adding a function")[2]
PYTHON, OCTAVE, ROW = re.findall(r"^```\w+\n(.*?)^```", STEPS, re.DOTALL | re.MULTILINE)

COMMANDS = """
import json, pathlib, shutil
from click.testing import CliRunner
from mlclass._course import suite
from mlclass.cli.main import main
from mlclass.ex1 import absoluteCost

# `mlclass parity` has compared the other functions and the drivers.
suite.SPECS = [spec for spec in suite.SPECS if spec.name == "absoluteCost"]
suite.list_drivers = lambda exercises: []

def run(*arguments):
    return CliRunner().invoke(main, arguments, catch_exceptions=False).stdout

outputs = {"parity": run("parity", "ex1", "--json"), "show": run("show", "absoluteCost")}
run("start", "ex1", "work")
outputs["stub"] = pathlib.Path("work/absoluteCost.py").read_text(encoding="utf-8")
outputs["check"] = run("check", "submission", "--json")
outputs["bench"] = run("bench", "ex1", "--reference", "submission", "--json")
try:
    absoluteCost([[1, 2]], [1, 2], [0, 0])
except ValueError as error:
    outputs["shapes"] = str(error)
print(json.dumps(outputs))
"""


@pytest.mark.octave
def test_every_command_supports_a_new_function(tmp_path):
    copy = tmp_path / "site/mlclass"
    shutil.copytree(ROOT / "src/mlclass", copy)  # follows the symlinks
    (copy / "ex1/absoluteCost.py").write_text(PYTHON, encoding="utf-8")
    (copy / "reference_octave/ex1/absoluteCost.m").write_text(OCTAVE, encoding="utf-8")
    registry_file = copy / "_course/ex1.py"
    rows = registry_file.read_text(encoding="utf-8").replace(
        "FUNCTIONS = [\n", ROW.removesuffix("]\n")
    )
    registry_file.write_text(rows, encoding="utf-8")

    (submission := tmp_path / "submission").mkdir()
    (submission / "absoluteCost.m").write_text(OCTAVE, encoding="utf-8")
    solution = "def absoluteCost(X, y, theta):\n    return abs(X @ theta {} y).mean()\n"
    (submission / "right.py").write_text(solution.format("-"))
    (submission / "wrong.py").write_text(solution.format("+"))

    env = os.environ | {"PYTHONPATH": str(copy.parent)}
    outputs = json.loads(
        subprocess.check_output([sys.executable, "-c", COMMANDS], cwd=tmp_path, env=env)
    )

    def get_verdicts(command):
        rows = json.loads(outputs[command])["functions"]
        return {Path(r["file"]).name: r["verdict"] for r in rows if r["function"] == "absoluteCost"}

    assert get_verdicts("parity") == {"absoluteCost.m": "right"}
    assert get_verdicts("check") == {
        "absoluteCost.m": "right",
        "right.py": "right",
        "wrong.py": "wrong",
    }
    assert re.search(r"errors = X \* theta - y;.*errors = X @ theta - y", outputs["show"])
    assert "def absoluteCost(X, y, theta):" in outputs["stub"]
    [workload] = json.loads(outputs["bench"])["workloads"]
    assert workload["name"].startswith("absoluteCost")
    assert workload["sides"]["Octave"]["seconds"] > 0
    assert outputs["shapes"].startswith("X has 1 row but y has 2 entries")
