"""The contract with oct2py: each private member that the transport depends on."""

import inspect
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import scipy.io

import mlclass
from mlclass._core.octave import OctaveError, mat_file
from mlclass._core.octave.transport import import_oct2py_module


def test_the_overridden_methods_and_the_octave_helper_exist():
    core = import_oct2py_module("core")
    assert list(inspect.signature(core.Oct2Py.exit).parameters) == ["self"]
    assert list(inspect.signature(core.Oct2Py._parse_error).parameters) == ["self", "err"]
    assert Path(core.HERE, "_pyeval.m").is_file()


def test_mat_files_agree_with_scipy(tmp_path):
    cell = np.array([np.arange(3.0), "text", {"a": np.empty(0)}], object)
    variables = {"s": {"matrix": np.arange(6.0).reshape(2, 3), "cell": cell}, "empty": "", "n": 1.5}
    with open(tmp_path / "actual.mat", "wb") as stream:
        mat_file.savemat(stream, variables)
    scipy.io.savemat(tmp_path / "expected.mat", variables, oned_as="column")
    expected = scipy.io.loadmat(tmp_path / "expected.mat")
    for actual in (
        scipy.io.loadmat(tmp_path / "actual.mat"),
        mat_file.loadmat(tmp_path / "expected.mat"),
    ):
        assert [repr(actual[name]) for name in variables] == [
            repr(expected[name]) for name in variables
        ]


def test_a_call_uses_our_process_and_request_file(octave):
    with octave._acquire_session() as session:
        request_file = session.process.directory / "writer.mat"
        request_file.unlink(missing_ok=True)
        assert session.transport.call("feval", "getpid", 60) == session.process.pid
        assert request_file.stat().st_size > 0
        assert session.transport.call("transpose", np.ones(3), 60).shape == (1, 3)
        with pytest.raises(OctaveError, match=r"could not make the call: no such thing$"):
            session.transport.call("error", "no such thing", 60)


def test_importing_oct2py_starts_no_process_and_loads_no_large_library(tmp_path):
    script = """
import psutil, sys
from mlclass._core.octave.transport import import_oct2py_module
import_oct2py_module("core")
assert not {"IPython", "oct2py", "pandas", "pydantic", "scipy"} & set(sys.modules)
assert not psutil.Process().children()
"""
    command = [sys.executable, "-W", "always", "-c", script]
    result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert (result.returncode, result.stderr) == (0, "")


def test_no_other_module_imports_oct2py():
    statements = ("import oct2py", "from oct2py", 'import_module("oct2py', 'find_spec("oct2py')
    files = Path(mlclass.__file__).parent.rglob("*.py")
    importers = [f.name for f in files if any(s in f.read_text("utf-8") for s in statements)]
    assert importers == ["transport.py"]
