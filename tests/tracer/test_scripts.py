"""`mlclass compare`: correct ports agree, and a mistake is located at its line."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from inline_snapshot import snapshot

from mlclass._core.tracer.script_pair import compare_scripts
from mlclass._course.script_comparison import build_request
from mlclass._paths import EXERCISES_ROOT
from mlclass.parity import assert_parity

pytestmark = [pytest.mark.octave, pytest.mark.usefixtures("guarded_octave")]
PAIRS = Path(__file__).with_name("pairs")


def copy_with_mutation(directory, tmp_path, file, original, mutated):
    """Return a copy of a pair's directory with one replacement, and the replacement's line."""
    copy = shutil.copytree(PAIRS / directory, tmp_path / directory)
    text = (copy / file).read_text()
    (copy / file).write_text(text.replace(original, mutated, 1))
    return copy, text[: text.index(original)].count("\n") + 1


def compare_pair(m_file, py_file):
    return compare_scripts(m_file, build_request(py_file, 60))


@pytest.mark.parametrize(
    ("m_file", "py_file", "min_variable_count"),
    [
        ("logistic/admit.m", "other_names.py", 5),
        ("curves/descent.m", "descent.py", 6),
        ("network/net.m", "net.py", 5),
        ("orbit/orbit.m", "orbit.py", 6),
    ],
)
def test_correct_port_agrees(m_file, py_file, min_variable_count):
    comparison = compare_pair(PAIRS / m_file, (PAIRS / m_file).with_name(py_file))
    assert (comparison.differences, comparison.unverified) == ((), ())
    assert comparison.compared_count >= min_variable_count


@pytest.mark.parametrize(
    ("script", "file", "original", "mutated", "code", "variable"),
    [
        # The first call, at zeros, hides this: only the optimiser's later points reveal it.
        (
            "logistic/admit",
            "costs.py",
            "np.sum(theta[1:]",
            "np.sum(theta[0:]",
            "scalar-mismatch",
            "penalty",
        ),
        ("logistic/admit", "admit.py", "[45, 85]", "[45, 84]", "scalar-mismatch", None),
        ("network/net", "net.py", "np.ones(m), a2", "np.zeros(m), a2", "sample-mismatch", None),
    ],
)
def test_mistake_is_located(tmp_path, script, file, original, mutated, code, variable):
    directory, name = script.split("/")
    copy, line = copy_with_mutation(directory, tmp_path, file, original, mutated)
    first = compare_pair(PAIRS / f"{script}.m", copy / f"{name}.py").first
    assert (first.python.file.name, first.python.line) == (file, line)
    assert code in [diagnostic.code for diagnostic in (first.evidence, *first.details)]
    assert variable in (None, first.variable)


def test_reference_drivers_agree():
    m_file = EXERCISES_ROOT / "reference_octave/ex2/ex2.m"
    comparison = compare_pair(m_file, EXERCISES_ROOT / "ex2/ex2.py")
    assert (comparison.differences, comparison.unverified) == ((), ())
    assert comparison.output_count >= 4


def test_command_reports_agreement_and_modifies_no_file(mlclass, tmp_path):
    copy, _ = copy_with_mutation(
        "logistic", tmp_path, "admit.py", "plt.show()", "open('marks.txt', 'w')"
    )
    before = {file: file.read_bytes() for file in copy.rglob("*") if file.is_file()}
    result = mlclass("compare", copy / "admit.m", copy / "admit.py", "--json")
    report = json.loads(result.stdout)
    assert (result.exit_code, report["agree"]) == (0, True)
    assert report["compared"] >= 10
    assert "shared-optimiser-results" in report["note_codes"]
    assert {file: file.read_bytes() for file in copy.rglob("*") if file.is_file()} == before


def test_late_iteration_is_located_in_notebook(mlclass, tmp_path):
    m_text = "s = 0;\nfor k = 1:5000\n  s = s + (k > 3000) + sqrt(k);\nend\n"
    (tmp_path / "my sum.m").write_text(m_text)
    loop = "%%time\nfor k in range(1, 5001):\n    s += (k >= 3000) + k**0.5"
    cells = [{"cell_type": "code", "source": text} for text in ("%matplotlib inline\ns = 0", loop)]
    (tmp_path / "sum.ipynb").write_text(json.dumps({"cells": cells}))
    result = mlclass("compare", "my sum.m", "sum.ipynb", "--json")
    report = json.loads(result.stdout)
    first = report["first"]
    assert (result.exit_code, report["agree"], first["variable"]) == (1, False, "s")
    assert (first["pass"], first["python"]["cell"], first["python"]["line"]) == (3000, 2, 3)
    assert (Path(first["octave"]["file"]).name, first["octave"]["line"]) == ("my sum.m", 3)


def write_pair(directory, m_text, py_text):
    (directory / "a.m").write_text(m_text)
    (directory / "a.py").write_text(py_text)
    return directory / "a.m", directory / "a.py"


def test_builtin_does_not_bypass_the_guard(mlclass, tmp_path):
    (protected := tmp_path / "protected.txt").write_text("original")
    result = mlclass("compare", *write_pair(tmp_path, f"builtin('unlink', '{protected}');", ""))
    assert result.exit_code == 2
    assert "may not change" in result.stderr
    assert protected.read_text() == "original"


def test_python_exception_is_a_mismatch(mlclass, tmp_path):
    result = mlclass("compare", *write_pair(tmp_path, "a = 1.5;\nb = a * 2;", "a = 1.5\nb = a * c"))
    assert result.exit_code == 1
    assert result.stdout == snapshot("""\
