"""Draw the lessons' diagrams, and their sliders' static figures, into docs/img/lessons.

With arguments, it draws only the figures with those names, such as ex4_unroll.
"""

import sys
from functools import partial

import matplotlib
import numpy as np
from matplotlib import pyplot as plt
from matplotlib.patches import Circle, FancyBboxPatch, Rectangle
from PIL import Image

from mlclass._course import EXERCISES
from mlclass.common.figures import BLUE, GREEN, GREY, ORANGE, RED
from mlclass.teaching.pages import DOCS_DIRECTORY, BlockKind, read_page

OUTPUT_DIRECTORY = DOCS_DIRECTORY / "img" / "lessons"
WIDTH_INCHES = 8.6  # at 100 dpi, about the width of a page on GitHub
PALETTE_SIZE = 160  # at 48, the light blue and the light green merge
LIGHT_BLUE, LIGHT_ORANGE, LIGHT_GREEN, LIGHT_GREY = "#cfe3f1", "#fbe3b0", "#c4ebdf", "#eeeeee"


def create_canvas(width, height):
    """Return invisible axes that fill a figure, `width` by `height` units, with y downwards."""
    figure = plt.figure(figsize=(WIDTH_INCHES, WIDTH_INCHES * height / width))
    axes = figure.add_axes((0, 0, 1, 1), xlim=(0, width), ylim=(height, 0))
    axes.set_axis_off()
    return axes


def create_panels(count, height=2.9):
    """Return `count` axes side by side, in a figure of `height` inches."""
    size = WIDTH_INCHES, height
    _, panels = plt.subplots(1, count, figsize=size, layout="constrained", squeeze=False)
    for axes in panels[0]:
        axes.spines[["top", "right"]].set_visible(False)
    return panels[0]


def draw_text(axes, x, y, text, **style):
    axes.text(x, y, text, **{"ha": "center", "va": "center"} | style)


def draw_arrow(axes, start, end, colour=GREY, style="-|>", **options):
    properties = {"arrowstyle": style, "color": colour, "lw": 1.5, "shrinkA": 0, "shrinkB": 0}
    axes.annotate("", end, start, arrowprops=properties | options)


def draw_matrix(axes, x, centre, entries, name, shape, highlight=None, colour=LIGHT_BLUE):
    """Draw `entries` as unit cells from `x`, centred vertically, filling the index `highlight`."""
    entries = np.array(entries, dtype=object)
    row_count, column_count = entries.shape
    top = centre - row_count / 2
    is_filled = np.zeros(entries.shape, bool)
    if highlight is not None:
        is_filled[highlight] = True
    for (i, j), entry in np.ndenumerate(entries):
        fill = colour if is_filled[i, j] else "white"
        axes.add_patch(Rectangle((x + j, top + i), 1, 1, facecolor=fill, edgecolor=GREY, lw=0.8))
        draw_text(axes, x + j + 0.5, top + i + 0.53, entry)
    draw_text(axes, x + column_count / 2, top - 0.45, name, family="monospace", weight="bold")
    draw_text(axes, x + column_count / 2, top + row_count + 0.5, shape, color=GREY)


def draw_product(axes, x, centre, left, right, result, sign="="):
    """Draw left @ right = result from `x`. Each is (entries, name, shape, highlight)."""
    colours = LIGHT_BLUE, LIGHT_ORANGE, LIGHT_GREEN
    for operand, colour, symbol in zip(
        (left, right, result), colours, ("@", sign, ""), strict=True
    ):
        draw_matrix(axes, x, centre, *operand, colour)
        x += np.shape(operand[0])[1] + 1.6
        draw_text(axes, x - 0.8, centre, symbol, size=15)


DESIGN_MATRIX = np.array([[1, 1], [1, 2], [1, 3], [1, 5]])


