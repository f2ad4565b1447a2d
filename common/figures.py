"""The style that every figure shares. Matplotlib is imported only when a figure is drawn."""

import warnings
from pathlib import Path
from typing import Any

lazy import matplotlib
lazy from matplotlib import pyplot as plt
lazy from matplotlib.axes import Axes
lazy from matplotlib.layout_engine import TightLayoutEngine

BLUE, ORANGE, GREEN, RED, GREY = "#0072b2", "#e69f00", "#009e73", "#d62728", "#666666"
BELOW: dict[str, Any] = {  # for a legend that would cover data
    "loc": "upper center",
    "bbox_to_anchor": (0.5, -0.14),
    "ncols": 3,
    "frameon": False,
}


def new_axes(
    size: tuple[float, float] = (6.4, 4.6), projection: str | None = None, **labels: Any
) -> Axes:
    """Open a figure, as Octave's `figure` does. `labels` are title, xlabel, ylabel and so on."""
    _, axes = plt.subplots(figsize=size, layout="tight", subplot_kw={"projection": projection})
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(color="#e6e6e6")
    axes.set(axisbelow=True, **labels)
    return axes


def current_axes() -> Axes:
    """Return the axes last drawn on, to which Octave's `hold on` would add."""
    return plt.gca()


def log_scale(axes: Axes) -> None:
    """Make the y axis of `axes` logarithmic, with plain-text ticks, which render faster."""
    axes.set_yscale("log")
    axes.minorticks_off()
    axes.yaxis.set_major_formatter("{x:g}")


def save(figure: Any, path: Path, *, keep_open: bool = False) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    engine, crop = figure.get_layout_engine(), None
    is_2d = [axes.name for axes in figure.axes] == ["rectilinear"]  # 3-D is measured too small
    if isinstance(engine, TightLayoutEngine) and is_2d:
        # Cropping to the contents takes one measurement, where laying them out takes three.
        figure.set_layout_engine(None)
        crop = figure.get_tightbbox().padded(0.12)
    figure.savefig(path, dpi=120, bbox_inches=crop)
    figure.set_layout_engine(engine)
    if not keep_open:
        plt.close(figure)


def show() -> None:
    """Open every figure in a window, and wait until they are closed."""
    if plt.get_backend().lower() == "agg":
        warnings.warn("there is no display, so the figures were only saved", stacklevel=2)
    else:
        plt.show()


def use_windows(enabled: bool) -> None:
    """Unless `enabled`, select a file-only backend, so that no GUI toolkit starts."""
    matplotlib.rcParams["figure.max_open_warning"] = 0
    if not enabled:
        matplotlib.use("agg")
