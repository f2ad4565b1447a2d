"""Predicted ratings that include each movie's mean twice."""

from collections.abc import Iterator

from mlclass._core.comparison.diagnostic import Diagnostic
from mlclass._core.tracer.events import are_identical
from mlclass._core.tracer.graph import TracedValue
from mlclass.grader.scripts.evidence import CourseCall, Evidence, find_ancestors, find_descendants
from mlclass.grader.scripts.records import build_diagnostic


def check_mean_normalisation(evidence: Evidence) -> Iterator[Diagnostic]:
    """Report a model trained on the raw ratings, to whose predictions the means are added."""
    for normalisation in evidence.find_calls("normalizeRatings"):
        if not (raw_ratings := normalisation.arguments.get("Y")):
            continue
        means = [result for result in normalisation.call.results if len(result.shape) == 1]
        derived_from_means = find_descendants(means)
        for value in evidence.values:
            is_sum = value in derived_from_means and "+" in value.statement.terms
            if is_sum and (training := _find_raw_training(evidence, value, raw_ratings)):
                yield build_diagnostic("mean-added-twice", training.site, line=value.statement.line)
                return


def _find_raw_training(
    evidence: Evidence, predictions: TracedValue, raw: TracedValue
) -> CourseCall | None:
    """Return the first training behind `predictions`, if all of them used the ratings `raw`."""
    ancestors = find_ancestors([predictions])
    trainings = [
        call for call in evidence.find_calls("cofiCostFunc") if call.arguments.get("Y") in ancestors
    ]
    are_raw = all(are_identical(raw.snapshot, call.arguments["Y"].snapshot) for call in trainings)
    return (
        trainings[0] if trainings and are_raw and predictions.shape[:1] == raw.shape[:1] else None
    )
