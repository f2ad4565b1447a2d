"""The plugin, as pytest loads it in a user's project."""

import os
import subprocess
import sys

import pytest

TESTS = """
import sys
import pytest

def test_plain():
    assert not {"numpy", "oct2py"} & set(sys.modules)

@pytest.mark.parametrize("x", range(4))
def test_fixture(octave, x):
    assert octave.run("twice.m", [(x,)])[0].outputs == (2 * x,)

@pytest.mark.octave
def test_marked():
    from mlclass.parity import assert_parity
    assert_parity(lambda x: 2 * x, "twice.m", [(1,)])

@pytest.mark.parametrize("octave", [4])
def test_a_parameter_of_that_name(octave):
    assert octave == 4

class TestMusic:
    @pytest.fixture
    def octave(self):
        return 4

    def test_a_fixture_of_that_name(self, octave):
        assert octave == 4

class TestWrappedFixture:
    @pytest.fixture
    def octave(self, octave):
        return octave.version

    def test_version(self, octave):
        assert octave
"""


@pytest.fixture
def run_pytest(tmp_path):
    (tmp_path / "twice.m").write_text("function y = twice(x)\n  y = 2 * x;\nend\n")
    (tmp_path / "test_port.py").write_text(TESTS)

    def run(*options, **variables):
        # -p takes the name of an entry point. Other plugins would load NumPy, and take time.
        return subprocess.run(
            [sys.executable, "-m", "pytest", "-q", "-p", "mlclass", "--strict-markers", *options],
            cwd=tmp_path,
            env={**os.environ, "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1", **variables},
            capture_output=True,
            text=True,
        ).stdout

    return run


def test_nothing_loads_unless_a_test_asks(run_pytest):
    assert "3 passed, 6 deselected" in run_pytest("-m", "not octave", OCTAVE_EXECUTABLE="absent")


def test_without_octave_tests_fail_rather_than_skip(run_pytest):
    printed = run_pytest(OCTAVE_EXECUTABLE="absent")
    assert "3 passed, 6 errors" in printed
    assert "Install it with" in printed


@pytest.mark.octave
def test_under_xdist(run_pytest):
    assert "6 passed" in run_pytest("-p", "xdist", "-n", "2", "-m", "octave")
