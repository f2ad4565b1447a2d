"""The outputs of a run: what it printed, plotted, wrote or returned, and its final variables."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from enum import StrEnum, auto
from functools import cached_property
from itertools import product
from operator import attrgetter

import numpy as np

from mlclass._core.comparison.tolerance import Tolerance, find_mismatches
from mlclass._core.source.statements import Statement, normalise_name
from mlclass._core.tracer import equivalence
from mlclass._core.tracer.events import OutputKind, Resolution, Snapshot, are_identical
from mlclass._core.tracer.graph import Call, Trace, TracedValue, walk_backward
from mlclass._core.tracer.merged_statements import OUTPUT, find_dependencies
from mlclass._core.tracer.optimisers import OPTIMISER_PATTERN
from mlclass._core.tracer.plots import REFERENCE_LINES

CLOCK_CALL = re.compile(
    r"\b(toc|tic|etime|cputime|datestr)\b"
    r"|\b(clock|time|now|today|timer|default_timer|perf_counter|process_time|monotonic)\(\)"
    r"|=\s*(clock|now)\s*(;|$)"
)
OPTIMISER_STATE = ("jac", "hessinv", "message", "success")  # the keys of fields of SciPy's result
MAX_RUN_STARTS = 200  # bounds the search for one array inside another


class Channel(StrEnum):
    """How an output leaves its program."""

    PRINT = auto()
    PLOT = auto()
    FILE = auto()
    RESULT = auto()  # of the function that is compared
    VARIABLE = auto()  # its final value, which nothing reads
    DISCARDED = auto()  # overwritten unread, or a by-product. It never needs a counterpart.


CHANNELS = frozendict({
    "print": Channel.PRINT,
    "cell": Channel.PRINT,
    "label": Channel.PRINT,
    "keyed": Channel.VARIABLE,
    "plot": Channel.PLOT,
    "file": Channel.FILE,
})  # fmt: skip


@dataclass(frozen=True, eq=False)
class OutputSeries:
    """The `values` of one argument of one output statement, over all its executions."""

    channel: Channel
    label: str
    slot: str  # see Destination
    values: tuple[TracedValue, ...]
    slot_count: int = 1  # of its statement

    @property
    def first(self) -> TracedValue:
        return self.values[0]

    @property
    def last_recorded(self) -> TracedValue:
        """Its last value from a recorded step, or else its first."""
        return next((value for value in self.values[::-1] if value.step_index >= 0), self.first)

    @property
    def statement(self) -> Statement:
        return self.first.statement

    @property
    def group(self) -> object:
        """What it shares with the other arguments of its statement."""
        destination = self.first.destination
        return (self.first.is_octave, destination.group) if destination else self

    @cached_property
    def is_text(self) -> bool:
        """Whether it is a string. None or an empty array stands for numbers."""
        return self.first.is_text and not self.first.is_missing

    @property
    def is_variable(self) -> bool:
        return self.channel in (Channel.VARIABLE, Channel.DISCARDED)

    @property
    def is_reference_line(self) -> bool:
        """Whether it is the position of a horizontal or vertical line across a plot."""
        return self.channel == Channel.PLOT and self.label in REFERENCE_LINES

    @cached_property
    def address(self) -> tuple[str, str, str, int] | None:
        """What identifies it to a reader, whatever its value, or None if nothing does."""
        if self.channel == Channel.PLOT:
            return (self.channel, "", self.slot, 0) if self.slot in ("x", "y") else None
        if self.channel == Channel.PRINT and not self.label and self.slot_count == 1:
            return None
        label = normalise_name(self.label.replace(" ", ""))
        return self.channel, label, self.slot, self.slot_count

    @cached_property
    def words(self) -> frozenset[str]:
        """The normalised words of its label."""
        label = "" if self.channel == Channel.PLOT else self.label
        return frozenset(map(normalise_name, re.findall(r"\w+", label)))

    @cached_property
    def own_words(self) -> frozenset[str]:
        """The normalised words that are printed directly before it."""
        destination = self.first.destination
        if not destination or self.channel != Channel.PRINT:
            return frozenset()
        if destination.own_label:
            return frozenset(map(normalise_name, destination.own_label.split()))
        return self.words if self.slot == "1" else frozenset()

    @cached_property
    def variable_key(self) -> str | None:
        """The key of the variable that it shows, if it shows one unchanged."""
        value = (self.first.destination or self.first.is_returned) and self.first.source
        value = value or self.first
        return None if value.is_printed or value.is_returned else value.key

    @cached_property
    def shapes(self) -> tuple[tuple[int, ...], ...]:
        return tuple(value.shape for value in self.values)

    @cached_property
    def size(self) -> int:
        return sum(map(math.prod, self.shapes))

    @cached_property
    def is_sampled(self) -> bool:
        return any(value.data.shape != value.shape for value in self.values)

    @cached_property
    def is_distinctive(self) -> bool:
        return equivalence.are_entries_distinctive(self.layouts[0])

    @cached_property
    def resolution(self) -> float:
        """The largest uncertainty of its entries, which is 0 unless they were parsed from text."""
        return max(float(np.max(value.uncertainty)) for value in self.values)

    @cached_property
    def layouts(self) -> list[np.ndarray]:
        """Its entries in row-major order, then in each other order that a port may produce."""
        return self._flatten([value.data for value in self.values])

    @cached_property
    def uncertainties(self) -> Sequence[Resolution]:
        """The uncertainty of the entries of each of `layouts`."""
        if not self.resolution:
            return [0.0] * len(self.layouts)
        return self._flatten([np.broadcast_to(v.uncertainty, v.data.shape) for v in self.values])

    @property
    def has_visible_shape(self) -> bool:
        """Whether it is one matrix in a file, or one array that is plotted against its indices."""
        if len(self.values) > 1:
            return False
        if self.channel == Channel.FILE:
            return len(self.first.shape) > 1
        return self.channel == Channel.PLOT and self.slot_count == 1

    def _flatten(self, arrays: list[np.ndarray]) -> list[np.ndarray]:
        layouts = [np.concatenate([array.ravel() for array in arrays])]
        if any(array.ndim > 1 for array in arrays):
            layouts.append(np.concatenate([array.ravel("F") for array in arrays]))
        elif len(arrays) > 1 and arrays[0].ndim and len(set(self.shapes)) == 1:
            layouts.append(np.stack(arrays).ravel("F"))
        return layouts


def find_outputs(
    trace: Trace, script_values: list[TracedValue], entry: Call | None = None
) -> list[OutputSeries]:
    """Return the outputs of `trace` in order, without timings or the consequences of a crash.

    `script_values` are the candidates for final variables. With `entry`, the outputs are those of
    that call alone.
    """
    outputs = list(_group_by_statement(trace, entry))
    if entry and entry.results:
        outputs += [OutputSeries(Channel.RESULT, "", v.name, (v,)) for v in entry.results]
    else:
        outputs += _find_unread_variables(script_values, is_finished=not trace.failure)
    exclusions = attrgetter("is_invalid"), _depends_on_clock, _is_optimiser_progress
    valid = (o for o in outputs if not any(is_excluded(o.first) for is_excluded in exclusions))
    return sorted(valid, key=lambda output: output.first.index)


def collapse_straight_lines(
    outputs: list[OutputSeries], others: list[OutputSeries]
) -> list[OutputSeries]:
    """Return `outputs`, with a constant curve as one number if `others` draw a reference line."""
    slots = {other.slot for other in others if other.is_reference_line}
    curves = {(other.slot, other.shapes) for other in others if _is_straight_line(other)}

    def collapse(output: OutputSeries) -> OutputSeries:
        if output.slot not in slots or (output.slot, output.shapes) in curves:
            return output
        levels = (
            replace(v, snapshot=Snapshot(np.array(v.data[0]), ()), source=None)
            for v in output.values
        )
        return replace(output, label=f"{output.slot}line", values=tuple(levels))

    return [collapse(output) if _is_straight_line(output) else output for output in outputs]


def _is_straight_line(output: OutputSeries) -> bool:
    are_constant = (len(v.shape) == 1 and np.all(v.data == v.data[0]) for v in output.values)
    return output.channel == Channel.PLOT and output.slot_count == 2 and all(are_constant)


def are_series_equal(actual: OutputSeries, expected: OutputSeries) -> bool:
    """Return whether two outputs hold the same entries in the same order, however grouped."""
    if actual.size != expected.size or actual.first.is_text != expected.first.is_text:
        return False
    if actual.shapes == expected.shapes and (actual.is_sampled or expected.is_sampled):
        return all(map(are_values_equal, actual.values, expected.values, strict=True))
    layouts = [list(zip(o.layouts, o.uncertainties, strict=True)) for o in (actual, expected)]
    if actual.shapes == expected.shapes:
        layouts = [alternatives[:1] for alternatives in layouts]
    elif actual.has_visible_shape and expected.has_visible_shape:
        return False
    elif all(len(o.values) == 1 and len(o.first.shape) > 1 for o in (actual, expected)):
        return equivalence.is_transposed(actual.first, expected.first)
    return any(
        left.shape == right.shape and are_entries_equal(left, right, left_error + right_error)
        for (left, left_error), (right, right_error) in product(*layouts)
    )


def are_values_equal(actual: TracedValue, expected: TracedValue) -> bool:
    """Return whether two values of outputs have one shape, and agree as far as they are known."""
    if actual.shape != expected.shape:
        return False
    left, right = equivalence.get_entries(actual, expected)
    uncertainty = actual.uncertainty + expected.uncertainty
    is_sampled = left.shape != actual.shape
    return are_entries_equal(left, right, np.max(uncertainty) if is_sampled else uncertainty)


def are_entries_equal(
    actual: np.ndarray, expected: np.ndarray, resolution: Resolution = 0.0
) -> bool:
    """Return whether two arrays agree within the tracer's tolerance, plus `resolution`."""
    return actual.shape == expected.shape and not _find_unequal(actual, expected, resolution).any()


