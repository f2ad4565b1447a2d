"""A directory with the layout of the real course: eight exercises, each with its own helpers."""

import shutil

import pytest

from mlclass._course import EXERCISES
from mlclass._course.m_file_discovery import find_transitive_callees, list_m_files
from mlclass._course.registry import COURSE_SPECS
from mlclass._paths import REFERENCE_DIRECTORY
from mlclass.grader import grade

# mlclass replaces these with its own, so they must never run.
REPLACED_HELPERS = ("svmTrain", "svmPredict")
DRIVERS = {
    "ex1": "A = warmUpExercise()\nJ = computeCost([1 1; 1 2; 1 4], [1; 2; 3], [0; 1])\n",
    # It is short, so that it ends within its time limit and its trace is read.
    "ex6": """X = [0 0; 0 1; 2 2; 3 2];
y = [0; 0; 1; 1];
model = svmTrain(X, y, 1, @(x1, x2) gaussianKernel(x1, x2, 1));
p = svmPredict(model, X)
""",
}


def list_required_files(exercise):
    """Return the reference files of the graded functions of `exercise`, and of all they need."""
    visible = list_m_files(REFERENCE_DIRECTORY / name for name in (exercise, *EXERCISES))
    visible = [file for file in visible if file.stem not in REPLACED_HELPERS]
    graded = [spec.m_file for spec in COURSE_SPECS if spec.exercise == exercise and spec.points]
    return {*graded, *(file for root in graded for file in find_transitive_callees(root, visible))}


@pytest.fixture
def course_directory(tmp_path):
    root = tmp_path / "course"
    for exercise in EXERCISES:
        directory = root / f"machine-learning-{exercise}" / exercise
        (directory / "lib" / "jsonlab").mkdir(parents=True)
        for file in list_required_files(exercise):
            shutil.copy(file, directory)
        if exercise in ("ex3", "ex4", "ex5"):
            shutil.copy(REFERENCE_DIRECTORY / "common" / "fmincg.m", directory)
        sources = {
            "submit.m": "submitWithConfiguration(struct());\n",
            "lib/submitWithConfiguration.m": "function submitWithConfiguration(conf)\n"
            '  error("the submission code was run");\nend\n',
            "lib/jsonlab/savejson.m": 'function text = savejson(value)\n  text = "{}";\nend\n',
        }
        if exercise in DRIVERS:
            sources[f"{exercise}.m"] = DRIVERS[exercise]
        for name in REPLACED_HELPERS if exercise == "ex6" else ():
            sources[f"{name}.m"] = f'function out = {name}(varargin)\n  error("it was run");\nend\n'
        for name, source in sources.items():
            (directory / name).write_text(source, encoding="utf-8")
    return root


@pytest.mark.octave
def test_whole_course_is_graded_and_submit_is_not_run(course_directory):
    assert not list(course_directory.rglob("kernel_matrix.m"))
    report = grade(course_directory)
    assert (report.problems, report.unplaced) == ([], [])
    assert {row.file: row.cause for row in report.functions if row.verdict != "right"} == {}
    assert report.points == dict.fromkeys(EXERCISES, 100)
    assert {script.file: (script.verdict, script.cause) for script in report.scripts} == {
        f"machine-learning-{exercise}/{exercise}/{exercise}.m": ("right", "")
        for exercise in DRIVERS
    }
