from collections import namedtuple
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pytest
from inline_snapshot import snapshot
from scipy import sparse
from scipy.io import savemat

from mlclass._core.comparison.structure import Subscript
from mlclass.parity import Handle, assert_parity, genpath
from mlclass.parity.drift import drift, perturb_value

pytestmark = pytest.mark.octave
GENERATOR = np.random.default_rng(1)


@pytest.fixture
def write_function(tmp_path):
    def write(body, signature="y = f(x)"):
        (tmp_path / "f.m").write_text(f"function {signature}\n  {body}\nend\n")
        return tmp_path / "f.m"

    return write


@pytest.fixture
def tracing():
    """Let `assert_parity` trace a failing case, which runs it several more times."""


@pytest.fixture(autouse=True)
def no_tracing(request, monkeypatch):
    if "tracing" not in request.fixturenames:
        monkeypatch.setattr("mlclass.parity.assertion._trace_case", lambda *_: None)


def catch_error(*arguments, **options):
    with pytest.raises(AssertionError) as caught:
        assert_parity(*arguments, **options)
    return caught.value


def get_failure(*arguments, **options):
    return catch_error(*arguments, **options).failure


def get_diagnostics(*arguments, **options):
    """Return the values of the reported case's diagnostics, by code."""
    diagnostics = get_failure(*arguments, **options).smallest.diagnostics
    return {diagnostic.code: diagnostic.values for diagnostic in diagnostics}


def get_mismatches(*arguments, **options):
    """Return the values of the reported case's mismatches, by output name."""
    failure = get_failure(*arguments, **options)
    outputs = failure.smallest.mismatches
    return {failure.output_names[o.index]: o.mismatch.diagnostic.values for o in outputs}


def get_cause_codes(*arguments, **options):
    return [cause.code for cause in get_failure(*arguments, **options).causes if cause]


def count_ill_conditioned(failure):
    return sum(result.is_ill_conditioned for result in failure.failed)


def generate_normal_cases(*shape, count=20):
    rng = np.random.default_rng(0)
    return [(rng.normal(size=shape),) for _ in range(count)]


def test_every_kind_of_value(write_function):
    values = [1, "é", True, 1j, [], np.ones((2, 3, 4)), [np.nan, np.inf], (1, ("a",)), {"k": {}}]
    assert_parity(lambda x: x, write_function("y = x;"), ((value,) for value in values))


def test_handle_argument(write_function):
    assert_parity(
        lambda f, x: x**2, write_function("y = f(x);", "y = f(f, x)"), [(Handle("@(t) t^2"), 3)]
    )
    file = write_function("y = f(x);", "y = f(f, x)")
    assert_parity(lambda f, x: f(x), file, [(Handle("@(t) t^2", lambda t: t**2), 3)])
    assert (
        get_diagnostics(lambda f, x: f(x), file, [(Handle("@(t) t^2"), 3)])["python-error"]["type"]
        == "TypeError"
    )


def test_every_declared_output_is_compared(write_function):
    file = write_function("[low, at] = min(x);", "[low, at] = f(x)")
    assert_parity(lambda x: (x.min(), x.argmin() + 1), file, generate_normal_cases(4))
    assert list(
        get_mismatches(lambda x: (x.min(), x.argmin()), file, generate_normal_cases(4))
    ) == ["at"]
    assert get_diagnostics(np.min, file, generate_normal_cases(4)) == {
        "output-count": {"actual": 1, "expected": 2}
    }
    assert_parity(np.min, file, generate_normal_cases(4), nout=1)


def test_varargout(write_function):
    file = write_function("varargout = {x, 2, 3};", "varargout = f(x)")
    assert_parity(lambda x: (x, 2), file, [(1,)])
    assert list(get_mismatches(lambda x: (x, 2, 4), file, [(1,)])) == ["output3"]


