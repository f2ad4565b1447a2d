"""The localisation stage: follow a difference backward to the statement at which it begins.

`DivergenceLocator.locate` returns the earliest aligned pair, in the backward slices of two unequal
values, whose own inputs agree or differ by a convention. Where the runs took different paths, it
returns the condition or loop header responsible.
"""

from dataclasses import dataclass, replace
from itertools import product, starmap
from typing import Any

from mlclass._core.comparison.diagnostic import Diagnostic
from mlclass._core.execution.edits import SourceEdit
from mlclass._core.source.statements import Position, Statement
from mlclass._core.tracer import branches, equivalence, loops, optimisers, suspects, writes
from mlclass._core.tracer.anchors import Anchors, compute_term_similarity
from mlclass._core.tracer.causes import find_library_call
from mlclass._core.tracer.conventions import is_counted_from_zero, is_exempt_input
from mlclass._core.tracer.equivalence import are_equal
from mlclass._core.tracer.events import MAX_ITERATIONS
from mlclass._core.tracer.graph import (
    TracedValue,
    ValuePair,
    find_history,
    get_location,
    walk_backward,
)
from mlclass._core.tracer.input_alignment import (
    align_containers,
    align_inputs,
    align_sources,
    is_wrong_copy,
    realign_by_arguments,
    stops_short,
)
from mlclass._core.tracer.optimiser_replay import Outcome
from mlclass._core.tracer.optimisers import compute_optimiser_error
from mlclass._core.tracer.outputs import OutputSeries
from mlclass._core.tracer.rounding import is_rounding_error

MAX_LISTED_STEPS = 4
REPLAY_CODES = frozendict({
    Outcome.OTHER_COST: "other-objective",
    Outcome.OTHER_LIMIT: "other-iteration-limit",
    Outcome.SMALLER_DECREASE: "higher-cost",
})  # fmt: skip


@dataclass(frozen=True)
class Divergence:
    """The pair of values at which a difference begins."""

    actual: TracedValue
    expected: TracedValue
    statements: tuple[Statement, Statement] | None = None  # if not those of the two values
    detail: Diagnostic | None = None
    iteration: int | None = None  # the first that differs; 0 if it begins outside the loop
    is_late: bool = False  # that iteration was not recorded
    is_branch: bool = False  # `statements` are conditions, so the arithmetic is not at fault
    has_unchecked_steps: bool = False  # Octave's subexpressions could show which step is at fault
    others: tuple[Divergence, ...] = ()  # independent ones, behind the same two values
    outputs: tuple[OutputSeries, OutputSeries] | None = None  # that differ because of it
    edit: SourceEdit | None = None  # of its statement, with which the two values are equal

    @property
    def python_statement(self) -> Statement:
        return self.statements[0] if self.statements else self.actual.statement

    @property
    def position(self) -> Position:
        return self.python_statement.position

    @property
    def is_between_factors(self) -> bool:
        """Whether two factorisations of equal matrices differ, as two libraries' may."""
        return equivalence.is_factor(self.actual) and equivalence.is_factor(self.expected)


