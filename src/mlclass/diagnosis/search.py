"""Select the degree and λ: the simplest model whose validation error is not clearly beaten.

Invariant: the test rows are never used.
"""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from mlclass.diagnosis.dataset import Dataset
from mlclass.diagnosis.features import BLOCK_ROWS, PolynomialMap
from mlclass.diagnosis.metrics import Metric, predict_y
from mlclass.diagnosis.models import ModelSpec

# These bound the time of a search. An explicit `degree` may exceed the first two.
MAX_SEARCH_DEGREE, MAX_SEARCH_FEATURES = 8, 500
MAX_SEARCH_ROWS = 10_000
RESAMPLE_COUNT = 200
FOLD_COUNT = 4  # the validation rows are a quarter of the training and validation rows


@dataclass(frozen=True)
class FittedModel:
    spec: ModelSpec
    map_features: PolynomialMap
    theta: Any
    class_weights: Any = 1.0

    def __call__(self, Z: np.ndarray) -> np.ndarray:
        """Return h for the encoded rows `Z`. Works in blocks, since X is much larger than Z."""
        blocks = np.array_split(Z, len(Z) // BLOCK_ROWS + 1)
        return np.concatenate([self.compute_h(self.map_features(block)) for block in blocks])

    def compute_h(self, X: np.ndarray) -> np.ndarray:
        """Return h for the design matrix `X`."""
        return self.spec.compute_h(X, self.theta) * self.class_weights


@dataclass(frozen=True)
class Trial:
    """The result of one degree and λ, pooled over all splits."""

    degree: int
    lambda_: float
    error_train: float
    error_val: float
    predictions: np.ndarray  # for Search.y_val
    model: FittedModel  # of the first split, which is the dataset's own


class Search:
    """Fits models of the type `spec` to `dataset`, and compares them on its validation rows."""

    def __init__(self, dataset: Dataset, spec: ModelSpec, seed: int) -> None:
        self.dataset, self.spec, self.seed = dataset, spec, seed
        rng, K = np.random.default_rng(seed), len(dataset.target.classes)
        train, val = dataset.rows["train"], dataset.rows["val"]
        pool = np.r_[train, val]
        self.metric = Metric(dataset.target.y[pool], K)
        self.classifier_count = K if K > 2 else 1

        # The error on one small validation set is noisy, so small tables are cross-validated.
        self.splits: list[Any] = [(train, val[: 2 * MAX_SEARCH_ROWS])]
        is_expensive = self.classifier_count * len(train) * dataset.encoder.column_count > 3e6
        if "val" not in dataset.source.subsets and len(val) < (400 if is_expensive else 4000):
            is_repeated = len(val) < 15 and K <= 2 and spec.degree_lookahead
            orders = [pool, rng.permutation(pool)] if is_repeated else [pool]
            self.splits = [
                np.split(np.roll(order, fold * len(val)), [len(train)])
                for order, fold in itertools.product(orders, range(FOLD_COUNT))
            ]
        # A Bayesian bootstrap, in which a row has one weight however often it is validated.
        rows, inverse = np.unique(np.hstack([val for _, val in self.splits]), return_inverse=True)
        self.y_val = dataset.target.y[rows][inverse]
        self.resamples = rng.exponential(size=(RESAMPLE_COUNT, len(rows)))[:, inverse]

    def run_trials(
        self, degree: int, lambdas: Sequence[float], row_count: int = MAX_SEARCH_ROWS
    ) -> list[Trial]:
        """Return a trial at `degree` for each of `lambdas`, fitted to `row_count` rows a split."""
        Z, y, results = self.dataset.Z, self.dataset.target.y, []
        for train, val in self.splits:
            Z_train, y_train = Z[train[:row_count]], y[train[:row_count]]
            map_features = PolynomialMap(Z_train, self.dataset.encoder.numeric_count, degree)
            X, Xval = map_features(Z_train), map_features(Z[val])
            thetas = self.spec.fit(X, y_train, lambdas, self.metric.K, self.seed)
            models = [FittedModel(self.spec, map_features, theta) for theta in thetas]
            results.append(
                [(fit, y_train, fit.compute_h(X), fit.compute_h(Xval)) for fit in models]
            )
        return [self._pool_splits(degree, *row) for row in zip(lambdas, *results, strict=True)]

    def search_degrees(self, lambdas: Sequence[float]) -> tuple[list[Trial], bool]:
        """Return trials from degree 1 up, and whether a limit ended them while still improving."""
        trials, encoder = self.run_trials(1, lambdas), self.dataset.encoder
        m = min(len(self.splits[0][0]), MAX_SEARCH_ROWS)
        lookahead = self.spec.degree_lookahead if encoder.numeric_count else 0
        for degree in itertools.count(2):
            best, n = find_best_trial(trials), encoder.count_features(degree)
            if degree > best.degree + lookahead or not best.error_val:
                break
            cost = len(self.splits) * self.classifier_count * (m + n) * n**2
            if (
                cost > self.spec.max_search_cost
                or degree > MAX_SEARCH_DEGREE
                or n > min(MAX_SEARCH_FEATURES, 2 * m)
                or not self.dataset.is_within_limits(degree)
            ):
                earlier_errors = [trial.error_val for trial in trials if trial.degree < degree - 1]
                return trials, best.error_val < 0.98 * min(earlier_errors, default=np.inf)
            trials += self.run_trials(degree, lambdas)
        return trials, False

    def select_trial(self, trials: list[Trial]) -> Trial:
        """Return the lowest degree in `trials` that the best one does not clearly beat."""
        best, baseline = find_best_trial(trials), self.metric.compute_baseline(self.y_val)
        best_errors = self.resample_error(best.predictions)
        # Three standard errors, not one, since the best is the minimum of many noisy estimates.
        # On few rows that exceeds any difference, so a large gain always counts.
        large_gain = best.error_val / 2 + 0.03 * baseline
        negligible_gain = best.error_val / 100 + 1e-12 * baseline
        for trial in find_best_trial_per_degree(trials):
            noise = 3 * np.std(self.resample_error(trial.predictions) - best_errors)
            if trial.error_val - best.error_val <= max(min(noise, large_gain), negligible_gain):
                return trial
        return best

    def resample_error(self, predictions: np.ndarray) -> np.ndarray:
        """Return the error of `predictions` on each bootstrap resample of the validation rows."""
        return self.metric.compute_error(self.y_val, predictions, self.resamples)

    def _pool_splits(self, degree: int, lambda_: float, *split_results: tuple) -> Trial:
        models, *arrays = zip(*split_results, strict=True)
        y_train, h_train, h_val = map(np.concatenate, arrays)
        weights = self.metric.tune_class_weights(self.y_val, h_val)
        predictions = predict_y(h_val * weights)
        error_train = self.metric.compute_error(y_train, predict_y(h_train * weights))
        error_val = np.fmin(self.metric.compute_error(self.y_val, predictions), np.inf)  # not NaN
        model = replace(models[0], class_weights=weights)
        return Trial(
            degree, float(lambda_), float(error_train), float(error_val), predictions, model
        )


def find_best_trial(trials: list[Trial]) -> Trial:
    """Return the lowest validation error to 4 digits. Ties go to the simpler model."""
    return min(trials, key=lambda t: (float(f"{t.error_val:.4g}"), t.degree, -t.lambda_))


def find_best_trial_per_degree(trials: list[Trial]) -> list[Trial]:
    """Return the best of `trials`, which are sorted by degree, at each degree."""
    groups = itertools.groupby(trials, lambda trial: trial.degree)
    return [find_best_trial(list(group)) for _, group in groups]
