"""Render comparisons and their causes in English."""

import reprlib

import numpy as np

from mlclass._core.comparison.causes import find_common_cause
from mlclass._core.comparison.diagnostic import Diagnostic
from mlclass._core.comparison.formatting import format_number, format_shape
from mlclass._core.comparison.idioms import get_idiom
from mlclass._core.comparison.results import Comparison, Mismatch, find_causes

MAX_RENDERED_MISMATCHES = 3
SIGN_HINT = (
    "are Octave's times -1. For eigenvectors or singular vectors either sign is correct: "
    "see assert_parity's up_to_sign"
)
CAUSE_MESSAGES = frozendict(
    {
        "transposed": "the array is transposed",
        "unrolled": "the entries are correct, but not reshaped to Octave's shape",
        "reshaped": "the entries are correct, but in another shape",
        "range-end": "off by one: {difference}",
        "broadcast": "a column and a 1-D array were broadcast to a square matrix",
        "single-precision": "single precision: Python's values are rounded to 32 bits, "
        "and Octave's have 64",
        "conjugated": "the array is conjugated: {difference}",
        "column-sign": f"the sign: whole columns {SIGN_HINT}",
        "row-sign": f"the sign: whole rows {SIGN_HINT}",
        "row-major": "row-major order: {difference}",
        "one-lower": "off by one: Python's is 1 less throughout (Octave counts from 1, not 0)",
        "one-higher": "off by one: Python's is 1 more throughout (Octave counts from 1, not 0)",
        "shifted": "off by one: the entries are shifted by one index (Octave counts from 1)",
        "constant-factor": "a constant factor: Python's is {factor:.10g} times Octave's",
        "variance-divisor": "an m against m-1 divisor, with m = {m}: Python's is {formula} times "
        "Octave's ({difference})",
    }
)


def render_comparison(comparison: Comparison, name: str = "result") -> str:
    """Return what differs in the value called `name`, where, by how much, and the likely cause."""
    if comparison.ok:
        return f"{name} agrees with Octave (relative error {comparison.error:.2g})."
    lines = []
    for mismatch in comparison.mismatches[:MAX_RENDERED_MISMATCHES]:
        lines.append(render_mismatch(mismatch, name))
        if cause := find_common_cause([find_causes(mismatch)]):
            lines.append(render_cause(cause))
    if len(comparison.mismatches) > MAX_RENDERED_MISMATCHES:
        lines.append(f"{len(comparison.mismatches)} parts of {name} differ in total.")
    return "\n".join(lines)


def render_cause(cause: Diagnostic) -> str:
    """Return the sentences for a `cause` from `causes.py` or `library_causes.py`."""
    if equivalent := cause.values.get("equivalent"):
        return (
            f"Cause: {get_idiom(cause.code).cause}. "
            f"With `{equivalent}`, Python gives Octave's value."
        )
    idiom = cause.values.get("idiom")
    difference = idiom and get_idiom(idiom).cause
    text = CAUSE_MESSAGES[cause.code].format(difference=difference, **cause.values)
    return f"Likely cause: {text}."


def render_mismatch(mismatch: Mismatch, name: str) -> str:
    """Return the sentence for one `mismatch` in the value called `name`."""
    diagnostic, subscript = mismatch.diagnostic, mismatch.subscript
    values, part = diagnostic.values, name + subscript.python
    if diagnostic.code == "scalar-mismatch":
        octave_part = f" (Octave: {name}{subscript.octave})" if subscript.octave else ""
        return f"{part}{octave_part} differs: {_render_entry(diagnostic)}"
    if diagnostic.code == "array-mismatch":
        count, entry = values["mismatch_count"], values["entry"]
        return (
            f"{part}: {count} of {values['size']} entries {'differs' if count == 1 else 'differ'}. "
            f"The worst is {name}{entry.python} (Octave: {name}{entry.octave}): "
            f"{_render_entry(diagnostic)}"
        )
    return f"{part} {_render_structure(diagnostic)}"


def _render_entry(diagnostic: Diagnostic) -> str:
    values = diagnostic.values
    actual, expected = (format_number(values[key], None) for key in ("actual", "expected"))
    difference, limit = (format_number(values[key], 2) for key in ("difference", "limit"))
    return f"Python {actual}, Octave {expected}, difference {difference}, limit {limit}."


def _render_structure(diagnostic: Diagnostic) -> str:
    if diagnostic.code == "missing-value":
        return "is None: is a return missing?"
    actual, expected = diagnostic.values["actual"], diagnostic.values["expected"]
    match diagnostic.code:
        case "shape-mismatch":
            expected_shape = format_shape(expected, octave=True)
            return f"has shape {format_shape(actual)}, but Octave's is {expected_shape}."
        case "field-mismatch":
            return f"has the fields {actual}, but Octave's has {expected}."
        case "type-mismatch":
            value = diagnostic.values["value"]
            text = reprlib.repr(value.tolist() if isinstance(value, np.ndarray) else value)
            return f"is {_render_kind(actual)} ({text}), but Octave's is {_render_kind(expected)}."
    return f"is {actual!r:.200}, but Octave's is {expected!r:.200}."


def _render_kind(kind: str) -> str:
    return kind if kind in ("text", "numeric") else f"a {kind}"
