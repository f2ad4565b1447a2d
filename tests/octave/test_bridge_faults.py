"""Broken Octave code gives a clear error or the correct result, and the next call works."""

from pathlib import Path

import pytest

from mlclass._core.comparison.location import SourceLocation
from mlclass._core.octave import Handle, OctaveError
from mlclass._core.octave.errors import split_error_location
from mlclass._core.octave.process import MAX_OUTPUT_CHARACTERS, TRUNCATION_NOTICE


@pytest.fixture
def run_code(octave, tmp_path):
    """Run `code` in the second of three cases, and check that the other two are unaffected."""

    def run_code(code, **options):
        file = tmp_path / "f.m"
        file.write_text(f"function y = f(x)\n  if x == 2\n    {code}\n  end\n  y = g(x);\nend\n")
        (tmp_path / "g.m").write_text("function y = g(x)\n  y = 10 * x;\nend\n")
        first, second, third = octave.run(file, [(1,), (2,), (3,)], **options)
        assert (first.outputs, third.outputs) == ((10,), (30,))
        assert first.printed == third.printed == ""
        return second

    return run_code


@pytest.mark.parametrize(
    "code",
    [
        "pause; pause(100); kbhit;",
        "more on; disp((1:200)');",
        "close all; clc; clear all; fclose all; x = 2;",
        "printf('debug> '); printf('PEXPECT_PROMPT>');",
        "figure; h = plot(1:3, 'rx'); hold on; set(h, 'LineWidth', 2); legend('a'); x2 = xlim;",
        "imagesc(eye(2)); colormap(gray); axis image off; contour(eye(2)); hist(1:3); drawnow;",
        "assert(hist([1 2 2], 2), [1 2]);",
        "restoredefaultpath; x = 2; y = 20; return;",
    ],
)
def test_interactive_and_plotting_calls_do_not_affect_the_result(run_code, code):
    reply = run_code(code)
    assert (reply.error, reply.outputs) == (None, (20,))


@pytest.mark.parametrize(
    ("code", "message"),
    [
        ("error('my %s', 'fault');", "my fault"),
        ("[1 2] * [1 2];", "nonconformant"),
        ("input('Name? ', 's');", "input() waits for keyboard input"),
        ("keyboard;", "keyboard() waits"),
        ("exit(1);", "exit() would terminate Octave"),
        ("quit;", "quit() would terminate Octave"),
        ("f(2);", "max_recursion_depth"),
        ("ones(1e9, 1e9);", "out of memory"),
    ],
)
def test_an_error_fails_only_its_case_and_names_the_line(run_code, tmp_path, code, message):
    reply = run_code(code)
    assert reply.outputs == ()
    assert message in reply.error
    assert f"({tmp_path / 'f.m'}:3)" in reply.error


@pytest.mark.parametrize(
    ("code", "message"),
    [
        ("while true, disp(x); end", "timed out after 0.4 s"),
        ("unwind_protect, while 1, end, unwind_protect_cleanup, while 1, end, end", "timed out"),
        ("fgetl(stdin);", "timed out"),
        ("kill(getpid(), 9); while true, end", "crashed"),
        ("builtin('exit', 3);", "exited with status 3"),
    ],
)
def test_a_hang_or_crash_fails_the_whole_call(run_code, code, message):
    with pytest.raises(OctaveError, match=rf"{message}.*f\.m, on case 2 of 3"):
        run_code(code, timeout=0.4 if "timed out" in message else 60)
    assert run_code("").outputs == (20,)


def test_output_is_captured_per_case_and_truncated(run_code):
    assert run_code("printf('é'); warning('mind'); printf('end');").printed == "éwarning: mind\nend"
    printed = run_code("disp(ones(300, 300)); printf('%s', blanks(200000));").printed
    assert printed.endswith(TRUNCATION_NOTICE)
    assert len(printed) == MAX_OUTPUT_CHARACTERS + len(TRUNCATION_NOTICE)


def test_settings_are_reset_after_a_call(run_code, tmp_path):
    print_settings = "global G; disp(isempty(G)); disp(pi); disp(path()); warning('a:b', 'shown');"
    before = run_code(print_settings).printed
    change_settings = (
        f"global G; G = 1; format long; addpath('{tmp_path}'); warning('off', 'a:b'); warning off;"
    )
    run_code(change_settings)
    assert run_code(print_settings).printed == before


@pytest.mark.parametrize("code", ["rmpath(audio);", "addpath(audio);", "restoredefaultpath;"])
def test_the_librarys_path_is_restored_after_a_call(run_code, code):
    before = run_code("disp(path());").printed
    assert run_code(f"audio = fileparts(which('lin2mu')); {code}").error is None
    assert run_code("disp(path());").printed == before


def test_each_case_starts_in_the_directory_of_its_setup(octave, tmp_path):
    file = tmp_path / "f.m"
    file.write_text("function y = f(leaves)\n  y = pwd();\n  if leaves, cd('..'); end\nend\n")
    (directory := tmp_path / "cases").mkdir()
    cases = [(0,), (1,), (0,)]
    for source, name in ("@(k) k", "copy0"), ("@(k) evalc(['cd ', directory])", "cases"):
        replies = octave.run(file, cases, setup=Handle(source, variables={"directory": directory}))
        assert [Path(reply.outputs[0]).name for reply in replies] == [name] * 3


def test_a_syntax_error_names_the_users_file(octave, tmp_path):
    file = tmp_path / "f.m"
    file.write_text("function y = f(x)\n  y = (1 +;\nend\n")
    for reply in octave.run(file, [(1,), (2,)], nout=None):
        assert str(file) in reply.error
        message, location = split_error_location(reply.error)
        assert location == SourceLocation(file, 2)
        assert all(part in message for part in ("syntax error", "near line 2", str(file)))


def test_the_location_of_a_runtime_error_is_split_from_its_message(run_code, tmp_path):
    reply = run_code("error('x ^ 2 is too large');")
    location = SourceLocation(tmp_path / "f.m", 3)
    assert split_error_location(reply.error) == ("x ^ 2 is too large", location)


def test_an_unset_output_is_named(octave, tmp_path):
    file = tmp_path / "f.m"
    file.write_text("function [J, grad] = f(a, b)\n if a, J = 1; end\n if b, grad = 2; end\nend")
    no_cost, no_gradient, both = octave.run(file, [(0, 1), (1, 0), (1, 1)], nout=None)
    assert no_cost.error.startswith("output 'J' was never set")
    assert no_gradient.error.startswith("output 'grad' was never set")
    assert both.outputs == (1, 2)
    assert octave.run(file, [(1, 0)])[0].outputs == (1,)
    assert "too many outputs" in octave.run(file, [(1, 1)], nout=3)[0].error


def test_a_handle_with_a_syntax_error_is_reported(octave, run_code, tmp_path):
    run_code("")
    with pytest.raises(OctaveError, match=r"@\(t\) \(t \+ is not a valid function handle"):
        octave.run(tmp_path / "g.m", [(Handle("@(t) (t +"),)])
    assert run_code("").outputs == (20,)
