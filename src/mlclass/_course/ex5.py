"""Exercise 5: bias against variance."""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from mlclass import ex5
from mlclass._course import samples
from mlclass._course.driver import NOT_COMPARED, Driver, Published
from mlclass._course.ex2 import CHIPS, EXAMS
from mlclass._course.ex3 import load_bundled, widen_problem
from mlclass._course.samples import (
    Arguments,
    ProblemSize,
    Rng,
    append_lambda,
    restrict_to_convergent,
)
from mlclass._course.spec import (
    CONVERGED_RTOL,
    BenchmarkSpec,
    FunctionSpec,
    compute_conditioning_rtol,
)
from mlclass.common.layers import add_ones
from mlclass.common.validation import Array
from mlclass.ex5.average_learning_curve import random_orders

Function = partial(FunctionSpec, "ex5")
ExtraFunction = partial(Function, origin="extra")

DAM = ProblemSize(m=12, n=8, hidden=8, m_val=21, lambda_=1)
SEED = 7  # Python shuffles from this seed, and Octave is handed the same shuffle


def restrict_to_least_squares(s: ProblemSize) -> ProblemSize:
    """As `converging`, but with lambda 0 too: fmincg finishes a small quadratic in a few steps."""
    return replace(samples.restrict_to_convergent(s), lambda_=min(s.lambda_, 10))


def sample_curve_sizes(rng: Rng, s: ProblemSize) -> Arguments:
    return *samples.sample_train_and_validation(rng, s), s.lambda_, np.array([s.m, 1, s.m - 2])


def sample_curve_lambdas(rng: Rng, s: ProblemSize) -> Arguments:
    return *samples.sample_train_and_validation(rng, s), np.array([s.lambda_, 0, 30])


def sample_split(rng: Rng, s: ProblemSize) -> Arguments:
    X, y = samples.sample_regression(rng, replace(s, m=s.m + 6))
    fractions = np.array([0.5, 0.25, 0.25] if s.edge else [0.6, 0.2, 0.2])
    return X, y, fractions, np.random.default_rng(SEED).permutation(len(y)) + 1


def split_with_seed(X: Array, y: Array, fractions: Array, _order: Array) -> Any:
    return ex5.split_data(X, y, fractions=fractions, seed=SEED)


def sample_selection(rng: Rng, s: ProblemSize) -> Arguments:
    X = samples.sample_features(rng, replace(s, m=s.m + 60, n=min(s.n, 2), edge=""))
    y = X[:, 0] ** (1 + s.m % 3) + rng.normal(0, 0.5, len(X))
    sets = [part for rows in np.split(np.arange(len(X)), [40, 52]) for part in (X[rows], y[rows])]
    return *sets, np.array([1, 2, 3]), np.array([0, 0.3, 10])


def compute_selection_rtol(X: Array, *_: Any) -> float:
    terms = ex5.polynomial_terms(X - X.mean(axis=0), 3)
    return compute_conditioning_rtol(add_ones(ex5.featureNormalize(terms)[0]))


def sample_random_orders(rng: Rng, s: ProblemSize) -> Arguments:
    orders, val_orders = random_orders(s.m, s.m_val, 3, SEED)
    return *samples.sample_train_and_validation(rng, s), s.lambda_, 3, orders + 1, val_orders + 1


def average_with_seed(*args: Any) -> Any:
    return ex5.average_learning_curve(*args[:5], draws=args[5], seed=SEED)


def sample_classifier_curve(rng: Rng, s: ProblemSize) -> Arguments:
    s = replace(widen_problem(s), edge="", lambda_=0.7)
    X, y, num_labels, lambda_ = samples.sample_one_vs_all(rng, s)
    return X[:25], y[:25], X[25:], y[25:], num_labels, lambda_, np.array([15, 25]), 3


def sample_predictions(rng: Rng, s: ProblemSize) -> Arguments:
    h = samples.sample_features(rng, replace(s, n=s.labels if s.m_val % 2 else 1))
    return samples.sample_classes(rng, s), h, s.hidden


def find_worst_one_based(y: Array, h: Array, count: int) -> Any:
    rows, errors = ex5.worst_examples(y, h, count=count)
    return rows + 1, errors


def sample_dam_data(rng: Rng, s: ProblemSize) -> Arguments:
    """Exercise 5's data at degree 8, or random data of any other size."""
    if (s.m, s.n) != (DAM.m, DAM.n):
        return *samples.sample_train_and_validation(rng, s), s.lambda_
    data = load_bundled("ex5data1.mat")
    X, mu, sigma = ex5.featureNormalize(ex5.polyFeatures(data["X"], 8))
    Xval = (ex5.polyFeatures(data["Xval"], 8) - mu) / sigma
    return add_ones(X), data["y"].ravel(), add_ones(Xval), data["yval"].ravel(), s.lambda_


def sample_bench_selection(rng: Rng, s: ProblemSize) -> Arguments:
    X, y, Xval, yval = samples.sample_train_and_validation(rng, s)
    held_out = Xval[:, 1:], yval
    return X[:, 1:], y, *held_out, *held_out, np.arange(1, 4), np.array([0, 0.1, 1, 10])


def sample_bench_classifier_curve(rng: Rng, s: ProblemSize) -> Arguments:
    X, y, num_labels, lambda_ = samples.sample_one_vs_all(rng, s)
    return X / 8, y, X[::4] / 8, y[::4], num_labels, lambda_, np.arange(1, 5) * s.m // 4, 5


