"""Named dimensions, such as X="m, n + 1": axes that share a symbol must have the same length.

By the course's convention, m counts examples, and "n + 1" is n features after a column of ones.
"""

from collections.abc import Iterator, Mapping
from itertools import combinations
from typing import Any, NamedTuple

import numpy as np

type ShapeMap = dict[str, tuple[int, ...]]


class Axis(NamedTuple):
    name: str  # of the argument
    dimension: int
    symbol: str  # a name, a parameter or a number
    offset: int  # the 1 of n + 1


def format_count(count: int, noun: str) -> str:
    """Return `count` followed by `noun`, in the plural unless `count` is 1."""
    return f"{count} {noun if count == 1 else 'entries' if noun == 'entry' else noun + 's'}"


class ShapeSpec:
    """The declared dimensions of a function's array parameters."""

    def __init__(self, shapes: Mapping[str, str]) -> None:
        self.axes_by_name = {name: list(_parse_axes(name, text)) for name, text in shapes.items()}
        self.axes = [axis for axes in self.axes_by_name.values() for axis in axes]

    def validate(self, values: Mapping[str, Any], arguments: Mapping[str, Any]) -> None:
        """Raise ValueError unless the converted `values` have the declared shapes.

        `arguments` are the caller's originals, whose pandas labels must also agree.
        """
        shapes = {name: values[name].shape for name in self.axes_by_name if name in values}
        if mismatch := self.find_mismatch(shapes, values):
            raise ValueError(
                _describe_mismatch(*mismatch, shapes, values)
                + self.suggest_fix(*mismatch, shapes, values)
            )
        for name in shapes:
            if arguments[name] is not values[name] and hasattr(arguments[name], "axes"):
                return self.validate_pandas_labels(arguments)

    def find_mismatch(
        self, shapes: ShapeMap, values: Mapping[str, Any]
    ) -> tuple[Axis | None, Axis] | None:
        """Return (defining axis, mismatched axis) for the first conflict in `shapes`, or None.

        The defining axis is None if a literal or a scalar in `values` fixes the length.
        """
        lengths: dict[str, tuple[Axis | None, int]] = {}
        for axis in self.axes:
            name, dimension, symbol, offset = axis
            if name in shapes:
                length = (*shapes[name], 1)[dimension] - offset  # a 1-D array is one column
                if symbol in lengths:
                    if lengths[symbol][1] != length:
                        return lengths[symbol][0], axis
                elif symbol in values or symbol.isdigit():
                    if int(values.get(symbol, symbol)) != length:
                        return None, axis
                else:
                    lengths[symbol] = axis, length
        return None

    def suggest_fix(self, first: Axis | None, second: Axis, shapes: ShapeMap, values: Any) -> str:
        """Return a message suffix: a change to `first` or `second` that makes `shapes` agree."""
        pair = [axis for axis in (first, second) if axis and len(shapes[axis.name]) == 2]
        for name, dimension, _, offset in pair:
            rows, columns = shapes[name]
            if dimension == 1 and self.axes_by_name[name][0].symbol.startswith("m"):
                has_ones = (values[name][:, 0] == 1).all()
                if offset and not self.find_mismatch(shapes | {name: (rows, columns + 1)}, values):
                    return ": add the column of ones" + ("" if name == "X" else f" to {name}")
                if has_ones > offset and not self.find_mismatch(
                    shapes | {name: (rows, columns - 1)}, values
                ):
                    return ": leave out the column of ones" + (
                        "" if name == "X" else f" from {name}"
                    )
        for name, *_ in pair:
            if not self.find_mismatch(shapes | {name: shapes[name][::-1]}, values):
                return f": is {name} transposed?"
        if first and second.symbol.startswith("m"):
            return ": each needs one per example"
        return ": each column needs one" if first and len(shapes[second.name]) == 1 else ""

    def validate_pandas_labels(self, arguments: Mapping[str, Any]) -> None:
        """Raise ValueError if aligning `arguments` by label and by position would differ."""
        labelled = [
            (
                axis,
                _get_labels(
                    arguments[axis.name], axis.dimension, len(self.axes_by_name[axis.name])
                ),
            )
            for axis in self.axes
            if hasattr(arguments.get(axis.name), "axes")
            and axis.dimension < arguments[axis.name].ndim
        ]
        for (a, first), (b, second) in combinations(labelled, 2):
            if a[2:] != b[2:] or first.equals(second):
                continue
            shared = first.isin(second)
            renumbered = any(np.array_equal(each, np.arange(len(each))) for each in (first, second))
            if shared.all() or (shared.any() and not renumbered):
                i = np.argmax(first != second)
                raise ValueError(
                    f"{a.name} and {b.name} are pandas objects whose "
                    f"{'columns' if a.dimension else 'indexes'} differ: at position {i}, "
                    f"{a.name} has {first[i]} and {b.name} has {second[i]}. Put them in one order "
                    "with .loc, or pass .to_numpy() to pair them by position"
                )


def _parse_axes(name: str, text: str) -> Iterator[Axis]:
    for dimension, term in enumerate(text.split(",")):
        symbol, _, offset = term.partition("+")
        yield Axis(name, dimension, symbol.strip(), int(offset or 0))


def _get_labels(table: Any, dimension: int, ndim: int) -> Any:
    return max(table.axes, key=len) if ndim == 1 else table.axes[dimension]


def _describe_mismatch(
    first: Axis | None, second: Axis, shapes: ShapeMap, values: Mapping[str, Any]
) -> str:
    def get_length(axis: Axis) -> int:
        return (*shapes[axis.name], 1)[axis.dimension]

    def get_noun(axis: Axis) -> str:
        return "column" if axis.dimension else "row" if len(shapes[axis.name]) == 2 else "entry"

    def describe_axis(axis: Axis) -> str:
        return f"{axis.name} has {format_count(get_length(axis), get_noun(axis))}"

    if first is None:
        if second.symbol.isdigit():
            return f"{describe_axis(second)} but must have {second.symbol}"
        return f"{describe_axis(second)} but {second.symbol} is {values[second.symbol]}"
    if first.offset == second.offset:
        return f"{describe_axis(first)} but {describe_axis(second)}"
    expected = format_count(get_length(first) - first.offset + second.offset, get_noun(second))
    shape = shapes[second.name]
    return f"{describe_axis(first)}, so {second.name} needs {expected}, but its shape is {shape}"
