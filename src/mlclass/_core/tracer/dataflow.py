"""The dataflow stage: `EventLog` -> `Trace`.

A value's inputs are the current values of the variables that its statement reads, and the arguments
and results of the calls that the statement made. A copy has its source as its only input. A count
or a mark that a condition decides has the inputs of that condition too. The graph is acyclic.
"""

import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from mlclass._core.execution.script_failures import Failure
from mlclass._core.source.statements import Statement, StatementTable, normalise_name
from mlclass._core.tracer.branches import find_deciding_conditions
from mlclass._core.tracer.events import (
    EMPTY_TEXT,
    MAX_FOLLOWED_ITERATIONS,
    MAX_ITERATIONS,
    EventKind,
    EventLog,
    Output,
    Snapshot,
    Subexpression,
    are_identical,
)
from mlclass._core.tracer.graph import (
    Call,
    Crash,
    Destination,
    Operand,
    OptimiserRun,
    Step,
    TextSnapshot,
    Trace,
    TracedValue,
    get_variable_name,
)
from mlclass._core.tracer.merged_statements import OUTPUT, Dependencies, find_dependencies
from mlclass._core.tracer.output_parts import split_output

# A variable that holds no numbers, such as a closure, stands for the inputs of its statement.
# They are stored as its parts, under names that contain this.
CAPTURE_MARKER = ":"
PLACEHOLDER = Snapshot(np.array(np.nan), ())  # for a condition, or a statement that raised
# Such a statement defines constants like `pi`, which are functions in Octave.
LIBRARY_IMPORT = re.compile(r"from\s+((numpy|scipy|math)\b|\S+\s+import\s*\*)")
LITERAL_ARGUMENT = re.compile(r"[(,=]\s*(\d+\.?\d*)\s*(?=[,)])")  # alike in both languages


def build_trace(log: EventLog, get_statements: Callable[[Path], StatementTable]) -> Trace:
    """Return the graph of the values in `log`. `get_statements` gives a file's statement table."""
    builder = _TraceBuilder(get_statements)
    handlers: dict[int, Callable[..., None]] = {
        EventKind.CALL: builder.enter_call,
        EventKind.STEP: builder.begin_step,
        EventKind.CHANGES: builder.add_changes,
        EventKind.OUTPUT: builder.add_output,
        EventKind.OPTIMISER: builder.mark_optimiser,
        EventKind.PROBE: builder.begin_probe,
        EventKind.RETURN: builder.exit_call,
        EventKind.BROADCAST: builder.mark_broadcast,
        EventKind.TEXTS: builder.add_texts,
        EventKind.WRITE: builder.mark_write,
        EventKind.CRASH: builder.add_crash,
        EventKind.SUBEXPRESSION: builder.add_operand,
    }
    for kind, *fields in log.events:
        handlers[kind](*fields)
    for file in log.files:
        builder.add_file(file)
    outdated = ((use, get_statements(Path(use.file)).get(use.line)) for use in log.outdated_uses)
    return replace(builder.trace, failure=log.failure, outdated=tuple(outdated))


def rename_values(trace: Trace, names: Mapping[str, str]) -> None:
    """Make each variable and function of `trace` in `names` align under the name it maps to."""
    for value in trace.values:
        if value.name in names and not value.is_printed:
            value.key = normalise_name(names[value.name].rpartition(".")[2])
    for call in trace.calls:
        call.function = names.get(call.function, call.function)


def clear_optimiser_dependence(trace: Trace, is_exact: Callable[[TracedValue], bool]) -> None:
    """Stop `depends_on_optimiser` at each value that `is_exact`, as a shared result is."""
    for value in trace.values:
        if value.depends_on_optimiser:
            is_inherited = any(operand.depends_on_optimiser for operand in value.inputs)
            value.depends_on_optimiser = (value.is_optimised or is_inherited) and not is_exact(
                value
            )


