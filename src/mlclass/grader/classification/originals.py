"""Grade a learner's Python against their own .m files, for `check --reference`.

Both have been evaluated against the port on the same cases, so nothing is run again.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np

from mlclass._core.comparison.diagnostic import Diagnostic
from mlclass._core.comparison.verdict import Verdict
from mlclass.grader.model.comparison import compute_output_error
from mlclass.grader.results import Result, make_diagnostic
from mlclass.grader.tasks import TASKS_BY_KEY

COMPARABLE_VERDICTS = (Verdict.RIGHT, Verdict.WRONG)


def compare_with_original(result: Result, originals: Sequence[Result]) -> Result:
    """Return `result`, revised so that its counterpart among `originals` is the reference."""
    if result.verdict not in COMPARABLE_VERDICTS:
        return result
    if not (original := find_original(result, originals)):
        return result.with_details(make_diagnostic("no-original"))
    measured = original.measurements
    shared = [name for name in result.measurements.outputs if name in measured.last_values]
    if original.verdict is Verdict.RIGHT or set(shared) <= set(measured.passed):
        return result

    def cite_original(code: str, **values: Any) -> Diagnostic:
        return Diagnostic(code, original.location, frozendict(values))

    causes = original.explanation.causes
    if result.verdict is Verdict.RIGHT:
        hint = cite_original("hint-original", hints=original.explanation.hints)
        result = result.with_verdict(Verdict.WRONG, cite_original("original-wrong", causes=causes))
        return result.with_explanation(hints=(hint,)).with_passed(*measured.passed)
    if result.explanation.counterexample and have_equal_outputs(result, original, shared):
        note = make_diagnostic(
            "matches-wrong-original",
            name=original.location.file.name,
            causes=result.explanation.causes,
        )
        return result.with_verdict(Verdict.RIGHT).with_notes(note)
    return result.with_details(cite_original("original-wrong-too", causes=causes))


def find_original(result: Result, originals: Sequence[Result]) -> Result | None:
    """Return the one of `originals` that has the task of `result`, preferring its own name."""
    identity, keys = result.identity, TASKS_BY_KEY[result.identity.key].keys
    return min(
        (
            original
            for original in originals
            if original.identity.key in keys and original.verdict in COMPARABLE_VERDICTS
        ),
        key=lambda original: (
            original.identity.function != identity.function,
            original.identity.exercise != identity.exercise,
        ),
        default=None,
    )


def have_equal_outputs(result: Result, original: Result, names: Sequence[str]) -> bool:
    """Return whether `result` and `original` agree on the outputs `names`, on the last case."""
    actual, expected = result.measurements.last_values, original.measurements.last_values
    rtol = TASKS_BY_KEY[result.identity.key].outputs.rtol
    return all(
        compute_output_error(np.array(actual[name], float), np.array(expected[name], float)) <= rtol
        for name in names
    )
