"""Seeded arguments for each function, in the course's order, at whatever size is asked for.

The course's own inputs (theta of zeros, lambda 0) hide most mistakes. These are uncentred, with
distinct non-zero weights, and scaled to keep the sigmoid well short of saturating.
"""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from mlclass.common.layers import add_ones, layer_shapes, unroll
from mlclass.common.validation import Array

Rng = np.random.Generator
type Arguments = tuple[Any, ...]


@dataclass(frozen=True)
class ProblemSize:
    m: int = 11  # examples
    n: int = 2  # features, without the ones
    hidden: int = 5
    labels: int = 4
    m_val: int = 7
    lambda_: float = 0.7
    steps: int = 6  # of gradient descent
    edge: str = ""  # the name of its edge case, or empty


type Sampler = Callable[[Rng, ProblemSize], Arguments]


class BilingualFunction(NamedTuple):
    """A function as an argument, written once in each language."""

    python: Callable[..., Any]
    octave: str

    def __call__(self, *args: Any) -> Any:
        return self.python(*args)


def select_functions(args: Iterable[Any], select: Callable[[BilingualFunction], Any]) -> Arguments:
    """Return `args` with each BilingualFunction replaced by `select` of it, in dicts too.

    Python needs the bare function, because svmTrain recognises our kernels by identity.
    """

    def convert_value(value: Any) -> Any:
        if isinstance(value, dict):
            return {name: convert_value(field) for name, field in value.items()}
        return select(value) if isinstance(value, BilingualFunction) else value

    return tuple(map(convert_value, args))


# Inputs that a real solution may fail on and still be right
EDGE_CASES: dict[str, Callable[[ProblemSize], dict[str, int]]] = {
    "one example": lambda s: {"m": 1},
    "one feature": lambda s: {"n": 1},
    "a square X": lambda s: {"m": s.n + 1},
    "as many examples as features": lambda s: {"m": s.n},
    "fewer examples than features": lambda s: {"m": s.n, "n": s.n + 2},
    "a repeated column": lambda s: {},
    "ties": lambda s: {},
    "a label that never occurs": lambda s: {},
    "one validation example": lambda s: {"m_val": 1},
}
LAMBDAS = (0.0, 0.7, 3.0, 1e4, 0.05)