def draw_prediction():
    axes, theta = create_canvas(19, 6.2), np.array([[1], [2]])
    left = DESIGN_MATRIX, "X", "(m, n + 1)", 2
    result = DESIGN_MATRIX @ theta, "h", "(m,)", 2
    draw_product(axes, 1.2, 3.1, left, (theta, "theta", "(n + 1,)", ...), result)
    draw_text(axes, 8.9, 3.6, "1 · 1 + 3 · 2 = 7", ha="left", size=13)
    note = "One row of X times theta is one prediction.\nThe inner sizes, n + 1, must be equal."
    draw_text(axes, 8.9, 2.2, note, ha="left", color=GREY)
    return axes.figure


def draw_gradient():
    axes, errors = create_canvas(19, 6.2), np.array([[1], [0], [-2], [2]])
    left = DESIGN_MATRIX.T, "X.T", "(n + 1, m)", 1
    result = DESIGN_MATRIX.T @ errors, "m * grad", "(n + 1,)", 1
    draw_product(axes, 0.6, 3.1, left, (errors, "h - y", "(m,)", ...), result)
    draw_text(axes, 10.9, 3.6, "1 · 1 + 2 · 0 - 3 · 2 + 5 · 2 = 5", ha="left", size=13)
    note = "One feature's values times the errors.\nThe product sums over the m examples."
    draw_text(axes, 10.9, 2.2, note, ha="left", color=GREY)
    return axes.figure


def draw_sigmoid():
    [axes], z = create_panels(1, 2.5), np.linspace(-8, 8, 200)
    axes.plot(z, 1 / (1 + np.exp(-z)), color=BLUE, lw=2.5)
    axes.axvline(0, color=GREY, ls=":")
    axes.plot(0, 0.5, "o", color=BLUE)
    draw_text(axes, -4.5, 0.5, "z < 0, so h < 0.5\npredict 0")
    draw_text(axes, 4.5, 0.5, "z ≥ 0, so h ≥ 0.5\npredict 1")
    axes.set(xlabel="Score z", ylabel="h = g(z)", yticks=[0, 0.5, 1])
    return axes.figure


def draw_loss():
    panels, h = create_panels(2, 2.7), np.linspace(0.005, 0.995, 200)
    cases = ("y = 1: loss = -ln h", h, BLUE, 1), ("y = 0: loss = -ln(1 - h)", 1 - h, ORANGE, 0)
    for axes, (title, probability, colour, y) in zip(panels, cases, strict=True):
        axes.plot(h, -np.log(probability), color=colour, lw=2.5)
        draw_text(axes, abs(y - 0.7), 4, "confident\nand wrong", ha="right" if y else "left")
        draw_text(axes, abs(y - 0.12), 1.1, "confident\nand right")
        axes.set(title=title, xlabel="Prediction h", ylabel="Loss", xlim=(0, 1), ylim=(0, 5))
    return panels[0].figure


def draw_scores():
    axes = create_canvas(19, 6.2)
    X, all_theta = np.array([[1, 2], [1, 0], [1, -3], [1, 4]]), np.array([[0, -1], [1, 0], [0, 1]])
    scores = X @ all_theta.T
    maxima = np.arange(len(X)), scores.argmax(axis=1)
    left = X, "add_ones(X)", "(m, n + 1)", ...
    right = all_theta.T, "all_theta.T", "(n + 1, num_labels)", ...
    draw_product(axes, 1, 3.1, left, right, (scores, "scores", "(m, num_labels)", maxima))
    draw_arrow(axes, (12.7, 3.1), (16.5, 3.1))
    draw_text(axes, 14.6, 2.2, "column of the\nmaximum, from 1", color=GREY)
    draw_matrix(axes, 17, 3.1, maxima[1][:, None] + 1, "p", "(m,)", ..., LIGHT_GREEN)
    return axes.figure


