from typing import Any

from mlclass.common.figures import current_axes
from mlclass.common.validation import to_vector


def drawLine(p1: Any, p2: Any, *style: Any, **options: Any) -> None:
    """Add the segment from point p1 to point p2 to the current figure.

    Further arguments go to Matplotlib's plot: drawLine(p1, p2, "k--", linewidth=2).

    Octave trap: plot(p1, p2) would take p1 for the x values and p2 for the y values.
    """
    p1, p2 = to_vector("p1", p1), to_vector("p2", p2)
    if min(len(p1), len(p2)) < 2:
        raise ValueError("p1 and p2 must each have an x and a y")
    current_axes().plot([p1[0], p2[0]], [p1[1], p2[1]], *style, **options)