def generate_sizes(rng: Rng, count: int) -> Iterator[ProblemSize]:
    """Yield `count` sizes, alternately ordinary and edge cases, with lambdas from 0 to large."""
    edges = list(EDGE_CASES)
    for i in range(count):
        n, hidden, labels = (rng.permutation(5)[:3] + 2).tolist()  # no two alike
        m, m_val, steps = rng.integers([9, 3, 1], [30, 9, 60]).tolist()
        shape = ProblemSize(m, n, hidden, labels, m_val, LAMBDAS[i // 2 % len(LAMBDAS)], steps)
        if i % 2:
            edge = edges[i // 2 % len(edges)]
            shape = replace(shape, edge=edge, **EDGE_CASES[edge](shape))
        yield shape


def sample_features(rng: Rng, s: ProblemSize) -> Array:
    X = rng.normal(rng.uniform(-0.7, 0.7, s.n), rng.uniform(0.5, 1.3, s.n), (s.m, s.n))
    if s.edge == "a repeated column":
        X[:, -1] = X[:, 0]
    if s.edge == "ties":
        X = np.ceil(2 * X)  # integers multiply exactly, so ties are ties in both languages
    return X


def sample_weights(rng: Rng, s: ProblemSize, *size: int) -> Array:
    if s.edge == "ties":
        return rng.integers(-1, 2, size) / 8
    return rng.uniform(0.3, 1.3, size) * rng.choice([-1, 1], size) / np.sqrt(size[-1])


def sample_regression(rng: Rng, s: ProblemSize) -> tuple[Array, Array]:
    X = add_ones(sample_features(rng, s))
    return X, X @ rng.normal(1, 1, s.n + 1) + rng.normal(0, 1, s.m)


def sample_classes(rng: Rng, s: ProblemSize) -> Array:
    present = s.labels - (s.edge == "a label that never occurs")
    return rng.permutation(np.arange(s.m) % present) + 1.0


def sample_network_weights(rng: Rng, s: ProblemSize, *hidden: int) -> list[Array]:
    return [sample_weights(rng, s, *shape) for shape in layer_shapes((s.n, *hidden, s.labels))]


def sample_linear(rng: Rng, s: ProblemSize) -> Arguments:
    return *sample_regression(rng, s), sample_weights(rng, s, s.n + 1)


def sample_descent(rng: Rng, s: ProblemSize) -> Arguments:
    X, y, theta = sample_linear(rng, s)
    return X, y, theta, round(0.7 * s.m / float(np.vdot(X, X)), 4), s.steps


def sample_unscaled(rng: Rng, s: ProblemSize) -> Arguments:
    # One row has no standard deviation, and a constant column is a deliberate difference.
    X = sample_features(rng, replace(s, m=max(s.m, 2), edge=s.edge.replace("ties", "")))
    return ((X + 2) * 10.0 ** rng.integers(-1, 4, s.n),)


def sample_scores(rng: Rng, s: ProblemSize) -> Arguments:
    z = 2 * sample_features(rng, s).clip(-3, 3)
    return (float(z[0, 0]) if s.edge == "one validation example" else z,)


def sample_logistic(rng: Rng, s: ProblemSize) -> Arguments:
    return (
        sample_weights(rng, s, s.n + 1),
        add_ones(sample_features(rng, s)),
        sample_classes(rng, s) % 2,
    )


def sample_one_vs_all(rng: Rng, s: ProblemSize) -> Arguments:
    return sample_features(rng, s), sample_classes(rng, s), s.labels, s.lambda_


def sample_classifiers(rng: Rng, s: ProblemSize) -> Arguments:
    return sample_weights(rng, s, s.labels, s.n + 1), sample_features(rng, s)


def sample_layers(rng: Rng, s: ProblemSize, *hidden: int) -> Arguments:
    """Weights large enough that the label depends on the example, then X."""
    Thetas = [3 * Theta for Theta in sample_network_weights(rng, s, *hidden or [s.hidden])]
    Thetas[-1] -= Thetas[-1].mean(axis=1, keepdims=True)
    if s.edge == "ties":
        Thetas[-1][:] = 0
        Thetas[-1][:, 0] = rng.integers(0, 2, s.labels)
    return *Thetas, sample_features(rng, s)


def sample_network(rng: Rng, s: ProblemSize, *hidden: int) -> Arguments:
    nn_params = unroll(*sample_network_weights(rng, s, *hidden or [s.hidden]))
    sizes = np.array(hidden) if hidden else s.hidden
    return (
        nn_params,
        s.n,
        sizes,
        s.labels,
        sample_features(rng, s),
        sample_classes(rng, s),
        s.lambda_,
    )


def sample_train_and_validation(rng: Rng, s: ProblemSize) -> Arguments:
    X, y = sample_regression(rng, replace(s, m=s.m + s.m_val))
    return X[: s.m], y[: s.m], X[s.m :], y[s.m :]


def append_lambda(sampler: Sampler) -> Sampler:
    return lambda rng, s: (*sampler(rng, s), s.lambda_)


def restrict_to_convergent(s: ProblemSize) -> ProblemSize:
    """Return a small, well-posed version of `s`, on which the course's optimisers converge."""
    keep = s.edge in ("one feature", "a repeated column", "one validation example")
    return replace(
        s,
        m=8 + s.m % 5,
        n=min(s.n, 2),
        labels=3 + s.labels % 2,
        lambda_=min(max(s.lambda_, 0.7), 10),
        edge=s.edge if keep else "",
    )