class DivergenceLocator:
    """A memoised backward search through the two traces of `anchors`."""

    def __init__(self, anchors: Anchors) -> None:
        self.anchors = anchors
        runs = anchors.python.optimiser_runs, anchors.octave.optimiser_runs
        self._optimiser_runs = list(product(*runs))
        self._cache: dict[tuple[TracedValue, TracedValue], Divergence | None] = {}

    def locate(self, actual: TracedValue, expected: TracedValue) -> Divergence | None:
        """Return where the two values diverge, or None if no statement is at fault."""
        key = actual, expected
        if key not in self._cache:
            self._cache[key] = Divergence(*key)  # the result if the search re-enters this pair
            if are_equal(*key):
                self._cache[key] = None
            elif loops.are_loop_results(*key):
                self._cache[key] = self._locate_in_range(*key) or self._locate_in_loop(*key)
            elif all(value.iteration == MAX_ITERATIONS for value in key):  # after an inner loop
                self._cache[key] = self._locate_in_range(*key) or self._locate_in_statement(*key)
            else:
                self._cache[key] = self._locate_in_statement(*key)
        return self._cache[key]

    def locate_in_control(self, actual: TracedValue, expected: TracedValue) -> Divergence | None:
        """Return why the statements of two values ran a different number of times, if it shows."""
        if divergence := self._locate_in_range(actual, expected):
            return divergence
        python, octave = map(loops.find_controlling_conditions, (actual, expected))
        return self.locate_in_conditions(ValuePair(actual, expected), python, octave, True)

    def _locate_in_range(self, actual: TracedValue, expected: TracedValue) -> Divergence | None:
        """Find two enclosing loops that count with the same step, but over different lengths."""
        bounds = loops.find_repeat_counts(actual, expected)
        bounds = bounds or loops.find_grid_starts(actual, expected)
        if bounds and (divergence := self.locate(*bounds)):
            return divergence
        counters = [list(loops.find_loop_counters(value)) for value in (actual, expected)]
        has_other_depth = len(counters[0]) != len(counters[1])
        for python, octave in zip(*counters, strict=False):
            is_unlike = has_other_depth or python[0].name in expected.statement.reads
            if python[0].key != octave[0].key and is_unlike:
                break  # the two nests do not line up
            python_start, python_second, python_end = (python[k].data for k in (0, 1, -1))
            octave_start, octave_second, octave_end = (octave[k].data for k in (0, 1, -1))
            is_same_step = python_second - python_start == octave_second - octave_start
            if is_same_step and python_end - python_start != octave_end - octave_start:
                for pair in align_inputs(self.anchors, python[-1], octave[-1]).pairs:
                    if divergence := self.locate(*pair):
                        return divergence
                ranges = {
                    "actual": (python_start, python_end),
                    "expected": (octave_start, octave_end),
                }
                headers = python[0].statement, octave[0].statement
                return Divergence(actual, expected, headers, _build_detail("loop-range", **ranges))
        return None

    def _locate_in_loop(self, actual: TracedValue, expected: TracedValue) -> Divergence | None:
        differing = loops.find_differing_iterations(actual, expected)
        if actual.depends_on_optimiser or expected.depends_on_optimiser:
            # Any iteration may differ in a correct loop.
            assigned = (
                pair for pair in differing if pair.actual.assigned and pair.expected.assigned
            )
            divergence = next(filter(None, map(self._locate_in_iteration, assigned)), None)
            return divergence or self._locate_in_statement(actual, expected)
        for pair in differing:
            if divergence := self._locate_in_iteration(pair):
                return _set_iteration(divergence, actual, pair.number)
        return None if differing else self._locate_after_recorded_iterations(actual, expected)

    def _locate_after_recorded_iterations(
        self, actual: TracedValue, expected: TracedValue
    ) -> Divergence | None:
        """Handle two loops whose results differ although every recorded iteration agrees."""
        python, octave = loops.find_iterations(actual), loops.find_iterations(expected)
        if len(python) != len(octave):
            by_count = build_count_divergence(actual, expected, len(python), len(octave), False)
            divergence = None
            if common_count := min(len(python), len(octave)):
                divergence = self.locate_in_conditions(
                    ValuePair(actual, expected),
                    python[common_count - 1].exit_conditions,
                    octave[common_count - 1].exit_conditions,
                    python_left_first=len(python) < len(octave),
                )
            divergence = divergence or by_count
            if divergence.actual is actual:
                return replace(divergence, detail=by_count.detail)
            return divergence
        is_long = not all(iteration.is_recorded for iteration in python)
        if is_long and loops.is_guarded_in_loop(actual):
            return Divergence(actual, expected, is_late=True)  # their iterations may differ
        divergence = self._locate_in_statement(actual, expected)  # it may begin before the loop
        if divergence and is_long and loops.is_assigned_in_loop(divergence.actual):
            return replace(divergence, is_late=True)
        return divergence

    def _locate_in_iteration(self, pair: loops.IterationPair) -> Divergence | None:
        _, python, octave = pair
        states = ValuePair(python.state or python.final, octave.state or octave.final)
        if not (python.assigned and octave.assigned):
            divergence = self.locate_in_conditions(
                states, python.guards, octave.guards, python_left_first=not python.assigned
            )
            if divergence:
                return divergence
        states = loops.truncate_to_common_length(*states)
        return None if are_equal(*states) else self._locate_in_statement(*states)

    def locate_in_conditions(
        self,
        values: ValuePair,
        python_conditions: list[TracedValue],
        octave_conditions: list[TracedValue],
        python_left_first: bool,
    ) -> Divergence | None:
        """Blame the last condition of the run that left the common path first, or its inputs.

        Returns None if Python evaluated no condition.
        """
        if not python_conditions:
            return None
        condition = python_conditions[-1]
        if octave_conditions and not python_left_first:
            last = octave_conditions[-1]
            condition = max(python_conditions[::-1], key=lambda c: compute_term_similarity(c, last))
        counterpart = max(
            octave_conditions[::-1],
            key=lambda other: compute_term_similarity(condition, other),
            default=values.expected,
        )
        for pair in align_inputs(self.anchors, condition, counterpart).pairs:
            is_exempt = is_exempt_input(self.anchors, pair, (condition, counterpart))
            if is_exempt or branches.has_same_outcome(condition, *pair):
                continue
            if divergence := self.locate(*pair):
                return divergence
        statements = condition.statement, counterpart.statement
        return Divergence(*values, statements, _build_detail("different-branch"), is_branch=True)

    def _locate_in_statement(self, actual: TracedValue, expected: TracedValue) -> Divergence | None:
        values = ValuePair(actual, expected)
        if is_wrong_copy(self.anchors, *values) or stops_short(self.anchors, *values):
            return Divergence(*values)
        if allocation := writes.find_narrow_allocation(*values):
            code = "real-array" if actual.data.dtype.kind == "f" else "integer-array"
            return Divergence(*values, (allocation, expected.statement), _build_detail(code))
        sources = (
            align_containers(*values)
            or realign_by_arguments(self.anchors, *values)
            or align_sources(self.anchors, *values)
        )
        if sources and not are_equal(*sources):
            source = sources.actual
            is_index = source.is_subscript or is_counted_from_zero(source, actual.statement)
            if actual.is_printed and is_index and equivalence.is_zero_based(*sources):
                return Divergence(*values)  # the variable is right, and the output lacks + 1
            return self.locate(*sources)
        total = loops.find_scaled_sum(*values)
        if total and (divergence := self.locate(total, expected)):
            return divergence
        if divergence := self._locate_in_branch(values) or self._locate_in_exit(values):
            return divergence
        if headers := loops.find_empty_inner_loop(*values):
            return Divergence(*values, headers, _build_detail("empty-loop"))
        return self._locate_in_inputs(actual, expected)

    def _locate_in_inputs(self, actual: TracedValue, expected: TracedValue) -> Divergence | None:
        """Follow the inputs that differ, or else blame the statement unless its error is small."""
        values = ValuePair(actual, expected)
        inputs = align_inputs(self.anchors, *values)
        pairs = _select_relevant_inputs(values, inputs.pairs)
        comparable = (pair for pair in pairs if self._is_comparable(pair, actual))
        relevant = (pair for pair in comparable if not is_exempt_input(self.anchors, pair, values))
        if divergences := list(filter(None, starmap(self.locate, relevant))):
            return _combine_divergences(divergences, actual.shape == expected.shape)

        approximate = list(filter(_depends_on_optimiser, pairs))
        ran_optimiser = any(value.is_optimised for value in (*values, *inputs.unpaired))
        if _depends_on_optimiser(values) and (ran_optimiser or not approximate):
            return self._locate_in_optimiser(actual, expected)
        if not all(are_equal(*pair) for pair in approximate):
            return _check_error_growth(values, approximate)
        agreeing = [pair for pair in pairs if pair in self._cache and not self._cache[pair]]
        if is_rounding_error(self.anchors, actual, expected, agreeing):
            return None
        return self._select_step(actual, expected, inputs.unpaired)

    def _is_comparable(self, pair: ValuePair, user: TracedValue) -> bool:
        """Exclude overwritten entries, unknown iterations, and a limit that ended no optimiser."""
        if writes.overwrites_difference(user, *pair):
            return False
        if pair.actual.key == "maxiter" and (runs := self.anchors.octave.replayed_runs):
            return any(run.outcome == Outcome.OTHER_LIMIT for run in runs)
        return user.iteration < MAX_ITERATIONS or not any(map(loops.is_unsynchronised, pair))

    def _locate_in_branch(self, values: ValuePair) -> Divergence | None:
        if _depends_on_optimiser(values) or not branches.took_different_branches(*values):
            return None
        python, octave = (branches.find_untaken_branches(value).conditions for value in values)
        return self.locate_in_conditions(values, python, octave, len(python) <= len(octave))

    def _locate_in_exit(self, values: ValuePair) -> Divergence | None:
        """Follow the conditions that ended two loops, whose final counters are `values`."""
        if not all(v.statement.is_loop and find_history(v)[-1:] == [v] for v in values):
            return None
        python, octave = map(loops.find_last_exit_conditions, values)
        if not (python and octave) or equivalence.is_zero_based(*values):
            return None
        return self.locate_in_conditions(values, python, octave, python_left_first=True)

    def _locate_in_optimiser(self, actual: TracedValue, expected: TracedValue) -> Divergence | None:
        """Accept two optimisers' results, unless one failed or their cost functions differ."""
        if optimisers.has_failed(actual, expected):
            return Divergence(actual, expected)
        if compute_optimiser_error(actual, expected) > optimisers.OPTIMISER_RTOL:
            costs = optimisers.find_cost_mismatch(self._optimiser_runs, actual, expected)
            if costs and (divergence := self.locate(*costs)):
                return divergence
            return self.locate_in_replay(actual, expected)
        return None

    def locate_in_replay(self, actual: TracedValue, expected: TracedValue) -> Divergence | None:
        """Blame Python's optimiser call, if Octave's found that it solved another problem."""
        python, octave = (optimisers.find_optimiser_result(value) for value in (actual, expected))
        if not (python and octave) or self.anchors.is_shared_result(python):
            return None  # one of Octave's runs has accepted it
        statement = octave.statement
        for run in self.anchors.octave.replayed_runs:
            is_own = run.file_name == statement.file.name
            is_own &= octave.call.statements.get(run.line) is statement
            if is_own and run.outcome == Outcome.OTHER_COST:
                # Only a loop's first runs are recorded, so the values may be from a later one.
                costs = optimisers.find_differing_cost(
                    (left, right)
                    for left, right in self._optimiser_runs
                    if (left.statement, right.statement) == (python.statement, statement)
                    if left.iteration == right.iteration
                )
                if costs and (divergence := self.locate(*costs)):
                    return divergence
            if is_own and run.outcome in REPLAY_CODES:
                code = REPLAY_CODES[run.outcome]
                detail = _build_detail(code, actual=run.actual, expected=run.expected)
                return Divergence(actual, expected, (python.statement, statement), detail)
        return None

    def _select_step(
        self, actual: TracedValue, expected: TracedValue, unpaired: list[TracedValue]
    ) -> Divergence:
        """Choose among the Python statements that together correspond to one of Octave's."""
        if alias := writes.find_alias(self.anchors, actual, expected):
            return Divergence(actual, expected, (alias, expected.statement), _build_detail("alias"))
        if unpaired and find_library_call(self.anchors, actual, expected, step_count=1):
            return Divergence(actual, expected)  # the corrected call is right on these inputs
        last = writes.find_faulty_write(self.anchors, actual, expected)
        if last is not actual:
            ancestors = set(walk_backward(last.inputs))
            unpaired = [v for v in unpaired if v in ancestors and v.name != last.name]
        elif actual.shape:  # an array's preallocation is no step of its formula
            unpaired = [v for v in unpaired if v.name != last.name or v.data.any()]
        best, *rest = suspects.rank_suspects(self.anchors, last, expected, unpaired)
        if best.operands:
            step, operand = best.operands
            if (earlier := self.locate(step, operand)) and earlier.actual is not step:
                return earlier
            detail = _build_detail("subexpression", code=operand.name)
            writer = writes.find_faulty_write(self.anchors, step, operand)
            return Divergence(writer, operand, detail=detail)
        others = tuple(get_location(suspect.statement) for suspect in rest[:MAX_LISTED_STEPS])
        return Divergence(
            actual,
            expected,
            (best.statement, expected.statement),
            _build_detail("unpaired-steps", locations=others) if others else None,
            has_unchecked_steps=bool(others),
        )


