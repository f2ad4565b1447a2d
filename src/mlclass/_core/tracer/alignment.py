"""The alignment stage: pair the outputs of a port with those of its original.

1. Equal outputs whose values are distinctive are anchors. So are outputs that one program shows
   whole and the other in parts.
2. The rest are scored by name, shared inputs, operators and position between the anchors, and the
   assignment with the largest total is taken. A pair must score above UNPAIRED_COST.

An equal value does not make a pair if it is under another output's label, or on the other axis of
a plot. Two equal curves must have equal coordinates too.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Set
from dataclasses import dataclass, replace
from functools import cache
from itertools import combinations, pairwise, product, starmap
from typing import Any, NamedTuple

import numpy as np

from mlclass._core.comparison.arrays import compute_relative_error, is_real_valued
from mlclass._core.source.statements import compute_dice_similarity
from mlclass._core.tracer import equivalence
from mlclass._core.tracer.anchors import Anchors
from mlclass._core.tracer.assignment import assign_pairs
from mlclass._core.tracer.events import OutputKind
from mlclass._core.tracer.graph import TracedValue, find_history, walk_values
from mlclass._core.tracer.loops import is_in_interrupted_loop
from mlclass._core.tracer.outputs import (
    Channel,
    OutputSeries,
    are_entries_equal,
    are_series_equal,
    are_values_equal,
    find_coverage,
)

# The weight of each kind of evidence that two outputs correspond, tuned on the development pairs.
# A name and a shape exceed UNPAIRED_COST together, as do a position and a derivation.
WEIGHTS = frozendict(
    name=0.45,
    inputs=0.2,
    terms=0.15,
    intermediates=0.15,
    channel=0.1,
    shape=0.15,
    window=0.15,
    position=0.2,
    proximity=0.25,
    array_proximity=0.15,  # several entries are seldom all near by chance
    shared_start=0.2,
    other_label=-0.1,
    other_data=-0.4,  # a notebook may cover another script too, with the same labels
)
UNPAIRED_COST = 0.6
EQUALITY_BONUS = 0.3  # for equal values that are not distinctive, such as two small integers
MIN_NAME_SIMILARITY = 0.8  # for two labels to count as the same
MIN_RIVAL_SIMILARITY = 0.7  # for a label to claim an output that equals another label's
MIN_CANDIDATE_SCORE = 0.4  # below this, an output out of position is no candidate counterpart
MIN_CURVE_SIZE = 10  # above this, an equal size sets outputs apart from the others around them
MAX_FORMATTED_NUMBERS = 8  # a string with more is a library's report, so one may be near by chance
ORDER_WEIGHT = 0.01  # only breaks ties
DUPLICATE_ORDER_WEIGHT = 0.4  # chooses among several outputs that hold the same values
# With any of these but "size", a statement counts the entries that meet a condition.
COUNTING_TERMS = frozenset({"size", "sum", "==", "!=", "<", "<=", ">", ">="})


class OutputPair(NamedTuple):
    """A Python output and its Octave counterpart."""

    actual: OutputSeries
    expected: OutputSeries


@dataclass(frozen=True)
class Alignment:
    """The `equal` and `unequal` pairs of outputs, and each program's unpaired outputs."""

    equal: tuple[OutputPair, ...]
    unequal: tuple[OutputPair, ...]
    python_only: tuple[OutputSeries, ...]
    octave_only: tuple[OutputSeries, ...]
    # For each of `python_only` that may be a wrong translation: the Octave outputs that it may be
    ambiguous: frozendict[OutputSeries, tuple[OutputSeries, ...]]

    def find_reordered(self) -> Iterator[OutputPair]:
        """Yield the equal numbers of one print that are in another order, under other labels."""
        prints = defaultdict(list)
        for pair in self.equal:
            if all(map(_is_labelled_number, pair)):
                prints[pair.actual.group, pair.expected.group].append(pair)
        for left, right in (both for pairs in prints.values() for both in combinations(pairs, 2)):
            if left.actual is right.actual or left.expected is right.expected:
                continue
            orders = {a.first.index < b.first.index for a, b in zip(left, right, strict=True)}
            is_symmetric = are_series_equal(left.actual, right.actual)
            if len(orders) > 1 and not (is_symmetric or any(starmap(_is_labelled, (left, right)))):
                yield left