def draw_network():
    axes = create_canvas(19, 8.6)
    layers = [
        (3, [2.7, 3.9, 5.1, 6.9], "Input: 400 pixels", LIGHT_BLUE),
        (9.5, [3.1, 4.3, 6.1], "Hidden: 25 units", LIGHT_ORANGE),
        (16, [3.1, 4.3, 6.1], "Output: 10 units", LIGHT_GREEN),
    ]
    bias_y = 1.5
    for index, (x, ys, title, colour) in enumerate(layers):
        draw_text(axes, x, 0.45, title, weight="bold")
        draw_text(axes, x, ys[-1] - 0.87, "⋮", size=14)
        for y in ys:
            axes.add_patch(Circle((x, y), 0.45, facecolor=colour, edgecolor=GREY, zorder=2))
        if index == len(layers) - 1:
            break
        axes.add_patch(Circle((x, bias_y), 0.45, facecolor=LIGHT_GREY, edgecolor=GREY, zorder=2))
        draw_text(axes, x, bias_y + 0.03, "1")
        next_x, next_ys, *_ = layers[index + 1]
        for y in bias_y, *ys:
            for next_y in next_ys:
                is_marked = index == 0 and next_y == next_ys[0]
                style = {"color": BLUE, "lw": 1.8} if is_marked else {"color": "#c4c4c4", "lw": 0.8}
                axes.plot([x, next_x], [y, next_y], zorder=1 + is_marked / 2, **style)
    draw_text(axes, 2.3, bias_y, "bias unit", ha="right", color=GREY)
    draw_text(axes, 6.6, 1.45, "one row of Theta1", color=BLUE)
    draw_text(axes, 6.25, 7.9, "Theta1 is (25, 401)", family="monospace")
    draw_text(axes, 12.75, 7.9, "Theta2 is (10, 26)", family="monospace")
    for y, label in zip(layers[-1][1], (1, 2, 10), strict=True):
        draw_text(axes, 16.7, y, f"label {label}", ha="left", color=GREY)
    return axes.figure


def draw_unrolling():
    axes = create_canvas(26, 4.9)
    Theta1, Theta2 = np.arange(6).reshape(3, 2).T, np.arange(6, 12).reshape(3, 2).T
    draw_matrix(axes, 0.5, 2, Theta1, "Theta1", "", ..., LIGHT_BLUE)
    draw_matrix(axes, 4.5, 2, Theta2, "Theta2", "", ..., LIGHT_ORANGE)
    draw_arrow(axes, (8.4, 1.7), (12.6, 1.7))
    draw_arrow(axes, (12.6, 2.3), (8.4, 2.3))
    draw_text(axes, 10.5, 1.1, "unroll", family="monospace")
    draw_text(axes, 10.5, 2.9, "roll", family="monospace")
    draw_matrix(axes, 13.5, 2, [range(6)], "", "", ..., LIGHT_BLUE)
    draw_matrix(axes, 19.5, 2, [range(6, 12)], "", "", ..., LIGHT_ORANGE)
    draw_text(axes, 19.5, 0.9, "nn_params", family="monospace", weight="bold")
    draw_text(axes, 13, 4.2, "Each number is the entry's index in nn_params.", color=GREY)
    return axes.figure


