"""Scripts and notebooks are read as Python and IPython would run them."""

import ast
import json

import pytest

from mlclass._core.source.python import parse_python_file


def parse_notebook(directory, *cells, version=""):
    path = directory / "work.ipynb"
    cells = [{"cell_type": "code", "source": cell} for cell in cells]
    metadata = {"language_info": {"version": version}}
    path.write_text(json.dumps({"cells": cells, "metadata": metadata}))
    return parse_python_file(path)


def parse_script(directory, data):
    (directory / "work.py").write_bytes(data)
    return parse_python_file(directory / "work.py")


def locate_statements(source):
    return [(ast.unparse(s), *source.locate(s.lineno)) for s in source.statements]


@pytest.mark.parametrize(
    ("cell", "expected"),
    [
        ("%time x = f(1, \\\n 2)\ny = 3", [("x = f(1, 2)", 1, 1), ("y = 3", 1, 3)]),
        ("\n%%time\n\nx = 1", [("x = 1", 1, 4)]),
        ("%%capture out\n%%time\nx = 1", [("x = 1", 1, 3)]),
        ("x = %time f()", [("x = f()", 1, 1)]),
        ("files = !ls", [("files = None", 1, 1)]),
        ("%timeit x = 1\nnp.sum?", [("pass", 1, 1), ("pass", 1, 2)]),
        ("if a:\n    !ls", [("if a:\n    pass", 1, 1)]),
        ("x = (7\n% 2)", [("x = 7 % 2", 1, 1)]),
        ("%%markdown\nx = 1", []),
        ("%%script false --no-raise-error\nx = 1", []),
        ("%run -i ./tools.py", [("from tools import *", 1, 1)]),
        ("%run ../lib/tools", [("from ..lib.tools import *", 1, 1)]),
        ("get_ipython().run_cell_magic('time', '', 'x = 1')", [("x = 1", 1, 1)]),
    ],
)
def test_a_magic_is_replaced_by_its_effect_on_variables(tmp_path, cell, expected):
    source = parse_notebook(tmp_path, cell)
    assert locate_statements(source) == expected
    assert not source.unparsed
    compile(ast.Module(source.statements, []), "work", "exec")


def test_writefile_makes_a_module_whose_lines_are_the_notebooks(tmp_path):
    source = parse_notebook(
        tmp_path, "a = 1", "%%writefile f.py\nb = 2", "%%writefile -a f.py\nc = 3"
    )
    assert locate_statements(source) == [("a = 1", 1, 1)]
    assert locate_statements(source.written_files[tmp_path / "f.py"]) == [
        ("b = 2", 2, 2),
        ("c = 3", 3, 2),
    ]


def test_a_syntax_error_omits_only_its_statement(tmp_path):
    source = parse_notebook(tmp_path, "a = 1\ndef f(:\n  pass\nb = 2", "now the plot", "c = 3")
    assert locate_statements(source) == [("a = 1", 1, 1), ("b = 2", 1, 4), ("c = 3", 3, 1)]
    assert [(unparsed.name, *source.locate(unparsed.line)) for unparsed in source.unparsed] == [
        ("f", 1, 2),
        (None, 2, 1),
    ]


@pytest.mark.parametrize(
    ("data", "value"),
    [
        ("# coding: shift_jis\nx = '表'".encode("shift_jis"), "表"),
        ("\ufeff\r\nx = 'é'\r\n".encode(), "é"),
        ("# José\rx = 'e'".encode("latin-1"), "e"),
    ],
)
def test_encodings_and_line_ends(tmp_path, data, value):
    assert locate_statements(parse_script(tmp_path, data)) == [(f"x = '{value}'", None, 2)]


@pytest.mark.parametrize("data", ["x = 1".encode("utf-16"), b"# coding: nonsense\n"])
def test_a_file_that_python_rejects_is_named(tmp_path, data):
    with pytest.raises(ValueError, match=r"work\.py"):
        parse_script(tmp_path, data)


def test_python_2_is_detected_by_its_syntax_and_never_by_a_comment(tmp_path):
    source = parse_script(tmp_path, b"print 'J', J")
    assert locate_statements(source) == [("print('J', J)", None, 1)]
    assert source.divides_integers
    assert parse_script(tmp_path, b"xrange(3)").is_python2
    assert not parse_script(tmp_path, b"from __future__ import division\nprint 1").divides_integers
    assert not parse_script(tmp_path, b"# xrange(3)\n'''\nprint x\n'''").is_python2
    assert parse_notebook(tmp_path, "x = 1", version="2.7.13").divides_integers
    assert not parse_notebook(tmp_path, "print x", version="3.6.1").divides_integers
