"""The rendering stage: a `ScriptComparison` as English text or JSON."""

import math
import re
import textwrap
from dataclasses import replace
from pathlib import Path
from typing import Any

from mlclass._core.comparison.diagnostic import Diagnostic
from mlclass._core.comparison.formatting import (
    format_array,
    format_count,
    format_index,
    format_number,
    format_shape,
)
from mlclass._core.comparison.location import SourceLocation
from mlclass._core.comparison.rendering import render_cause
from mlclass._core.tracer.differences import Difference
from mlclass._core.tracer.events import EMPTY_TEXT, MISSING_TEXTS, Snapshot
from mlclass._core.tracer.graph import TextSnapshot
from mlclass._core.tracer.verdict import ScriptComparison

LINE_WIDTH = 98
MAX_SHOWN_ENTRIES = 5
MAX_LISTED_OUTPUTS = 8
UNNAMED_VALUE = "the value"
STATUS_WORDS = frozendict({True: "AGREE", False: "MISMATCH", None: "INCONCLUSIVE"})
UNNAMED_OUTPUTS = frozendict(
    print="a printed value", plot="plotted data", file="a written file", result="a return value"
)

MESSAGES = frozendict({
    # Details of a difference
    "broadcast": "`{column}` is a column and `{vector}` is 1-D, so NumPy broadcasts them to a "
    "square matrix.",
    "first-iteration": "The loop first differs in iteration {iteration}.",
    "different-branch": "The two programs take different branches here.",
    "loop-range": "Python counts from {actual[0]:g} to {actual[1]:g}, and Octave from "
    "{expected[0]:g} to {expected[1]:g}.",
    "empty-loop": "Python's loop runs no iteration here, and Octave's does.",
    "exceeds-optimiser-error": "The optimiser before it accounts for a difference of at most "
    "{limit:.2g}.",
    "unshared-random-samples": "Octave generated random samples of a distribution or size that "
    "Python did not.",
    "subexpression": "It corresponds to Octave's subexpression `{code}`.",
    "factorisation-used": "The sign, order and layout of a factor are each library's choice, and "
    "an output depends on that choice.",
    "alias": "This line gives one array a second name, and it is later modified in place. Octave "
    "copies on assignment; in NumPy, write `.copy()`.",
    "verified-edit": "A run with `{code}` at {location} does not have this difference.",
    "later-values": "The values shown are those at {location}.",
    "integer-array": "This array has an integer dtype, so each number that is later written to it "
    "loses its fraction.",
    "real-array": "This array has a real dtype, so each number that is later written to it loses "
    "its imaginary part.",
    "checksum": "These are checksums of the line's outputs after its first {count:,}.",
    "implicit-axis": "One program plots this curve against data, and the other against its index.",
    "other-objective": "The two optimisers are given different functions: at one point, the cost "
    "or gradient is {actual:.8g} in Python and {expected:.8g} in Octave.",
    "other-iteration-limit": "The iteration limit is {actual:g} in Python, and {expected:g} in "
    "Octave.",
    "higher-cost": "Python's optimiser stops at a cost of {actual:.6g}, and Octave's reaches "
    "{expected:.6g}.",
    # Reasons why a comparison is inconclusive, each with what would settle it
    "no-counterpart": "{name} has no counterpart, and Octave has unmatched outputs at "
    "{candidates}. If it is one of them, give both one name or pair them with --name; if not, "
    "output it in Octave too.",
    "optimiser-dependent": "{name} differs from {counterpart}, after optimisers or integrators "
    "that stop at different points. Run both to convergence, with tighter tolerances.",
    "amplified-rounding": "{name} differs from {counterpart}, though no statement before it "
    "differs by more than rounding error. Compare on better-conditioned data.",
    "other-order": "this line prints the numbers of {counterpart} in another order, and under "
    "other labels. Use Octave's order or its labels.",
    "chaotic-loop": "rounding error grows with each iteration of this loop, until the outputs "
    "differ. Compare fewer iterations.",
    "not-run": "this statement could not run here, so what depends on it was not compared. "
    "{message}",
    "missing-module": "this statement could not run here, so what depends on it was not compared. "
    "{message}. Give its directory with --path, or the port's environment with --python.",
    "not-reached": "this output never ran, or raised an exception that was caught, although "
    "{counterpart} ran in Octave. Make the port reach it, or remove it.",
    "unreadable-file": "{file} is too large, or in a format that is not compared. Write text, .mat "
    "(version 7 or earlier), .npy or .json in both scripts.",
    "no-shared-output": "No computed output of the port has a counterpart in Octave. Print the "
    "same results in both scripts, or pair their variables with --name.",
    # Notes
    "zero-based-index": "{name} is 1 lower than Octave's, as a zero-based index is.",
    "percentage": "{name} is a percentage in one program, and a fraction in the other.",
    "rounded": "{name} is rounded before it is printed, and equals Octave's to those decimals.",
    "transposed": "{name} is the transpose of Octave's.",
    "one-iteration": "{name} is shown once, and equals one of the {count} that Octave shows.",
    "mask": "{name} is a mask in Python, and the indices of its true entries in Octave.",
    "diagonal": "{name} is the diagonal of Octave's diagonal matrix.",
    "padding": "{name} has an unused entry 0, and otherwise equals Octave's.",
    "factorisation": "{name} differs in sign, order or shape, as the factors of a matrix may.",
    "no-effect": "{name} differs from Octave's, but no output does.",
    "rounding-error": "{name} differs by {error:.1g}, which is accumulated rounding error.",
    "optimiser-tolerance": "{name} differs by {error:.1g}, within the optimisers' stopping error.",
    "shared-random-samples": "Octave was given Python's random samples. Run separately, the two "
    "scripts draw different ones.",
    "shared-optimiser-results": "Octave continued from Python's result after {count} of its "
    "optimiser runs, in which both had the same cost function. Run separately, the two optimisers "
    "stop at different points.",
    "outdated": "{advice}",
    "unpaired-output": "{name}",
    "prompt-limit": "this line prompts for input repeatedly, so the run was ended there.",
    # Reasons why two scripts cannot be compared
    "submit-script": "{script} looks like a submit script, and those are never run",
    "worker-terminated": "{script} {reason}",
    "script-failed": "{script} did not finish. {where}: {message}",
})  # fmt: skip


