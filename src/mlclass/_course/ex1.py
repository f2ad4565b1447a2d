"""Exercise 1: linear regression."""

from dataclasses import replace
from functools import partial

import numpy as np

from mlclass._course import samples
from mlclass._course.driver import Driver, Published
from mlclass._course.samples import Arguments, ProblemSize, Rng, append_lambda
from mlclass._course.spec import BenchmarkSpec, FunctionSpec, compute_conditioning_rtol

Function = partial(FunctionSpec, "ex1")
ExtraFunction = partial(Function, origin="extra")

PROFITS, HOUSES = ProblemSize(m=97, n=1, steps=400), ProblemSize(m=47, n=2, steps=400)
TALL = ProblemSize(m=1_000_000, n=19, lambda_=1, steps=400)


def sample_regularised_descent(rng: Rng, s: ProblemSize) -> Arguments:
    X, y, theta, alpha, num_iters = samples.sample_descent(rng, s)
    return X, y, theta, alpha / (1 + alpha * s.lambda_ / s.m), num_iters, s.lambda_


def sample_powers(rng: Rng, s: ProblemSize) -> Arguments:
    x = samples.sample_features(rng, s)[:, 0]
    if s.edge:
        return x, rng.permutation(6)[: s.labels] * 1.0
    return np.abs(x) + 0.1, rng.permutation([0.5, 1, 2, -1, 1.5, 3])[: s.labels]


def sample_sweep(rng: Rng, s: ProblemSize) -> Arguments:
    X, y = samples.sample_regression(rng, s)
    limit = 2 * s.m / np.linalg.norm(X, 2) ** 2  # above this rate descent diverges
    return X, y, limit * np.array([0.01, 0.1, 0.9, 1.5, 3]), s.m_val + 1


FUNCTIONS = [
    Function(
        "warmUpExercise",
        "A",
        lambda rng, s: (),
        case_count=1,
        points={"warm-up": 10},
        bench=BenchmarkSpec(scaled_dimension=""),
    ),
    Function(
        "computeCost",
        "J",
        samples.sample_linear,
        points={"cost": 40},
        one_feature=True,
        bench=BenchmarkSpec(PROFITS),
    ),
    Function(
        "gradientDescent",
        "theta J_history",
        samples.sample_descent,
        points={"descent": 50},
        dependencies=("ex1/computeCost",),
        one_feature=True,
        bench=BenchmarkSpec(PROFITS),
    ),
    Function(
        "featureNormalize", "X_norm mu sigma", samples.sample_unscaled, bench=BenchmarkSpec(HOUSES)
    ),
    Function("computeCostMulti", "J", samples.sample_linear, bench=BenchmarkSpec(HOUSES)),
    Function(
        "gradientDescentMulti",
        "theta J_history",
        samples.sample_descent,
        dependencies=("ex1/computeCostMulti",),
        bench=BenchmarkSpec(HOUSES, headline={"100,000 x 20": replace(TALL, m=100_000)}),
    ),
    Function(
        "normalEqn",
        "theta",
        samples.sample_regression,
        rtol=compute_conditioning_rtol,
        bench=BenchmarkSpec(HOUSES, headline={"1,000,000 x 20": TALL}),
    ),
    ExtraFunction(
        "featureNormalize",
        "X_norm mu sigma",
        samples.sample_unscaled,
        m_file_stem="normalize_by_range",
        fixed_keywords={"scale": "range"},
        variant="scale",
        bench=None,
    ),
    ExtraFunction(
        "gradientDescent",
        "theta J_history",
        sample_regularised_descent,
        m_file_stem="regularised_descent",
        keywords="lambda_",
        variant="lambda_",
        bench=None,
    ),
    ExtraFunction(
        "normalEqn",
        "theta",
        append_lambda(samples.sample_regression),
        keywords="lambda_",
        m_file_stem="regularised_normal_eqn",
        variant="lambda_",
        rtol=compute_conditioning_rtol,
        bench=None,
    ),
    ExtraFunction("power_features", "X_powers", sample_powers, bench=BenchmarkSpec(HOUSES)),
    ExtraFunction(
        "learning_rate_sweep",
        "alphas J_histories diverged",
        sample_sweep,
        keywords="alphas num_iters",
        summarise=np.log1p,
        bench=BenchmarkSpec(replace(HOUSES, m_val=49)),
    ),
]

DRIVERS = [
    Driver(
        "ex1",
        published={
            "cost_at_zero": Published("32.07"),
            "cost_at_guess": Published("54.24"),
            "theta": Published("-3.6303 1.1664"),
        },
    ),
    Driver(
        "ex1_multi",
        tolerances={
            "theta_normal": 1e-9,  # cond(X'X) is 1e8 on the raw features
            "price_normal": 1e-9,
        },
    ),
]