def align_outputs(
    anchors: Anchors, python: list[OutputSeries], octave: list[OutputSeries]
) -> Alignment:
    """Return the alignment of the `python` and `octave` outputs."""
    scorer = _Scorer(anchors, python, octave)
    equal: list[OutputPair] = []
    pairs: list[OutputPair] = []
    # A variable that holds the right value must not stand in for a wrong one that is shown.
    for includes_variables in False, True:
        scorer.includes_variables = includes_variables
        equal += scorer.take(assign_pairs(*scorer.select(), scorer.compute_anchor_gain))
        equal += scorer.take(_find_assembled(*scorer.select()))
        equal += scorer.take((a, e) for e, a in _find_assembled(*scorer.select()[::-1]))
        equal += (cases := scorer.take(_find_single_iterations(anchors, *scorer.select())))
        scorer.restore_other_iterations(cases)
        pairs += scorer.take(assign_pairs(*scorer.select(), scorer.compute_gain))
        pairs += scorer.take(_find_coordinates([*equal, *pairs], *scorer.select()))
    candidates = {output: scorer.find_candidates(output) for output in scorer.python}
    equal += [pair for pair in pairs if scorer.are_equal(*pair)]
    unequal = [pair for pair in pairs if not scorer.are_equal(*pair)]
    return Alignment(
        equal=tuple(equal),
        unequal=(*unequal, *_find_crossed_coordinates(equal)),
        python_only=tuple(scorer.python),
        octave_only=tuple(scorer.octave),
        ambiguous=frozendict({output: found for output, found in candidates.items() if found}),
    )


def _find_coordinates(
    pairs: list[OutputPair], python: list[OutputSeries], octave: list[OutputSeries]
) -> list[OutputPair]:
    """Return the unpaired axes of each two surfaces, or x of two curves, that are in `pairs`."""
    plots = {
        (a.group, e.group)
        for a, e in pairs
        if a.channel == e.channel == Channel.PLOT and a.slot == e.slot != "x"
        if a.slot_count == e.slot_count and len(a.values) == len(e.values)
    }
    return [
        OutputPair(a, e)
        for a, e in product(python, octave)
        if (a.group, e.group) in plots and a.slot == e.slot and a.slot in ("x", "y")
    ]


def _find_crossed_coordinates(equal: list[OutputPair]) -> Iterator[OutputPair]:
    """Yield the x of two `equal` curves, if each equals that of another curve and not its own."""
    shown = {output for pair in equal for output in pair if output.channel == Channel.PLOT}
    axes = {output.group: output for output in shown if output.slot == "x"}
    for actual, expected in equal:
        if actual.slot == expected.slot == "y" and {actual.group, expected.group} <= axes.keys():
            curves = (e for e in shown if e.first.is_octave and are_series_equal(actual, e))
            axis, others = axes[actual.group], [axes[e.group] for e in curves if e.group in axes]
            is_crossed = others and not any(are_series_equal(axis, other) for other in others)
            if is_crossed and axis.shapes == axes[expected.group].shapes:
                yield OutputPair(axis, axes[expected.group])


def is_single_case(actual: OutputSeries, expected: OutputSeries) -> bool:
    """Return whether the port shows once, outside any loop, what Octave shows repeatedly."""
    return len(actual.values) == 1 < len(expected.values) and not actual.statement.loop


def select_case(anchors: Anchors, actual: OutputSeries, expected: OutputSeries) -> OutputSeries:
    """Return the execution of `expected` that has the most in common with the one of `actual`."""

    def compute_rank(value: TracedValue) -> tuple[bool, float, float]:
        error = equivalence.compute_error(actual.first, value)
        is_near = actual.is_distinctive and error <= equivalence.MAX_COMPARABLE_ERROR
        return is_near, anchors.compute_similarity(actual.first.origin, value.origin), -error

    return replace(expected, values=(max(_get_cases(actual, expected)[::-1], key=compute_rank),))


