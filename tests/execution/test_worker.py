"""The worker process: what it denies, what it allows, and how its termination is reported."""

import ctypes
import os
import sys
import threading
from types import SimpleNamespace

import pytest

from mlclass._core.execution import fork_server, resource_monitor
from mlclass._core.execution.access_policy import SYS_ADD_RULE, SYS_RESTRICT_SELF, apply_landlock
from mlclass._core.execution.termination import Reason, WorkerTerminatedError
from mlclass._core.execution.worker import run_worker
from mlclass._core.execution.workspace import Workspace

WORKER_MODULE = """
import os, pathlib, shelve, shutil, sqlite3, subprocess, tempfile, threading

def serve(request, limits, emit):
    snippets, names = request
    limits.timeout = 0.2
    for code in snippets:
        try:
            with limits.enforce():
                exec(code, globals() | names)
            emit(None)
        except BaseException as error:
            emit(getattr(error, "reason", type(error).__name__))
"""


@pytest.fixture
def home(tmp_path):
    (tmp_path / "home").mkdir()
    (tmp_path / "home" / "kept").write_text("content")
    yield tmp_path / "home"
    assert {f.name: f.read_text() for f in (tmp_path / "home").iterdir()} == {"kept": "content"}


@pytest.fixture
def run_snippets(tmp_path, home, monkeypatch):
    (tmp_path / "probe.py").write_text(WORKER_MODULE)
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    names = {"home": home, "kept": home / "kept"}
    return lambda *snippets, **options: list(
        run_worker("probe:serve", (snippets, names), **options)
    )


def test_the_access_policy_and_the_limits(run_snippets):
    expected = {
        "open(kept, 'a')": Reason.FILES,
        "os.open(home / 'new', os.O_CREAT)": Reason.FILES,
        "kept.rename('mine')": Reason.FILES,
        "os.symlink(kept, 'mine')": Reason.FILES,
        "shutil.rmtree(home)": Reason.FILES,
        "sqlite3.connect(home / 'new.db')": Reason.FILES,
        "sqlite3.connect((home / 'new.db').as_uri() + '?mode=rwc', uri=True)": Reason.FILES,
        "shelve.open(str(home / 'shelf'))": Reason.FILES,
        "subprocess.run(['true'])": Reason.PROGRAMS,
        "while True: pass": Reason.TIME,
        "while True: print('x' * 9999)": Reason.OUTPUT,
        "os.write(1, b'noise'); os.write(2, b'noise')": None,
        "sqlite3.connect('mine.db').execute('create table t (x)').connection.close()": None,
        "sqlite3.connect(':memory:'); tempfile.mkdtemp()": None,
        "os.mkdir('sub'); shutil.copy(kept, 'copy'); os.rename('copy', 'sub/copy')": None,
        "shutil.rmtree(os.getcwd())": Reason.FILES,  # but only once it is empty
        "assert not os.listdir(); open('again', 'w').close()": None,
    }
    assert dict(zip(expected, run_snippets(*expected), strict=True)) == expected


def test_linux_denies_the_writes_of_compiled_code(run_snippets):
    if sys.platform != "linux" or ctypes.CDLL(None).syscall(444, None, 0, 1) < 1:
        pytest.skip("needs Linux with Landlock")
    copy = "sqlite3.connect(':memory:').execute('vacuum into ?', [str(home / 'new.db')])"
    assert run_snippets(copy, "os.mkfifo(home / 'pipe')") == ["OperationalError", "PermissionError"]


@pytest.mark.parametrize(
    ("code", "reason"),
    [
        ("os.abort()", Reason.CRASH),
        ("sum(range(10**15))", Reason.TIME),  # compiled code that lets nothing else run
        ("threading.Event().wait()", Reason.TIME),
    ],
)
def test_termination_has_its_reason(run_snippets, code, reason, monkeypatch):
    if "wait" in code:
        monkeypatch.setattr(resource_monitor, "IDLE_POLL_COUNT", 5)
    with pytest.raises(WorkerTerminatedError) as raised:
        run_snippets(code, timeout=0.5)
    assert raised.value.reason is reason


def test_waiting_is_not_charged(run_snippets):
    assert run_snippets("threading.Event().wait(0.6)") == [None]


def test_an_internal_error_has_its_own_reason():
    with pytest.raises(WorkerTerminatedError, match="no attribute 'missing'") as raised:
        list(run_worker("os:missing", None))
    assert raised.value.reason is Reason.INTERNAL


def test_a_workspace_is_usable_until_it_is_closed(run_snippets):
    cancel = threading.Event()
    with Workspace() as workspace:
        run_snippets(
            "os.mkdir('made'); open('made/file', 'w'); os.chmod('made', 0o500)", workspace=workspace
        )
        cancel.set()
        with pytest.raises(InterruptedError):
            run_snippets("while True: pass", workspace=workspace, cancel=cancel)
        assert (workspace.directory / "made" / "file").exists()
    assert not workspace.directory.exists()


@pytest.mark.skipif(sys.platform != "linux", reason="Landlock is part of Linux")
@pytest.mark.parametrize("failing_index", range(5))
def test_a_failed_landlock_call_raises_and_is_the_last(failing_index, tmp_path):
    calls, rulesets = [], []

    def call_libc(number, *arguments):
        calls.append(number)
        if len(calls) == failing_index + 1:
            return -1
        if len(calls) == 2:
            rulesets.append(os.open(os.devnull, os.O_RDONLY))
            return rulesets[0]
        return 1

    with pytest.raises(OSError, match="failed"):
        apply_landlock([tmp_path], SimpleNamespace(syscall=call_libc, prctl=call_libc))
    assert len(calls) == failing_index + 1
    assert (SYS_RESTRICT_SELF in calls) == (failing_index == 4)
    assert (SYS_ADD_RULE in calls) == (failing_index >= 2)
    for descriptor in rulesets:
        with pytest.raises(OSError, match="Bad file descriptor"):
            os.fstat(descriptor)


def test_the_parent_can_answer_an_event(run_snippets, tmp_path):
    (tmp_path / "echo.py").write_text(
        "from mlclass._core.execution.worker_process import receive_message\n"
        "def serve(request, limits, emit):\n    emit(request)\n    emit(2 * receive_message())\n"
    )
    for executable in None, sys.executable:
        events = run_worker("echo:serve", 1, executable=executable)
        assert [next(events), events.send(21), *events] == [1, 42]


@pytest.mark.skipif(not fork_server.IS_SUPPORTED, reason="needs fork")
def test_workers_share_libraries_and_nothing_else(run_snippets, monkeypatch):
    libraries = ["numpy.polynomial", "wave", "numpy.absent"]
    run_snippets("import numpy; numpy.pi = 3; os.environ['LEFT'] = '1'", libraries=libraries)
    monkeypatch.setenv("LATER", "1")
    checks = [
        "import sys; assert 'numpy.polynomial' in sys.modules and 'wave' not in sys.modules",
        "import numpy; assert numpy.pi > 3",
        "assert 'LATER' in os.environ and 'LEFT' not in os.environ",
        "assert tempfile.gettempdir() == os.getcwd()",
    ]
    assert run_snippets(*checks) == [None] * len(checks)


@pytest.mark.skipif(not fork_server.IS_SUPPORTED, reason="needs fork")
def test_the_server_is_replaced_when_a_library_changes(run_snippets, tmp_path):
    for version in 1, 20:
        (tmp_path / "skimage.py").write_text(f"version = {version}")
        check = f"import skimage; assert skimage.version == {version}"
        assert run_snippets(check, libraries=["skimage"]) == [None]
