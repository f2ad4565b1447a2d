lazy from matplotlib.axes import Axes

from mlclass.common.figures import RED, new_axes
from mlclass.common.validation import Vector, validate_arguments


@validate_arguments(x="m", y="m")
def plotData(x: Vector, y: Vector) -> Axes:
    """Open a figure of profit y against population x, both (m,), as red crosses.

    Octave trap: there is no `hold on`. Later plots add to the figure until you open another.
    """
    axes = new_axes(xlabel="City population (10,000s)", ylabel="Profit ($10,000s)")
    axes.plot(x, y, "x", color=RED, markersize=10, label="Training data")
    return axes
