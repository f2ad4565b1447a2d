"""SMO on a working set of a few hundred examples at a time, so that memory does not grow as m².

Objective: maximise gᵀβ - βᵀKβ / 2, where low ≤ β ≤ high and Σβ = 0. With the other entries of β
fixed, a working set is a smaller problem of the same form. Invariant: every state is feasible, and
its g is the gradient at its β.
"""

import functools
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from mlclass.common.acceleration.kernels import MAX_STORED_ROWS, KernelMatrix
from mlclass.common.validation import Array, Integers

type Solver = Callable[[Array, Array, Array, Array, float, int], Array]

MAX_SINGLE_SET_ROWS = 1000  # up to this many examples, the working set is all of them
NEW_ROWS_PER_SET = 300  # added to the free rows in each outer iteration
# Below this gap a working set holds nearly all the support vectors, and is solved to tol. Measured
# on linear and Gaussian problems of 3,500 to 5,000 rows, that saves up to 40% of kernel entries.
MAX_SETTLED_GAP = 0.5
FINAL_NEWTON_BUDGET = 1e7  # bounds the work of refining a solution that is within tol
SMO_STEP_COST = 1e6  # in Newton's budget, where a solve for n entries costs n³
MAX_BURSTS = 200  # bounds the work on a subproblem that does not converge


class SolverState(NamedTuple):
    """A feasible beta, the gradient g at it, and its bounds."""

    beta: Array
    g: Array
    low: Array
    high: Array

    def compute_gap(self) -> float:
        """Return the largest slope from raising one entry and lowering another: ≤ 0 if optimal."""
        beta, g, low, high = self
        return g[beta < high].max(initial=-np.inf) - g[beta > low].min(initial=np.inf)

    def find_free_rows(self) -> Integers:
        return np.flatnonzero((self.low < self.beta) & (self.beta < self.high))

    def select_rows(self, rows: Integers) -> SolverState:
        return SolverState(*(array[rows] for array in self))

    def update_beta(self, K: Any, rows: Any, values: Array) -> SolverState:
        """Return the state with beta[rows] = values, and g updated by the kernel matrix `K`."""
        beta = self.beta.copy()
        beta[rows] = values
        return self._replace(beta=beta, g=self.g - K @ (beta - self.beta))


def solve_in_working_sets(body: Solver) -> Callable[..., Any]:
    """Run the SMO `body` on working sets, with Newton steps, until the gap is within tol."""

    @functools.wraps(body)
    def run_smo(
        K: KernelMatrix, g: Array, low: Array, high: Array, tol: float, max_steps: int
    ) -> Array:
        state = SolverState(np.zeros(len(g)), g, low, high)
        if K.cache.solution is not None:
            previous_g, previous = K.cache.solution
            if np.array_equal(previous_g, g) and has_wider_bounds(state, previous):
                state = build_warm_start(previous, state)
        state = find_optimum(body, K, state, tol, max_steps)
        K.cache.solution = g, state
        return state.beta

    return run_smo


def has_wider_bounds(new: SolverState, previous: SolverState) -> bool:
    """Return whether every beta that is feasible in `previous` is feasible in `new`."""
    return bool((new.low <= previous.low).all() and (new.high >= previous.high).all())


def build_warm_start(previous: SolverState, new: SolverState) -> SolverState:
    """Return `new` at the better of two starts: the `previous` optimum, or that scaled with C."""
    ratio = np.max(new.high - new.low) / np.max(previous.high - previous.low)
    bound = np.where(previous.beta > 0, new.high, new.low)
    scaled = np.where(
        abs(previous.beta) == previous.high - previous.low, bound, ratio * previous.beta
    )
    starts = (
        new._replace(beta=previous.beta, g=previous.g),
        new._replace(beta=scaled, g=new.g - ratio * (new.g - previous.g)),
    )
    return max(starts, key=lambda start: start.beta @ (new.g + start.g))  # twice the objective


