"""The substitution of a vectorised Gaussian for a learner's kernel."""

import numpy as np
import pytest

from mlclass.ex6 import linearKernel, svmPredict, svmTrain
from mlclass.teaching.kernels import SUBSTITUTION_NOTE, build_svm_trainer, find_equal_gaussian

X = np.random.default_rng(0).normal(size=(20, 2))
y = np.hypot(*X.T) < 1


@pytest.mark.parametrize("sigma", [0.01, 0.3, 30])
def test_gaussian_is_recognised_at_any_width(sigma):
    kernel = find_equal_gaussian(lambda a, b: np.exp(-np.sum((a - b) ** 2) / (2 * sigma**2)), X)
    assert kernel.keywords == {"sigma": sigma}


@pytest.mark.parametrize(
    "kernel",
    [
        linearKernel,
        lambda a, b: np.exp(-np.linalg.norm(a - b) / 2),
        lambda a, b: np.exp(-(np.sum(a - b) ** 2) / 2),
        lambda a, b: np.exp(-(np.sum(a - b) ** 2) / 2e-6),
        lambda a, b: np.exp(-((a[0] - b[0]) ** 2) / 2),
        lambda a, b: np.exp(-((a - b) ** 2) / 2),
        lambda a, b: 0,
        lambda a, b: np.nan if a.any() else np.exp(-np.sum(b**2) / 2),
    ],
    ids=["linear", "unsquared", "sum first", "narrow", "one feature", "no sum", "constant", "nan"],
)
def test_other_kernels_are_not_substituted(kernel):
    assert find_equal_gaussian(kernel, X) is None


def test_substitution_is_reported_and_keeps_a_wrong_width():
    def compute_kernel(a, b):
        return np.exp(-np.sum((a - b) ** 2) / (2 * 0.3))  # sigma is not squared

    notes = []
    actual = build_svm_trainer(notes.append)(X, y, 1, compute_kernel, 1e-9)
    expected = svmTrain(X, y, 1, compute_kernel, 1e-9)
    assert notes == [SUBSTITUTION_NOTE]
    np.testing.assert_allclose(actual.alphas, expected.alphas, atol=1e-7)
    np.testing.assert_array_equal(svmPredict(actual, X), svmPredict(expected, X))
