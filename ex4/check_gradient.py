from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from mlclass.common.optimise.objective import Objective
from mlclass.common.validation import Array
from mlclass.ex4.computeNumericalGradient import computeNumericalGradient


class GradientCheck(NamedTuple):
    """The result of a gradient check. It is true if no entry is off, and prints as a report."""

    difference: float  # ‖numgrad - grad‖ / ‖numgrad + grad‖
    numgrad: Array
    grad: Array
    off: NDArray[np.bool_]  # true where they disagree

    def __bool__(self) -> bool:
        return not self.off.any()

    def table(self) -> str:
        """The two gradients, side by side."""
        pairs = zip(self.numgrad.flat, self.grad.flat, strict=True)
        rows = [f"{numerical:14.8f}{analytic:14.8f}" for numerical, analytic in pairs]
        return "\n".join([f"{'numerical':>14}{'analytic':>14}", *rows])

    def __str__(self) -> str:
        off = np.flatnonzero(self.off)
        verdict = (
            f"{len(off)} of {self.off.size} entries are off" if len(off) else "no entry is off"
        )
        lines = [f"Relative difference {self.difference:.2g}: {verdict}."]
        lines += [
            f"  grad[{i}] (Octave: grad({i + 1})) is {self.grad.flat[i]:.6g}, "
            f"but the cost's slope there is {self.numgrad.flat[i]:.6g}"
            for i in off[:20]
        ]
        if len(off) > 20:
            lines.append("  ...")
        return "\n".join(lines)


def check_gradient(cost: Callable[..., Any], theta: Any) -> GradientCheck:
    """Compare the gradient of any cost(theta) -> (J, grad) with the numerical one, entry by entry.

    An entry is off when they differ by more than 1e-6 of the largest of 1, J and the entry.

    Octave trap: check at a random theta. At zeros, most mistakes in a penalty cannot show.
    """
    objective = Objective(cost, "theta", theta)
    J, grad = objective(objective.start)
    grad = grad.reshape(objective.shape)
    numgrad = computeNumericalGradient(cost, theta)

    error_norm = np.linalg.norm(numgrad - grad)
    with np.errstate(divide="ignore"):
        difference = error_norm and error_norm / np.linalg.norm(numgrad + grad)
    is_close = np.abs(numgrad - grad) <= 1e-6 * np.maximum(max(1.0, float(abs(J))), np.abs(numgrad))
    return GradientCheck(float(difference), numgrad, grad, ~is_close)
