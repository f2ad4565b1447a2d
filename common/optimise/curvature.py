"""Estimate a cost's Hessian, and find the coordinates in which it is the identity.

In those coordinates every optimiser converges quickly, and the squared gradient measures the
distance to the minimum, whatever the units and offsets of the features.
"""

from collections.abc import Callable

import numpy as np

from mlclass.common.validation import Array

type Cost = Callable[[Array], tuple[float, Array]]

PROBE_CURVATURE = 1e-8  # relative to the cost: above its rounding error, but still local
MIN_RELATIVE_CURVATURE = 1e-11  # a curvature this far below the largest is rounding error


def compute_whitening_basis(
    cost: Cost, x: Array, grad: Array, basis: Array, cost_scale: float
) -> Array:
    """Return conjugate directions along which `cost` rises by `cost_scale` / 2 per unit step.

    `grad` is the gradient at `x`, and `basis` is the previous estimate of those directions.
    """
    probes = [
        probe_curvature(
            cost, x, grad, np.sqrt(PROBE_CURVATURE) * column, PROBE_CURVATURE * cost_scale
        )
        for column in basis.T
    ]
    steps, changes = np.transpose(probes, (1, 2, 0))
    H = steps.T @ changes / cost_scale
    curvatures, axes = np.linalg.eigh((H + H.T) / 2)
    return (
        steps
        @ axes
        / np.sqrt(np.maximum(np.abs(curvatures), MIN_RELATIVE_CURVATURE * PROBE_CURVATURE))
    )


def probe_curvature(
    cost: Cost, x: Array, grad: Array, step: Array, target: float
) -> tuple[Array, Array]:
    """Return the multiple of `step` whose curvature is `target`, and the gradient's change."""
    trial = step
    for _ in range(12):
        change = cost(x + trial)[1] - grad
        curvature = abs(trial @ change)
        factor = np.sqrt(target / curvature) if np.isfinite(curvature) else 0
        if 1e-2 < factor < 1e2:
            return factor * trial, factor * change
        trial = trial * np.clip(factor, 1e-4, 1e4)
    # The cost has no curvature in this direction.
    return step * MIN_RELATIVE_CURVATURE, np.zeros_like(grad)


def is_gradient_inconsistent(
    value: Callable[[Array], float], x: Array, grad: Array, direction: Array
) -> bool:
    """Return whether `value` has a measurable slope along `direction` that `grad` contradicts."""
    J = value(x)
    for length in np.logspace(-16, 0, 9):
        step = length * direction
        forward, backward = value(x + step) - J, value(x - step) - J
        difference = (forward - backward) / 2
        if abs(difference) > max(1e-9 * abs(J), 100 * abs(forward + backward)):
            return not abs(difference - grad @ step) <= abs(difference) / 10
    return False