def _get_cases(actual: OutputSeries, expected: OutputSeries) -> tuple[TracedValue, ...]:
    """Return the executions of `expected` that `actual` may be: after that loop, the last."""
    history = find_history(actual.first.origin)
    is_same_loop = len(history) > 1 and equivalence.are_equal(history[0], expected.first)
    return expected.values[-1:] if is_same_loop else expected.values


def is_known(anchors: Anchors, output: OutputSeries) -> bool:
    """Return whether the other program computed the values of `output`, even if it hid them."""
    if output.is_distinctive and all(map(anchors.find_equal, output.values)):
        return True
    if all(anchors.is_anchor(value.source or value) for value in output.values):
        return True
    if output.is_distinctive and _is_shifted_index(anchors, output):
        return True
    if output.resolution and output.is_distinctive:
        return all(_is_rounded_copy(anchors, value, output.resolution) for value in output.values)
    # Which points a plot selects is a result, so only a whole row or column of them is known.
    return any(
        output.channel != Channel.PLOT or output.size in (1, source.data.size, *source.shape)
        for source in _find_containers(anchors, output)
    )


def _find_containers(anchors: Anchors, output: OutputSeries) -> list[TracedValue]:
    """Return the inputs of `output` that both programs have, and that hold all of its entries."""
    sources = (v for v in output.first.inputs if anchors.is_anchor(v) and v.shape)
    entries = output.layouts[0]
    return [v for v in sources if output.is_distinctive and np.isin(entries, v.data).all()]


def _is_shifted_index(anchors: Anchors, output: OutputSeries) -> bool:
    """Return whether `output` is a variable of Octave's indices that Python has zero-based."""
    expected = output.first
    if not (output.is_variable and expected.is_octave and equivalence.is_index(expected)):
        return False
    others = anchors.python_index.by_shape.get(expected.shape, ())
    return any(equivalence.is_zero_based(actual, expected) for actual in others)


def _is_rounded_copy(anchors: Anchors, value: TracedValue, resolution: float) -> bool:
    """Return whether `value`, which was parsed from text, is one of the other program's."""
    index = anchors.python_index if value.is_octave else anchors.octave_index
    others = index.by_shape.get(value.shape, ())
    return any(are_entries_equal(other.data, value.data, resolution) for other in others)


def is_trivial(output: OutputSeries) -> bool:
    """Return whether `output` is a literal, a size or a counter, so that it is no result."""
    value = output.first.origin
    if output.channel == Channel.DISCARDED or value.is_missing or _is_decoration(output):
        return True
    entries = output.layouts[0]
    if value.step_index >= 0 and not (value.inputs or output.is_distinctive):
        # A quotient may have been truncated, and zeros may be a result that was never assigned.
        is_suspect = not (entries.any() and value.statement.terms.isdisjoint({"/", "//"}))
        return output.is_variable or not is_suspect
    if value.is_text or not np.all(entries == np.round(entries * 1.0)):
        return value.is_text and all(operand.is_text for operand in value.inputs)
    if value.is_optimised and not value.shape:  # a status, or a count of evaluations
        return True
    is_counter = entries.size > 2 and bool(np.all(np.diff(entries * 1.0) == 1))
    is_size = entries.size <= 3 and value.statement.terms & COUNTING_TERMS == {"size"}
    return is_counter or is_size or value.statement.is_loop


def _depends_only_on_sizes(value: TracedValue) -> bool:
    """Return whether `value` is computed from the sizes of arrays, and from none of their data."""

    def is_size(ancestor: TracedValue) -> bool:
        return ancestor.statement.terms & COUNTING_TERMS == {"size"}

    ancestors = list(walk_values([value], lambda v: () if is_size(v) else v.inputs))
    return any(map(is_size, ancestors)) and not any(v.shape or v.statement.loop for v in ancestors)


def _is_decoration(output: OutputSeries) -> bool:
    """Return whether `output` is a literal reference line, or an integer as in "Exam 1"."""
    if output.is_reference_line:
        return not (output.first.inputs or output.is_distinctive)
    entries = output.layouts[0] * 1.0
    return bool(_is_caption(output) and output.resolution and np.all(entries == np.round(entries)))


