"""The requested file is the one that runs, and its directory is not modified."""

import os

import numpy as np
import pytest

from mlclass._core.octave import Handle
from mlclass._core.octave.sources import read_signature


def write_function(directory, name, body, outputs="y"):
    directory.mkdir(parents=True, exist_ok=True)
    file = directory / f"{name}.m"
    file.write_text(f"function {outputs} = {name}(x)\n  {body}\nend\n")
    return file


def call_function(octave, file, x=0, **options):
    (reply,) = octave.run(file, [(x,)], **options)
    return reply.error or reply.outputs[0].item()


def test_edits_within_one_second_take_effect(octave, tmp_path):
    for k in range(5):
        file = write_function(tmp_path, "f", f"y = {k} + helper();")
        os.utime(write_function(tmp_path, "helper", f"y = {k}0;"), (0, 0))
        assert call_function(octave, file) == 11 * k


def test_files_with_the_same_name_are_distinguished(octave, tmp_path, monkeypatch):
    files = [write_function(tmp_path / f"ex{k}", "predict", f"y = {k};") for k in range(3)]
    monkeypatch.chdir(files[2].parent)
    assert [call_function(octave, files[k]) for k in (0, 1, 0)] == [0, 1, 0]
    assert call_function(octave, "predict.m") == 2
    with pytest.raises(FileNotFoundError, match="ex3"):
        call_function(octave, tmp_path / "ex3" / "predict.m")


def test_path_is_searched_in_order_and_reset_after_the_call(octave, tmp_path):
    file = write_function(tmp_path / "own", "f", "y = helper();")
    one, two = (write_function(tmp_path / str(k), "helper", f"y = {k};") for k in (1, 2))
    assert call_function(octave, file, path=[one.parent, two.parent]) == 1
    assert call_function(octave, file, path=[two, one, one.parent]) == 2
    assert "'helper' undefined" in call_function(octave, file)
    assert "'helper' undefined" in call_function(
        octave, file, path=[write_function(one.parent, "other", "")]
    )
    write_function(file.parent, "helper", "y = 3;")
    assert call_function(octave, file, path=one.parent) == 3


def test_private_functions_and_packages(octave, tmp_path):
    write_function(tmp_path / "private", "hidden", "y = 1;")
    write_function(tmp_path / "+tools", "twice", "y = 2 * x;")
    assert call_function(octave, write_function(tmp_path, "f", "y = tools.twice(hidden());")) == 2


@pytest.mark.skipif(os.name == "nt", reason="Windows has no such names")
def test_directory_names_with_special_characters(octave, tmp_path, monkeypatch):
    directory = tmp_path / 'José\'s "ML": 100% \\n [1]'
    file = write_function(directory, "f", "y = load('x.txt')(x);")
    (directory / "x.txt").write_text("7\n")
    monkeypatch.chdir(directory)
    assert call_function(octave, file, 1) == 7
    assert f"({file}:2)" in call_function(octave, file, 2)


def test_byte_order_mark_latin1_and_crlf(octave, tmp_path):
    file = tmp_path / "f.m"
    for start in (b"\xef\xbb\xbf", b"% Jos\xe9\r\n"):
        file.write_bytes(start + b"function y = f(x)\r\n  y = 4;\r\nend\r\n")
        assert call_function(octave, file) == 4
        assert read_signature(file)[1] == ["y"]


@pytest.mark.parametrize("function", [None, "g"])
def test_bytes_that_are_not_utf8_reach_the_copy_unchanged(octave, tmp_path, function):
    body = b"y = double(fileread([mfilename('fullpath'), '.m']));  % Jos\xe9 \xff\n"
    file = tmp_path / "f.m"
    file.write_bytes(b"function y = f()\n" + body + b"end\nfunction y = g()\n" + body + b"end\n")
    (reply,) = octave.run(file, [()], function=function)
    assert reply.outputs[0].astype(np.uint8).tobytes().endswith(file.read_bytes())


