"""Render the results for a project in English, and as JSON."""

import json
import math
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from mlclass._core.comparison.diagnostic import Diagnostic
from mlclass._core.comparison.formatting import format_count
from mlclass._core.comparison.location import SourceLocation
from mlclass._core.comparison.verdict import Verdict
from mlclass.parity.project.results import FunctionResult
from mlclass.parity.project.settings import FUNCTION_RULES
from mlclass.parity.rendering import render_arguments, render_divergence, render_evidence
lazy from mlclass._core.tracer.rendering import render_explanation

MESSAGES = frozendict({
    # Reasons for a verdict
    "ambiguous-name": "{name} has several ports: {names}. Choose one, as in --name "
    "{name}={names[0]}, or in `names` of [tool.mlclass].",
    "import-error": "The port does not import. {location}: {type}: {error}",
    "outdated": "It is right only with an older Python or library. {location}: {advice}",
    "blocked": "It fails only because of {callees}. With Octave's in its place, it agrees.",
    "blocked-unverified": "It calls {callees}. Its own code could not be tested without that.",
    "no-recorded-call": "No call could be recorded. Each ended in an error, cleared its variables, "
    "or held an object or over 500 MB, or the function has nested functions.",
    "too-many-callbacks": "It calls a function handle that only Octave can evaluate too often. "
    "Port the functions that the handle calls, or add a driver with a shorter run.",
    "nothing-to-compare": "It runs, but has no output, file or printed number to compare.",
    "only-nan": "Octave returns only NaN, so nothing was compared.",
    "printed-numbers": "It prints other numbers.\nPython: {actual:.300}\nOctave: {expected:.300}",
    "keeps-state": "Octave gives another result when the call is repeated, so it depends on a "
    "persistent variable, the time or a file. Pass that state as an argument, or exclude it.",
    "unshared-samples": "Octave draws random samples of a kind or size that Python does not, so "
    "they could not be shared. Draw the same ones, or exclude this function.",
    "ill-conditioned": "Rounding error alone moves Octave's result as far. Add a driver with a "
    "shorter or better-conditioned run, or set allow_ill_conditioned = true for this function.",
    "other-optimiser": "Octave uses {name}, and the port another solver, which may stop elsewhere. "
    "Set rtol for this function to the difference that you accept.",
    # Notes
    "zero-based-output": "{names} is an index, and 1 lower than Octave's on every call.",
    "factor-signs": "{names}: columns differ from Octave's in sign, as those of a factor may.",
    "within-drift": "It differs by no more than rounding the arguments moves Octave's result.",
    "printed-only": "It has no outputs, so the numbers that it prints were compared.",
    "needs-indices": "It takes {names} counted from 0, as another function of the port returns it.",
    "needs-vectors": 'It fails on 1-D vectors, so it got rows and columns (vectors = "2d").',
    "needs-integers": 'It raises on Python scalars, so it got NumPy\'s (integers = "float").',
    "needs-structs": 'It raises on dicts, so it got SimpleNamespaces (structs = "namespace").',
    "needs-has_integer_arrays": "It raises on arrays of floats, so it got arrays of integers.",
    "needs-has_none": "It raises on an empty array, so it got None for [].",
    "substituted-callees": "Octave stood in for {callees}, so this fault is its own.",
    "would-agree": "It agrees with other arguments. If that is intended, set {changes} in "
    "[tool.mlclass.functions.{name}].",
})  # fmt: skip
CALLEE_STATES = frozendict({
    Verdict.NOT_ATTEMPTED: "which is not ported",
    Verdict.ERROR: "which has an error",
    Verdict.INCONCLUSIVE: "which could not be shown to agree",
})  # fmt: skip
UNTESTED_REASONS = frozendict({
    Verdict.NOT_ATTEMPTED: "It has no port.",
    Verdict.NOT_COVERED: "No driver calls it.",
})  # fmt: skip


class _Names(list[str]):
    def __format__(self, _specification: str) -> str:
        return ", ".join(self)


def shorten_location(location: SourceLocation) -> SourceLocation:
    """Return `location`, relative to the working directory if it is inside that."""
    with suppress(ValueError):
        return replace(location, file=location.file.relative_to(Path.cwd()))
    return location


