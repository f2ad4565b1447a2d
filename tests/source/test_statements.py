"""The statement table describes a script and its port in the same terms."""

from pathlib import Path

import pytest

from mlclass._core.source.octave_statements import build_octave_table
from mlclass._core.source.python import parse_cells, parse_python_text
from mlclass._core.source.python_statements import build_python_table


@pytest.fixture
def build_tables(tmp_path):
    def build(octave_text, python_text):
        (tmp_path / "script.m").write_text(octave_text)
        python_source = parse_python_text(python_text, tmp_path / "script.py")
        return build_octave_table(tmp_path / "script.m"), build_python_table(python_source)

    return build


@pytest.mark.parametrize(
    ("octave_text", "python_text", "writes", "reads"),
    [
        ("h = X' * theta;", "h = X.T @ theta", ("h",), ("X", "theta")),
        ("J += e .^ 2;", "J += e ** 2", ("J",), ("J", "e")),
        ("[a, b] = f(x);", "a, b = f(x)", ("a", "b"), ("f", "x")),
        ("A{i}(j) = 0.5;", "A[i][j] = .5", ("A",), ("A", "i", "j")),
        ("s.a = t.T1;", "s.a = t.T1", ("s",), ("s", "t", ".T1")),
        ("if (a > 1) b = c; end", "if a > 1: b = c", ("b",), ("a", "c")),
        ("for k = v, end", "for k in v:\n  pass", ("k",), ("v",)),
    ],
)
def test_translations_have_equal_entries(build_tables, octave_text, python_text, writes, reads):
    octave, python = (table[1] for table in build_tables(octave_text, python_text))
    assert (octave.writes, octave.reads) == (python.writes, python.reads) == (writes, reads)
    assert octave.terms == python.terms


def test_blocks_jumps_and_headers(build_tables):
    octave_text = (
        "function y = f(a, b)\nwhile a\nif b\ny = 1;\nelseif a\nbreak\nend\nend\ny = 2;\nend"
    )
    python_text = "def f(a, b):\n while a:\n  if b:\n   y = 1\n  elif a:\n   break\n\n\n y = 2"
    for table in build_tables(octave_text, python_text):
        assert (table[1].is_function_header, table[1].parameters) == (True, ("a", "b"))
        assert [block.line for block in table[6].blocks] == [5, 3, 2]
        assert (table[6].jump, table[6].loop) == ("break", table[2])
        assert table[5].is_conditional
        assert table[9].blocks == ()


def test_a_continued_statement_is_one_entry_without_its_comment(build_tables):
    for table in build_tables("x = f(1, ...\n  2) % note", "x = f(1,\n  2)  # note"):
        assert table[1] is table[2]
        assert table[1].code.endswith("2)")


def test_in_place_modification_is_not_an_assignment(build_tables):
    for table in build_tables("a++;\na - 1", "a.append(1)\na - 1"):
        assert (table[1].writes, table[1].modifies, table[2].modifies) == ((), {"a"}, set())


def test_python_reads_format_fields_and_keys_but_not_keyword_names():
    source = parse_cells(
        {3: "a = 1\n%time show(f'{x[i] + y}', d['X'], end=z)"}, path=Path("n.ipynb")
    )
    statement = build_python_table(source)[2]
    assert statement.reads == ("show", "x", "i", "y", "d", ".X", "z")
    assert (statement.cell, statement.line, statement.index_names) == (3, 2, {"i"})
