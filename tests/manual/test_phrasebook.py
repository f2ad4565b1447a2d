"""Run every row of the idiom table in both languages, and hold docs/phrasebook.md to the table."""

import runpy
from pathlib import Path

import numpy as np
import pytest
import scipy.io

from mlclass._core.comparison.equivalences import align_signs
from mlclass._core.comparison.idioms import get_idiom, load_idiom_table
from mlclass._core.comparison.library_causes import find_library_cause
from mlclass._core.comparison.rendering import CAUSE_MESSAGES, render_comparison
from mlclass._core.comparison.templates import find_names
from mlclass._core.comparison.tolerance import Scale, Tolerance
from mlclass._core.comparison.values import compare_values

WRITER = runpy.run_path(str(Path(__file__).parents[1] / "tools" / "write_phrasebook.py"))
OCTAVE_SETUP, PYTHON_SETUP = WRITER["build_setup"]()
TABLE = load_idiom_table()
IDIOMS = list(TABLE.idioms.values())

pytestmark = pytest.mark.filterwarnings("ignore::PendingDeprecationWarning")


def split_result(code):
    statements, _, result = code.rpartition("\n")
    return statements, result


def evaluate_python(code):
    statements, result = split_result(code)
    names = {}
    exec(f"{PYTHON_SETUP}\n{statements}", names)
    with np.errstate(all="ignore"):
        return eval(result, names)


def compare_result(idiom, code, expected, rtol):
    actual = evaluate_python(code)
    if idiom.up_to_sign:
        [actual] = align_signs([actual], [expected], [0])
    return compare_values(actual, expected, Tolerance(rtol, scale=Scale.ARRAY))


@pytest.fixture(scope="module")
def data_directory(tmp_path_factory):
    data_directory = tmp_path_factory.mktemp("phrasebook")
    np.savetxt(data_directory / "data.txt", evaluate_python("A"), delimiter=",")
    scipy.io.savemat(
        data_directory / "data.mat", evaluate_python("dict(A=A, v=v)"), oned_as="column"
    )
    (data_directory / "phrase.m").write_text(
        "function value = phrase(statements, result)\n eval(statements); value = eval(result);\nend"
    )
    return data_directory


@pytest.fixture(scope="module")
def replies(octave, data_directory):
    cases = [split_result(f"{OCTAVE_SETUP}\n{idiom.octave}") for idiom in IDIOMS]
    return dict(zip(TABLE.idioms, octave.run(data_directory / "phrase.m", cases), strict=True))


def test_the_page_is_generated_from_the_table():
    assert WRITER["PAGE_PATH"].read_text(encoding="utf-8") == WRITER["render_page"]()


def test_codes_and_titles_are_distinct():
    row_count = sum(len(section.idioms) for section in TABLE.sections)
    assert len({idiom.title for idiom in IDIOMS}) == row_count >= 100
    assert TABLE.idioms.keys().isdisjoint(CAUSE_MESSAGES)


@pytest.mark.parametrize("idiom", IDIOMS, ids=lambda idiom: idiom.code)
def test_equivalent_agrees_and_mistakes_do_not(idiom, replies, data_directory, monkeypatch):
    monkeypatch.chdir(data_directory)
    assert replies[idiom.code].error is None
    [expected] = replies[idiom.code].outputs
    comparison = compare_result(idiom, idiom.numpy, expected, 1e-12)
    assert comparison, render_comparison(comparison)
    for mistake in idiom.mistakes:
        try:
            comparison = compare_result(idiom, mistake, expected, 1e-6)
        except IndexError, TypeError, ValueError:  # not NameError, which a typo would give
            assert not idiom.cause, "a row with a cause needs a wrong value to recognise"
        else:
            assert not comparison, mistake


@pytest.mark.parametrize(
    ("idiom", "mistake"),
    [(idiom, mistake) for idiom in IDIOMS if idiom.cause for mistake in idiom.mistakes],
    ids=lambda item: getattr(item, "code", item),
)
def test_mistake_gets_its_cause(idiom, mistake, replies):
    [expected] = replies[idiom.code].outputs
    names = [name for name in find_names(mistake) if name in TABLE.variables]
    inputs = {name: evaluate_python(name) for name in names}
    cause = find_library_cause(mistake, idiom.octave, inputs, evaluate_python(mistake), expected)
    assert get_idiom(cause.code).cause == idiom.cause
    assert compare_result(idiom, cause.values["equivalent"], expected, 1e-10)
