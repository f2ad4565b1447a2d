"""Decide whether rounding error explains the difference between two values."""

import math
import re

import numpy as np

from mlclass._core.comparison.arrays import compute_differences, compute_max_abs
from mlclass._core.comparison.tolerance import ARRAY_NOISE, MAX_NOISE
from mlclass._core.tracer import equivalence
from mlclass._core.tracer.anchors import Anchors
from mlclass._core.tracer.equivalence import compute_error
from mlclass._core.tracer.graph import TracedValue, ValuePair, find_history, walk_backward
from mlclass._core.tracer.optimisers import MAX_ERROR_GROWTH

SOLVERS = frozenset({"\\", "inv", "pinv", "solve", "lstsq", "polyfit"})  # amplify rounding error
SOLVER_RTOL = 1e-4  # the most error allowed in their results, relative to the largest entry
MAX_CONDITIONED_SIZE = 250_000  # entries; bounds the time spent on a matrix's condition number
MAX_COEFFICIENTS = 20  # a polynomial fit with more is ill-conditioned on any real points
# The operations whose result can be far smaller than its rounding error's scale
CANCELLING_TERMS = SOLVERS | {
    "-", "+", "sum", "mean", "det", "trace", "diff", "sin", "cos", "fft", "ifft", "eig", "svd",
    "polyval", "cross",
}  # fmt: skip
MIN_FACTOR = 1e-5  # a constant below this, or above its inverse, explains a small result
NUMBER = re.compile(r"\d+\.?\d*(e[-+]?\d+)?")
DECAY = re.compile(r"^[^-]*\b(exp\(\s*-|erfc\(|prod\(|\w*pdf\()")
INNERMOST_ARGUMENTS = re.compile(r"\([^()]*\)")
RESIDUAL_NOISE = 1e-9  # a smaller result of operands of order 1 is treated as rounding error


def is_rounding_error(
    anchors: Anchors, actual: TracedValue, expected: TracedValue, agreeing_inputs: list[ValuePair]
) -> bool:
    """Return whether the two differ only by their own rounding or that of `agreeing_inputs`."""
    error = compute_error(actual, expected)
    is_solved = (actual.statement.terms | expected.statement.terms) & SOLVERS
    if is_solved and error <= SOLVER_RTOL and error <= _estimate_solver_error(expected):
        return True
    if any(_is_inherited(ValuePair(actual, expected), pair) for pair in agreeing_inputs):
        return True
    # An array that a loop fills in may so far hold nothing but rounding error.
    final = find_history(expected)[-1]
    is_unfinished = expected.shape and final is not expected
    if (
        is_unfinished
        and compute_error(actual, expected, compute_max_abs(final.data)) <= ARRAY_NOISE
    ):
        return True
    return is_cancellation(anchors, actual, expected)


def is_cancellation(anchors: Anchors, actual: TracedValue, expected: TracedValue) -> bool:
    """Return whether the entries that differ are within the rounding error of their operands."""
    if compute_error(actual, expected, min_scale=1.0) == math.inf:
        return False
    operands = _find_cancelling_operands(expected)
    scale = max((compute_max_abs(operand.data) for operand in operands), default=0.0)
    input_noise = min(ARRAY_NOISE * scale, MAX_NOISE)
    left, right = equivalence.get_entries(actual, expected)
    magnitude = max(compute_max_abs(left), compute_max_abs(right))
    if magnitude < max(RESIDUAL_NOISE * min(scale, 1), input_noise):
        return True
    differences = compute_differences(left, right)
    if differences.max() <= MAX_ERROR_GROWTH * _measure_noise(anchors, operands):
        return True
    # In an array with larger entries too, the noise must be negligible beside them.
    limits = equivalence.get_tolerance(right).compute_limits(left, right)
    noise = min(input_noise, equivalence.RTOL * magnitude)
    if compute_error(actual, expected) <= SOLVER_RTOL:
        noise = input_noise
    return bool(np.all(differences <= np.maximum(limits, noise)))


