"""Reword the catalogue's messages for a function that takes w and b in place of theta."""

import re
from dataclasses import replace

from mlclass._core.comparison.diagnostic import Diagnostic
from mlclass.grader.model.messages import TEMPLATE_KEY, Verbatim
from mlclass.grader.results import ConventionCode, Result

# From the theta in a template to w and b, applied in order
INTERCEPT_NOTATION = [
    (r"theta = theta - (alpha / m) \* X.T @ \(X @ theta - y\)", "w -= alpha * dj_dw, and so for b"),
    (r"[:;] (theta\[0\], or )?in a network[^.]*", ""),
    (r"the first two entries out of the penalty, not only the bias", "w[0] out of the penalty"),
    (r"theta\[1:\] runs to the end; .*", "Penalise every entry of w."),
    (r"X @ theta", "X @ w + b"),
    (r"grad\[1:\]", "dj_dw"),
    (r"theta\[1:\]", "w"),
    (r"theta\[1\]", "w[0]"),
    (r"theta\[0\]|\bthe bias\b|\bThe first entry of theta", "b"),
    (r"\btheta\b", "w"),
]


def convert_to_intercept_notation(result: Result) -> Result:
    """Return `result`, with its causes and hints in terms of w and b if it takes those."""
    if ConventionCode.SEPARATE_INTERCEPT not in result.calling.conventions:
        return result
    return result.with_explanation(
        causes=tuple(map(convert_message, result.explanation.causes)),
        hints=tuple(map(convert_message, result.explanation.hints)),
    )


def convert_message(message: Diagnostic) -> Diagnostic:
    """Return `message`, with INTERCEPT_NOTATION applied to its template if it has one."""
    template = message.values.get(TEMPLATE_KEY)
    if not template or isinstance(template, Verbatim):
        return message
    for pattern, replacement in INTERCEPT_NOTATION:
        template = re.sub(pattern, replacement, template)
    return replace(message, values=message.values | {TEMPLATE_KEY: template})
