"""Select the data among the positional arguments of a plotting function, in either language."""

import re
from collections.abc import Sequence

from mlclass._core.tracer.events import Output, OutputKind, OutputValue, Snapshot

_CURVE, _SPACE_CURVE, _GRID = ("y", "xy"), ("y", "xy", "xyz"), ("z", "xyz")
# The meanings of the leading numeric arguments of each Octave function, from the shortest form to
# the longest. Further arguments are style: marker sizes, bar widths, contour levels, colour limits.
SIGNATURES: frozendict[str, tuple[str, ...]] = frozendict({
    **dict.fromkeys(["plot", "semilogx", "semilogy", "loglog", "polar", "plotyy", "fill"], _CURVE),
    **dict.fromkeys(["scatter", "stem", "stairs", "bar", "barh", "area"], _CURVE),
    **dict.fromkeys(["plot3", "scatter3", "stem3", "line"], _SPACE_CURVE),
    **dict.fromkeys(["contour", "contourf", "contour3", "pcolor", "image", "imagesc"], _GRID),
    **dict.fromkeys(["surf", "surfc", "surfl", "mesh", "meshc", "meshz", "waterfall"], _GRID),
    **dict.fromkeys(["imshow", "spy"], ("z",)),
    **dict.fromkeys(["hist", "pie"], ("y",)),
    "errorbar": ("y", "xy", "xyc"),
    "quiver": ("zc", "xyzc"),
    "xline": ("x",), "yline": ("y",),
})  # fmt: skip
# These take any number of series, as in plot(x1, y1, "r", x2, y2).
VARIADIC_FUNCTIONS = frozenset({"plot", "plot3", "plotyy", "semilogx", "semilogy", "loglog"})
LABEL_FUNCTIONS = ("title", "xlabel", "ylabel", "zlabel", "text", "legend")
REFERENCE_LINES = ("xline", "yline")  # as Matplotlib's axvline and axhline
# A line style, with an optional legend entry. Any other string names a property.
_LINE_STYLE = re.compile(r"([-:.,+*^<>|_ox\dsdphvDHPXCkrgbymcw ]{0,5}|tab:\w+|#\w+)(;.*;.*)?")

type Argument = Snapshot | str | None  # None if it is empty, or neither numbers nor a string


def build_plot_outputs(function: str, arguments: Sequence[Argument]) -> list[Output]:
    """Return an Output for each series that the call of `function`, a key of SIGNATURES, draws."""
    outputs = []
    for group in _group_arrays(arguments):
        while forms := [form for form in SIGNATURES[function] if len(form) <= len(group)]:
            form = forms[-1]
            if function in ("bar", "barh") and group[0].shape and not group[len(form) - 1].shape:
                form = forms[0]  # bar(y, width)
            values = tuple(map(OutputValue, group, form, strict=False))
            outputs.append(Output(OutputKind.PLOT, function, values))
            if function not in VARIADIC_FUNCTIONS:
                return outputs
            group = group[len(form) :]
    return outputs


def _group_arrays(arguments: Sequence[Argument]) -> list[list[Snapshot]]:
    """Return the runs of arrays in `arguments`, without the values of named properties."""
    groups: list[list[Snapshot]] = [[]]
    remaining = iter(arguments)
    for argument in remaining:
        if isinstance(argument, Snapshot):
            groups[-1].append(argument)
            continue
        groups.append([])
        if argument and not _LINE_STYLE.fullmatch(argument):
            next(remaining, None)
    return groups