class _Scorer:
    """Scores pairs of outputs. `python` and `octave` hold those that are still unpaired."""

    def __init__(
        self, anchors: Anchors, python: list[OutputSeries], octave: list[OutputSeries]
    ) -> None:
        self.anchors, self.python, self.octave = anchors, python, octave
        self.includes_variables = False
        self._ranks = _rank_within_lanes(python) | _rank_within_lanes(octave)
        self._addresses = {o.address for o in python} & {o.address for o in octave} - {None}
        self._label_matches = {
            output: max((_compute_label_similarity(output, other) for other in others), default=0)
            for side, others in ((python, octave), (octave, python))
            for output in side
        }
        self.are_equal = cache(self._are_equal)
        self._is_known = cache(lambda output: is_known(anchors, output))
        equal = [(a, e) for a in python if a.is_distinctive for e in octave if self.are_equal(a, e)]
        counts = Counter(output for pair in equal for output in pair)
        # The anchors that are unique, so that they show how the two programs line up
        self._landmarks = [(a, e) for a, e in equal if counts[a] == counts[e] == 1]
        self._siblings = {(a.group, e.group) for a, e in self._landmarks}
        self._reordered_lanes = _find_reordered_lanes(equal)
        self._collect = cache(self._collect_evidence)
        self._get_window = cache(self._find_window)
        self._positions: set[tuple[OutputSeries, OutputSeries]] | None = None

    def select(self) -> tuple[list[OutputSeries], list[OutputSeries]]:
        """Return each program's unpaired outputs, with its variables if `includes_variables`."""
        python, octave = (
            [output for output in side if self.includes_variables or not output.is_variable]
            for side in (self.python, self.octave)
        )
        return python, octave

    def take(self, pairs: Iterable[tuple[OutputSeries, OutputSeries]]) -> list[OutputPair]:
        """Return `pairs`, whose outputs are no longer unpaired."""
        taken = list(starmap(OutputPair, pairs))
        paired = {output for pair in taken for output in pair}
        self.python = [output for output in self.python if output not in paired]
        self.octave = [output for output in self.octave if output not in paired]
        self._positions = None
        return taken

    def restore_other_iterations(self, cases: list[OutputPair]) -> None:
        """Make the executions of Octave's outputs that none of `cases` equals unpaired again."""
        for expected in dict.fromkeys(pair.expected for pair in cases):
            shown = [pair.actual.first for pair in cases if pair.expected is expected]
            values = tuple(
                v for v in expected.values if not any(equivalence.are_equal(a, v) for a in shown)
            )
            if values:
                self.octave.append(remainder := replace(expected, values=values))
                self._ranks[remainder] = self._ranks[expected]
        self.octave.sort(key=lambda output: output.first.index)

    def compute_anchor_gain(self, actual: OutputSeries, expected: OutputSeries) -> float:
        if not (actual.is_distinctive and self.are_equal(actual, expected)):
            return 0.0
        distance = abs(self._ranks[actual] - self._ranks[expected])
        score = self._compute_score(actual, expected, self._collect(actual, expected))
        return 2 + score - DUPLICATE_ORDER_WEIGHT * distance

    def compute_gain(self, actual: OutputSeries, expected: OutputSeries) -> float:
        if actual.is_text != expected.is_text and not actual.is_variable:
            return 0.0
        evidence = dict(self._collect(actual, expected))
        evidence["position"] |= (actual, expected) in self._get_positions()
        gain = self._compute_score(actual, expected, evidence) - UNPAIRED_COST
        if self.are_equal(actual, expected):
            return gain + EQUALITY_BONUS
        is_possible = gain > 0 and self._may_differ(actual, expected, evidence)
        return gain if is_possible and not are_series_equal(actual, expected) else 0.0

    def find_candidates(self, actual: OutputSeries) -> tuple[OutputSeries, ...]:
        """Return the unpaired Octave outputs of which `actual` may be a wrong translation."""
        if is_trivial(actual):
            return ()
        is_dimension = actual.is_variable and _depends_only_on_sizes(actual.first)

        def is_candidate(expected: OutputSeries) -> bool:
            if is_trivial(expected) or (
                is_dimension and not _depends_only_on_sizes(expected.first)
            ):
                return False
            evidence = self._collect(actual, expected)
            if evidence["other_data"] or self._is_other_display(actual, expected, evidence):
                return False
            is_alike = bool(evidence["channel"] and evidence["shape"])
            if self._is_known(actual):
                return self._may_replace(actual, expected, evidence)
            if self._is_known(expected):
                return is_alike and bool(evidence["window"] or not actual.is_variable)
            score = self._compute_score(actual, expected, evidence)
            is_same_kind = actual.channel == expected.channel or (
                evidence["shape"] and Channel.PLOT not in (actual.channel, expected.channel)
            )
            is_in_position = bool(evidence["window"] and is_same_kind)
            return is_alike or is_in_position or score >= MIN_CANDIDATE_SCORE

        return tuple(filter(is_candidate, self.octave))

    def _is_other_display(
        self, actual: OutputSeries, expected: OutputSeries, evidence: dict[str, float]
    ) -> bool:
        """Return whether Octave shows `expected` between prompts, and `actual` is unlike it.

        That loop was ended at the limit on prompts, so its outputs have no length to compare.
        """
        is_repeated = len(actual.values) > 1 and (
            actual.channel == Channel.PRINT
            or is_in_interrupted_loop(self.anchors.python, actual.first)
        )
        is_alike = evidence["channel"] and (is_repeated or actual.size == expected.size)
        if is_alike or (evidence["name"] and actual.first.shape in expected.shapes):
            return False
        return is_in_interrupted_loop(self.anchors.octave, expected.first)

    def _may_replace(
        self, actual: OutputSeries, expected: OutputSeries, evidence: dict[str, float]
    ) -> bool:
        """Return whether `actual`, which is right in itself, may be shown instead of `expected`."""
        if (actual, expected) in self._get_positions() and evidence["inputs"]:
            return True
        is_nearby_curve = (
            actual.channel == Channel.PLOT and evidence["window"] and evidence["inputs"]
        )
        if is_nearby_curve and evidence["channel"] and _find_containers(self.anchors, expected):
            return not self._is_known(expected)
        if not (evidence["channel"] and evidence["shape"]):
            return False
        if not (actual.is_variable or self._is_known(expected)):
            operands = (v for u in self.anchors.walk_unmatched(expected.first) for v in u.inputs)
            if any(equivalence.are_equal(actual.first, operand) for operand in operands):
                return True  # the port stops short of Octave's last steps
        is_moved = evidence["other_label"] or _get_lane(actual) in self._reordered_lanes
        return bool(evidence["window"] and not is_moved)

    def _are_equal(self, actual: OutputSeries, expected: OutputSeries) -> bool:
        addresses = {actual.address, expected.address}
        similarity = _compute_label_similarity(actual, expected)
        is_misplaced = len(addresses) > 1 and addresses <= self._addresses and similarity < 1
        rival = min(self._label_matches.get(output, 0) for output in (actual, expected))
        is_misplaced |= rival >= MIN_RIVAL_SIMILARITY and rival > similarity
        if is_misplaced and actual.channel == expected.channel != Channel.DISCARDED:
            return False
        return are_series_equal(actual, expected)

    def _may_differ(
        self, actual: OutputSeries, expected: OutputSeries, evidence: dict[str, float]
    ) -> bool:
        """Return whether the kind of `evidence` suffices to pair two unequal outputs."""
        has_same_name = evidence["name"] >= MIN_NAME_SIMILARITY
        if _is_unrelated_caption(actual, expected):
            return False
        if self._is_other_display(actual, expected, evidence):
            return False
        if actual.resolution and actual.slot_count > MAX_FORMATTED_NUMBERS and not has_same_name:
            return False
        if Channel.DISCARDED in (actual.channel, expected.channel):
            is_unknown = not (self._is_known(actual) or self._is_known(expected))
            return has_same_name and is_unknown and bool(evidence["window"])
        if actual.is_text != expected.is_text:
            return has_same_name and actual.is_variable and not expected.is_text
        if has_same_name and is_single_case(actual, expected) and not actual.is_distinctive:
            return True  # it may equal another iteration by chance
        return self._has_enough_evidence(actual, expected, evidence)

    def _has_enough_evidence(
        self, actual: OutputSeries, expected: OutputSeries, evidence: dict[str, float]
    ) -> bool:
        """Return whether two unequal outputs of one type have a channel, a name or values alike."""
        has_same_name = evidence["name"] >= MIN_NAME_SIMILARITY
        if self._is_known(actual) or is_trivial(actual) or is_trivial(expected):
            is_supported = has_same_name or evidence["position"] or evidence["proximity"]
            return bool(evidence["channel"] and is_supported)
        if evidence["channel"]:
            return True
        is_near = bool(evidence["proximity"]) and not self._is_known(expected)
        return is_near or (has_same_name and bool(evidence["shape"]))

    def _compute_score(
        self, actual: OutputSeries, expected: OutputSeries, evidence: dict[str, float]
    ) -> float:
        distance = abs(self._ranks[actual] - self._ranks[expected])
        return sum(WEIGHTS[kind] * evidence[kind] for kind in WEIGHTS) - ORDER_WEIGHT * distance

    def _collect_evidence(self, actual: OutputSeries, expected: OutputSeries) -> dict[str, Any]:
        """Return the strength, from 0 to 1, of each kind of evidence in WEIGHTS."""
        left, right = (self.anchors.get_derivation(o.first) for o in (actual, expected))
        low, high = self._get_window(actual)
        name = _compute_name_similarity(actual, expected)
        is_same_slot = _get_lane(actual) == _get_lane(expected)
        is_near = _are_near(actual, expected)
        is_sibling = (actual.group, expected.group) in self._siblings
        return {
            "name": name,
            "inputs": _compute_overlap(left.anchors, right.anchors),
            "terms": _compute_overlap(left.terms, right.terms),
            "intermediates": _compute_overlap(left.names, right.names),
            "channel": is_same_slot,
            "shape": self._has_same_form(actual, expected),
            "shared_start": _has_shared_start(actual, expected),
            "window": low <= expected.first.index <= high,
            "position": is_sibling and is_same_slot and actual.slot == expected.slot,
            "proximity": is_near,
            "array_proximity": is_near and 1 < actual.size == expected.size,
            "other_data": self.anchors.reads_other_data(actual.first, expected.first),
            "other_label": bool(actual.words and expected.words and not (name or actual.is_text)),
        }

    def _has_same_form(self, actual: OutputSeries, expected: OutputSeries) -> bool:
        """Return whether the two have one size, or `actual` is another of Octave's strings."""
        if actual.is_text and expected.is_text and self._is_known(actual):
            return True
        if is_single_case(actual, expected) and actual.first.shape in expected.shapes:
            return True
        return actual.size == expected.size or actual.first.is_missing or expected.first.is_missing

    def _find_window(self, actual: OutputSeries) -> tuple[float, float]:
        """Return the Octave indices of the landmarks before and after `actual`."""
        index = actual.first.index
        before = [e.first.index for a, e in self._landmarks if a.first.index < index]
        after = [e.first.index for a, e in self._landmarks if a.first.index > index]
        bounds = before[-1] if before else -1, after[0] if after else np.inf
        return min(bounds), max(bounds)

    def _get_positions(self) -> set[tuple[OutputSeries, OutputSeries]]:
        """Return the pairs that are in the same position among the unpaired outputs."""
        if self._positions is None:
            python, octave = ([o for o in side if not o.is_variable] for side in self.select())
            python_unknown, octave_unknown = (
                [output for output in side if not (is_trivial(output) or self._is_known(output))]
                for side in (python, octave)
            )
            in_order = [o for o in python if _get_lane(o) not in self._reordered_lanes]
            self._positions = {
                *_pair_in_windows(in_order, octave, self._get_window),
                *_pair_in_windows(python_unknown, octave_unknown, self._get_window),
                *_pair_in_windows(python_unknown, octave_unknown, lambda output: (-1, np.inf)),
            }
            for size in {output.size for output in python_unknown if output.size > MIN_CURVE_SIZE}:
                sides = ([o for o in s if o.size == size] for s in (python_unknown, octave_unknown))
                self._positions.update(_pair_in_windows(next(sides), next(sides), self._get_window))
        return self._positions


