"""The Octave lexer and parser, on examples, on generated input, and against Octave itself."""

from itertools import pairwise

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mlclass._core.source.lexer import Language, TokenKind, parse_number, tokenize
from mlclass._core.source.octave_parser import parse_octave, parse_octave_file
from mlclass._core.source.octave_statements import build_octave_table
from mlclass._core.source.outline import Outline
from mlclass._core.source.reader import encode_octave_source, read_octave_source
from mlclass._paths import REFERENCE_DIRECTORY

SEEDED = settings(derandomize=True, database=None, deadline=None, max_examples=150)
FRAGMENTS = [
    *"()[]{},;:.=+-*/\\^'\"%#@~!<&| \n\n\tax1é", "...", "...\n", "%{\n", "\n%}\n", ".'", ".^", "+=",
    "1e", "0x", "2i", "1_", " = ", "if ", "else", "end", "for ", "function ", "case ", "catch ",
    "global ", "until ", "classdef ", "methods", "hold on", "f(", "@(x)",
]  # fmt: skip
ARBITRARY_SOURCE = st.lists(st.sampled_from(FRAGMENTS), max_size=30).map("".join)
BINARY_OPERATORS = ["+", "-", ".*", "./", ".^", "==", "<", "&", "|"]
EXPRESSIONS = st.recursive(
    st.sampled_from(["1", "2", "3", "[1 -2]", "[3, 1 - 2]"]),
    lambda inner: st.one_of(
        st.tuples(inner, st.sampled_from(BINARY_OPERATORS), inner).map(" ".join),
        st.tuples(st.sampled_from(["- {}", "! {}", "({})", "({})'", "abs({})"]), inner).map(
            lambda pair: pair[0].format(pair[1])
        ),
    ),
    max_leaves=6,
)


def parenthesise(node):
    """Return the source of `node`, with every operation in parentheses."""
    parts = [parenthesise(child) for child in node.children]
    match node.kind:
        case "prefix":
            return f"({node.text}{parts[0]})"
        case "postfix":
            return f"({parts[0]}{node.text})"
        case "binary" | "range" | "assignment":
            return f"({f' {node.text} '.join(parts)})"
        case "index":
            return f"{parts[0]}({', '.join(parts[1:])})"
        case "field":
            return f"{parts[0]}.{node.text or parts[1]}"
        case "matrix":
            return f"[{'; '.join(parts)}]"
        case "row":
            return ", ".join(parts)
        case "lambda":
            return f"@({', '.join(parts[:-1])}) {parts[-1]}"
        case "command":
            return "|".join(parts)
    return parts[0] if parts else node.text


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("x += 1", "(x += 1)"),
        ("x++", "(x++)"),
        ("a = b = -c ^ 2'", "(a = (b = (-((c ^ 2)'))))"),
        ("2 ^ -1 ^ 3", "((2 ^ (-1)) ^ 3)"),
        ("1:2:n + 1 == k", "((1 : 2 : (n + 1)) == k)"),
        ("[a' 'b' a ']']", "[(a'), 'b', a, ']']"),
        ("y = a ' * b.'", "(y = ((a') * (b.')))"),
        ("[a -b, a - b, f (1); f(a -b)\n 1 ...\n 2]", "[a, (-b), (a - b), f, 1; f((a - b)); 1, 2]"),
        ("X(end', :).T.(k)", "X((end'), :).T.k"),
        ("[~, i] = max(1./x)", "([~, i] = max((1 ./ x)))"),
        ("f = @(t) 'it''s 5%' # comment", "(f = @(t) 'it''s 5%')"),
        ("f(1,\n  2)", "f(1, 2)"),
        ("y = 1 + ... first\n  % second\n  2", "(y = (1 + 2))"),
        ("%{\n%{\nx = 1\n%}\nx = 2\n%}\nx = 3", "(x = 3)"),
        ("load -ascii 'a; b' ../c.txt % comment", "load|-ascii|'a; b'|../c.txt"),
        ("a - b", "(a - b)"),
        ("pi -1", "(pi - 1)"),
    ],
)
def test_expression_structure(source, expected):
    program = parse_octave(source)
    [statement] = program.statements
    assert (parenthesise(*statement.expressions), program.error_lines) == (expected, ())


