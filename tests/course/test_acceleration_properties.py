"""Each acceleration decorator against its bare body, over scales, offsets, ties and dtypes.

The thresholds are lowered, so that small inputs take the accelerated path.
"""

import inspect
from dataclasses import dataclass
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.special import expit

from mlclass import ex1, ex2, ex3, ex4, ex5, ex6, ex7, ex8
from mlclass._benchmark.timing import measure_peak_bytes
from mlclass._course.ex6 import GRID_VALUES, sample_waves
from mlclass._course.samples import ProblemSize
from mlclass.common import add_ones
from mlclass.common.acceleration import batched_smo, prefix_fits
from mlclass.common.acceleration.kernels import GaussianFormula
from mlclass.ex8.extensions import DensityUnderflowWarning

THRESHOLDS = {
    "blocks.MIN_BLOCK_ROWS": 4,
    "blocks.MAX_BLOCK_ROWS": 8,
    "acceleration.blocks.MIN_BLOCK_ROWS": 4,
    "acceleration.batched_fmincg.MIN_ENTRIES": 0,
    "acceleration.implicit_ones.MIN_ENTRIES": 0,
    "acceleration.logistic_terms.MIN_ROWS": 0,
    "acceleration.nearest_centroid.MIN_DISTANCES": 0,
    "acceleration.qr_reduction.MAX_UNREDUCED_ENTRIES": 40,
    "acceleration.qr_reduction.MIN_SEGMENT_ROWS": 0,
    "acceleration.rated_entries.MIN_ENTRIES": 0,
    "acceleration.rated_entries.MAX_DENSITY": 1,
    "acceleration.symmetric.MAX_GENERAL_FEATURES": 0,
}
M, N = 41, 3
EPSILON = np.finfo(float).eps


@pytest.fixture(autouse=True, scope="module")
def lower_thresholds():
    with pytest.MonkeyPatch.context() as patch:
        for name, value in THRESHOLDS.items():
            patch.setattr(f"mlclass.common.{name}", value)
        yield


@dataclass(frozen=True)
class Sample:
    """The parameters of a random (M, N) matrix, whose entries are scale * (offset + noise)."""

    seed: int
    scale: float
    offset: float
    pattern: str
    dtype: str
    order: str

    @property
    def magnitude(self):
        return self.scale * (1 + self.offset)

    def generate(self):
        """Return the matrix, and a generator for the other arguments."""
        rng = np.random.default_rng(self.seed)
        Z = rng.normal(size=(M, N)).clip(-4, 4)
        if self.pattern == "ties":
            Z = np.rint(Z)
        elif self.pattern == "duplicate rows":
            Z = Z[np.arange(M) % 7]
        elif self.pattern == "duplicate column":
            Z[:, 1] = Z[:, 0]
        elif self.pattern == "constant column":
            Z[:, 1] = 0.1
        return np.asarray(self.scale * (Z + self.offset), self.dtype, self.order), rng


@st.composite
def samples(draw):
    dtype = draw(st.sampled_from(["float64"] * 4 + ["float32", "int64"]))
    low, high = {"float64": (-150, 149), "float32": (-30, 30), "int64": (1, 9)}[dtype]
    exponent = draw(st.sampled_from([low, high, max(low, 0)]) | st.integers(low, high))
    offset = draw(st.sampled_from([0, 0, 30, 1e6]))
    scale = min(10.0**exponent, 1e149 / (1 + offset))
    patterns = ["normal", "ties", "duplicate rows", "duplicate column", "constant column"]
    pattern, order = draw(st.sampled_from(patterns)), draw(st.sampled_from("CF"))
    return Sample(draw(st.integers(0, 999)), scale, offset, pattern, dtype, order)


def call_bare(function, *args, **options):
    """Return the result of `function` without its decorators, on `args` converted to float64."""
    args = [arg.astype(float) if isinstance(arg, np.ndarray) else arg for arg in args]
    with np.errstate(all="ignore"):
        return inspect.unwrap(function)(*args, **options)


def assert_matches_bare(function, *args, rtol=1e-12, **options):
    """Assert that each output equals the bare body's, to `rtol` of its largest entry."""
    results = function(*args, **options), call_bare(function, *args, **options)
    outputs = [result if isinstance(result, tuple) else (result,) for result in results]
    for actual, expected in zip(*outputs, strict=True):
        assert np.isfinite(expected).all()
        np.testing.assert_allclose(actual, expected, 0, rtol * np.abs(expected).max())