def _pair_in_windows(
    python: list[OutputSeries],
    octave: list[OutputSeries],
    get_window: Callable[[OutputSeries], tuple[float, float]],
) -> Iterator[tuple[OutputSeries, OutputSeries]]:
    """Pair in order the outputs of a window and lane, if both programs have equally many there."""
    gaps = defaultdict(list)
    for output in python:
        gaps[*get_window(output), _get_lane(output)].append(output)
    for (low, high, lane), outputs in gaps.items():
        others = [e for e in octave if low <= e.first.index <= high and _get_lane(e) == lane]
        if len(outputs) == len(others):
            yield from zip(outputs, others, strict=True)


def _rank_within_lanes(outputs: list[OutputSeries]) -> dict[OutputSeries, float]:
    """Return the relative position, from 0 to 1, of each of `outputs` among those of its lane."""
    lanes = defaultdict(list)
    for output in outputs:
        lanes[_get_lane(output)].append(output)
    return {o: k / len(lane) for lane in lanes.values() for k, o in enumerate(lane)}


def _find_reordered_lanes(
    equal: list[tuple[OutputSeries, OutputSeries]],
) -> set[tuple[Channel, str]]:
    """Return the lanes in which the port shows its `equal` outputs in another order."""
    indices: dict[OutputSeries, list[int]] = defaultdict(list)
    for actual, expected in equal:
        if _get_lane(actual) == _get_lane(expected):
            indices[actual].append(expected.first.index)
    ordered = sorted(indices, key=_get_lane)
    return {
        _get_lane(left)
        for left, right in pairwise(ordered)
        if _get_lane(left) == _get_lane(right) and min(indices[left]) > max(indices[right])
    }