def test_failure_shows_the_smallest_case(tracing, write_function):
    cases = [
        (np.arange(30.0).reshape(10, 3) ** 2,),
        ([[1.0, 2], [2, 5], [4, 6]],),
        (np.ones((2, 2)),),
    ]

    def spread(X):
        return np.std(X, axis=0)

    message = str(catch_error(spread, write_function("sigma = std(X);", "sigma = f(X)"), cases))
    assert message.partition("\nFirst divergence")[0] == snapshot("""\
spread and f.m differ on 2 of 3 cases. The smallest is case 2:
    X = [[1.0, 2], [2, 5], [4, 6]]
sigma: 2 of 2 entries differ. The worst is sigma[1] (Octave: sigma(2)): \
Python 1.699673171197595, Octave 2.0816659994661326, difference 0.38, limit 2.1e-12.
Cause: Octave's std divides by m-1, which is ddof=1, and NumPy's default is m. \
With `np.std(X, axis=0, ddof=1)`, Python gives Octave's value.\
""")


def test_an_error_on_either_side_or_both_fails(write_function):
    assert (
        get_diagnostics(lambda x: 1 / x, write_function("y = 1 / x;"), [(0,)])["python-error"][
            "type"
        ]
        == "ZeroDivisionError"
    )
    diagnostics = get_diagnostics(lambda x: 1 / x, write_function("error('no');"), [(0,)])
    assert list(diagnostics) == ["python-error", "octave-error", "both-rejected"]
    assert diagnostics["octave-error"]["error"].startswith("no (")


@pytest.mark.parametrize(
    ("options", "pattern"),
    [({"cases": iter([])}, "no cases"), ({"nout": -1}, "nout"), ({"rtol": np.nan}, "rtol")],
)
def test_vacuous_options_are_rejected(write_function, options, pattern):
    with pytest.raises(ValueError, match=pattern):
        assert_parity(abs, write_function("y = x;"), **{"cases": [(1,)], **options})


def test_modified_argument_fails_and_caller_keeps_its_copy(write_function):
    def double(x):
        x *= 2
        return x

    x = np.array([1.5, 2.5])
    result = get_failure(double, write_function("y = 2 * x;"), [(x,), (x,)]).smallest
    assert (result.call.modified_indices, result.mismatches) == ((0,), ())
    assert x.tolist() == [1.5, 2.5]


def test_reused_buffers(write_function):
    buffer, out = np.zeros(1), np.zeros(1)

    def cases():
        for buffer[0] in (-1, 1):
            yield (buffer,)

    assert len(get_failure(abs, write_function("y = x;"), cases()).failed) == 1
    assert_parity(lambda x: {"a": np.negative(x, out=out)}, write_function("y.a = -x;"), cases())


def test_tolerances(write_function):
    file, cases = write_function("y = x;"), generate_normal_cases(3)
    assert_parity(lambda x: x * (1 + 1e-13), file, cases)
    assert len(get_failure(lambda x: x * (1 + 1e-11), file, cases).failed) == 20
    assert_parity(lambda x: x * (1 + 1e-11), file, cases, rtol=1e-10)
    assert_parity(lambda x: x + 1e-7, file, cases, atol=1e-6)
    assert len(get_failure(lambda x: np.nextafter(x, 9), file, cases, rtol=0).failed) == 20
    assert get_cause_codes(np.float32, file, cases) == ["single-precision"]
    assert_parity(lambda x: x / 3, write_function("y = single(x) / 3;"), cases)


@pytest.mark.parametrize(
    ("body", "python", "x"),
    [
        ("y = x;", lambda x: x * [1, 2], [1e20, 0.5]),
        ("y = x;", lambda x: x * [1, 2], [1e15, 1.0]),
        ("y = x;", lambda x: x * [1, 0], [0.5, 1e-20]),
        ("y = [x(1); 0];", lambda x: [x[0], 1e-6], [1e20, 0.5]),
        ("y = exp(-x);", lambda x: np.exp(-x) * [1, 2], [1, 60]),
        ("y = [1e20; sum(x == 1)];", lambda x: [1e20, 1], [1, 1]),
        ("y = x(2);", lambda x: 2 * x[1], [1e20, 1e-20]),
    ],
)
def test_a_wrong_small_entry_cannot_hide_beside_a_huge_one(write_function, body, python, x):
    assert (
        count_ill_conditioned(
            get_failure(python, write_function(body), [(np.array(x),)], allow_ill_conditioned=True)
        )
        == 0
    )


