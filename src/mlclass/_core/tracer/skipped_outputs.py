"""Find the outputs that one program shows, and whose translation the other has and never runs."""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import product

from mlclass._core.source.statements import Statement, compute_dice_similarity, normalise_name
from mlclass._core.tracer.branches import find_enclosing_ifs
from mlclass._core.tracer.dataflow import PLACEHOLDER
from mlclass._core.tracer.graph import Call, Trace, TracedValue, ValuePair
from mlclass._core.tracer.localisation import Divergence, DivergenceLocator, build_count_divergence
from mlclass._core.tracer.outputs import OutputSeries
from mlclass._core.tracer.printed_text import find_literals

PRINT_CALL = re.compile(r"\b(f?printf?|disp|display|puts|write)\s*\(")
OUTPUT_CALL = re.compile(rf"{PRINT_CALL.pattern}|\b(plot|scatter)\s*\(")
FORMATTING = re.compile(r"\\[nt]|%[-+ .\d]*[a-z]|:[-+ ,.\d]*[a-z%]?\}|\bf(?=['\"])")
MIN_WORD_SIMILARITY = 0.7  # for two statements to print the same message
OPTIONAL_BLOCKS = ("if", "elif", "else", "except", "match", "case")


def find_skipped_messages(locator: DivergenceLocator) -> Iterator[Divergence]:
    """Yield the condition, or the earlier divergence, behind each message that a branch skips."""
    python, octave = locator.anchors.python, locator.anchors.octave
    for trace, other in (python, octave), (octave, python):
        for skipped, call in _find_skipped(trace):
            if trace is octave and not PRINT_CALL.search(skipped.code):
                continue  # it may plot only where it has a display
            similarities = {
                s: 1.0 if _is_chosen_literal(skipped, s, texts) else _compute_similarity(skipped, s)
                for s, texts in other.messages.items()
            }
            printed = max(similarities, key=similarities.__getitem__, default=None)
            if not printed or similarities[printed] < MIN_WORD_SIMILARITY:
                continue
            if any(
                _compute_similarity(s, printed) >= similarities[printed] for s in trace.messages
            ):
                continue
            conditions = _find_conditions(skipped, [call]), _find_conditions(printed, other.calls)
            if all(conditions):
                actual, expected = conditions if trace is python else conditions[::-1]
                values = ValuePair(actual[-1], expected[-1])
                if divergence := locator.locate_in_conditions(values, actual, expected, True):
                    yield divergence
            elif conditions[0] and _is_chosen_literal(skipped, printed, other.messages[printed]):
                yield _build_choice_divergence(conditions[0][-1], printed)


def find_other_choices(python: Trace, octave: Trace) -> Iterator[Divergence]:
    """Yield each two statements that choose between the same messages, and chose differently."""
    for left, right in product(python.messages, octave.messages):
        actual, expected = (
            {" ".join(text.split()) for text in texts}
            for texts in (python.messages[left], octave.messages[right])
        )
        if not actual or not expected or actual & expected:
            continue
        literals = ({text.strip() for text in find_literals(s)} for s in (left, right))
        if actual | expected <= set.intersection(*literals):
            value = TracedValue("", PLACEHOLDER, left, python.calls[0], len(python.values))
            yield _build_choice_divergence(value, right)


def find_unreached_translation(python: Trace, printed: Statement) -> Statement | None:
    """Return an output statement of `python` that resembles Octave's `printed`, and showed nothing.

    It must be in a function that ran, and in no `if`: an option may turn an output off.
    """
    if python.failure or python.crashes:
        return None  # those are reported, and explain it
    functions = {call.header for call in python.calls[1:]}
    statements = dict.fromkeys(s for call in python.calls for s in call.statements.values())
    similarities = {
        s: _compute_similarity(s, printed)
        for s in statements
        if PRINT_CALL.match(s.code) and s not in python.messages and "file=" not in s.code
        if not any(block.keyword in OPTIONAL_BLOCKS for block in s.blocks)
        if (header := (s, *s.blocks)[-1].parent) in functions or not header
    }
    best = max(similarities, key=similarities.__getitem__, default=None)
    return best if best and similarities[best] >= MIN_WORD_SIMILARITY else None


def locate_empty_loop(
    python: Trace, unreached: Statement, expected: OutputSeries
) -> Divergence | None:
    """Blame the loop around `unreached`, if its header ran and its body did not."""
    loop = unreached.loop
    for call in python.calls:
        if loop and loop in call.iterations and all(s.loop is not loop for s in call.iterations):
            placeholder = TracedValue("", PLACEHOLDER, loop, call, len(python.values))
            counts = 0, len(expected.values)
            return build_count_divergence(placeholder, expected.first, *counts, is_exact=True)
    return None


def _is_chosen_literal(skipped: Statement, printed: Statement, texts: set[str]) -> bool:
    """Return whether `printed` chose, among its `texts`, the whole message of `skipped`."""
    words = _get_words(skipped.code)
    return bool(words) and words != _get_words(printed.code) and words in map(_get_words, texts)


def _build_choice_divergence(condition: TracedValue, printed: Statement) -> Divergence:
    """Blame `condition`, and the expression in the other program's statement `printed`."""
    choice = replace(condition, statement=printed, inputs=[])
    actual, expected = (choice, condition) if condition.is_octave else (condition, choice)
    return Divergence(actual, expected, is_branch=True)


def _find_skipped(trace: Trace) -> Iterator[tuple[Statement, Call]]:
    """Yield the output statements that never ran, although a condition around them did."""
    executed = {s for call in trace.calls for s in call.iterations}.union(trace.messages)
    callers = {condition.statement: call for call in trace.calls for condition in call.conditions}
    tables = {id(call.statements): call.statements for call in callers.values()}
    for statement in dict.fromkeys(s for table in tables.values() for s in table.values()):
        if statement not in executed and OUTPUT_CALL.search(statement.code):
            guard = next((s for s in find_enclosing_ifs(statement) if s in callers), None)
            if guard:
                yield statement, callers[guard]


def _find_conditions(statement: Statement, calls: list[Call]) -> list[TracedValue]:
    """Return the last evaluation of each condition around `statement`, in order."""
    guards = set(find_enclosing_ifs(statement))
    last = {c.statement: c for call in calls for c in call.conditions if c.statement in guards}
    return list(last.values())


def _compute_similarity(left: Statement, right: Statement) -> float:
    words = [_get_words(statement.code) for statement in (left, right)]
    return compute_dice_similarity(*words) if all(words) else 0.0


def _get_words(code: str) -> set[str]:
    code = FORMATTING.sub(" ", OUTPUT_CALL.sub(" ", code))
    return set(map(normalise_name, re.findall(r"[A-Za-z]\w*", code))) - {"format", "plt"}
