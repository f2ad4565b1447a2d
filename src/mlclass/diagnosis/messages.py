"""The English text of each diagnostic code. The code's table says where the report shows it."""

from collections.abc import Iterable, Mapping
from typing import Any

from mlclass._core.comparison.diagnostic import Diagnostic
from mlclass.diagnosis.formatting import format_error, format_list

NOTES = frozendict(
    {
        "reader-note": "{text}",
        "unused-variables": "Unused variables: {names}.",
        "predefined-split": "The file's own split was used.",
        "merged-labels": "Labels that differ only in case, spacing or a full stop were merged.",
        "excluded-columns": "Excluded ({reason}): {columns}.",
        "categorical-columns": "Encoded as categories: {columns}.",
        "date-features": "Features from the dates in {column!r}: {features}.",
        "unparsed-dates": "{column!r} is not a date on {rows} ({fields}), and counts as missing.",
        "missing-target": "Excluded, because the target is missing: {rows}.",
        "missing-inputs": (
            "Missing values on {rows}: numbers were imputed with the training mean, and missing "
            "text is a category of its own."
        ),
        "extreme-values": (
            "{column!r} is {fields} on {rows}, while 90% of it is from {low:g} to {high:g}. These "
            "rows were used: check them for entry errors."
        ),
        "dominant-column": (
            "{column!r} alone determines the target almost exactly. Check that it is known before "
            "the target is."
        ),
        "degree-limit": (
            "The search stopped at its limit, degree {degree}, while still improving: {cause}."
        ),
        "only-degree-one": "Only degree 1 was tried: {cause}.",
        "subsampled": "Selection used {sample_size:,} training rows, and the final fit {size:,}.",
    }
)
REASONS = frozendict(
    {
        "target-leakage": (
            "Target leakage is suspected in {columns}: on its own, it determines the target almost "
            "exactly and makes the other inputs redundant. If it is known before the target is, "
            "the verdict is {verdict}."
        ),
        "large-gap": "The validation error, {val}, is far above the training error, {train}.",
        "underfits": (
            "The validation error, {val}, exceeds the target of {target}, and the training error "
            "is high too: {train}."
        ),
        "overfits": (
            "The validation error, {val}, exceeds the target of {target}, mostly through its gap "
            "from the training error, {train}."
        ),
        "rare-class": "The validation error is {val}, but a class has too few rows.",
        "meets-target": "The validation error, {val}, is within the target of {target}.",
        "uninformative-inputs": (
            "The inputs carry little information about the target: {reference_name} get "
            "{reference}, and the baseline without inputs gets {baseline}."
        ),
        "missed-classes": "Classes with an F1 under {min_f1:.0%}: {classes}.",
        "low-confidence": "Confidence is low: other validation rows might give {alternatives}.",
    }
)
ADVICE = frozendict(
    {
        "remove-leakage": "If {columns} is derived from the target, exclude it with --ignore.",
        "use-selected-model": "Try degree {degree}, lambda {lambda_:g}: it gets {selected}.",
        "decrease-lambda": "Decrease lambda.",
        "increase-degree": "Try --degree {next_degree}, beyond the search.",
        "use-flexible-model": (
            "Use a more flexible model: {reference_name} get {reference} from the same columns."
        ),
        "add-features": "Add features that carry more information about the target.",
        "more-examples-will-not-help": "Do not collect more examples yet: they will not help.",
        "add-examples": "Get more training examples.",
        "add-class-examples": "Get more examples of {classes}, and check their labels.",
        "remove-features": "Use fewer features (--ignore).",
        "report-test-error": "Report the test error as the expected error on new rows.",
        "inspect-errors": "Inspect the worst examples: what they share suggests the next feature.",
    }
)
ERROR_FIELDS = ("train", "val", "target", "selected", "reference", "baseline")


def make_diagnostic(code: str, **values: Any) -> Diagnostic:
    """Return the diagnostic `code`, whose message has the fields `values`."""
    return Diagnostic(code, values=frozendict(values))


def render_messages(diagnostics: Iterable[Diagnostic], templates: Mapping[str, str]) -> list[str]:
    """Return the text of those `diagnostics` whose code is in `templates`."""
    return [
        templates[diagnostic.code].format_map(_format_values(diagnostic.values))
        for diagnostic in diagnostics
        if diagnostic.code in templates
    ]


def _format_values(values: Mapping[str, Any]) -> dict[str, Any]:
    formatted = dict(values)
    for name, value in values.items():
        if name in ERROR_FIELDS:
            formatted[name] = format_error(value, values["is_rate"])
        elif isinstance(value, list):
            formatted[name] = format_list(value)
    return formatted
