"""Train the Gaussian SVMs of a grid search together, with a row of each array for each problem.

Every problem takes the steps of svmTrain's `smo`, and has the objective in `working_sets`. A step
on a few hundred examples is mostly the overhead of NumPy's calls, which the batch shares.
Invariant: as in svmTrain, a solution is used only if its gap is within TOLERANCE.
"""

import inspect
import itertools
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from mlclass.common.acceleration.kernels import GaussianFormula
from mlclass.common.acceleration.working_sets import (
    Solver,
    SolverState,
    refine_solution,
    solve_subproblem,
)
from mlclass.common.validation import Array, Integers, wrap_body

type Intercept = Callable[[Array, Array, Array, Array, float], float]
type Search = Callable[..., tuple[float, float]]

TOLERANCE = 1e-3  # svmTrain's default
MAX_ROWS = 500  # at 700 the body, with its warm starts, is faster
MAX_VALIDATION_ROWS = 2000  # with MAX_ROWS, bounds the stored matrices to 100 MB
MAX_STEPS_PER_ROW = 3  # nearly all problems converge by then, and the rest need Newton steps
STEPS_PER_CHECK = 16  # of convergence. Further steps only improve a solution
MIN_ROOM = 1e-14  # an entry this near to its bound is at the bound, but for rounding error
MIN_KERNEL = 1e-100  # smaller entries change no gradient, and their products may be subnormal
NEAR_BOUNDARY = 20 * TOLERANCE  # selects the solutions to refine; the rest are within TOLERANCE
ROOM_SIGNS = np.array([[-1.0], [-1.0], [1.0], [1.0]])  # of a step, in the rooms that it changes


def batch_grid_search(
    values: Sequence[float], smo: Solver, intercept: Intercept
) -> Callable[[Search], Search]:
    """Return a decorator for dataset3Params, which tries `values` for both C and sigma.

    `smo` and `intercept` are svmTrain's. On large data the body runs.
    """

    def decorate(body: Search) -> Search:
        @wrap_body(body)
        def search(X: Array, y: Array, Xval: Array, yval: Array) -> tuple[float, float]:
            if len(X) > MAX_ROWS or len(Xval) > MAX_VALIDATION_ROWS:
                return body(X, y, Xval, yval)
            errors = count_grid_errors(
                X, 2 * y - 1, Xval, yval, values, inspect.unwrap(smo), intercept
            )
            i, j = divmod(int(errors.argmin()), len(values))
            return values[i], values[j]

        return search

    return decorate


def count_grid_errors(
    X: Array,
    y: Array,
    Xval: Array,
    yval: Array,
    values: Sequence[float],
    smo: Solver,
    intercept: Intercept,
) -> Integers:
    """Return the validation errors by C and then by sigma, flat. `y` holds -1 and 1.

    svmTrain refines every solution, but here only those are refined that may have the fewest
    errors, and that have a validation example near their boundary.
    """
    formulas = [GaussianFormula(sigma) for sigma in values]
    kernels = np.array([formula(X, X) for formula in formulas])
    kernels[kernels < MIN_KERNEL] = 0
    validation_kernels = [formula(Xval, X) for formula in formulas]
    C = np.repeat(values, len(values))[:, None]
    kernel_indices = np.tile(np.arange(len(values)), len(values))
    states = solve_batch(kernels, kernel_indices, y, np.minimum(C * y, 0), np.maximum(C * y, 0))
    for k, state in enumerate(states):
        if state.compute_gap() > TOLERANCE:
            states[k] = solve_subproblem(smo, kernels[kernel_indices[k]], state, TOLERANCE)

    def compute_decisions(state: SolverState, kernel_index: Any) -> Array:
        beta, g, low, high = state
        return validation_kernels[kernel_index] @ beta + intercept(g, beta, low, high, TOLERANCE)

    decisions = np.array(list(map(compute_decisions, states, kernel_indices, strict=True)))
    margins = decisions * (2 * yval - 1)
    fewest, most = (np.sum(margins < limit, axis=1) for limit in (-NEAR_BOUNDARY, NEAR_BOUNDARY))
    for k in np.flatnonzero((fewest < most) & (fewest <= most.min())).tolist():
        state = refine_solution(kernels[kernel_indices[k]], states[k])
        decisions[k] = compute_decisions(state, kernel_indices[k])
    return np.sum((decisions >= 0) != yval, axis=1)


