"""The figures of exercise 5 that have no .m file of their own in the course."""

from typing import Any

import numpy as np
lazy from matplotlib.axes import Axes

from mlclass.common.figures import BELOW, BLUE, GREY, ORANGE, new_axes
from mlclass.common.validation import Array, to_matrix, to_real_array, to_vector
from mlclass.ex3.plot_labelled_digits import plot_labelled_digits
from mlclass.ex5.worst_examples import worst_examples


def plot_learning_curve(error_train: Array, error_val: Array, sizes: Any = None) -> Axes:
    """Both errors against the number of training examples, which is 1..m unless given."""
    sizes = np.arange(1, len(error_train) + 1) if sizes is None else sizes
    return _plot_errors(sizes, error_train, error_val, "Training examples")


def plot_validation_curve(lambda_vec: Array, error_train: Array, error_val: Array) -> Axes:
    """Both errors against λ, on a log scale that has room for 0, with the best λ marked."""
    axes = _plot_errors(lambda_vec, error_train, error_val, "λ")
    best = lambda_vec[np.argmin(error_val)]
    axes.axvline(best, color=GREY, linestyle=":", label=f"Best: λ = {best:g}")
    smallest = min((lambda_ for lambda_ in lambda_vec if lambda_ > 0), default=1)
    axes.set_xscale("symlog", linthresh=smallest, linscale=0.5)
    axes.set_xticks(lambda_vec, [f"{lambda_:g}" for lambda_ in lambda_vec])
    axes.set_xlim(min(lambda_vec) - smallest / 3, 1.4 * max(*lambda_vec, smallest))
    axes.legend(**BELOW)
    return axes


def plot_worst_digits(X: Array, y: Array, h: Array, *, count: int = 25) -> Axes:
    """Show the worst-classified images, each marked "true label → predicted label".

    X is (m, n) square images; y is (m,), with labels 1..K; h is (m, K) scores.
    """
    X, y, h = to_matrix("X", X), to_vector("y", y), to_real_array("h", h)
    rows, _ = worst_examples(y, h, count=count)
    if not len(rows):
        raise ValueError("h gets every example right, so there is nothing to show")
    axes = plot_labelled_digits(X[rows], [f"{y[i]:g} → {h[i].argmax() + 1}" for i in rows])
    axes.set_title("Worst examples: true label → predicted label")
    return axes


def _plot_errors(x: Any, error_train: Array, error_val: Array, xlabel: str) -> Axes:
    axes = new_axes(xlabel=xlabel, ylabel="Error")
    style = "o-" if len(x) <= 30 else "-"
    axes.plot(x, error_train, style, color=BLUE, markersize=4, label="Training")
    axes.plot(x, error_val, style, color=ORANGE, markersize=4, label="Validation")
    axes.set_ylim(bottom=0)
    axes.legend(**BELOW)
    return axes