def render_location(location: SourceLocation) -> str:
    """Return `location` without its directory, as in "main.py:14"."""
    return str(replace(location, file=Path(location.file.name)))


def render_note(note: Diagnostic) -> str:
    """Return a note or other diagnostic of a `ScriptComparison`, after its location."""
    values = dict(note.values)
    unnamed = UNNAMED_OUTPUTS.get(values.get("channel", ""), UNNAMED_VALUE)
    values["name"] = f"`{values['name']}`" if values.get("name") else unnamed
    if counterpart := values.get("counterpart"):
        values["counterpart"] = render_location(counterpart)
    if candidates := values.get("candidates"):
        values["candidates"] = _join_limited(list(map(render_location, candidates)))
    text = MESSAGES[note.code].format_map(values)
    return f"{render_location(note.location)}: {text}" if note.location else text


def render_error(error: Diagnostic) -> str:
    """Return the reason why two scripts cannot be compared."""
    where = render_location(error.location) if error.location else error.values.get("script")
    return MESSAGES[error.code].format(where=where, **error.values)


def render_headline(difference: Difference) -> str:
    """Return one sentence with the variable and both locations of `difference`."""
    python = render_location(difference.python)
    if difference.evidence.code == "python-error" or not difference.octave:
        return f"{python} raises an exception, and Octave does not."
    octave = render_location(difference.octave)
    if difference.evidence.code == "different-branch":
        return f"the programs take different branches at {python} and {octave}."
    return f"{_render_name(difference.variable)} differs between {python} and {octave}."