class _Write(NamedTuple):
    """One execution of a statement that wrote to a file."""

    frame: _Frame
    statement: Statement
    inputs: list[TracedValue]


@dataclass
class _Frame:
    """The state of a call that is needed only while the graph is built."""

    call: Call
    statement: Statement | None = None  # the last to begin
    callees: list[Call] = field(default_factory=list)  # the finished calls of that statement
    outputs: list[TracedValue] = field(default_factory=list)  # of that statement
    # The statements that ran an optimiser, directly or in a callee
    optimising: set[Statement | None] = field(default_factory=set)


class _TraceBuilder:
    """Each public method handles one `EventKind`, and takes that event's items."""

    def __init__(self, get_statements: Callable[[Path], StatementTable]) -> None:
        self.get_statements = get_statements
        self.values: list[TracedValue] = []
        self.calls: list[Call] = []
        self.optimiser_runs: list[OptimiserRun] = []
        self.trace = Trace(self.values, self.calls, self.optimiser_runs)
        self.stack: list[_Frame] = []
        self.script_frame: _Frame | None = None
        self.texts: dict[str, Snapshot] = {}  # until the next CHANGES or RETURN
        self.writes: dict[str, list[_Write]] = {}  # by file name
        self.groups: dict[object, int] = {}  # see Destination.group
        self.last_groups: dict[tuple[Statement, str], int] = {}
        self.heading = ""  # the label of the previous output, if that had no numbers
        self.probed_run: OptimiserRun | None = None

    def enter_call(self, file: Path, function: str, line: int) -> None:
        call = Call(function, self.get_statements(file), line, len(self.calls))
        if self.stack:
            call.caller, call.site = self.stack[-1].call, self.stack[-1].statement
        elif self.probed_run:
            call.site = self.probed_run.statement
            self.probed_run.callbacks.append(call)
        self.calls.append(call)
        self.stack.append(_Frame(call))
        self.script_frame = self.script_frame or self.stack[-1]

    def begin_step(self, line: int, iteration: int) -> None:
        frame = self.stack[-1]
        frame.statement = frame.call.statements.get(line, frame.statement)
        frame.callees, frame.outputs = [], []
        if frame.statement:
            frame.call.iterations[frame.statement] = iteration
            frame.call.step_counts[frame.statement] += 1
            frame.call.steps.append(Step(frame.statement, iteration))

    def mark_broadcast(self, line: int, *operands: str) -> None:
        self.stack[-1].call.broadcasts[line] = operands

    def mark_optimiser(self, is_direct: bool, is_running: bool = True) -> None:
        for frame in self.stack:
            frame.optimising.add(frame.statement)
        if not is_direct:
            return
        frame = self.stack[-1]
        frame.call.optimiser_sites.add(frame.statement)
        if is_running and frame.statement:
            iteration = frame.call.iterations[frame.statement]
            if iteration <= MAX_FOLLOWED_ITERATIONS:
                run = OptimiserRun(frame.call, frame.statement, iteration, frame.callees)
                self.optimiser_runs.append(run)

    def begin_probe(self, run_index: int) -> None:
        self.probed_run = self.optimiser_runs[run_index]
        self.probed_run.callbacks = []

    def add_changes(self, changes: dict[str, Snapshot], next_line: int) -> None:
        frame = self.stack[-1]
        call, current, changes = frame.call, frame.statement, changes | self._take_texts()
        if not current:
            self._add_arguments(frame, changes)
            return
        if current.is_conditional:
            inputs = _find_inputs(frame, current)
            condition = TracedValue("", PLACEHOLDER, current, call, len(self.values), inputs)
            condition.step_index = len(call.steps) - 1
            call.conditions.append(condition)
        by_writer = _group_by_writer(call, current, changes, next_line)

        # Octave has no breakpoint between one iteration of a `for` and the next.
        jumps_back = next_line <= current.absolute_line
        advanced_loops = [s for s in by_writer if s.is_loop and s is not current and jumps_back]
        for loop in advanced_loops:
            call.iterations[loop] = min(call.iterations[loop] + 1, MAX_ITERATIONS)
        for writer in sorted(by_writer, key=lambda s: (s in advanced_loops, s.absolute_line)):
            self._add_assignments(frame, writer, by_writer[writer])

    def add_texts(self, texts: dict[str, str | None]) -> None:
        self.texts = {name: TextSnapshot.encode(text) for name, text in texts.items()}

    def add_output(self, output: Output) -> None:
        frame = self.stack[-1] if self.stack else self.script_frame
        statement = frame and frame.statement
        if (
            output.file
            and (own := self.get_statements(output.file).get(output.line)) is not statement
        ):
            statement, output = own, replace(output, is_in_step=False)
        if not (frame and statement) or self.probed_run:
            return
        self.trace.messages.setdefault(statement, set()).add(output.text)
        group = self._get_output_group(statement, output)
        inputs = _find_inputs(frame, statement) if output.is_in_step else []
        arrays = [value.snapshot for value in inputs]
        heading, self.heading = self.heading, "" if output.values else output.label
        for slot, (snapshot, name, resolution, is_exact, label) in split_output(output, arrays):
            if slot == "1" and not (label or output.label):
                label = heading
            destination = Destination(
                output.kind, output.label, slot, group, resolution, is_exact, label
            )
            fields = output.label, snapshot, statement
            if output.is_in_step:
                sources = sorted(inputs, key=lambda value: value.name != name)
                value = self._add_value(*fields, frame, inputs, sources, destination)
                frame.outputs.append(value)
            else:
                value = TracedValue(*fields, frame.call, len(self.values), destination=destination)
            self.trace.outputs.append(value)

    def mark_write(self, name: str) -> None:
        frame = self.stack[-1]
        if statement := frame.statement:
            inputs = _find_inputs(frame, statement)
            if "save" in statement.reads:  # Octave's takes the names of variables as strings
                names = (read[1:] for read in statement.reads if read[0] == ".")
                inputs += [v for read in names for v in _resolve_name(frame.call, statement, read)]
            self.writes.setdefault(name, []).append(_Write(frame, statement, inputs))

    def add_file(self, file: Output) -> None:
        """Add the contents of `file` as outputs of the statement that wrote the most data to it."""
        if not (frame := self.script_frame) or not frame.statement:
            return
        writes = self.writes.get(file.label) or [_Write(frame, frame.statement, [])]
        frame, statement, _ = max(
            writes[::-1], key=lambda write: sum(v.data.size for v in write.inputs if not v.is_text)
        )
        if not (file.values or file.text):
            self.trace.unreadable_files[file.label] = statement
        inputs = list(dict.fromkeys(value for write in writes for value in write.inputs))
        group = self.groups.setdefault(file.label, len(self.groups))
        for slot, (snapshot, _, resolution, is_exact, _) in split_output(file):
            destination = Destination(file.kind, file.label, slot, group, resolution, is_exact)
            self.trace.outputs.append(
                self._add_value(file.label, snapshot, statement, frame, inputs, inputs, destination)
            )

    def add_crash(self, failure: Failure) -> None:
        frame = self.stack[-1]
        if not (statement := frame.statement):
            return
        inputs = _find_inputs(frame, statement)
        inputs += [value for callee in frame.callees for value in callee.values[-1:]]
        inputs += [
            v for name in statement.modifies for v in _resolve_name(frame.call, statement, name)
        ]
        value = TracedValue("", PLACEHOLDER, statement, frame.call, len(self.values), inputs)
        value.is_invalid = True
        for operand in inputs:
            operand.users.append(value)
        is_consequence = any(v.is_invalid for v in inputs) or (
            failure.is_undefined and bool(self.trace.crashes)
        )
        self.trace.crashes.append(Crash(failure, value, is_consequence))
        for name in statement.modifies:
            frame.call.variables[name] = {f"{name}{CAPTURE_MARKER}": value}

    def add_operand(self, part: Subexpression) -> None:
        frame = self.stack[-1]
        if statement := frame.statement:
            inputs = [v for name in part.reads for v in _resolve_name(frame.call, statement, name)]
            value = TracedValue(
                part.code, part.snapshot, statement, frame.call, len(self.values), inputs
            )
            self.trace.operands.append(Operand(value, part.terms))

    def exit_call(self, results: dict[str, Snapshot] | None) -> None:
        frame = self.stack.pop()
        call, texts = frame.call, self._take_texts()
        if results is None:
            self._add_output_variables(frame)
        elif frame.statement:
            inputs = _find_inputs(frame, frame.statement)
            for index, (name, snapshot) in enumerate((results | texts).items()):
                # In `return a, b`, the second result copies b even if b equals a.
                sources = inputs[index:] + inputs[:index]
                result = self._add_value(name, snapshot, frame.statement, frame, inputs, sources)
                call.results.append(result)
        if call.caller:
            self.stack[-1].callees.append(call)

    def _take_texts(self) -> dict[str, Snapshot]:
        texts, self.texts = self.texts, {}
        return texts

    def _get_output_group(self, statement: Statement, output: Output) -> int:
        """Return one number for a statement in a loop, and otherwise a new one for each output."""
        # A line such as `n, x` displays two variables.
        site = (
            statement,
            output.label if output.label in (*statement.reads, *statement.writes) else "",
        )
        path = [(frame.call, frame.statement) for frame in self.stack if frame.statement]
        if path and statement in path[-1][0].iterations:  # the last recorded step may be another
            path[-1] = path[-1][0], statement
        is_stale = any(call.iterations[s] >= MAX_ITERATIONS for call, s in path)
        if output.is_in_step or not is_stale or site not in self.last_groups:
            statements = [s for _, s in path]
            depth = next((k for k, s in enumerate(statements, 1) if s.loop or s.is_loop), None)
            key = (site, *statements[:depth]) if depth or not output.is_in_step else object()
            self.last_groups[site] = self.groups.setdefault(key, len(self.groups))
        return self.last_groups[site]

    def _add_assignments(
        self, frame: _Frame, statement: Statement, snapshots: dict[str, Snapshot]
    ) -> None:
        variables, inputs = frame.call.variables, _find_inputs(frame, statement)
        if LIBRARY_IMPORT.match(statement.code):
            return
        conditions = find_deciding_conditions(statement, frame.call, inputs)
        inputs = list(dict.fromkeys([*inputs, *(v for c in conditions for v in c.inputs)]))
        order = find_dependencies(statement.code, statement.language)
        ranks = {name: rank for rank, name in enumerate(order)}
        added: list[TracedValue] = []
        for name in sorted(snapshots, key=lambda name: ranks.get(get_variable_name(name), 0)):
            own_inputs = _select_inputs(order.get(get_variable_name(name)), frame, inputs, added)
            if not own_inputs and _is_empty(snapshots[name]):
                continue  # `J = []` is only a declaration
            is_assigned = get_variable_name(name) in statement.writes
            sources = () if is_assigned else _find_modified_arguments(frame.callees)
            added.append(
                self._add_value(name, snapshots[name], statement, frame, own_inputs, sources)
            )
        for value in added:
            value.condition = conditions[-1].statement if conditions else None
            parts = variables.setdefault(value.variable, {})
            parts[value.name] = value
            parts.pop(f"{value.name}{CAPTURE_MARKER}", None)  # the placeholder of a crash
        if OUTPUT in order and statement is frame.statement:
            for output in (value for value in frame.outputs if not value.source):
                output.inputs = _select_inputs(order[OUTPUT], frame, output.inputs, added)
                for operand in set(output.inputs).intersection(added):
                    operand.users.append(output)
        for name in statement.writes:
            if name not in variables:
                variables[name] = {f"{name}{CAPTURE_MARKER}{k}": v for k, v in enumerate(inputs)}

    def _add_arguments(self, frame: _Frame, snapshots: dict[str, Snapshot]) -> None:
        """Add a call's arguments, in parameter order, as values of the calling statement."""
        call, header = frame.call, frame.call.header
        if not (site := call.site or header):
            return
        inputs, iteration = [], 1
        if call.caller and call.site:
            inputs, iteration = _find_inputs(self.stack[-2], site), call.caller.iterations[site]
        order = header.parameters if header else ()

        def get_position(name: str) -> int:
            variable = get_variable_name(name)
            return order.index(variable) if variable in order else len(order)

        for name in sorted(snapshots, key=get_position):
            sources = [] if _is_literal_argument(snapshots[name], site) else inputs
            value = self._add_value(name, snapshots[name], site, frame, sources, sources)
            value.iteration = iteration
            if call.is_optimiser_callback and not value.source:
                # Anything but a round scalar is an iterate of the optimiser, or its starting point.
                is_iterate = value.shape or value.data != np.round(value.data * 1.0, 3)
                value.is_optimised = value.depends_on_optimiser = bool(is_iterate)
            call.arguments[name] = call.variables.setdefault(value.variable, {})[name] = value

    def _add_output_variables(self, frame: _Frame) -> None:
        """Add an Octave function's results, which are the final values of its output variables."""
        call, header = frame.call, frame.call.header
        for number, output in enumerate(header.writes if header else (), 1):
            for part, value in call.variables.get(output, {}).items():
                if CAPTURE_MARKER not in part:
                    name = f"output {number}{part.removeprefix(output)}"
                    call.results.append(
                        self._add_value(
                            name, value.snapshot, value.statement, frame, [value], [value]
                        )
                    )

    def _add_value(
        self,
        name: str,
        snapshot: Snapshot,
        statement: Statement,
        frame: _Frame,
        inputs: list[TracedValue],
        sources: Iterable[TracedValue] = (),
        destination: Destination | None = None,
    ) -> TracedValue:
        """Add a node. It is a copy if it is identical to a callee's result or one of `sources`."""
        call = frame.call
        value = TracedValue(name, snapshot, statement, call, len(self.values), inputs)
        value.iteration, value.step_index = call.iterations.get(statement, 1), len(call.steps) - 1
        value.destination = destination
        results = [result for callee in frame.callees for result in callee.results]
        identical = [v for v in (*results, *sources) if are_identical(snapshot, v.snapshot)]
        if identical:
            value.source = next((v for v in identical if v.key == value.key), identical[0])
            value.inputs = [value.source]
        else:
            value.is_optimised = statement in frame.optimising
        value.depends_on_optimiser = value.is_optimised
        for operand in value.inputs:
            value.depends_on_optimiser |= operand.depends_on_optimiser
            value.is_invalid |= operand.is_invalid
            operand.users.append(value)
        self.values.append(value)
        call.values.append(value)
        return value


