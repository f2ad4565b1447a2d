"""The stages of `diagnose`: load, prepare, search, fit the learning curve, assess."""

import math
import numbers
import os
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np
import pandas as pd
from sklearn import config_context
from sklearn.metrics import confusion_matrix, precision_recall_fscore_support
from threadpoolctl import threadpool_limits

from mlclass._core.comparison.diagnostic import Diagnostic
from mlclass.common.io import ReadOptions
from mlclass.diagnosis.dataset import Dataset, prepare_dataset
from mlclass.diagnosis.leakage import detect_leakage
from mlclass.diagnosis.messages import ADVICE, NOTES, REASONS, make_diagnostic, render_messages
from mlclass.diagnosis.metrics import predict_y
from mlclass.diagnosis.models import MODELS
from mlclass.diagnosis.result import Diagnosis
from mlclass.diagnosis.search import (
    FOLD_COUNT,
    MAX_SEARCH_ROWS,
    FittedModel,
    Search,
    Trial,
    find_best_trial_per_degree,
)
from mlclass.diagnosis.sources import append_target, load_source
from mlclass.diagnosis.verdict import MIN_CONFIDENCE, assess_trial
from mlclass.ex5 import worst_examples

MAX_DEGREE = 30
# A classifier's final fit uses this many rows or entries of X, whichever is more rows.
MAX_FIT_ROWS, MAX_FIT_ENTRIES = 100_000, 15_000_000


def diagnose(
    data: Any,
    y: Any = None,
    *,
    target: str | int | None = None,
    model: str | None = None,
    degree: int | None = None,
    lambda_: float | None = None,
    seed: int = 0,
    ignore: Sequence[str | int] | str = (),
    header: bool | None = None,
    decimal: str | None = None,
    encoding: str | None = None,
) -> Diagnosis:
    """Fit a model to a table, and return it with a verdict on its bias and variance.

    `data` is a path, a DataFrame, a 2-D array or a pair (X, y); `y` may also be passed separately.
    `target` is a column's name or its number from 1, the last by default. `model` is "linear",
    "logistic" or "network", and is inferred from the target by default. `degree` and `lambda_` are
    selected on the validation rows unless given. `seed` determines the split. `ignore` lists
    columns to exclude. `header`, `decimal` and `encoding` are those of `load`.
    """
    _validate_options(model, degree, lambda_, seed)
    if y is None and isinstance(data, tuple) and len(data) == 2:
        data, y = data
    if y is not None:
        if target is not None or isinstance(data, str | os.PathLike):
            raise ValueError("y needs a table in memory; to select a file's column, pass target=")
        data = append_target(data, y)
    source = load_source(data, ReadOptions(header, decimal, encoding), target)

    with _configure_solvers(len(source.frame)):
        ignored = [ignore] if isinstance(ignore, str | int) else ignore
        dataset = prepare_dataset(source, target, model, ignored, int(seed))
        if not dataset.is_within_limits(min_degree := int(degree or 1)):
            raise ValueError(
                f"{dataset.describe_size(min_degree)}: ignore some columns, or lower the degree"
            )
        model = model or ("logistic" if len(dataset.target.classes) else "linear")
        search = Search(dataset, MODELS[model], int(seed))
        return _run_diagnosis(search, model, degree and int(degree), lambda_)


def _validate_options(model: Any, degree: Any, lambda_: Any, seed: Any) -> None:
    if model not in (None, *MODELS):
        raise ValueError(f"model is {model!r}, but must be one of {', '.join(MODELS)}")
    if degree is not None and degree not in range(1, MAX_DEGREE + 1):
        raise ValueError(f"degree is {degree}, but must be from 1 to {MAX_DEGREE}")
    if lambda_ is not None and not 0 <= lambda_ < math.inf:
        raise ValueError(f"lambda is {lambda_}, but must be finite and non-negative")
    if not isinstance(seed, numbers.Integral) or seed < 0:
        raise ValueError(f"seed is {seed}, but must be a non-negative integer")


