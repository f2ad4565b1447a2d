"""Every gradient, against central differences of its own cost."""

import numpy as np
import pytest

from mlclass import ex1, ex2, ex4
from mlclass._course.registry import SPECS, SPECS_BY_KEY


@pytest.mark.parametrize("key", [spec.key for spec in SPECS if spec.returns == "J grad"])
def test_gradient(key):
    spec = SPECS_BY_KEY[key]
    theta_index = 2 if spec.name == "linearRegCostFunction" else 0
    for args, _ in spec.generate_cases()[:20]:
        result = ex4.check_gradient(
            lambda t, a=args: spec.call(*a[:theta_index], t, *a[theta_index + 1 :]),
            args[theta_index],
        )
        assert result, str(result)
        assert result.difference < 1e-7


def test_sigmoidGradient_is_the_slope_of_the_sigmoid():
    z = np.linspace(-5, 5, 11)
    numgrad = ex4.computeNumericalGradient(lambda z: ex2.sigmoid(z).sum(), z)
    np.testing.assert_allclose(ex4.sigmoidGradient(z), numgrad, rtol=1e-7)


def test_a_descent_step_follows_the_slope_of_computeCost():
    X, y, theta, alpha, _ = SPECS_BY_KEY["ex1/gradientDescent"].generate_cases()[0].args
    numgrad = ex4.computeNumericalGradient(lambda t: ex1.computeCost(X, y, t), theta)
    stepped, _ = ex1.gradientDescent(X, y, theta, alpha, 1)
    np.testing.assert_allclose(stepped, theta - alpha * numgrad, rtol=1e-8)


def test_gradient_check_lists_mismatched_entries():
    result = ex4.check_gradient(lambda t: (t @ t, 2 * t + [0, 0.5, 0]), [1.0, 2, 3])
    assert not result
    assert result.off.tolist() == [False, True, False]
    assert result.difference == pytest.approx(0.5 / np.linalg.norm([4, 8.5, 12]))
    assert "1 of 3 entries are off" in str(result)
    assert "grad[1] (Octave: grad(2)) is 4.5, but the cost's slope there is 4" in str(result)


def test_nan_gradient_fails_and_constant_cost_passes():
    assert not ex4.check_gradient(lambda t: (t @ t, t * np.nan), [1.0])
    assert ex4.check_gradient(lambda t: (1.0, 0 * t), [1.0]).difference == 0


@pytest.mark.parametrize(("hidden", "entries"), [(5, 38), ((4, 2), 35)])
def test_checkNNGradients_prints_and_returns_its_result(capsys, hidden, entries):
    result = ex4.checkNNGradients(3, hidden_layer_size=hidden)
    assert result.difference < 1e-9
    assert result.grad.shape == (entries,)
    assert len(capsys.readouterr().out.splitlines()) == entries + 3


def test_checkNNGradients_catches_a_learners_missing_penalty():
    def compute_unpenalised_gradient(*args):
        assert args[2] == 5  # a plain number, as the course passes it
        return ex4.nnCostFunction(*args)[0], ex4.nnCostFunction(*args[:-1], 0)[1]

    assert ex4.checkNNGradients(cost=compute_unpenalised_gradient, quiet=True)
    assert not ex4.checkNNGradients(3, cost=compute_unpenalised_gradient, quiet=True)