@pytest.mark.parametrize(
    ("body", "python", "cases"),
    [
        ("y = x(1) + x(2) - x(3);", lambda x: x[0] + (x[1] - x[2]), [([0.1, 0.2, 0.3],)]),
        ("y = sum(x - mean(x));", lambda x: (x - x.mean()).sum(), generate_normal_cases(100)),
        (
            "y = x - mean(x);",
            lambda x: x - x.mean(),
            [(x + 1e6,) for (x,) in generate_normal_cases(500)],
        ),
        ("y = x * inv(x);", lambda x: np.linalg.solve(x, x), generate_normal_cases(3, 3)),
        ("y = sum(x - mean(x));", lambda x: 0, [(np.arange(30) ** 2,)]),
        ("y = sqrt(x)^2 - [0; x];", lambda x: [x, 0], [(2,)]),
        ("y = ifft(fft(x));", lambda x: x, [(np.arange(11),), (np.arange(7) * 30,)]),
    ],
)
def test_cancellation_error_passes(write_function, body, python, cases):
    file = write_function(body)
    assert_parity(python, file, cases)
    assert get_mismatches(python, file, cases, rtol=0)  # so the results are not identical


def test_ill_conditioning_is_reported_unless_allowed(write_function):
    file = write_function("x = A \\ b;", "x = f(A, b)")
    hilbert = 1 / (np.arange(10)[:, None] + np.arange(10) + 1)
    vandermonde = np.vander(np.linspace(20.1, 30.1, 8))
    cases = [(hilbert, np.ones(10)), (vandermonde, np.cos(np.arange(8)))]

    def solve(A, b):
        Q, R = np.linalg.qr(A)
        return np.linalg.solve(R, Q.T @ b)

    error = catch_error(solve, file, cases[:1])
    assert count_ill_conditioned(error.failure) == 1
    assert "allow_ill_conditioned=True" in str(error)
    assert count_ill_conditioned(get_failure(solve, file, cases)) == 2  # despite the huge entries
    assert_parity(solve, file, cases, allow_ill_conditioned=True)
    failure = get_failure(lambda A, b: 2 * solve(A, b), file, cases, allow_ill_conditioned=True)
    assert (len(failure.failed), count_ill_conditioned(failure)) == (2, 0)


def test_randomness_is_not_taken_for_ill_conditioning(write_function):
    assert "nondeterministic" in get_diagnostics(
        abs, write_function("y = x + rand();"), generate_normal_cases(1), allow_ill_conditioned=True
    )


def test_drift_measures_conditioning(octave, write_function):
    file = write_function("a = x; b = x - 0.1; c = ones(n);", "[a, b, c] = f(x, n)")
    (identity_drift, difference_drift, size_drift), failed = drift(
        octave, file, [(0.1 + 1e-10, 2.0), (0.5,)], nout=3
    )
    assert identity_drift == pytest.approx(np.spacing(0.1) / 0.1, rel=1e-5, abs=0)
    assert difference_drift == pytest.approx(np.spacing(0.1) / 1e-10, rel=1e-5)
    assert (size_drift, failed) == (0, ())


def test_perturbation_moves_only_real_numbers_by_one_ulp():
    X = generate_normal_cases(5, 5)[0][0]
    X = X + X.T
    labels = np.array([1.0, 2.0])
    moved, kept, nested = perturb_value((X, labels, {"a": [0.0, 0.5, np.inf], "s": "text"}), 1)
    assert ((moved == np.nextafter(X, 99)) | (moved == np.nextafter(X, -99))).all()
    assert (moved > X).any()
    assert (moved < X).any()
    assert (moved == moved.T).all()
    assert (moved != perturb_value(X, 2)).any()
    assert kept.tolist() == [1, 2]
    assert (nested["a"] != [0.0, 0.5, np.inf]).tolist() == [False, True, False]
    assert nested["s"] == "text"


def test_narrow_integers_saturate(write_function):
    file, cases = (
        write_function("c = a + b;", "c = f(a, b)"),
        [(np.uint8([200, 1]), np.uint8([100, 1]))],
    )
    assert_parity(lambda a, b: np.minimum(a + b.astype(int), 255), file, cases)
    assert {"actual": 300, "expected": 255}.items() <= get_mismatches(
        lambda a, b: a + b.astype(int), file, cases
    )["c"].items()
    assert {"actual": 44, "expected": 255}.items() <= get_mismatches(np.add, file, cases)[
        "c"
    ].items()