def find_optimum(
    body: Solver, K: KernelMatrix, state: SolverState, tol: float, max_steps: int
) -> SolverState:
    """Return the state, from `state`, whose gap is within `tol`, or else the last one reached."""
    if len(state.g) <= MAX_SINGLE_SET_ROWS:
        if state.compute_gap() > tol:
            matrix = K.get_submatrix(np.arange(len(state.g)))
            state = refine_solution(matrix, solve_subproblem(body, matrix, state, tol))
        return state

    for _ in range(max_steps // NEW_ROWS_PER_SET):
        if not (gap := state.compute_gap()) > tol:
            break
        rows = select_working_set(state)
        set_tolerance = max(tol, gap / 10) if gap > MAX_SETTLED_GAP else tol
        substate = solve_subproblem(
            body, K.get_submatrix(rows), state.select_rows(rows), set_tolerance
        )
        state = state.update_beta(K, rows, substate.beta)
        if not substate.compute_gap() <= set_tolerance:
            break
    return state


def refine_solution(K: Array, state: SolverState) -> SolverState:
    """Return `state`, or the result of Newton's method from it if that has the smaller gap."""
    refined = take_newton_steps(K, state, FINAL_NEWTON_BUDGET)
    return min(state, refined, key=SolverState.compute_gap)


def select_working_set(state: SolverState) -> Integers:
    """Return the free rows of `state`, and the bounded rows that most violate optimality."""
    beta, g, low, high = state
    rising = np.argsort(np.where(beta <= low, -g, np.inf), kind="stable")[: NEW_ROWS_PER_SET // 2]
    falling = np.argsort(np.where(beta >= high, g, np.inf), kind="stable")[: NEW_ROWS_PER_SET // 2]
    free, half = state.find_free_rows(), (MAX_STORED_ROWS - NEW_ROWS_PER_SET) // 2
    if len(free) > 2 * half:
        free = np.delete(free[np.argsort(g[free])], slice(half, -half))
    return np.unique(np.concatenate([free, rising, falling]))


def solve_subproblem(body: Solver, K: Array, state: SolverState, tol: float) -> SolverState:
    """Return `state` improved to within `tol`, by alternating `body` and Newton's method."""
    steps = 2 * len(K)
    for _ in range(MAX_BURSTS):
        beta, g, low, high = state
        down, up = low - beta, high - beta
        step = body(K, g, down, up, tol, steps)
        state = state.update_beta(
            K, ..., np.select([step <= down, step >= up], [low, high], beta + step)
        )
        if not state.compute_gap() > tol:
            break
        state = take_newton_steps(K, state, SMO_STEP_COST * steps)
    return state


def take_newton_steps(K: Array, state: SolverState, budget: float) -> SolverState:
    """Return `state` with its free entries moved together, to the optimum or to the next bound.

    On unscaled features or with a large C, steps on pairs alone need millions of iterations. A step
    on n entries of `K` uses n³ of `budget`.
    """
    rows = state.find_free_rows()
    if len(rows) ** 3 > budget:
        return state
    substate, K_free = state.select_rows(rows), K[np.ix_(rows, rows)]
    while (
        len(free := substate.find_free_rows()) > 1
        and (budget := budget - len(free) ** 3 - SMO_STEP_COST) > 0
    ):
        beta, g, low, high = substate.select_rows(free)
        H = K_free[np.ix_(free, free)]
        system = np.pad(H, (0, 1), constant_values=1)  # the border keeps the sum of beta at 0
        ridge = 1e-14 * abs(H.trace()) or 1  # H may be singular
        np.fill_diagonal(system, [*H.diagonal() + ridge, 0])
        direction = np.linalg.solve(system, [*g, 0])[:-1]
        direction -= direction.mean()  # removes the rounding error in its sum

        slope, curvature = g @ direction, direction @ H @ direction
        if not slope > 0:
            break
        bound = np.where(direction > 0, high, low)
        distances = np.abs((bound - beta) / direction)
        length = min(distances.min(), slope / curvature if curvature > 0 else np.inf)
        substate = substate.update_beta(
            K_free, free, np.where(distances <= length, bound, beta + length * direction)
        )
        if length < distances.min():
            break
    return state.update_beta(K, rows, substate.beta)
