"""The command among signals, pipes, terminals, shells and missing libraries."""

import io
import os
import signal
import subprocess
import sys

import psutil
import pytest

from mlclass._console import enable_transliteration, quote_argument
from mlclass.cli import terminal
from mlclass.cli.streams import sanitize_streams

MLCLASS = [sys.executable, "-m", "mlclass.cli"]
posix = pytest.mark.skipif(os.name == "nt", reason="uses POSIX signals")
INFINITE_LOOPS = {
    "sigmoid.py": "def sigmoid(z):\n    open('busy', 'w')\n    return 1 / sum(range(10**15))\n",
    "sigmoid.m": "function g = sigmoid(z)\n  save busy z\n  while true, g = exp(z); end\nend\n",
}


def has_exited(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


@posix
@pytest.mark.parametrize(
    ("file", "name"),
    [
        ("sigmoid.py", "SIGTERM"),
        ("sigmoid.py", "SIGKILL"),
        ("sigmoid.py", "SIGHUP"),
        pytest.param("sigmoid.m", "SIGINT", marks=pytest.mark.octave),
    ],
)
def test_nothing_outlives_a_signal(tmp_path, file, name, wait_until):
    (tmp_path / file).write_text(INFINITE_LOOPS[file])
    (temporary := tmp_path / "temporary").mkdir()
    # A CI runner may have started us with some signals ignored.
    code = (
        "from signal import *; signal(SIGINT, default_int_handler); signal(SIGHUP, SIG_DFL); "
        "import mlclass.cli.__main__"
    )
    with subprocess.Popen(
        [sys.executable, "-c", code, "check", tmp_path / file],
        env=os.environ | {"TMPDIR": str(temporary)},
        stderr=subprocess.PIPE,
    ) as command:
        try:
            wait_until(lambda: any("busy" in files for _, _, files in os.walk(temporary)))
            children = psutil.Process(command.pid).children(recursive=True)
        finally:
            command.send_signal(number := signal.Signals[name])
        assert b"Traceback" not in command.stderr.read()
    if name == "SIGKILL":
        wait_until(lambda: all(map(has_exited, children)))
    else:
        assert command.returncode == 128 + number
    assert children
    assert all(map(has_exited, children))
    assert not any(temporary.iterdir())


@posix
@pytest.mark.parametrize("arguments", [["--help"], ["show", "sigmoid"]])
def test_a_closed_pipe_has_the_usual_status(arguments):
    reading, writing = os.pipe()
    os.close(reading)
    process = subprocess.run([*MLCLASS, *arguments], stdout=writing, stderr=subprocess.PIPE)
    os.close(writing)
    assert (process.returncode, process.stderr) == (128 + signal.SIGPIPE, b"")


def test_only_mlclass_escape_codes_reach_the_terminal(capsys, monkeypatch):
    monkeypatch.setenv("FORCE_COLOR", "1")
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.delenv("NO_COLOR", raising=False)
    user_text, shown = "\x1b]0;title\x1b[2J\x9b", r"\x1b]0;title\x1b[2J\x9b"
    table = terminal.new_table("")
    table.add_row(user_text)
    with sanitize_streams():
        print(user_text, file=sys.stderr)
        terminal.Terminal().print(user_text, table, style="red")
    output = capsys.readouterr()
    assert output.err == f"{shown}\n"
    assert f"\x1b[31m{shown}\x1b[0m" in output.out
    assert output.out.count(shown) == 2


@posix
def test_escape_codes_in_an_error_or_a_directory_name_are_text(mlclass, tmp_path):
    (directory := tmp_path / "\x1b]0;work").mkdir()
    (directory / "\x1b]0;.py").write_text(
        "def sigmoid(z):\n    1 / z\n    raise OSError('\\x1b]0;oh')\n"
    )
    for result in (mlclass("check", directory), mlclass("check", directory / "absent")):
        assert r"\x1b]0;" in result.output
        assert "\x1b" not in result.output


def test_an_old_encoding_stays_legible(monkeypatch):
    monkeypatch.setattr(sys, "stdout", io.TextIOWrapper(io.BytesIO(), "cp1252"))
    enable_transliteration()
    print("θ₁ ≠ λ‖Θ‖² for é, (XᵀX)⁻¹ ≥ 10⁶ in 表 ő │ R ∘ Y", end="", flush=True)
    assert sys.stdout.buffer.getvalue().decode("cp1252") == (
        r"theta1 != lambda||Theta||² for é, (X'X)^-¹ >= 10^6 in \u8868 o | R .* Y"
    )


def test_a_table_stays_aligned_in_an_old_encoding(monkeypatch):
    monkeypatch.setattr(sys, "stdout", io.TextIOWrapper(io.BytesIO(), "cp1252"))
    with sanitize_streams():
        table = terminal.new_table("", "")
        table.add_row("θ", "1")
        table.add_row("J", "2")
        terminal.out.print(table)
    assert sys.stdout.buffer.getvalue().split(b"\n")[2:4] == [b"theta |1", b"J     |2"]


@pytest.mark.parametrize(
    ("platform", "argument", "output"),
    [
        ("linux", "my ex2", "'my ex2'"),
        ("win32", "my_ex2", "my_ex2"),
        ("win32", r"my_ex2\ex2.py", r'"my_ex2\ex2.py"'),
        ("win32", "R&D's work", '"R&D\'s work"'),
    ],
)
def test_arguments_are_quoted_for_the_users_shell(monkeypatch, platform, argument, output):
    monkeypatch.setattr(sys, "platform", platform)
    assert quote_argument(argument) == output


@pytest.mark.octave
def test_only_octave_needs_oct2py(tmp_path):
    """Each Python, the children too, is without it and without what only it brings."""
    (tmp_path / "sitecustomize.py").write_text(
        "import sys, importlib.metadata as metadata\n"
        "sys.modules.update(dict.fromkeys(['oct2py', 'octave_kernel', 'metakernel', 'pydantic']))\n"
        "version = metadata.version\n"
        "metadata.version = lambda name: version(name.replace('oct2py', 'absent'))\n"
    )
    commands = ["start ex1 work", "check work", "show sigmoid", "run ex1", "parity ex1"]
    code = (
        "from mlclass.cli.main import main\n"
        f"for command in {commands}: main(command.split(), standalone_mode=False)"
    )
    process = subprocess.run(
        [sys.executable, "-c", code],
        cwd=tmp_path,
        env=os.environ | {"PYTHONPATH": str(tmp_path)},
        capture_output=True,
        text=True,
    )
    [line] = process.stderr.splitlines()
    assert process.returncode == 2
    assert "pip install oct2py" in line
    assert "No Octave column. Running Octave needs oct2py" in process.stdout