def render_difference(difference: Difference) -> list[str]:
    """Return the lines that show both statements with their values, and the explanation."""
    lines = []
    locations = difference.python, difference.octave
    for location, snapshot in zip(locations, difference.snapshots or (None, None), strict=True):
        if location:
            code = textwrap.indent(location.source_text, " " * 6)
            lines += [f"  {render_location(location)}", code]
        if snapshot:
            lines.append(f"      -> {_render_snapshot(snapshot)}")
    lines += _wrap_paragraph(render_explanation(difference))
    return lines + [f"  Called from {render_location(s)}." for s in difference.call_sites[::-1]]


def render_explanation(difference: Difference) -> str:
    """Return the evidence, likely cause and details of `difference` as one paragraph."""
    sentences = [_render_evidence(difference.evidence, difference.variable)]
    if difference.cause:
        sentences.append(render_cause(difference.cause))
    return " ".join([*sentences, *map(_render_detail, difference.details)])


def render_report(
    comparison: ScriptComparison, py_file: Path, m_file: Path
) -> tuple[str, list[str]]:
    """Return the status word of the text report, and its lines, which follow that word."""
    lines = []
    for number, difference in enumerate(comparison.differences):
        prefix = "Independently, " if number else ""
        lines += [prefix + render_headline(difference), "", *render_difference(difference), ""]
    outputs = format_count(comparison.output_count, "output")
    agreed = f"{outputs} and {format_count(comparison.compared_count, 'variable')}"
    scripts = f"{py_file.name} and {m_file.name}"
    if comparison.agree:
        lines.append(f"{scripts} agree on {agreed}.")
    elif comparison.agree is None:
        lines.append(f"{scripts} could not be shown to agree. Agreeing: {agreed}.")
    else:
        lines.append(f"Agreeing: {agreed}.")
    for reason in comparison.unverified:
        lines += _wrap_paragraph(f"Not verified: {render_note(reason)}")
    unpaired = {"Python": comparison.python_outputs, "Octave": comparison.octave_outputs}
    for language, diagnostics in unpaired.items():
        if diagnostics and not comparison.differences:
            listed = _join_limited(list(map(render_note, diagnostics)))
            lines.append(f"Only in {language}, so not compared: {listed}")
    lines += [f"Outdated: {render_note(use)}" for use in comparison.outdated]
    lines += [f"Note: {render_note(note)}" for note in comparison.notes]
    return STATUS_WORDS[comparison.agree], lines


def serialise_comparison(comparison: ScriptComparison) -> dict[str, Any]:
    """Return the JSON report of `comparison`."""
    differences = list(map(_serialise_difference, comparison.differences))
    return {
        "agree": comparison.agree,
        "compared": comparison.compared_count,
        "outputs": comparison.output_count,
        "first": differences[0] if differences else None,
        "differences": differences,
        "unverified": list(map(_serialise_diagnostic, comparison.unverified)),
        "outdated": list(map(_serialise_diagnostic, comparison.outdated)),
        "notes": list(map(render_note, comparison.notes)),
        "note_codes": [note.code for note in comparison.notes],
        "unpaired": {
            "python": list(comparison.python_only),
            "octave": list(comparison.octave_only),
        },
        "unpaired_outputs": {
            "python": list(map(_serialise_diagnostic, comparison.python_outputs)),
            "octave": list(map(_serialise_diagnostic, comparison.octave_outputs)),
        },
    }


def _serialise_diagnostic(diagnostic: Diagnostic) -> dict[str, Any]:
    location = _serialise_location(diagnostic.location) if diagnostic.location else {}
    message = render_note(replace(diagnostic, location=None))
    return {**location, "kind": diagnostic.code, "message": message}


def _wrap_paragraph(text: str) -> list[str]:
    """Return `text` as indented lines, with each span of code in backticks on one line."""
    protected = re.sub(r"`[^`]*`", lambda code: code[0].replace(" ", "\0"), text)
    lines = textwrap.wrap(protected, LINE_WIDTH - 2, break_on_hyphens=False, break_long_words=False)
    return ["  " + line.replace("\0", " ") for line in lines]


