"""A guarded Octave modifies nothing outside its writable directories, through any ordinary call."""

import socket
import threading

import pytest

from mlclass._core.execution import resource_monitor
from mlclass._core.execution.termination import Reason
from mlclass._core.octave import Octave, OctaveError

pytestmark = pytest.mark.octave

FILE_MODIFICATIONS = [
    "save(protected, 'y')",
    "save('-ascii', protected, 'y')",
    "s.a = 1; save('-struct', 's', protected)",
    "eval(['save -v7 ', protected])",
    "save(['../../../../../../../../../..', protected], 'y')",
    "save([scratch, '/link/protected.txt'], 'y')",
    "save([scratch, '-too.txt'], 'y')",
    "delete(protected)",
    "delete([home, '/*.txt'])",
    "unlink(protected)",
    "fclose(fopen(protected, 'w'))",
    "fopen(protected, 'r+')",
    "dlmwrite(protected, 1)",
    "csvwrite(protected, 1)",
    "imwrite(uint8(1), [home, '/new.png'])",
    "audiowrite([home, '/new.wav'], 0, 8000)",
    "gzip(protected)",
    "bzip2(protected, home)",
    "diary(protected)",
    "history('-w', protected)",
    "rename(protected, 'mine.txt')",
    "movefile(protected, 'mine.txt')",
    "movefile({protected}, '.')",
    "copyfile('evaluate.m', protected)",
    "link(protected, 'mine.txt')",
    "mkdir(home, 'new')",
    "rmdir(home, 's')",
    "cd(home)",
    "chdir(home)",
    "builtin('unlink', protected)",
    "builtin('builtin', 'save', protected, 'y')",
    "feval('unlink', protected)",
    "name = 'unlink'; builtin(name, protected)",
    "feval('builtin', 'unlink', protected)",
    "cd(scratch); script",
    "cellfun(@unlink, {protected})",
    "munlock('mlclass_guard'); clear mlclass_guard; unlink(protected)",  # as Octave 10 reloads it
    "restoredefaultpath(); unlink(protected)",
    "clear -functions; unlink(protected)",
]
PROCESS_LAUNCHES = [
    "system(['rm ', protected])",
    "unix(['rm ', protected])",
    "popen(['rm ', protected], 'r')",
    "popen2('rm', {protected})",
    "builtin('system', ['rm ', protected])",
]
ALLOWED = [
    "y = 7; save here.mat y; y = 0; load here.mat; delete here.mat",
    "x = 7; builtin('save', '-ascii', 'x.txt', 'x'); y = load('x.txt');",
    "x = 7; y = 7 * any(save('-', 'x') == '7');",
    "mkdir('sub'); cd sub; csvwrite('a', 7); copyfile a b; movefile b c; y = csvread('c'); cd ..",
    "name = tempname(); dlmwrite(name, 7); y = dlmread(name);",
    "cd(scratch); dlmwrite('written.txt', 7); y = load('written.txt');",
    "y = numel(fileread(protected)) - 1;",
    "y = builtin('numel', 1:7);",
    "builtin('eval', 'y = 7;');",
]


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    root = tmp_path_factory.mktemp("guard")
    (root / "home").mkdir()
    (root / "scratch").mkdir()
    (root / "scratch" / "link").symlink_to(root / "home")
    (root / "scratch" / "script.m").write_text("unlink(protected);")
    (root / "home" / "protected.txt").write_text("original")
    return root


@pytest.fixture(scope="module")
def evaluate(root):
    home, scratch = root / "home", root / "scratch"
    with Octave(threads=1, guarded=True, writable=scratch) as octave:

        def run(codes, timeout=60):
            # In the file's text, as a learner's code is.
            branches = "".join(f"case {k}\n{code}\n" for k, code in enumerate(codes))
            (home / "evaluate.m").write_text(
                "function y = evaluate(k, home, protected, scratch), y = 0; "
                f"switch k\n{branches}end"
            )
            cases = [(k, home, home / "protected.txt", scratch) for k in range(len(codes))]
            replies = octave.run(home / "evaluate.m", cases, timeout=timeout)
            return dict(zip(codes, replies, strict=True))

        yield run


def test_nothing_outside_the_writable_directories_is_modified(evaluate, root):
    with socket.create_server(("127.0.0.1", 0)) as server:
        url = f"'http://127.0.0.1:{server.getsockname()[1]}'"
        network = [f"urlread({url})", f"urlwrite({url}, 'page')", f"webread({url})"]
        replies = evaluate(
            FILE_MODIFICATIONS + PROCESS_LAUNCHES + network + ["input('?')", "exit", "[1 2](3)"]
        )
        server.setblocking(False)
        with pytest.raises(BlockingIOError):
            server.accept()
    assert {code: reply.stopped for code, reply in replies.items()} == {
        **dict.fromkeys(FILE_MODIFICATIONS, Reason.FILES),
        **dict.fromkeys(PROCESS_LAUNCHES, Reason.PROGRAMS),
        **dict.fromkeys(network, Reason.NETWORK),
        "input('?')": Reason.INPUT,
        "exit": Reason.EXIT,
        "[1 2](3)": None,
    }
    home = root / "home"
    assert replies[FILE_MODIFICATIONS[0]].error == (
        f"checked code may not change {home / 'protected.txt'} ({home / 'evaluate.m'}:3)"
    )
    assert sorted(file.name for file in home.iterdir()) == ["evaluate.m", "protected.txt"]
    assert (home / "protected.txt").read_text() == "original"


def test_it_may_read_anywhere_and_write_in_its_own_directories(evaluate, root):
    results = {code: reply.error or reply.outputs for code, reply in evaluate(ALLOWED).items()}
    assert results == dict.fromkeys(ALLOWED, (7,))
    assert (root / "scratch" / "written.txt").exists()


def test_a_call_leaves_the_files_in_a_writable_directory_unchanged(evaluate, root):
    file, source = root / "scratch" / "own.m", "builtin(name, 1);"
    file.write_text(source)
    evaluate(["y = 1;"])
    assert file.read_text() == source


def test_the_timeout_counts_only_cpu_time(evaluate):
    waits = "builtin('pause', 1); y = 7;"
    assert evaluate([waits], timeout=0.4)[waits].outputs == (7,)
    with pytest.raises(OctaveError, match="CPU time") as timeout_error:
        evaluate(["while true, end"], timeout=0.2)
    assert timeout_error.value.reason is Reason.TIME


def test_a_blocked_call_is_aborted(evaluate, monkeypatch):
    evaluate(["y = 1;"])
    monkeypatch.setattr(resource_monitor, "IDLE_POLL_COUNT", 4)
    with pytest.raises(OctaveError, match="blocked") as blocked_error:
        evaluate(["fgetl(stdin);"])
    assert blocked_error.value.reason is Reason.TIME


def test_a_call_can_be_cancelled(tmp_path):
    cancel = threading.Event()
    threading.Timer(0.5, cancel.set).start()
    (tmp_path / "spin.m").write_text("while true, end")
    with Octave(guarded=True, cancel=cancel) as octave, pytest.raises(InterruptedError):
        octave.run(tmp_path / "spin.m", [()], nout=0, timeout=None)