def test_files_that_shadow_builtins_do_not_break_the_bridge(octave, tmp_path):
    names = "load save length numel size cellfun reshape strcmp path cd eval fprintf clear isempty"
    for name in [*names.split(), "builtin"]:
        write_function(tmp_path, name, "error('not the real one');")
    write_function(tmp_path, "median", "y = 42;")
    assert (
        call_function(
            octave,
            write_function(tmp_path, "title", "y = median(1) + x{1}(1);"),
            (Handle("@median"),),
        )
        == 84
    )
    assert (
        call_function(octave, write_function(tmp_path / "next", "f", "y = median(1) + length(1);"))
        == 2
    )


def test_nothing_is_written_or_run_in_the_directory(octave, tmp_path):
    (tmp_path / "PKG_ADD").write_text(f"fclose(fopen('{tmp_path / 'ran'}', 'w'));\n")
    (tmp_path / "data.txt").write_text("1\n")
    file = write_function(
        tmp_path,
        "f",
        """y = load('data.txt') + exist('out.mat', 'file') + isfile('PKG_ADD');
        save out.mat x;
        dlmwrite('data.txt', 5);
        fclose(fopen(fullfile(fileparts(mfilename('fullpath')), 'data.txt'), 'a'));""",
    )
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    assert [call_function(octave, file), call_function(octave, file)] == [1, 1]
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


@pytest.mark.parametrize(
    "body",
    [
        "y = load('data.txt');",
        "load data.txt; y = data;",
        "load('-ascii', 'data.txt'); y = data;",
        "clear all; load weights; y = w;",
        "y = load('weights.mat', 'w').w;",
        "y = csvread('data.txt');",
        "y = str2double(fileread('data.txt'));",
        "y = load('../ex/data.txt');",
        "y = load(fullfile(fileparts(mfilename('fullpath')), 'data.txt'));",
    ],
)
def test_data_beside_the_function_can_be_read(octave, tmp_path, body):
    file = write_function(tmp_path / "ex", "f", body)
    (file.parent / "data.txt").write_text("7\n")
    (file.parent / "weights.mat").write_text("# name: w\n# type: scalar\n7\n")
    assert call_function(octave, file) == 7


def test_cd_affects_only_its_case(octave, tmp_path):
    write_function(tmp_path, "helper", "y = x;")
    file = write_function(tmp_path, "f", "y = helper(pwd()); cd ..; helper(1);")
    first, second = octave.run(file, [(), ()])
    assert first.error is None
    assert first == second


def test_a_script_runs_only_without_arguments(octave, tmp_path):
    file = tmp_path / "ex1.m"
    file.write_text("clear all; close all; clc\nfunction f()\n  disp(1)\nend\nf\nx = 2\n")
    (reply,) = octave.run(file, [()], nout=None)
    assert (reply.outputs, reply.error, reply.printed) == ((), None, "1\nx = 2\n")
    assert "is a script" in call_function(octave, file)
    assert "'f' undefined" in call_function(octave, write_function(tmp_path, "g", "y = f();"))


@pytest.mark.parametrize(
    ("source", "names"),
    [
        ("function [J, grad] = f(x)", ["J", "grad"]),
        ("% function no = f\n%{\nfunction nor = f\n%}\n\nfunction[a ... first\n b]=f", ["a", "b"]),
        ("function y=f", ["y"]),
        ("function f(x)\n  y = 1;", []),
        ("1;\nfunction y = g(x)", []),
    ],
)
def test_output_names(tmp_path, source, names):
    (tmp_path / "f.m").write_text(source)
    assert read_signature(tmp_path / "f.m")[1] == names


def test_invalid_requests_are_rejected(octave, tmp_path):
    file = write_function(tmp_path, "f", "y = 1;")
    for options, error, message in [
        ({"m_file": write_function(tmp_path, "f (1)", "")}, ValueError, "letters, digits"),
        ({"m_file": tmp_path / "f.py"}, ValueError, "not a .m file"),
        ({"path": [tmp_path / "absent"]}, FileNotFoundError, "absent"),
        ({"cases": [np.ones(2)]}, TypeError, r"write \(x,\)"),
        ({"nout": -1}, ValueError, "nout"),
        ({"timeout": 0}, ValueError, "timeout"),
    ]:
        with pytest.raises(error, match=message):
            octave.run(**{"m_file": file, "cases": [()], **options})
    assert octave.run(file, []) == []
