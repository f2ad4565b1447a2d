"""Map a table's columns to the design matrix X, using statistics of the training rows only."""

import math

import numpy as np
import pandas as pd
from sklearn.compose import ColumnTransformer
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

from mlclass.diagnosis.column_encoders import ColumnEncoder
from mlclass.ex1 import featureNormalize
from mlclass.ex5 import polynomial_terms

MAX_CATEGORIES = 50  # bounds the one-hot features of a column
MAX_SCALING_ROWS = 50_000  # bounds the time to estimate means and standard deviations
BLOCK_ROWS = 1000  # bounds the size of temporary arrays


class TableEncoder:
    """Maps a table to Z: the standardised numbers, followed by the one-hot categories."""

    def __init__(self, encoders: dict[str, ColumnEncoder], training_frame: pd.DataFrame) -> None:
        self.encoders = encoders
        encoded = self._encode_columns(training_frame)
        is_numeric = (encoded.dtypes == "float64").to_numpy()
        impute_mean = SimpleImputer(strategy="constant", fill_value=0, keep_empty_features=True)
        scale = make_pipeline(StandardScaler(), impute_mean)
        one_hot = OneHotEncoder(handle_unknown="ignore", max_categories=MAX_CATEGORIES)
        steps = [("numbers", scale, is_numeric), ("categories", one_hot, ~is_numeric)]
        self.transformer = ColumnTransformer(steps, sparse_threshold=0).fit(encoded)
        self.numeric_count = int(is_numeric.sum())
        self.column_count = self(training_frame[:1]).shape[1]

    def __call__(self, frame: pd.DataFrame) -> np.ndarray:
        return self.transformer.transform(self._encode_columns(frame))

    def count_features(self, degree: int) -> int:
        """Return the number of columns of X at `degree`, without the intercept."""
        term_count = math.comb(self.numeric_count + degree, degree) - 1
        return term_count + self.column_count - self.numeric_count

    def _encode_columns(self, frame: pd.DataFrame) -> pd.DataFrame:
        arrays = [array for name, encode in self.encoders.items() for array in encode(frame[name])]
        return pd.DataFrame(dict(enumerate(arrays)), copy=False)


class PolynomialMap:
    """Maps Z to X: ones, the numbers' products up to `degree`, and the categories, normalised."""

    def __init__(self, Z_train: np.ndarray, numeric_count: int, degree: int) -> None:
        self.numeric_count, self.degree = numeric_count, degree if numeric_count else 1
        # Normalisation cancels this factor, which keeps the powers of an outlier from overflowing.
        self.scale = np.abs(Z_train[:, :numeric_count]).max(axis=0).clip(1)
        _, self.mu, self.sigma = featureNormalize(self._compute_terms(Z_train[:MAX_SCALING_ROWS]))

    def __call__(self, Z: np.ndarray) -> np.ndarray:
        X = np.empty((len(Z), 1 + len(self.mu)), order="F")
        X[:, 0] = 1
        for start in range(0, len(Z), BLOCK_ROWS):
            terms = self._compute_terms(Z[start : start + BLOCK_ROWS])
            terms -= self.mu
            np.divide(terms, self.sigma, out=X[start : start + BLOCK_ROWS, 1:])
        return X

    def _compute_terms(self, Z: np.ndarray) -> np.ndarray:
        numbers, categories = np.hsplit(Z, [self.numeric_count])
        if self.degree > 1:
            numbers = polynomial_terms(numbers / self.scale, self.degree)
        return np.vstack([numbers.T, categories.T]).T
