"""Re-evaluate a numeric mismatch, given each entry's drift (see `drift.py`).

A mismatch is cancellation, which passes; ill-conditioning, which passes only with consent; or real.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from mlclass._core.comparison.arrays import compute_magnitudes, compute_max_abs, is_real_valued
from mlclass._core.comparison.results import NumericMismatch
from mlclass._core.comparison.structure import ArrayPair, find_arrays, pair_parts
from mlclass._core.comparison.tolerance import get_default_rtol
from mlclass.parity.drift import perturb_value

CANCELLATION_DRIFT_FACTOR = 100  # a long sum accumulates more error than one perturbation shows
CONDITIONING_DRIFT_FACTOR = 10  # a few trials underestimate the largest possible drift


@dataclass(frozen=True)
class IllConditioning:
    """The largest `difference` of a mismatch, and the `drift` in that entry, which explains it."""

    difference: float
    drift: float


def apply_drift(
    mismatch: NumericMismatch,
    drifts: np.ndarray,
    arguments: Sequence[Any],
    rtol: float | None,
    allow_ill_conditioned: bool,
) -> tuple[NumericMismatch | None, IllConditioning | None]:
    """Return what remains of `mismatch`, and its ill-conditioning if `drifts` explain all of it."""
    pair = mismatch.pair
    differences = pair.compute_differences()
    if pair.sparse_indices is not None:
        drifts = np.pad(drifts, ((0, len(differences) - len(drifts)), (0, 0)))
    drifts = _fill_zero_drifts(drifts, pair.expected)
    limits = np.maximum(mismatch.limits, _bound_cancellation(pair, drifts, arguments, rtol))
    exceeds = differences > limits
    if not exceeds.any():
        return None, None
    if _has_only_integers(arguments):  # they may be labels, which a perturbation invalidates
        return NumericMismatch(pair, limits), None
    drift_limits = CONDITIONING_DRIFT_FACTOR * drifts
    if (differences > drift_limits)[exceeds].any():
        if allow_ill_conditioned:
            limits = np.maximum(limits, drift_limits)
        return NumericMismatch(pair, limits), None
    if allow_ill_conditioned:
        return None, None
    worst = np.argmax(np.where(exceeds, differences, -1))
    return NumericMismatch(pair, limits), IllConditioning(
        differences.flat[worst], drifts.flat[worst]
    )


def compute_entry_drifts(baseline: Any, perturbed: Sequence[Any]) -> dict[str, np.ndarray]:
    """Return each entry's largest change from `baseline`, by the Octave subscript of its array."""
    drifts: dict[str, np.ndarray] = {}
    for output in perturbed:
        for pair in pair_parts(output, baseline):
            if isinstance(pair, ArrayPair):
                key, differences = pair.subscript.octave, pair.compute_differences()
                if pair.sparse_indices is not None:  # only the baseline's nonzeros are in every run
                    differences = differences[: np.count_nonzero(pair.expected)]
                drifts[key] = np.maximum(drifts.get(key, 0.0), differences)
    return drifts


def perturb_arguments(arguments: Sequence[Any], seed: int) -> Any:
    """Perturb `arguments`. If all are integers, perturb their arrays too: those may be data."""
    return perturb_value(arguments, seed, include_integers=_has_only_integers(arguments))


def find_sample_counts(arguments: Sequence[Any]) -> set[int]:
    """Return the numbers that may be a sample count: the lengths and scalars in `arguments`."""
    arrays = _find_argument_arrays(arguments)
    lengths = {length for array in arrays for length in (*array.shape, array.size)}
    return lengths | {array.item() for array in arrays if array.size == 1}


def _bound_cancellation(
    pair: ArrayPair, drifts: np.ndarray, arguments: Sequence[Any], rtol: float | None
) -> np.ndarray:
    """Return the rounding error allowed in a small entry that is a difference of larger numbers.

    The error must be at rounding level relative to the inputs or the output, and comparable to the
    entry's drift. The second condition separates 0.1 + 0.2 - 0.3 from a small number that is merely
    stored beside a huge one.
    """
    level = get_default_rtol(pair.actual, pair.expected)
    if rtol is not None:
        level = min(rtol, level)
    output_scale = compute_max_abs(pair.expected)
    input_scales = _compute_input_scales(arguments) or [0.0]
    # The largest argument sets the scale only where the entry is nothing but noise.
    is_cancelled = compute_magnitudes(pair.expected) <= CONDITIONING_DRIFT_FACTOR * drifts
    scales = np.maximum(output_scale, np.where(is_cancelled, max(input_scales), min(input_scales)))
    if _has_only_integers(arguments):
        scales = np.minimum(scales, max(input_scales))
    bounds = np.minimum(level * scales, CANCELLATION_DRIFT_FACTOR * drifts)
    # Without drift, as when the only input is a size: a few ulps, and never more than `level`.
    return np.where(drifts > 0, bounds, level * min(output_scale / 100, 1))


def _fill_zero_drifts(drifts: np.ndarray, expected: np.ndarray) -> np.ndarray:
    """Replace each drift of 0, which may be chance, by the least drift of any smaller entry."""
    order = np.argsort(compute_magnitudes(expected), axis=None)
    minima = np.empty(drifts.size)
    minima[order] = np.minimum.accumulate(np.where(drifts > 0, drifts, np.inf).flat[order])
    minima[np.isinf(minima)] = 0
    return np.where(drifts > 0, drifts, minima.reshape(drifts.shape))


def _find_argument_arrays(arguments: Sequence[Any]) -> list[np.ndarray]:
    return [array for argument in arguments for array in find_arrays(argument)]


def _has_only_integers(arguments: Sequence[Any]) -> bool:
    return not any(map(is_real_valued, _find_argument_arrays(arguments)))


def _compute_input_scales(arguments: Sequence[Any]) -> list[float]:
    """Return the magnitude of each data argument, preferring real arrays, then real scalars."""
    arrays = _find_argument_arrays(arguments)
    arrays = [array for array in arrays if is_real_valued(array)] or arrays
    arrays = [array for array in arrays if array.size > 1] or arrays
    return list(map(compute_max_abs, arrays))
