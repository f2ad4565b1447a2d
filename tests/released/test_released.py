"""Starter directories, notebooks and manual examples of each released version still work.

Each version's directory is frozen: it holds what `start` wrote, without the data, and the manual's
Python examples. What 0.3.0 wrote is 0.2.0's files with the text in its replacements.json replaced,
so only the exercises that it names are tested again.

When one of these tests fails, fix the package and leave those files unchanged.
"""

import json
import re
import runpy
import sys
import tomllib
from pathlib import Path
from typing import NamedTuple

import pytest

from mlclass.common.lesson import Lesson
from mlclass.teaching import practice

DIRECTORY = Path(__file__).parent
RELEASES = sorted(DIRECTORY.glob("0.*"))
SOLUTIONS = tomllib.loads((DIRECTORY.parent / "data/starter_solutions.toml").read_text("utf-8"))
# Until 0.3.0, stubs had keyword arguments and imports that a solution could use.
RELEASED_IDIOMS = {
    "lambda x1, x2: gaussianKernel(x1, x2, sigma)": "partial(gaussianKernel, sigma=sigma)",
    "lower(), getVocabList()": "lower(), vocabList or getVocabList()",
    "(1, len(getVocabList()) + 1)": "(1, (n or len(getVocabList())) + 1)",
    "np.random.permutation": "np.random.default_rng(seed).permutation",
}
# tests/teaching/test_start.py solves dataset3Params on the course's whole grid.
SMALLER_GRID = {"(0.01, 0.03, 0.1, 0.3, 1, 3, 10, 30)": "(0.1, 0.3, 1, 3)"}
EXPECTED_OUTPUT = {  # one result that each exercise prints once it is solved
    "ex1": r"Rates that diverge: 3",
    "ex2": r"Its training accuracy \(%\): 86\.44",
    "ex3": r"J on a small test: 2\.534819",
    "ex4": r"Relative difference, λ = 3: \S+e-1\d",
    "ex5": r"Best λ: 1\b",
    "ex6": r": 0\.324652",
    "ex7": r"After ten rounds",
    "ex8": r"λ = 1\.5: \S+e-1\d",
}
REFERENCE_LESSONS = {}  # by driver


class Starter(NamedTuple):
    version: str
    name: str  # of the exercise
    directory: Path
    replacements: list  # pairs of the text in `directory`, and the text in this version


def list_starters(release):
    if not (file := release / "replacements.json").exists():
        return [Starter(release.name, path.name, path, []) for path in sorted(release.glob("ex?"))]
    return [
        Starter(release.name, name, DIRECTORY / "0.2.0" / name, replacements)
        for name, replacements in json.loads(file.read_text("utf-8")).items()
    ]


STARTERS = [
    pytest.param(starter, id=f"{starter.version}/{starter.name}")
    for release in RELEASES
    for starter in list_starters(release)
]


def format_test_id(path):
    return path.relative_to(DIRECTORY).as_posix()


def copy_starter(starter, output_directory, pattern, is_solved):
    """Copy the files of `starter` that match `pattern` into `output_directory`."""
    output_directory.mkdir(exist_ok=True)
    for file in starter.directory.glob(pattern):
        text = file.read_text("utf-8")
        for old, new in starter.replacements:
            text = text.replace(old, new)
        for name, body in SOLUTIONS[starter.name].items() if is_solved else ():
            old, new = f'raise NotImplementedError("{name}")', body
            for current_idiom, released_idiom in (RELEASED_IDIOMS | SMALLER_GRID).items():
                new = new.replace(current_idiom, released_idiom)
            if file.suffix == ".ipynb":
                old, new = json.dumps(old)[1:-1], json.dumps(new)[1:-1]
            text = text.replace(old, new)
        (output_directory / file.name).write_text(text, "utf-8")
    return output_directory


def run_cells(cells, namespace, directory):
    for index, cell in enumerate(cells):
        file = directory / f"cell{index}.txt"  # on disk, for code that reads its own source
        file.write_text(cell, encoding="utf-8")
        exec(compile(cell, file, "exec"), namespace)
        yield cell


@pytest.fixture
def work_directory(starter, copy_sample_data, tmp_path):
    return copy_sample_data([starter.name], tmp_path / "work")


