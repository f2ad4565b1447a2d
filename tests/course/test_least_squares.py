"""The accuracy of every least-squares solver, measured in exact rational arithmetic."""

from fractions import Fraction

import numpy as np
import pytest

from mlclass import ex1, ex5
from mlclass.common import add_ones

EPSILON = np.finfo(float).eps
to_fractions = np.vectorize(Fraction, otypes=[object])


def append_penalty_rows(X, y, lambda_):
    n = X.shape[1]
    return np.vstack([X, np.sqrt(lambda_) * np.eye(n)[1:]]), np.append(y, np.zeros(n - 1))


def compute_exact_fit(X, y):
    """Gauss-Jordan on the normal equation, with no rounding at all."""
    A = to_fractions(X).T @ to_fractions(np.column_stack([X, y]))
    for j in range(len(A)):
        pivot = A[j] / A[j, j]
        A -= np.outer(A[:, j], pivot)
        A[j] = pivot
    return A[:, -1]


def compute_distance(X, theta, best):
    """How far theta's predictions are from the best ones."""
    difference = to_fractions(X) @ (to_fractions(theta) - best)
    return float(difference @ difference) ** 0.5


def solve_scaled_lstsq(X, y):
    scale = np.linalg.norm(X, axis=0)
    return np.linalg.lstsq(X / scale, y)[0] / scale


def generate_problem(seed, m, n):
    """Any offsets and units, with columns and errors as nearly dependent as chance has it."""
    rng = np.random.default_rng(seed)

    def sample_magnitude(low, high, size=None):
        return 10 ** (rng.uniform(low, high, size) * (rng.random(size) < 0.5))

    Z = rng.normal(size=(m, n))
    Z[:, -1] = Z[:, 0] * (n > 1) * rng.integers(2) + sample_magnitude(-5, 0) * Z[:, -1]
    y = (
        Z @ rng.normal(size=n)
        + sample_magnitude(-12, 0) * rng.normal(size=m)
        + sample_magnitude(0, 10)
        - 1
    )
    X = (Z + sample_magnitude(0, 6, n) - 1) * sample_magnitude(-12, 12, n)
    return add_ones(X) if rng.random() < 0.8 else X, y * sample_magnitude(-12, 12)


def compute_tolerance(X, y, best):
    """lstsq's own distance or, where it was lucky, the spacing of floats, to within a digit.

    Rounding falls by chance, so two equally sound methods differ case by case.
    """
    spacing = EPSILON * np.linalg.norm(np.abs(X) @ np.abs(best.astype(float)) + np.abs(y))
    return 10 * max(compute_distance(X, solve_scaled_lstsq(X, y), best), spacing)


def test_every_solver_is_as_accurate_as_scaled_lstsq():
    is_more_accurate = []
    for seed in range(60):
        X, y = generate_problem(seed, m=6 + seed % 29, n=1 + seed % 4)
        lambda_ = 4 * (seed % 3 == 0)
        augmented = append_penalty_rows(X, y, lambda_)
        best = compute_exact_fit(*augmented)
        lstsq_distance = compute_distance(augmented[0], solve_scaled_lstsq(*augmented), best)
        for theta in ex1.normalEqn(X, y, lambda_=lambda_), ex5.trainLinearReg(X, y, lambda_):
            actual = compute_distance(augmented[0], theta, best)
            assert actual <= compute_tolerance(*augmented, best), seed
            is_more_accurate.append(actual <= lstsq_distance)
    assert np.mean(is_more_accurate) > 0.75


@pytest.mark.parametrize("offset", [0, 30, 1e9])
def test_accuracy_holds_when_refinement_is_skipped(offset):
    rng = np.random.default_rng(0)
    X, y = add_ones(rng.normal(0.5, 1, (50, 2))), rng.normal(size=50) + offset
    best = compute_exact_fit(X, y)  # which copies of the rows do not change
    X_many, y_many = np.tile(X, (2000, 1)), np.tile(y, 2000)
    lstsq_distance = max(
        compute_distance(X, solve_scaled_lstsq(X_many, y_many), best), compute_tolerance(X, y, best)
    )
    for theta in ex1.normalEqn(X_many, y_many), ex5.trainLinearReg(X_many, y_many, 0):
        assert compute_distance(X, theta, best) <= lstsq_distance


