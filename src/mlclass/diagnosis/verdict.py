"""Compare a model's validation error with the achievable error, and derive advice.

Invariant: `high-bias` requires evidence that another model does better on the same rows. The
relative margins were tuned on the TUNING_TABLES of tests/tools/measure_verdicts.py.
"""

from collections import Counter
from dataclasses import dataclass
from typing import Any

import numpy as np

from mlclass._core.comparison.diagnostic import Diagnostic
from mlclass.diagnosis.messages import make_diagnostic
from mlclass.diagnosis.metrics import Metric, predict_y
from mlclass.diagnosis.models import run_reference_model
from mlclass.diagnosis.search import Search, Trial
from mlclass.ex5 import bias_or_variance

UNINFORMATIVE_FRACTION = 0.8  # of the baseline; an achievable error above it sets `tells_little`
MIN_F1 = 0.5  # a class below it is missed
MIN_CLASS_ROWS = 20  # a missed class with fewer rows lacks data
MIN_CONFIDENCE = 0.85
CLEAR_IMPROVEMENT = 0.9  # another model is advised below this fraction of the validation error
NOISE_STANDARD_ERRORS = 2.5  # bounds the chance of `high-bias` from sampling noise, at about 1%
VERDICTS = frozendict(
    {
        "large-gap": "high-variance",
        "underfits": "high-bias",
        "overfits": "high-variance",
        "rare-class": "high-variance",
        "meets-target": "good-fit",
    }
)
LEAKAGE_VERDICT = "suspected-leakage"


@dataclass(frozen=True)
class Evidence:
    """What a verdict depends on, measured on the validation rows or on one resample of them."""

    train: float
    val: float
    achievable: float
    baseline: float
    f1: np.ndarray  # of each class
    noise: float  # the standard error of `val - achievable`

    def compute_target(self, metric: Metric) -> float:
        """Return the highest validation error that counts as matching the achievable one."""
        error, baseline = self.achievable, self.baseline
        margin = 0.15 * error + 0.025 if metric.K else 0.5 * error + 0.01 * baseline
        margin = min(margin, abs(baseline - error) / 4)
        # One outlier can make any difference look like noise, so that margin has a bound too.
        return error + max(margin, min(NOISE_STANDARD_ERRORS * self.noise, error / 2))

    def classify(self, metric: Metric) -> str:
        """Return the key of VERDICTS that applies."""
        if self.val - self.train > max(self.train, 0.2 * self.baseline):
            return "large-gap"  # on so few rows, the reference model is inaccurate too
        if self.val > self.compute_target(metric):
            is_biased = bias_or_variance(self.train, self.val, self.achievable) == "high-bias"
            return "underfits" if is_biased else "overfits"
        if metric.K and 0 < metric.class_counts[self.f1 < MIN_F1].max(initial=0) < MIN_CLASS_ROWS:
            return "rare-class"
        return "meets-target"


@dataclass(frozen=True)
class Assessment:
    verdict: str
    confidence: float
    is_uninformative: bool
    reference_name: str
    error_reference: float
    error_target: float
    error_baseline: float
    error_val_range: list[float]
    diagnostics: tuple[Diagnostic, ...]  # reasons and advice


