"""Train a starter's SVM with the vectorised Gaussian kernel, once the learner's kernel matches it.

svmTrain calls a user's kernel once per pair of examples, which is millions of calls in
exercise 6. The match is a test on sampled pairs, not a proof, so each substitution is reported.
sigma is inferred from the kernel's values, so a kernel of the wrong width keeps its wrong width.
"""

import functools
from collections.abc import Callable
from typing import Any

import numpy as np

from mlclass._core.comparison.tolerance import Tolerance, find_mismatches
from mlclass.common.validation import Array
from mlclass.ex6 import gaussianKernel, svmTrain

type Kernel = Callable[[Array, Array], Any]

PAIR_COUNT = 100
PROBE_DISTANCES = np.logspace(-4, 4, 17)  # one gives a usable value for any sigma in this range
SIGMA_DIGITS = 12  # removes the rounding error of the inferred sigma
TOLERANCE = Tolerance(atol=1e-9)  # bounds the effect of SIGMA_DIGITS on values between 0 and 1
SUBSTITUTION_NOTE = (
    f"your kernel equals a Gaussian on {PAIR_COUNT} test pairs, so training uses a vectorised one."
)


def infer_sigma(kernel: Kernel, feature_count: int) -> float | None:
    """Return the sigma that `kernel` has if it is a Gaussian on `feature_count` features."""
    for distance in PROBE_DISTANCES:
        value = kernel(np.zeros(feature_count), distance * np.eye(1, feature_count)[0])
        if np.size(value) == 1 and 1e-3 < (similarity := np.asarray(value).item()) < 0.9:
            return float(f"{distance / np.sqrt(-2 * np.log(similarity)):.{SIGMA_DIGITS}g}")
    return None


def find_equal_gaussian(kernel: Kernel, X: Array) -> Kernel | None:
    """Return our Gaussian kernel that equals `kernel` on pairs sampled from `X`, or None.

    Half of the pairs are two examples. The others are an example and a point about sigma from it,
    because a narrow kernel is 0 for most pairs of examples.
    """
    if (sigma := infer_sigma(kernel, X.shape[1])) is None:
        return None
    rng = np.random.Generator(np.random.PCG64(0))
    A, B = X[rng.integers(len(X), size=(2, PAIR_COUNT))].astype(float)
    B[::2] = A[::2] + rng.normal(0, sigma / np.sqrt(X.shape[1]), A[::2].shape)
    expected = np.exp(-np.sum((A - B) ** 2, axis=1) / (2 * sigma**2))
    actual = np.ravel(list(map(kernel, A, B, strict=True)))
    if actual.shape == expected.shape and not find_mismatches(actual, expected, TOLERANCE).any():
        return functools.partial(gaussianKernel, sigma=sigma)
    return None


def build_svm_trainer(report: Callable[[str], None]) -> Callable[..., Any]:
    """Return an svmTrain that substitutes a matching Gaussian kernel, and notes it to `report`."""

    @functools.wraps(svmTrain)
    def train_svm(X: Any, Y: Any, C: Any, kernelFunction: Any, *args: Any, **options: Any) -> Any:
        is_testable = callable(kernelFunction) and np.ndim(X) == 2 and np.size(X)
        if is_testable and (gaussian := find_equal_gaussian(kernelFunction, np.asarray(X))):
            kernelFunction = gaussian
            report(SUBSTITUTION_NOTE)
        return svmTrain(X, Y, C, kernelFunction, *args, **options)

    return train_svm
