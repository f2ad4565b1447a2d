"""Starting, sharing, interrupting and closing Octave leave no process or file behind."""

import os
import re
import signal
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from mlclass._core.octave import Octave, OctaveError

pytestmark = pytest.mark.octave
posix_only = pytest.mark.skipif(os.name == "nt", reason="uses POSIX signals")


@pytest.fixture
def evaluate(tmp_path):
    file = tmp_path / "evaluate.m"
    file.write_text("function y = evaluate(code)\n  y = 0;\n  eval(code);\nend\n")
    return file


def is_running(pid):
    """A zombie counts as exited: in a container it may never be reaped."""
    try:
        os.kill(pid, 0)
        return not Path("/proc").exists() or ") Z " not in Path(f"/proc/{pid}/stat").read_text()
    except OSError:
        return False


@posix_only
def test_the_process_starts_lazily_restarts_and_cleans_up(
    evaluate, tmp_path, monkeypatch, wait_until
):
    temporary_directory = tmp_path / 'José\'s "temp"'
    temporary_directory.mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(temporary_directory))
    with Octave(threads=1) as octave:
        assert not any(temporary_directory.iterdir())
        assert re.fullmatch(r"\d+\.\d+\.\d+", octave.version)
        assert octave.blas
        first = octave.pid
        os.kill(first, signal.SIGKILL)
        wait_until(lambda: not octave._process.is_alive)
        (reply,) = octave.run(evaluate, [("y = getenv('OPENBLAS_NUM_THREADS');",)])
        assert reply.outputs == ("1",)
        second = octave.pid
        assert is_running(second)
    assert not is_running(second)
    assert not any(temporary_directory.iterdir())


def test_threads_get_their_own_replies(octave, evaluate):
    with Octave() as other, ThreadPoolExecutor(4) as pool:

        def call_octave(k):
            (reply,) = (octave, other)[k % 2].run(evaluate, [(f"y = {k}; disp(y)",)])
            return reply.outputs[0].item(), reply.printed

        assert list(pool.map(call_octave, range(20))) == [(k, f"{k}\n") for k in range(20)]


def test_closing_aborts_another_threads_call(evaluate, tmp_path, wait_until):
    busy = f"mkdir('{tmp_path / 'busy'}'); while true, end"
    with Octave() as octave, ThreadPoolExecutor(1) as pool:
        call = pool.submit(octave.run, evaluate, [(busy,)])
        wait_until((tmp_path / "busy").exists)
        octave.close()
        with pytest.raises(OctaveError):
            call.result()


@posix_only
def test_ctrl_c_raises_and_the_next_call_works(octave, evaluate):
    first = octave.pid
    previous_handler = signal.signal(
        signal.SIGINT, signal.default_int_handler
    )  # a CI runner may ignore it
    try:
        with pytest.raises(KeyboardInterrupt):
            octave.run(evaluate, [(f"kill({os.getpid()}, {signal.SIGINT:d}); while true, end",)])
    finally:
        signal.signal(signal.SIGINT, previous_handler)
    assert not is_running(first)
    assert octave.run(evaluate, [("y = 2;",)])[0].outputs == (2,)


def test_a_stale_reply_is_rejected(octave, evaluate, monkeypatch):
    octave.run(evaluate, [("y = 1;",)])
    # Octave reports completion without running the request, so the old reply file remains.
    process = octave._process
    send = process.send
    monkeypatch.setattr(process, "send", lambda code: send("1"))
    with pytest.raises(OctaveError, match="prevented Octave from responding"):
        octave.run(evaluate, [("y = 2;",)])
    assert octave.run(evaluate, [("y = 3;",)])[0].outputs == (3,)


@posix_only
def test_killing_python_leaves_no_process_or_directory(evaluate, tmp_path, wait_until):
    temporary_directory = tmp_path / "scratch"
    temporary_directory.mkdir()
    script = f"""
from mlclass.parity import Octave
octave = Octave()
print(octave.pid, flush=True)
octave.run("evaluate.m", [("mkdir('{tmp_path / "busy"}'); while true, end",)])
"""
    with subprocess.Popen(
        [sys.executable, "-c", script],
        cwd=tmp_path,
        env={**os.environ, "TMPDIR": str(temporary_directory)},
        stdout=subprocess.PIPE,
    ) as python:
        pid = int(python.stdout.readline())
        wait_until((tmp_path / "busy").exists)
        python.kill()
    wait_until(lambda: not is_running(pid) and not any(temporary_directory.iterdir()))


@posix_only
def test_the_users_files_and_environment_are_not_modified(evaluate, tmp_path):
    temporary_directory = tmp_path / "scratch"
    temporary_directory.mkdir()
    (tmp_path / "octave-workspace").write_text("original")
    for name in (".octaverc", "PKG_ADD"):
        (tmp_path / name).write_text(f"mkdir('{tmp_path / 'ran'}');\n")
    script = """
import os
from mlclass.parity import assert_parity
before = dict(os.environ)
assert_parity(lambda code: 2, "evaluate.m", [("y = 2;",)])
if os.fork() == 0:
    assert_parity(lambda code: 3, "evaluate.m", [("y = 3;",)])
    raise SystemExit
assert os.wait()[1] == 0
assert_parity(lambda code: 4, "evaluate.m", [("y = 4;",)])
assert dict(os.environ) == before
"""
    conflicting_variables = {
        "OCT2PY_TIMEOUT": "never",
        "OCTAVE_PATH": str(tmp_path),
        "HOME": str(tmp_path),
    }
    result = subprocess.run(
        [sys.executable, "-W", "ignore:This process", "-c", script],
        cwd=tmp_path,
        env={**os.environ, **conflicting_variables, "TMPDIR": str(temporary_directory)},
        capture_output=True,
        text=True,
    )
    assert (result.returncode, result.stdout, result.stderr) == (0, "", "")
    assert (tmp_path / "octave-workspace").read_text() == "original"
    assert not (tmp_path / "ran").exists()
    assert not any(temporary_directory.iterdir())


def test_oct2py_still_works_for_the_user(evaluate, tmp_path):
    script = """
import os, shlex
from mlclass._core.octave import Octave, find_octave
with Octave() as bridge:
    bridge.run("evaluate.m", [("",)])
    os.environ["OCTAVE_EXECUTABLE"] = shlex.join(find_octave().command)
    from oct2py import octave
    octave.push("kept", 5)
    assert octave.getpid() != bridge.pid
    assert bridge.run("evaluate.m", [("y = 1;",)])[0].outputs == (1,)
assert octave.pull("kept") == 5
"""
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path, check=True)


def test_an_executable_that_is_not_octave_is_reported(monkeypatch):
    monkeypatch.setenv("OCTAVE_EXECUTABLE", sys.executable)
    with Octave() as octave, pytest.raises(OctaveError, match="did not start as Octave"):
        _ = octave.version
