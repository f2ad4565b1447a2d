"""`mlclass compare` on programs that need arguments, replies, paths or their own interpreter."""

import json
import os
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

import numpy as np
import pytest

from mlclass._core.execution import interpreters
from mlclass.cli import progress
from mlclass.cli.terminal import Terminal

pytestmark = pytest.mark.octave


@pytest.fixture
def compare(mlclass, tmp_path):
    def run(octave_text, python_text, *options, py_file="port.py"):
        (tmp_path / "original.m").write_text(octave_text)
        (tmp_path / py_file).write_text(python_text)
        return mlclass("compare", "original.m", py_file, *options)

    return run


FUNCTION = "function y = original(v, scale)\n  y = scale * [v, 1] * [v, 1]';\nend\n"
PORT = "import numpy as np\ndef energy(scale, v):\n    y = scale * (v @ v + 1)\n    return y\n"


def test_a_function_gets_the_arguments_of_the_python_call(compare):
    port = PORT + "energy(0.5, np.array([1.5, 2.5]))"
    assert compare(FUNCTION, port).exit_code == 0  # found by its parameters
    port = "def f(a, b):\n    return b * (a[0] ** 2 + 2)\nf([1.5], 0.5)"
    assert compare(FUNCTION, port, "--name", "original=f").exit_code == 1


def test_missing_arguments_are_named(compare):
    result = compare(FUNCTION, PORT)
    assert result.exit_code == 2
    assert "lacks the arguments v, scale" in result.stderr


def test_replies_and_search_paths_reach_both_scripts(compare, tmp_path):
    (library := tmp_path / "deep" / "library").mkdir(parents=True)
    (library / "halve.m").write_text("function y = halve(x)\n  y = x / 2;\nend\n")
    (library / "helpers.py").write_text("def halve(x):\n    return x / 2\n")
    original = "x = input('x? ');\nk = menu('k?', 'a', 'b');\nfprintf('%f\\n', halve(x) + k);"
    port = "from helpers import halve\nx = float(input())\nk = int(input())\nprint(halve(x) + k)"
    options = "--path", library, "--reply", "0.7", "--reply", "2"
    assert compare(original, port, *options).exit_code == 0
    octave_replies = "--octave-reply", "0.9", "--octave-reply", "2"
    assert compare(original, port, *options, *octave_replies).exit_code == 1

    result = compare(original, port, "--path", library)
    assert result.exit_code == 2
    assert "--reply" in result.stderr


@pytest.mark.parametrize("pair", ["a", "a=", "a=b=c", "a b=c"])
def test_a_malformed_name_mapping_is_refused(compare, pair):
    result = compare("", "", "--name", pair)
    assert result.exit_code == 2
    assert "OCTAVE=PYTHON" in result.stderr


@pytest.fixture
def environment(tmp_path_factory):
    """An empty virtual environment: its interpreter, and its site-packages."""
    directory = tmp_path_factory.mktemp("environment")
    venv.create(directory, symlinks=True)
    paths = sysconfig.get_paths("venv", {"base": directory, "platbase": directory})
    return Path(paths["scripts"], "python"), Path(paths["purelib"])


def test_a_notebook_runs_in_an_environment_with_only_its_own_libraries(compare, environment):
    executable, site_packages = environment
    for entry in Path(np.__file__).parents[1].glob("numpy*"):
        (site_packages / entry.name).symlink_to(entry)
    (site_packages / "private_library.py").write_text("def triple(x):\n    return 3 * x\n")
    assert subprocess.run([executable, "-Ic", "import mlclass"], capture_output=True).returncode
    code = """%matplotlib inline
import importlib.util, private_library
has_scipy = importlib.util.find_spec("scipy") is not None
print(private_library.triple(0.7) + has_scipy)"""
    cell = {"cell_type": "code", "source": code, "metadata": {}, "outputs": []}
    notebook = json.dumps({"cells": [cell], "metadata": {}, "nbformat": 4, "nbformat_minor": 4})
    options = "--python", executable
    assert compare("disp(3 * 0.7)", notebook, *options, py_file="port.ipynb").exit_code == 0


def test_an_unusable_interpreter_is_refused(compare, environment, monkeypatch, tmp_path):
    def get_error(executable):
        result = compare("", "", "--python", executable)
        assert result.exit_code == 2
        return result.stderr

    assert "cannot import NumPy" in get_error(environment[0])
    assert "not an executable file" in get_error(tmp_path / "missing")
    (text_file := tmp_path / "notes").write_text("text")
    os.chmod(text_file, 0o700)
    assert "not a Python interpreter" in get_error(text_file)
    monkeypatch.setattr(interpreters, "MIN_VERSION", (3, 99))
    assert "needs 3.99 or later" in get_error(sys.executable)


def test_progress_appears_on_a_terminal_only_after_a_delay(monkeypatch, capsys, wait_until):
    monkeypatch.setenv("TTY_COMPATIBLE", "1")
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setattr(progress, "err", Terminal(stderr=True))
    with progress.show_progress() as set_text:
        set_text("Running [main].m")
    assert capsys.readouterr() == ("", "")

    monkeypatch.setattr(progress, "DELAY_SECONDS", 0)
    with progress.show_progress() as set_text:
        set_text("Running [main].m")
        wait_until(lambda: "Running [main].m" in capsys.readouterr().err)


def test_a_function_is_compared_apart_from_the_rest_of_the_script(compare):
    function = "function [s, D] = original(A, mask)\n  s = A * mask;\n  D = diag(s);\nend\n"
    port = (
        "import numpy as np\ndef original(A, mask):\n    s = A @ mask\n    return s, s\n"
        "original(np.sin([[1, 2], [3, 4]]), np.array([1, 2], np.uint8))\nundefined_name\n"
    )
    report = json.loads(compare(function, port, "--json").stdout)
    assert (report["agree"], report["note_codes"]) == (True, ["diagonal"])
