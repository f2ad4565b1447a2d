"""`start`: the directory, its data and its drivers."""

import json
import runpy
import subprocess
import sys
import tomllib
from pathlib import Path

import numpy as np
import pytest
from scipy.io import savemat

from mlclass._console import quote_argument
from mlclass._course import EXERCISES
from mlclass._course.registry import DRIVERS
from mlclass.teaching.kernels import SUBSTITUTION_NOTE
from mlclass.teaching.practice import MISMATCH_MARKER, Lesson
from mlclass.teaching.stubs import get_homework_specs

SOLUTIONS_FILE = Path(__file__).parents[1] / "data/starter_solutions.toml"
SOLUTIONS = tomllib.loads(SOLUTIONS_FILE.read_text("utf-8"))


@pytest.fixture
def start(mlclass, copy_sample_data):
    """Return a function that runs `start` in a directory that already has sample data."""

    def start_exercise(exercise):
        directory = copy_sample_data([exercise], Path("my work", exercise).resolve())
        assert mlclass("start", exercise, directory).exit_code == 0
        return directory

    return start_exercise


def insert_solution(text, name, body):
    assert f'raise NotImplementedError("{name}")' in text
    return text.replace(f'raise NotImplementedError("{name}")', body)


def solve_stub(directory, name, body):
    file = directory / f"{name}.py"
    file.write_text(insert_solution(file.read_text("utf-8"), name, body), "utf-8")


@pytest.fixture
def run(monkeypatch):
    """What a directory's driver prints, without the time that a process and figures take."""
    monkeypatch.setattr(sys, "dont_write_bytecode", True)

    def run(directory, name):
        monkeypatch.syspath_prepend(directory)
        lines = []
        try:
            names = runpy.run_path(directory / f"{name}.py")["main"].__globals__
            names["main"](Lesson(name, directory, say=lines.append, namespace=names))
        finally:
            for file in directory.glob("*.py"):
                sys.modules.pop(file.stem, None)
        return "\n".join(lines)

    return run


def get_verdicts(mlclass, path):
    rows = json.loads(mlclass("check", path, "--json").stdout)["functions"]
    return {f"{row['exercise']}/{row['function']}": row["verdict"] for row in rows}


def test_stubs_are_not_attempted_and_solutions_get_full_marks(mlclass, start, run):
    """All the exercises at once, as each check is a process."""
    directories = {exercise: start(exercise) for exercise in EXERCISES}
    homework = [spec for exercise in EXERCISES for spec in get_homework_specs(exercise)]
    assert get_verdicts(mlclass, "my work") == {spec.key: "not-attempted" for spec in homework}
    for exercise, directory in directories.items():
        assert "Skipped: write" in run(directory, exercise)

    for spec in homework:
        solve_stub(directories[spec.exercise], spec.name, SOLUTIONS[spec.exercise][spec.name])
    for name, driver in DRIVERS.items():
        output = run(directories[driver.exercise], name)
        assert "expected" in output
        assert (SUBSTITUTION_NOTE in output) == (name == "ex6")
        assert not any(word in output for word in ("Skipped", "Stopped", MISMATCH_MARKER)), output
    assert get_verdicts(mlclass, "my work") == {spec.key: "right" for spec in homework}


def test_a_wrong_result_is_marked_beside_the_right_one(start, tmp_path):
    directory = start("ex1")
    solve_stub(directory, "warmUpExercise", "return np.diag([1, 1, 2, 1, 1])")
    solve_stub(directory, "computeCost", "return np.mean((X @ theta - y) ** 2)")
    command = [sys.executable, "-X", "utf8", directory / "ex1.py"]
    output = subprocess.check_output(command, encoding="utf-8")
    assert f"J at θ = (0, 0): 51.520703   (expected 25.760352) {MISMATCH_MARKER}" in output
    assert [MISMATCH_MARKER in line for line in output.splitlines() if "0  0" in line] == [
        0,
        0,
        1,
        0,
        0,
    ]
    assert (tmp_path / "figures" / "ex1_data.png").exists()
    assert output.endswith(f"  mlclass check {quote_argument(directory)}\n")


