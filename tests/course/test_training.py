"""Behaviour of the optimisers and of training that has no counterpart in Octave."""

import numpy as np
import pytest

from mlclass import ex2, ex3, ex4, ex5
from mlclass._course import samples
from mlclass._course.samples import ProblemSize
from mlclass.common import fmincg, fminunc, unroll

RNG = np.random.default_rng(0)
POINTS = RNG.uniform(-1, 1, (200, 2))
XOR = 1.0 + (POINTS.prod(axis=1) > 0)


def compute_quartic_cost(t):
    return np.sum((t - 3) ** 4 + t**2), 4 * (t - 3) ** 3 + 2 * t


@pytest.mark.parametrize("method", ["lbfgs", "bfgs", "cg"])
def test_fminunc_reaches_the_minimum_with_or_without_a_gradient(method):
    for cost in compute_quartic_cost, lambda t: compute_quartic_cost(t)[0]:
        theta, J = fminunc(cost, [0, 5], {"GradObj": "on"}, method=method)
        np.testing.assert_allclose(theta, [2, 2], atol=1e-6)
        assert pytest.approx(10) == J


@pytest.mark.filterwarnings("ignore:.*MaxIter was reached")
def test_fminunc_respects_max_iter_and_reports_each_step():
    assert fminunc(compute_quartic_cost, [0.0], 0) == ([0], 81)
    steps = []
    _, J = fminunc(
        compute_quartic_cost, [0.0, 9], {"max_iter": 3}, progress=lambda *step: steps.append(step)
    )
    assert [k for k, _ in steps] == [1, 2, 3]
    assert steps[-1][1] == J


@pytest.mark.filterwarnings("ignore:.*MaxIter was reached")
def test_methods_produce_different_iterates():
    args = samples.sample_logistic(RNG, ProblemSize(m=50, n=6))[1:]
    costs = {ex2.train_logistic(*args, 1, max_iter=4, method=m)[1] for m in ("cg", "bfgs", "lbfgs")}
    assert len(costs) == 3


def test_fmincg_defaults_to_100_searches_and_isolates_a_mutating_objective():
    weights = np.logspace(0, 6, 200)

    def mutate_argument(t):
        result = weights @ t**4, 4 * weights * t**3
        t[:] = 0
        return result

    steps = []
    _, costs, count = fmincg(
        mutate_argument, np.ones(200), progress=lambda *step: steps.append(step)
    )
    assert count == 100
    assert steps == list(enumerate(costs, 1))


def test_fmincg_never_evaluates_an_infinite_point():
    def compute_linear_cost(t):
        assert np.isfinite(t).all()
        return -t[0], np.array([-1.0])

    theta, costs, _ = fmincg(compute_linear_cost, [0.0], (5, 1e308))
    assert (theta.tolist(), costs.size) == ([0], 0)


@pytest.mark.parametrize("solver", ["fmincg", "lbfgs"])
def test_a_deep_network_learns_xor_repeatably(solver):
    def train(seed, progress=None):
        options = {"max_iter": 150, "solver": solver, "seed": seed, "progress": progress}
        return ex4.train_network(4 * POINTS, XOR, (6, 4), 2, 0.01, **options)

    steps = []
    Thetas, costs = train(1, lambda k, J: steps.append(J))
    assert [Theta.shape for Theta in Thetas] == [(6, 3), (4, 7), (2, 5)]
    assert np.mean(ex3.predict_network(Thetas, 4 * POINTS) == XOR) > 0.95
    J, _ = ex4.nnCostFunction(unroll(*Thetas), 2, (6, 4), 2, 4 * POINTS, XOR, 0.01)
    assert costs[-1] == steps[-1] == pytest.approx(J)
    assert train(np.random.default_rng(1))[1][-1] == costs[-1] != train(2)[1][-1]


def test_weights_start_within_the_handouts_range():
    Thetas, _ = ex4.train_network(np.ones((2, 40)), [1, 2], 56, 40, 0, max_iter=0)
    assert [np.abs(Theta).max() for Theta in Thetas] == pytest.approx([0.25, 0.25], rel=0.01)


