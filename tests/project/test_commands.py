"""`parity`, `bench` and pytest on a user's project, by the commands of the manual."""

import json
import os
import re
import shlex
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import pytest

from mlclass.parity.project.settings import read_settings

pytestmark = pytest.mark.octave

DOCS = Path(__file__).parents[2] / "docs"
WRONG, RIGHT = "X.std(axis=0)", "X.std(axis=0, ddof=1)"


def read_sessions(page):
    """Return each command in the console blocks of `page`, with the output shown for it."""
    blocks = re.findall(r"(?ms)^```console\n(.*?)^```", (DOCS / page).read_text("utf-8"))
    sessions = (session for block in blocks for session in re.split(r"(?m)^\$ ", block)[1:])
    return dict(session.split("\n", 1) for session in sessions)


@pytest.fixture
def project(tmp_path, monkeypatch):
    """The files of the manual: the code blocks whose first line is a comment with a file name."""
    monkeypatch.chdir(tmp_path)
    for page in "parity-in-ci.md", "benchmarking.md":
        pattern = r"(?ms)^```\w+\n[%#] ([\w/]+\.\w+)\n(.*?)^```"
        for name, text in re.findall(pattern, (DOCS / page).read_text("utf-8")):
            Path(name).parent.mkdir(exist_ok=True)
            Path(name).write_text(f"{'%' if name.endswith('.m') else '#'} {name}\n{text}")
    return tmp_path


def repair_port():
    Path("port.py").write_text(Path("port.py").read_text().replace(WRONG, RIGHT))


def run_pytest(command, *plugins):
    options = [f"-p{plugin}" for plugin in ("mlclass", *plugins)]
    # pytest-benchmark disables itself in an xdist worker.
    environment = {name: value for name, value in os.environ.items() if "XDIST" not in name}
    return subprocess.run(
        [sys.executable, "-m", *shlex.split(command), *options],
        env={**environment, "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"},
        capture_output=True,
        text=True,
    )


def test_the_manual_shows_the_real_report(project, mlclass, monkeypatch):
    monkeypatch.setattr("mlclass.cli.terminal.out._width", 100)
    command = "mlclass parity --driver octave/main.m --port port.py"
    Path("pyproject.toml").unlink()
    result = mlclass(*shlex.split(command)[1:])
    assert result.exit_code == 1
    printed = " ".join(result.output.split())
    for line in read_sessions("parity-in-ci.md")[command].splitlines():
        assert " ".join(line.partition("...")[0].split()) in printed
    assert printed.count("divides by m-1") == 1


def test_the_table_configures_the_command(project, mlclass):
    repair_port()
    result = mlclass("parity", "--json", "--python", sys.executable)
    report = json.loads(result.stdout)
    verdicts = {row["function"]: row["verdict"] for row in report["functions"]}
    assert verdicts == {
        "findOutlier": "right",
        "smooth": "not-attempted",
        "standardise": "right",
    }
    assert (result.exit_code, report["ported"]) == (0, 2)


def test_pytest_collects_a_test_for_each_function(project):
    [command] = (c for c in read_sessions("parity-in-ci.md") if c.startswith("pytest"))
    Path("tests/test_speed.py").write_text("def test_own(): pass")
    with open("pyproject.toml", "a") as stream:
        stream.write('[tool.pytest]\ntestpaths = ["tests"]\n')
    assert "1 failed, 1 passed, 2 skipped" in run_pytest(command).stdout
    assert "port.py:6" in ElementTree.parse("junit.xml").find(".//failure").text
    repair_port()
    process = run_pytest(f"{command} -n 2", "xdist")
    assert "3 passed, 1 skipped" in process.stdout
    assert "2 of 3 .m functions are ported" in process.stdout
    assert process.returncode == 0


def test_bench_times_only_what_agrees(project, mlclass):
    port = Path("port.py")
    port.write_text(port.read_text() + "\ndef smooth(x, width):\n    return x\n")
    repair_port()
    result = mlclass(*shlex.split(next(iter(read_sessions("benchmarking.md"))))[1:], "--json")
    report = json.loads(result.stdout)
    workloads = {workload["function"]: workload for workload in report["workloads"]}
    assert (result.exit_code, workloads.pop("smooth")["sides"]) == (1, {})
    for name, workload in workloads.items():
        assert workload["name"] == f"{name}, 1 of 1 call timed"
        assert list(workload["sides"]) == ["port", "Octave"]
        assert workload["sides"]["Octave"]["ratio"] > 0
    assert 0 < workloads["standardise"]["share"] <= workloads["findOutlier"]["share"] < 1
    assert Path(report["chart"]).stat().st_size


def test_benchmarks_can_be_saved_and_compared(project):
    repair_port()
    save, compare = (c for c in read_sessions("benchmarking.md") if c.startswith("pytest"))
    assert "2 passed" in run_pytest(save, "benchmark").stdout
    [file] = Path(".benchmarks").rglob("*.json")
    benchmarks = json.loads(file.read_text())["benchmarks"]
    assert [benchmark["param"] for benchmark in benchmarks] == ["port", "Octave"]
    assert all(0 < benchmark["stats"]["min"] < 0.04 for benchmark in benchmarks)  # not a round's
    assert "[port] (0001_" in run_pytest(compare, "benchmark").stdout


def test_watch_reruns_after_a_save(project):
    command = [sys.executable, "-m", "mlclass.cli", "parity", "--watch", "--json"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            before = json.loads(process.stdout.readline())
            repair_port()
            after = json.loads(process.stdout.readline())
        finally:
            process.terminate()
    assert [report["functions"][-1]["verdict"] for report in (before, after)] == ["wrong", "right"]


@pytest.mark.parametrize(
    ("file", "text", "message"),
    [
        ("octave/smooth.m", "function y = smooth(x, w)\n  error('no');\nend", "smooth.m:2: no"),
        ("octave/main.m", "n = input('n?');", "main.m:1: it prompts for a value"),
        ("port.py", "import absent\ndef standardise(X): return X\nfind_outlier = abs", "'absent'"),
        ("port.py", "x = = 1", "port.py:1: SyntaxError"),
    ],
)
def test_a_setup_error_gets_one_message(project, mlclass, file, text, message):
    Path(file).write_text(text)
    result = mlclass("parity")
    assert (result.exit_code, result.output.count(message)) == (2, 1)


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ("driver = ['a.m']", "unknown key 'driver'. Did you mean drivers?"),
        ("drivers = 'a.m'", "must be a list of strings, not 'a.m'"),
        ("rtol = -1", "must be a number, at least 0"),
        ("functions.f.vectors = 'column'", 'must be "1d" or "2d"'),
        ("port = ", "is not valid TOML"),
    ],
)
def test_an_invalid_table_is_rejected(tmp_path, table, message):
    (file := tmp_path / "pyproject.toml").write_text(f"[tool.mlclass]\n{table}\n")
    with pytest.raises(ValueError, match=re.escape(message)):
        read_settings(file)


def test_options_for_a_project_and_for_the_course_do_not_mix(project, mlclass):
    assert "cannot be combined" in mlclass("parity", "ex1", "--port", "port.py").output
    assert "which is no .m function" in mlclass("parity", "--name", "absent=f").output