def build_count_divergence(
    actual: TracedValue, expected: TracedValue, python_count: int, octave_count: int, is_exact: bool
) -> Divergence:
    """Blame the headers of two loops that agree until one ends.

    Unless `is_exact`, a count of MAX_ITERATIONS is a lower bound.
    """
    python, octave = map(loops.find_repeating_loop, (actual, expected))
    cap = None if is_exact else MAX_ITERATIONS
    detail = _build_detail("iteration-count", actual=python_count, expected=octave_count, cap=cap)
    return Divergence(actual, expected, (python, octave), detail)


def _build_detail(code: str, /, **values: Any) -> Diagnostic:
    return Diagnostic(code, values=frozendict(values))


def _combine_divergences(divergences: list[Divergence], has_right_shape: bool) -> Divergence:
    """Return the most reliable of `divergences`, with the other reliable ones as its `others`."""
    # Two arrays of different shapes were probably paired wrongly, unless their user's differs too.
    first, *others = sorted(
        divergences,
        key=lambda d: (
            d.is_between_factors,
            (d.actual.shape == d.expected.shape) != has_right_shape,
        ),
    )
    return replace(first, others=(*first.others, *filter(_is_same_variable, others)))


def _is_same_variable(divergence: Divergence) -> bool:
    actual, expected = divergence.actual, divergence.expected
    return (actual.key, actual.shape) == (expected.key, expected.shape)


