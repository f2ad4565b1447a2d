"""The plots draw the right numbers."""

import numpy as np
import pytest

from mlclass import ex1, ex2, ex3, ex5
from mlclass.common import add_ones

pytestmark = pytest.mark.usefixtures("pyplot")
X = np.array([[35.0, 40], [60, 90], [95, 50]])
y = np.array([0, 1, 1])


def test_plotData_marks_each_class():
    [crosses] = ex1.plotData(X[:, 0], y).lines
    assert (crosses.get_marker(), crosses.get_xydata().tolist()) == (
        "x",
        [[35, 0], [60, 1], [95, 1]],
    )
    positive, negative = ex2.plotData(X, y).lines
    assert (positive.get_marker(), positive.get_xydata().tolist()) == ("+", X[1:].tolist())
    assert (negative.get_marker(), negative.get_xydata().tolist()) == ("o", X[:1].tolist())


def test_a_straight_boundary_is_where_the_score_is_zero():
    axes = ex2.plotDecisionBoundary([-25, 0.2, 0.3], add_ones(X), y)
    line = axes.lines[-1].get_xydata()
    assert line[:, 0].tolist() == [33, 97]
    np.testing.assert_allclose(add_ones(line) @ [-25, 0.2, 0.3], 0, atol=1e-12)
    left, right, bottom, top = axes.axis()
    assert np.all((X - 2 > [left, bottom]) & (X + 2 < [right, top]))  # no marker is cut off


def test_a_vertical_boundary_and_other_ranges_are_drawn_too():
    axes = ex2.plotDecisionBoundary([-500, 1, 0], add_ones(10 * X), y)
    np.testing.assert_allclose(axes.collections[0].get_paths()[0].vertices[:, 0], 500)
    assert axes.get_xlim()[1] > 950


@pytest.mark.parametrize("degree", [2, 6])
def test_a_curved_boundary_follows_mapFeature(degree):
    features = ex2.mapFeature([-0.9, 0, 1.2], [0, 1, 0.5], degree=degree)
    theta = np.zeros(features.shape[1])
    theta[[0, 3, 5]] = -0.25, 1, 4
    u, v = ex2.plotDecisionBoundary(theta, features, y).collections[0].get_paths()[0].vertices.T
    np.testing.assert_allclose(u**2 + 4 * v**2, 0.25, atol=1e-3)


def test_displayData_shows_the_array_that_it_returns():
    image, display_array = ex3.displayData(np.arange(8).reshape(2, 4))
    assert np.array_equal(image.get_array(), display_array)
    assert image.get_clim() == (-1, 1)


def test_plotFit_adds_the_polynomial_to_the_current_figure():
    axes = ex1.plotData([0, 1], [0, 1])
    assert ex5.plotFit(-5, 5, [1, 2], [3, 4], [1, 2, 3], 2) is axes
    x, h = axes.lines[-1].get_data()
    np.testing.assert_allclose(x, np.linspace(-20, 30, 1001), atol=1e-9)
    np.testing.assert_allclose(h, 1 + 2 * (x - 1) / 3 + 3 * (x**2 - 2) / 4)


def test_the_sweep_marks_the_rates_that_diverge():
    sweep = ex1.learning_rate_sweep(add_ones([-1, 0, 1]), [1, 2, 4], num_iters=2000)
    dashed = [
        line.get_label() for line in ex1.plot_learning_rates(*sweep).lines if line.get_ls() == "--"
    ]
    assert dashed == ["α = 3 (diverges)"]


def test_convergence_has_a_falling_curve_for_each_optimiser():
    lines = ex2.plot_convergence(add_ones(X / 50), y, 1).lines
    assert len(lines) == 4
    assert all(line.get_ydata()[-1] < line.get_ydata()[0] for line in lines)


def test_the_worst_digits_are_captioned_worst_first():
    h = np.array([[0.6, 0.4], [0.1, 0.9], [0.9, 0.1]])
    axes = ex5.plot_worst_digits(np.eye(3, 4), [2, 1, 1], h)
    assert [text.get_text() for text in axes.texts] == ["1 → 2", "2 → 1"]