MISMATCH: a.py:2 raises an exception, and Octave does not.

  a.py:2
      b = a * c
  a.m:2
      b = a * 2;
  Python stops here, and Octave continues. NameError: name 'c' is not defined

Agreeing: 0 outputs and 1 variable.
""")


def test_mismatch_report(mlclass, tmp_path):
    m_text = "x = [1, 2, 4];\nsigma = std(x);"
    py_text = "import numpy as np\nx = np.array([1, 2, 4])\nsigma = x.std()"
    assert mlclass("compare", *write_pair(tmp_path, m_text, py_text)).stdout == snapshot("""\
MISMATCH: `sigma` differs between a.py:3 and a.m:2.

  a.py:3
      sigma = x.std()
      -> 1.2472191
  a.m:2
      sigma = std(x);
      -> 1.5275252
  `sigma` is 1.247219129 in Python, and 1.527525232 in Octave. Cause: Octave's std divides by m-1,
  which is ddof=1, and NumPy's default is m. With `np.std(x, ddof=1)`, Python gives Octave's
  value.

Agreeing: 0 outputs and 1 variable.
""")


def test_octave_error_exits_with_status_2(mlclass, tmp_path):
    result = mlclass("compare", *write_pair(tmp_path, "a = 1.5;\nb = a(2);", "a = 1.5"))
    assert result.exit_code == 2
    assert "a.m:2" in result.output


def test_inconclusive_report_exits_with_status_2(mlclass, tmp_path):
    m_text = "x = [1.5, 2.25];\nstats = [sum(x), max(x)];"
    result = mlclass("compare", *write_pair(tmp_path, m_text, "x = [1.5, 2.25]\nanswer = x[0] / 7"))
    assert result.exit_code == 2
    assert result.stdout == snapshot("""\
INCONCLUSIVE: a.py and a.m could not be shown to agree. Agreeing: 0 outputs and 1 variable.
  Not verified: a.py:2: `answer` has no counterpart, and Octave has unmatched outputs at a.m:2. If
  it is one of them, give both one name or pair them with --name; if not, output it in Octave too.
Only in Octave, so not compared: a.m:2: `stats`
""")


def spread(X):
    centred = X - X.mean(axis=0)
    variance = np.sum(centred**2, axis=0) / len(X)
    return np.sqrt(variance)


def test_assert_parity_names_the_two_lines(octave, tmp_path):
    body = "centred = X - mean(X);\nvariance = sumsq(centred) / (rows(X) - 1);\ns = sqrt(variance);"
    (tmp_path / "spread.m").write_text(f"function s = spread(X)\n{body}\nend\n")
    with pytest.raises(AssertionError) as failure:
        assert_parity(spread, tmp_path / "spread.m", [(np.eye(4, 3) * 1.7,)], octave=octave)
    assert f"test_scripts.py:{spread.__code__.co_firstlineno + 2}" in str(failure.value)
    assert "spread.m:3" in str(failure.value)


def test_parity_compares_user_driver_with_reference(mlclass, tmp_path):
    for name in ("featureNormalize", "gradientDescent", "gradientDescentMulti"):
        shutil.copy(EXERCISES_ROOT / f"reference_octave/ex1/{name}.m", tmp_path)
    shutil.copy(EXERCISES_ROOT / "common/data/synthetic_ex1data2.txt", tmp_path / "ex1data2.txt")
    (tmp_path / "ex1_multi.m").write_text(
        "clear; close all; clc\ndata = load('ex1data2.txt');\ny = data(:, 3);\n"
        "[X, mu, sigma] = featureNormalize(data(:, 1:2));\npause;\n"
        "theta = gradientDescentMulti([ones(rows(X), 1), X], y, zeros(3, 1), 0.01, 400);\n"
        "price = [1, 1650, 3] * theta;\n"
    )
    result = mlclass("parity", "ex1", "--reference", tmp_path, "--json")
    [script] = json.loads(result.stdout)["scripts"]
    assert (result.exit_code, script["verdict"], script["at"]["line"]) == (1, "wrong", 7)
