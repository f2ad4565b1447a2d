"""Split a recorded `Output` into parts that have the same form in both languages."""

from collections.abc import Iterator, Sequence

import numpy as np

from mlclass._core.tracer.events import MISSING_TEXTS, Output, OutputKind, OutputValue, Snapshot
from mlclass._core.tracer.graph import TextSnapshot

OMITTED_SLOT = "omitted"  # the checksum of a line's outputs beyond MAX_OUTPUTS


def split_output(
    output: Output, inputs: Sequence[Snapshot] = ()
) -> Iterator[tuple[str, OutputValue]]:
    """Yield the slot (see `Destination`) and the value of each part of `output`.

    Numbers such as x(1), x(2) are one part if they come from one of `inputs` of that length.
    """
    if output.omitted_count:
        yield from ((OMITTED_SLOT, value) for value in output.values)
        return
    if output.kind == OutputKind.PLOT:
        yield from _split_plot(output.values)
        return
    for position, value in enumerate(_join_entries(output.values, inputs), 1):
        yield (value.name if output.kind == OutputKind.FILE else "") or str(position), value
    strings = output.strings
    if output.kind == OutputKind.FILE and not output.values:
        strings = (output.text,)
    for position, text in enumerate(strings, 1):
        is_formatted = output.values and any(map(str.isdigit, text))  # its numbers are compared
        if text in MISSING_TEXTS:  # it takes the slot of the numbers that it lacks
            yield str(len(output.values) + position), OutputValue(TextSnapshot.encode(text))
        elif (words := text.split()) and not is_formatted:
            yield f"text {position}", OutputValue(TextSnapshot.encode(" ".join(words)))


def _join_entries(
    values: Sequence[OutputValue], inputs: Sequence[Snapshot]
) -> Sequence[OutputValue]:
    if len(values) < 2 or any(value.snapshot.shape for value in values):
        return values
    joined = Snapshot(np.array([value.snapshot.data for value in values]), (len(values),))
    is_input = any(s.shape == joined.shape and np.isin(joined.data, s.data).all() for s in inputs)
    if not is_input:
        return values
    resolutions = np.array([0.0 if value.is_exact else value.resolution for value in values])
    return [OutputValue(joined, values[0].name, resolutions, is_exact=not resolutions.any())]


def _split_plot(values: tuple[OutputValue, ...]) -> Iterator[tuple[str, OutputValue]]:
    """Yield a lone complex series as x and y, and a surface as two vectors and a row for each y."""
    x = values[0].snapshot.data
    has_x_rows = len(values) > 2 and x.ndim == 2 and np.all(x == x[:, :1]) and np.ptp(x * 1.0) > 0
    for value in values:
        data, shape = value.snapshot
        if has_x_rows and value.name in ("z", "c"):
            yield value.name, value._replace(snapshot=Snapshot(data.T, shape[::-1]))
        elif len(values) == 1 and np.iscomplexobj(data):
            yield "x", value._replace(snapshot=Snapshot(data.real, shape))
            yield "y", value._replace(snapshot=Snapshot(data.imag, shape))
        elif value.name in ("x", "y") and data.ndim == 2:
            yield value.name, value._replace(snapshot=_collapse_grid(value.snapshot))
        else:
            yield value.name, value


def _collapse_grid(grid: Snapshot) -> Snapshot:
    if np.all(grid.data == grid.data[:1]):
        return Snapshot(grid.data[0], grid.shape[1:])
    if np.all(grid.data == grid.data[:, :1]):
        return Snapshot(grid.data[:, 0], grid.shape[:1])
    return grid