def solve_batch(
    kernels: Array, kernel_indices: Integers, y: Array, low: Array, high: Array
) -> list[SolverState]:
    """Return each problem's state when it converges, or after MAX_STEPS_PER_ROW steps per row.

    Problem k has the bounds low[k] and high[k], and the matrix kernels[kernel_indices[k]], whose
    diagonal is 1.
    """
    problem_count, m = low.shape
    K = kernels.reshape(-1, m)
    scales = np.maximum(2 - 2 * K, 1e-12)
    np.divide(1, np.sqrt(scales, out=scales), out=scales)
    states: list[Any] = [None] * problem_count
    active, g, rooms = np.arange(problem_count), np.tile(y, (len(low), 1)), np.array([high, -low])
    barriers = np.where(rooms > MIN_ROOM, 0, np.inf)

    for step_count in itertools.count(0, STEPS_PER_CHECK):
        gaps = (g - barriers[0]).max(axis=1) - (g + barriers[1]).min(axis=1)
        is_done = (gaps <= TOLERANCE) | (step_count >= MAX_STEPS_PER_ROW * m)
        if is_done.any():
            for row, k in zip(np.flatnonzero(is_done), active[is_done], strict=True):
                up, down = np.where(barriers[:, row], 0, rooms[:, row])
                beta = np.where(up < down, high[k] - up, low[k] + down)  # exact at either bound
                states[k] = SolverState(beta, g[row].copy(), low[k], high[k])
            if is_done.all():
                break
            active, g = active[~is_done], g[~is_done]
            rooms, barriers = (array.compress(~is_done, axis=1) for array in (rooms, barriers))
        take_steps(K, scales, m * kernel_indices[active], g, rooms, barriers)
    return states


def take_steps(
    K: Array, scales: Array, first_rows: Integers, g: Array, rooms: Array, barriers: Array
) -> None:
    """Take STEPS_PER_CHECK steps in each problem, and update `g`, `rooms` and `barriers` in place.

    A problem's kernel matrix starts at its entry of `first_rows` in `K`, and `scales` holds
    1 / √curvature for each pair. `rooms` is how far each entry can rise, and how far it can fall.
    `barriers` is Inf where there is no room, and otherwise 0.
    """
    starts = np.arange(0, g.size, g.shape[1])
    room_starts = starts + np.array([[0], [g.size], [g.size], [0]])
    cannot_rise, cannot_fall = barriers
    work = np.empty_like(g)
    for _ in range(STEPS_PER_CHECK):
        i = np.subtract(g, cannot_rise, out=work).argmax(axis=1)
        top = work.take(starts + i)
        np.subtract(top[:, None], np.add(g, cannot_fall, out=work), out=work)
        rows_i = first_rows + i
        pair_scales = scales.take(rows_i, axis=0)
        work *= pair_scales
        j = work.argmax(axis=1)

        entries = room_starts + (i, j, i, j)  # noqa: RUF005
        room = rooms.take(entries)
        step = np.maximum(work.take(entries[3]) * pair_scales.take(entries[3]), 0)
        step = np.minimum(step, np.minimum(room[0], room[1]))
        room += ROOM_SIGNS * step
        rooms.put(entries, room)
        barriers.put(entries, np.where(room > MIN_ROOM, 0.0, np.inf))

        change = K.take(rows_i, axis=0)
        change -= K.take(first_rows + j, axis=0)
        change *= step[:, None]
        g -= change
