"""The deliberate deviations from Octave. Each test asserts both implementations' results."""

import numpy as np
import pytest

from mlclass import ex1, ex2, ex3, ex4, ex5
from mlclass._course.ex5 import DAM, sample_dam_data
from mlclass._course.registry import SPECS_BY_KEY
from mlclass._course.spec import get_reference_path
from mlclass.common import add_ones, fmincg, load_dataset
from mlclass.ex3.displayData import tiles
from mlclass.parity.drift import drift

# J. W. Longley (1967), from NIST's Statistical Reference Datasets: employment, then six predictors
LONGLEY = np.array([
    [60323, 83.0, 234289, 2356, 1590, 107608, 1947],
    [61122, 88.5, 259426, 2325, 1456, 108632, 1948],
    [60171, 88.2, 258054, 3682, 1616, 109773, 1949],
    [61187, 89.5, 284599, 3351, 1650, 110929, 1950],
    [63221, 96.2, 328975, 2099, 3099, 112075, 1951],
    [63639, 98.1, 346999, 1932, 3594, 113270, 1952],
    [64989, 99.0, 365385, 1870, 3547, 115094, 1953],
    [63761, 100.0, 363112, 3578, 3350, 116219, 1954],
    [66019, 101.2, 397469, 2904, 3048, 117388, 1955],
    [67857, 104.6, 419180, 2822, 2857, 118734, 1956],
    [68169, 108.4, 442769, 2936, 2798, 120445, 1957],
    [66513, 110.8, 444546, 4681, 2637, 121950, 1958],
    [68655, 112.6, 482704, 3813, 2552, 123366, 1959],
    [69564, 114.2, 502601, 3931, 2514, 125368, 1960],
    [69331, 115.7, 518173, 4806, 2572, 127852, 1961],
    [70551, 116.9, 554894, 4007, 2827, 130081, 1962],
])  # fmt: skip


@pytest.fixture
def run_in_octave(octave):
    def run(key, *args):
        spec = SPECS_BY_KEY[key]
        path = get_reference_path(spec.exercise)
        [reply] = octave.run(spec.m_file, [args], nout=len(spec.outputs), path=path)
        return reply.outputs

    return run


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(("z", "y", "J"), [(40, 0, 40), (40, 1, np.exp(-40)), (-800, 1, 800)])
def test_saturated_sigmoid(run_in_octave, z, y, J):
    assert not np.isfinite(run_in_octave("ex2/costFunction", z, 1, y)[0])
    assert ex2.costFunction([z], [[1]], [y])[0] == pytest.approx(J, rel=1e-15, abs=0)


def test_only_a_saturated_trial_step_makes_fmincg_diverge_from_octave(run_in_octave):
    digits = load_dataset("ex3data1.mat")
    X, y = digits["X"], 2.0 - (digits["y"].ravel() == 7)
    X1, is_seven = add_ones(X), y == 1

    def compute_naive_cost(theta):
        h = ex2.sigmoid(X1 @ theta)
        J = -np.mean(is_seven * np.log(h) + ~is_seven * np.log(1 - h))
        penalty = 0.1 / (2 * len(y)) * theta[1:] @ theta[1:]
        return J + penalty, ex3.lrCostFunction(theta, X1, is_seven, 0.1)[1]

    octave_value = run_in_octave("ex3/oneVsAll", X, y, 2, 0.1, 5)[0][0]
    np.testing.assert_allclose(
        fmincg(compute_naive_cost, np.zeros(401), 5)[0], octave_value, atol=1e-9
    )
    assert np.abs(ex3.oneVsAll(X, y, 2, 0.1, max_iter=5)[0] - octave_value).max() > 0.01


def test_saturated_network(run_in_octave):
    args = np.array([0, 0, 50.0, 40, 0, 0]), 1, 1, 2, np.ones((1, 1)), 2, 0
    assert not np.isfinite(run_in_octave("ex4/nnCostFunction", *args)[0])
    assert ex4.nnCostFunction(*args)[0] == pytest.approx(50)


@pytest.mark.parametrize(("scale", "row"), [("std", ""), ("range", "(scale)")])
def test_constant_column(run_in_octave, scale, row):
    X = np.array([[5, 0.1, 1], [5, 0.1, 2], [5, 0.1, 3]])
    assert np.isnan(run_in_octave(f"ex1/featureNormalize{row}", X)[0][:, 0]).all()
    X_norm, mu, sigma = ex1.featureNormalize(X, scale=scale)
    assert not X_norm[:, :2].any()
    assert (mu.tolist(), sigma[:2].tolist()) == ([5, 0.1, 2], [1, 1])
    assert ex1.featureNormalize(X[:1], scale=scale)[0].tolist() == [[0, 0, 0]]


def test_badly_scaled_normal_equation(run_in_octave):
    X, y = add_ones(LONGLEY[:, 1:]), LONGLEY[:, 0]
    assert abs(run_in_octave("ex1/normalEqn", X, y)[0][0, 0]) < 1
    certified = [-3482258.63459582, 15.0618722713733, 1829.15146461355]
    np.testing.assert_allclose(ex1.normalEqn(X, y)[[0, 1, 6]], certified, rtol=1e-9)


def test_unconverged_least_squares(octave, run_in_octave):
    X, y, *_ = sample_dam_data(None, DAM)
    [octave_value] = run_in_octave("ex5/trainLinearReg", X, y, 0)
    exact = ex5.trainLinearReg(X, y, 0)
    np.testing.assert_allclose(exact, np.linalg.lstsq(X, y)[0], rtol=1e-8)
    for unconverged in octave_value, ex5.trainLinearReg(X, y, 0, solver="fmincg"):
        assert ex1.computeCost(X, y, unconverged) > 1.1 * ex1.computeCost(X, y, exact)
    m_file = SPECS_BY_KEY["ex5/trainLinearReg"].m_file
    [(moved,)] = drift(octave, m_file, [(X, y, 0)], nout=1, path=get_reference_path("ex5"))
    assert moved > 0.01


def test_curves_accept_the_fmincg_solver():
    X, y, Xval, yval, _ = sample_dam_data(None, DAM)
    unconverged = ex1.computeCost(X, y, ex5.trainLinearReg(X, y, 0, solver="fmincg"))
    assert ex5.learningCurve(X, y, Xval, yval, 0, solver="fmincg")[0][-1] == unconverged
    assert ex5.validationCurve(X, y, Xval, yval, solver="fmincg")[1][0] == pytest.approx(
        unconverged
    )


def test_blank_image(run_in_octave):
    assert np.isnan(run_in_octave("ex3/displayData", np.zeros((1, 4)))[1][1, 1])
    assert tiles(np.zeros((1, 4)))[1, 1] == 0
