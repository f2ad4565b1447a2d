"""fmincg's line search: polynomial steps, until the strong Wolfe conditions hold.

Every number is a NumPy scalar, so that dividing by zero gives Inf or NaN, on which the rules
rely, and raises nothing.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from mlclass.common.threads import dot

type Scalar = Any  # np.float64


def line_search(
    objective: Callable[[Any], tuple[Scalar, Any]],
    x: Any,
    F: Scalar,
    p: Any,
    slope: Scalar,
    t: Scalar,
    allowed: int,
) -> tuple[bool, Any, Scalar, Any, Scalar, int]:
    """Move the trial x + t p, at most `allowed` times, until it is acceptable.

    The trial has value v, gradient h and slope s. The anchor is an earlier point on the line,
    with value v_a and slope s_a, at signed distance w from the trial.
    """
    v_a = F
    s_a = slope
    w = -t
    ceiling = np.inf
    trial = x + t * p

    for moves in range(allowed + 1):
        v, h = objective(trial)
        s = dot(h, p)
        too_far = v > F + 0.01 * t * slope or s > -0.5 * slope
        found = not too_far and s > 0.5 * slope
        if found or moves == allowed:
            break

        if too_far:
            ceiling = t
            u = retreat(v, s, v_a, s_a, w, F)
            w = w - u
        else:
            u = advance(v, s, v_a, s_a, w, t, ceiling)
            v_a = v
            s_a = s
            w = -u
        t = t + u
        trial = trial + u * p
    return found, trial, v, h, t, moves


def retreat(v: Scalar, s: Scalar, v_a: Scalar, s_a: Scalar, w: Scalar, F: Scalar) -> Scalar:
    """The move from a trial that went too far: 10% to 90% of the way back to the anchor."""
    if v > F:
        u = w - (s_a * w**2 / 2) / (s_a * w + v - v_a)  # the lowest point of a parabola
    else:
        P, Q, root = fit_cubic(v, s, v_a, s_a, w)
        u = (root - Q) / P
    if not np.isfinite(u):
        u = w / 2
    return max(min(u, 0.1 * w), 0.9 * w)


def advance(
    v: Scalar, s: Scalar, v_a: Scalar, s_a: Scalar, w: Scalar, t: Scalar, ceiling: Scalar
) -> Scalar:
    """The move from a trial that fell short: to the cubic's minimum, within safe limits."""
    _, Q, root = fit_cubic(v, s, v_a, s_a, w)
    u = -s * w**2 / (Q + root)
    unusable = not np.isfinite(u) or u < 0
    capped = ceiling < np.inf

    if capped and (unusable or t + u > ceiling):
        u = (ceiling - t) / 2
    elif not capped and (unusable or t + u > 3 * t):
        u = 2 * t
    elif u < -0.1 * w:
        u = -0.1 * w
    elif capped and u < 0.9 * (ceiling - t):
        u = 0.9 * (ceiling - t)
    return u


def fit_cubic(v: Scalar, s: Scalar, v_a: Scalar, s_a: Scalar, w: Scalar) -> tuple[Scalar, ...]:
    """The cubic v + s u + (Q u² + P u³ / 3) / w² that matches trial and anchor.

    root is the square root of its slope's discriminant, or NaN if it has no turning point.
    """
    P = 6 * (v - v_a) / w + 3 * (s + s_a)
    Q = 3 * (v_a - v) - w * (s_a + 2 * s)
    root = np.sqrt(Q**2 - P * s * w**2)
    return P, Q, root