def _find_inputs(frame: _Frame, statement: Statement) -> list[TracedValue]:
    """Return the variables that `statement` reads, and its calls' arguments and results."""
    callees = frame.callees if statement is frame.statement else []
    if statement in frame.optimising:  # two optimisers share their starting point, and no other
        names = [callee.function for callee in callees]
        callees = callees[: next((k for k, name in enumerate(names) if name in names[:k]), None)]
    inputs = [v for name in statement.reads for v in _resolve_name(frame.call, statement, name)]
    for callee in callees:
        inputs += [*callee.arguments.values(), *callee.results]
    return list(dict.fromkeys(inputs))


def _select_inputs(
    needed: Dependencies | None, frame: _Frame, before: list[TracedValue], after: list[TracedValue]
) -> list[TracedValue]:
    """Return the values from `before` and `after` a line that one of its statements `needed`."""
    if not needed:
        return before
    assert frame.statement
    functions = {callee.function for callee in frame.callees} & needed.before
    reads = {v for name in needed.before for v in _resolve_name(frame.call, frame.statement, name)}
    return [
        *(v for v in before if v in reads or v.call.function in functions),
        *(value for value in after if value.variable in needed.after),
    ]


def _resolve_name(call: Call, statement: Statement, name: str) -> list[TracedValue]:
    """Return the parts of the variable `name` that `statement` reads."""
    scope: Call | None = call
    while scope and name not in scope.variables:
        scope = scope.caller if statement.file.suffix != ".m" else None
    parts = scope.variables[name] if scope else {}
    if scope is not call and call.header and name in call.header.parameters:
        # The parameter holds a function, and shadows the caller's number of the same name.
        parts = {part: value for part, value in parts.items() if CAPTURE_MARKER in part}
    named_parts = [
        value
        for part, value in parts.items()
        if part == name or f".{part.rpartition('.')[2]}" in statement.reads
    ]
    is_modified = name in statement.modifies
    return named_parts or [v for v in parts.values() if v.is_invalid or not is_modified]


