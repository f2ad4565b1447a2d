"""Octave's `fminunc`, on SciPy's optimisers.

SciPy's method runs in phases, each in coordinates that whiten the Hessian at the end of the last.
The run has converged when Newton's step would reduce the cost by less than TolFun. Invariant: the
point that is kept has the lowest finite cost of those that the method has tried.
"""

import contextlib
import math
from collections.abc import Callable
from typing import Any, Literal

import numpy as np
lazy from scipy.optimize import minimize

from mlclass.common.imports import defer_numpy_tools
from mlclass.common.optimise.curvature import compute_whitening_basis, is_gradient_inconsistent
from mlclass.common.optimise.objective import Objective, extract_cost, read_options
from mlclass.common.threads import limit_blas_threads
from mlclass.common.validation import (
    Array,
    NonFiniteError,
    Progress,
    build_choice_converter,
    to_count,
    to_non_negative,
    warn_at_caller,
)

type Method = Literal["lbfgs", "bfgs", "cg"]

# SciPy's own tolerances depend on the units of theta, so they are disabled.
METHODS: dict[Method, tuple[str, dict[str, float]]] = {
    "cg": ("CG", {"gtol": 0}),
    "bfgs": ("BFGS", {"gtol": 0}),
    "lbfgs": ("L-BFGS-B", {"gtol": 0, "ftol": 0, "maxls": 50, "maxfun": 1e9}),
}
DEFAULTS = {"MaxIter": 400, "MaxFunEvals": math.inf, "GradObj": "on", "TolFun": 1e-14, "TolX": 0}
IGNORED_OPTIONS = ("Algorithm", "AutoScaling", "Display", "FinDiffType", "TypicalX")
MAX_HESSIAN_PARAMETERS = 2000  # the Hessian costs n gradients, and n² entries


class ConvergenceWarning(RuntimeWarning):
    """An optimiser stopped before it converged."""


@np.errstate(all="ignore")
def fminunc(
    f: Callable[..., Any],
    theta: Any,
    options: Any = None,
    *,
    method: Method = "lbfgs",
    progress: Progress = None,
) -> tuple[Array, float]:
    """Minimise f(theta) -> (J, grad), and return the best theta, in its shape, and its cost.

    `options` holds Octave's MaxIter (400), MaxFunEvals, TolFun, TolX and GradObj, or is just
    MaxIter. The gradient is estimated if f returns J alone, or GradObj is "off". `method` is
    "lbfgs", "bfgs" or "cg" (conjugate gradient). A run that does not converge warns.

    Octave trap: its fminunc stops earlier than this one, so the two agree on the cost to about
    1e-5 but on theta only to about 1e-2.
    """
    minimiser = Minimiser(Objective(f, "theta", theta), options, method, progress)
    if minimiser.max_iter and not minimiser.converge():
        minimiser.report_failure()
    return minimiser.x.reshape(minimiser.objective.shape), float(minimiser.J)


@np.errstate(all="ignore")
def run_scipy_method(
    f: Callable[..., Any],
    X: Array,
    max_iter: int,
    *,
    method: Method = "lbfgs",
    progress: Progress = None,
) -> tuple[Array, Array, int]:
    """Run `max_iter` iterations of SciPy's `method` on `f` from `X`, without whitening.

    Returns the same outputs as fmincg.
    """
    minimiser = Minimiser(Objective(f, "X", X), max_iter, method, progress)
    if max_iter:
        minimiser.descend(max_iter)
    return minimiser.x, np.array(minimiser.costs), len(minimiser.costs)


class EvaluationLimitError(Exception):
    """MaxFunEvals has been reached."""


