"""Pass located faults on: to repair as its scope, and to the result as lines and evidence."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from pathlib import Path

from mlclass._core.comparison.location import SourceLocation
from mlclass._core.source.lexer import TokenKind, get_line_number, tokenize
from mlclass._core.source.statements import Statement
from mlclass.grader.localisation.analysis import Localisation
from mlclass.grader.localisation.suspects import Fault
from mlclass.grader.repair.search import Line, PatchRunner, SearchScope
from mlclass.grader.results import Result

MAX_ALTERNATIVE_COUNT = 3  # bounds the further suspects that a report lists
# The kind of edit that undoes a mistake, by its id or by the code of the evidence that shows it
EDIT_KINDS = frozendict(
    {
        "argument-written": "copy",
        "column-broadcast": "flat",
        "bias_penalised": "bias",
        "not_summed": "sum",
    }
)


def build_scope(
    localisation: Localisation, runner: PatchRunner, mistakes: Iterable[str]
) -> SearchScope:
    """Return the lines of `runner` at which repair may edit the suspects of `localisation`.

    `mistakes` are the ids of the known mistakes that reproduce the outputs.
    """
    costs: dict[Line, float] = {}
    for fault in localisation.faults:
        for statement, cost in fault.costs.items():
            if line := runner.find_line(statement.file, statement.absolute_line):
                costs[line] = min(cost, costs.get(line, cost))
    codes = [fault.evidence.code for fault in localisation.faults if fault.evidence]
    kinds = frozenset(EDIT_KINDS[code] for code in [*codes, *mistakes] if code in EDIT_KINDS)
    return SearchScope(frozendict(costs), localisation.scalars, kinds)


def add_faults(result: Result, faults: Sequence[Fault], runner: PatchRunner) -> Result:
    """Return `result` with the lines of `faults` in the sources of `runner`, and their evidence.

    A verified patch in `result` is stronger evidence, and a fault at another line is then omitted.
    So is the line that a known mistake names. The line that raises is always kept.
    """

    def locate_statements(statements: Iterable[Statement]) -> Iterator[SourceLocation]:
        for statement in statements:
            if line := runner.find_line(statement.file, statement.absolute_line):
                yield runner.locate_line(line)

    explanation = result.explanation
    patched = [edit.location for edit in explanation.patch]
    if patched:
        faults = [fault for fault in faults if explains_lines(fault, patched)]
    located = list(locate_statements(fault.statement for fault in faults))
    alternatives = [
        statement for fault in faults if not patched for statement in fault.alternatives
    ]
    named = [] if patched else list(locate_mistakes(runner))
    if named:  # the trace could only show where their effect first appears
        faults = [fault for fault in faults if explains_lines(fault, named)]
    locations = [*patched, *named, *located, *filter(None, [explanation.location])]
    locations += locate_statements(alternatives[:MAX_ALTERNATIVE_COUNT])
    if not locations:
        return result
    first, *others = {get_position(location): location for location in locations}.values()
    evidence = {fault.statement: fault.evidence for fault in faults if fault.evidence}.values()
    return result.with_explanation(
        location=first, related_locations=tuple(others), details=(*evidence, *explanation.details)
    )


def locate_mistakes(runner: PatchRunner) -> Iterator[SourceLocation]:
    """Yield the first line with a faulty name, for each known mistake of the code in `runner`."""
    matches = runner.baselines[0].matches
    for pattern in dict.fromkeys(match.mistake.faulty_names for match in matches if match.mistake):
        lines = (
            (unit, get_line_number(text, token.start))
            for unit, text in enumerate(runner.original)
            for token in tokenize(text, runner.language)
            if token.kind is TokenKind.NAME and re.fullmatch(pattern, token.text)
        )
        yield from map(runner.locate_line, islice(lines, 1))


def explains_lines(fault: Fault, lines: Sequence[SourceLocation]) -> bool:
    """Return whether `fault` is at one of `lines`, or has evidence that holds wherever it is."""
    statement = fault.statement
    if fault.evidence and fault.evidence.code in EDIT_KINDS:
        return True
    return (statement.file, statement.cell, statement.line) in map(get_position, lines)


def get_position(location: SourceLocation) -> tuple[Path, int | None, int]:
    return location.file, location.cell, location.line
