"""Which code an import means, in a clone of mlclass or in a copy of one of its exercises."""

import shutil

import pytest

from mlclass._paths import EXERCISES_ROOT
from mlclass.grader import grade
from mlclass.grader.clones import redirect_import


@pytest.fixture
def exercise_copy(tmp_path):
    return shutil.copytree(EXERCISES_ROOT / "ex2", tmp_path / "my_ex2")


def test_a_copy_of_an_exercise_imports_its_own_files(exercise_copy):
    importer = exercise_copy / "predict.py"
    assert redirect_import(importer, "mlclass.ex2.sigmoid", 0) == exercise_copy / "sigmoid.py"
    assert redirect_import(importer, "mlclass.ex2", 0) == exercise_copy


@pytest.mark.parametrize("name", ["mlclass.ex1", "mlclass.common", "mlclass.ex2.predict", "numpy"])
def test_other_imports_of_a_copy_are_not_redirected(exercise_copy, name):
    assert redirect_import(exercise_copy / "predict.py", name, 0) is None


def test_a_directory_that_is_no_copy_imports_the_installed_exercise(write_files):
    directory = write_files({"predict.py": "", "sigmoid.py": "", "__init__.py": ""})
    assert redirect_import(directory / "predict.py", "mlclass.ex2.sigmoid", 0) is None


def test_a_clone_of_the_released_layout_uses_its_own_common(write_files):
    empty = ["__init__.py", "lesson.py", "shrink_digits.py"]
    files = {
        **{f"common/{name}": "" for name in empty},
        "common/checks/__init__.py": "from .door import checked",
        "common/checks/door.py": "def checked(function):\n    return function\n",
        "ex2/sigmoid.py": "import numpy as np\nfrom ..common.checks import checked\n"
        "@checked\ndef sigmoid(z):\n    return 1 / (1 + np.exp(-z))\n",
    }
    report = grade(write_files(files) / "ex2", scripts=False)
    assert [(result.name, result.verdict) for result in report.functions] == [("sigmoid", "right")]