class Minimiser:
    """One run of fminunc, with the best point so far: x, its cost J and its gradient."""

    def __init__(self, objective: Objective, options: Any, method: Any, progress: Progress) -> None:
        defer_numpy_tools()
        settings = read_options(options, DEFAULTS, ignored=IGNORED_OPTIONS)
        self.max_iter, self.remaining_evaluations = (
            math.inf if settings[key] == math.inf else to_count(key, settings[key])
            for key in ("MaxIter", "MaxFunEvals")
        )
        self.tol_fun, self.tol_x = (
            to_non_negative(key, settings[key]) for key in ("TolFun", "TolX")
        )
        self.objective, self.progress, self.x = objective, progress, objective.start
        build_choice_converter(*METHODS)("method", method)  # raises if it is unknown
        self.method, self.method_options = METHODS[method]
        self.costs: list[float] = []
        self.basis: Any = None  # until the curvature has been measured

        initial_result = objective.evaluate_raw(self.x)
        self.J = self.J_start = extract_cost(initial_result)
        if not np.isfinite(self.J):
            raise NonFiniteError(
                f"the cost is {self.J} at the starting theta: it cannot be minimised"
            )
        use_gradient = (
            build_choice_converter("on", "off")("GradObj", str(settings["GradObj"]).lower()) == "on"
        )
        self.has_gradient = use_gradient and isinstance(initial_result, tuple | list)
        self.grad = (
            objective.split_result(initial_result)[1]
            if self.has_gradient
            else self.estimate_gradient(self.x)
        )
        self.evaluations_per_gradient = 1 if self.has_gradient else 1 + 2 * len(self.x)
        self.remaining_evaluations -= self.evaluations_per_gradient
        self.max_gradient = np.abs(self.grad)

    @property
    def cost_scale(self) -> float:
        """The reference for relative changes in the cost, which is positive even if J is 0."""
        return max(abs(self.J), 1e-6 * (self.J_start - self.J)) or 1.0

    def converge(self) -> bool:
        """Run phases of descent, and return whether they converged."""
        n = len(self.x)
        with contextlib.suppress(EvaluationLimitError):
            if (
                n > MAX_HESSIAN_PARAMETERS
            ):  # every entry of the gradient should vanish, in its own units
                self.descend(self.max_iter)
                is_stationary = all(np.abs(self.grad) <= 1e-6 * self.max_gradient)
                return is_stationary and bool(self.J < self.J_start)
            while (remaining := self.max_iter - len(self.costs)) > 0:
                J_before, was_whitened = self.J, self.basis is not None
                self.descend(min(remaining, max(30, n // 4)))
                gain = (J_before - self.J) / self.cost_scale
                if gain > 1e-4 and len(self.costs) >= self.max_iter:
                    break
                if not was_whitened or gain > 1e-4:  # otherwise the curvature is unchanged
                    self.update_basis()
                stalled = was_whitened and gain <= 1e-14
                if self.is_converged(
                    1e-9 * max(self.cost_scale, self.J_start - self.J) if stalled else 0
                ):
                    return bool(self.J < self.J_start) or not self.has_wrong_gradient()
                if stalled:
                    break
        return False

    def update_basis(self) -> None:
        basis = np.eye(len(self.x)) if self.basis is None else self.basis
        with limit_blas_threads():
            self.basis = compute_whitening_basis(
                self.cost, self.x, self.grad, basis, self.cost_scale
            )

    def is_converged(self, rounding: float) -> bool:
        """Return whether Newton's step is within TolFun or TolX, or gains only `rounding`."""
        step: Any = self.basis @ (self.grad @ self.basis) / self.cost_scale
        min_gain = max(self.tol_fun * self.cost_scale, rounding)
        return step @ self.grad / 2 <= min_gain or self.is_within_tol_x(step)

    def descend(self, max_iterations: float) -> None:
        """Run up to `max_iterations` of SciPy's method, in the coordinates u of x + basis @ u."""
        origin, J_origin, basis = self.x, self.J, self.basis
        cost_scale = 1.0 if basis is None else self.cost_scale
        last = self.J, self.x

        def evaluate_local(u: Array) -> tuple[float, Array]:
            x = origin + (u if basis is None else basis @ u)
            J, grad = self.cost(x) if u.any() else (self.J, self.grad)
            if not (np.isfinite(J) and np.isfinite(grad).all()):
                # A naive logistic cost is NaN once the sigmoid saturates. Reporting a higher
                # cost makes SciPy shorten the step.
                return (J_origin + max(1, abs(J_origin))) / cost_scale, np.zeros_like(u)
            if J <= self.J:
                self.x, self.J, self.grad = x, J, grad
            return J / cost_scale, (grad if basis is None else grad @ basis) / cost_scale

        def record_iteration(_: Array) -> None:
            nonlocal last
            self.costs.append(float(self.J))
            self.max_gradient = np.maximum(self.max_gradient, np.abs(self.grad))
            if self.progress:
                self.progress(len(self.costs), float(self.J))
            (J, x), last = last, (self.J, self.x)
            if self.tol_fun * self.cost_scale >= J - self.J or self.is_within_tol_x(self.x - x):
                raise StopIteration

        options = {"maxiter": int(min(max_iterations, 1e9)), **self.method_options}
        with limit_blas_threads():  # NumPy's and SciPy's pools of BLAS threads would compete
            start = np.zeros_like(origin)
            minimize(
                evaluate_local,
                start,
                jac=True,
                method=self.method,
                options=options,
                callback=record_iteration,
            )

    def cost(self, x: Array) -> tuple[Any, Array]:
        self.remaining_evaluations -= self.evaluations_per_gradient
        if self.remaining_evaluations < 0:
            raise EvaluationLimitError
        if self.has_gradient or not np.isfinite(x).all():
            return self.objective(x)
        return self.objective.compute_cost(x), self.estimate_gradient(x)

    def estimate_gradient(self, x: Array) -> Array:
        """Return the gradient at `x` by central differences, along the basis if there is one."""
        value = self.objective.compute_cost
        steps = 6e-6 * (np.diag(np.maximum(1, np.abs(x))) if self.basis is None else self.basis)
        differences = [(value(x + step) - value(x - step)) / 2 for step in steps.T]
        return (
            differences / steps.diagonal()
            if self.basis is None
            else np.linalg.solve(steps.T, differences)
        )

    def is_within_tol_x(self, step: Array) -> bool:
        return bool((np.abs(step) <= self.tol_x * np.abs(self.x)).all() and self.tol_x)

    def has_wrong_gradient(self) -> bool:
        """Return whether the user's gradient disagrees with finite differences of the cost."""
        directions = self.grad, np.random.default_rng(0).normal(size=len(self.x))
        return self.has_gradient and any(
            is_gradient_inconsistent(
                self.objective.compute_cost,
                self.x,
                self.grad,
                direction / np.linalg.norm(direction),
            )
            for direction in directions
            if direction.any() and np.isfinite(direction).all()
        )

    def report_failure(self) -> None:
        """Warn with the cause of non-convergence, or raise ValueError if no step was taken."""
        is_exhausted = self.remaining_evaluations < 0 or len(self.costs) >= self.max_iter
        if is_exhausted:
            limit = "MaxFunEvals" if self.remaining_evaluations < 0 else "MaxIter"
            cause = f"{limit} was reached: increase it"
        elif self.has_wrong_gradient():
            cause = "the gradient is not the slope of the cost: find the error with check_gradient"
        else:
            cause = "no further step lowers the cost, which may have no minimum or not be smooth"
        if not is_exhausted and self.J_start <= self.J:
            raise ValueError(f"fminunc could not leave the starting theta, because {cause}")
        warn_at_caller(
            f"fminunc may not have converged, at J = {self.J:g}: {cause}", ConvergenceWarning
        )