def draw_backpropagation():
    axes = create_canvas(19, 9)

    def draw_node(x, y, symbol, shape, colour):
        corner = x - 0.85, y - 0.6
        axes.add_patch(FancyBboxPatch(corner, 1.7, 1.2, "round,pad=0.15", fc=colour, ec=GREY))
        draw_text(axes, x, y - 0.25, f"${symbol}$", size=14)
        draw_text(axes, x, y + 0.42, shape, size=10)

    xs = 1.3, 5.4, 9.5, 13.6, 17.7
    symbols, widths = ("a_1", "z_2", "a_2", "z_3", "h"), (401, 25, 26, 10, 10)
    for x, symbol, width in zip(xs, symbols, widths, strict=True):
        draw_node(x, 1.7, symbol, f"(m, {width})", LIGHT_BLUE)
    operations = r"$\times\,\Theta_1^\top$", "$g$, add ones", r"$\times\,\Theta_2^\top$", "$g$"
    for x, operation in zip(xs, operations, strict=False):
        draw_arrow(axes, (x + 1.05, 1.7), (x + 3.05, 1.7), BLUE)
        draw_text(axes, x + 2.05, 1.2, operation, color=BLUE, size=10 if "add" in operation else 12)
    draw_text(axes, 0.3, 0.4, "Forward", ha="left", color=BLUE, weight="bold")

    draw_node(13.6, 4.6, r"\delta_3", "(m, 10)", LIGHT_ORANGE)
    draw_node(5.4, 4.6, r"\delta_2", "(m, 25)", LIGHT_ORANGE)
    corner = "angle,angleA=90,angleB=0"
    draw_arrow(axes, (17.7, 2.5), (14.65, 4.6), RED, connectionstyle=corner)
    draw_text(axes, 16.2, 4.15, "$h - Y$", color=RED, size=12)
    draw_arrow(axes, (12.55, 4.6), (6.45, 4.6), RED)
    draw_text(axes, 11, 4.1, r"$\times\,\tilde\Theta_2$", color=RED, size=12)
    draw_text(axes, 8, 4.1, r"$\odot\,g'(z_2)$", color=RED, size=12)
    draw_text(axes, 17.7, 5.2, "Backward", ha="right", color=RED, weight="bold")

    for layer, x, shape in (1, 5.4, "(25, 401)"), (2, 13.6, "(10, 26)"):
        draw_node(x, 7.5, rf"\partial J / \partial \Theta_{layer}", shape, LIGHT_GREEN)
        draw_arrow(axes, (x, 5.4), (x, 6.7), GREEN)
        draw_arrow(axes, (x - 4.1, 2.5), (x - 1.05, 7.5), GREEN, connectionstyle=corner, ls=":")
        formula = rf"$= \delta_{layer + 1}^\top a_{layer}\,/\,m$"
        draw_text(axes, x + 1.2, 7.5, formula, ha="left", size=13)
    return axes.figure


def draw_diagnosis():
    panels, size = create_panels(2), np.linspace(0, 1, 100)
    cases = [
        ("High bias: more data does not help", 0.56, 0.62, 8),
        ("High variance: more data helps", 0.15, 0.38, 1.9),
    ]
    for axes, (title, training, validation, rate) in zip(panels, cases, strict=True):
        decay = np.exp(-rate * size)
        curves = training * (1 - decay), validation + (1 - validation) * decay
        axes.plot(size, curves[0], color=BLUE, lw=2.5)
        axes.plot(size, curves[1], color=ORANGE, lw=2.5)
        axes.axhline(0.24, color=GREY, ls=":")
        draw_text(axes, 0.85, curves[0][85] - 0.07, "training", color=BLUE)
        draw_text(axes, 0.85, curves[1][85] + 0.1, "validation", color="#a06e00")
        draw_text(axes, 0.5, 0.29, "acceptable error", color=GREY)
        axes.set(title=title, xlabel="Training examples", ylabel="Error", xticks=[], yticks=[])
        axes.set(xlim=(0, 1), ylim=(-0.02, 1))
    return panels[0].figure


def draw_margin():
    plane, loss = create_panels(2, 3.5)
    x = np.array([-3.2, 3.2])
    plane.fill_between(x, -0.5 * x - 1, -0.5 * x + 1, color=LIGHT_BLUE)
    for f in -1, 0, 1:
        plane.plot(x, -0.5 * x + f, "--" if f else "-", color=BLUE)
        draw_text(plane, 3.3, f - 1.65, f"f = {f}", ha="left", color=BLUE)
    positive = np.array([[-1, 1.5], [2, 0], [0.5, 0.05], [0.4, 2.2], [1.6, 1.4], [2.7, 1.9]])
    negative = np.array([[-0.6, -0.7], [-2.6, -0.8], [-1.6, -1.6], [0.4, -2.3], [-2.6, -2.2]])
    plane.plot(*positive.T, "k+", markersize=9, markeredgewidth=2)
    plane.plot(*negative.T, "ko", markerfacecolor="yellow", markersize=8)
    plane.plot(*np.vstack([positive[:3], negative[:1]]).T, "o", c=RED, fillstyle="none", ms=16)
    draw_arrow(plane, (-2.8, 0.4), (-2, 2), "black", "<|-|>")
    draw_text(plane, -1.7, 2.4, r"$2\,/\,\Vert w \Vert$")
    draw_text(plane, 0.95, -0.12, "A", color=RED, weight="bold")
    plane.set(title="The margin, with support vectors circled", aspect="equal", xlim=(-3.2, 4.4))
    plane.set_axis_off()

    loss.axvspan(-1, 1, color=LIGHT_BLUE)
    loss.plot([-1.5, 1, 3], [2.5, 0, 0], color="black", lw=2.5)
    loss.plot(0.3, 0.7, "o", color=RED)
    draw_text(loss, 0.5, 0.85, "A", color=RED, weight="bold")
    draw_text(loss, 2.05, 0.35, "no loss beyond\nthe margin", color=GREY)
    loss.set(title="The hinge loss", xlabel="t · f(x)", ylabel="Loss", xticks=[-1, 0, 1, 2, 3])
    return plane.figure


