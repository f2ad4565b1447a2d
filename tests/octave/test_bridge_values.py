"""Values convert to and from Octave as the manual specifies."""

from fractions import Fraction
from pathlib import Path

import numpy as np
import pytest
import scipy.sparse

from mlclass._core.octave import Handle, values


@pytest.fixture
def evaluate(octave, tmp_path):
    """Return a function that evaluates an Octave expression in x."""
    file = tmp_path / "evaluate.m"
    file.write_text("function y = evaluate(code, x)\n  y = eval(code);\nend\n")
    return lambda code, x=0: octave.run(file, [(code, x)])[0]


@pytest.mark.parametrize(
    ("value", "literal"),
    [
        (3, "3"),
        (np.int64(3), "3"),
        (np.array([1, 255], np.uint8), "uint8([1; 255])"),
        (np.int32(-3), "int32(-3)"),
        (np.array([2**64 - 2, 1], np.uint64), "[intmax('uint64') - 1; 1]"),
        (np.arange(2), "[0; 1]"),
        ([{"a": 1, "b": "x"}, {"b": "y", "a": 2}], "struct('a', {1, 2}, 'b', {'x', 'y'})"),
        (np.array([[(1,), (2,)], [(3,), (4,)]], [("a", float)]), "struct('a', {1 2; 3 4})"),
        ([{"a": 1}, {"b": 2}], "{struct('a', 1), struct('b', 2)}"),
        (({"a": 1}, {"a": 2}), "{struct('a', 1), struct('a', 2)}"),
        (scipy.sparse.eye_array(2, dtype=np.uint8), "speye(2)"),
        (Fraction(1, 4), "0.25"),
        (10**30, "1e30"),
        ([1, 2.5], "[1; 2.5]"),
        ([[1, 2, 3], [4, 5, 6]], "[1 2 3; 4 5 6]"),
        (np.arange(8.0).reshape(2, 2, 2), "cat(3, [0 2; 4 6], [1 3; 5 7])"),
        (np.array([True, False]), "[true; false]"),
        (np.float32(0.1), "single(0.1)"),
        (np.array([[1 + 2j, 3]]), "[1+2i, 3]"),
        (np.array([]), "zeros(0, 1)"),
        (np.zeros((0, 3)), "zeros(0, 3)"),
        (None, "[]"),
        ("", "''"),
        ('José\'s "1"\n', "['José''s \"1\"', char(10)]"),
        (Path("data.txt"), "'data.txt'"),
        ((1, "a", ()), "{1, 'a', cell(1, 0)}"),
        (["a", "bc"], "{'a', 'bc'}"),
        ([[1, 2], [3]], "{[1; 2], 3}"),
        ([np.ones(2), np.ones(2)], "{[1; 1], [1; 1]}"),
        (np.array([[1, "a"], [2, "b"]], dtype=object), "{1, 'a'; 2, 'b'}"),
        ({"a": 1, "b": {"c": ("x",)}}, "struct('a', 1, 'b', struct('c', {{'x'}}))"),
        ({}, "struct()"),
        (scipy.sparse.csr_array([[0, 2.0], [0, 0]]), "sparse([0 2; 0 0])"),
    ],
    ids=lambda value: value if isinstance(value, str) and value.isascii() else "",
)
def test_argument_conversion(evaluate, value, literal):
    check = "@(y) isequal(x, y) && isequal(class(x), class(y)) && issparse(x) == issparse(y)"
    reply = evaluate(f"feval({check}, {literal})", value)
    assert reply.error is None
    assert reply.outputs[0].item() is True


@pytest.mark.parametrize(
    ("literal", "expected"),
    [
        ("3", np.array([[3.0]])),
        ("1:3", np.array([[1.0, 2, 3]])),
        ("eye(2)", np.eye(2)),
        ("reshape(0:7, 2, 2, 2)", np.arange(8.0).reshape(2, 2, 2).T),
        ("[]", np.empty((0, 0))),
        ("zeros(0, 3)", np.empty((0, 3))),
        ("[true false]", np.array([[True, False]])),
        ("sparse([true false])", np.array([[True, False]])),
        ("single(0.1)", np.array([[0.1]], np.float32)),
        ("int8(-3)", np.array([[-3]], np.int8)),
        ("[intmax('int64') - 1; -1]", np.array([[2**63 - 2], [-1]])),
        ("complex(1, Inf)", np.array([[complex(1, np.inf)]])),
        ("['ab'; 'cd']", np.array([["ab"], ["cd"]], dtype=object)),
        ("{'a', ''; 'é', 'd'}", np.array([["a", ""], ["é", "d"]], dtype=object)),
        ("struct('a', {'x', 'y'})", np.array([[{"a": "x"}, {"a": "y"}]])),
    ],
    ids=lambda value: value if isinstance(value, str) and value.isascii() else "",
)
def test_output_conversion(evaluate, literal, expected):
    np.testing.assert_array_equal(evaluate(literal).outputs[0], expected, strict=True)


def test_doubles_round_trip_bit_for_bit(evaluate):
    x = np.array([0.1, -0.0, 5e-324, 1.7e308, np.inf, -np.inf, np.nan])
    assert evaluate("x", x).outputs[0].tobytes() == x.tobytes()


def test_handles_convert_in_both_directions(evaluate):
    assert evaluate("x([1 2])", Handle("@(t) sum(t.^2)")).outputs[0] == 5
    assert evaluate("x.f{1}(0)", {"f": (Handle("@cos"),)}).outputs[0] == 1
    assert evaluate("@sin").outputs == (Handle("@sin"),)
    with pytest.raises(ValueError, match="a Handle is text such as"):
        Handle("sin")


def test_an_object_output_fails_only_its_case(octave, tmp_path):
    file = tmp_path / "f.m"
    file.write_text("function [a, b] = f(k)\n a = k; b = {1, {containers.Map()}}(k);\nend")
    replies = octave.run(file, [(1,), (2,), (1,)], nout=2)
    assert [len(reply.outputs) for reply in replies] == [2, 0, 2]
    assert "containers.Map" in replies[1].error


@pytest.mark.parametrize(
    ("value", "message"),
    [
        (np.sin, "write it as Handle"),
        ({1, 2}, "no equivalent of a set"),
        ({1: 2}, "field names must be strings"),
        (np.ma.array([1.0], mask=[True]), "no masked arrays"),
        (np.datetime64("2020"), "datetime64"),
    ],
)
def test_a_type_without_an_octave_equivalent_is_rejected(evaluate, value, message):
    with pytest.raises(TypeError, match=message):
        evaluate("x", value)


def test_a_batch_too_large_for_a_mat_file_is_rejected():
    with pytest.raises(ValueError, match="more than 2 GB"):
        values.pack([np.broadcast_to(1.0, (values.MAX_BATCH_ENTRIES + 1,))])


def test_closures_and_struct_arrays_return_to_octave_intact(octave, tmp_path):
    (tmp_path / "build.m").write_text(
        "function [f, s] = build(k)\n  g = @(t) k * t;\n  f = @(t) g(t) + k;\n"
        "  s = struct('a', {1, 2});\nend\n"
    )
    (tmp_path / "apply.m").write_text("function y = apply(f, s)\n  y = f(sum([s.a]));\nend\n")
    [built] = octave.run(tmp_path / "build.m", [(10,)], nout=2)
    assert built.outputs[0].variables["k"] == 10
    assert octave.run(tmp_path / "apply.m", [built.outputs])[0].outputs == (40,)
