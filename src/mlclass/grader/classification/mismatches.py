"""The diagnostics and the counterexample for an output that is wrong."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from mlclass._core.comparison.diagnostic import Diagnostic
from mlclass.grader.evaluation.outputs import OutputMatch
from mlclass.grader.model.messages import define_message
from mlclass.grader.model.mistakes import Mistake
from mlclass.grader.model.task import Task
from mlclass.grader.results import Counterexample, make_diagnostic

MIN_DISTINCTIVE_SIZE = 3  # a smaller array could match a mistake on one case by chance


def diagnose_output(task: Task, match: OutputMatch, wrong: Sequence[OutputMatch]) -> Diagnostic:
    """Return the cause of `match`, which is one of the `wrong` outputs of `task`."""
    if match.mistake:
        labels = [task.get_label(other.name) for other in wrong if other.mistake is match.mistake]
        return diagnose_mistake(match.mistake, labels)
    if wrong[0].mistake and not task.outputs.any_suffices:
        return diagnose_output(task, wrong[0], wrong)  # the other outputs follow from the first
    if mistake := find_unregularised_mistake(task, match):
        label = task.get_label(match.name)
        cause = diagnose_mistake(mistake, [label])
        return make_diagnostic("partly-explained", output=label, cause=cause)
    unexplained = tuple(task.get_label(other.name) for other in wrong if not other.mistake)
    return make_diagnostic("unexplained", outputs=unexplained)


def diagnose_mistake(mistake: Mistake, labels: Sequence[str]) -> Diagnostic:
    """Return the cause for `mistake` in the outputs called `labels`, with its id as the code."""
    return define_message(mistake.id.replace("_", "-"), mistake.cause, output=tuple(labels))


def find_unregularised_mistake(task: Task, match: OutputMatch) -> Mistake | None:
    """Return the only mistake that gives `match` at lambda 0, where a second one cannot show."""
    fails_at_zero = match.cases[0].inputs.get("lambda_") == 0 and 0 in match.failing_indices
    if not fails_at_zero or match.values[0].size < MIN_DISTINCTIVE_SIZE:
        return None
    mistakes = [mistake for mistake in task.mistakes if match.is_case_reproduced_by(mistake, 0)]
    return mistakes[0] if len(mistakes) == 1 else None


def diagnose_status(match: OutputMatch) -> Diagnostic:
    """Return whether `match` is right, wrong, or wrong only when it is regularised."""
    if match.is_right:
        return make_diagnostic("output-right", name=match.name)
    lambdas = [case.inputs.get("lambda_") for case in match.cases]
    if lambdas[0] == 0 and match.failing_indices[0] == 1 and lambdas[1]:
        return make_diagnostic("output-wrong-if-regularised", name=match.name, value=lambdas[1])
    return make_diagnostic("output-wrong", name=match.name)


def diagnose_difference(match: OutputMatch) -> Diagnostic:
    """Return how `match` differs from the expected output on the first case that it fails."""
    name, case_index = match.name, match.failing_indices[0]
    actual, expected = match.values[case_index], match.cases[case_index].expected[name]
    if actual.shape != expected.shape:
        return make_diagnostic(
            "shape-mismatch", name=name, actual=actual.shape, expected=expected.shape
        )
    if not actual.ndim:
        return make_diagnostic(
            "scalar-mismatch", name=name, actual=actual.item(), expected=expected.item()
        )
    differences = np.nan_to_num(np.abs(actual - expected), nan=np.inf)
    index = tuple(map(int, np.unravel_index(differences.argmax(), differences.shape)))
    return make_diagnostic(
        "array-mismatch",
        name=name,
        count=int(np.sum(differences > match.rtol * np.abs(expected).max())),
        size=actual.size,
        index=index,
        octave_index=tuple(coordinate + 1 for coordinate in index),
        actual=actual[index].item(),
        expected=expected[index].item(),
    )


def build_counterexample(match: OutputMatch) -> Counterexample:
    """Return the first case that `match` fails."""
    index = match.failing_indices[0]
    case = match.cases[index]
    arguments = frozendict({name: to_json_value(value) for name, value in case.arguments.items()})
    actual, expected = to_json_value(match.values[index]), to_json_value(case.expected[match.name])
    return Counterexample(arguments, match.name, actual, expected)


def to_json_value(value: Any) -> Any:
    """Return `value` as nested lists, with NaN and Inf as strings; a function as Octave code."""
    if callable(value):
        return value.octave
    array = np.asarray(value)
    if array.dtype.kind not in "biuf":
        return array.astype(str).tolist()
    return np.where(np.isfinite(array), array.astype(object), array.astype(str)).tolist()