def draw_iteration():
    panels = create_panels(3, 2.7)
    X = np.random.default_rng(3).normal(0, 0.55, (20, 2)) + np.repeat([[0, 0], [3, 1.5]], 10, 0)
    centroids, colours = np.array([[-0.3, 1.6], [3.4, -0.1]]), np.array([BLUE, ORANGE])
    idx = ((X[:, None] - centroids) ** 2).sum(axis=2).argmin(axis=1)
    means = np.array([X[idx == k].mean(axis=0) for k in range(2)])
    titles = "Start", "findClosestCentroids", "computeCentroids"
    for step, (axes, title) in enumerate(zip(panels, titles, strict=True)):
        axes.scatter(*X.T, s=18, c=colours[idx] if step else GREY, zorder=2)
        positions = means if step == 2 else centroids
        axes.scatter(*positions.T, s=170, c=colours, marker="X", edgecolors="black", zorder=3)
        axes.set(title=title, xticks=[], yticks=[], xlim=(-1.6, 4.6), ylim=(-1.8, 3.4))
    for point, k in zip(X, idx, strict=True):
        panels[1].plot(*np.transpose([point, centroids[k]]), color=colours[k], lw=0.6)
    for start, end in zip(centroids, means, strict=True):
        draw_arrow(panels[2], start, end, "black", shrinkB=7)
    return panels[0].figure


def draw_projection():
    axes = create_canvas(13, 4.9)
    axes.set(xlim=(-4.4, 8.6), ylim=(-1.1, 3.8))
    u, x = np.array([0.6, 0.8]), np.array([5, 0])
    recovered = (x @ u) * u
    axes.plot([-1, 6], [0, 0], [0, 0], [-0.9, 3.6], color="#c4c4c4", lw=1)
    axes.plot(*np.outer(u, [-1, 4.5]), color=BLUE, lw=1)
    axes.plot(*np.transpose([x, recovered]), "--", color=GREY)
    draw_arrow(axes, (0, 0), u, BLUE, lw=3)
    offset = np.array([-0.32, 0.24])
    draw_arrow(axes, offset, recovered + offset, GREEN, "<|-|>")
    axes.plot(*x, "o", color="black")
    axes.plot(*recovered, "o", color=RED)
    draw_text(axes, 0.65, 0.35, "u = (0.6, 0.8)", ha="left", color=BLUE)
    draw_text(axes, 5, -0.4, "x = (5, 0)")
    draw_text(axes, -0.2, 1.6, "projectData: z = x · u = 3", ha="right", color=GREEN)
    draw_text(axes, 2.3, 2.55, "recoverData: z u = (1.8, 2.4)", ha="left", color=RED)
    draw_text(axes, 3.8, 1.3, "the part that is lost", ha="left", color=GREY)
    return axes.figure