def render_diagnostic(diagnostic: Diagnostic) -> str:
    """Return the sentences for a reason or a note of a FunctionResult."""
    values = dict(diagnostic.values)
    values["location"] = shorten_location(diagnostic.location) if diagnostic.location else "port"
    values["names"] = _Names(values.get("names", ()))
    values["callees"] = " and ".join(
        f"{name}, {CALLEE_STATES.get(verdict, f'which is {verdict}')}"
        for name, verdict in values.get("callees", {}).items()
    )
    values["changes"] = " and ".join(
        f"{key} = {json.dumps(sorted(value) if isinstance(value, frozenset) else value)}"
        for key, value in values.get("changes", {}).items()
        if key in FUNCTION_RULES
    )
    values.setdefault("type", "stopped")
    return MESSAGES[diagnostic.code].format_map(values)


def render_cause_text(result: FunctionResult) -> str:
    """Return why `result` is not right, without the arguments or the source lines."""
    lines = [render_diagnostic(result.reason)] if result.reason else []
    if failure := result.failure:
        lines += [render_explanation(failure.difference)] if failure.difference else []
        lines += render_evidence(failure, failure.difference)
    return " ".join(lines) or UNTESTED_REASONS.get(result.verdict, "")


def render_details(result: FunctionResult) -> Iterator[str]:
    """Yield the lines that explain `result`: its reason, its failing call and its notes."""
    if result.reason:
        yield render_diagnostic(result.reason)
    elif result.verdict in UNTESTED_REASONS:
        yield UNTESTED_REASONS[result.verdict]
    if failure := result.failure:
        yield from render_divergence(failure)
        if (error := failure.smallest.call.error) and (location := error.location):
            yield f"    {location.source_text}"
        calls = format_count(failure.case_count, "recorded call")
        yield f"It fails on {len(failure.failed)} of {calls}. The smallest:"
        yield from render_arguments(failure.smallest, failure.argument_names, is_exact=False)
        yield from render_evidence(failure, failure.difference)
    yield from map(render_diagnostic, result.notes)


def render_summary(results: Sequence[FunctionResult]) -> str:
    """Return the count of each verdict in `results`, and the share that is ported."""
    counts = Counter(result.verdict for result in results)
    verdicts = ", ".join(f"{counts[verdict]} {verdict}" for verdict in Verdict if counts[verdict])
    ported_count = sum(result.has_port for result in results)
    share = f"{ported_count} of {format_count(len(results), 'function')}"
    return f"Ported: {share} ({100 * ported_count // len(results)}%). {verdicts}."


def serialise_result(result: FunctionResult) -> dict[str, Any]:
    """Return the row of the JSON report for `result`."""
    port, failure, is_compared = result.port, result.failure, bool(result.case_count)
    diagnostics = result.reason, *result.notes
    return {
        "exercise": result.function.file.parent.name,
        "function": result.function.name,
        "verdict": result.verdict,
        "file": port and str(shorten_location(port.location).file),
        "name": port and port.name,
        "code": _get_code(result),
        "cause": render_cause_text(result),
        "at": _serialise_location(result.python_location) if failure or result.reason else None,
        "octave_at": _serialise_location(result.octave_location),
        "calls": result.call_count,
        "cases": result.case_count,
        "worst_error": result.worst_error
        if is_compared and result.worst_error < math.inf
        else None,
        "callees": [
            name for item in diagnostics if item for name in item.values.get("callees", ())
        ],
        "notes": list(map(render_diagnostic, result.notes)),
        "note_codes": [note.code for note in result.notes],
    }


def _get_code(result: FunctionResult) -> str | None:
    diagnostics = [result.reason]
    if failure := result.failure:
        diagnostics += [failure.difference.cause if failure.difference else None, *failure.causes]
        diagnostics += failure.smallest.diagnostics
        diagnostics += [output.mismatch.diagnostic for output in failure.smallest.mismatches]
        diagnostics.append(Diagnostic("modified-argument"))
    return next((diagnostic.code for diagnostic in diagnostics if diagnostic), None)


def _serialise_location(location: SourceLocation | None) -> dict[str, Any] | None:
    if not location:
        return None
    cell = {"cell": location.cell} if location.cell else {}
    return {"file": str(shorten_location(location).file), "line": location.line, **cell}