@pytest.mark.parametrize(
    ("body", "right", "wrong"),
    [
        ("y = int64(10)^13;", 10**13, 10**13 + 1),
        ("y = 10^13;", 10**13, 10**13 + 1),
        ("y = int64(10)^13;", 1e13, 1e13 + 1),
        ("y = int64(2)^60 + 1;", 2**60 + 1, 2.0**60),
        ("y = intmax('uint64');", 2**64 - 1, 2**64 - 2),
    ],
)
def test_integers_compare_exactly(write_function, body, right, wrong):
    assert_parity(lambda x: right, write_function(body), [(0.5,)])
    assert get_mismatches(lambda x: wrong, write_function(body), [(0.5,)])["y"]["difference"] == 1


@pytest.mark.parametrize(
    ("value", "change"),
    [
        ([3, 1], list.sort),
        ({"a": 1}, lambda x: x.setdefault("b", 2)),
        ({"a": 1}, lambda x: x.setdefault("b", set())),
        ((np.ones(2),), lambda x: x[0].fill(0)),
        (np.ones(2), lambda x: x.resize((1, 2), refcheck=False)),
        (pd.DataFrame({"a": [1.0]}), lambda x: x.insert(0, "ones", 1.0)),
        (sparse.eye_array(2).tocsr(), lambda x: x.data.fill(3)),
    ],
)
def test_argument_modification_is_detected(write_function, value, change):
    assert_parity(lambda x: 1, write_function("y = 1;"), [(value,)])
    assert get_failure(
        lambda x: [change(x), 1][1], write_function("y = 1;"), [(value,)]
    ).smallest.call.modified_indices == (0,)


def test_all_nan_outputs_fail(write_function):
    file, unknown = write_function("a = x; b.c = [x; x];", "[a, b] = f(x)"), [(np.nan,), ([],)]

    def port(x):
        return x, {"c": np.r_[x, x]}

    assert "nothing was compared" in str(catch_error(port, file, unknown))
    assert_parity(port, file, [*unknown, (1,)])


def test_signs(write_function):
    file = write_function("[U, S, V] = svd(X, 0); s = diag(S);", "[U, s, V] = f(X)")

    def svd(left, right, middle=1):
        def port(X):
            U, s, Vt = np.linalg.svd(X, full_matrices=False)
            return U * left, s * middle, Vt.T * right

        return port

    cases, flip = generate_normal_cases(5, 3, count=5), [1, -1, 1]
    assert get_cause_codes(svd(flip, flip), file, cases) == ["column-sign"] * 2
    sign_options = {"up_to_sign": ["U", "V"]}
    assert_parity(svd(flip, flip), file, cases, **sign_options)
    assert get_mismatches(svd(flip, 1), file, cases, **sign_options)["V"]["mismatch_count"] == 3
    assert get_mismatches(svd(1, 1, -1), file, cases, **sign_options)["s"]["mismatch_count"] == 3
    with pytest.raises(ValueError, match="names from the outputs"):
        assert_parity(svd(1, 1), file, cases, up_to_sign=True)
    assert_parity(
        lambda x: 1j * x,
        write_function("y = complex(x');"),
        generate_normal_cases(3),
        up_to_sign="y",
    )


def test_custom_predicate(write_function):
    file, cases = write_function("y = sort(x);"), generate_normal_cases(4)
    assert_parity(np.flip, file, cases, agree=lambda actual, expected: np.sort(actual) == expected)
    assert "predicate-false" in get_diagnostics(
        abs, file, cases, agree=lambda a, b: np.sort(a) == b
    )
    with pytest.raises(TypeError, match="returned None"):
        assert_parity(abs, file, cases, agree=lambda actual, expected: None)


def test_a_cause_explains_every_failing_case(write_function):
    file = write_function("y = x;")
    assert not get_cause_codes(lambda x: x + 0.5, file, [(1,)])
    assert not get_cause_codes(lambda x: 1.5, write_function("y = 1;"), generate_normal_cases(3))
    file = write_function("y = x;")
    assert not get_cause_codes(lambda x: x * x, file, [(2,), (5,)])
    assert not get_cause_codes(lambda x: 2 * x / (x != 5), file, [(3,), (5,)])
    assert get_cause_codes(lambda x: x + 1, file, [(1,), (5,)]) == ["one-higher"]
    assert get_cause_codes(lambda x: 2 * x, file, [(1,), (5,)]) == ["constant-factor"]
    failure = get_failure(lambda x: (x, 2), file, [(7,)])
    assert [item.code for item in failure.smallest.diagnostics] == ["output-count"]
    assert not failure.causes
    assert get_cause_codes(
        np.var,
        write_function("y = sumsq(x - mean(x)) / (numel(x) - 1);"),
        [([1, 2],), ([1, 2, 3],)],
    ) == ["variance-divisor"]