def _find_modified_arguments(callees: list[Call]) -> list[TracedValue]:
    """Return the final values of the arguments, such as `self`, that `callees` changed in place."""
    return [
        value
        for callee in callees
        for variable in dict.fromkeys(map(get_variable_name, callee.arguments))
        for value in callee.variables.get(variable, {}).values()
        if value.call is callee and not (value.is_argument or value.is_octave)
    ]


def _is_empty(snapshot: Snapshot) -> bool:
    return isinstance(snapshot, TextSnapshot) and snapshot.decode() == EMPTY_TEXT


def _is_literal_argument(snapshot: Snapshot, site: Statement) -> bool:
    """Return whether `site` passes this scalar as a literal, so that it has no inputs."""
    literals = map(float, LITERAL_ARGUMENT.findall(site.code))
    return not snapshot.shape and snapshot.data.item() in literals


def _group_by_writer(
    call: Call, current: Statement, changes: dict[str, Snapshot], next_line: int
) -> dict[Statement, dict[str, Snapshot]]:
    """Return `changes` under the statements that made them."""
    if call.iterations[current] < MAX_ITERATIONS:  # an assignment of the same value counts too
        previous = {name: call.variables.get(name, {}).get(name) for name in current.writes}
        changes = {name: value.snapshot for name, value in previous.items() if value} | changes
    by_writer: dict[Statement, dict[str, Snapshot]] = {current: {}}
    for name, snapshot in changes.items():
        writer = _find_writer(call, current, name, next_line)
        by_writer.setdefault(writer, {})[name] = snapshot
    return by_writer


