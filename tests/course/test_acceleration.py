"""The accelerated paths for large inputs give the same results as the bare bodies."""

import inspect
import multiprocessing
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from operator import add

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from threadpoolctl import threadpool_info, threadpool_limits

from mlclass import ex1, ex2, ex3, ex4, ex5
from mlclass._benchmark.timing import measure_peak_bytes
from mlclass._core.comparison.tolerance import EXACT, Scale, Tolerance
from mlclass._core.comparison.values import compare_values
from mlclass._course import samples
from mlclass._course.function_parity import run_cases
from mlclass._course.registry import SPECS_BY_KEY
from mlclass._course.samples import ProblemSize
from mlclass._course.spec import ParityCase, get_reference_path
from mlclass.common import add_ones, fmincg
from mlclass.common.blocks import reduce_blocks
from mlclass.common.optimise.least_squares import reduce_rows

TALL = ProblemSize(m=70_001, n=9, steps=30)
BLOCKED = [
    *("ex1/computeCost", "ex1/gradientDescent", "ex1/gradientDescent(lambda_)", "ex1/normalEqn"),
    *("ex1/featureNormalize", "ex2/costFunctionReg", "ex2/predict", "ex3/predictOneVsAll"),
    *("ex3/predict", "ex4/nnCostFunction(deep)", "ex5/linearRegCostFunction"),
]
DECORATED = dict.fromkeys([key for key in BLOCKED if "lambda_" not in key], TALL) | {
    "ex1/learning_rate_sweep": TALL,
    "ex2/costFunction": TALL,
    "ex3/predict_network": TALL,
    "ex3/oneVsAll(max_iter)": ProblemSize(m=3001, n=3),
    "ex5/learningCurve": ProblemSize(m=250, n=3, m_val=90),
    "ex5/validationCurve": replace(TALL, m_val=900),
}


def generate_arguments(key, shape=TALL):
    return SPECS_BY_KEY[key].sample(np.random.default_rng(0), shape)


def get_blas_thread_counts():
    return [each["num_threads"] for each in threadpool_info()]


@pytest.mark.parametrize("key", BLOCKED)
def test_many_blocks_agree_with_octave(octave, key):
    spec = SPECS_BY_KEY[key]
    [result] = run_cases(
        octave,
        spec,
        [ParityCase(generate_arguments(key), "")],
        spec.m_file,
        get_reference_path(spec.exercise),
    )
    assert not result.failure


@pytest.mark.parametrize("m", [1, 512, 513, 32_769, 600_001])
def test_blocks_cover_each_row_once_and_in_order(m):
    rows = np.arange(m)
    parts = reduce_blocks(lambda block: [rows[block]], add, m, width=300)
    assert np.array_equal(np.concatenate(parts), rows)
    assert len(parts) > 1 or m < 2000


def remove_decorators(spec):
    return replace(spec, port=inspect.unwrap(spec.function))


@pytest.mark.parametrize("key", DECORATED)
def test_decorated_function_matches_its_bare_body(key):
    spec, args = SPECS_BY_KEY[key], generate_arguments(key, DECORATED[key])
    for actual, expected in zip(spec.call(*args), remove_decorators(spec).call(*args), strict=True):
        assert compare_values(
            actual, expected, Tolerance(1e-9 if "oneVsAll" in key else 1e-12, scale=Scale.ARRAY)
        )


@pytest.mark.parametrize("options", [{"sizes": (3, 120)}, {"solver": "fmincg"}])
def test_a_long_learning_curve_keeps_its_options(options):
    args = generate_arguments("ex5/learningCurve", ProblemSize(m=120, n=1, m_val=30))
    expected = inspect.unwrap(ex5.learningCurve)(*args, **options)
    assert compare_values(
        ex5.learningCurve(*args, **options), expected, Tolerance(1e-12, scale=Scale.ARRAY)
    )


@pytest.mark.parametrize("m", [1025, 1300, 2100, 5000])
def test_every_row_gets_its_label_however_many_blocks_there_are(m):
    rng = np.random.default_rng(0)
    args = rng.normal(size=(10, 401)), rng.normal(size=(m, 400))
    assert np.array_equal(ex3.predictOneVsAll(*args), inspect.unwrap(ex3.predictOneVsAll)(*args))


def test_threads_give_identical_results_and_blas_limits_are_restored():
    args = generate_arguments("ex2/costFunctionReg")
    with threadpool_limits(1):
        J, grad = ex2.costFunctionReg(*args)
        assert set(get_blas_thread_counts()) == {1}
    with threadpool_limits(2):
        before = get_blas_thread_counts()
        with ThreadPoolExecutor(3) as pool:
            results = list(pool.map(lambda _: ex2.costFunctionReg(*args), range(9)))
        assert compare_values(ex2.costFunctionReg(*args), (J, grad), EXACT)
        # A user's own threads leave the BLAS as it is, and it adds up in another order.
        assert all(
            compare_values(each, (J, grad), Tolerance(1e-14, scale=Scale.ARRAY)) for each in results
        )
        with pytest.raises(ValueError, match="NaN"):
            ex2.predict(args[0], args[1] * np.nan)
        ex2.train_logistic(*args[1:])
        assert get_blas_thread_counts()[: len(before)] == before


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
@pytest.mark.skipif("fork" not in multiprocessing.get_all_start_methods(), reason="needs fork")
def test_thread_pool_works_after_fork():
    args = generate_arguments("ex1/computeCost")
    J = ex1.computeCost(*args)
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert pool.apply_async(ex1.computeCost, args).get(60) == J


