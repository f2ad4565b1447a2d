"""Select the statements that `repair.py` may edit, each with its prior cost and its context."""

import re
from collections.abc import Iterable, Iterator
from functools import cache

from mlclass._core.mutations.counterparts import EditContext
from mlclass._core.source.lexer import TokenKind, tokenize
from mlclass._core.source.statements import Statement, compute_dice_similarity
from mlclass._core.tracer.anchors import Anchors
from mlclass._core.tracer.edit_trials import Candidate
from mlclass._core.tracer.equivalence import is_distinctive, is_permuted
from mlclass._core.tracer.graph import Call, Trace, TracedValue, walk_backward, walk_values
from mlclass._core.tracer.localisation import Divergence
from mlclass._core.tracer.loops import find_exit_guards
from mlclass._core.tracer.outputs import OutputSeries

MAX_CANDIDATES = 20  # statements in the backward slice, and as many beside it
MAX_VARIABLES = 8  # that an edit may read, beside those that its statement does
# What each fact about a statement adds to the cost of its edits, fitted as KIND_COSTS are
STATEMENT_COSTS = frozendict(
    upstream=-1.5,  # localisation names it, or a value that depends on it
    translated=-0.5,  # it evidently translates one of Octave's statements
    same_terms=1.0,  # and has all the terms of that one, and no others
    later=0.6,  # it first runs after the value that localisation names
    header=0.5,
    outside_slice=0.5,
    verified=1.1,  # an output that agrees depends on it
)
MIN_TERM_SIMILARITY = 0.6


class CandidateSelector:
    """Localisation found the divergence `named`, and the outputs `verified` agree."""

    def __init__(
        self, anchors: Anchors, named: Divergence, verified: Iterable[OutputSeries]
    ) -> None:
        self.anchors, self.named = anchors, named
        self.upstream = {value.statement for value in anchors.walk_unmatched(named.actual)}
        self.upstream.add(named.python_statement)
        agreeing = (output.last_recorded for output in verified if output.is_distinctive)
        self.verified = {v.statement for value in agreeing for v in walk_backward([value])}

    def list_candidates(
        self, actual: list[TracedValue], expected: list[TracedValue]
    ) -> Iterator[Candidate]:
        """Yield the statements behind the values `actual`, and then those related to them.

        The first of `actual` is to equal the first of `expected`.
        """
        anchors = self.anchors
        region, octave_region = (list(_walk_slice(anchors, side)) for side in (actual, expected))
        selected = _select_statements(region, self.named.python_statement)
        formula = EditContext(
            _collect_terms(region),
            _collect_terms(octave_region),
            is_permuted=is_permuted(actual[0], expected[0]),
            is_distinctive=any(map(is_distinctive, expected)),
            settings=_list_settings(anchors, octave_region),
            octave_strings=_list_strings(value.statement for value in octave_region),
        )
        read = {v.origin for value in region for v in value.inputs}
        needed = {v for value in octave_region for e in value.inputs for v in anchors.find_equal(e)}
        for statement, value in (selected | _find_related(anchors.python, selected)).items():
            context = _add_variables(formula, statement, _find_visible(value), needed, read)
            original = _find_original(statement, octave_region)
            yield self._build_candidate(statement, value, original, context, statement in selected)

    def _build_candidate(
        self,
        statement: Statement,
        value: TracedValue,
        original: Statement | None,
        context: EditContext,
        is_in_slice: bool,
    ) -> Candidate:
        """`value` is one of `statement`, or from near it. `original` is what it translates."""
        own = [v for v in value.call.values if v.statement is statement]
        if original:
            context = context._replace(python_terms=statement.terms, octave_terms=original.terms)
        if own and value.variable in statement.writes and not is_in_slice:
            context = context._replace(has_right_value=all(map(self.anchors.is_anchor, own)))
        facts = {
            "upstream": statement in self.upstream,
            "translated": original,
            "same_terms": original and original.terms == statement.terms,
            "later": own and own[0].index > self.named.actual.index,
            "header": statement.keyword,
            "outside_slice": not is_in_slice,
            "verified": statement in self.verified,
        }
        cost = sum(STATEMENT_COSTS[fact] for fact, is_true in facts.items() if is_true)
        start_line = _find_start_line(self.anchors, statement, value)
        return Candidate(statement.position, start_line, cost, context, is_in_slice)


def _select_statements(region: list[TracedValue], named: Statement) -> dict[Statement, TracedValue]:
    """Return `named` and the latest statements and blocks of `region`, with their first values."""
    first_values: dict[Statement, TracedValue] = {}
    for value in sorted(region, key=lambda value: value.index):
        for statement in value.statement, *value.statement.blocks:
            first_values.setdefault(statement, value)
    statements = sorted(first_values, key=lambda statement: statement is named)[::-1]
    return {statement: first_values[statement] for statement in statements[:MAX_CANDIDATES]}


def _collect_terms(region: list[TracedValue]) -> frozenset[str]:
    return frozenset(term for value in region for term in value.statement.terms)


def _find_related(
    trace: Trace, known: dict[Statement, TracedValue]
) -> dict[Statement, TracedValue]:
    """Return the statements that `known` depend on by name, each with a value from near it.

    The graph of values lacks what holds no numbers, such as a lambda, a generator or a pattern, and
    what changes through an alias. Trials drop the statements that have no effect.
    """
    own_values = {value.statement: value for value in trace.values[::-1]}
    tables = {id(call.statements): call.statements for call in trace.calls}.values()
    statements = list(dict.fromkeys(s for table in tables for s in table.values()))
    found, queue = dict(known), list(known)
    for user in queue:  # grows
        for statement in statements:
            is_new = statement not in found and len(found) < len(known) + MAX_CANDIDATES
            if is_new and not _list_defined_names(statement, user).isdisjoint(user.reads):
                found[statement] = own_values.get(statement, found[user])
                queue.append(statement)
    return {statement: value for statement, value in found.items() if statement not in known}


