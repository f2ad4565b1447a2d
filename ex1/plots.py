"""The figures of exercise 1 that have no .m file of their own in the course."""

from collections.abc import Sequence
from typing import Any

import numpy as np
lazy from matplotlib import colormaps
lazy from matplotlib import pyplot as plt
lazy from matplotlib.axes import Axes

from mlclass.common.figures import RED, current_axes, log_scale, new_axes
from mlclass.common.validation import Array


def plot_cost_surface(theta0: Array, theta1: Array, J: Array) -> Axes:
    """The bowl of J, where J[i, j] is the cost at (theta0[i], theta1[j]).

    It is drawn as rings of equal cost, up to the highest that closes within the grid. Above
    that, the grid's edges cut the bowl open, and it passes for a trough.
    """
    axes: Any = plt.figure(figsize=(6.4, 5)).add_axes((0, 0.03, 0.96, 0.9), projection="3d")
    rim = min(J[[0, -1]].min(), J[:, [0, -1]].min())
    rim = rim if rim > J.min() else J.max()  # the grid has missed the bottom
    levels = np.unique(np.linspace(J.min(), rim, 30))
    axes.contour(*np.meshgrid(theta0, theta1), J.T, levels, cmap="viridis", linewidths=1.3)
    i, j = np.nonzero(rim >= J)
    axes.auto_scale_xyz(theta0[i], theta1[j], J[i, j], had_data=False)
    axes.locator_params(nbins=5)
    axes.set(xlabel="θ₀", ylabel="θ₁", zlabel="Cost J")
    axes.view_init(elev=20, azim=-120)
    return axes


def plot_cost_contours(theta0: Array, theta1: Array, J: Array, theta: Array) -> Axes:
    """The bowl of J from above, with a cross at theta."""
    axes = new_axes(xlabel="θ₀", ylabel="θ₁")
    levels = np.logspace(-2, 3, 20)
    lines = axes.contour(theta0, theta1, J.T, levels, colors="#7aa6c2")
    outer = levels[levels > 2 * J.min()]  # the middle is left clear for the descent
    axes.clabel(lines, outer, fmt="%.3g", fontsize=8, colors="#3d6a87")
    axes.plot(*theta, "x", color=RED, markersize=10, markeredgewidth=2)
    axes.grid(False)
    return axes


def plot_descent(thetas: Array, steps: Sequence[int]) -> Axes:
    """Add the path of a descent to the contours. thetas[k] is theta after steps[k] steps."""
    axes = current_axes()
    axes.plot(*thetas.T, "o-", color=RED, markersize=4, label="θ after this many steps")
    for step, theta in zip(steps, thetas, strict=True):
        offset = (5, -3) if step < 10 else (4, 5)  # beside the first drop, then above the valley
        axes.annotate(str(step), theta, offset, textcoords="offset points", color=RED, fontsize=9)
    axes.legend(loc="upper right", framealpha=1)
    return axes


def plot_learning_rates(alphas: Array, J_histories: Array, diverged: Any) -> Axes:
    """Cost against step for each rate of `learning_rate_sweep`. Diverging ones are dashed."""
    axes = new_axes(xlabel="Step", ylabel="Cost J")
    steps = np.arange(1, len(J_histories) + 1)
    top = 10 * J_histories[0].max()  # what diverges soon leaves the picture
    colours = colormaps["viridis"](np.linspace(0, 1, len(alphas)))
    for alpha, J, has_diverged, colour in zip(
        alphas, J_histories.T, diverged, colours, strict=True
    ):
        axes.plot(
            steps,
            np.fmin(J, 1000 * top),
            "--" if has_diverged else "-",
            color=RED if has_diverged else colour,
            label=f"α = {alpha:g}" + (" (diverges)" if has_diverged else ""),
        )
    log_scale(axes)
    axes.set_ylim(max(np.nanmin(J_histories) / 1.5, top * 1e-16), top)
    axes.legend(loc="center left", bbox_to_anchor=(1, 0.5), frameon=False)
    return axes
