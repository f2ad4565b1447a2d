"""Exercise 2: logistic regression."""

from dataclasses import replace
from functools import partial

from mlclass._course import samples
from mlclass._course.driver import NOT_COMPARED, Driver, Published
from mlclass._course.ex1 import TALL, sample_regularised_descent
from mlclass._course.samples import (
    Arguments,
    ProblemSize,
    Rng,
    append_lambda,
    restrict_to_convergent,
)
from mlclass._course.spec import FMINUNC_RTOL, BenchmarkSpec, FunctionSpec

Function = partial(FunctionSpec, "ex2")
ExtraFunction = partial(Function, origin="extra")

EXAMS, CHIPS = ProblemSize(m=100, n=2, steps=400), ProblemSize(m=118, n=27, lambda_=1)


def sample_logistic_descent(rng: Rng, s: ProblemSize) -> Arguments:
    X, _, *rest = sample_regularised_descent(rng, s)
    return X, samples.sample_classes(rng, s) % 2, *rest


def sample_logistic_problem(rng: Rng, s: ProblemSize) -> Arguments:
    return *samples.sample_logistic(rng, s)[1:], s.lambda_


FUNCTIONS = [
    Function(
        "sigmoid",
        "g",
        samples.sample_scores,
        points={"sigmoid": 5},
        bench=BenchmarkSpec(replace(EXAMS, n=1)),
    ),
    Function(
        "costFunction",
        "J grad",
        samples.sample_logistic,
        points={"cost": 30, "gradient": 30},
        dependencies=("ex2/sigmoid",),
        bench=BenchmarkSpec(EXAMS),
    ),
    Function(
        "predict",
        "p",
        lambda rng, s: samples.sample_logistic(rng, s)[:2],
        points={"predict": 5},
        dependencies=("ex2/sigmoid",),
        bench=BenchmarkSpec(EXAMS),
    ),
    Function(
        "costFunctionReg",
        "J grad",
        append_lambda(samples.sample_logistic),
        points={"regularised cost": 15, "regularised gradient": 15},
        dependencies=("ex2/sigmoid", "ex2/costFunction"),
        bench=BenchmarkSpec(CHIPS, headline={"1,000,000 x 20": TALL}),
    ),
    Function(
        "mapFeature",
        "out",
        lambda rng, s: tuple(samples.sample_features(rng, replace(s, n=2)).T),
        origin="supplied",
        bench=BenchmarkSpec(CHIPS),
    ),
    ExtraFunction(
        "mapFeature",
        "out",
        lambda rng, s: (*samples.sample_features(rng, replace(s, n=2)).T, s.m_val),
        keywords="degree",
        variant="degree",
        bench=None,
    ),
    ExtraFunction(
        "logistic_descent",
        "theta J_history",
        sample_logistic_descent,
        keywords="lambda_",
        bench=BenchmarkSpec(EXAMS),
    ),
    *(
        ExtraFunction(
            "train_logistic",
            "theta J",
            sample_logistic_problem,
            rtol=FMINUNC_RTOL,
            case_count=6,
            restrict_size=restrict_to_convergent,
            fixed_keywords={"method": method},
            variant=method,
            bench=BenchmarkSpec(CHIPS) if method == "lbfgs" else None,
        )
        for method in ("lbfgs", "bfgs", "cg")
    ),
]

DRIVERS = [
    Driver(
        "ex2",
        published={
            "cost_at_zero": Published("0.693"),
            "grad_at_zero": Published("-0.1000 -12.0092 -11.2628"),
            "cost_at_test": Published("0.218"),
            "grad_at_test": Published("0.043 2.566 2.647"),
            "fitted_cost": Published("0.203"),
            "theta": Published("-25.161 0.206 0.201"),
            "probability": Published("0.775", atol=0.002),
            "accuracy": Published("89.0"),
        },
        tolerances={
            "fitted_cost": FMINUNC_RTOL["J"],
            "theta": FMINUNC_RTOL["theta"],
            "probability": FMINUNC_RTOL["theta"],
        },
    ),
    Driver(
        "ex2_reg",
        published={
            "cost_at_zero": Published("0.693"),
            "grad_at_zero": Published("0.0085 0.0188 0.0001 0.0503 0.0115"),
            "cost_at_ones": Published("3.16"),
            "grad_at_ones": Published("0.3460 0.1614 0.1948 0.2269 0.0922"),
            "accuracy_1": Published("83.1"),
        },
        tolerances={
            "fitted_cost_1": FMINUNC_RTOL["J"],
            "fitted_cost_100": FMINUNC_RTOL["J"],
            "fitted_cost_0": NOT_COMPARED,
            "accuracy_0": NOT_COMPARED,
        },
    ),
]
