"""Render a failure of `assert_parity` in English."""

import textwrap
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from mlclass._core.comparison.rendering import render_cause, render_mismatch
from mlclass.parity.evaluation import CaseResult
from mlclass.parity.failures import ParityFailure
lazy from mlclass._core.tracer.differences import Difference
lazy from mlclass._core.tracer.rendering import render_difference, render_headline

MESSAGES = frozendict(
    {
        "python-accepted": "Python accepted it.",
        "octave-accepted": "Octave accepted it.",
        "python-error": "Python raised {type}: {error}",
        "python-stopped": "Python did not finish. {error}",
        "octave-error": "Octave raised an error: {error}",
        "both-rejected": "If both should reject this case, list it under `rejects`.",
        "output-count": "Python returned {actual} outputs and Octave {expected}. "
        "Return several as a tuple or a list, or set nout to compare only the first ones.",
        "predicate-false": "`agree` is False for\n"
        "Python: {actual!r:.500}\nOctave: {expected!r:.500}",
        "nondeterministic": "Octave's result changes from run to run: "
        "does it keep state, or draw random samples that Python does not?",
        "file-missing": "Octave wrote {name}, and Python did not. Python's files: {written}.",
        "file-line": "{name} differs at line {line}:\n"
        "Python: {actual:.200}\nOctave: {expected:.200}",
        "file-contents": "{name} has other contents than the file that Octave wrote.",
        "drift-unavailable": "The conditioning of this case could not be measured: {error}",
    }
)


def render_failure(failure: ParityFailure, subject: str) -> str:
    """Return the message of the AssertionError. `subject` names the two functions."""
    result = failure.smallest
    ill_conditioned_count = sum(failed.is_ill_conditioned for failed in failure.failed)
    suffix = f" ({ill_conditioned_count} ill-conditioned)" if ill_conditioned_count else ""
    label = "rejected case" if result.case.expects_error else "case"
    lines = [
        f"{subject} differ on {len(failure.failed)} of {failure.case_count} cases{suffix}. "
        f"The smallest is {label} {result.case.number}:",
        *render_arguments(result, failure.argument_names),
        *render_evidence(failure),
        *render_divergence(failure),
    ]
    return "\n".join(lines)


def render_evidence(failure: ParityFailure, shown: Difference | None = None) -> Iterator[str]:
    """Yield what differs in the smallest case of `failure`, with the causes.

    It omits what the reader has already seen in the divergence `shown`.
    """
    for index in failure.smallest.call.modified_indices:
        name = failure.argument_names[index]
        yield f"Python modified its argument {name}. An Octave function cannot: use a copy."
    yield from _render_mismatches(failure, shown)
    yield from (
        MESSAGES[item.code].format_map(item.values) for item in failure.smallest.diagnostics
    )


def render_divergence(failure: ParityFailure) -> Iterator[str]:
    """Yield the two statements at which the traces of `failure` diverge, if they were found."""
    if difference := failure.difference:
        yield f"First divergence: {render_headline(difference)}"
        yield from render_difference(difference)


def render_only_nan(subject: str) -> str:
    """Return the message for cases whose outputs are all NaN."""
    return f"{subject} return only NaN, so nothing was compared. Add a case with a finite result."


def render_no_output(subject: str) -> str:
    """Return the message for a function that has no outputs, and wrote no file."""
    return f"{subject} have no outputs, and Octave wrote no file, so nothing was compared."


def render_arguments(
    result: CaseResult, names: Sequence[str], is_exact: bool = True
) -> Iterator[str]:
    """Yield each argument. If `is_exact`, with every digit, so that a small case can be pasted."""
    options: dict[str, Any] = (
        {"threshold": 40, "floatmode": "unique"} if is_exact else {"threshold": 12}
    )
    for name, value in zip(names, result.case.arguments, strict=True):
        with np.printoptions(edgeitems=2, linewidth=88, **options):
            text = f"{name} = {value!r:.1000}"
        yield textwrap.indent(text, "    ")


def _render_mismatches(failure: ParityFailure, shown: Difference | None) -> Iterator[str]:
    for output, cause in zip(failure.smallest.mismatches, failure.causes, strict=True):
        name = failure.output_names[output.index]
        is_shown = shown is not None and shown.variable == name
        if not is_shown:
            yield render_mismatch(output.mismatch, name)
        if shown and shown.cause and (is_shown or len(failure.causes) == 1 or cause == shown.cause):
            continue
        if cause:
            yield render_cause(cause)
        elif conditioning := output.ill_conditioning:  # a half is ill-conditioned for `round`
            yield (
                "The case is ill-conditioned, so this is no evidence against the port: one ulp in "
                f"the inputs moves that entry of Octave's result by {conditioning.drift:.2g}, and "
                f"Python differs by {conditioning.difference:.2g}. Choose a better-conditioned "
                "case, or pass allow_ill_conditioned=True."
            )
