"""Property-based tests of the parser of Octave's text format."""

import contextlib
import re

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays

from mlclass.common.io import limits
from mlclass.common.io.octave_text import parse_octave_text

TYPE_PREFIXES = {"float64": "", "float32": "float ", "bool": "bool "}
DTYPES = st.sampled_from(["float64", "float32", "bool", "int8", "uint16", "int64", "uint64"])
NAMES = st.sampled_from(["X", "y", "theta", "name", "type"])
VALUES = st.recursive(
    arrays(DTYPES, array_shapes(min_dims=2, max_dims=3, min_side=0, max_side=3))
    | st.text(st.characters(exclude_categories=["Cs"]), max_size=8)  # as UTF-8 can encode
    | st.just("\n# name: y\n# type: scalar\n1\n"),
    lambda values: st.lists(values, max_size=3) | st.dictionaries(NAMES, values, max_size=3),
    max_leaves=4,
)
COMPACT_VALUES = [
    "double_range\n# base, limit, increment\n1 7 2",
    "diagonal matrix\n# rows: 2\n# columns: 3\n4\n5",
    "permutation matrix\n# size: 2\n# orient: c\n2\n1",
    "sparse matrix\n# nnz: 2\n# rows: 2\n# columns: 2\n1 2 3\n2 1 4",
    "lazy_index\n# name: index_value\n# type: scalar\n3",
    "function handle\n@(x) x * s\n# length: 1\n# name: s\n# type: scalar\n2",
    "struct\n# ndims: 2\n 1 1\n# length: 1\n# name: J\n# type: cell\n# rows: 1\n# columns: 1\n"
    "# name: <cell-element>\n# type: int8 scalar\n1",
]
CORRUPT_TOKENS = [
    *["", "\n", "#", "x", "é", "0", "-1", "1.5", "1e999", "NaN", "9" * 12, "9" * 30],
    *["cell", "struct", "string", "int7", "scalar", "\n# name: z\n", "\n# ndims: 2\n"],
]


def serialise_variable(name, value):
    """Return `value` as Octave saves it. A list is a 1xN cell array, and a dict is a struct."""
    if isinstance(value, str):
        body = f"string\n# elements: 1\n# length: {len(value.encode())}\n{value}"
    elif isinstance(value, list):
        body = f"cell\n# rows: 1\n# columns: {len(value)}\n"
        body += "".join(serialise_variable("<cell-element>", item) for item in value)
    elif isinstance(value, dict):
        body = f"scalar struct\n# ndims: 2\n 1 1\n# length: {len(value)}\n"
        body += "".join(serialise_variable(*field) for field in value.items())
    else:
        prefix = TYPE_PREFIXES.get(value.dtype.name, f"{value.dtype} ")
        numbers = [+number for number in value.ravel("F").tolist()]
        body = f"{prefix}matrix\n# ndims: {value.ndim}\n {' '.join(map(str, value.shape))}\n"
        body += "\n".join(map(str, numbers)).replace("nan", "NaN").replace("inf", "Inf")
    return f"# name: {name}\n# type: {body}\n\n\n"


def assert_same_value(actual, expected):
    if isinstance(expected, dict):
        assert list(actual) == list(expected)
        assert_same_value(list(actual.values()), list(expected.values()))
    elif isinstance(expected, list):
        items = actual if isinstance(actual, list) else actual[0]
        for actual_item, expected_item in zip(items, expected, strict=True):
            assert_same_value(actual_item, expected_item)
    elif isinstance(expected, str):
        assert actual == expected
    else:
        np.testing.assert_array_equal(actual, expected, strict=True)


def assert_parses_or_raises_value_error(text):
    with pytest.MonkeyPatch.context() as patch, contextlib.suppress(ValueError):
        patch.setattr(limits, "MAX_ELEMENTS", 10_000)
        assert isinstance(parse_octave_text(text), dict)


@given(st.dictionaries(NAMES, VALUES, min_size=1, max_size=3))
def test_variables_round_trip(variables):
    text = "".join(serialise_variable(*variable) for variable in variables.items())
    assert_same_value(parse_octave_text(text), variables)


@pytest.mark.filterwarnings("error")
@settings(max_examples=100)
@given(VALUES, st.data())
def test_corrupt_file_raises_only_value_error(value, data):
    tokens = re.split(r"(\s)", serialise_variable("X", value))
    for _ in range(data.draw(st.integers(1, 3))):
        start = data.draw(st.integers(0, len(tokens)))
        length = data.draw(st.sampled_from([0, 1, 5, len(tokens)]))
        tokens[start : start + length] = [data.draw(st.sampled_from(CORRUPT_TOKENS))]
    assert_parses_or_raises_value_error("".join(tokens))


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("body", COMPACT_VALUES, ids=lambda body: body.split("\n")[0])
def test_every_single_token_corruption_raises_only_value_error(body):
    text = f"# name: X\n# type: {body}\n"
    assert list(parse_octave_text(text)) == ["X"]
    for match in re.finditer(r"\S+", text):
        for token in CORRUPT_TOKENS:
            assert_parses_or_raises_value_error(text[: match.start()] + token + text[match.end() :])


@pytest.mark.parametrize(
    "body",
    [
        "string\n# elements: 1\n# length: 40\ntruncated",
        "cell\n# rows: -1\n# columns: 1",
        "sparse matrix\n# nnz: 1\n# rows: 2\n# columns: 2\n1.5 1 3",
        "uint8 scalar\n300",
        "uint8 scalar\n-1",
        "int64 scalar\n99999999999999999999",
    ],
)
def test_invalid_value_is_rejected(body):
    with pytest.raises(ValueError, match="variable X"):
        parse_octave_text(f"# name: X\n# type: {body}\n")
