"""Detect inputs that may be derived from the target.

A table cannot prove leakage, since an exact law also predicts perfectly. So there are two levels:

- A column is *dominant* if it alone determines the target almost exactly. That only gives a note.
- A dominant column is *suspected* if it is a copy of the target, up to units or labels; or if,
  for a regression target, the other inputs predict the target too, yet far worse. A cause of
  the target rarely makes its other causes redundant, while a consequence always does.

Errors are fractions of the target's variance, and the test rows are never used.
"""

import numpy as np
import pandas as pd
from sklearn.linear_model import RidgeCV

from mlclass._core.comparison.diagnostic import Diagnostic
from mlclass.diagnosis.dataset import Dataset
from mlclass.diagnosis.features import TableEncoder
from mlclass.diagnosis.messages import make_diagnostic

MAX_ROWS = 5000  # bounds the time of the check
MAX_DOMINANT_ERROR = 0.01  # for a regression target
MAX_DOMINANT_CLASS_ERROR = 0.1  # admits a flag that contradicts the class on 2% of the rows
MAX_COPY_ERROR = 1e-7  # admits rounding to about four significant digits
MIN_ERROR_RATIO = 10  # of the other inputs' error to the dominant column's
# Together, these bound the error that irrelevant columns reach by chance.
MAX_INFORMATIVE_ERROR, CHANCE_FIT_ROWS = 0.95, 10
MAX_CLASS_SPREAD = 0.1  # of the standard deviation, for a column that is constant within a class
MIN_CLASS_ROWS = 10  # bounds the chance that a column is constant within a class by accident


def detect_leakage(dataset: Dataset) -> tuple[list[str], list[Diagnostic]]:
    """Return the suspected columns of `dataset`, and a note on each other dominant column."""
    encoders = dataset.encoder.encoders
    if len(encoders) < 2:
        return [], []
    rows = np.r_[dataset.rows["train"], dataset.rows["val"]][:MAX_ROWS]
    frame, y = dataset.source.frame.iloc[rows], dataset.target.y[rows]
    is_classification = len(dataset.target.classes) > 0
    # Ranks make the error independent of a monotonic transform, and of heavy tails.
    Y = y[:, None] == np.unique(y) if is_classification else pd.DataFrame(y).rank().to_numpy()
    max_error = MAX_DOMINANT_CLASS_ERROR if is_classification else MAX_DOMINANT_ERROR
    columns = {name: encode(frame[name])[0] for name, encode in encoders.items()}
    errors = {name: _estimate_error(x, Y.astype(float)) for name, x in columns.items()}
    dominant = [name for name in encoders if errors[name] < max_error]

    is_copy = _is_class_copy if is_classification else _is_linear_copy
    suspected = [name for name in dominant if is_copy(columns[name], y)]
    if dominant and not is_classification:
        other_error = _estimate_error_without(dataset, dominant, frame, Y)
        if other_error < MAX_INFORMATIVE_ERROR - CHANCE_FIT_ROWS / len(y):
            suspected += [name for name in dominant if other_error > MIN_ERROR_RATIO * errors[name]]
    notes = [make_diagnostic("dominant-column", column=n) for n in dominant if n not in suspected]
    return list(dict.fromkeys(suspected)), notes


def _estimate_error(x: np.ndarray, Y: np.ndarray) -> float:
    """Return the variance of `Y` given `x`, estimated from rows adjacent in `x`, as a fraction."""
    order = np.argsort(x, kind="stable")
    if Y.shape[1] == 1:  # NaN sorts last. It may identify a class, but not a regression target.
        order = order[: max(pd.notna(x).sum(), 2)]
    differences = np.diff(Y[order], axis=0)
    return float(np.mean(differences**2) / 2 / Y.var(axis=0).mean())


def _estimate_error_without(
    dataset: Dataset, excluded: list[str], frame: pd.DataFrame, Y: np.ndarray
) -> float:
    """Return the leave-one-out error of a linear fit of `Y` to the inputs not in `excluded`."""
    encoders = {name: e for name, e in dataset.encoder.encoders.items() if name not in excluded}
    if not encoders:
        return 1
    return float(-RidgeCV().fit(TableEncoder(encoders, frame)(frame), Y).best_score_ / Y.var())


def _is_linear_copy(x: np.ndarray, y: np.ndarray) -> bool:
    """Return whether `x` is the regression target `y` in other units."""
    return x.dtype == float and 1 - pd.Series(x).corr(pd.Series(y)) ** 2 < MAX_COPY_ERROR


def _is_class_copy(x: np.ndarray, y: np.ndarray) -> bool:
    """Return whether `x` is categorical, or nearly constant within one class of `y`.

    A measurement that merely separates the classes still varies within each.
    """
    if x.dtype != float:
        return True
    below_range = 2 * np.nanmin(x) - np.nanmax(x)  # so that NaN counts as a value of its own
    values = pd.Series(np.nan_to_num(x, nan=below_range))
    groups = values.groupby(y)
    spreads = (groups.quantile(0.9) - groups.quantile(0.1))[groups.size() >= MIN_CLASS_ROWS]
    return bool(
        spreads.min() < MAX_CLASS_SPREAD * values.clip(*values.quantile([0.005, 0.995])).std()
    )