@contextmanager
def _configure_solvers(row_count: int) -> Iterator[None]:
    """Disable threads and input checks, which slow down the hundreds of small fits of a search.

    Also suppresses warnings about the ill-conditioned fits that a search tries and discards.
    """
    with (
        threadpool_limits(1, "openmp" if row_count > MAX_FIT_ROWS else None),
        config_context(assume_finite=True, skip_parameter_validation=True),
        warnings.catch_warnings(action="ignore", category=UserWarning),
        warnings.catch_warnings(action="ignore", category=RuntimeWarning),
    ):
        yield


def _run_diagnosis(
    search: Search, model: str, degree: int | None, lambda_: float | None
) -> Diagnosis:
    """Select whichever of `degree` and `lambda_` is None, and fit and assess that model."""
    dataset, metric = search.dataset, search.metric
    trials, next_degree, search_notes = _run_search(search, degree, lambda_)
    at_lambda = [trial for trial in trials if lambda_ in (None, trial.lambda_)]
    choice = search.select_trial([trial for trial in at_lambda if degree in (None, trial.degree)])
    at_degree = [trial for trial in trials if trial.degree == choice.degree]

    sizes = _choose_curve_sizes(search, choice.degree)
    curve = [search.run_trials(choice.degree, [choice.lambda_], size)[0] for size in sizes]
    final = curve[-1]
    if sizes[-1] > MAX_SEARCH_ROWS:
        note = make_diagnostic("subsampled", sample_size=MAX_SEARCH_ROWS, size=sizes[-1])
        search_notes.append(note)

    leaking, leakage_notes = detect_leakage(dataset)
    assessment = assess_trial(search, final, search.select_trial(trials), next_degree, leaking)
    diagnostics = [*dataset.notes, *leakage_notes, *search_notes, *assessment.diagnostics]
    weights, row_labels = final.model.class_weights, dataset.source.frame.index
    has_threshold = metric.is_skewed and metric.K == 2
    return Diagnosis(
        verdict=assessment.verdict,
        reason=" ".join(render_messages(diagnostics, REASONS)),
        advice=render_messages(diagnostics, ADVICE),
        notes=render_messages(diagnostics, NOTES),
        codes=[diagnostic.code for diagnostic in diagnostics],
        confidence=assessment.confidence,
        close=assessment.confidence < MIN_CONFIDENCE and not leaking,
        tells_little=assessment.is_uninformative,
        leaking=leaking,
        model=model,
        model_reason=dataset.target.reason,
        target=dataset.target.name,
        classes=dataset.target.classes.tolist() or None,
        degree=final.degree,
        lambda_=final.lambda_,
        threshold=float(weights.min() / weights.sum()) if has_threshold else None,
        seed=search.seed,
        **_compute_subset_errors(search, final),
        measure=metric.name,
        splits=len(search.splits),
        mean_error_train=final.error_train,
        mean_error_val=final.error_val,
        error_val_range=assessment.error_val_range,
        reference=assessment.reference_name,
        error_reference=assessment.error_reference,
        error_baseline=assessment.error_baseline,
        error_target=assessment.error_target,
        degrees=_tabulate_errors(
            find_best_trial_per_degree(at_lambda), "degree", "lambda_"
        ).to_dict("records"),
        learning_curve={"sizes": sizes} | _tabulate_errors(curve).to_dict("list"),
        validation_curve=_tabulate_errors(at_degree, "lambda_").to_dict("list"),
        **(_score_classes(search, final) if metric.K else {}),
        worst=_find_worst_examples(dataset, final.model),
        inputs=list(dataset.encoder.encoders),
        set_aside=dataset.excluded_columns,
        filled_in=row_labels[dataset.is_imputed].tolist(),
        left_out=row_labels[np.isnan(dataset.target.y)].tolist(),
        rows=dataset.rows,
        diagnostics=tuple(diagnostics),
        dataset=dataset,
        fitted_model=final.model,
    )