def _is_unrelated_caption(actual: OutputSeries, expected: OutputSeries) -> bool:
    """Return whether one output is a caption's setting or number, or a keyed summary."""
    captions = list(filter(_is_caption, (actual, expected)))
    if len(captions) == 1 and not is_real_valued(captions[0].layouts[0]):
        return True
    return actual.first.is_keyed and actual.size != expected.size


def _is_caption(output: OutputSeries) -> bool:
    destination = output.first.destination
    return bool(destination and destination.kind == OutputKind.LABEL)


def _get_lane(output: OutputSeries) -> tuple[Channel, str]:
    """Return the channel of `output`, with its axis if it is plotted, or else its type."""
    return output.channel, output.slot if output.channel == Channel.PLOT else str(output.is_text)


def _compute_overlap(left: Set[object], right: Set[object]) -> float:
    return compute_dice_similarity(left, right) if left and right else 0.0


def _compute_label_similarity(left: OutputSeries, right: OutputSeries) -> float:
    """Return the overlap of the words that are printed directly before two outputs."""
    return _compute_overlap(left.own_words, right.own_words)


def _is_labelled_number(output: OutputSeries) -> bool:
    """Exclude an integer, which a reader tells from a result, and the cells of a whole table."""
    is_scalar = output.channel == Channel.PRINT and not output.first.shape
    is_table = output.slot_count > MAX_FORMATTED_NUMBERS
    return is_scalar and not (is_table or equivalence.is_integer_valued(output.first))


