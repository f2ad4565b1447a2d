"""The output of the dataflow stage: a `Trace`, the graph of a run's values.

Nodes compare by identity. Only `dataflow.py` modifies them, while it builds the graph.
"""

from collections import Counter, deque
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from itertools import islice
from operator import attrgetter
from typing import NamedTuple

import numpy as np

from mlclass._core.comparison.location import SourceLocation
from mlclass._core.execution.old_libraries import OutdatedUse
from mlclass._core.execution.script_failures import Failure
from mlclass._core.source.statements import Statement, StatementTable, normalise_name
from mlclass._core.tracer.events import (
    MAX_ITERATIONS,
    MAX_PROBES,
    MISSING_TEXTS,
    OutputKind,
    Resolution,
    Snapshot,
)
from mlclass._core.tracer.optimiser_replay import ReplayedRun

MAX_VISITED_VALUES = 300  # bounds each traversal of the graph


class Step(NamedTuple):
    """One execution of `statement`. `iteration` counts from 1 up to MAX_ITERATIONS."""

    statement: Statement
    iteration: int


class TextSnapshot(Snapshot):
    """A string as its code points, so that it is compared as an array is. None is -1."""

    @classmethod
    def encode(cls, text: str | None) -> TextSnapshot:
        """Return the snapshot of `text`."""
        data = np.array(-1 if text is None else [*map(ord, text)] or 0).squeeze()
        return cls(data, data.shape)

    def decode(self) -> str | None:
        """Return the text that `encode` was given."""
        code_points = self.data.ravel().tolist()
        return None if code_points == [-1] else "".join(map(chr, filter(None, code_points)))


class Destination(NamedTuple):
    """Where a value was printed, plotted or written. See `events.Output` and `OutputValue`."""

    kind: OutputKind
    label: str
    slot: str  # its axis in a plot, its name in a file, or else its position among the arguments
    group: int  # shared by the outputs of one statement, in all the iterations of its loops
    resolution: Resolution = 0.0
    is_exact: bool = True
    own_label: str = ""  # see OutputValue.label; or else a heading printed just before it


@dataclass(eq=False)
class TracedValue:
    """One value of a variable, or an argument, a result or an output."""

    name: str  # a field of a struct, dict or object is "data.X"
    snapshot: Snapshot
    statement: Statement
    call: Call
    index: int  # in Trace.values, so in order of creation
    inputs: list[TracedValue] = field(default_factory=list, repr=False)
    users: list[TracedValue] = field(default_factory=list, repr=False)
    source: TracedValue | None = None  # the value that an argument or a result is a copy of
    condition: Statement | None = None  # the innermost `if`, if only conditions give it its data
    iteration: int = 1  # of its statement
    step_index: int = -1  # in call.steps; -1 for an output of a step that was not recorded
    destination: Destination | None = None  # if set, `name` is the output's label
    is_invalid: bool = False  # it depends on a statement that raised
    is_optimised: bool = False  # its own statement ran an optimiser
    depends_on_optimiser: bool = False  # it is optimised, or one of its ancestors is

    @property
    def data(self) -> np.ndarray:
        return self.snapshot.data

    @property
    def shape(self) -> tuple[int, ...]:
        return self.snapshot.shape

    @property
    def is_text(self) -> bool:
        return isinstance(self.snapshot, TextSnapshot)

    @property
    def is_missing(self) -> bool:
        """Whether it is None or an empty array."""
        return isinstance(self.snapshot, TextSnapshot) and self.snapshot.decode() in MISSING_TEXTS

    @property
    def uncertainty(self) -> Resolution:
        """The bound on the error of its entries, which is 0 unless they were parsed from text."""
        destination = self.destination
        return destination.resolution if destination and not destination.is_exact else 0.0

    @property
    def is_keyed(self) -> bool:
        """Whether `name` is the string passed with it, as in log("loss", J)."""
        return bool(self.destination and self.destination.kind == OutputKind.KEYED)

    @property
    def is_printed(self) -> bool:
        """Whether it was printed, plotted or written."""
        return bool(self.destination) and not self.is_keyed

    @cached_property
    def key(self) -> str:
        """The normalised name by which it is aligned. A printed value's ends in a colon."""
        field_name = self.name.rpartition(".")[2]
        key = normalise_name(self.name if field_name.isdigit() else field_name)
        return f"{key}:" if self.is_printed else key

    @property
    def variable(self) -> str:
        return get_variable_name(self.name)

    @property
    def origin(self) -> TracedValue:
        """The first value in its chain of copies."""
        return self.source.origin if self.source else self

    @property
    def is_argument(self) -> bool:
        return self.call.arguments.get(self.name) is self

    @property
    def is_subscript(self) -> bool:
        """Whether any statement that ran in its call uses it as a subscript."""
        return any(self.name in statement.index_names for statement in self.call.iterations)

    @property
    def is_returned(self) -> bool:
        return self in self.call.results

    @property
    def is_octave(self) -> bool:
        return self.statement.file.suffix == ".m"

    @property
    def is_repeated(self) -> bool:
        """Whether its statement ran more than once, or its call was made from a loop."""
        return self.iteration_count > 1 or any(site.loop for site in self.call.sites)

    @property
    def iteration_count(self) -> int:
        """How often its statement ran in this call, up to MAX_ITERATIONS."""
        last_iteration = self.call.iterations.get(self.statement, 1)
        return min(MAX_ITERATIONS, max(last_iteration, self.call.step_counts[self.statement]))