@pytest.mark.parametrize("order", "CF")
@pytest.mark.filterwarnings("ignore:fminunc may not have converged")
def test_extra_memory_is_under_half_of_a_large_X(order):
    rng = np.random.default_rng(0)
    X = np.asarray(rng.normal(size=(300_000, 20)), order=order)
    y, theta = rng.integers(0, 2, len(X)) * 1.0, np.zeros(20)
    labels, nn_params = y + 1, np.zeros(25 * 21 + 10 * 26)
    calls = {
        "gradientDescent": lambda: ex1.gradientDescent(X, y, theta, 0.1, 30),
        "normalEqn": lambda: ex1.normalEqn(X, y),
        "train_logistic": lambda: ex2.train_logistic(X, y, 1, max_iter=1),
        "oneVsAll": lambda: ex3.oneVsAll(X, labels, 4, 1, max_iter=1),
        "nnCostFunction": lambda: ex4.nnCostFunction(nn_params, 20, 25, 10, X, labels, 1),
        "train_network": lambda: ex4.train_network(X, labels, 25, 2, 1, max_iter=0),
        "validationCurve": lambda: ex5.validationCurve(X, y, X, y),
    }
    with threadpool_limits(2):
        calls["train_logistic"]()  # imports SciPy, which is slow while memory is traced
        # The peak is the whole process's, so a call that is over the limit runs once more.
        for name, call in calls.items():
            assert any(measure_peak_bytes(call) <= X.nbytes / 2 for _ in range(2)), name


@pytest.mark.parametrize(
    "shape", [ProblemSize(m=40, n=3), ProblemSize(m=300, n=60), ProblemSize(m=2500, n=230)]
)
def test_batched_fmincg_matches_fmincg(shape):
    X, y, K, lambda_ = samples.sample_one_vs_all(np.random.default_rng(1), shape)
    for c, theta in enumerate(ex3.oneVsAll(X, y, K, lambda_, max_iter=6, progress=max), 1):
        start = np.zeros(shape.n + 1)
        expected, _, _ = fmincg(ex3.lrCostFunction, start, 6, add_ones(X), y == c, lambda_)
        np.testing.assert_allclose(theta, expected, rtol=0, atol=1e-9)


@given(st.integers(1, 80), st.integers(1, 6), st.sampled_from([0, 1e-3, 5]), st.booleans())
def test_learning_curve_matches_lstsq_on_each_prefix(m, n, lambda_, repeated):
    shape = ProblemSize(m=m, n=n, edge="a repeated column" if repeated else "")
    X, y, Xval, yval = samples.sample_train_and_validation(np.random.default_rng(m), shape)
    penalty_rows = np.sqrt(lambda_) * np.eye(n + 1)[1:]
    for i, actual in enumerate(zip(*ex5.learningCurve(X, y, Xval, yval, lambda_), strict=True), 1):
        theta = np.linalg.lstsq(
            np.vstack([X[:i], penalty_rows]), np.append(y[:i], np.zeros(n)), 1e-12
        )[0]
        errors = ex1.computeCost(X[:i], y[:i], theta), ex1.computeCost(Xval, yval, theta)
        np.testing.assert_allclose(actual, errors, rtol=1e-8, atol=1e-20)


@given(st.lists(st.integers(-9, 9), min_size=4, max_size=4), st.sampled_from([0, 1e-5]))
def test_the_units_of_a_feature_do_not_change_the_fit(exponents, closeness):
    X, y = samples.sample_regression(np.random.default_rng(0), ProblemSize(m=30, n=3))
    if closeness:
        X[:, 3] = X[:, 2] + closeness * X[:, 3]
    units = 10.0 ** np.array(exponents)
    np.testing.assert_allclose(ex1.normalEqn(X * units, y) * units, np.linalg.lstsq(X, y)[0], 1e-7)


@pytest.mark.parametrize("defect", ["nothing", "exact fit", "repeated column", "offset", "zeros"])
def test_reduced_rows_preserve_errors_near_the_minimum(defect):
    X, y = samples.sample_regression(np.random.default_rng(0), TALL)
    X[:, 2] = {"repeated column": X[:, 1], "offset": X[:, 2] + 1e6, "zeros": 0}.get(defect, X[:, 2])
    y = X @ np.arange(10) + 1e-4 * y**2 if defect == "exact fit" else y
    best = ex1.normalEqn(X, y)
    np.testing.assert_allclose(X @ best, X @ np.linalg.lstsq(X, y, 1e-14)[0], atol=1e-7)
    R, z = reduce_rows(X, y)
    assert len(R) <= 11
    for theta in best, best + 1:
        assert np.sum((R @ theta - z) ** 2) == pytest.approx(
            np.sum((X @ theta - y) ** 2), rel=1e-10
        )


def test_rank_deficiency_without_a_small_pivot_gets_the_minimum_norm_theta():
    a, b, y = np.random.default_rng(0).normal(size=(3, 20))
    X = np.column_stack([a, a + 1e-7 * b, b])
    np.testing.assert_allclose(ex1.normalEqn(X, y), np.linalg.lstsq(X, y, 1e-12)[0], rtol=1e-6)
