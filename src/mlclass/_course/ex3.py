"""Exercise 3: one-vs-all classification, and a network's forward pass."""

from dataclasses import replace
from functools import cache, partial
from typing import Any

import numpy as np

from mlclass import ex2, ex3
from mlclass._course import samples
from mlclass._course.driver import Driver, Published
from mlclass._course.ex2 import CHIPS
from mlclass._course.samples import (
    Arguments,
    BilingualFunction,
    ProblemSize,
    Rng,
    append_lambda,
    restrict_to_convergent,
)
from mlclass._course.spec import CONVERGED_RTOL, ITERATE_RTOL, BenchmarkSpec, FunctionSpec
from mlclass.common.datasets import load_dataset
from mlclass.common.layers import add_ones
from mlclass.common.validation import Array
from mlclass.ex3.displayData import tiles

Function = partial(FunctionSpec, "ex3")
ExtraFunction = partial(Function, origin="extra")

DIGITS = ProblemSize(m=5000, n=400, hidden=25, labels=10, lambda_=1, steps=50)


def sample_images(rng: Rng, s: ProblemSize) -> Arguments:
    if s.edge == "a square X":
        return (rng.normal(size=(s.m, s.hidden**2)),)
    return rng.normal(size=(s.m, s.hidden * s.labels)), s.hidden


def sample_minimisation(rng: Rng, s: ProblemSize) -> Arguments:
    """A logistic cost that needs no other .m file, with a limit on iterations or evaluations."""
    theta, X, y = samples.sample_logistic(rng, replace(s, m=s.m + 20, n=s.n + 8, edge=""))
    cost = BilingualFunction(
        lambda t, X, y: ex2.costFunctionReg(t, X, y, 0.0),
        "@(t, X, y) deal(mean(log1p(exp(X * t)) - y .* (X * t)), "
        "X' * (1 ./ (1 + exp(-X * t)) - y) / rows(X))",
    )
    return cost, theta, {"MaxIter": -3 * s.m_val if s.edge else s.m_val}, X, y


def widen_problem(s: ProblemSize) -> ProblemSize:
    """Enough features that ten iterations cannot converge, and that runs share their products.

    Such data is separable, so without a penalty the sigmoid saturates, and Octave's cost is NaN.
    """
    return replace(
        s,
        m=s.m + 30,
        n=s.n * (1 + s.m % 3 * 6) + 5,
        lambda_=min(max(s.lambda_, 0.3), 3),
        edge=s.edge if s.edge in ("a repeated column", "a label that never occurs") else "",
    )


def first_iterations(rng: Rng, s: ProblemSize) -> Arguments:
    X, *rest = samples.sample_one_vs_all(rng, widen_problem(s))
    return X / np.sqrt(X.shape[1]), *rest, s.m_val  # so that no trial step saturates either


def sample_deep_layers(rng: Rng, s: ProblemSize) -> Arguments:
    *Thetas, X = samples.sample_layers(rng, s, *[s.hidden, s.n + 1, s.labels][: 1 + s.m_val % 3])
    return tuple(Thetas), X


def sample_two_layers(rng: Rng, s: ProblemSize) -> Arguments:
    *Thetas, X = samples.sample_layers(rng, s, 25, 10)
    return tuple(Thetas), X


@cache
def load_bundled(name: str) -> dict[str, Array]:
    return load_dataset(name)


def tile_digits(m: int) -> tuple[Array, Array]:
    """The 5,000 digits, repeated to make m."""
    data = load_bundled("ex3data1.mat")
    return np.tile(data["X"], (m // 5000, 1)), np.tile(data["y"].ravel(), m // 5000)


def sample_digit_classifiers(_: Rng, s: ProblemSize) -> Arguments:
    X, y = tile_digits(s.m)
    if s.steps == DIGITS.steps:
        return X, y, 10, 0.1
    # Unscaled, trial steps saturate, Octave's cost is NaN, and five iterations end far apart.
    return X / 10, y, 10, 0.1, s.steps


def compute_one_vs_all_cost(
    outputs: Arguments, X: Array, y: Array, _: int, lambda_: float, *__: Any
) -> float:
    X = add_ones(X)
    return sum(ex3.lrCostFunction(t, X, y == c, lambda_)[0] for c, t in enumerate(outputs[0], 1))


FUNCTIONS = [
    Function(
        "lrCostFunction",
        "J grad",
        append_lambda(samples.sample_logistic),
        points={"cost and gradient": 30},
        dependencies=("ex2/sigmoid",),
        bench=BenchmarkSpec(DIGITS),
    ),
    Function(
        "oneVsAll",
        "all_theta",
        samples.sample_one_vs_all,
        rtol=CONVERGED_RTOL,
        case_count=12,
        restrict_size=restrict_to_convergent,
        points={"training": 20},
        dependencies=("ex3/lrCostFunction",),
        bench=BenchmarkSpec(
            DIGITS,
            scaled_dimension="",
            sample=sample_digit_classifiers,
            cost=compute_one_vs_all_cost,
            headline={"5,000 digits": DIGITS},
        ),
    ),
    Function(
        "predictOneVsAll",
        "p",
        samples.sample_classifiers,
        points={"prediction": 20},
        bench=BenchmarkSpec(DIGITS),
    ),
    Function(
        "predict",
        "p",
        samples.sample_layers,
        points={"network prediction": 30},
        dependencies=("ex2/sigmoid",),
        bench=BenchmarkSpec(DIGITS),
    ),
    Function(
        "displayData",
        "~ display_array",
        sample_images,
        origin="supplied",
        port=lambda *args: (None, tiles(*args)),
        bench=BenchmarkSpec(ProblemSize(m=100, hidden=20, labels=20)),
    ),
    Function(
        "fmincg",
        "X fX i",
        sample_minimisation,
        rtol=ITERATE_RTOL,
        case_count=40,
        origin="supplied",
        bench=BenchmarkSpec(replace(CHIPS, m_val=10)),
    ),
    # Five iterations, or at 100 times the size Octave alone would take ten minutes
    ExtraFunction(
        "oneVsAll",
        "all_theta",
        first_iterations,
        keywords="max_iter",
        variant="max_iter",
        rtol=ITERATE_RTOL,
        case_count=18,
        bench=BenchmarkSpec(
            replace(DIGITS, steps=5), sample=sample_digit_classifiers, cost=compute_one_vs_all_cost
        ),
    ),
    ExtraFunction(
        "predict_network",
        "p",
        sample_deep_layers,
        bench=BenchmarkSpec(DIGITS, sample=sample_two_layers),
    ),
]

DRIVERS = [
    Driver(
        "ex3",
        published={
            "test_cost": Published("2.534819", file_count=0),
            "test_grad": Published("0.146561 -0.548558 0.724722 1.398003", file_count=0),
            "accuracy": Published("94.9", atol=0.2),  # "about": the fit is unfinished
        },
        tolerances={
            "accuracy": 3e-3,
        },
        learner_tolerances={"accuracy": 0.01},
    ),
    Driver(
        "ex3_nn",
        published={
            "accuracy": Published("97.5", file_count=2),
        },
    ),
]
