from mlclass._core.mutations.mutation_testing import generate_mutants
from mlclass._core.source.lexer import Language


def apply_mutants(text, suffix):
    edits = generate_mutants(text, Language(suffix))
    return [(edit.get_first_line(text), edit.apply(text)) for edit in edits]


def test_python_gets_one_mutant_for_each_token_in_a_computation():
    text = '"""1 + 1"""\nprint(2 * 2)\nb = a.T - 1  # 3 / 4\n'
    lines = [(line, source.split("\n")[2]) for line, source in apply_mutants(text, ".py")]
    assert lines == [
        (3, "b = a - 1  # 3 / 4"),
        (3, "b = a.T + 1  # 3 / 4"),
        (3, "b = a.T - 2  # 3 / 4"),
    ]


def test_python_that_would_not_parse_is_no_mutant():
    assert apply_mutants("f(*a)", ".py") == []


def test_octave_distinguishes_a_transpose_from_a_string_and_skips_comments():
    text = "%{\n1 + 1\n%}\nb = f(a', '5% - 1') ... 2 * 2\n  + 1./c; # 3\n"
    assert [source.removeprefix("%{\n1 + 1\n%}\n") for _, source in apply_mutants(text, ".m")] == [
        "b = f(a, '5% - 1') ... 2 * 2\n  + 1./c; # 3\n",
        "b = f(a', '5% - 1') ... 2 * 2\n  - 1./c; # 3\n",
        "b = f(a', '5% - 1') ... 2 * 2\n  + 2./c; # 3\n",
        "b = f(a', '5% - 1') ... 2 * 2\n  + 1.*c; # 3\n",
    ]