def assess_trial(
    search: Search, trial: Trial, selected: Trial, next_degree: int | None, leaking: list[str]
) -> Assessment:
    """Return the assessment of `trial`.

    `selected` is what `search` selects when degree and λ are both free, `next_degree` is worth
    trying beyond the search, and `leaking` lists the columns suspected of target leakage.
    """
    metric, y = search.metric, search.y_val
    reference_name, reference_predictions = _predict_with_reference(search)
    reference = float(metric.compute_error(y, reference_predictions))
    evidence, resampled = _collect_evidence(search, trial, selected, reference_predictions)
    case = evidence.classify(metric)
    votes = Counter(VERDICTS[sample.classify(metric)] for sample in resampled)
    confidence = votes.pop(VERDICTS[case], 0) / len(resampled)
    is_uninformative = evidence.achievable > UNINFORMATIVE_FRACTION * evidence.baseline
    values: dict[str, Any] = {
        "verdict": VERDICTS[case],
        "is_rate": metric.K > 0,
        "train": evidence.train,
        "val": evidence.val,
        "target": evidence.compute_target(metric),
        "baseline": evidence.baseline,
        "reference": reference,
        "reference_name": reference_name,
        "selected": selected.error_val,
        "degree": selected.degree,
        "lambda_": selected.lambda_,
        "next_degree": next_degree,
        "classes": search.dataset.target.classes[evidence.f1 < MIN_F1].tolist(),
        "min_f1": MIN_F1,
        "alternatives": list(votes),
        "columns": leaking,
    }
    reasons = {
        case: True,
        "uninformative-inputs": is_uninformative,
        "missed-classes": values["classes"],
        "low-confidence": confidence < MIN_CONFIDENCE,
    }
    conditions = reasons | _select_advice(search, trial, case, is_uninformative, values)
    if leaking:
        conditions = {"target-leakage": True, "remove-leakage": True}
    return Assessment(
        verdict=LEAKAGE_VERDICT if leaking else VERDICTS[case],
        confidence=confidence,
        is_uninformative=is_uninformative,
        reference_name=reference_name,
        error_reference=reference,
        error_target=values["target"],
        error_baseline=evidence.baseline,
        error_val_range=np.quantile([sample.val for sample in resampled], [0.05, 0.95]).tolist(),
        diagnostics=tuple(
            make_diagnostic(code, **values) for code in conditions if conditions[code]
        ),
    )


def _predict_with_reference(search: Search) -> tuple[str, np.ndarray]:
    """Return the reference model's name, and its predictions for `search.y_val`."""
    Z, y, metric = search.dataset.Z, search.dataset.target.y, search.metric
    results = [run_reference_model(Z, y, train, val, metric.K) for train, val in search.splits]
    names, scores = zip(*results, strict=True)
    h = np.concatenate(scores)
    return names[0], predict_y(h * metric.tune_class_weights(search.y_val, h))


def _collect_evidence(
    search: Search, trial: Trial, selected: Trial, reference_predictions: np.ndarray
) -> tuple[Evidence, list[Evidence]]:
    """Return the evidence on the validation rows, and on each resample of them."""
    metric, y, resamples = search.metric, search.y_val, search.resamples
    candidates = [trial.predictions, selected.predictions, reference_predictions]
    errors = [float(metric.compute_error(y, predictions)) for predictions in candidates]
    resampled_errors = np.array(list(map(search.resample_error, candidates)))
    noise = float(np.std(resampled_errors[0] - resampled_errors[np.argmin(errors)]))
    baseline, f1 = float(metric.compute_baseline(y)), metric.compute_f1(y, trial.predictions)
    samples = zip(
        resampled_errors[0],
        resampled_errors.min(axis=0),
        metric.compute_baseline(y, resamples),
        metric.compute_f1(y, trial.predictions, resamples),
        strict=True,
    )
    return (
        Evidence(trial.error_train, trial.error_val, min(errors), baseline, f1, noise),
        [Evidence(trial.error_train, *sample, noise) for sample in samples],
    )


def _select_advice(
    search: Search, trial: Trial, case: str, is_uninformative: bool, values: dict[str, Any]
) -> dict[str, Any]:
    """Return whether each advice code applies to `trial`, given its `case` and message `values`."""
    is_good, underfits = case == "meets-target", case == "underfits"
    is_beaten = not is_good and values["selected"] < CLEAR_IMPROVEMENT * trial.error_val
    trees_win = values["reference"] < CLEAR_IMPROVEMENT * min(trial.error_val, values["selected"])
    return {
        "use-selected-model": is_beaten,
        "decrease-lambda": is_beaten and underfits and trial.lambda_ > values["lambda_"],
        "increase-degree": underfits and values["next_degree"],
        "use-flexible-model": trees_win and not is_good and not is_uninformative,
        "add-features": underfits or (is_good and (is_uninformative or values["classes"])),
        "more-examples-will-not-help": underfits,
        "add-examples": case in ("large-gap", "overfits"),
        "add-class-examples": values["classes"] and not is_uninformative,
        "remove-features": case == "large-gap" and len(search.dataset.encoder.encoders) > 1,
        "report-test-error": is_good and not is_uninformative,
        "inspect-errors": is_good and not is_uninformative,
    }