FUNCTIONS = [
    Function(
        "linearRegCostFunction",
        "J grad",
        append_lambda(samples.sample_linear),
        points={"cost": 25, "gradient": 25},
        bench=BenchmarkSpec(DAM),
    ),
    Function(
        "trainLinearReg",
        "theta",
        append_lambda(samples.sample_regression),
        rtol=CONVERGED_RTOL,
        case_count=20,
        restrict_size=restrict_to_least_squares,
        origin="supplied",
        dependencies=("ex5/linearRegCostFunction",),
        bench=BenchmarkSpec(DAM),
    ),
    Function(
        "learningCurve",
        "error_train error_val",
        append_lambda(samples.sample_train_and_validation),
        rtol=CONVERGED_RTOL,
        case_count=8,
        restrict_size=restrict_to_least_squares,
        points={"learning curve": 20},
        dependencies=("ex5/linearRegCostFunction", "ex5/trainLinearReg"),
        bench=BenchmarkSpec(
            DAM,
            sample=sample_dam_data,
            headline={"1,000 x 10": ProblemSize(m=1000, n=9, m_val=300, lambda_=1)},
        ),
    ),
    Function(
        "polyFeatures",
        "X_poly",
        lambda rng, s: (samples.sample_features(rng, s)[:, 0], s.hidden),
        points={"polynomial features": 10},
        bench=BenchmarkSpec(DAM),
    ),
    Function(
        "featureNormalize",
        "X_norm mu sigma",
        samples.sample_unscaled,
        origin="supplied",
        bench=None,
    ),
    Function(
        "validationCurve",
        "lambda_vec error_train error_val",
        samples.sample_train_and_validation,
        rtol=CONVERGED_RTOL,
        case_count=6,
        restrict_size=restrict_to_convergent,
        points={"validation curve": 20},
        dependencies=("ex5/linearRegCostFunction", "ex5/trainLinearReg"),
        bench=BenchmarkSpec(replace(DAM, n=2)),
    ),
    ExtraFunction(
        "trainLinearReg",
        "theta",
        append_lambda(samples.sample_regression),
        rtol=CONVERGED_RTOL,
        case_count=12,
        restrict_size=restrict_to_least_squares,
        fixed_keywords={"solver": "fmincg"},
        variant="fmincg",
        bench=None,
    ),
    ExtraFunction(
        "learningCurve",
        "error_train error_val",
        sample_curve_sizes,
        keywords="sizes",
        variant="sizes",
        rtol=CONVERGED_RTOL,
        case_count=6,
        restrict_size=restrict_to_least_squares,
        bench=None,
    ),
    ExtraFunction(
        "validationCurve",
        "lambda_vec error_train error_val",
        sample_curve_lambdas,
        keywords="lambda_vec",
        rtol=CONVERGED_RTOL,
        case_count=6,
        restrict_size=restrict_to_convergent,
        fixed_keywords={"solver": "fmincg"},
        variant="fmincg",
        bench=None,
    ),
    ExtraFunction(
        "split_data",
        "X y Xval yval Xtest ytest",
        sample_split,
        port=split_with_seed,
        bench=BenchmarkSpec(EXAMS),
    ),
    ExtraFunction(
        "polynomial_terms",
        "terms",
        lambda rng, s: (samples.sample_features(rng, s), s.labels),
        bench=BenchmarkSpec(EXAMS),
    ),
    ExtraFunction(
        "select_model",
        "degree lambda_ theta error_val error_test",
        sample_selection,
        keywords="degrees lambda_vec",
        rtol=compute_selection_rtol,
        case_count=40,
        bench=BenchmarkSpec(replace(DAM, n=1), sample=sample_bench_selection),
    ),
    ExtraFunction(
        "average_learning_curve",
        "error_train error_val",
        sample_random_orders,
        case_count=40,
        port=average_with_seed,
        rtol=compute_conditioning_rtol,
        restrict_size=restrict_to_convergent,
        bench=BenchmarkSpec(DAM),
    ),
    ExtraFunction(
        "classifier_learning_curve",
        "error_train error_val",
        sample_classifier_curve,
        keywords="sizes max_iter",
        case_count=8,
        bench=BenchmarkSpec(CHIPS, sample=sample_bench_classifier_curve),
    ),
    ExtraFunction(
        "bias_or_variance",
        "verdict",
        lambda rng, s: tuple(rng.integers(0, 12, 3) / 4),
        bench=BenchmarkSpec(scaled_dimension=""),
    ),
    ExtraFunction(
        "worst_examples",
        "rows errors",
        sample_predictions,
        port=find_worst_one_based,
        bench=BenchmarkSpec(EXAMS),
    ),
]

DRIVERS = [
    Driver(
        "ex5",
        published={
            "cost": Published("303.993192"),
            "grad": Published("-15.303016 598.250744"),
            "best_lambda": Published("3"),
            "test_error": Published("3.8599"),
        },
        tolerances={
            "line_theta": CONVERGED_RTOL,
            "line_errors": CONVERGED_RTOL,
            "poly_errors_0": NOT_COMPARED,
            "poly_errors_1": 1e-5,
            "poly_errors_100": 1e-5,
            "curve_errors": [NOT_COMPARED] * 3 + [0.1, 1e-2] + [1e-5] * 5,
            "test_error": 1e-5,
            "averaged_errors": 1e-9,  # cond(X'X + 0.01 L) is up to 1e4
        },
    ),
]
