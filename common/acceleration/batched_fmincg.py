"""Several runs of `fmincg` on one X, which take its steps but share their products with X.

A line search moves θ along one direction p, so its scores z = [1 X] θ move along d = [1 X] p, and a
trial needs only z and d. The runs of a one-vs-all classifier also stack their products into one.
Invariant: z and d are stored times the signs of `logistic_terms`.
"""

from collections.abc import Callable
from functools import partial
from operator import add
from typing import Any

import numpy as np

from mlclass.common.acceleration.logistic_terms import sum_softplus
from mlclass.common.blocks import reduce_blocks
from mlclass.common.layers import ImplicitOnes
from mlclass.common.optimise.fmincg import (
    MAX_LINE_SEARCH_STEPS,
    conjugate_direction,
    steepest_descent,
)
from mlclass.common.optimise.line_search import Scalar, line_search
from mlclass.common.threads import limit_blas_threads
from mlclass.common.validation import Array, Progress, require_finite, wrap_body

MIN_ENTRIES = 20_000  # of X; on fewer, the body runs


def batch_classifiers(body: Callable[..., Array]) -> Callable[..., Array]:
    """Accelerate a `body` that minimises the regularised logistic cost of each label by fmincg.

    On a large X, or with the added keyword `progress`, `run_batched_fmincg` replaces the body.
    """

    @wrap_body(body)
    def train(
        X: Array,
        y: Array,
        num_labels: int,
        lambda_: float,
        *,
        progress: Progress = None,
        **options: Any,
    ) -> Any:
        if X.size < MIN_ENTRIES and not progress:
            return body(X, y, num_labels, lambda_, **options)
        max_iter = (body.__kwdefaults__ | options)["max_iter"]  # type: ignore[operator]
        batch_size = max(1, X.shape[1] // 8)  # a run holds four columns: half of X in all
        labels = np.arange(1, num_labels + 1)[:, None]
        with limit_blas_threads():
            groups = (y == labels[i : i + batch_size] for i in range(0, num_labels, batch_size))
            fits = [
                run_batched_fmincg(LogisticLines(X, Y, lambda_), max_iter, progress) for Y in groups
            ]
        return np.vstack(fits)

    return train


class LogisticLines:
    """The regularised logistic cost of each row of `Y`, on the line from its θ along its p."""

    def __init__(self, X: Array, Y: Any, lambda_: float) -> None:
        (m, n), K = X.shape, len(Y)
        self.X, self.signs = X, 1 - 2 * Y.astype(np.int8)
        self.reduce_rows = partial(reduce_blocks, combine=add, m=m, width=n // 4 + 4 * K)
        self.penalty_weights = np.append(0, np.full(n, lambda_ / m))  # times θ, its gradient
        self.theta, self.p = np.zeros((2, K, n + 1))
        self.z, self.d = np.zeros((2, K, m))
        # Each run's last trial: its step, its total cost, and each example's slope
        self.steps, self.totals, self.slopes = np.zeros(K), np.zeros(K), np.zeros((K, m))
        self.start_lines(self.p, self.steps)

    def start_lines(self, p: Array, steps: Array) -> None:
        """Set the directions to `p`, and evaluate every run's first trial, at its `steps`."""

        def evaluate_block(rows: slice) -> Array:
            self.d[:, rows] = self.signs[:, rows] * (ImplicitOnes(self.X[rows]) @ p.T).T
            return self.sum_costs(slice(None), rows)

        self.p, self.steps = p, steps.copy()
        self.totals = self.reduce_rows(evaluate_block)

    def sum_costs(self, runs: int | slice, rows: slice) -> Any:
        """Return the cost of `rows` at the step of each of `runs`, and store the rows' slopes."""
        u = self.z[runs, rows] + self.steps[runs, None] * self.d[runs, rows]
        totals, self.slopes[runs, rows] = sum_softplus(u)
        return totals

    def evaluate_trial(self, k: int, step: Array) -> tuple[Scalar, Array]:
        """Return run k's cost at θ + step p, and its slope along p. `step` has one entry."""
        if step[0] != self.steps[k]:
            self.steps[k] = step[0]
            self.totals[k] = self.reduce_rows(partial(self.sum_costs, k), width=1)
        trial = self.theta[k] + step * self.p[k]
        penalty_gradient = self.penalty_weights * trial
        J = self.totals[k] / len(self.X) + penalty_gradient @ trial / 2
        slope = self.slopes[k] @ self.d[k] / len(self.X) + penalty_gradient @ self.p[k]
        return J, slope[None]

    def compute_gradients(self) -> Array:
        """Return each run's gradient at its last trial."""
        total = self.reduce_rows(
            lambda rows: (self.signs[:, rows] * self.slopes[:, rows]) @ ImplicitOnes(self.X[rows])
        )
        trials = self.theta + self.steps[:, None] * self.p
        return total / len(self.X) + self.penalty_weights * trials

    def accept_trial(self, k: int) -> None:
        """Move run k's θ to its last trial."""
        self.theta[k] += self.steps[k] * self.p[k]
        self.z[k] += self.steps[k] * self.d[k]


def run_batched_fmincg(lines: LogisticLines, max_iter: int, progress: Progress) -> Array:
    """Return each run's θ after `max_iter` line searches of fmincg on `lines`, from θ = 0."""
    K, origin, unit_step = len(lines.theta), np.zeros(1), np.ones(1)
    g = require_finite(lines.compute_gradients())
    p = np.zeros_like(g)
    t, F, slope = np.zeros((3, K))  # each run's step, cost and slope
    failures = np.zeros(K)  # consecutive
    for k in range(K):
        F[k], _ = lines.evaluate_trial(k, origin)
        p[k], slope[k], t[k] = steepest_descent(g[k], 1)

    for iteration in range(1, max_iter + 1):
        if not (active := np.flatnonzero(failures < 2).tolist()):
            break
        lines.start_lines(p, t)
        for k in active:
            line = partial(lines.evaluate_trial, k)
            is_accepted, _, value, _, t[k], _ = line_search(
                line, origin, F[k], unit_step, slope[k], t[k], MAX_LINE_SEARCH_STEPS
            )
            F[k], failures[k] = (value, 0) if is_accepted else (F[k], failures[k] + 1)
        h = lines.compute_gradients()
        for k in active:
            if failures[k]:
                p[k], slope[k], t[k] = steepest_descent(h[k], 1)
            else:
                lines.accept_trial(k)
                p[k], slope[k], t[k] = conjugate_direction(g[k], h[k], p[k], slope[k], t[k])
        g = h
        if progress:
            progress(iteration, float(F.mean()))
    return lines.theta
