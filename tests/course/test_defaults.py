"""Leaving an option out is the same as giving its documented default, in both languages."""

from dataclasses import replace
from functools import partial

import numpy as np
import pytest

from mlclass import ex2, ex4, ex5, ex8
from mlclass._core.comparison.tolerance import EXACT
from mlclass._core.comparison.values import compare_values
from mlclass._course import samples
from mlclass._course.registry import SPECS_BY_KEY
from mlclass._course.samples import ProblemSize
from mlclass._course.spec import get_reference_path
from mlclass._paths import REFERENCE_DIRECTORY
from mlclass.common import fminunc
from mlclass.common.datasets import read_numbered_lines
from mlclass.parity import Handle

# Features this unequal keep every optimiser busy to its last iteration.
RNG = np.random.default_rng(0)
X, y, *_ = samples.sample_one_vs_all(RNG, ProblemSize(m=60, n=30, labels=2))
X *= np.logspace(-3, 0.5, 30)
X1, START = np.insert(X, 0, 1, axis=1), RNG.normal(0, 0.3, 2 * 31 + 2 * 3)
SMALL = X1[:20, [0, 28, 29]], y[:20], X1[20:30, [0, 28, 29]], y[20:30]
LAMBDAS = np.array([0, 0.001, 0.003, 0.01, 0.03, 0.1, 0.3, 1, 3, 10])
ALPHAS = np.array([0.001, 0.003, 0.01, 0.03, 0.1, 0.3, 1, 3])

CALLS = {
    "ex1/learning_rate_sweep": (SMALL[:2], {"alphas": ALPHAS, "num_iters": 50}),
    "ex2/logistic_descent": ((X1, y - 1, START[:31], 0.1, 2), {"lambda_": 0}),
    "ex2/train_logistic(lbfgs)": ((X1, y - 1, 1e-6), {"max_iter": 400}),
    "ex3/oneVsAll": ((X, y, 2, 1e-4), {"max_iter": 50}),
    "ex4/checkNNGradients": ((), {"lambda_": 0, "hidden_layer_size": 5}),
    "ex5/trainLinearReg(fmincg)": ((X1, y, 0), {"max_iter": 200}),
    "ex5/select_model": (
        (X[:20, 28], y[:20], X[20:40, 28], y[20:40], X[40:, 28], y[40:]),
        {"degrees": np.arange(1, 9), "lambda_vec": LAMBDAS},
    ),
    "ex5/classifier_learning_curve": (
        (X[:8], y[:8], 1e3 * RNG.normal(size=(4000, 30)), np.ones(4000), 2, 1e-4),
        {"sizes": np.arange(1, 9), "max_iter": 50},
    ),
    "ex5/worst_examples": ((y, X[:, 0]), {"count": 10}),
}


@pytest.mark.parametrize("key", CALLS)
def test_omitted_option_equals_its_default(octave, key):
    args, defaults = CALLS[key]
    spec = replace(SPECS_BY_KEY[key], port=None, keywords="")
    explicit = replace(spec, keywords=" ".join(defaults))
    assert compare_values(spec.call(*args), explicit.call(*args, *defaults.values()), EXACT)

    cases = [(*args, *list(defaults.values())[:given]) for given in range(len(defaults) + 1)]
    path = get_reference_path(spec.exercise)
    first, *others = octave.run(spec.m_file, cases, nout=len(spec.outputs), path=path)
    assert first.error is None
    assert all(compare_values(other.outputs, first.outputs, EXACT) for other in others)

    # And the last option given is never ignored.
    cases = [(*case[:-1], np.ravel(case[-1])[:1] % 7 + 2) for case in cases[1:]]
    for other in octave.run(spec.m_file, cases, nout=len(spec.outputs), path=path):
        assert other.error is None
        assert not compare_values(other.outputs, first.outputs, EXACT)