def test_oneVsAll_reports_the_mean_cost_of_each_iteration():
    X, y, K, lambda_ = samples.sample_one_vs_all(RNG, ProblemSize(m=60, n=40))
    steps = []
    all_theta = ex3.oneVsAll(X, y, K, lambda_, max_iter=3, progress=lambda *s: steps.append(s))
    X = np.insert(X, 0, 1, axis=1)
    costs = [ex3.lrCostFunction(t, X, y == c, lambda_)[0] for c, t in enumerate(all_theta, 1)]
    assert steps[-1] == (3, pytest.approx(np.mean(costs)))
    ex3.oneVsAll(X[:, :2], y, K, lambda_, max_iter=1, progress=lambda *s: steps.append(s))
    assert len(steps) == 3 + K  # a narrow X trains one label at a time


def test_a_networks_learning_curve_shows_what_a_line_cannot_learn():
    sets = 4 * POINTS[:150], XOR[:150], 4 * POINTS[150:], XOR[150:], 2, 0.01
    _, line = ex5.classifier_learning_curve(*sets, sizes=[150])
    _, network = ex5.classifier_learning_curve(*sets, sizes=150, hidden_layer_size=6, max_iter=150)
    assert network < 0.1 < 0.2 < line  # a line gets at best three of the four quadrants
    few = ex5.classifier_learning_curve(POINTS[:3], XOR[:3], *sets[2:])
    assert np.shape(few) == (2, 3)


@pytest.mark.parametrize(
    ("options", "sizes"), [({}, [9, 3, 3]), ({"fractions": (0.7, 0.3)}, [11, 4])]
)
def test_a_split_is_seeded_and_loses_no_example(options, sizes):
    x = np.arange(15.0)
    sets = ex5.split_data(x, -x, **options)
    assert [len(part) for part in sets[::2]] == sizes
    assert sorted(np.concatenate(sets[::2])) == list(x)
    assert np.array_equal(np.concatenate(sets[::2]), -np.concatenate(sets[1::2]))
    assert np.array_equal(ex5.split_data(x, -x, **options)[0], sets[0])
    assert not np.array_equal(ex5.split_data(x, -x, seed=1, **options)[0], sets[0])


def test_selection_finds_a_cubic_independently_of_the_test_set():
    x = np.linspace(-2, 2, 100)
    *sets, ytest = ex5.split_data(x, x**3 - x + np.random.default_rng(1).normal(0, 0.1, 100))
    chosen, with_negated_test = ex5.select_model(*sets, ytest), ex5.select_model(*sets, -ytest)
    assert chosen.error_val.shape == (8, 10)
    assert chosen.error_val[:2].min() > 0.3 > 0.01 > chosen.error_test
    assert (with_negated_test.degree, with_negated_test.lambda_) == (chosen.degree, chosen.lambda_)
    assert with_negated_test.error_test > 1


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("method", ["lbfgs", "bfgs", "cg"])
def test_fminunc_backtracks_from_a_nan_cost(method):
    X = np.column_stack([np.ones(200), 400 * POINTS[:, 0]])
    y = POINTS.sum(axis=1) > 0

    def compute_naive_cost(theta):
        h = 1 / (1 + np.exp(-X @ theta))
        return -np.mean(y * np.log(h) + (1 - y) * np.log(1 - h)), X.T @ (h - y) / len(y)

    _, J = fminunc(compute_naive_cost, np.zeros(2), method=method)
    assert pytest.approx(ex2.train_logistic(X, y, 0)[1]) == J
    with pytest.raises(ValueError, match="the cost is nan at the starting theta"):
        fminunc(compute_naive_cost, [0, 1], method=method)


def test_fminunc_backtracks_from_a_nan_gradient():
    def cost(t):
        return np.sum((t - 0.6) ** 2), np.where([t[0] > 0.65, False], np.nan, 2 * (t - 0.6))

    np.testing.assert_allclose(fminunc(cost, [0, 0])[0], [0.6, 0.6], atol=1e-6)