def find_coverage(part: OutputSeries, whole: OutputSeries) -> np.ndarray | None:
    """Return a mask of the entries of `whole` that `part` shows, or None if it shows others too.

    Each value of `part` must be a run of consecutive entries, in some layout of `whole`.
    """
    if part.size >= whole.size or any(o.is_sampled or o.first.is_text for o in (part, whole)):
        return None
    resolution = part.resolution + whole.resolution
    shown: list[np.ndarray] = []
    for value in part.values:
        runs = [value.data.ravel(), value.data.ravel("F")][: max(1, value.data.ndim)]
        starts = (find_run(run, layout, resolution) for run in runs for layout in whole.layouts)
        if (run := next((run for run in starts if run is not None), None)) is None:
            return None
        shown.append(run)
    entries = whole.layouts[0]
    if part.size == 1:  # two entries may differ by rounding error alone
        return ~_find_unequal(shown[0], entries, resolution) | np.isnan(entries)
    return np.isin(entries, np.concatenate(shown)) | np.isnan(entries)


def find_run(run: np.ndarray, entries: np.ndarray, resolution: float = 0.0) -> np.ndarray | None:
    """Return the consecutive `entries` that equal `run`, if there are any."""
    pivot = int(np.argmax(np.nan_to_num(np.abs(run * 1.0))))
    candidates = entries[pivot : len(entries) - len(run) + pivot + 1]
    tolerance = Tolerance(equivalence.get_tolerance(entries).rtol, resolution)
    starts = np.flatnonzero(~find_mismatches(run[pivot], candidates, tolerance))
    windows = (entries[start : start + len(run)] for start in starts[:MAX_RUN_STARTS])
    return next((window for window in windows if are_entries_equal(run, window, resolution)), None)