def _join_limited(items: list[str]) -> str:
    omitted_count = len(items) - MAX_LISTED_OUTPUTS
    listed = "; ".join(items[:MAX_LISTED_OUTPUTS])
    return f"{listed}; and {omitted_count} more" if omitted_count > 0 else listed


def _serialise_difference(difference: Difference) -> dict[str, Any]:
    snapshots = difference.snapshots
    actual, expected = map(_render_snapshot, snapshots) if snapshots else (None, None)
    diagnostics = filter(None, (difference.evidence, difference.cause, *difference.details))
    return {
        "variable": difference.variable or (UNNAMED_VALUE if snapshots else None),
        "cause": render_explanation(difference),
        "codes": [diagnostic.code for diagnostic in diagnostics],
        "python": _serialise_location(difference.python) | {"value": actual},
        "octave": difference.octave
        and _serialise_location(difference.octave) | {"value": expected},
        "pass": difference.iteration,
        "called_from": list(map(_serialise_location, difference.call_sites)),
    }


def _serialise_location(location: SourceLocation) -> dict[str, Any]:
    cell = {"cell": location.cell} if location.cell else {}
    return {"file": str(location.file), "line": location.line, **cell, "code": location.source_text}


def _render_name(name: str | None) -> str:
    return f"`{name}`" if name else UNNAMED_VALUE


def _render_size(shape: tuple[int, ...]) -> str:
    if len(shape) > 1:
        return f"a {format_shape(shape, octave=True)} array"
    return f"a vector of length {shape[0]}" if shape else "a scalar"


def _render_snapshot(snapshot: Snapshot) -> str:
    if isinstance(snapshot, TextSnapshot):
        if (decoded := snapshot.decode()) in MISSING_TEXTS:
            return "empty" if decoded == EMPTY_TEXT else "None"
        return repr(decoded and textwrap.shorten(decoded, LINE_WIDTH))
    text = format_array(snapshot.data, max_entries=MAX_SHOWN_ENTRIES)
    is_truncated = snapshot.data.size > MAX_SHOWN_ENTRIES
    return f"{text} ({_render_size(snapshot.shape)})" if is_truncated else text


def _render_evidence(evidence: Diagnostic, variable: str | None) -> str:
    values, name = evidence.values, f"`{variable}`" if variable else UNNAMED_VALUE.capitalize()
    match evidence.code:
        case "python-error":
            return f"Python stops here, and Octave continues. {values['message']}"
        case "different-branch":
            return "Only one of the two programs reaches an output that both have."
        case "sample-mismatch":
            return f"{name}, {_render_size(values['shape'])}, differs in a sample of its entries."
        case "array-mismatch":
            count, index, shape = values["mismatch_count"], values["flat_index"], values["shape"]
            verb = "differs" if count == 1 else "differ"
            return (
                f"{count:,} of {math.prod(shape):,} entries {verb}. "
                f"{variable or 'Entry '}[{format_index(index, shape)}] is "
                f"{format_number(values['actual'])}, and Octave's {values['name'] or 'entry '}"
                f"({format_index(index, shape, base=1)}) is {format_number(values['expected'])}."
            )
    renderers = {"scalar-mismatch": format_number, "text-mismatch": _render_snapshot}
    render: Any = renderers.get(evidence.code, _render_size)
    actual, expected = render(values["actual"]), render(values["expected"])
    text = f"{name} is {actual} in Python, and {expected} in Octave."
    if evidence.code == "shape-and-value-mismatch":
        return f"{text} Transposing it would not make them agree."
    return text


def _render_detail(detail: Diagnostic) -> str:
    values = detail.values
    if detail.code == "unpaired-steps":
        locations = "; ".join(map(render_location, values["locations"]))
        return (
            f"Python's intermediate steps have no counterpart in Octave, so see also {locations}."
        )
    if detail.code == "iteration-count":
        python, octave = (
            ("at least " if count == values["cap"] else "") + format_count(count, "iteration")
            for count in (values["actual"], values["expected"])
        )
        return f"Python runs {python}, and Octave {octave}. Until then they agree."
    location = detail.location and render_location(detail.location)
    return MESSAGES[detail.code].format(location=location, **values)