def test_defaults_that_are_drawn_from_a_seed():
    def has_defaults(function, *args, **defaults):
        return compare_values(function(*args), function(*args, **defaults), EXACT)

    assert has_defaults(ex4.train_network, X, y, 2, 2, 0.01, max_iter=50, seed=0)
    assert has_defaults(ex8.train_recommender, X, np.ones_like(X), 15, 0.001, max_iter=100, seed=0)
    check = partial(ex8.checkCostFunction, quiet=True, seed=0)
    assert np.array_equal(check().grad, check(0).grad)
    assert has_defaults(ex5.average_learning_curve, *SMALL, 1, draws=50, seed=0)
    assert has_defaults(ex5.split_data, X, y, seed=0)

    def compute_curve(**options):
        sets = X[:30], y[:30], RNG.normal(size=(500, 30)), np.ones(500)
        return ex5.classifier_learning_curve(*sets, 2, 0, sizes=30, hidden_layer_size=2, **options)

    state = RNG.bit_generator.state
    default_result = compute_curve()
    RNG.bit_generator.state = state
    assert compare_values(default_result, compute_curve(seed=0, max_iter=50), EXACT)


def test_octave_generates_random_samples_when_none_are_passed(octave):
    def run(name, nout, *cases):
        spec = SPECS_BY_KEY[name]
        replies = octave.run(spec.m_file, cases, nout=nout, path=get_reference_path(spec.exercise))
        assert [reply.error for reply in replies] == [None] * len(cases)
        return [reply.outputs for reply in replies]

    [sets], [halves] = (
        run("ex5/split_data", 6, (X, y)),
        run("ex5/split_data", 4, (X, y, [0.7, 0.3])),
    )
    assert [len(part) for part in (*sets, *halves)] == [36, 36, 12, 12, 12, 12, 42, 42, 18, 18]
    assert sorted(np.vstack(sets[::2])[:, 0]) == sorted(X[:, 0]) != list(np.vstack(sets[::2])[:, 0])

    for Thetas, costs in run(
        "ex4/train_network", 2, (X, y, [3, 4], 2, 0.01), (X, y, [3, 4], 2, 0.01, 50)
    ):
        assert [Theta.shape for Theta in Thetas.flat] == [(3, 31), (4, 4), (2, 5)]
        assert len(costs) == 50

    [(_, costs)] = run("ex4/train_network", 2, (X, y, 3, 2, 0.01, 4))
    assert len(costs) == 4
    ratings = X[:, :20], np.ones((60, 20))
    [(movies, users, _)] = run("ex8/train_recommender", 3, (*ratings, 3, 1, 0))
    assert (movies.shape, users.shape) == ((60, 3), (20, 3))
    assert movies.min() < -1 < 1 < movies.max()
    [(_, _, costs)] = run("ex8/train_recommender", 3, (*ratings, 15, 0.001))
    assert len(costs) == 100
    [(theta, _)] = run("ex2/train_logistic(lbfgs)", 2, (X1, y - 1, 1, 0))
    assert not theta.any()
    [(_, histories, diverged)] = run("ex1/learning_rate_sweep", 3, (*SMALL[:2], [0.1], 0))
    assert (histories.size, diverged.any()) == (0, False)

    # One draw in the given order is a plain learning curve. One of two rows has either's error.
    [(train, _)] = run("ex5/average_learning_curve", 2, (*SMALL, 1, 1, np.arange(1, 21)[None]))
    np.testing.assert_allclose(train.ravel(), ex5.learningCurve(*SMALL, 1)[0], atol=1e-12)
    [(_, val)] = run("ex5/average_learning_curve", 2, ([[1], [1]], [0, 2], [[1]], [0], 0, 1))
    assert val[0, 0] in (0, 2)

    # At the last size, every draw holds every example.
    last = [errors[-1] for errors in ex5.learningCurve(*SMALL, 1)]
    for curves in run("ex5/average_learning_curve", 2, (*SMALL, 1), (*SMALL, 1, 2)):
        assert [errors[-1, 0] for errors in curves] == pytest.approx(last)


def test_octave_starts_a_network_within_the_stated_range(octave):
    spec = SPECS_BY_KEY["ex4/train_network"]
    case = (X, y, 40, 2, 0, 0)
    [reply] = octave.run(spec.m_file, [case], path=get_reference_path("ex4"))
    assert 0.97 < np.abs(reply.outputs[0].flat[0]).max() / np.sqrt(6 / (30 + 40)) <= 1


