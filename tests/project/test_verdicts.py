"""The verdicts for one project, whose port has a function of each kind."""

import pytest

from mlclass.parity.project.rendering import render_details, serialise_result

pytestmark = pytest.mark.octave

PROJECT = r"""
== pyproject.toml
[tool.mlclass]
drivers = ["main.m"]
port = "port"
names = { rescale = "other.py:scale" }
functions.approximate = { rtol = 1e-3 }
functions.pick = { indices = ["k"] }
== main.m
x = [0.5; -1.25; 3; 2];
[~, k] = findPeak(x); valueAt(x, k); pick(x, k); countPositive(x); spread(x);
integrate(@(t, y) [y(2); -x(1) * y(1)], [1; 0], 3); applyTwice(@(v) flipud(v), x);
applyByName("findPeak", x); addNoise(x'); writeTotal("a.txt", x); writeMean("b.txt", x);
describe(struct("n", 2, "v", x)); usesMissing(x); twoFaults(x); rescale(x); approximate(1);
columns_only(x); broadcasts(x); raises(x); modifies(x); ambiguous(1); stub(1); broken(1); show(x);
showTotal(x);
nextId(); nextId(); basis([2 1; 1 3]); swapped(x, 2);
== findPeak.m
function [best, k] = findPeak(v), [best, k] = max(v); end
== valueAt.m
function y = valueAt(v, k), y = v(k); end
== pick.m
function y = pick(v, k), y = v(k + 0); end
== countPositive.m
function n = countPositive(v), n = sum(v > 0); end
== spread.m
function y = spread(v)
  s = std(v);
  y = 2 * s + v(1);
end
== integrate.m
function y = integrate(f, y, n)
  for k = 1:n, y = advance(f, y); end
end
function y = advance(f, y)
  slope = f(0, y);
  y = y + 0.1 * slope;
end
== applyTwice.m
function y = applyTwice(f, x), y = f(2 * f(x) + x); end
== applyByName.m
function y = applyByName(name, x), y = feval(name, x); end
== addNoise.m
function y = addNoise(x), y = x + randn(size(x)); end
== writeTotal.m
function writeTotal(name, x), dlmwrite(name, sum(x)); end
== writeMean.m
function writeMean(name, x)
  m = mean(x);
  dlmwrite(name, m);
end
== describe.m
function r = describe(s), r.total = sum(s.v(1:s.n)); r.label = "sum"; end
== missing.m
function y = missing(x), y = [0; x]; end
== usesMissing.m
function y = usesMissing(x), y = 2 * missing(x); end
== twoFaults.m
function y = twoFaults(x)
  s = spread(x);
  y = x / s;
end
== rescale.m
function y = rescale(x), y = 3 * x; end
== approximate.m
function y = approximate(x), y = x * pi; end
== columns_only.m
function y = columns_only(x), y = x' * x; end
== broadcasts.m
function y = broadcasts(x), y = sum(x - cumsum(x)); end
== raises.m
function y = raises(x), y = x; end
== modifies.m
function y = modifies(x), y = 2 * x; end
== ambiguous.m
function y = ambiguous(x), y = x; end
== stub.m
function y = stub(x), y = x; end
== broken.m
function y = broken(x), y = x; end
== show.m
function show(x), printf("mean %.3f\n", mean(x)); end
== showTotal.m
function showTotal(x), disp(sum(x)); end
== nextId.m
function y = nextId(), persistent n = 0; y = ++n; end
== basis.m
function [U, S] = basis(A), [U, S] = svd(A); end
== swapped.m
function y = swapped(x, power), y = x .^ power; end
== unused.m
function y = unused(x), y = x; end
== port/main.py
import numpy as np

rng = np.random.default_rng()

def find_peak(v): return [v.max(), v.argmax()]
def value_at(v, k): return v[k]
def pick(v, k): return v[k]
def count_positive(v): return np.sum(v > 0) - 1
def spread(v):
    s = np.std(v)
    return 2 * s + v[0]
def integrate(f, y, n):
    for _ in range(n):
        y = advance(f, y)
    return y
def advance(f, y):
    slope = f(0, -y)
    return y + 0.1 * slope
def apply_twice(f, x): return f(2 * f(x) + x)
def apply_by_name(name, x): return name(x)[0]
def add_noise(x): return x + rng.standard_normal(x.shape)
def write_total(name, x): np.savetxt(name, [x.sum()])
def write_mean(name, x):
    m = np.median(x)
    np.savetxt(name, [m])
def describe(s): return {"total": s["v"][: s["n"]].sum(), "label": "sum"}
def two_faults(x):
    s = spread(x)
    y = x * s
    return y
def approximate(x): return x * 3.1416
def columns_only(x): return x[:, 0] @ x[:, 0]
def broadcasts(x): return np.sum(x - np.cumsum(x)[:, None])
def raises(x):
    return x.absent
def modifies(x):
    x *= 2
    return x
def ambiguous(x): return x
def stub(x): raise NotImplementedError
def show(x): print(f"{x.mean():.1f}")
def show_total(x): print(x.sum() + 0.1)
def next_id(): return 1
def basis(A):
    U, s, _ = np.linalg.svd(A)
    return -U, s
def swapped(power, x): return x**power
== port/other.py
from missing import missing

def scale(x): return 3 * x
def uses_missing(x): return 2 * missing(x)
def Ambiguous(x): return +x
== port/broken.py
import not_installed

def broken(x): return x
"""