def _list_defined_names(statement: Statement, user: Statement) -> set[str]:
    """Return the names through which `statement` may affect `user`."""
    function = _get_function(statement)
    target = statement.code.partition("=")[0] if statement.writes else ""
    names = {f".{name}" for name in re.findall(r"""[.'"](\w+)""", target)}
    if function in (None, _get_function(user)):
        names |= statement.modifies
    if function:
        names |= {*function.reads[:1], *(f".{name}" for name in function.reads[:1])}
    return names


def _get_function(statement: Statement | None) -> Statement | None:
    """Return the `def` that `statement` is or is in."""
    while statement and not statement.is_function_header:
        statement = statement.parent
    return statement


def _list_settings(anchors: Anchors, octave_region: list[TracedValue]) -> tuple[str, ...]:
    """Return the scalar constants in `octave_region` that Python has under no name."""
    constants = (v for v in octave_region if not (v.shape or v.inputs or v.is_text) and v.name)
    missing = (v for v in constants if not (anchors.is_anchor(v) or v.statement.is_loop))
    return tuple(dict.fromkeys(repr(v.data.item()).removesuffix(".0") for v in missing))


def _list_strings(statements: Iterable[Statement]) -> tuple[str, ...]:
    """Return the contents of the string literals in the Octave `statements` that assign."""
    tokens = (t for s in statements if s.writes for t in tokenize(s.code, s.language))
    return tuple(dict.fromkeys(t.text[1:-1] for t in tokens if t.kind is TokenKind.STRING))


def _find_original(statement: Statement, octave_region: list[TracedValue]) -> Statement | None:
    """Return the statement in `octave_region` that `statement` translates, if its terms show it."""
    originals = (s for value in octave_region for s in (value.statement, *value.statement.blocks))
    similarities = {s: compute_dice_similarity(s.terms, statement.terms) for s in originals}
    best = max(similarities, key=similarities.__getitem__)
    return best if similarities[best] >= MIN_TERM_SIMILARITY else None


def _walk_slice(anchors: Anchors, start: Iterable[TracedValue]) -> Iterator[TracedValue]:
    """Yield the backward slice of `start` as far as the anchors, with the conditions around it."""

    get_exit_guards = cache(find_exit_guards)

    def get_dependencies(value: TracedValue) -> Iterator[TracedValue]:
        # A value from a loop may equal that of another iteration.
        yield from (v for v in value.inputs if v.origin.statement.loop or not anchors.is_anchor(v))
        blocks = value.statement, *value.statement.blocks
        earlier = (c for c in value.call.conditions if c.step_index < value.step_index)
        exits = {guard for loop in blocks for guard in get_exit_guards(loop, value.call)}
        yield from {c.statement: c for c in earlier if c.statement in {*blocks, *exits}}.values()

    return walk_values(start, get_dependencies)


def _find_visible(value: TracedValue) -> dict[str, TracedValue]:
    """Return the numeric variables that the statement of `value` could read."""
    script = call = _get_executing_call(value)
    while script.caller:
        script = script.caller
    earlier = (v for v in (*script.values, *call.values) if v.index < value.index)
    numeric = (v for v in earlier if not (v.is_text or v.destination))
    return {v.name: v for v in numeric if v.name.isidentifier()}


def _add_variables(
    context: EditContext,
    statement: Statement,
    visible: dict[str, TracedValue],
    needed: set[TracedValue],
    read: set[TracedValue],
) -> EditContext:
    """Return `context` with those `visible` variables that an edit of `statement` may read.

    Octave's formula reads the counterparts of `needed`, and Python's reads `read`.
    """

    def is_unused(value: TracedValue) -> bool:
        return not value.users or (value in needed and value.origin not in read)

    own = [name for name in statement.reads if name in visible]
    shapes = {visible[name].shape for name in own}
    unread = (value for name, value in visible.items() if name not in own)
    fitting = (
        value for value in unread if value in needed or value.shape in shapes or not value.users
    )
    others = sorted(fitting, key=lambda v: (not is_unused(v), -v.index))[:MAX_VARIABLES]
    unused = [value.name for value in others if is_unused(value)]
    return context._replace(
        variables=(*own, *statement.writes, *(v.name for v in others if v.name not in unused)),
        unused_variables=tuple(unused),
        shapes=frozendict((name, value.shape) for name, value in visible.items()),
    )


def _get_executing_call(value: TracedValue) -> Call:
    """Return the call that ran the statement of `value`, which for an argument is the caller."""
    return (value.is_argument and value.call.caller) or value.call


def find_script_line(value: TracedValue) -> int:
    """Return the line of the script from which the statement of `value` was reached."""
    return [value.statement, *value.call.sites][-1].absolute_line


def _find_start_line(anchors: Anchors, statement: Statement, value: TracedValue) -> int:
    """Return the line of the script from which `statement`, which is near `value`, first runs."""
    script = anchors.python.calls[0].statements
    is_top_level = statement.is_function_header or not _get_function(statement)
    if is_top_level and script.get(statement.absolute_line) is statement:
        return statement.absolute_line
    return find_script_line(value)
