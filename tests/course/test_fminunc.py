"""fminunc converges, or reports that it has not."""

import numpy as np
import pytest
from sklearn.datasets import load_breast_cancer

from mlclass import ex2
from mlclass._course.registry import SPECS_BY_KEY
from mlclass._course.spec import get_reference_path
from mlclass.common import add_ones, fminunc
from mlclass.common.optimise.fminunc import ConvergenceWarning

pytestmark = pytest.mark.filterwarnings("error")
METHODS = pytest.mark.parametrize("method", ["lbfgs", "bfgs", "cg"])

RNG = np.random.default_rng(0)
Z = RNG.normal(size=(300, 3))
y = 1.0 * (Z @ [2, 1, -1] + RNG.logistic(size=300) > 0)


def cost(theta):
    return ex2.costFunctionReg(theta, add_ones(Z), y, 1)


def rosenbrock(t):
    a, b = 1 - t[0], t[1] - t[0] ** 2
    return a**2 + 100 * b**2, np.array([-2 * a - 400 * t[0] * b, 200 * b])


def count_evaluations(f, *args, **options):
    calls = []
    _, J = fminunc(lambda t: calls.append(t) or f(t), *args, **options)
    return J, len(calls)


@METHODS
@pytest.mark.parametrize(
    ("offset", "units"), [(5e7, 1e7), (1.7e9, 3e4), (6e4, 3e4), (0, 1e-9), (0, 1e15), (1, 1e-7)]
)
def test_the_minimum_does_not_depend_on_a_columns_offset_or_units(method, offset, units):
    theta, J = ex2.train_logistic(add_ones(Z), y, 0)
    assert np.abs(ex2.costFunction(theta, add_ones(Z), y)[1]).max() < 1e-7
    X = add_ones(Z * [units, 1, 1] + [offset, 0, 0])
    assert ex2.train_logistic(X, y, 0, method=method)[1] == pytest.approx(J, rel=1e-8)


@METHODS
def test_repeated_and_constant_columns_get_bounded_weights(method):
    X = add_ones(np.column_stack([Z, Z[:, 0], 0 * y, 0 * y + 7]))
    theta, J = ex2.train_logistic(X, y, 0, method=method)
    assert J == pytest.approx(ex2.train_logistic(add_ones(Z), y, 0)[1], rel=1e-12)
    assert np.abs(theta).max() < 10


def test_every_method_matches_octaves_cost_on_unscaled_features(octave):
    X, labels = load_breast_cancer(return_X_y=True)
    problem = add_ones(X), 1.0 * labels, 1
    m_file = SPECS_BY_KEY["ex2/train_logistic(lbfgs)"].m_file
    [reply] = octave.run(m_file, [problem], nout=2, path=get_reference_path("ex2"))
    for method in "lbfgs", "bfgs", "cg":
        assert 0.0945 < ex2.train_logistic(*problem, method=method)[1] <= reply.outputs[1].item()


@METHODS
def test_rosenbrock_converges(method):
    for f in rosenbrock, lambda t: rosenbrock(t)[0]:
        np.testing.assert_allclose(fminunc(f, [-1.2, 1], method=method)[0], 1, atol=1e-6)


@METHODS
@pytest.mark.parametrize("factor", [-1, 0, np.nan])
def test_gradient_without_a_descent_direction_is_an_error(method, factor):
    with pytest.raises(ValueError, match=r"could not leave the starting theta.*check_gradient"):
        fminunc(lambda t: (cost(t)[0], factor * cost(t)[1]), np.zeros(4), method=method)


def test_partly_wrong_gradient_is_reported():
    with pytest.warns(ConvergenceWarning, match="check_gradient"):
        fminunc(lambda t: (cost(t)[0], cost(t)[1] + [0, 0.2, 0, 0]), np.zeros(4))


def test_initial_point_at_the_minimum_is_returned():
    theta, J = fminunc(cost, np.zeros(4))
    assert fminunc(cost, theta)[1] == pytest.approx(J, rel=1e-15)
    assert fminunc(lambda t: (t @ t, 2 * t), [0.0])[1] == fminunc(lambda t: t @ t, [0.0])[1] == 0


def test_without_gradobj_the_gradient_is_ignored():
    placeholder = fminunc(lambda t: (cost(t)[0], 0 * t), np.zeros(4), {"GradObj": "off"})
    assert placeholder[1] == pytest.approx(fminunc(cost, np.zeros(4))[1], rel=1e-12)


def test_looser_tolerances_stop_sooner_and_within_them():
    best, calls = count_evaluations(
        cost, np.zeros(4), {"MaxIter": np.inf, "Display": "off", "TolX": []}
    )
    for options in {"TolFun": 1e-3}, {"TolX": 0.03}:
        J, loose_call_count = count_evaluations(cost, np.zeros(4), options)
        assert loose_call_count < calls
        assert best < J < best * 1.001


def test_limits_are_enforced_and_reported():
    with pytest.warns(ConvergenceWarning, match="MaxFunEvals was reached") as caught:
        assert count_evaluations(rosenbrock, [-1.2, 1], {"MaxFunEvals": 9})[1] == 9
    assert caught[0].filename == __file__
    with pytest.warns(ConvergenceWarning, match="MaxIter was reached"):
        ex2.train_logistic(add_ones(Z), y, 1, max_iter=2)


@pytest.mark.parametrize("budget", [24, 25])
def test_estimating_the_gradient_counts_towards_the_budget(budget):
    with pytest.warns(ConvergenceWarning, match="MaxFunEvals was reached"):
        _, calls = count_evaluations(lambda t: rosenbrock(t)[0], [-1.2, 1], {"MaxFunEvals": budget})
    assert calls == budget - budget % 5


@pytest.mark.parametrize("max_iter", [30, 31, 45])
def test_maxiter_applies_across_phases(max_iter):
    steps = []
    with pytest.warns(ConvergenceWarning, match="MaxIter was reached"):
        fminunc(rosenbrock, [-120, 100], max_iter, progress=lambda k, J: steps.append(k))
    assert steps == list(range(1, max_iter + 1))


@METHODS
@pytest.mark.parametrize("units", [1e-12, 1e12])
def test_the_minimum_does_not_depend_on_the_units_of_the_cost(method, units):
    X = add_ones(Z * [1e4, 1, 1e-3] + [5e4, 0, 0])

    def scaled(theta):
        J, grad = ex2.costFunction(theta, X, y)
        return units * J, units * grad

    _, J = fminunc(scaled, np.zeros(4), method=method)
    assert J / units == pytest.approx(ex2.train_logistic(add_ones(Z), y, 0)[1], rel=1e-9)


def test_unbounded_cost_warns():
    with pytest.warns(ConvergenceWarning):
        fminunc(lambda t: (-np.log(t[0]), -1 / t), [1.0], 60)


def test_convergence_without_a_hessian_estimate():
    weights = np.linspace(1, 3, 2500)
    theta, _ = fminunc(lambda t: (1 + weights @ t**2 / 2500, weights * t / 1250), np.ones(2500))
    np.testing.assert_allclose(theta, 0, atol=1e-5)


def test_unsupported_option_is_rejected():
    with pytest.raises(ValueError, match="options has 'OutputFcn', but only MaxIter, MaxFunEvals"):
        fminunc(cost, np.zeros(4), {"OutputFcn": print})