def _estimate_solver_error(value: TracedValue) -> float:
    """Return a bound on the relative error of solving with the matrices that `value` read."""
    matrices = [operand for operand in value.inputs if len(operand.shape) == 2]
    if any(m.data.shape != m.shape or m.data.size > MAX_CONDITIONED_SIZE for m in matrices):
        return math.inf
    arrays = [matrix.data * 1.0 for matrix in matrices]
    if is_fit := "polyfit" in value.statement.terms:
        arrays = _build_vandermonde(value)
    if not arrays or not all(np.isfinite(array).all() for array in arrays):
        return math.inf
    # The normal equations square the condition number.
    return ARRAY_NOISE * max(map(np.linalg.cond, arrays)) ** (1 if is_fit else 2)


def _build_vandermonde(value: TracedValue) -> list[np.ndarray]:
    """Return the matrix with which the polyfit of `value` solves, if its degree is evident."""
    x = next((v.data * 1.0 for v in value.inputs if len(v.shape) == 1), np.empty(0))
    counts = [value.data.size]
    if "polyval" in value.statement.terms:  # any integer that the statement has may be the degree
        integers = (v for v in value.inputs if not v.shape and equivalence.is_integer_valued(v))
        literals = [int(term) for term in value.statement.terms if term.isdecimal()]
        counts = [degree + 1 for degree in (*(int(v.data.real) for v in integers), *literals)]
    return [np.vander(x, n) for n in counts if 1 < n <= min(x.size, MAX_COEFFICIENTS)]


def _is_inherited(values: ValuePair, inputs: ValuePair) -> bool:
    """Return whether the error of `inputs` is large enough to explain that of `values`."""
    error, input_error = compute_error(*values), compute_error(*inputs)
    if input_error <= SOLVER_RTOL:
        return error <= MAX_ERROR_GROWTH * input_error
    if any(pair.actual.shape != pair.expected.shape for pair in (values, inputs)):
        return False
    # An input that is nothing but rounding error passes on its magnitude, not its relative error.
    difference, input_difference = (
        compute_differences(*equivalence.get_entries(*pair)).max() for pair in (values, inputs)
    )
    return bool(difference <= MAX_ERROR_GROWTH * input_difference < math.inf)


def _measure_noise(anchors: Anchors, operands: list[TracedValue]) -> float:
    """Return the largest difference between one of Octave's `operands` and its equal in Python."""

    def compute_difference(operand: TracedValue) -> float:
        entries = (equivalence.get_entries(v, operand) for v in anchors.find_equal(operand))
        return min((float(compute_differences(*pair).max()) for pair in entries), default=0.0)

    return max(map(compute_difference, operands), default=0.0)


def _find_cancelling_operands(value: TracedValue) -> list[TracedValue]:
    """Return the operands of the nearest statement behind `value` that could cancel."""
    for ancestor in walk_backward([value]):
        if ancestor.source:
            continue
        operands = [operand for operand in ancestor.inputs if not operand.is_text]
        if ancestor.statement.is_loop or _is_scaled_down(ancestor, operands):
            break
        is_product = "*" in ancestor.statement.terms and any(v.shape[1:] for v in operands)
        if is_product or ancestor.statement.terms & CANCELLING_TERMS:
            arrays = [operand for operand in operands if operand.shape]
            return arrays or operands
    return []


def _is_scaled_down(value: TracedValue, operands: list[TracedValue]) -> bool:
    """Return whether a factor or a decay, and not cancellation, may be why `value` is small."""
    statement = value.statement
    literals = [float(term) for term in statement.terms if NUMBER.fullmatch(term)]
    constants = [compute_max_abs(v.data) for v in operands if not (v.shape or v.inputs)]
    factors = *literals, *constants, math.prod(literals)
    has_factor = any(0 < x < MIN_FACTOR or x > 1 / MIN_FACTOR for x in factors)
    is_product = not statement.terms.isdisjoint("*/^")
    return (has_factor and is_product) or _has_decaying_factor(statement.code)


def _has_decaying_factor(code: str) -> bool:
    """Return whether `code` applies one of DECAY before any subtraction, or as a factor."""
    outline = code
    while (shorter := INNERMOST_ARGUMENTS.sub("{}", outline)) != outline:
        outline = shorter
    is_product = not re.search(r"[\w}'] *[-+]", outline)
    return bool(DECAY.match(code) or (is_product and re.search(r"\bexp\{", outline)))
