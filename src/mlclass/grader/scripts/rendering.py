"""The English for each diagnostic about a script."""

import string
from typing import Any, NamedTuple

from mlclass._core.comparison.diagnostic import Diagnostic
from mlclass._core.comparison.location import SourceLocation
from mlclass.grader.scripts.records import ScriptResult

MAX_LISTED_LABELS = 4


class Message(NamedTuple):
    """Templates whose fields are the values of a diagnostic."""

    cause: str
    hint: str = ""


SCALE_EXAMPLE_HINT = "Scale it with the training set's mu and sigma: (x - mu) / sigma."
SAME_BASE_HINT = "Count both from the same number: argmax counts from 0, and the labels from 1."
MESSAGES = {
    # The script has no verdict of its own.
    "internal-error": Message(
        "This is an internal error in mlclass, not a fault in the script: {error}."
    ),
    "too-many-scripts": Message("Only {limit} scripts are run."),
    "process-terminated": Message("It {error}."),
    "octave-stopped": Message("{error}."),
    "stopped": Message("{error}."),
    "timed-out": Message("It exceeded its CPU time limit."),
    "raised-after-truncation": Message("After its training was cut short, it stopped: {error}."),
    "raised-on-substitute-data": Message("With substitute data for {name}, it stopped: {error}."),
    "blocked": Message("It is blocked by {names:list}."),
    # It raises.
    "outdated": Message("This line runs only on an older library. {advice}"),
    "raised": Message("The script stops here: {error}."),
    "raised-in-optimiser": Message(
        "The script stops here: {error}.",
        "An optimiser passes a 1-D theta first, and needs a 1-D gradient back.",
    ),
    "raised-in-callee": Message("It is raised here, because of the arguments of that call."),
    # rules/scaling.py
    "scaled-separately": Message(
        "{name} is scaled by its own mean and standard deviation, and is then used with what was "
        "learnt from {training_name}, which has another scale.",
        "Scale every set with the training set's mu and sigma: (X - mu) / sigma.",
    ),
    "scaled-as-whole-matrix": Message(
        "{name} is scaled by the mean and standard deviation of the whole matrix, not of each "
        "column, so the columns' deviations run from {smallest:.2g} to {largest:.2g}.",
        "Take the mean and the standard deviation down each column (axis=0 in NumPy).",
    ),
    "example-not-scaled": Message(
        "The new example is not scaled, but {theta_name} was learnt from scaled features.",
        SCALE_EXAMPLE_HINT,
    ),
    "example-scaled-separately": Message(
        "The new example is scaled by its own mean and standard deviation, but {theta_name} was "
        "learnt from features that were scaled by the training set's.",
        SCALE_EXAMPLE_HINT,
    ),
    # rules/calls.py
    "labels-not-binary": Message(
        "The labels that reach {function} are {labels:labels}. It needs 0 and 1.",
        "Turn the labels into 0 and 1 first, with y == c for the class c.",
    ),
    "unsigned-labels": Message(
        "{function} gives {actual:.6g} here. Its labels are {dtype}, so -y wraps around.",
        "Convert the labels after loading them: y = y.astype(float).",
    ),
    "wrong-cost": Message(
        "With these arguments {function} gives {actual:.6g}, where the cost is {expected:.6g}.",
        "It is right for other shapes. Check whether a 1-D array is broadcast against a column.",
    ),
    "descent-diverges": Message(
        "Gradient descent diverges: alpha is {alpha:g}, and with these features it must be below "
        "{limit:.2g}.",
        "Scale the features, or lower alpha.",
    ),
    "untrained-weights": Message(
        "{function} is given weights that were never trained: the result of the training at "
        "{training_location} does not reach it.",
        "Pass on the weights that the training returns.",
    ),
    "regularised-test-error": Message(
        "The test error includes the penalty, with lambda = {lambda_}.",
        "Train with lambda, and measure the error with lambda = 0.",
    ),
    "stale-theta": Message(
        "The test error is that of a theta trained earlier, with lambda = {lambda_}. The "
        "validation curve is lowest at {best_lambda:g}.",
        "Train again with the chosen lambda, and measure that theta.",
    ),
    # rules/accuracy.py
    "accuracy-by-remainder": Message(
        "This is the remainder of the count of matches, not the fraction that is right.",
        "Divide with /, where you have %.",
    ),
    "accuracy-broadcast": Message(
        "One of {predictions} and {labels} is a 1-D array and the other a column, so each "
        "prediction is compared with every label.",
        "Flatten both with np.ravel.",
    ),
    "predictions-zero-for-last": Message(
        "The predictions have 0 where the labels have {label}, so that class is counted as wrong.",
        "Replace each prediction of 0 with the last label, or train with that label last.",
    ),
    "predictions-one-lower": Message(
        "The predictions are one lower than the labels, so the right ones are counted as wrong.",
        SAME_BASE_HINT,
    ),
    "predictions-one-higher": Message(
        "The predictions are one higher than the labels, so the right ones are counted as wrong.",
        SAME_BASE_HINT,
    ),
    # rules/densities.py
    "variance-as-deviation": Message(
        "This density has the variance from estimateGaussian as its standard deviation.",
        "Pass the square root of the variance: the scale of SciPy's norm is a standard deviation.",
    ),
    # rules/ratings.py
    "mean-added-twice": Message(
        "This trains on the ratings themselves, yet line {line} adds each movie's mean to the "
        "predictions, which include it already.",
        "Train on Ynorm, from normalizeRatings.",
    ),
}


def render_cause(result: ScriptResult) -> str:
    """Return the sentence that explains the verdict of `result`, or "" if it is right."""
    return _render_diagnostic(result.diagnostics[0]) if result.diagnostics else ""


def render_hint(result: ScriptResult) -> str:
    """Return the advice for the cause of `result`, or "" if there is none."""
    return MESSAGES[result.diagnostics[0].code].hint if result.diagnostics else ""


def render_details(result: ScriptResult) -> list[str]:
    """Return a line for each diagnostic of `result` after its cause."""
    return [
        FORMATTER.format("{}: {}", diagnostic.location, _render_diagnostic(diagnostic))
        for diagnostic in result.diagnostics[1:]
    ]


def _render_diagnostic(diagnostic: Diagnostic) -> str:
    return FORMATTER.format(MESSAGES[diagnostic.code].cause, **diagnostic.values)


class MessageFormatter(string.Formatter):
    """Shortens locations, and adds the format specifications `list` and `labels`."""

    def format_field(self, value: Any, format_spec: str) -> str:
        if isinstance(value, SourceLocation):
            cell = f", cell {value.cell}" if value.cell else ""
            return f"{value.file.name}{cell}, line {value.line}"
        if format_spec == "list":
            return ", ".join(value)
        if format_spec == "labels":
            text = ", ".join(f"{label:g}" for label in value[:MAX_LISTED_LABELS])
            return f"{text}, ..." if len(value) > MAX_LISTED_LABELS else text
        return format(value, format_spec)


FORMATTER = MessageFormatter()