@pytest.fixture
def shared_reference_lessons(monkeypatch):
    """Run each reference driver once. Every starter directory has the same data."""
    run_reference = practice.Lesson.reference_lesson.func

    def get_reference_lesson(lesson):
        if lesson.name not in REFERENCE_LESSONS:
            REFERENCE_LESSONS[lesson.name] = run_reference(lesson)
        return REFERENCE_LESSONS[lesson.name]

    monkeypatch.setattr(practice.Lesson, "reference_lesson", property(get_reference_lesson))


def assert_driver_output(exercise, is_solved, output):
    assert ("Skipped" in output) != is_solved
    assert "Stopped" not in output
    assert re.search(
        EXPECTED_OUTPUT[exercise] if is_solved else r"Skipped: write \w+ first", output
    )


@pytest.mark.usefixtures("no_rendering", "shared_reference_lessons")
@pytest.mark.parametrize("is_solved", [False, True])
@pytest.mark.parametrize("starter", STARTERS)
def test_starter_drivers_run(starter, is_solved, work_directory, tmp_path, monkeypatch, capsys):
    directory = copy_starter(starter, work_directory, "*.py", is_solved)
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(directory)
    monkeypatch.setattr(sys, "argv", ["driver"])
    monkeypatch.setattr(Lesson, "draw", is_solved)  # a solved driver makes every plotting call
    try:
        for driver in directory.glob("ex*.py"):
            with pytest.raises(SystemExit, match=r"^0$"):
                runpy.run_path(driver, run_name="__main__")
    finally:
        for name in SOLUTIONS[starter.name]:
            sys.modules.pop(name, None)
    assert_driver_output(starter.name, is_solved, capsys.readouterr().out)


@pytest.mark.usefixtures("no_rendering", "shared_reference_lessons")
@pytest.mark.parametrize("is_solved", [False, True])
@pytest.mark.parametrize("starter", STARTERS)
def test_starter_notebook_runs(starter, is_solved, work_directory, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(copy_starter(starter, work_directory, "*.ipynb", is_solved))
    monkeypatch.setattr(Lesson, "draw", is_solved and starter.name == "ex2")  # as the drivers do
    cells = json.loads(Path(f"{starter.name}.ipynb").read_text("utf-8"))["cells"]
    code = [cell["source"] for cell in cells if cell["cell_type"] == "code"]
    # Each check starts a process, so only the check of sigmoid is kept.
    code = [re.sub(r"\ncheck\((?!sigmoid\))\w+\)$", "", cell) for cell in code]
    code = [cell.replace("\ncheck(", "\nreport = check(") for cell in code]
    namespace = {"__name__": "__main__"}
    list(run_cells(code, namespace, tmp_path))
    assert_driver_output(starter.name, is_solved, capsys.readouterr().out)
    if starter.name == "ex2":
        [result] = namespace["report"].functions
        assert result.verdict == ("right" if is_solved else "not-attempted")


@pytest.mark.parametrize("is_solved", [False, True])
@pytest.mark.parametrize("pattern", ["*.py", "*.ipynb"])
@pytest.mark.parametrize("release", RELEASES, ids=format_test_id)
def test_starters_are_graded(release, pattern, is_solved, mlclass, copy_sample_data, tmp_path):
    starters = list_starters(release)
    for starter in starters:
        directory = copy_sample_data([starter.name], tmp_path / starter.name)
        copy_starter(starter, directory, pattern, is_solved)
    result = mlclass("check", ".", "--json")
    rows = json.loads(result.stdout)["functions"]
    assert {(row["exercise"], row["function"]): row["verdict"] for row in rows} == {
        (starter.name, name): "right" if is_solved else "not-attempted"
        for starter in starters
        for name in SOLUTIONS[starter.name]
    }
    assert result.exit_code == 0


MANUAL_PAGES = [
    pytest.param(page, marks=pytest.mark.octave if "mlclass.parity" in page.read_text() else ())
    for release in RELEASES
    for page in sorted(release.glob("manual/*.py"))
]


@pytest.mark.usefixtures("no_rendering")
@pytest.mark.parametrize("page", MANUAL_PAGES, ids=format_test_id)
def test_manual_examples_print_documented_output(page, load_sample, tmp_path, monkeypatch, capsys):
    if page.stem == "ex4":  # it trains networks on the digits
        monkeypatch.setattr("mlclass.common.load_dataset", load_sample)
    monkeypatch.chdir(tmp_path)
    examples = page.read_text("utf-8").split("# %%\n")
    for example in run_cells(examples, {"__name__": "__main__"}, tmp_path):
        output = capsys.readouterr().out
        for expected in re.findall(r"# prints: (.*)", example):
            assert expected in output