@pytest.mark.parametrize(("body", "status"), [("return thta", 1), ("raise NotImplementedError", 0)])
def test_a_driver_fails_if_a_step_stopped(start, monkeypatch, capsys, body, status):
    directory = start("ex1")
    solve_stub(directory, "computeCost", body)
    monkeypatch.syspath_prepend(directory)
    monkeypatch.setattr(sys, "argv", ["ex1.py"])
    monkeypatch.setattr(Lesson, "draw", False)
    with pytest.raises(SystemExit) as ended:
        runpy.run_path(directory / "ex1.py", run_name="__main__")
    for file in directory.glob("*.py"):
        sys.modules.pop(file.stem, None)
    assert ended.value.code == status
    assert ("mlclass check" in capsys.readouterr().out) == bool(status)


def test_the_rounds_of_k_means_are_the_learners_own(start, run):
    directory = start("ex7")
    assert "rounds of k-means\n  Skipped: write findClosestCentroids first." in run(
        directory, "ex7"
    )
    solve_stub(directory, "findClosestCentroids", SOLUTIONS["ex7"]["findClosestCentroids"])
    solve_stub(directory, "computeCentroids", "return X[:K]")
    assert MISMATCH_MARKER in run(directory, "ex7").partition("After ten rounds")[2]


def test_the_expected_values_are_those_of_the_data_in_the_directory(mlclass, run, course_data):
    mlclass("start", "ex1", directory := Path("work").resolve(), "--data", course_data)
    solve_stub(directory, "computeCost", "return 301772")
    assert f"301772   (expected 32.072734) {MISMATCH_MARKER}" in run(directory, "ex1")


def test_a_forgotten_return_is_one_line(start, run):
    directory = start("ex2")
    solve_stub(directory, "sigmoid", "g = 1 / (1 + np.exp(-z))")
    solve_stub(directory, "costFunction", SOLUTIONS["ex2"]["costFunction"])
    solve_stub(directory, "costFunctionReg", "return 0.693")
    line = "Stopped: sigmoid returned None; expected g. End it with: return g"
    assert f"Cost and gradient\n  {line}\n" in run(directory, "ex2")  # called from another file
    assert "Stopped: costFunctionReg must return 2 values: return J, grad" in run(
        directory, "ex2_reg"
    )


def test_a_crash_is_shown_at_the_learners_line_even_after_a_skipped_step(start, run):
    directory = start("ex1")
    solve_stub(directory, "computeCost", "return thta")
    number = len((directory / "computeCost.py").read_text("utf-8").splitlines())
    assert (
        "The cost\n  Stopped: NameError: name 'thta' is not defined\n"
        f"    In computeCost.py, line {number}: return thta\n"
    ) in run(directory, "ex1")


def test_a_warning_is_one_plain_line(start, run):
    directory = start("ex1")
    solve_stub(directory, "computeCost", "return np.log(0 * theta[0])")
    assert "The cost\n  Note: divide by zero encountered in log\n  J at" in run(directory, "ex1")


def test_labels_can_index_and_other_random_weights_are_not_marked(start, run):
    directory = start("ex4")
    body = SOLUTIONS["ex4"]["nnCostFunction"]
    solve_stub(directory, "nnCostFunction", f"np.eye(num_labels)[y - 1]\n    {body}")
    solve_stub(directory, "sigmoidGradient", SOLUTIONS["ex4"]["sigmoidGradient"])
    solve_stub(
        directory, "randInitializeWeights", "return (0.5 - np.random.rand(L_out, L_in + 1)) * 0.24"
    )
    output = run(directory, "ex4")
    assert "Training accuracy" in output
    assert MISMATCH_MARKER not in output


