"""Constraints between arguments, other than their shapes."""

import inspect
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np

from mlclass.common.validation.converters import Array
from mlclass.common.validation.shapes import ShapeSpec, format_count


@dataclass(frozen=True)
class Constraint:
    """A function that validates the arguments in `names`. It is skipped if one is omitted."""

    validate: Callable[..., None]
    names: Sequence[str]
    optional: Sequence[str] = ()  # names that are passed as None when the caller omits them

    def apply(self, values: Mapping[str, Any]) -> None:
        if all(name in values or name in self.optional for name in self.names):
            self.validate(*map(values.get, self.names))


def constraint(validate: Callable[..., None]) -> Constraint:
    """Return a Constraint on the arguments that the parameters of `validate` name.

    `validate` raises ValueError if the constraint is violated.
    """
    parameters = inspect.signature(validate).parameters
    return Constraint(
        validate, list(parameters), [n for n, p in parameters.items() if p.default is None]
    )


def require_labels(name: str, count_name: str) -> Constraint:
    """Return a Constraint: vector `name` holds integers from 1 to the argument `count_name`."""

    def validate(y: Array, num_labels: int) -> None:
        is_invalid = y != np.rint(y).clip(1, num_labels)
        if is_invalid.any():
            label = y[is_invalid][0]
            hint = ": labels start at 1"
            if num_labels == 10:
                hint += ", and the course calls the digit 0 label 10"
            raise ValueError(
                f"{name} holds {label:g}, but labels are the integers 1..{num_labels}"
                + (hint if label == 0 else "")
            )

    return Constraint(validate, (name, count_name))


def require_network_size(name: str) -> Constraint:
    """Return a Constraint: vector `name` has an entry for each weight of the network."""

    def validate(nn_params: Array, X: Array, hidden: Sequence[int], num_labels: int) -> None:
        units = (X.shape[1], *hidden, num_labels)
        expected_count = sum((before + 1) * after for before, after in pairwise(units))
        if len(nn_params) != expected_count:
            raise ValueError(
                f"{name} has {format_count(len(nn_params), 'entry')}, but a "
                f"{'-'.join(map(str, units))} network has {expected_count} weights, biases included"
            )

    return Constraint(validate, (name, "X", "hidden_layer_size", "num_labels"))


@constraint
def require_chained_layers(Thetas: Sequence[Array], X: Array) -> None:
    """Require each of `Thetas` to have a bias column, and one per unit of the previous layer."""
    layers = {f"Thetas[{i}]": Theta for i, Theta in enumerate(Thetas)}
    shapes = {name: f"s{i + 1}, s{i} + 1" for i, name in enumerate(layers)}
    ShapeSpec({"X": "m, s0"} | shapes).validate(layers | {"X": X}, layers | {"X": X})


@constraint
def require_sizes_within_rows(sizes: Sequence[int], X: Array) -> None:
    """Require that no entry of `sizes` exceeds the row count of `X`."""
    if max(sizes) > len(X):
        raise ValueError(f"sizes goes up to {max(sizes)}, but X has {format_count(len(X), 'row')}")