def _is_labelled(actual: OutputSeries, expected: OutputSeries) -> bool:
    """Return whether the words before `actual` name it, or share one with Octave's."""
    names = {actual.variable_key, expected.variable_key}
    return not actual.own_words.isdisjoint(names | expected.own_words)


def _compute_name_similarity(actual: OutputSeries, expected: OutputSeries) -> float:
    keys = actual.variable_key, expected.variable_key
    if keys[0] and keys[0] == keys[1]:
        return 1.0
    if actual.channel != Channel.PLOT and actual.address and actual.address == expected.address:
        return 1.0 if actual.words or actual.channel == Channel.RESULT else 0.5
    if {keys[0]} == expected.words or {keys[1]} == actual.words:
        return MIN_NAME_SIMILARITY
    overlap = _compute_overlap(actual.words, expected.words)
    overlap /= 1 if actual.slot == expected.slot else 2
    return max(overlap, _compute_label_similarity(actual, expected))


def _are_near(actual: OutputSeries, expected: OutputSeries) -> bool:
    """Return whether two outputs are too close to be unrelated, or one is part of the other."""
    if actual.size != expected.size:
        part, whole = sorted((actual, expected), key=lambda output: output.size)
        return part.is_distinctive and part.size > 1 and find_coverage(part, whole) is not None
    if actual.is_sampled or expected.is_sampled:
        return False
    left, right = (np.sort(np.abs(output.layouts[0] * 1.0)) for output in (actual, expected))
    nearest = right[np.searchsorted(right[:-1], left * (1 - equivalence.RTOL))]
    error = (
        0.0 if equivalence.are_arrays_equal(left, nearest) else compute_relative_error(left, right)
    )
    return actual.is_distinctive and error <= equivalence.MAX_COMPARABLE_ERROR


