"""Let a script use the real Matplotlib, while nothing is drawn and its plotted data are reported.

The methods of Axes are wrapped, so pyplot and pandas' plots are covered too. Each call is reported
as the equivalent Octave function and its positional arguments.
"""

import functools
import inspect
import sys
from collections.abc import Callable, Iterable, Iterator
from types import ModuleType
from typing import Any, Protocol

PLOTTING_LIBRARIES = frozenset({"matplotlib", "mpl_toolkits", "pylab"})
PATCHED_MODULE = "matplotlib.figure"  # it imports every class that is patched

# For each method, the Octave function, and the parameters that hold data in Octave's order.
# Without parameters, the positional arguments are as in Octave.
AXES_METHODS = frozendict({
    **{name: (name, "") for name in ("plot", "semilogx", "semilogy", "loglog", "stem", "fill")},
    **{name: (name, "") for name in ("contour", "contourf", "pcolor", "quiver")},
    "pcolormesh": ("pcolor", ""), "step": ("stairs", "x y"), "scatter": ("scatter", "x y"),
    "bar": ("bar", "x height"), "barh": ("barh", "y width"), "hist": ("hist", "x"),
    "errorbar": ("errorbar", "x y yerr"), "pie": ("pie", "x"), "fill_between": ("area", "x y1"),
    "imshow": ("imagesc", "X"), "matshow": ("imagesc", "Z"), "spy": ("spy", "Z"),
    **dict.fromkeys(["axhline", "hlines"], ("yline", "y")),
    **dict.fromkeys(["axvline", "vlines"], ("xline", "x")),
})  # fmt: skip
AXES_3D_METHODS = frozendict({
    **dict.fromkeys(["plot", "plot3D"], ("plot3", "")),
    **dict.fromkeys(["scatter", "scatter3D"], ("scatter3", "xs ys zs")),
    **dict.fromkeys(["contour", "contour3D", "contourf"], ("contour3", "X Y Z")),
    "plot_surface": ("surf", "X Y Z"), "plot_wireframe": ("mesh", "X Y Z"),
})  # fmt: skip
LABEL_METHODS = frozendict(
    set_title="label",
    set_xlabel="xlabel",
    set_ylabel="ylabel",
    text="s",
    annotate="text",
    legend="labels",
)


class PlotObserver(Protocol):
    def record_plot(self, function: str, arguments: list[Any], /) -> None:
        """Receive a call, as the name and the positional arguments of an Octave function."""

    def record_label(self, text: str, /) -> None:
        """Receive a title, an axis label, an annotation or a legend entry."""


def is_plotting_object(value: Any) -> bool:
    """Return whether `value` is a module, function or object of Matplotlib."""
    owner = value if inspect.isroutine(value) or isinstance(value, type) else type(value)
    name = value.__name__ if isinstance(value, ModuleType) else getattr(owner, "__module__", None)
    return str(name).partition(".")[0] in PLOTTING_LIBRARIES


def disable_backend_selection(matplotlib: ModuleType) -> None:
    """Keep the file-only backend that the worker's environment selects."""
    vars(matplotlib)["use"] = _do_nothing


def patch_matplotlib(observer: PlotObserver, figure_module: ModuleType) -> None:
    """Report plots to `observer`, and disable whatever renders a figure or waits for a user."""
    figure, canvas = figure_module.Figure, figure_module.FigureCanvasBase
    for name in ("draw", "savefig", "tight_layout", "show", "waitforbuttonpress", "ginput"):
        setattr(figure, name, _replace_body(getattr(figure, name)))
    canvas.draw_idle = canvas.start_event_loop = _do_nothing

    wrapper = _MethodWrapper(observer)
    axes = figure_module.Axes
    for name, parameter in LABEL_METHODS.items():
        wrapper.wrap_method(axes, name, None, parameter)
    wrapper.wrap_method(figure, "suptitle", None, "t")
    wrapper.wrap_method(figure, "text", None, "s")
    wrapper.wrap_method(figure, "legend", None, "labels")
    axes_3d = sys.modules["mpl_toolkits.mplot3d"].Axes3D
    for cls, methods in (axes, AXES_METHODS), (axes_3d, AXES_3D_METHODS):
        for name, (function, parameters) in methods.items():
            wrapper.wrap_method(cls, name, function, parameters)


def _do_nothing(*args: Any, **options: Any) -> None:
    pass


def _replace_body(method: Callable[..., Any]) -> Callable[..., Any]:
    """Return a no-op with the name and docstring of `method`, which pyplot copies."""
    return functools.wraps(method)(lambda *args, **options: None)


class _MethodWrapper:
    """Reports only the outermost call: hist calls bar, and semilogx calls plot."""

    def __init__(self, observer: PlotObserver) -> None:
        self.observer, self.depth = observer, 0

    def wrap_method(self, cls: type, name: str, function: str | None, parameters: str) -> None:
        """Report calls of `cls.name` as plots by `function`, or as labels if that is None."""
        method = getattr(cls, name)

        @functools.wraps(method)
        def report_call(axes: Any, *args: Any, **options: Any) -> Any:
            if not self.depth:
                arguments = _select_arguments(method, parameters, (axes, *args), options)
                if function:
                    self.observer.record_plot(function, arguments)
                    arguments = [options.get("label")]
                elif name == "legend":  # its entries are its last positional argument
                    arguments = [options.get(parameters, args[-1] if args else None)]
                for text in _list_strings(arguments):
                    self.observer.record_label(text)
            self.depth += 1
            try:
                return method(axes, *args, **options)
            finally:
                self.depth -= 1

        setattr(cls, name, report_call)


def _list_strings(values: Iterable[Any]) -> Iterator[str]:
    """Yield the strings among `values`, and those in its lists and tuples."""
    for value in values:
        if isinstance(value, str):
            yield value
        elif isinstance(value, list | tuple):
            yield from _list_strings(value)


def _select_arguments(
    method: Callable[..., Any], parameters: str, args: tuple[Any, ...], options: dict[str, Any]
) -> list[Any]:
    """Return the values of `parameters` in a call of `method`, or else all its positional ones."""
    arguments = list(args[1:])
    if parameters:
        bound = dict(zip(_get_parameter_names(method), args, strict=False)) | options
        arguments = [bound[name] for name in parameters.split() if name in bound]
    if (table := options.get("data")) is not None:  # plot("x", "y", data=table)
        return [table[a] if isinstance(a, str) and a in table else a for a in arguments]
    return arguments


@functools.cache
def _get_parameter_names(method: Callable[..., Any]) -> list[str]:
    return list(inspect.signature(method).parameters)
