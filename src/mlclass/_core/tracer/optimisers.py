"""Compare values that depend on an optimiser, which two languages never run identically."""

import math
import re
from collections.abc import Iterable

import numpy as np

from mlclass._core.tracer.equivalence import (
    MAX_COMPARABLE_ERROR,
    are_equal,
    compute_error,
    get_entries,
    is_integer_valued,
)
from mlclass._core.tracer.graph import Call, OptimiserRun, TracedValue, ValuePair, walk_backward

# The names of Octave's routines that stop at a convergence tolerance
QUADRATURE_PATTERN = r"quad(cc|gk|l|v)?|integral\d?"
ODE_PATTERN = r"ode\d\w+|lsode"
OPTIMISER_PATTERN = (
    rf"fmin\w*|fsolve|fzero|sqp|lsqnonneg|pcg|gmres|{QUADRATURE_PATTERN}|{ODE_PATTERN}"
)
# The error beyond which a routine's result is wrong, whatever tolerance it stopped at. Quadrature
# and root finding stop at 1e-6 or less by default, in both languages.
MAX_STOPPING_ERRORS = frozendict({
    rf"{QUADRATURE_PATTERN}|fzero": 1e-5,
    ODE_PATTERN: MAX_COMPARABLE_ERROR,
})  # fmt: skip

OPTIMISER_RTOL = 1e-3  # the error always allowed after an optimiser
COST_RTOL = 1e-6  # the error allowed between two cost functions at one point
MAX_ERROR_GROWTH = 20  # the factor by which one statement may amplify the error of its inputs
MAX_LABEL_ERROR = 0.5  # the share of labels that may differ, however far apart the optimisers stop


def compute_optimiser_error(actual: TracedValue, expected: TracedValue) -> float:
    """Return the share of labels that differ, or else the error on a scale of at least 1."""
    is_same_array_shape = actual.shape and actual.shape == expected.shape
    if is_same_array_shape and is_integer_valued(actual) and is_integer_valued(expected):
        left, right = get_entries(actual, expected)
        return float(min(np.mean(left != right), np.mean(left + 1.0 != right)))  # or zero-based
    return compute_error(actual, expected, min_scale=1.0)


def has_failed(actual: TracedValue, expected: TracedValue) -> bool:
    """Return whether two solvers' results differ by more than any stopping error."""
    if np.isnan(actual.data).any() and not np.isnan(expected.data).any():
        return True
    return any(
        limit < compute_optimiser_error(actual, expected) < math.inf
        for pattern, limit in MAX_STOPPING_ERRORS.items()
        if any(re.fullmatch(pattern, term) for term in expected.statement.terms)
    )


def compute_error_limit(value: TracedValue, input_error: float) -> float:
    """Return the optimiser error allowed in `value`, given the largest among its inputs."""
    limit = math.inf
    if input_error <= MAX_COMPARABLE_ERROR:
        limit = max(OPTIMISER_RTOL, MAX_ERROR_GROWTH * input_error)
    if value.shape and is_integer_valued(value):  # an example on the boundary may get either label
        return min(MAX_LABEL_ERROR, limit + (1 / value.data.size if input_error > 0 else 0))
    return limit


def find_cost_mismatch(
    runs: Iterable[tuple[OptimiserRun, OptimiserRun]], actual: TracedValue, expected: TracedValue
) -> ValuePair | None:
    """Return a cost or gradient that differs at one point, in the `runs` behind the two values."""
    own = (run for run in runs if all(map(_is_result_of, run, (actual, expected), strict=True)))
    return find_differing_cost(own)


def find_differing_cost(runs: Iterable[tuple[OptimiserRun, OptimiserRun]]) -> ValuePair | None:
    """Return the first cost or gradient that differs at one point, in any pair of `runs`."""
    pairs = (pair for run in runs for pair in _pair_costs(*run))
    return next((p for p in pairs if COST_RTOL < compute_error(*p, min_scale=1.0) < math.inf), None)


def find_optimiser_result(value: TracedValue) -> TracedValue | None:
    """Return the nearest value behind `value` whose own statement calls an optimiser."""
    results = (v for v in walk_backward([value]) if v.statement in v.call.optimiser_sites)
    return next((result for result in results if result.is_optimised), None)


def find_point(value: TracedValue) -> TracedValue | None:
    """Return the optimiser's point, if `value` was computed in a callback for that point."""
    call: Call | None = value.call
    while call and not call.is_optimiser_callback:
        call = call.caller
    return next((v for v in call.arguments.values() if v.is_optimised), None) if call else None


def _pair_costs(python_run: OptimiserRun, octave_run: OptimiserRun) -> list[ValuePair]:
    return [
        ValuePair(actual, expected)
        for point in python_run.points
        for python_call in python_run.callbacks
        if _has_argument(python_call, point)
        for octave_call in [c for c in octave_run.callbacks if _has_argument(c, point)][-1:]
        for actual in python_call.results
        for expected in octave_call.results
        if actual.shape == expected.shape and actual.shape in ((), point.shape)
    ]


def _is_result_of(run: OptimiserRun, value: TracedValue) -> bool:
    nearest = next(
        (v for v in walk_backward([value]) if v.is_optimised and v.call is run.call), None
    )
    return bool(
        nearest and (nearest.statement, nearest.iteration) == (run.statement, run.iteration)
    )


def _has_argument(call: Call, point: TracedValue) -> bool:
    return any(are_equal(point, argument) for argument in call.arguments.values())
