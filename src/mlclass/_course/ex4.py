"""Exercise 4: backpropagation."""

from dataclasses import replace
from functools import partial

import numpy as np

from mlclass import ex2
from mlclass._course import samples
from mlclass._course.driver import Driver, Published
from mlclass._course.ex3 import DIGITS, tile_digits, widen_problem
from mlclass._course.samples import Arguments, BilingualFunction, ProblemSize, Rng
from mlclass._course.spec import FINITE_DIFFERENCE_RTOL, ITERATE_RTOL, BenchmarkSpec, FunctionSpec
from mlclass.common.validation import Array
from mlclass.ex4.train_network import random_weights

Function = partial(FunctionSpec, "ex4")
ExtraFunction = partial(Function, origin="extra")


def sample_layer_sizes(rng: Rng, s: ProblemSize) -> Arguments:
    return 400 - s.m, 17 + s.m  # here the handout's two rules for the range both give 0.12


def summarise_weights(W: Array) -> Array:
    """The invariants of uniform random weights: shape, range, centre and no repeats."""
    return np.round([*W.shape, *(W.min() * 100, W.max() * 100), W.mean() * 50, len(np.unique(W))])


def sample_smooth_cost(rng: Rng, s: ProblemSize) -> Arguments:
    theta = rng.uniform(0.5, 1.5, s.n)
    return BilingualFunction(
        lambda t: np.sum(t**3) + np.prod(t), "@(t) sum(t .^ 3) + prod(t)"
    ), theta


def sample_faulty_gradient(rng: Rng, s: ProblemSize) -> Arguments:
    """A gradient that forgets the chain rule: entries are right, nearly right, or off."""
    scale = 1 + rng.choice([0, 1e-6, 1e-3], s.n)
    cost = BilingualFunction(
        lambda t: ex2.costFunction(t * scale, np.eye(s.n), np.ones(s.n)),
        f"@(t) costFunction(t .* {scale.tolist()}', eye({s.n}), ones({s.n}, 1))",
    )
    return cost, rng.uniform(-1.5, -0.5, s.n)


def sample_gradient_check(rng: Rng, s: ProblemSize) -> Arguments:
    return min(s.lambda_, 3), np.array([s.hidden, s.labels][: 1 + bool(s.edge)])


def sample_training(rng: Rng, s: ProblemSize) -> Arguments:
    hidden = [s.hidden, s.labels][: 1 + s.m % 2]
    nn_params, _, sizes, num_labels, X, y, lambda_ = samples.sample_network(
        rng, widen_problem(s), *hidden
    )
    return X, y, sizes, num_labels, lambda_, s.m_val, nn_params


def sample_deep_network(rng: Rng, s: ProblemSize) -> Arguments:
    return samples.sample_network(rng, s, *[s.hidden, s.n + 1, s.labels][: 2 + s.m_val % 2])


def sample_digit_cost(_: Rng, s: ProblemSize) -> Arguments:
    return random_weights((400, 25, 10), 0), 400, 25, 10, *tile_digits(s.m), 1.0


def sample_digit_training(_: Rng, s: ProblemSize) -> Arguments:
    return *tile_digits(s.m), 25, 10, 1.0, s.steps, random_weights((400, 25, 10), 0)


FUNCTIONS = [
    Function(
        "sigmoidGradient",
        "g",
        samples.sample_scores,
        points={"sigmoid gradient": 5},
        dependencies=("ex2/sigmoid",),
        bench=BenchmarkSpec(replace(DIGITS, n=25)),
    ),
    Function(
        "nnCostFunction",
        "J grad",
        samples.sample_network,
        points={
            "cost": 30,
            "regularised cost": 15,
            "backpropagation": 40,
            "regularised gradient": 10,
        },
        dependencies=("ex2/sigmoid", "ex4/sigmoidGradient"),
        bench=BenchmarkSpec(
            DIGITS,
            sample=sample_digit_cost,
            headline={"5,000 digits": DIGITS, "50,000 digits": replace(DIGITS, m=50_000)},
        ),
    ),
    Function(
        "randInitializeWeights",
        "W",
        sample_layer_sizes,
        case_count=10,
        summarise=summarise_weights,
        bench=BenchmarkSpec(ProblemSize(m=400), sample=lambda _, s: (s.m, 25)),
    ),
    Function(
        "debugInitializeWeights",
        "W",
        lambda rng, s: (s.n, s.m),
        origin="supplied",
        bench=BenchmarkSpec(ProblemSize(m=3, n=5)),
    ),
    Function(
        "computeNumericalGradient",
        "numgrad",
        sample_smooth_cost,
        rtol=FINITE_DIFFERENCE_RTOL,
        origin="supplied",
        bench=BenchmarkSpec(ProblemSize(n=38), scaled_dimension="n"),
    ),
    Function(
        "predict",
        "p",
        samples.sample_layers,
        origin="supplied",
        dependencies=("ex2/sigmoid",),
        bench=None,
    ),
    ExtraFunction("nnCostFunction", "J grad", sample_deep_network, variant="deep", bench=None),
    ExtraFunction(
        "train_network",
        "Thetas costs",
        sample_training,
        rtol=ITERATE_RTOL,
        case_count=18,
        keywords="max_iter initial_nn_params",
        bench=BenchmarkSpec(
            replace(DIGITS, steps=5),
            sample=sample_digit_training,
            cost=lambda outputs, *_: np.ravel(outputs[1])[-1],
            headline={"5,000 digits": DIGITS},
        ),
    ),
    ExtraFunction(
        "check_gradient",
        "~ numgrad grad off",
        sample_faulty_gradient,
        rtol=FINITE_DIFFERENCE_RTOL,
        case_count=40,
        bench=BenchmarkSpec(ProblemSize(n=4), scaled_dimension="n"),
    ),
    ExtraFunction(
        "checkNNGradients",
        "~ numgrad grad off",
        sample_gradient_check,
        rtol=FINITE_DIFFERENCE_RTOL,
        case_count=6,
        keywords="hidden_layer_size",
        fixed_keywords={"quiet": True},
        bench=BenchmarkSpec(scaled_dimension=""),
    ),
]

DRIVERS = [
    Driver(
        "ex4",
        published={
            "cost_0": Published("0.287629", file_count=2),
            "cost_1": Published("0.383770", file_count=2),
            "cost_3": Published("0.576051", file_count=2),
            "sigmoid_gradient": Published("- - 0.25 - -", file_count=0),
            "gradient_check_0": Published("0", atol=1e-9, file_count=0),
            "gradient_check_3": Published("0", atol=1e-9, file_count=0),
            "accuracy": Published("95.3", atol=1),
        },
        tolerances={
            "trained_cost": 1e-3,
            "accuracy": 3e-3,
        },
        learner_tolerances={"trained_cost": 0.5, "accuracy": 0.04},
    ),
]