def _find_unequal(actual: np.ndarray, expected: np.ndarray, resolution: Resolution) -> np.ndarray:
    rtol = equivalence.get_tolerance(expected).rtol
    return find_mismatches(actual, expected, Tolerance(rtol, resolution, allow_noise=True))


def _group_by_statement(trace: Trace, entry: Call | None) -> Iterator[OutputSeries]:
    groups: dict[tuple[int, str], list[TracedValue]] = defaultdict(list)
    for value in trace.outputs:
        if value.destination and (not entry or _is_inside(value.call, entry)):
            groups[value.destination.group, value.destination.slot].append(value)
    slot_counts = Counter(group for group, _ in groups)
    for (group, slot), values in groups.items():
        first = values[0]
        assert first.destination
        kind = first.destination.kind
        if kind == OutputKind.PLOT and all(
            are_identical(v.snapshot, first.snapshot) for v in values
        ):
            values = [first]  # several curves over one axis
        yield OutputSeries(CHANNELS[kind], first.name, slot, tuple(values), slot_counts[group])


def _is_inside(call: Call | None, ancestor: Call) -> bool:
    while call and call is not ancestor:
        call = call.caller
    return call is ancestor


def _find_unread_variables(values: list[TracedValue], is_finished: bool) -> Iterator[OutputSeries]:
    variables = [v for v in values if not (v.destination or v.is_argument or v.statement.is_loop)]
    finals = {(value.call, value.name): value for value in variables}
    for value in variables:
        if value.users or _is_size(value):
            continue
        if is_finished and finals[value.call, value.name] is value:
            if not _is_read_later(value):
                channel = Channel.DISCARDED if _is_by_product(value) else Channel.VARIABLE
                yield OutputSeries(channel, value.key, "", (value,))
        elif not value.statement.loop and equivalence.is_distinctive(value):
            yield OutputSeries(Channel.DISCARDED, value.key, "", (value,))