def test_matrices_unrolled_along_rows(write_function):
    file, rng = write_function("y = [A(:); B(:)];", "y = f(A, B)"), np.random.default_rng(0)
    cases = [(rng.random((h, n)), rng.random((2, h + 1))) for h, n in [(2, 2), (5, 4), (1, 3)]]
    assert get_cause_codes(lambda A, B: np.r_[A.ravel(), B.ravel()], file, cases) == ["row-major"]


def test_large_sparse_matrices_stay_sparse(write_function):
    file, n = write_function("y = x * speye(200000);"), 200_000
    assert_parity(lambda x: x * sparse.eye_array(n), file, [(0.5,), (0,)])
    assert get_mismatches(lambda x: np.eye(2), file, [(1,)])["y"]["actual"] == (2, 2)
    n = 20_000
    corner = sparse.coo_array(([1e-3], ([2], [n - 1])), (n, n))
    mismatches = get_mismatches(
        lambda x: x * sparse.eye_array(n) + corner, write_function("y = eye(20000);"), [(1,)]
    )
    assert mismatches["y"]["entry"] == Subscript("[2, 19999]", "(3, 20000)")


def test_struct_arrays_and_dataclasses(write_function):
    @dataclass
    class Point:
        x: float

    file = write_function("y.x = sum([p.x]) - p(end).x;", "y = f(p)")
    cases = [([Point(0.1), Point(0.2), Point(1e3)],)]  # it cancels, so it is perturbed too
    for result in (Point, namedtuple("Named", "x")):
        assert_parity(lambda p, result=result: result(p[0].x + p[1].x), file, cases)
    assert get_failure(lambda p: Point(1), file, cases).smallest.mismatches[
        0
    ].mismatch.subscript == Subscript("['x']", ".x")
    assert_parity(lambda p: p, write_function("y = x;"), cases)


def test_cases_that_both_sides_reject(write_function):
    file = write_function("if x < 0, error('negative'); end; y = 1 / x;")

    def port(x):
        if x < -1:
            raise ValueError("negative")
        return 1 / x

    assert "both-rejected" in get_diagnostics(port, file, [(-2,)])
    assert_parity(port, file, [(1,)], rejects=[(-2,)])
    message = str(catch_error(port, file, [(1,)], rejects=[(-1,)]))
    assert message == snapshot("""\
port and f.m differ on 1 of 2 cases. The smallest is rejected case 1:
    x = -1
Python accepted it.\
""")
    assert list(get_diagnostics(port, file, [(1,)], rejects=[(0,)])) == ["octave-accepted"]


@pytest.mark.parametrize("end", ["end", ""])
def test_a_subfunction(tmp_path, end):
    (file := tmp_path / "main.m").write_text(
        f"%{{\nfunction helper\n%}}\nfunction main()\n{end}\n"
        f"function [a, b] = helper(x)\n  a = twice(x); b = x(2);\n{end}\n"
        f"function y = twice(x)\n  y = 2 * x;\n{end}\n"
    )
    assert_parity(lambda x: (2 * x, x[1]), file, generate_normal_cases(3), function="helper")
    assert (
        f"({file}:7)"
        in get_diagnostics(lambda x: (2 * x, 0), file, [(1,)], function="helper")["octave-error"][
            "error"
        ]
    )
    with pytest.raises(ValueError, match="it defines main, helper, twice"):
        assert_parity(abs, file, [(1,)], function="absent")


def test_directory_tree(write_function, tmp_path):
    for name in ("tools/deep/inner.m", "tools/private/hidden.m", "tools/.git/hidden.m"):
        (file := tmp_path / name).parent.mkdir(parents=True)
        file.write_text(f"function y = {file.stem}(x)\n  y = -x;\nend\n")
    assert genpath(tmp_path) == [tmp_path, tmp_path / "tools", tmp_path / "tools/deep"]
    assert_parity(
        np.negative,
        write_function("y = inner(x);"),
        generate_normal_cases(2),
        path=genpath(tmp_path),
    )