def test_a_stub_solved_for_columns_is_not_passed_to_a_driver_that_sends_1d_arrays(mlclass, start):
    directory = start("ex1")
    solution = "return np.sum((X @ theta.reshape(-1, 1) - y) ** 2) / (2 * len(y))"
    solve_stub(directory, "computeCost", solution)
    result = mlclass("check", directory / "computeCost.py", "--json")
    assert result.exit_code == 1
    assert [row["code"] for row in json.loads(result.stdout)["functions"]] == ["signature-mismatch"]
    Path("own.py").write_text(f"import numpy as np\ndef computeCost(X, y, theta):\n    {solution}")
    assert mlclass("check", "own.py").exit_code == 0


def test_start_overwrites_nothing(mlclass, tmp_path):
    existing_files = [tmp_path / name for name in ("ex2data1.txt", "predict.py", "README.md")]
    for file in existing_files:
        file.write_text("mine")
    result = mlclass("start", "ex2", ".")
    assert result.exit_code == 2
    assert "already has predict.py, so nothing was written" in result.stderr
    assert len(list(tmp_path.iterdir())) == 3
    assert mlclass("start", "ex2", ".", "--notebook").exit_code == 0
    assert "The lesson is in ex1.md" in mlclass("start", "ex1", ".").output
    assert {file.read_text() for file in existing_files} == {"mine"}


def test_data_option_copies_the_files_from_anywhere_under_the_directory(mlclass, tmp_path):
    course_directory = tmp_path / "course/week 2"
    course_directory.mkdir(parents=True)
    (course_directory / "ex1data1.txt").write_bytes(b"1,2\r\n2,5\r\n")
    result = mlclass("start", "ex1", "work", "--data", "course")
    assert result.exit_code == 2
    assert "there is no ex1data2.txt anywhere under course" in result.stderr

    (course_directory / "ex1data2.txt").write_text("1,2\n")
    assert "not a table of 3 columns" in mlclass("start", "ex1", "work", "--data", "course").stderr
    assert not Path("work").exists()

    (course_directory / "ex1data2.txt").write_text("1,2,3\n")
    assert mlclass("start", "ex1", "work", "--data", "course").exit_code == 0
    assert Path("work/ex1data1.txt").read_bytes() == b"1,2\r\n2,5\r\n"
    assert mlclass("start", "ex1", "work", "--data", "course", "--notebook").exit_code == 0


def test_data_option_refuses_to_leave_other_data_in_the_directory(mlclass):
    mlclass("start", "ex2", "course")
    mlclass("start", "ex2", "work")
    Path("course/ex2data2.txt").write_text("1,2,0\n")
    result = mlclass("start", "ex2", "work", "--notebook", "--data", "course")
    assert "already has ex2data2.txt, so nothing was written" in result.stderr
    assert not Path("work/ex2.ipynb").exists()


def test_data_option_reports_a_bundled_substitute(mlclass, start):
    (start("ex7") / "ex7faces.mat").unlink()
    output = mlclass("start", "ex7", "work", "--data", "my work").output
    assert "There is no ex7faces.mat under my work, so it holds the bundled data." in output


def test_solutions_use_the_vocabulary_in_the_directory(start, run):
    directory = start("ex6")
    for name in "processEmail", "emailFeatures":
        solve_stub(directory, name, SOLUTIONS["ex6"][name])
    (directory / "vocab.txt").write_text("1 click\n2 free\n3 offer\n")
    (directory / "emailSample1.txt").write_text("Offers: click")
    for name, suffix in ("spamTrain.mat", ""), ("spamTest.mat", "test"):
        savemat(directory / name, {f"X{suffix}": np.eye(3), f"y{suffix}": [[1], [1], [0]]})
    output = run(directory, "ex6_spam")
    assert "indices: 3, 1   (expected 3, 1)" in output
    assert "Features: 3   (expected 3)" in output
