"""A lesson's slider: a figure that is redrawn for each value of one parameter."""

import io
import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np
lazy import ipywidgets
lazy from matplotlib import pyplot as plt
lazy from matplotlib.backends.backend_agg import FigureCanvasAgg

from mlclass._core.tracer.random_replay import record_samples
from mlclass.common.datasets import load_dataset
from mlclass.teaching.practice import format_error

FRAME_INCHES = 4.8, 3.9  # three frames side by side are still legible at a cell's width
FRAME_DPI = 110


@dataclass(frozen=True)
class Slider:
    """Displays in a notebook as a widget, or as a static figure of three values.

    The output holds both, so a viewer that cannot run widgets shows the static figure.
    """

    plot: Callable[[Any], object]
    label: str
    values: Sequence[float]

    @property
    def initial_value(self) -> float:
        return self.values[len(self.values) // 2]

    def render_frame(self, value: float) -> np.ndarray:
        """Return the RGBA pixels of the figure that `plot` opens for `value`, and close it."""
        open_figures = set(plt.get_fignums())
        try:
            # Extreme values diverge on purpose. Fixed seeds give each value a single figure.
            with warnings.catch_warnings(action="ignore"), record_samples():
                self.plot(value)
                figure = plt.gcf()
        finally:
            for number in set(plt.get_fignums()) - open_figures:
                plt.close(number)
        figure.set(size_inches=FRAME_INCHES, dpi=FRAME_DPI, facecolor="white")
        canvas = FigureCanvasAgg(figure)
        canvas.draw()
        return np.array(canvas.buffer_rgba())

    def render_static_frames(self) -> list[np.ndarray]:
        """Return the frames of the first, the initial and the last value."""
        return list(map(self.render_frame, (self.values[0], self.initial_value, self.values[-1])))

    def build_widget(self, initial_frame: np.ndarray) -> Any:
        """Return the control above an image, which shows `initial_frame` until it moves."""
        control = ipywidgets.SelectionSlider(
            options=[(f"{value:g}", value) for value in self.values],
            value=self.initial_value,
            description=self.label,
            continuous_update=False,
            style={"description_width": "initial"},
            layout={"width": "32em"},
        )
        image = ipywidgets.Image(value=encode_png(initial_frame), layout={"width": "max-content"})
        message = ipywidgets.Label()

        def update_image(_change: object) -> None:
            try:
                image.value, message.value = encode_png(self.render_frame(control.value)), ""
            except Exception as error:  # from the learner's code
                message.value = self.format_failure(error)
            image.layout.display = "none" if message.value else None

        control.observe(update_image, "value")
        return ipywidgets.VBox([control, message, image])

    def format_failure(self, error: Exception) -> str:
        """Return the message for `error`, which `plot` raised, in the form of a driver's step."""
        if isinstance(error, NotImplementedError):
            return f"Skipped: write {error} first."
        return f"Stopped: {format_error(error, [self.plot.__globals__])}"

    def _repr_mimebundle_(self, **options: Any) -> dict[str, Any]:
        try:
            frames = self.render_static_frames()
        except Exception as error:  # from the learner's code
            return {"text/plain": self.format_failure(error)}
        bundle = {"image/png": encode_png(np.hstack(frames)), "text/plain": f"Varying {self.label}"}
        if find_spec("ipywidgets"):
            return self.build_widget(frames[1])._repr_mimebundle_(**options) | bundle
        return bundle


def create_slider(plot: Callable[[Any], object], label: str, values: Sequence[float]) -> Slider:
    """Return a slider named `label`, to be the last expression of a notebook cell.

    `plot` opens one figure for one of `values`. The slider starts at the middle value.
    """
    if not len(values):
        raise ValueError("values is empty: a slider needs at least one value")
    return Slider(plot, label, tuple(values))


def load_data(name: str) -> Any:
    """Load the course file `name` from the working directory, or else its bundled substitute."""
    return load_dataset(name, "." if Path(name).exists() else None)


def encode_png(pixels: np.ndarray) -> bytes:
    """Return the RGBA array `pixels` as a PNG file."""
    buffer = io.BytesIO()
    plt.imsave(buffer, pixels, format="png")
    return buffer.getvalue()
