"""A script's trace, joined with the results for the functions that it calls."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from mlclass._core.comparison.verdict import Verdict
from mlclass._core.source.statements import Statement
from mlclass._core.tracer.anchors import find_script_values
from mlclass._core.tracer.events import OutputKind
from mlclass._core.tracer.graph import Call, TracedValue
from mlclass.grader.scripts.records import GradedFunction, ScriptRun

UNRELIABLE_VERDICTS = (Verdict.WRONG, Verdict.ERROR, Verdict.NOT_ATTEMPTED, Verdict.BLOCKED)


@dataclass(frozen=True)
class CourseCall:
    """A call of a course function that is right."""

    function: GradedFunction
    call: Call
    site: Statement  # outside every course function
    arguments: dict[str, TracedValue]  # by role


class Evidence:
    def __init__(self, run: ScriptRun, functions: Sequence[GradedFunction]) -> None:
        assert run.trace
        self.run, self.trace = run, run.trace
        by_id = {item.id: item for item in functions if item.verdict != Verdict.UNIDENTIFIED}
        # The course function that each call runs
        self.callees = {
            call: function
            for call in self.trace.calls
            if (function := by_id.get(_get_function_id(call)))
        }

    @cached_property
    def values(self) -> list[TracedValue]:
        """The values of the script's own statements."""
        values = find_script_values(self.trace, self.trace) if self.trace.calls else []
        return list(filter(_is_computed_number, values))

    @cached_property
    def unreliable_callees(self) -> list[GradedFunction]:
        """The functions that it calls which are faulty or not yet written."""
        functions = {function.id: function for function in self.callees.values()}
        return [item for item in functions.values() if item.verdict in UNRELIABLE_VERDICTS]

    def is_reliable(self, value: TracedValue) -> bool:
        """Return whether `value` depends on none of `unreliable_callees`."""
        functions = (self.callees.get(ancestor.call) for ancestor in find_ancestors([value]))
        return not any(item and item.verdict in UNRELIABLE_VERDICTS for item in functions)

    def find_calls(self, *course_names: str) -> Iterator[CourseCall]:
        """Yield the calls of those functions of `course_names` that are right."""
        for call, function in self.callees.items():
            is_right = function.verdict in (Verdict.RIGHT, Verdict.OUTDATED)
            if function.course_name in course_names and is_right and call.site:
                roles = function.roles
                if function.file.suffix == ".m":
                    parameters = call.header.parameters if call.header else ()
                    roles = dict(zip(parameters, function.course_parameters, strict=False))
                arguments = {
                    roles[name]: value for name, value in call.arguments.items() if name in roles
                }
                yield CourseCall(function, call, self._find_outer_site(call), arguments)

    def _find_outer_site(self, call: Call) -> Statement:
        while call.caller and call.caller in self.callees and call.caller.site:
            call = call.caller
        assert call.site
        return call.site


def _is_computed_number(value: TracedValue) -> bool:
    """Exclude strings, plotted data, and outputs that only repeat a variable."""
    if not value.destination:
        return not value.is_text
    is_drawn = value.destination.kind in (OutputKind.PLOT, OutputKind.FILE)
    return not (value.is_text or is_drawn or (value.source and not value.source.is_returned))


def _get_function_id(call: Call) -> str:
    file = next((statement.file for statement in call.statements.values()), "")
    return f"{file}:{call.function.rpartition('<locals>.')[2]}"


def find_ancestors(values: Iterable[TracedValue]) -> set[TracedValue]:
    """Return `values` and every value from which they were computed."""
    return _find_reachable(values, lambda value: value.inputs)


def find_descendants(values: Iterable[TracedValue]) -> set[TracedValue]:
    """Return `values` and every value that was computed from them."""
    return _find_reachable(values, lambda value: value.users)


def _find_reachable(
    values: Iterable[TracedValue], get_neighbours: Callable[[TracedValue], Iterable[TracedValue]]
) -> set[TracedValue]:
    pending = list(values)
    reached = set(pending)
    while pending:
        unvisited = set(get_neighbours(pending.pop())) - reached
        reached |= unvisited
        pending += unvisited
    return reached
