"""Accuracies that are not the fraction of predictions that are right."""

from collections.abc import Iterator
from itertools import permutations

import numpy as np

from mlclass._core.comparison.diagnostic import Diagnostic
from mlclass._core.comparison.tolerance import Tolerance, find_mismatches
from mlclass._core.tracer.equivalence import is_integer_valued
from mlclass._core.tracer.graph import TracedValue
from mlclass.grader.scripts.evidence import Evidence
from mlclass.grader.scripts.records import build_diagnostic

MIN_LABELS = 10  # a shorter vector of integers is not taken for labels
MAX_CLASSES = 100  # that enter the accuracy of a broadcast comparison
# Predictions are off by one if shifting them gives at least this accuracy, and this gain.
MIN_SHIFTED_ACCURACY, MIN_SHIFT_GAIN = 0.4, 4
ROUNDING = Tolerance(1e-9)
EQUALITY_TERMS = {"==", "equal", "accuracyscore"}


def check_accuracy(evidence: Evidence) -> Iterator[Diagnostic]:
    """Report comparisons of predictions with labels that miscount the matches."""
    for value in evidence.values:
        if value.iteration_count != 1:
            continue
        vectors = [operand for operand in value.inputs if _is_label_vector(operand)]
        if EQUALITY_TERMS & value.statement.terms:
            for predictions, labels in permutations(vectors, 2):
                is_pair = predictions.shape == labels.shape and predictions.index > labels.index
                if is_pair and evidence.is_reliable(predictions):
                    yield from _check_comparison(value, predictions, labels)
        if "%" in value.statement.terms and not value.shape:
            for matches in vectors:
                yield from _check_remainder(value, matches)


def _is_label_vector(value: TracedValue) -> bool:
    is_complete = value.data.shape == value.shape
    return (
        len(value.shape) == 1
        and is_complete
        and len(value.data) >= MIN_LABELS
        and is_integer_valued(value)
    )


def _expresses_fraction(value: TracedValue, fraction: float, m: int) -> bool:
    """Return whether `value` is `fraction` itself, as a percentage, or as a count out of `m`."""
    forms = fraction * np.array([1, 100, m])
    return not value.shape and not find_mismatches(value.data, forms, ROUNDING).all()


def _check_remainder(value: TracedValue, matches: TracedValue) -> Iterator[Diagnostic]:
    count, m = matches.data.sum().item(), len(matches.data)
    is_remainder = "==" in matches.statement.terms and value.data == count % m
    if is_remainder and not _expresses_fraction(value, count / m, 0):
        yield build_diagnostic("accuracy-by-remainder", value.statement)


def _check_comparison(
    value: TracedValue, predictions: TracedValue, labels: TracedValue
) -> Iterator[Diagnostic]:
    p, y, m = predictions.data * 1.0, labels.data * 1.0, len(labels.data)
    accuracy = float(np.mean(p == y))
    classes, counts = np.unique(y, return_counts=True)
    # The mean of the m x m comparison of every prediction with every label
    pairwise = sum(
        np.mean(p == label) * count / m
        for label, count in zip(classes[:MAX_CLASSES], counts, strict=False)
    )
    is_pairwise = any(_expresses_fraction(value, pairwise * scale, m) for scale in (1, m))
    is_accuracy = _expresses_fraction(value, accuracy, m)
    if value.shape == (m, m) or (is_pairwise and not is_accuracy):
        names = {"predictions": predictions.name, "labels": labels.name}
        yield build_diagnostic("accuracy-broadcast", value.statement, **names)
    elif len(classes) > 2 and (is_accuracy or np.array_equal(value.data, p == y)):
        for shift, code in (1, "predictions-one-lower"), (-1, "predictions-one-higher"):
            if np.mean(p + shift == y) > max(MIN_SHIFTED_ACCURACY, MIN_SHIFT_GAIN * accuracy):
                yield build_diagnostic(code, value.statement)
        if _uses_zero_for_last_class(p, y):
            yield build_diagnostic("predictions-zero-for-last", value.statement, label=int(y.max()))


def _uses_zero_for_last_class(p: np.ndarray, y: np.ndarray) -> bool:
    """Return whether the predictions `p` have 0, and never K, where the labels `y` have K."""
    has_other_range = y.min() == 1 and p.min() == 0 and p.max() < y.max()
    return bool(has_other_range and np.mean(y[p == 0] == y.max()) > MIN_SHIFTED_ACCURACY)
