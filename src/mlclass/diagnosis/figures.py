"""Plot exercise 5's curves with the achievable error, and the worst examples if they are images."""

import warnings
from pathlib import Path
from typing import Any

import numpy as np

from mlclass.common.figures import BELOW, GREEN, RED, save
from mlclass.diagnosis.findings import Findings
from mlclass.diagnosis.formatting import escape_control_characters
from mlclass.diagnosis.sources import Source
from mlclass.ex3 import plot_labelled_digits
from mlclass.ex5 import plot_learning_curve, plot_validation_curve


def save_figures(findings: Findings, source: Source, directory: Path, prefix: str) -> list[Path]:
    """Save the plots of `findings` in `directory`, named from `prefix`. Returns their paths."""
    sizes, train, val = map(np.array, findings.learning_curve.values())
    axes = plot_learning_curve(train, val, sizes)
    axes.set_xscale("log" if sizes[-1] > 50 * sizes[0] else "linear")
    title = f"degree {findings.degree}, λ = {findings.lambda_:g}: {findings.verdict}"
    axes_by_name = {"learning-curve": _annotate_axes(axes, findings, title, max(*train, *val))}

    # Rounded, and largest first, so that the λ marked best is the one that selection chooses.
    curve = (
        [float(f"{x:.4g}") for x in values[::-1]] for values in findings.validation_curve.values()
    )
    lambdas, train, val = map(np.array, curve)
    axes = plot_validation_curve(lambdas, train, val)
    axes.tick_params("x", labelrotation=45)
    axes_by_name["validation-curve"] = _annotate_axes(
        axes, findings, f"degree {findings.degree}", max(*train, *val)
    )

    if source.has_images and findings.classes and findings.worst:
        images = (
            source.frame.loc[[row["row"] for row in findings.worst]].fillna(0).to_numpy()[:, :-1]
        )
        captions = [f"{row['actual']} → {row['predicted']}" for row in findings.worst]
        axes_by_name["worst-examples"] = axes = plot_labelled_digits(images, captions)
        axes.set_title("Worst validation examples: actual → predicted")

    paths = {directory / f"{prefix}{name}.png": axes for name, axes in axes_by_name.items()}
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # a name in a script the font lacks
        for path, axes in paths.items():
            save(axes.figure, path)
    return list(paths)


def _annotate_axes(axes: Any, findings: Findings, title: str, max_error: float) -> Any:
    """Add `title` and the reference and target lines to `axes`, scaled to show `max_error`."""
    axes.axhline(
        findings.error_reference, color=RED, linestyle="-.", label=findings.reference.capitalize()
    )
    axes.axhline(findings.error_target, color=GREEN, linestyle="--", label="Target")
    target_name = escape_control_characters(findings.target)[:30]
    axes.set_title(f"{target_name}, {title}", parse_math=False)
    axes.set_ylabel(f"Error: {findings.measure}")
    max_error = max(max_error, findings.error_target, findings.error_reference)
    if findings.classes:
        axes.yaxis.set_major_formatter(lambda rate, _: f"{100 * rate:.3g}%")
    elif (
        max_error > 20 * findings.error_target > 0
    ):  # on a linear axis, one large error hides the rest
        axes.set_yscale("symlog", linthresh=10 ** np.floor(np.log10(findings.error_target)))
        max_error *= 2
    axes.set_ylim(0, 1.08 * max_error or 1)
    axes.legend(**BELOW | {"bbox_to_anchor": (0.5, -0.22)})  # below the rotated tick labels
    return axes