def test_number_literals():
    tokens = tokenize("[1. .5 1e-3 1d2 0x1F 0b11 1_000 2i]", Language.OCTAVE)[1:-1]
    assert [parse_number(token.text) for token in tokens] == [1, 0.5, 1e-3, 100, 31, 3, 1000, 2]


def test_function_headers():
    program = parse_octave("% help\nfunction[a ...\n b]=f(x, ~, n = 2)\nfunction g, end")
    headers = [(f.name, f.outputs, f.parameters, f.line) for f in program.functions]
    assert headers == [("f", ("a", "b"), ("x", "~", "n"), 2), ("g", (), (), 4)]
    assert not program.is_script
    assert parse_octave("1;\nfunction f\nend").is_script


@pytest.mark.parametrize(
    ("source", "error_lines"),
    [
        ("x = (1 +;\ny = 2", (1,)),
        ("x = 1\ny = 2 3\nz = *", (2, 3)),
        ("x = 'open\ny = 2", (1,)),
        ("if x\n  y = 1\nendfor", (3,)),
        ("while x\n  y = 1", (2,)),
        ("x = " + "(" * 2000, (1,)),
    ],
    ids=lambda value: value[:12] if isinstance(value, str) else "",
)
def test_parsing_resumes_on_the_line_after_an_error(source, error_lines):
    program = parse_octave(source)
    assert program.error_lines == error_lines
    assert len(program.statements) == source.count("\n") + 1


def test_every_reference_file_parses():
    files = list(REFERENCE_DIRECTORY.rglob("*.m"))
    assert files
    assert [file.name for file in files if parse_octave_file(file).error_lines] == []


def test_bytes_that_are_not_utf8_round_trip_and_display(tmp_path):
    data = b"x = 'Jos\xe9 \xc3\xa9';"
    file = tmp_path / "f.m"
    file.write_bytes(data)
    assert encode_octave_source(read_octave_source(file)) == data
    assert build_octave_table(file)[1].code == "x = 'Jos\ufffd é';"


@SEEDED
@given(ARBITRARY_SOURCE, st.sampled_from(Language))
def test_tokens_are_ordered_disjoint_slices(text, language):
    tokens = tokenize(text, language)
    assert all(token.text and token.text == text[token.start : token.end] for token in tokens)
    assert all(first.end <= second.start for first, second in pairwise(tokens))
    assert all(parse_number(t.text) >= 0 for t in tokens if t.kind is TokenKind.NUMBER)
    assert all(chain.start < chain.end for chain in Outline(text, language).chains)


@SEEDED
@given(text=ARBITRARY_SOURCE)
def test_any_text_parses_into_nested_spans(tmp_path_factory, text):
    program = parse_octave(text)
    parsed_tokens = [token for statement in program.statements for token in statement.tokens]
    assert parsed_tokens == sorted(set(parsed_tokens), key=lambda token: token.start)
    assert {token.text for token in set(program.tokens) - set(parsed_tokens)} <= {"\n", ";", ","}
    for statement in program.statements:
        for node in (node for root in statement.expressions for node in root.walk()):
            bounds = [bound for child in node.children for bound in (child.start, child.end)]
            offsets = [statement.start, node.start, *bounds, node.end, statement.end]
            assert offsets == sorted(offsets)
    file = tmp_path_factory.getbasetemp() / "generated.m"
    file.write_text(text, "utf-8")
    assert list(build_octave_table(file)) == list(range(1, text.count("\n") + 2))


@settings(SEEDED, max_examples=8)
@given(sources=st.lists(EXPRESSIONS, min_size=25, max_size=25))
def test_precedence_agrees_with_octave(octave, tmp_path_factory, sources):
    file = tmp_path_factory.getbasetemp() / "precedence" / "is_same.m"
    file.parent.mkdir(exist_ok=True)
    file.write_text("function y = is_same(a, b)\n  y = isequaln(eval(a), eval(b));\nend\n")
    cases = [(s, parenthesise(*parse_octave(s).statements[0].expressions)) for s in sources]
    for case, reply in zip(cases, octave.run(file, cases), strict=True):
        # & and | reject NaN, however the expression is grouped.
        assert "NaN" in reply.error if reply.error else reply.outputs[0].item(), case