@given(samples(), st.sampled_from([0, 3]))
def test_evaluate_in_blocks(sample, lambda_):
    X, rng = sample.generate()
    theta, y = rng.normal(size=N) / sample.magnitude, rng.integers(0, 2, M)
    assert_matches_bare(ex1.computeCost, X, y, theta)
    assert_matches_bare(ex5.linearRegCostFunction, X, y, theta, lambda_)
    assert_matches_bare(ex2.costFunction, theta, X, y)
    assert_matches_bare(ex2.costFunctionReg, theta, X, y, lambda_)
    nn_params = rng.normal(size=2 * (N + 1) + 2 * 3)
    nn_params[2 : 2 * (N + 1)] /= sample.magnitude
    assert_matches_bare(ex4.nnCostFunction, nn_params, N, 2, 2, X, y + 1, lambda_)


@given(st.integers(1, 40), st.sampled_from([-700, -40, -1, 0, 37, 79, 710, 1e300]), st.booleans())
def test_fuse_logistic_terms_keeps_the_digits_of_tiny_and_huge_costs(m, margin, label):
    u = margin + np.random.default_rng(m).normal(size=m)
    X, y = (-u if label else u)[:, None], np.full(m, label)
    J, grad = ex2.costFunction([1], X, y)
    np.testing.assert_allclose(J, np.logaddexp(0, u).mean(), 8 * EPSILON)
    terms = u * expit(u)
    np.testing.assert_allclose(grad, terms.mean(), 0, 8 * EPSILON * np.abs(terms).max())


@given(samples())
def test_evaluate_rows_in_blocks(sample):
    X, rng = sample.generate()
    Theta1 = rng.normal(size=(4, N + 1)) / [1, *[sample.magnitude] * N]
    Theta1[3] = 0
    Theta2 = rng.normal(size=(3, 5))
    for theta in Theta1[[0, 3], 1:]:  # the second puts every example on the boundary
        assert_matches_bare(ex2.predict, theta, X, rtol=0)
    assert_matches_bare(ex3.predictOneVsAll, Theta1[[3, 0, 1, 3]], X, rtol=0)
    assert_matches_bare(ex3.predict, Theta1, Theta2, X, rtol=0)
    assert_matches_bare(ex3.predict_network, [Theta1, Theta2], X, rtol=0)


@given(samples())
def test_reduce_by_qr(sample):
    X, rng = sample.generate()
    y, alpha = sample.magnitude * rng.normal(size=M), 0.01 / sample.magnitude**2
    assert_matches_bare(ex1.gradientDescent, X, y, rng.normal(size=N), alpha, 20)
    assert_matches_bare(ex1.learning_rate_sweep, X, y, alphas=[alpha, alpha / 9], num_iters=9)


@given(samples(), st.sampled_from([0, 3]))
def test_least_squares_fit_equals_lstsq_on_standardised_columns(sample, relative_lambda):
    X, rng = sample.generate()
    y, lambda_ = rng.normal(size=M), relative_lambda * sample.scale**2
    Z = add_ones((X - X[0].astype(float)) / sample.scale)
    penalty = np.sqrt(relative_lambda) * np.eye(N + 1)[1:]
    theta = np.linalg.lstsq(np.vstack([Z, penalty]), np.append(y, np.zeros(N)), 1e-12)[0]
    X = add_ones(X)
    for actual in ex1.normalEqn(X, y, lambda_=lambda_), ex5.trainLinearReg(X, y, lambda_):
        np.testing.assert_allclose(X @ actual, Z @ theta, 0, 1e-12 * (1 + sample.offset))


@given(samples())
def test_curves_reduced_by_qr(sample):
    X, rng = sample.generate()
    X, y = add_ones(X), rng.normal(size=M)
    sets, lambda_ = (X[:22], y[:22], X[22:], y[22:]), sample.scale**2
    rtol = 1e-12 * (1 + sample.offset)
    assert_matches_bare(ex5.learningCurve, *sets, lambda_, rtol=rtol)
    assert_matches_bare(ex5.validationCurve, *sets, lambda_vec=[0, lambda_], rtol=rtol)