@dataclass(eq=False)
class Call:
    """A run of a script, or a recorded call of a function."""

    function: str
    statements: StatementTable = field(repr=False)
    line: int = 0  # at or just below its header
    index: int = 0  # in Trace.calls
    caller: Call | None = None
    site: Statement | None = None  # the calling statement
    arguments: dict[str, TracedValue] = field(default_factory=dict)
    results: list[TracedValue] = field(default_factory=list)
    values: list[TracedValue] = field(default_factory=list, repr=False)
    steps: list[Step] = field(default_factory=list, repr=False)
    # Each executed statement's latest iteration. A watchpoint resets these, but not `step_counts`.
    iterations: dict[Statement, int] = field(default_factory=dict, repr=False)
    step_counts: Counter[Statement] = field(default_factory=Counter, repr=False)
    # A placeholder value for each evaluated `if` or `while`, whose inputs are what it read
    conditions: list[TracedValue] = field(default_factory=list, repr=False)
    broadcasts: dict[int, tuple[str, ...]] = field(default_factory=dict)  # operands, by line
    # The latest value of each part of each variable
    variables: dict[str, dict[str, TracedValue]] = field(default_factory=dict, repr=False)
    # The statements that call an optimiser directly
    optimiser_sites: set[Statement | None] = field(default_factory=set, repr=False)

    @property
    def key(self) -> str:
        """The normalised name of its function."""
        return normalise_name(self.function)

    @property
    def sites(self) -> list[Statement]:
        """The statements whose calls led to it, innermost first."""
        sites = []
        call: Call | None = self
        while call and call.site:
            sites.append(call.site)
            call = call.caller
        return sites

    @property
    def is_optimiser_callback(self) -> bool:
        return bool(self.caller and self.site in self.caller.optimiser_sites)

    @property
    def header(self) -> Statement | None:
        """The `def` or `function` statement."""
        preceding = (self.statements.get(line) for line in range(self.line, 0, -1))
        return next((s for s in preceding if s and s.is_function_header), None)


@dataclass(eq=False)
class OptimiserRun:
    """One run of an optimiser. `callbacks` are the recorded calls of its cost function."""

    call: Call
    statement: Statement | None
    iteration: int
    callbacks: list[Call]

    @property
    def points(self) -> list[TracedValue]:
        """The last recorded point of its cost function, and that of any gradient function."""
        last_calls = {call.function: call for call in self.callbacks}.values()
        arguments = (filter(attrgetter("is_optimised"), c.arguments.values()) for c in last_calls)
        return list(filter(None, (next(iterates, None) for iterates in arguments)))


class Crash(NamedTuple):
    """A statement that raised, after which the run continued."""

    failure: Failure
    value: TracedValue  # a placeholder for its result, whose inputs are what it read
    is_consequence: bool  # of an earlier crash


class Operand(NamedTuple):
    """The value of a subexpression of an Octave statement, and the `terms` of its code."""

    value: TracedValue
    terms: frozenset[str]


@dataclass(frozen=True, eq=False)
class Trace:
    """A run's `values` in order of creation, and its `calls`, of which the first is the script."""

    values: list[TracedValue]
    calls: list[Call]
    optimiser_runs: list[OptimiserRun]
    failure: Failure | None = None
    outputs: list[TracedValue] = field(default_factory=list)  # those with a destination, in order
    # The distinct texts of each statement that printed or plotted
    messages: dict[Statement, set[str]] = field(default_factory=dict)
    unreadable_files: dict[str, Statement] = field(default_factory=dict)  # and their writers
    crashes: list[Crash] = field(default_factory=list)
    operands: list[Operand] = field(default_factory=list)
    replayed_runs: tuple[ReplayedRun, ...] = ()  # in Octave
    outdated: tuple[tuple[OutdatedUse, Statement | None], ...] = ()

    @property
    def probe_points(self) -> list[tuple[np.ndarray, ...]]:
        """The points at which the other language is to evaluate its first optimisers' costs."""
        runs = self.optimiser_runs[:MAX_PROBES]
        return [tuple(point.data.ravel() for point in run.points) for run in runs]


class ValuePair(NamedTuple):
    """A Python value and its Octave counterpart."""

    actual: TracedValue
    expected: TracedValue


def walk_values(
    start: Iterable[TracedValue], get_neighbours: Callable[[TracedValue], Iterable[TracedValue]]
) -> Iterator[TracedValue]:
    """Yield at most MAX_VISITED_VALUES distinct values, breadth-first from `start`."""

    def walk_all() -> Iterator[TracedValue]:
        queue, visited = deque(start), set()
        while queue:
            if (value := queue.popleft()) not in visited:
                visited.add(value)
                yield value
                queue.extend(get_neighbours(value))

    return islice(walk_all(), MAX_VISITED_VALUES)


def walk_backward(start: Iterable[TracedValue]) -> Iterator[TracedValue]:
    """Yield the backward slice of `start`: those values, their inputs, and so on."""
    return walk_values(start, lambda value: value.inputs)


def walk_forward(start: Iterable[TracedValue]) -> Iterator[TracedValue]:
    """Yield the forward slice of `start`: those values, their users, and so on."""
    return walk_values(start, lambda value: value.users)


def find_history(value: TracedValue) -> list[TracedValue]:
    """Return the values that the statement of `value` gave its variable, one per iteration.

    A placeholder is not among its call's values, and is its own history.
    """
    same_named = (v for v in value.call.values if v.name == value.name)
    return [v for v in same_named if v.statement is value.statement] or [value]


def get_variable_name(name: str) -> str:
    """Return "data" for "data.X"."""
    return name.partition(".")[0]


def get_location(statement: Statement) -> SourceLocation:
    """Return the file, line and code of `statement`."""
    return SourceLocation(statement.file, statement.line, statement.cell, statement.code)