def _depends_on_optimiser(pair: ValuePair) -> bool:
    return pair.actual.depends_on_optimiser or pair.expected.depends_on_optimiser


def _set_iteration(divergence: Divergence, loop_result: TracedValue, number: int) -> Divergence:
    """Set the iteration of a `divergence` that was found from iteration `number` of a loop."""
    value = divergence.actual
    if divergence.iteration is not None or value.call is not loop_result.call:
        return divergence
    if not divergence.is_branch:
        is_inside = loops.is_assigned_in_loop(value)
        number = (loops.find_iteration_number(value) or number) if is_inside else 0
    return replace(divergence, iteration=number)


def _select_relevant_inputs(values: ValuePair, pairs: list[ValuePair]) -> list[ValuePair]:
    """Truncate or complete mid-loop inputs, and drop transposes that the statement allows for."""
    actual, expected = values
    pairs = [
        loops.truncate_to_common_length(*pair)
        if pair.actual.statement is actual.statement
        else pair
        for pair in pairs
    ]
    pairs = [ValuePair(loops.find_filled_array(*pair), pair.expected) for pair in pairs]
    has_right_shape = actual.shape in (expected.shape, expected.shape[::-1])
    if has_right_shape and not equivalence.is_permuted(actual, expected):
        return [pair for pair in pairs if not equivalence.is_transposed(*pair)]
    return pairs


def _check_error_growth(values: ValuePair, inputs: list[ValuePair]) -> Divergence | None:
    """Return a divergence if `values` differ by more than their approximate `inputs` explain."""
    input_error = max(compute_optimiser_error(*pair) for pair in inputs)
    limit = optimisers.compute_error_limit(values.actual, input_error)
    if compute_optimiser_error(*values) <= limit:
        return None
    detail = _build_detail("exceeds-optimiser-error", limit=limit)
    return Divergence(values.actual, values.expected, detail=detail)
