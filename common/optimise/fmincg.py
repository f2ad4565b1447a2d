"""The course's optimiser: Polak-Ribière conjugate gradients with a Wolfe line search."""

from collections.abc import Callable
from typing import Any

import numpy as np

from mlclass.common.optimise.line_search import Scalar, line_search
from mlclass.common.optimise.objective import Objective, read_options
from mlclass.common.threads import dot
from mlclass.common.validation import Array, Progress, to_vector

MAX_LINE_SEARCH_STEPS = 20  # in one line search
TINY = np.finfo(np.float64).tiny


@np.errstate(all="ignore")
def fmincg(
    f: Callable[..., Any], X: Any, options: Any = None, *args: Any, progress: Progress = None
) -> tuple[Array, Array, int]:
    """Minimise f(X, *args) -> (J, grad), starting from X.

    `options` is {"MaxIter": N} or just N, 100 by default. A positive N counts line searches and
    a negative one evaluations; a pair (N, r) scales the first step by r. There is no tolerance:
    a converged run stops when two searches in a row fail.

    Returns the last accepted point, shaped like X; the cost after each successful search; and
    the count used.

    Octave trap: `theta = fmincg(...)` keeps only the first output there. Here, unpack all three.
    """
    budget, count_evaluations, first_step = parse_budget(options)
    objective = Objective(f, "X", X, args)
    x = objective.start

    F, g = objective(x)
    p, slope, t = steepest_descent(g, first_step)
    costs = []
    count = int(count_evaluations)
    failed_before = False

    while count < budget:
        count += 1
        allowed = (
            min(MAX_LINE_SEARCH_STEPS, budget - count)
            if count_evaluations
            else MAX_LINE_SEARCH_STEPS
        )
        found, trial, value, h, t, moves = line_search(objective, x, F, p, slope, t, allowed)
        count += count_evaluations * moves
        if progress:
            progress(count, float(value if found else F))

        if found:
            x = trial
            F = value
            costs.append(F)
            p, slope, t = conjugate_direction(g, h, p, slope, t)
        elif failed_before:
            break  # two failures in a row are how a converged run ends
        else:
            p, slope, t = steepest_descent(h, 1)  # h is the abandoned trial's gradient
        g = h
        failed_before = not found
    return x.reshape(objective.shape), np.array(costs), count


def parse_budget(options: Any) -> tuple[int, bool, float]:
    """Return from `options` the budget, whether it counts evaluations, and the first step scale."""
    settings = read_options(options, {"MaxIter": 100}, ignored=("GradObj", "Display"))
    N = to_vector("MaxIter", settings["MaxIter"])
    if len(N) > 2 or not np.isfinite(N).all() or N[0] % 1:
        raise ValueError(f"MaxIter is {N}, but must be an integer N or a pair (N, r)")
    return int(abs(N[0])), bool(N[0] < 0), N[1] if len(N) > 1 else 1.0


def steepest_descent(g: Array, scale: float) -> tuple[Array, Scalar, Scalar]:
    """Return the direction -g, the slope along it, and an initial step proportional to `scale`."""
    p = -g
    slope = -dot(p, p)
    t = scale / (1 - slope)
    return p, slope, t


def conjugate_direction(
    g: Array, h: Array, p: Array, slope: Scalar, t: Scalar
) -> tuple[Array, Scalar, Scalar]:
    """Return the next direction, slope and initial step, after the gradient changes from g to h."""
    p = (dot(h, h) - dot(g, h)) / dot(g, g) * p - h
    new_slope = dot(h, p)
    if new_slope > 0:
        p, new_slope, _ = steepest_descent(h, 1)
    t = t * np.fmin(100, slope / (new_slope - TINY))  # fmin ignores a NaN ratio
    return p, new_slope, t