@pytest.mark.parametrize("seed", range(6))
def test_the_curves_measure_the_exact_fit(seed):
    X, y = generate_problem(seed, 330, 2)
    sets = X[:230], y[:230], X[230:], y[230:]
    best = compute_exact_fit(*sets[:2])
    learning = [errors[-1] for errors in ex5.learningCurve(*sets, 0)]
    validation = [errors[0] for errors in ex5.validationCurve(*sets)[1:]]
    for (X_set, y_set), *actual in zip((sets[:2], sets[2:]), learning, validation, strict=True):
        errors = to_fractions(X_set) @ best - to_fractions(y_set)
        differences = np.sqrt(2 * len(y_set) * np.array(actual)) - float(errors @ errors) ** 0.5
        assert np.abs(differences).max() <= compute_tolerance(*sets[:2], best)


SOLVERS = pytest.mark.parametrize("fit", [ex1.normalEqn, lambda X, y: ex5.trainLinearReg(X, y, 0)])


@SOLVERS
@pytest.mark.parametrize("copies", [1, 500])
def test_an_offset_in_y(fit, copies):
    x = np.tile(np.arange(50_000.0, 50_200), copies)
    X, y = add_ones(x), 1.7e9 + 0.04 * (x - 50_000)
    theta = fit(X, y)
    assert theta[1] == pytest.approx(0.04, rel=1e-8)
    assert ex1.computeCost(X, y, theta) < 1e-11


@SOLVERS
def test_nist_wampler1(fit):
    X = add_ones(ex5.polyFeatures(np.arange(21), 5))
    np.testing.assert_allclose(fit(X, X.sum(axis=1)), 1, rtol=1e-8)


@SOLVERS
def test_small_singular_value_is_not_truncated(fit):
    years = np.arange(1990.0, 2024)
    X, y = add_ones(ex5.polyFeatures(years, 5)), np.sin((years - 1990) / 5)
    assert ex1.computeCost(X, y, fit(X, y)) == pytest.approx(3.1e-5, rel=0.03)


@SOLVERS
@pytest.mark.parametrize("m", [1, 2, 3, 5])
def test_underdetermined_system_is_solved_exactly(fit, m):
    x, y = np.array([3000.0, 1200, 2100, 850, 1600])[:m], np.array([400, 210, 330, 180, 250])[:m]
    X = add_ones(ex5.polyFeatures(x, 8))
    np.testing.assert_allclose(X @ fit(X, y), y, rtol=1e-11)
    assert ex5.learningCurve(X, y, X, y, 0)[0].max() < 1e-18
    if m == 1:
        np.testing.assert_allclose(fit(X, y), X[0] * y[0] / (X[0] @ X[0]), rtol=1e-9)


@SOLVERS
@pytest.mark.parametrize("m", [30, 200_001])
@pytest.mark.parametrize("units", [1e-15, 1, 1e15])
def test_dependent_columns_share_their_weight_in_any_units(fit, m, units):
    rng = np.random.default_rng(m)
    x, group = rng.normal(size=m), rng.integers(0, 3, m)
    dummies = 0.1 * np.eye(3)[group]  # these add up to a tenth of the ones
    y = 4 * x + group
    theta = fit(add_ones(np.column_stack([units * x, units * x])), 3 + 4 * x)
    np.testing.assert_allclose(theta, [3, 2 / units, 2 / units], rtol=1e-9)
    X = add_ones(np.column_stack([units * x, dummies]))
    theta = fit(X, y)
    np.testing.assert_allclose(X @ theta, y, atol=1e-11)
    assert theta @ [1, 0, -10, -10, -10] == pytest.approx(0, abs=1e-8)


def test_model_selection_is_independent_of_the_offset_of_x():
    x = np.linspace(1990, 2024, 300)
    y = np.sin((x - 1990) / 3)
    dates, centred = (ex5.select_model(*ex5.split_data(each, y)) for each in (x, x - 2007))
    assert dates.error_test == pytest.approx(centred.error_test, rel=1e-8)
    assert dates.error_test < 1e-3
