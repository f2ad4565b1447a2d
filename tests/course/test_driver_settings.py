"""A hyperparameter that a user changes in a driver script is a note, not a mismatch."""

import pytest

from mlclass._core.comparison.verdict import Verdict
from mlclass._course.driver_settings import find_custom_settings
from mlclass._course.user_drivers import check_users_drivers
from mlclass._paths import EXERCISES_ROOT


def test_only_a_value_that_the_python_driver_never_uses_is_custom(tmp_path):
    script = tmp_path / "ex5.m"
    script.write_text("lambda = 0;\np = 8, m = 3;\n% lambda = 5;\nlambda = 3\nlambda = 2 * p;\n")
    settings = find_custom_settings(script, EXERCISES_ROOT / "ex5" / "ex5.py")
    assert [(s.name, s.value, s.location.line) for s in settings] == [("lambda", 3, 4)]


@pytest.mark.octave
def test_driver_with_its_own_setting_gets_a_note(tmp_path):
    (tmp_path / "ex1.m").write_text("alpha = 0.03;\ntheta = alpha * [1; 2]\n")
    (result,) = check_users_drivers(tmp_path, ["ex1"], [])
    assert (result.verdict, result.note_codes) == (Verdict.RIGHT, ["custom-setting"])
    assert ["ex1.m:1" in note and "alpha = 0.03" in note for note in result.notes] == [True]