@pytest.mark.parametrize(
    ("key", "arguments"),
    [
        ("ex1/learning_rate_sweep", SMALL[:2]),
        ("ex5/validationCurve", SMALL),
        ("ex5/select_model", (*SMALL, *SMALL[2:], [1, 2])),
    ],
)
def test_octave_takes_a_row_of_values_as_it_does_a_column(octave, key, arguments):
    spec, values = SPECS_BY_KEY[key], np.array([[0.01, 0.03, 0.1]])
    cases = [(*arguments, values), (*arguments, values.T)]
    row, column = octave.run(spec.m_file, cases, nout=None, path=get_reference_path(spec.exercise))
    assert row.error is None
    for actual, expected in zip(row.outputs, column.outputs, strict=True):
        np.testing.assert_array_equal(actual.ravel(), expected.ravel())


def test_octaves_optimiser_and_numerical_gradient_take_rows_too(octave):
    objective, pair = Handle("@(t) deal(exp(t) - 2 * t, exp(t) - 2)"), np.array([[1, 0.3]])
    cases = [(objective, 3, {"MaxIter": N}) for N in (pair, pair.T, 1)]
    row, column, default_result = octave.run(REFERENCE_DIRECTORY / "common/fmincg.m", cases)
    assert row.outputs[0] == column.outputs[0] != default_result.outputs[0]
    case = Handle("@sumsq"), np.array([[1, 2]])
    [reply] = octave.run(SPECS_BY_KEY["ex4/computeNumericalGradient"].m_file, [case])
    np.testing.assert_allclose(reply.outputs[0], [[2, 4]])


def test_octaves_means_and_variances_are_columns(octave):
    [reply] = octave.run(SPECS_BY_KEY["ex8/estimateGaussian"].m_file, [(X,)], nout=2)
    assert [each.shape for each in reply.outputs] == [(30, 1)] * 2


def test_both_languages_read_a_numbered_list_alike(octave, tmp_path):
    (file := tmp_path / "list.txt").write_bytes(b"1\taa\r\n2 Toy Story (1995)\n3 b\n")
    [reply] = octave.run(REFERENCE_DIRECTORY / "common/numbered_lines.m", [(str(file),)])
    assert reply.outputs[0].tolist() == [["aa"], ["Toy Story (1995)"], ["b"]]
    assert read_numbered_lines(file) == ["aa", "Toy Story (1995)", "b"]


def test_octaves_fmincg_takes_100_searches_and_a_name(octave):
    objective = Handle(
        "@(t) deal(logspace(0, 6, 200) * t .^ 4, 4 * logspace(0, 6, 200)' .* t .^ 3)"
    )
    cases = [(objective, np.ones(200), *options) for options in ((), ({},), ({"MaxIter": None},))]
    cases.append((Handle("@(t, k) deal(cosh(k * t), k * sinh(k * t))"), 1, {"MaxIter": 1}, 2))
    cases.append(("costFunctionReg", np.zeros(31), {"MaxIter": 2}, X1, y - 1, 1))
    replies = octave.run(
        REFERENCE_DIRECTORY / "common/fmincg.m", cases, nout=3, path=get_reference_path("ex2")
    )
    assert [reply.outputs[2].item() for reply in replies] == [100, 100, 100, 1, 2]


def test_fminunc_takes_400_iterations():
    steps, weights = [], np.logspace(0, 9, 2500)
    with pytest.warns(RuntimeWarning, match="MaxIter was reached"):
        fminunc(
            lambda t: (weights @ t**2, 2 * weights * t),
            np.ones(2500),
            progress=lambda *s: steps.append(s),
        )
    assert len(steps) == 400


def test_training_starts_from_zero():
    assert not ex2.train_logistic(X1, y - 1, 1, max_iter=0)[0].any()
    assert not ex5.trainLinearReg(X1, y, 1, solver="fmincg", max_iter=0).any()