def _find_writer(call: Call, current: Statement, name: str, next_line: int) -> Statement:
    """Return the statement that changed `name`: `current`, unless unrecorded ones followed."""
    variable = get_variable_name(name)
    # A method that is called in a loop may change its object.
    is_method_call = re.compile(rf"\b{re.escape(variable)}\.\w+\(").search
    writers = [statement for statement in call.iterations if variable in statement.modifies]
    if name != variable and not any(statement.loop for statement in writers):
        writers += [s for s in call.iterations if s.loop and is_method_call(s.code)]
    may_have_looped = (
        next_line <= current.absolute_line or call.iterations[current] == MAX_ITERATIONS
    )

    def may_have_run(statement: Statement) -> bool:
        loops = {block for block in (statement, *statement.blocks) if block.is_loop}
        if may_have_looped and not loops.isdisjoint((current, *current.blocks)):
            return True
        return current.absolute_line < statement.absolute_line < next_line

    unrecorded = [s for s in writers if call.iterations[s] == MAX_ITERATIONS and may_have_run(s)]
    if unrecorded:
        return max(unrecorded, key=lambda statement: statement.absolute_line)
    repeated = [s for s in writers if s.is_loop or call.iterations[s] > 1]
    return repeated[-1] if repeated and variable not in current.modifies else current