@pytest.mark.parametrize(
    ("function", "body", "argument", "code"),
    [
        (np.round, "y = round(x);", [0.5, 1.2, 2.5], "round-half"),
        (lambda x: np.percentile(x, 30), "y = prctile(x, 30);", [1.0, 4, 9], "percentile-method"),
        (np.linalg.cholesky, "y = chol(x);", [[5.0, 2], [2, 3]], "chol-triangle"),
    ],
)
def test_library_difference_is_named(tracing, write_function, function, body, argument, code):
    error = catch_error(function, write_function(body), [(np.array(argument),)])
    assert [cause.code for cause in error.failure.causes] == [code]
    assert "allow_ill_conditioned" not in str(error)  # the cause replaces that advice


def test_random_samples_are_shared(write_function):
    file = write_function("y = x + randn(size(x)) * rand();")

    def add_noise(x):
        return x + np.random.standard_normal(x.shape) * GENERATOR.random()

    assert_parity(add_noise, file, generate_normal_cases(3))
    assert get_mismatches(lambda x: -add_noise(x), file, generate_normal_cases(3, count=1))
    assert type(GENERATOR) is np.random.Generator


def test_a_vector_can_be_sent_as_a_row(write_function):
    file, cases = write_function("y = [0, x];"), generate_normal_cases(3, count=2)
    assert "octave-error" in get_diagnostics(lambda x: np.r_[0, x], file, cases)
    assert_parity(lambda x: np.r_[0, x], file, cases, rows="x")
    with pytest.raises(ValueError, match=r"rows takes names from the signature \['x'\]"):
        assert_parity(abs, file, cases, rows="y")


def test_outputs_in_a_list_and_declared_indices(write_function):
    file = write_function("[low, at] = min(x(order));", "[low, at] = f(x, order)")
    cases = [(x, [2, 0, 1]) for (x,) in generate_normal_cases(3, count=4)]

    def find_minimum(x, order):
        return [x[order].min(), x[order].argmin()]

    assert_parity(find_minimum, file, cases, indices=["order", "at"])
    assert list(get_mismatches(find_minimum, file, cases, indices="order")) == ["at"]


@pytest.mark.parametrize("is_absolute", [False, True])
def test_written_files_are_compared(write_function, tmp_path, monkeypatch, is_absolute):
    monkeypatch.chdir(tmp_path)
    body = "k = fopen(name, 'a'); fprintf(k, 'x, %g\\n', x); fclose(k);"
    file, log = write_function(body, "f(name, x)"), tmp_path / "log.txt"
    log.write_text("header\n")
    cases = [(str(log) if is_absolute else log.name, x) for x in (1 / 3, 0.5)]

    def build_writer(template):
        def write_value(name, x):
            with open(name, "a") as stream:
                print(template % x, file=stream)

        return write_value

    assert_parity(build_writer("x, %.9e"), file, cases)
    assert_parity(build_writer("x, %g"), file, cases, nout=0)
    for template in "x, %.2f", "x; %g":
        assert get_diagnostics(build_writer(template), file, cases)["file-line"]["line"] == 2
    assert "file-missing" in get_diagnostics(lambda name, x: None, file, cases)
    assert log.read_text() == "header\n"


def test_mat_files_are_compared_by_value(write_function):
    file, cases = write_function("save('-v7', 'a.mat', 'x'); y = 1;"), [(np.arange(3.0),)]
    assert_parity(lambda x: savemat("a.mat", {"x": x}) or 1, file, cases, compare_files=True)
    assert "file-contents" in get_diagnostics(
        lambda x: savemat("a.mat", {"x": -x}) or 1, file, cases, compare_files=True
    )


def test_no_outputs_and_no_files_fail(write_function):
    assert "nothing was compared" in str(catch_error(abs, write_function("", "f(x)"), [(1,)]))


def test_a_wrong_range_is_named(tracing, write_function):
    file = write_function("y = 0;\n  for k = 1:x\n    y += k^2;\n  end")

    def sum_squares(x):
        y = 0
        for k in range(1, x):
            y += k**2
        return y

    difference = get_failure(sum_squares, file, [(5,), (40,)]).difference
    assert "range(1, x)" in difference.python.source_text
    assert difference.octave.line == 3
