"""Exercise 8: anomaly detection, and collaborative filtering."""

from functools import partial

import numpy as np

from mlclass import ex8
from mlclass._course import samples
from mlclass._course.driver import Driver, Published
from mlclass._course.samples import Arguments, ProblemSize, Rng
from mlclass._course.spec import ITERATE_RTOL, BenchmarkSpec, FunctionSpec

Function = partial(FunctionSpec, "ex8")
ExtraFunction = partial(Function, origin="extra")

SERVERS = ProblemSize(m=1000, n=11)
# For ratings, m counts the movies, m_val the users and n the features.
MOVIES = ProblemSize(m=1682, m_val=943, n=10, lambda_=10, steps=100)


def sample_gaussian(rng: Rng, s: ProblemSize) -> Arguments:
    """X, mu, and alternately variances or a whole covariance matrix."""
    X, mu, Sigma2 = (
        samples.sample_features(rng, s),
        rng.normal(0, 0.5, s.n),
        rng.uniform(0.5, 2, s.n),
    )
    if s.m % 2:
        mixing = rng.normal(0, 0.5, (s.n, s.n))
        return X, mu, np.diag(Sigma2) + mixing @ mixing.T
    return X, mu, Sigma2


def sample_densities(rng: Rng, s: ProblemSize) -> Arguments:
    """Anomalies tend to have the lower densities, but no threshold separates them.

    No two different counts share the best F1: as 2PR / (P + R), rounding would choose between them.
    """
    for _ in range(100):  # on very few examples, no draw may suit
        yval = 1.0 * (np.arange(s.m) < 2 + s.m // 4) * (s.edge != "a label that never occurs")
        pval = rng.uniform(0.05, 1, s.m) * np.where(yval, 0.6, 1) * 10.0 ** -rng.integers(0, 4)
        if s.edge == "ties":  # every density is on the grid, exactly
            pval = np.append(np.rint(pval / pval.max() * 10)[1:] * 100, [0, 1000]) / 1024
            yval = np.append(yval[1:], [1, 0])
        tp = np.cumsum(yval[np.argsort(pval)])
        F1 = 2 * tp / (np.arange(1, len(tp) + 1) + yval.sum())
        suits = np.sum(F1.max() == F1) == 1 > F1.max() and F1.argmax() < s.m - 1
        if s.edge or suits:
            break
    order = rng.permutation(len(yval))
    return yval[order], pval[order]


def sample_ratings(rng: Rng, s: ProblemSize) -> Arguments:
    """Y and R. In a third of the cases Y is not 0 where R is, and R alone says what counts."""
    R = 1.0 * (rng.random((s.m, s.m_val)) < 0.5)
    R[np.arange(s.m), rng.integers(s.m_val, size=s.m)] = 1
    return rng.integers(1, 6, R.shape) * (R if s.steps % 3 else 1.0), R


def sample_filtering(rng: Rng, s: ProblemSize) -> Arguments:
    params = rng.normal(0.3, 1, (s.m + s.m_val) * s.n)
    return params, *sample_ratings(rng, s), s.m_val, s.m, s.n, s.lambda_


def sample_training(rng: Rng, s: ProblemSize) -> Arguments:
    params, Y, R, *_ = sample_filtering(rng, s)
    return Y, R, s.n, min(s.lambda_, 3), s.m_val, params


def sample_movie_ratings(rng: Rng, s: ProblemSize) -> Arguments:
    """Integer stars from three hidden features. As in the course's data, 6.3% are rated."""
    stars = 3.5 + rng.normal(0, 0.7, (s.m, 3)) @ rng.normal(0, 0.7, (3, s.m_val))
    R = rng.random(stars.shape) < 0.063
    return R * np.rint(stars + rng.normal(0, 0.7, R.shape)).clip(1, 5), R


def sample_movie_cost(rng: Rng, s: ProblemSize) -> Arguments:
    params = rng.normal(size=(s.m + s.m_val) * s.n)
    return params, *sample_movie_ratings(rng, s), s.m_val, s.m, s.n, s.lambda_


def sample_movie_training(rng: Rng, s: ProblemSize) -> Arguments:
    params, Y, R, *_ = sample_movie_cost(rng, s)
    return ex8.normalizeRatings(Y, R)[0], R, s.n, s.lambda_, s.steps, params


FUNCTIONS = [
    Function(
        "estimateGaussian",
        "mu sigma2",
        samples.sample_unscaled,
        points={"mean and variance": 15},
        bench=BenchmarkSpec(SERVERS),
    ),
    Function(
        "multivariateGaussian",
        "p",
        sample_gaussian,
        origin="supplied",
        bench=BenchmarkSpec(SERVERS),
    ),
    Function(
        "selectThreshold",
        "bestEpsilon bestF1",
        sample_densities,
        rtol=1e-15,
        case_count=36,
        points={"threshold": 15},
        bench=BenchmarkSpec(ProblemSize(m=307)),
    ),
    Function(
        "cofiCostFunc",
        "J grad",
        sample_filtering,
        points={"cost": 20, "gradient": 30, "regularised cost": 10, "regularised gradient": 10},
        bench=BenchmarkSpec(MOVIES, max_scale=10, sample=sample_movie_cost),
    ),
    Function(
        "normalizeRatings",
        "Ynorm Ymean",
        sample_ratings,
        origin="supplied",
        bench=BenchmarkSpec(MOVIES, max_scale=10, sample=sample_movie_ratings),
    ),
    ExtraFunction(
        "train_recommender",
        "X Theta costs",
        sample_training,
        rtol=ITERATE_RTOL,
        case_count=18,
        keywords="max_iter initial_params",
        bench=BenchmarkSpec(
            MOVIES,
            max_scale=10,
            sample=sample_movie_training,
            cost=lambda outputs, *_: np.ravel(outputs[2])[-1],
            headline={"100,000 ratings": MOVIES},
        ),
    ),
    # The course's own garbles one title, so a user's copy is not compared with the reference.
    ExtraFunction(
        "loadMovieList",
        "movieList",
        lambda rng, s: (),
        rtol=0,
        case_count=1,
        bench=BenchmarkSpec(scaled_dimension=""),
    ),
    # Each language draws its own problem, so they share only the verdict on each entry.
    ExtraFunction(
        "checkCostFunction",
        "~ ~ ~ off",
        lambda _, s: (min(s.lambda_, 3),),
        case_count=6,
        fixed_keywords={"quiet": True},
        bench=BenchmarkSpec(scaled_dimension=""),
    ),
]

DRIVERS = [
    Driver(
        "ex8",
        published={
            "epsilon": Published("8.99e-05"),
            "F1": Published("0.875"),
            "epsilon_11": Published("1.38e-18", file_count=2),
            "F1_11": Published("0.615385", file_count=2),
        },
    ),
    Driver(
        "ex8_cofi",
        published={
            "cost": Published("22.22", file_count=2),
            "cost_regularised": Published("31.34", file_count=2),
            "gradient_check": Published("0", atol=1e-9, file_count=0),
            "gradient_check_regularised": Published("0", atol=1e-9, file_count=0),
        },
        tolerances={
            "trained_cost": 1e-3,
            "top_ten": 1e-2,
        },
    ),
]