def draw_threshold():
    [axes], x = create_panels(1, 2.6), np.linspace(-4, 4, 400)
    p, epsilon = np.exp(-(x**2) / 2) / np.sqrt(2 * np.pi), 0.04
    axes.plot(x, p, color=BLUE, lw=2.5)
    axes.fill_between(x, p, where=p >= epsilon, color=LIGHT_BLUE)
    axes.axhline(epsilon, color=RED, ls="--")
    axes.plot(np.random.default_rng(0).normal(0, 0.85, 30), np.full(30, -0.03), "x", color=BLUE)
    axes.plot([-3.3, 2.9], [-0.03, -0.03], "x", color=RED, markeredgewidth=2)
    for position in -3.2, 3.2:
        draw_text(axes, position, 0.1, "p < ε: anomaly", color=RED)
    axes.set_xticks([-2, -1, 0, 1, 2], ["μ - 2σ", "μ - σ", "μ", "μ + σ", "μ + 2σ"])
    axes.set_yticks([0, epsilon], ["0", "ε"])
    axes.set_ylabel("Density p(x)")
    return axes.figure


def draw_factorisation():
    axes = create_canvas(19, 6.2)
    X, Theta = np.array([[2, 0], [2, 1], [0, 2], [1, 1]]), np.array([[2, 1], [1, 2], [1, 1]])
    Y = np.where([[1, 1, 0], [1, 0, 1], [0, 1, 1], [1, 0, 0]], (X @ Theta.T).astype(str), "?")
    left = X, "X", "(movies, features)", 1
    right = Theta.T, "Theta.T", "(features, users)", (..., 1)
    draw_product(axes, 1.2, 3.1, left, right, (Y, "Y", "(movies, users)", (1, 1)), "≈")
    draw_text(axes, 13.1, 2.3, "R is 0 at each ?.\nThe marked one is predicted:", ha="left", c=GREY)
    draw_text(axes, 13.1, 3.6, "2 · 1 + 1 · 2 = 4 stars", ha="left", size=13)
    return axes.figure


DIAGRAMS = {
    "ex1_prediction": draw_prediction,
    "ex1_gradient": draw_gradient,
    "ex2_sigmoid": draw_sigmoid,
    "ex2_loss": draw_loss,
    "ex3_scores": draw_scores,
    "ex3_network": draw_network,
    "ex4_unroll": draw_unrolling,
    "ex4_backpropagation": draw_backpropagation,
    "ex5_diagnosis": draw_diagnosis,
    "ex6_margin": draw_margin,
    "ex7_iteration": draw_iteration,
    "ex7_projection": draw_projection,
    "ex8_threshold": draw_threshold,
    "ex8_factorisation": draw_factorisation,
}


def render_diagram(draw):
    """Return the pixels of the figure that `draw` returns."""
    with matplotlib.rc_context({"font.size": 11, "axes.titlesize": 12}):
        figure = draw()
        figure.canvas.draw()
    pixels = np.array(figure.canvas.buffer_rgba())
    plt.close(figure)
    return pixels


def render_slider(exercise):
    """Return the pixels of the static figure of `exercise`, from the reference functions."""
    [code] = (code for kind, code in read_page(exercise).split_blocks() if kind == BlockKind.SLIDER)
    definitions, _, expression = code.rpartition("\n")
    imports = f"import numpy as np; from mlclass.common import *; from mlclass.{exercise} import *"
    exec(f"{imports}\n{definitions}", namespace := {})
    return np.hstack(eval(expression, namespace).render_static_frames())


def main():
    matplotlib.use("agg")
    renderers = {name: partial(render_diagram, draw) for name, draw in DIAGRAMS.items()}
    renderers |= {f"{name}_slider": partial(render_slider, name) for name in EXERCISES}
    OUTPUT_DIRECTORY.mkdir(exist_ok=True)
    for name in sys.argv[1:] or renderers:
        image = Image.fromarray(renderers[name]()).convert("RGB")
        image = image.quantize(PALETTE_SIZE, Image.Quantize.MAXCOVERAGE, dither=Image.Dither.NONE)
        image.save(OUTPUT_DIRECTORY / f"{name}.png", optimize=True)


if __name__ == "__main__":
    main()
