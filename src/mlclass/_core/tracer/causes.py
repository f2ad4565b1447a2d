"""Search for the cause of a difference, with the code and inputs of the statements behind it."""

from itertools import islice

from mlclass._core.comparison.diagnostic import Diagnostic
from mlclass._core.tracer import equivalence
from mlclass._core.tracer.anchors import Anchors
from mlclass._core.tracer.graph import TracedValue
lazy from mlclass._core.comparison.library_causes import find_library_cause

MAX_CAUSE_STEPS = 3  # statements that together are tried as one library call


def find_cause(anchors: Anchors, actual: TracedValue, expected: TracedValue) -> Diagnostic | None:
    """Return a library difference or a common mistake that reproduces the two values."""
    if actual.is_text or expected.is_text:
        return None
    return find_library_call(anchors, actual, expected) or equivalence.find_cause(actual, expected)


def find_library_call(
    anchors: Anchors, actual: TracedValue, expected: TracedValue, step_count: int = MAX_CAUSE_STEPS
) -> Diagnostic | None:
    """Return the call with which Python's last `step_count` statements give `expected`, if any."""
    if any(value.is_text or value.data.shape != value.shape for value in (actual, expected)):
        return None
    steps = list(islice(anchors.walk_unmatched(actual), step_count))
    octave_steps = list(islice(anchors.walk_unmatched(expected), MAX_CAUSE_STEPS))
    inputs = {
        operand.name.rpartition(".")[2]: operand.data
        for step in steps
        for operand in step.inputs
        if operand.data.shape == operand.shape and not operand.is_text
    }
    python_code, octave_code = (
        "\n".join(dict.fromkeys(code for value in values[::-1] for code in _get_code(value)))
        for values in (steps, octave_steps)
    )
    return find_library_cause(python_code, octave_code, inputs, actual.data, expected.data)


def _get_code(value: TracedValue) -> list[str]:
    """Return the code of `value`, after that of each callable it uses, such as an interpolant."""
    call, statement = value.call, value.statement
    recorded = {other.variable for other in call.values}
    callables = set(statement.reads) - recorded
    earlier = (s for s, _ in call.steps[: value.step_index] if not s.keyword and "=" in s.code)
    return [*(s.code for s in earlier if callables.intersection(s.writes)), statement.code]
