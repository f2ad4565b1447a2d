"""The result of `diagnose`, as plain data."""

import json
from dataclasses import dataclass, fields
from typing import Any

import numpy as np


@dataclass(frozen=True, repr=False, eq=False, kw_only=True)
class Findings:
    verdict: str  # "high-bias", "high-variance", "good-fit" or "suspected-leakage"
    reason: str
    advice: list[str]
    codes: list[str]  # a stable identifier for each note, reason and piece of advice
    confidence: float  # the fraction of bootstrap resamples with this bias or variance verdict
    close: bool  # whether the confidence is low
    tells_little: bool  # whether even the achievable error is near the baseline
    leaking: list[str]  # the columns suspected of target leakage
    model: str
    model_reason: str
    target: str
    classes: list[Any] | None
    degree: int
    lambda_: float
    threshold: float | None  # of two skewed classes, the rare one is predicted above this
    seed: int

    # The fitted model's errors on `rows`: ‖h - y‖² / 2m, or the misclassification rate.
    error_train: float
    error_val: float
    error_test: float | None  # None if a .mat file has Xval but no Xtest

    # The evidence for the verdict: errors in the metric `measure`, pooled over `splits` splits.
    measure: str
    splits: int
    mean_error_train: float
    mean_error_val: float
    error_val_range: list[float]  # a 90% interval
    reference: str  # the model that estimates the achievable error
    error_reference: float
    error_baseline: float  # without inputs
    error_target: float
    degrees: list[dict[str, float]]  # each degree tried, at its best λ
    learning_curve: dict[str, list[Any]]
    validation_curve: dict[str, list[float]]
    per_class: list[dict[str, Any]] | None = None  # class, precision, recall, f1, rows
    confusion: list[list[int]] | None = None  # a row for each actual class

    worst: list[dict[str, Any]]  # validation rows: "line" or "row", "actual", "predicted", "error"
    inputs: list[str]
    set_aside: dict[str, str]  # the reason for each excluded column
    filled_in: list[Any]  # lines with an imputed input
    left_out: list[Any]  # lines without a target
    notes: list[str]
    rows: dict[str, np.ndarray]  # "train", "val" and "test": row indices, from 0

    def to_dict(self) -> dict[str, Any]:
        """Return the fields as JSON types, with the size of each subset in place of its rows.

        A label that JSON cannot represent, such as an interval or a timestamp, becomes a string.
        """
        values = {field.name.rstrip("_"): getattr(self, field.name) for field in fields(Findings)}
        values["rows"] = {subset: len(rows) for subset, rows in self.rows.items()}
        return json.loads(json.dumps(values, default=_convert_label))


def _convert_label(label: Any) -> Any:
    return label.item() if isinstance(label, np.number | np.bool) else str(label)