@pytest.fixture(scope="module")
def check(open_checker):
    checker = open_checker(PROJECT)
    functions = {function.name: function for function in checker.functions}
    return lambda name: checker.check_function(functions[name])


def get_lines(result):
    row = serialise_result(result)
    return row["at"]["line"], row["octave_at"]["line"]


@pytest.mark.parametrize(
    ("name", "verdict", "code", "notes"),
    [
        ("findPeak", "right", None, ["zero-based-output"]),
        ("valueAt", "right", None, ["needs-indices"]),
        ("pick", "right", None, []),
        ("applyTwice", "right", None, []),
        ("applyByName", "right", None, []),
        ("addNoise", "right", None, []),
        ("writeTotal", "right", None, []),
        ("describe", "right", None, []),
        ("rescale", "right", None, []),
        ("approximate", "right", None, []),
        ("swapped", "right", None, []),
        ("columns_only", "right", None, ["needs-vectors"]),
        ("show", "right", None, ["printed-only"]),
        ("basis", "right", None, ["factor-signs"]),
        ("countPositive", "wrong", "one-lower", []),
        ("spread", "wrong", "std-divisor-vector", []),
        ("broadcasts", "wrong", "constant-factor", ["would-agree"]),
        ("showTotal", "wrong", "printed-numbers", []),
        ("modifies", "wrong", "modified-argument", []),
        ("writeMean", "wrong", "file-line", []),
        ("integrate", "blocked", "blocked", []),
        ("usesMissing", "blocked", "blocked", []),
        ("raises", "error", "python-error", []),
        ("ambiguous", "error", "ambiguous-name", []),
        ("broken", "error", "import-error", []),
        ("nextId", "inconclusive", "keeps-state", []),
        ("missing", "not-attempted", None, []),
        ("stub", "not-attempted", None, []),
        ("unused", "not-covered", None, []),
    ],
)
def test_verdict(check, name, verdict, code, notes):
    result = check(name)
    row = serialise_result(result)
    assert (row["verdict"], row["code"], row["note_codes"]) == (verdict, code, notes)
    assert bool([*render_details(result)]) == bool(notes or verdict != "right")


def test_a_wrong_function_gets_both_lines(check):
    assert get_lines(check("spread")) == (10, 2)
    assert get_lines(check("advance")) == (17, 5)
    assert get_lines(check("writeMean")) == (24, 2)
    assert check("advance").octave_location.file.name == "integrate.m"
    assert check("raises").python_location.source_text == "return x.absent"


def test_a_cause_is_reported_once(check):
    text = "\n".join(render_details(check("spread")))
    assert text.count("m-1") == 1


def test_a_callee_is_named_and_does_not_hide_its_callers_fault(check):
    assert serialise_result(check("integrate"))["callees"] == ["advance"]
    assert serialise_result(check("usesMissing"))["callees"] == ["missing"]
    assert (check("twoFaults").verdict, get_lines(check("twoFaults"))) == ("wrong", (29, 3))
