"""Match the values that a function returned to the outputs of a task.

Each returned value, under each output adapter, is an option for each output. Outputs are assigned
greedily, in passes of decreasing certainty: the value is right; a known mistake reproduces it; it
has the expected shape; the function must have that output. No value is assigned to two outputs.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any

import numpy as np

from mlclass.grader.discovery.static_features import StaticFeatures
from mlclass.grader.model.cases import TestCase
from mlclass.grader.model.comparison import compute_output_error
from mlclass.grader.model.input_adapters import Array
from mlclass.grader.model.mistakes import Mistake
from mlclass.grader.model.output_adapters import IDENTITY, OutputAdapter
from mlclass.grader.model.task import Task

type Column = tuple[Array, ...]  # one returned value, for each case
type Options = dict[str, list[OutputMatch]]  # by output


@dataclass(frozen=True, eq=False)
class OutputMatch:
    """A returned value taken as the output `name`, over all cases, in the course's convention."""

    name: str
    cases: Sequence[TestCase]
    values: list[Array]
    index: int  # among the returned values
    adapter: OutputAdapter
    rtol: float
    mistake: Mistake | None = None

    @cached_property
    def relative_errors(self) -> list[float]:
        pairs = zip(self.values, self.cases, strict=True)
        return [compute_output_error(actual, case.expected[self.name]) for actual, case in pairs]

    @cached_property
    def failing_indices(self) -> list[int]:
        """The indices of the cases on which it is wrong."""
        return [index for index, error in enumerate(self.relative_errors) if error > self.rtol]

    @property
    def is_right(self) -> bool:
        return not self.failing_indices

    @property
    def has_expected_shape(self) -> bool:
        return self.values[-1].shape == self.cases[-1].expected[self.name].shape

    def is_reproduced_by(self, mistake: Mistake) -> bool:
        """Return whether `mistake` gives these values on every case."""
        return all(self.is_case_reproduced_by(mistake, index) for index in range(len(self.cases)))

    def is_case_reproduced_by(self, mistake: Mistake, index: int) -> bool:
        """Return whether `mistake` gives the value on the case at `index`."""
        actual, simulated = self.values[index], mistake.compute_outputs(self.cases[index])
        if self.name not in simulated:
            return False
        if callable(alternatives := simulated[self.name]):
            return bool(call_if_applicable(alternatives, actual))
        return any(compute_output_error(actual, value) <= self.rtol for value in alternatives)


def match_outputs(
    task: Task,
    cases: Sequence[TestCase],
    returned: Sequence[list[Array]],
    features: StaticFeatures,
    diagnose: bool = True,
) -> tuple[OutputMatch, ...]:
    """Return a match for each output of `task` that is among the values `returned` for `cases`.

    Known mistakes are tried only if `diagnose` is true.
    """
    split = (split_stacked_outputs(task, *pair) for pair in zip(returned, cases, strict=True))
    columns = list(zip(*split, strict=False))
    options = {
        name: list(list_options(task, name, cases, columns, features)) for name in task.output_names
    }
    matches: dict[str, OutputMatch] = {}
    assign_outputs(matches, options, lambda option: option.is_right)
    if diagnose:
        assign_mistakes(matches, options, task, features)
    if len(matches) < len(options):
        assign_unexplained(matches, options, task, features, len(columns))
    return tuple(matches[name] for name in task.output_names if name in matches)


def list_free_options(
    matches: dict[str, OutputMatch], name: str, options: Options
) -> Iterator[OutputMatch]:
    """Yield the `options` for the output `name` that are compatible with `matches`."""
    if name not in matches:
        taken = {match.index for match in matches.values()}
        yield from (option for option in options[name] if option.index not in taken)


def assign_outputs(
    matches: dict[str, OutputMatch], options: Options, accepts: Callable[[OutputMatch], bool]
) -> None:
    """Add to `matches` the first free option of each output for which `accepts` holds."""
    for name in options:
        if match := next(filter(accepts, list_free_options(matches, name, options)), None):
            matches[name] = match


def assign_mistakes(
    matches: dict[str, OutputMatch], options: Options, task: Task, features: StaticFeatures
) -> None:
    """Add to `matches` the options that a mistake reproduces, trying those already found first."""

    def explains(mistake: Mistake, option: OutputMatch) -> bool:
        if not (mistake.applies_to(features) and option.is_reproduced_by(mistake)):
            return False
        return not mistake.requires_all_outputs or all(
            any(other.is_reproduced_by(mistake) for other in others) for others in options.values()
        )

    for name in options:
        mistakes = [*(match.mistake for match in matches.values() if match.mistake), *task.mistakes]
        for option in list_free_options(matches, name, options):
            if mistake := next(filter(partial(explains, option=option), mistakes), None):
                matches[name] = replace(option, mistake=mistake)
                break


