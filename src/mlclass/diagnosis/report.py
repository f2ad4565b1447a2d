"""Render a diagnosis as plain text."""

import math
import textwrap
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from mlclass.diagnosis.findings import Findings
from mlclass.diagnosis.formatting import escape_control_characters, format_error, format_list

SUBSET_NAMES = frozendict(train="training", val="validation", test="test")
MAX_LISTED = 10  # classes in the confusion matrix, and worst examples
MAX_CELL_WIDTH = 36


def render_report(findings: Findings, figures: Sequence[Path] = (), width: int = 100) -> str:
    """Return the report of `findings` and the paths `figures`, wrapped to `width` columns."""
    figure_lines = [f"  {escape_control_characters(str(path))}" for path in figures]
    sections = [
        _render_summary(findings, width),
        _render_degrees(findings),
        _render_classes(findings),
        _render_worst_examples(findings),
        ["Figures", *figure_lines] if figures else [],
        _render_final_errors(findings),
        _render_comparison(findings),
        _render_verdict(findings, width),
    ]
    return "\n\n".join("\n".join(lines) for lines in sections if lines)


def _render_summary(findings: Findings, width: int) -> list[str]:
    kind = (
        f"classes: {format_list(findings.classes, MAX_LISTED)}" if findings.classes else "numeric"
    )
    sizes = ", ".join(f"{len(findings.rows[key]):,} {name}" for key, name in SUBSET_NAMES.items())
    entries = [
        ("Target", f"{findings.target} ({kind})"),
        ("Inputs", format_list(findings.inputs)),
        ("Model", f"{findings.model} ({findings.model_reason})"),
        ("Rows", f"{sizes} (seed {findings.seed})"),
        *(("Note", note) for note in findings.notes),
    ]
    return [_wrap_text(text, label.ljust(8), width) for label, text in entries]


def _render_degrees(findings: Findings) -> list[str]:
    rows = []
    for degree, lambda_, train, val in map(dict.values, findings.degrees):
        marker = "<- used" if degree == findings.degree else ""
        rows.append([degree, lambda_, *_format_errors(findings, train, val), marker])
    table = _render_table(["degree", "lambda", "training", "validation", ""], rows)
    return [f"Errors by degree ({_describe_metric(findings)})", *table]


def _render_classes(findings: Findings) -> list[str]:
    if not (findings.classes and findings.per_class and findings.confusion):
        return []
    labels = findings.classes if len(findings.classes) <= MAX_LISTED else []
    rows = []
    for scores, counts in zip(findings.per_class, findings.confusion, strict=True):
        percentages = [f"{scores[name]:.0%}" for name in ("precision", "recall", "f1")]
        rows.append([scores["class"], scores["rows"], *percentages, *counts[: len(labels)]])
    lines = ["Validation rows by class" + (", with the confusion matrix" if labels else "")]
    lines += _render_table(["class", "rows", "precision", "recall", "F1", *labels], rows)
    if findings.threshold:
        lines.append(f"  The rare class is predicted where its h exceeds {findings.threshold:.2g}.")
    return lines


def _render_worst_examples(findings: Findings) -> list[str]:
    if not findings.worst:
        return ["Worst validation examples: none is wrong"]
    header = [*list(findings.worst[0])[:3], "margin" if findings.classes else "error"]
    rows = [list(example.values()) for example in findings.worst[:MAX_LISTED]]
    return ["Worst validation examples", *_render_table(header, rows)]


def _render_final_errors(findings: Findings) -> list[str]:
    errors = [findings.error_train, findings.error_val, findings.error_test]
    if findings.classes:
        rows = [["misclassified", *_format_errors(findings, *errors)]]
    else:
        roots = [error and math.sqrt(2 * error) for error in errors]
        rows = [
            ["half the mean square", *_format_errors(findings, *errors)],
            ["root mean square", *_format_errors(findings, *roots)],
        ]
    title = f"Errors at degree {findings.degree}, lambda {findings.lambda_:g}"
    return [title, *_render_table(["", *SUBSET_NAMES.values()], rows)]


def _render_comparison(findings: Findings) -> list[str]:
    low, high = _format_errors(findings, *findings.error_val_range)
    entries = [
        ("this model", findings.mean_error_val, f"90% within {low} to {high}"),
        (findings.reference, findings.error_reference, ""),
        ("no inputs", findings.error_baseline, ""),
        ("target", findings.error_target, ""),
    ]
    rows = [[name, *_format_errors(findings, error), comment] for name, error, comment in entries]
    title = f"Comparison with the achievable error ({_describe_metric(findings)})"
    return [title, *_render_table(["", "validation", ""], rows)]


def _render_verdict(findings: Findings, width: int) -> list[str]:
    caveats = {"uninformative inputs": findings.tells_little, "low confidence": findings.close}
    suffix = ", ".join(caveat for caveat, applies in caveats.items() if applies)
    return [
        f"Verdict: {findings.verdict}" + (f" ({suffix})" if suffix else ""),
        _wrap_text(findings.reason, "  ", width),
        "What to try next",
        *(_wrap_text(step, "  - ", width) for step in findings.advice),
    ]


def _describe_metric(findings: Findings) -> str:
    return findings.measure + (f", over {findings.splits} splits" if findings.splits > 1 else "")


def _format_errors(findings: Findings, *errors: float | None) -> list[str]:
    is_rate = bool(findings.classes)
    return ["" if error is None else format_error(error, is_rate) for error in errors]


def _wrap_text(text: str, prefix: str, width: int) -> str:
    return textwrap.fill(
        escape_control_characters(text),
        width,
        initial_indent=prefix,
        subsequent_indent=" " * len(prefix),
        break_on_hyphens=False,
    )


def _render_table(header: list[Any], rows: list[list[Any]]) -> list[str]:
    cells = [list(map(_format_cell, row)) for row in (header, *rows)]
    widths = [max(map(len, column)) + 2 for column in zip(*cells, strict=True)]
    return ["".join(map(str.rjust, row, widths, strict=True)).rstrip() for row in cells]


def _format_cell(value: Any) -> str:
    if isinstance(value, float):
        return f"{value:.6g}"
    return escape_control_characters(str(value))[:MAX_CELL_WIDTH]
