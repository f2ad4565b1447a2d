lazy from matplotlib import pyplot as plt

from mlclass.common.validation import Array


def plot_side_by_side(left: Array, right: Array, left_title: str) -> None:
    """Open a figure of two pictures, in colour or grey. The right one is left current, to title."""
    _, pair = plt.subplots(1, 2, figsize=(9, 4.9), layout="constrained")
    for axes, picture in zip(pair, (left, right), strict=True):
        axes.imshow(picture, cmap="gray", interpolation="nearest")
        axes.set_axis_off()
    pair[0].set_title(left_title)
