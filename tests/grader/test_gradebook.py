"""Grading a class: marks.csv, the feedback files and the pass mark."""

import csv
import re
import shlex
from pathlib import Path

import pytest
from click.testing import CliRunner

from mlclass._core.comparison.location import SourceLocation
from mlclass._core.comparison.verdict import Verdict
from mlclass._course.registry import COURSE_SPECS
from mlclass.cli.main import main
from mlclass.grader import Report
from mlclass.grader.reporting.findings import render_finding
from mlclass.grader.reporting.gradebook import Gradebook, choose_feedback_names
from mlclass.grader.reporting.marks_file import escape_path
from mlclass.grader.results import Identity, Result

MANUAL = (Path(__file__).parents[2] / "docs" / "teaching.md").read_text(encoding="utf-8")
RIGHT = "import numpy as np\ndef sigmoid(z):\n    return 1 / (1 + np.exp(-z))\n"
STUB = "def sigmoid(z):\n    raise NotImplementedError\n"


def run_check(*arguments):
    return CliRunner().invoke(main, ["check", *map(str, arguments)])


def read_marks(directory):
    with open(Path(directory, "marks.csv"), encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def test_class_gets_a_table_and_a_feedback_file_per_path(write_files, monkeypatch, tmp_path):
    write_files({"g.py": RIGHT}, "zoë")
    write_files({"g.py": RIGHT.replace("-z", "z")}, "=1+1")
    write_files({"notes.txt": ""}, "007")
    monkeypatch.chdir(tmp_path)
    result = run_check("zoë", "=1+1", "007", "--out", "marks", "--pass-mark", 5)
    rows = read_marks("marks")
    columns = "submission", "ex2 sigmoid", "ex2 cost", "ex2 total", "passed"
    assert [[row[column] for column in columns] for row in rows] == [
        ["zoë", "5", "0", "5", "yes"],
        ["./=1+1", "0", "0", "0", "no"],
        ["./007", "", "", "", "no"],
    ]
    feedback = [Path("marks", row["feedback"]).read_text(encoding="utf-8") for row in rows]
    assert "ex2 5/100" in feedback[0] and "WRONG sigmoid  g.py:" in feedback[1]
    assert "contains no .py" in feedback[2] and "contains no .py" in rows[2]["remarks"]
    assert "=1+1 ex2 0 sigmoid (wrong)" in " ".join(result.stdout.split())
    assert result.exit_code == 1 and "1 of 3 reached" in result.stdout

    before = {file: file.read_bytes() for file in Path("marks").iterdir()}
    again = run_check("zoë", "--out", "marks")
    assert again.exit_code == 2 and "already exists" in again.stderr
    assert before == {file: file.read_bytes() for file in Path("marks").iterdir()}


@pytest.mark.parametrize(
    ("code", "options", "status"),
    [
        (STUB, [], 0),
        ("", ["--pass-mark", 1], 2),
        (RIGHT + "def predict(theta, X): return X @ theta < 0", ["--pass-mark", 5], 0),
        (RIGHT, ["--pass-mark", 5, "--exercise", "ex1"], 1),
    ],
)
def test_the_pass_mark_sets_the_status(write_files, code, options, status):
    assert run_check(write_files({"g.py": code}), *options).exit_code == status


def test_rows_are_saved_immediately_and_in_path_order(tmp_path):
    gradebook = Gradebook(tmp_path, [Path("ann"), Path("bo")], includes_hints=False, pass_mark=None)
    gradebook.add_report(1, Report("bo"))
    assert [row["submission"] for row in read_marks(tmp_path)] == ["bo"]
    gradebook.add_report(0, Report("ann"))
    assert [row["submission"] for row in read_marks(tmp_path)] == ["ann", "bo"]


def test_learner_text_never_starts_a_cell(tmp_path):
    gradebook = Gradebook(tmp_path, [Path("ann"), Path("bo")], includes_hints=False, pass_mark=None)
    gradebook.add_report(0, Report("ann", problems=["=A1.py is too large"]))
    script = render_finding(Result("=A1.py", SourceLocation(Path("=A1.py")), Verdict.ERROR))
    function = render_finding(Result("f", SourceLocation(Path("a.py")), Verdict.RIGHT))
    gradebook.add_report(1, Report("bo", [function], scripts=[script]))
    assert all(row["remarks"].index("=A1") > 0 for row in read_marks(tmp_path))


def test_feedback_files_never_share_a_name():
    paths = map(Path, ["in/a/ex2", "in/b/ex2", "in/Bo", "in/bo", "in/a_ex2"])
    names = ["a_ex2.txt", "b_ex2.txt", "Bo.txt", "bo-2.txt", "a_ex2-2.txt"]
    assert choose_feedback_names(list(paths)) == names


def test_a_name_stays_text_in_a_spreadsheet():
    for name in "=A1", "+1", "-1", "@x", "\t=A1", "1e5", "20231234", "1-2", "TRUE", "May-12":
        assert escape_path(name) == f"./{name}"
    for name in "ann", "mary", "student01", "/work/1", "../1", "李":
        assert escape_path(name) == name


def test_the_manual_has_the_points_of_the_course():
    rows = re.findall(r"(?m)^\| (ex\d) \| `(\w+)` \| (.*) \|$", MANUAL)
    assert rows == [
        (spec.exercise, spec.name, ", ".join(f"{part} {n}" for part, n in spec.points.items()))
        for spec in COURSE_SPECS
        if spec.points
    ]


def test_workflow_recipe_fails_the_unmodified_template(mlclass):
    assert mlclass("start", "ex2", ".").exit_code == 0
    (command,) = re.findall(r"- run: mlclass (.*)", MANUAL)
    result = mlclass(*shlex.split(command))
    assert result.exit_code == 1 and "ex2 0/100" in result.stdout


def build_report(path, verdict=Verdict.RIGHT, exercise="ex2", function="sigmoid", part="sigmoid"):
    identity = Identity(exercise, function, requirements=frozendict({part: ("all",)}))
    result = Result(function, SourceLocation(Path("g.py")), verdict, identity=identity)
    passed = ["all"] if verdict is Verdict.RIGHT else []
    return Report(path, [render_finding(result.with_passed(*passed))])


def write_marks(directory, *reports, pass_mark=None, updates=False):
    paths = [Path(report.path) for report in reports]
    gradebook = Gradebook(directory, paths, False, pass_mark, updates)
    for index, report in enumerate(reports):
        gradebook.add_report(index, report)


def test_update_replaces_one_row_and_adds_another(tmp_path):
    write_marks(tmp_path, build_report("007", Verdict.WRONG), build_report("ann"), pass_mark=5)
    before, feedback = read_marks(tmp_path), (tmp_path / "ann.txt").read_bytes()
    late = build_report("late/ann", exercise="ex1", function="computeCost", part="cost")
    write_marks(tmp_path, late, pass_mark=50, updates=True)
    write_marks(tmp_path, build_report("007"), pass_mark=5, updates=True)
    rows = read_marks(tmp_path)
    columns = "submission", "ex1 total", "ex2 total", "passed", "feedback"
    assert [[row[column] for column in columns] for row in rows] == [
        ["./007", "", "5", "yes", "./007.txt"],
        ["ann", "", "5", "yes", "ann.txt"],
        ["late/ann", "40", "", "no", "ann-2.txt"],
    ]
    assert before[1].items() <= rows[1].items() and (tmp_path / "ann.txt").read_bytes() == feedback
    assert "WRONG" not in (tmp_path / "007.txt").read_text("utf-8")
    assert len(list(tmp_path.iterdir())) == 4


def test_update_keeps_what_a_spreadsheet_added(tmp_path):
    lines = ["Week 2", "", "Name;Submission;EX2 total;Feedback;", "Zoë;zoe;0;../zoe.txt;late", ""]
    (tmp_path / "marks.csv").write_text("\n".join([*lines, "Bo;bo;2,5\n"]), "utf-8")
    write_marks(tmp_path, build_report("zoe"), updates=True)
    with open(tmp_path / "marks.csv", encoding="utf-8-sig", newline="") as file:
        title, _, header, *rows = csv.reader(file, delimiter=";")
    columns = [header.index(name) for name in ("Name", "EX2 total", "Feedback", "")]
    assert title == ["Week 2"]
    assert [[row[column] for column in columns] for row in rows] == [
        ["Zoë", "5", "zoe.txt", "late"],
        ["", "", "", ""],
        ["Bo", "2,5", "", ""],
    ]


@pytest.mark.parametrize(
    ("contents", "message"),
    [
        (None, "does not exist"),
        (b"name,points\nann,5\n", "has no header"),
        (b"submission,feedback\nzo\xeb,a.txt\n", "UTF-8"),
        (b"submission,passed,feedback\n", "--pass-mark"),
    ],
)
def test_update_refuses_a_table_that_it_would_damage(mlclass, contents, message):
    Path("marks").mkdir()
    if contents:
        Path("marks/marks.csv").write_bytes(contents)
    result = mlclass("check", ".", "--out", "marks", "--update")
    assert result.exit_code == 2 and message in result.stderr
    assert [file.read_bytes() for file in Path("marks").iterdir()] == (
        [contents] if contents else []
    )