def _run_search(
    search: Search, degree: int | None, lambda_: float | None
) -> tuple[list[Trial], int | None, list[Diagnostic]]:
    """Return trials that include `degree` and `lambda_`, a higher degree to advise, and notes."""
    lambdas = sorted({*search.spec.lambdas, *([] if lambda_ is None else [lambda_])})
    trials, is_truncated = search.search_degrees(lambdas)
    last_degree, next_degree = trials[-1].degree, trials[-1].degree + 1
    if degree and degree > last_degree:
        return trials + search.run_trials(degree, lambdas), None, []
    if not is_truncated:
        return trials, None, []
    code = "degree-limit" if last_degree > 1 else "only-degree-one"
    note = make_diagnostic(
        code, degree=last_degree, cause=search.dataset.describe_size(next_degree)
    )
    return trials, next_degree if search.dataset.is_within_limits(next_degree) else None, [note]


def _choose_curve_sizes(search: Search, degree: int) -> list[int]:
    """Return the learning curve's training-set sizes. The last is that of the final model."""
    dataset, m = search.dataset, len(search.dataset.rows["train"])
    if search.metric.K:
        m = min(m, max(MAX_FIT_ROWS, MAX_FIT_ENTRIES // dataset.encoder.count_features(degree)))
    if m > MAX_SEARCH_ROWS:
        sizes = np.geomspace(100, m, 6)
    else:
        sizes = np.linspace(0, m, 6 if search.metric.K else 11)[1:].clip(2)
    return np.unique(sizes.round().astype(int)).tolist()


def _compute_subset_errors(search: Search, trial: Trial) -> dict[str, Any]:
    """Return `error_train`, `error_val` and `error_test`: the course's error of `trial.model`."""
    dataset, errors = search.dataset, dict[str, Any]()
    for subset, rows in dataset.rows.items():
        if not len(rows):
            errors[f"error_{subset}"] = None
        elif subset == "train" and len(search.splits) == 1 and not search.metric.K:
            errors["error_train"] = trial.error_train  # avoids a pass over a large table
        else:
            predictions = predict_y(trial.model(dataset.Z[rows]))
            losses = search.metric.compute_losses(dataset.target.y[rows], predictions)
            errors[f"error_{subset}"] = float(losses.mean())
    return errors


def _tabulate_errors(trials: list[Trial], *attributes: str) -> pd.DataFrame:
    """Return a row for each of `trials`, with its `attributes` and its two errors."""
    names = (*attributes, "error_train", "error_val")
    return pd.DataFrame({name.rstrip("_"): [getattr(t, name) for t in trials] for name in names})


def _score_classes(search: Search, trial: Trial) -> dict[str, Any]:
    """Return `per_class` and `confusion` for `trial`, counting each validation row once."""
    row_count = sum(len(val) for _, val in search.splits[:FOLD_COUNT])
    y, predictions = search.y_val[:row_count], trial.predictions[:row_count]
    labels = np.arange(1, search.metric.K + 1)
    scores = precision_recall_fscore_support(
        y, predictions, labels=labels, average=None, zero_division=0
    )
    rows = zip(*(array.tolist() for array in (search.dataset.target.classes, *scores)), strict=True)
    keys = ("class", "precision", "recall", "f1", "rows")
    return {
        "per_class": [dict(zip(keys, row, strict=True)) for row in rows],
        "confusion": confusion_matrix(y, predictions, labels=labels).tolist(),
    }


def _find_worst_examples(dataset: Dataset, model: FittedModel) -> list[dict[str, Any]]:
    """Return the validation rows on which `model` has the largest errors, largest first."""
    source, classes, val = dataset.source, dataset.target.classes, dataset.rows["val"]
    y, h = dataset.target.y[val], model(dataset.Z[val])
    indices, errors = worst_examples(y, h, count=25 if source.has_images else 10)
    actual, predicted = y[indices], h[indices]
    if len(classes):
        actual, predicted = classes[actual.astype(int) - 1], classes[predicted.argmax(axis=1)]
    labels = source.frame.index[val[indices]].tolist()
    columns = {source.row_noun: labels, "actual": actual, "predicted": predicted, "error": errors}
    return pd.DataFrame(columns).to_dict("records")
