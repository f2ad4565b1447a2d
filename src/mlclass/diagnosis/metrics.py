"""The error metric that selection, the curves and the verdict share."""

from typing import Any

import numpy as np

SKEWED_CLASS_RATIO = 4  # of the largest class to the smallest


class Metric:
    """The course's error for the target `y`; or 1 - F1 if its `K` classes are skewed.

    `K` is 0 for a quantity. Where a method takes `resamples`, that has a row of example weights
    for each bootstrap resample, and the result has an entry for each.
    """

    def __init__(self, y: np.ndarray, K: int) -> None:
        self.K, self.mean = K, y.mean()
        self.name = "share misclassified" if K else "half the mean squared error"
        self.class_counts = np.ones(1, int)
        if K:
            self.class_counts = np.bincount(y.astype(int), minlength=K + 1)[1:].clip(1)
        self.is_skewed = bool(
            self.class_counts.max() > SKEWED_CLASS_RATIO * self.class_counts.min()
        )
        if self.is_skewed:
            self.name = "1 - F1 of the rare class" if K == 2 else "1 - the classes' mean F1"

    def compute_error(self, y: np.ndarray, predictions: Any, resamples: Any = None) -> Any:
        """Return the error of `predictions` for `y`."""
        if self.is_skewed:
            f1 = self.compute_f1(y, predictions, resamples)
            return 1 - (f1[..., self.class_counts.argmin()] if self.K == 2 else f1.mean(axis=-1))
        losses = self.compute_losses(y, predictions)
        return losses.mean() if resamples is None else resamples @ losses / resamples.sum(axis=1)

    def compute_losses(self, y: np.ndarray, predictions: Any) -> np.ndarray:
        """Return each example's loss: 0 or 1 for classes, or else half the squared error."""
        return (predictions != y).astype(float) if self.K else (predictions - y) ** 2 / 2

    def compute_f1(self, y: np.ndarray, predictions: Any, resamples: Any = None) -> np.ndarray:
        """Return each class's F1, which is 1 if the class is neither present nor predicted."""
        weights = np.ones(len(y)) if resamples is None else resamples
        labels = np.arange(1, self.K + 1)[:, None]
        is_actual, is_predicted = y == labels, predictions == labels
        true_positives = weights @ (is_actual & is_predicted).T
        mistakes = weights @ (is_actual ^ is_predicted).T
        return 1 - mistakes / np.maximum(2 * true_positives + mistakes, 1e-9)

    def compute_baseline(self, y: np.ndarray, resamples: Any = None) -> Any:
        """Return the error without inputs: of the best constant or, for a mean F1, of guessing."""
        if self.is_skewed and self.K > 2:
            return np.full(np.shape(resamples)[:-1], 1 - 1 / len(np.unique(y)))
        constants = range(1, self.K + 1) or [self.mean]
        return np.min([self.compute_error(y, value, resamples) for value in constants], axis=0)

    def tune_class_weights(self, y: np.ndarray, h: np.ndarray) -> np.ndarray:
        """Return the weights on `h` with the best F1. For two classes, they set the threshold."""
        powers = np.linspace(0, 1.2, 25 if self.K == 2 else 7) if self.is_skewed else [0]
        candidates = [(self.class_counts.min() / self.class_counts) ** power for power in powers]
        return min(candidates, key=lambda weights: self.compute_error(y, predict_y(h * weights)))


def predict_y(h: np.ndarray) -> np.ndarray:
    """Return the label 1..K with the highest score in each row of `h`; or `h`, for a quantity."""
    return h if h.ndim == 1 else h.argmax(axis=1) + 1
