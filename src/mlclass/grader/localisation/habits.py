"""Recognise the Octave habit behind a Python exception, from its line and its message."""

import re
from typing import NamedTuple

from mlclass.grader.results import Result, make_diagnostic

SYNTAX_ERROR = "syntax-error"
AMBIGUOUS_TRUTH = "truth value of an? (array|Series)"


class Habit(NamedTuple):
    """It applies if the faulty line matches `line`, and the cause's code or text `error`."""

    code: str
    error: str
    line: str


HABITS = (
    Habit("habit-lambda", SYNTAX_ERROR, r"\blambda\b(?![\w\s,*]*:)"),
    Habit("habit-percent-comment", SYNTAX_ERROR, r"(^|[;:])\s*%|\s%+\s*[A-Za-z]+\s+[A-Za-z]"),
    Habit("habit-percent-comment", "NameError", r"\s%\s*[A-Za-z]+$"),
    Habit("habit-block-end", f"{SYNTAX_ERROR}|NameError", r"^end(for|if|while|function)?;?$"),
    Habit("habit-range", SYNTAX_ERROR, r"^for \w+ *(=|in) *\w+ *: *\w"),
    Habit("habit-dotted-operator", SYNTAX_ERROR, r"[A-Za-z_)\] ]\.[*/^]"),
    Habit("habit-transpose", SYNTAX_ERROR, r"^[^'\"]*[\w)\]]'"),
    Habit("habit-logical-operator", SYNTAX_ERROR, r"&&|\|\||~="),
    Habit("habit-array-and", AMBIGUOUS_TRUTH, r"\b(and|or)\b"),
    Habit("habit-precedence", f"{AMBIGUOUS_TRUTH}|bitwise_|for [&|]", r"[=<>][^()]*[&|]"),
    Habit("habit-power", r"bitwise_xor|for \^", r"\^"),
    Habit("habit-parentheses", r"(ndarray|matrix|list)' object is not callable", r"\w\("),
    Habit("habit-shape-tuple", "Cannot interpret .* as a data type", r"(zeros|ones)\([^(]"),
    Habit("habit-matrix-product", r"together with shapes \(\d+,(\d+)\) \(\1,", r"[^*]\*[^*]"),
    Habit("habit-first-output", "array element with a sequence", r"\]\s*=\s*\w+\(.*\)$"),
    Habit("habit-index-base", r"index (\d+) is out of bounds for axis \d with size \1\b", r"\["),
)


def add_habit(result: Result) -> Result:
    """Return `result` with the habit that explains its exception at its location, if any does."""
    explanation = result.explanation
    if not (explanation.location and explanation.causes):
        return result
    cause, line = explanation.causes[0], explanation.location.source_text.partition("#")[0].strip()
    error = f"{cause.code} {cause.values.get('error', '')}"
    for habit in HABITS:
        if re.search(habit.error, error) and re.search(habit.line, line):
            return result.with_explanation(
                causes=(*explanation.causes, make_diagnostic(habit.code))
            )
    return result