def assign_unexplained(
    matches: dict[str, OutputMatch],
    options: Options,
    task: Task,
    features: StaticFeatures,
    value_count: int,
) -> None:
    """Add to `matches` the wrong outputs of a function that returns `value_count` values."""
    if value_count > len(options) or task.behaviour.trains:  # the nearest is the likeliest
        options = {
            name: sorted(options[name], key=lambda option: option.relative_errors[-1])
            for name in options
        }
    named = find_named_outputs(task, features.name)
    required = find_required_outputs(task, value_count, features, named)

    def is_plausible(option: OutputMatch) -> bool:
        # A single wrong value is the output that the function's name mentions, whatever its shape.
        if value_count == len(named) == 1 and option.name not in named:
            return False
        is_auxiliary = task.outputs.is_auxiliary
        return option.adapter is IDENTITY and not is_auxiliary(option.values[-1], option.cases[-1])

    assign_outputs(
        matches, options, lambda option: is_plausible(option) and option.has_expected_shape
    )
    if task.behaviour.trains:  # with more iterations, it may converge under any adapter
        assign_outputs(matches, options, lambda option: option.has_expected_shape)
    assign_outputs(
        matches, options, lambda option: is_plausible(option) and option.name in required
    )


def find_named_outputs(task: Task, function_name: str) -> list[str]:
    """Return the outputs that `function_name` mentions, if any one output of `task` suffices."""
    if not task.outputs.any_suffices:
        return []
    words = function_name.lower()
    return [name for name in task.output_names if name in words or task.get_label(name) in words]


def find_required_outputs(
    task: Task, value_count: int, features: StaticFeatures, named: list[str]
) -> list[str]:
    """Return the outputs that a function with `value_count` values has, whatever their shapes."""
    names = task.output_names
    returns_all = value_count == len(names) and not task.outputs.is_open_ended
    if features.requires_course_signature or returns_all:
        return names
    if not task.outputs.any_suffices:
        return names[:1]
    return (named[-1:] or names[:1]) if value_count == 1 else []


def split_stacked_outputs(task: Task, values: list[Array], case: TestCase) -> list[Array]:
    """Return `values`, with outputs of one shape separated if they are stacked in one array.

    The array may have a row or column for each output, and one more for an index.
    """
    names = task.output_names
    if len(values) > 1:  # the array may be an output too, so it stays
        shapes = [expected.shape for expected in case.expected.values()]
        return [*values, *(row for value in values for row in split_rows(value, shapes))]
    for table in (values[0], values[0].T) if values and values[0].ndim else ():
        has_row_per_output = 1 < min(len(table), len(names)) and len(table) <= len(names) + 1
        row_shapes = {case.expected[name].shape for name in names[: len(table)]}
        if has_row_per_output and row_shapes == {table.shape[1:]}:
            return [np.asarray(row) for row in table]
    return values


def split_rows(value: Array, shapes: list[tuple[int, ...]]) -> list[Array]:
    """Return the rows or columns of `value`, if there is one for each such entry of `shapes`."""
    for table in (value, value.T) if value.ndim == 2 and value.shape not in shapes else ():
        if len(table) == shapes.count(table.shape[1:]):
            return list(table)
    return []


def list_options(
    task: Task,
    name: str,
    cases: Sequence[TestCase],
    columns: list[Column],
    features: StaticFeatures,
) -> Iterator[OutputMatch]:
    """Yield each of `columns`, under each adapter that applies to it, as the output `name`."""
    outputs = task.outputs
    adapters = (IDENTITY, *outputs.adapters.get(name, ()), *outputs.derive_adapters(features))
    for adapter in adapters if columns else ():
        indexed: Iterable[tuple[int, Sequence[Any]]] = enumerate(columns)
        if adapter.takes_all_values:
            indexed = [(task.output_names.index(name), list(zip(*columns, strict=True)))]
        for index, values in indexed:
            converted = [
                call_if_applicable(adapter.convert, value, case, case.expected[name])
                for value, case in zip(values, cases, strict=True)
            ]
            if all(value is not None for value in converted):
                arrays = list(map(np.asarray, converted))
                yield OutputMatch(name, cases, arrays, index, adapter, task.outputs.rtol)


def call_if_applicable(function: Callable[..., Any], *arguments: Any) -> Any:
    """Return `function(*arguments)`, or None if an argument has a shape that it cannot take."""
    try:
        with np.errstate(all="ignore"):
            return function(*arguments)
    except ValueError, IndexError, TypeError:
        return None