@given(samples())
def test_batch_classifiers(sample):
    X, rng = sample.generate()
    y = rng.integers(1, 4, M)
    actual, expected = (
        train(X, y, 3, 1, max_iter=3)
        for train in (ex3.oneVsAll, lambda *args, **kw: call_bare(ex3.oneVsAll, *args, **kw))
    )
    X = add_ones(X)
    np.testing.assert_allclose(X @ actual.T, X @ expected.T, 1e-9, 1e-9 * (1 + sample.offset))


@given(samples(), st.integers(1, 9))
def test_k_means_decorators(sample, K):
    X, rng = sample.generate()
    assert_matches_bare(ex7.computeCentroids, X, rng.integers(1, max(K, 2), M), K, rtol=1e-14)
    shift = -np.frexp(sample.scale)[1]  # exact, and keeps the bare body's squares in range
    scaled = np.ldexp(X.astype(float), shift)
    expected = call_bare(ex7.findClosestCentroids, scaled, scaled[:K])
    np.testing.assert_array_equal(ex7.findClosestCentroids(X, X[:K]), expected)
    assert_matches_bare(ex7.runkMeans, X, X[:K], 3, rtol=1e-14)


@pytest.mark.parametrize("scale", [1e-300, 1e-170, 1e-22, 1e18, 6e18, 1e19, 2e19, 1e38, 1e149])
def test_nearest_centroid_is_independent_of_scale(scale):
    X = np.random.default_rng(0).normal(size=(500, 3))
    expected = call_bare(ex7.findClosestCentroids, X, X[:7])
    np.testing.assert_array_equal(ex7.findClosestCentroids(scale * X, scale * X[:7]), expected)


def test_k_means_stops_at_its_fixed_point():
    X = np.random.default_rng(0).normal(size=(M, N))
    expected = call_bare(ex7.runkMeans, X, X[:3], 30)
    np.testing.assert_equal(ex7.runkMeans(X, X[:3], 10**12), expected)


def test_k_means_with_a_users_step_equals_the_bare_body():
    X = np.random.default_rng(0).normal(size=(M, N))
    idx = np.arange(M) % 3 + np.array([0, 1, 257, 1.5])[np.arange(M) % 4]
    centroids, _ = ex7.runkMeans(X, X[:3], 1, findClosestCentroids=lambda X, centroids: idx)
    np.testing.assert_allclose(centroids, call_bare(ex7.computeCentroids, X, idx, 3))

    def negate_examples(X, idx, K):
        X *= -1
        return X[-K:].copy()

    _, actual = ex7.runkMeans(X.copy(), X[:3], 2, computeCentroids=negate_examples)
    np.testing.assert_array_equal(actual, call_bare(ex7.findClosestCentroids, -X, -X[-3:]))


@given(samples())
def test_use_symmetric_svd(sample):
    X, _ = sample.generate()
    (U, S), (bare_U, bare_S) = ex7.pca(X), call_bare(ex7.pca, X)
    atol = 1e-14 * bare_S.max()
    np.testing.assert_allclose(S, bare_S, 0, atol)
    np.testing.assert_allclose(U @ S @ U.T, bare_U @ bare_S @ bare_U.T, 0, atol)
    np.testing.assert_allclose(U.T @ U, np.eye(N), 0, 1e-14)


@given(samples())
def test_use_column_major(sample):
    X, _ = sample.generate()
    (mu, sigma2), (bare_mu, bare_sigma2) = (
        ex8.estimateGaussian(X),
        call_bare(ex8.estimateGaussian, X),
    )
    np.testing.assert_allclose(mu, bare_mu, 0, 1e-14 * sample.magnitude)
    is_constant = np.ptp(X, axis=0) == 0
    np.testing.assert_allclose(sigma2, np.where(is_constant, 0, bare_sigma2), 1e-12)


def test_outlier_in_the_first_row_costs_the_mean_no_digits():
    x = np.random.default_rng(0).normal(size=5000)
    x[0] = 1e12 / 3
    expected = float(sum(map(Fraction, x)) / len(x))
    assert ex8.estimateGaussian(x[:, None])[0] == pytest.approx(expected, rel=8 * EPSILON)


@given(samples(), st.sampled_from([0, 0.1, 1]))
def test_restrict_to_rated_entries(sample, density):
    Y, rng = sample.generate()
    R = np.asarray(rng.random((M, N)) < density, sample.dtype, sample.order)
    params = np.sqrt(sample.magnitude) * rng.normal(size=2 * (M + N))
    assert_matches_bare(ex8.cofiCostFunc, params, Y, R, N, M, 2, sample.magnitude)