def _has_shared_start(actual: OutputSeries, expected: OutputSeries) -> bool:
    """Return whether the first executions of two repeated outputs agree, and not by chance."""
    is_repeated = len(actual.values) > 1 and len(expected.values) > 1
    return (
        is_repeated
        and equivalence.is_distinctive(actual.first)
        and are_values_equal(actual.first, expected.first)
    )


def _find_assembled(
    parts: list[OutputSeries], wholes: list[OutputSeries]
) -> list[tuple[OutputSeries, OutputSeries]]:
    """Return (part, whole) for each of `wholes` that several of `parts` show in full."""
    pairs = []
    for whole in (output for output in wholes if output.channel != Channel.DISCARDED):
        shown = (
            part for part in parts if _get_lane(part) == _get_lane(whole) or part.is_distinctive
        )
        shown = (part for part in shown if not (part.is_variable and whole.is_variable))
        masks = {p: mask for p in shown if (mask := find_coverage(p, whole)) is not None}
        selected = _select_cover(masks, whole.size)
        if selected and _are_in_order({part: masks[part] for part in masks if part in selected}):
            pairs += [(part, whole) for part in selected]
    return pairs


def _select_cover(masks: dict[OutputSeries, np.ndarray], size: int) -> list[OutputSeries]:
    """Return just enough of the parts to show all `size` entries, or none if they cannot."""
    selected, covered = [], np.zeros(size, bool)
    for part in sorted(masks, key=lambda part: (part.is_variable, -part.size)):
        if np.any(masks[part] & ~covered):
            selected.append(part)
            covered |= masks[part]
    spare = [part for part in masks if part not in selected]  # they show repeated entries
    while spare and sum(part.size for part in selected) < size:
        selected.append(spare.pop(0))
    return selected if covered.all() and sum(part.size for part in selected) >= size else []


def _are_in_order(masks: dict[OutputSeries, np.ndarray]) -> bool:
    """Return whether the parts that one statement shows follow the order of their whole."""
    return not any(
        left.statement is right.statement
        and np.argmax(masks[left] & ~masks[right]) > np.argmax(masks[right] & ~masks[left])
        and np.any(masks[right] & ~masks[left])
        for left, right in pairwise(masks)
    )


def _find_single_iterations(
    anchors: Anchors, python: list[OutputSeries], octave: list[OutputSeries]
) -> list[OutputPair]:
    """Return the pairs in which the port computes one case of those that Octave loops over."""

    def is_equal_case(actual: OutputSeries, expected: OutputSeries) -> bool:
        if not any(equivalence.are_equal(actual.first, v) for v in _get_cases(actual, expected)):
            return False
        return actual.is_distinctive or (
            _compute_name_similarity(actual, expected) >= MIN_NAME_SIMILARITY
            and equivalence.are_equal(actual.first, select_case(anchors, actual, expected).first)
        )

    pairs = starmap(OutputPair, product(python, octave))
    return [pair for pair in pairs if is_single_case(*pair) and is_equal_case(*pair)]