def _is_by_product(value: TracedValue) -> bool:
    """Return whether `value` is a side effect, or came with the result that the script uses."""
    if _is_optimiser_field(value) or value.variable not in value.statement.modifies:
        return True
    if len(value.statement.writes) < 2 or value.source or ";" in value.statement.code.rstrip("; "):
        return False
    siblings = (v for v in value.call.values if v.step_index == value.step_index)
    return any(sibling.users for sibling in siblings) or equivalence.is_factor(value)


def _is_optimiser_field(value: TracedValue) -> bool:
    """Return whether `value` is a part of an optimiser's result, such as `result.jac`."""
    is_result = value.is_optimised or value.statement in value.call.optimiser_sites
    return is_result and value.name != value.variable


def _is_size(value: TracedValue) -> bool:
    """Return whether `value` is a by-product such as `n` in `m, n = X.shape`."""
    return len(value.statement.writes) > 1 and "size" in value.statement.terms and not value.shape


def _is_read_later(value: TracedValue) -> bool:
    """Return whether a later step names `value`, or it is a temporary of one loop iteration."""
    statement, call = value.statement, value.call
    if value.name != value.variable:  # a statement names a struct to read any one of its fields
        return False
    readers = [s for s in call.iterations if value.name in s.reads]
    if loop := statement.loop:
        lines = [s.absolute_line for s in readers if loop in (s, *s.blocks)]
        if lines and min(lines) > statement.absolute_line:
            return True
    later = {step.statement for step in call.steps[value.step_index + 1 :]}
    return any(s in later and not s.loop for s in readers)


def _is_optimiser_progress(value: TracedValue) -> bool:
    """Return whether `value` shows an optimiser's progress or state, which no port repeats."""
    if not value.is_printed:
        return False
    statement = value.statement
    if value.source and _is_optimiser_field(value.source) and value.source.key in OPTIMISER_STATE:
        return True
    if value.call.is_optimiser_callback or re.fullmatch(OPTIMISER_PATTERN, statement.file.stem):
        return True
    # An untraced optimiser's messages are attributed to the assignment that calls it.
    is_site = any(re.fullmatch(OPTIMISER_PATTERN, name) for name in statement.reads)
    is_site |= statement in value.call.optimiser_sites
    return is_site and bool(statement.writes) and value.name not in statement.writes


def _depends_on_clock(value: TracedValue) -> bool:
    if value.shape and not value.is_text and value.data.size > equivalence.MIN_LABEL_COUNT:
        return False
    ancestors = [value.source] if value.source else [value]
    return any(map(_reads_clock, walk_backward(ancestors)))


def _reads_clock(value: TracedValue) -> bool:
    """Return whether the statement of `value` does, and not just another one on its line."""
    code, language = value.statement.code, value.statement.language
    names = {name for match in CLOCK_CALL.finditer(code) for name in re.findall(r"\w+", match[0])}
    if not names:
        return False
    own = find_dependencies(code, language).get(OUTPUT if value.is_printed else value.variable)
    return not own or not names.isdisjoint(own.before)