@given(
    exponents=st.lists(st.sampled_from([-150, -20, 0, 20, 150]), min_size=2, max_size=2),
    correlation=st.sampled_from([0, 1e-18, 1e-9, 0.4]),
    seed=st.integers(0, 9),
)
def test_density_is_independent_of_units(exponents, correlation, seed):
    rng = np.random.default_rng(seed)
    units = 10.0 ** rng.permutation([*exponents, *np.negative(exponents)])  # their product is 1
    Z, Sigma2 = rng.normal(size=(M, 4)), np.full((4, 4), correlation, float)
    Sigma2[2:, 2:] = 0.5
    np.fill_diagonal(Sigma2, 1)
    for covariance, scaled in (Sigma2, Sigma2 * np.outer(units, units)), (np.ones(4), units**2):
        expected = call_bare(ex8.multivariateGaussian, Z, np.zeros(4), covariance)
        actual = ex8.multivariateGaussian(Z * units, np.zeros(4), scaled)
        np.testing.assert_allclose(actual, expected, rtol=1e-11)


@pytest.mark.filterwarnings("error")
def test_density_is_exact_when_only_its_factors_are_out_of_range():
    variances = np.full(200, 1e-6)  # the normalising factor is 1e520, and the exponential 1e-532
    expected = np.prod(np.exp(-(3.5**2) / 2) / np.sqrt(2 * np.pi * variances))
    for Sigma2 in variances, np.diag(variances):
        actual = ex8.multivariateGaussian(3.5 * np.sqrt(variances), np.zeros(200), Sigma2)
        assert actual == pytest.approx(expected, rel=1e-11, abs=0)


def test_density_out_of_range_is_reported():
    with pytest.raises(ValueError, match=r"exceeds float64's maximum.* 1 of the 2 rows .* X\[1\]"):
        ex8.multivariateGaussian([[1] * 200, [0] * 200], np.zeros(200), np.full(200, 1e-6))
    for Sigma2 in [1e-20, 1e20], np.diag([1e-20, 1e20]):
        with pytest.warns(DensityUnderflowWarning, match=r"2 of the 3 rows .* X\[1\]") as caught:
            p = ex8.multivariateGaussian([[0, 0], [1, 0], [1e300, 0]], [0, 0], Sigma2)
        assert p.tolist() == [pytest.approx(1 / (2 * np.pi)), 0, 0]
        assert [warning.filename for warning in caught] == [__file__]


@given(samples(), st.sampled_from([32, 33, 100, 1100]), st.sampled_from([1e-4, 0.05]))
def test_batch_descent_steps(sample, num_iters, rate):
    X, rng = sample.generate()
    X, y = X[:12], sample.magnitude * rng.normal(size=12)  # too few rows for the QR factor
    alpha = rate / np.abs(X.astype(float)).max() ** 2
    assert_matches_bare(ex1.gradientDescent, X, y, rng.normal(size=N), alpha, num_iters)


@pytest.mark.filterwarnings("ignore:gradient descent is diverging")
@pytest.mark.parametrize("alpha", [0, 2.5, 1e9])
def test_descent_that_does_not_fall_is_the_bare_body(alpha):
    args = add_ones(np.arange(4.0)), np.arange(4.0), np.ones(2), alpha, 64
    np.testing.assert_equal(ex1.gradientDescent(*args), call_bare(ex1.gradientDescent, *args))


def test_descent_from_a_distant_start_keeps_its_digits():
    X = add_ones(np.random.default_rng(0).normal(size=(12, 2)))
    assert_matches_bare(ex1.gradientDescent, X, X[:, 1] ** 2, np.full(3, 1e12), 0.5, 900)


@given(samples(), st.sampled_from([0, 1e-3, 1, 1e4]), st.sampled_from([1, 1e6]), st.booleans())
def test_batch_prefix_fits_keeps_the_digits_of_every_error(sample, lambda_, outlier, has_ones):
    X, rng = sample.generate()
    X, y = add_ones(X) if has_ones else X.astype(float), rng.normal(size=M) + sample.offset
    y[25] *= outlier
    args = X[:30], y[:30], X[30:], y[30:], lambda_ * sample.scale**2
    curves = ex5.learningCurve(*args), call_bare(ex5.learningCurve, *args)
    np.testing.assert_allclose(*curves, 1e-11 * (1 + sample.offset), 1e-20 * (1 + sample.offset**2))


