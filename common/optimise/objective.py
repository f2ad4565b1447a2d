"""Validation of the cost function and the options that both optimisers receive."""

import functools
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from mlclass.common.validation import Array, reject_non_finite, to_real_array


class Objective:
    """A user's cost `f` as a function of 1-D arrays, which it receives shaped like `start`."""

    def __init__(self, f: Callable[..., Any], name: str, start: Any, args: tuple = ()) -> None:
        if not callable(f):
            raise TypeError(
                f"the cost must be a function, not {type(f).__name__}: "
                "Octave's @(t) cost(t, X, y) is lambda t: cost(t, X, y)"
            )
        start = to_real_array(name, start)
        reject_non_finite({name: start})
        self.f, self.args, self.shape, self.start = f, args, start.shape, start.flatten()

    def evaluate_raw(self, x: Array) -> Any:
        return self.f(x.reshape(self.shape).copy(), *self.args)

    def compute_cost(self, x: Array) -> np.float64:
        return extract_cost(self.evaluate_raw(x))

    def __call__(self, x: Array) -> tuple[np.float64, Array]:
        if not np.isfinite(x).all():  # an overflowed trial step, which a validated cost rejects
            return np.float64(np.nan), np.full_like(x, np.nan)
        return self.split_result(self.evaluate_raw(x))

    def split_result(self, result: Any) -> tuple[np.float64, Array]:
        if not isinstance(result, tuple | list) or len(result) != 2:
            raise TypeError("the cost function must return two values, (J, grad)")
        grad = to_real_array("the gradient", result[1]).flatten()
        if grad.size != self.start.size:
            raise ValueError(
                f"the gradient has {grad.size} entries for {self.start.size} parameters"
            )
        return extract_cost(result), grad


def flatten_parameters[F: Callable[..., Any]](body: F) -> F:
    """Let a body(J, theta) for a 1-D theta and a scalar J take any shape, and (J, grad) too."""

    @functools.wraps(body)
    def run_flattened(J: Callable[..., Any], theta: Any) -> Array:
        cost = Objective(J, "theta", theta)
        return body(cost.compute_cost, cost.start).reshape(cost.shape)

    return run_flattened  # type: ignore[return-value]


def extract_cost(result: Any) -> np.float64:
    """Return J from a cost function's `result`, which is J or (J, grad)."""
    J = result[0] if isinstance(result, tuple | list) else result
    if not isinstance(J, float):
        J = to_real_array("the cost J", J)
        if J.size != 1:
            raise ValueError(f"the cost J has shape {J.shape}, but must be one number")
        J = J.item()
    return np.float64(J)


def read_options(
    options: Any, defaults: Mapping[str, Any], ignored: Sequence[str]
) -> dict[str, Any]:
    """Return `defaults` updated by `options`, without acting on the names in `ignored`.

    `options` is a mapping such as {"MaxIter": 50}, as from Octave's optimset, or just MaxIter.
    """
    names = {name.lower(): name for name in (*defaults, *ignored)}
    settings = dict(defaults)
    for key, value in (options if isinstance(options, Mapping) else {"MaxIter": options}).items():
        if value is None or not np.size(value):  # optimset leaves the rest empty
            continue
        if (name := names.get(str(key).lower().replace("_", ""))) is None:
            raise ValueError(f"options has {key!r}, but only {', '.join(defaults)} can be set")
        settings[name] = value
    return settings