@pytest.mark.parametrize("lambda_", [0, 1])
def test_prefix_fits_cover_a_well_conditioned_curve_in_blocks(monkeypatch, lambda_):
    monkeypatch.setattr(prefix_fits, "BLOCK_ENTRIES", 25 * 70)
    rows = add_ones(np.random.default_rng(0).normal(size=(300, 4)))
    actual = prefix_fits.compute_curves(rows[:200], rows[200:], lambda_)
    sets = rows[:200, :-1], rows[:200, -1], rows[200:, :-1], rows[200:, -1]
    expected = np.array(call_bare(ex5.learningCurve, *sets, lambda_))
    np.testing.assert_allclose(actual[:, 16:], expected[:, 16:], 1e-13)


@given(samples())
def test_batch_penalties(sample):
    X, rng = sample.generate()
    X, y = add_ones(X), rng.normal(size=M)
    sets, lambda_vec = (X[:9], y[:9], X[9:], y[9:]), sample.scale**2 * np.array([0, 1e-9, 1, 9])
    rtol = 1e-12 * (1 + sample.offset)
    assert_matches_bare(ex5.validationCurve, *sets, lambda_vec=lambda_vec, rtol=rtol)


@settings(max_examples=12)
@given(
    seed=st.integers(0, 999),
    scale=st.sampled_from([1e-150, 0.3, 1, 30, 1e100]),
    offset=st.sampled_from([0, 1e6]),
    is_rounded=st.booleans(),
)
def test_batch_grid_search(seed, scale, offset, is_rounded):
    X, y, Xval, yval = sample_waves(np.random.default_rng(seed), ProblemSize(m=17, m_val=40))
    X, Xval = (scale * (offset + A.round(1 if is_rounded else 15)) for A in (X, Xval))
    assert ex6.dataset3Params(X, y, Xval, yval) == call_bare(ex6.dataset3Params, X, y, Xval, yval)


def test_batch_searches_the_grid_of_the_body(monkeypatch):
    grids = []
    monkeypatch.setattr(
        batched_smo, "count_grid_errors", lambda *args: grids.append(args[4]) or np.arange(64) != 10
    )
    assert ex6.dataset3Params([[0]], [0], [[0]], [0]) == (0.03, 0.1)
    assert grids == [GRID_VALUES]


def test_every_problem_of_a_batch_reaches_its_optimum(monkeypatch):
    monkeypatch.setattr(batched_smo, "MAX_STEPS_PER_ROW", 100)
    X, Y, *_ = sample_waves(np.random.default_rng(0), ProblemSize(m=40))
    kernels = np.array([GaussianFormula(sigma)(X, X) for sigma in (0.03, 0.3, 10)])
    y, C, kernel_indices = 2 * Y - 1, np.repeat([[0.01], [1], [30]], 3, axis=0), np.arange(9) % 3
    low, high = np.minimum(C * y, 0), np.maximum(C * y, 0)
    states = batched_smo.solve_batch(kernels, kernel_indices, y, low, high)
    for state, K in zip(states, kernels[kernel_indices], strict=True):
        np.testing.assert_allclose(state.g, y - K @ state.beta, atol=1e-11)
        assert np.array_equal(state.beta, state.beta.clip(state.low, state.high))
        assert abs(state.beta.sum()) < 1e-11
        assert state.compute_gap() <= batched_smo.TOLERANCE


def test_grid_search_finishes_the_problems_that_the_batch_leaves(monkeypatch):
    monkeypatch.setattr(batched_smo, "MAX_STEPS_PER_ROW", 0.1)
    args = sample_waves(np.random.default_rng(0), ProblemSize(m=12, m_val=40))
    assert ex6.dataset3Params(*args) == call_bare(ex6.dataset3Params, *args)


@pytest.mark.parametrize("is_tied", [False, True])
def test_nearest_centroid_memory_is_bounded_with_duplicates_and_ties(is_tied):
    X = np.random.default_rng(0).normal(size=(50_000, 8))
    centroids = X[[0, 0, 1, 1] * 4]
    if is_tied:  # every row is equally far from both
        X[:, 0], centroids = 0, np.outer([1, -1] * 8, np.eye(8)[0])
    assert measure_peak_bytes(lambda: ex7.findClosestCentroids(X, centroids)) < 2 * X.nbytes
    assert_matches_bare(ex7.findClosestCentroids, X[:500], centroids, rtol=0)
