"""Exercise 7: k-means, and principal component analysis."""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from mlclass import ex7
from mlclass._course import samples
from mlclass._course.driver import Driver, Published
from mlclass._course.ex3 import load_bundled
from mlclass._course.samples import Arguments, ProblemSize, Rng
from mlclass._course.spec import BenchmarkSpec, FunctionSpec
from mlclass.common.validation import Array

Function = partial(FunctionSpec, "ex7")

PICTURE = ProblemSize(m=16_384, n=3, labels=16, steps=10)  # labels is K, throughout
FACES = ProblemSize(m=5000, n=1024, labels=100)


def sample_points_and_centroids(rng: Rng, s: ProblemSize) -> Arguments:
    """At scales up to a million, which defeat a search that starts from some large distance."""
    scale = 1 if s.edge == "ties" else 10.0 ** rng.integers(-1, 7)
    centroids = samples.sample_features(rng, replace(s, m=s.labels))
    return scale * samples.sample_features(rng, s), scale * centroids


def sample_assignment(rng: Rng, s: ProblemSize) -> Arguments:
    """Clusters of unequal sizes. Each that is used has two examples or more, if there are two."""
    K = np.clip((s.m - 1) // 2, 1, s.labels).item()
    used = K - (s.edge == "a label that never occurs")
    idx = np.concatenate([np.arange(2 * used) % used, rng.integers(used, size=s.m)])[: s.m]
    return samples.sample_features(rng, s), rng.permutation(idx) + 1.0, K


def sample_k_means_problem(rng: Rng, s: ProblemSize) -> Arguments:
    """No iteration leaves a cluster empty or with one example, where solutions differ."""
    m = s.m + 30 * (s.m > 8)
    K, max_iters = np.clip(m // 3, 1, s.labels).item(), 1 + s.steps % 5
    while True:
        X = samples.sample_features(rng, replace(s, m=m))
        start = X[:K].copy()
        assigned = (ex7.runkMeans(X, start, i + 1)[1] for i in range(max_iters))
        if m == 1 or all(np.bincount(idx, minlength=K + 1)[1:].min() > 1 for idx in assigned):
            return X, start, max_iters


def sample_numbered_rows(rng: Rng, s: ProblemSize) -> Arguments:
    """Row i is i plus the same fractions. K is near m, so that a draw with replacement repeats."""
    X = rng.permutation(s.m)[:, None] + np.arange(1, s.n + 1) / 16
    return X, max(1, s.m - s.m_val % 3)


def summarise_centroids(centroids: Array) -> Array:
    """What two draws from `numbered_rows` share: how many rows differ, and that each is whole."""
    centroids = np.atleast_2d(centroids)
    return np.append(centroids - np.floor(centroids[:, :1]), len(np.unique(centroids, axis=0)))


def limit_null_space(s: ProblemSize) -> ProblemSize:
    """With two or more directions of no variance, any rotation of them would be right."""
    return replace(s, n=min(s.n, s.m + 1))


def normalise_signs(U: Any) -> Array:
    """Each column with one of its two signs. S is unchanged."""
    return U * np.sign(np.sqrt(np.arange(2, len(U) + 2)) @ U)


def sample_components(rng: Rng, s: ProblemSize) -> tuple[Array, int]:
    """U, which is orthogonal but not symmetric, and K."""
    U, _ = np.linalg.qr(rng.normal(size=(s.n, s.n)))
    K = s.labels if s.labels < s.n else 1 + s.m % s.n
    return U * rng.choice([-1, 1], s.n) @ np.roll(np.eye(s.n), 1, axis=0), K


def sample_projection(rng: Rng, s: ProblemSize) -> Arguments:
    return samples.sample_features(rng, s), *sample_components(rng, s)


def sample_recovery(rng: Rng, s: ProblemSize) -> Arguments:
    U, K = sample_components(rng, s)
    return samples.sample_features(rng, replace(s, n=K)), U, K


def sample_picture(rng: Rng, s: ProblemSize) -> Arguments:
    """The bundled picture's pixels, repeated to make m, with a start and a number of iterations."""
    pixels = load_bundled("bird_small.mat")["A"].reshape(-1, 3) / 255
    return np.resize(pixels, (s.m, 3)), ex7.kMeansInitCentroids(pixels, s.labels, seed=rng), s.steps


def compute_distortion(outputs: Arguments, X: Array, *_: Any) -> float:
    centroids, idx = outputs
    return np.sum((X - centroids[np.ravel(idx).astype(int) - 1]) ** 2) / len(X)


def sample_correlated_features(rng: Rng, s: ProblemSize) -> Arguments:
    """Centred, with variances far enough apart that every component is well defined."""
    X = rng.normal(0, np.linspace(1, 0.2, s.n), (s.m, s.n)) @ sample_components(rng, s)[0]
    return (X - X.mean(axis=0),)


FUNCTIONS = [
    Function(
        "findClosestCentroids",
        "idx",
        sample_points_and_centroids,
        points={"closest centroids": 30},
        bench=BenchmarkSpec(PICTURE, sample=lambda rng, s: sample_picture(rng, s)[:2]),
    ),
    Function(
        "computeCentroids",
        "centroids",
        sample_assignment,
        points={"centroid means": 30},
        bench=BenchmarkSpec(PICTURE),
    ),
    Function(
        "kMeansInitCentroids",
        "centroids",
        sample_numbered_rows,
        summarise=summarise_centroids,
        bench=BenchmarkSpec(
            PICTURE, sample=lambda rng, s: (sample_numbered_rows(rng, s)[0], s.labels)
        ),
    ),
    Function(
        "runkMeans",
        "centroids idx",
        sample_k_means_problem,
        origin="supplied",
        dependencies=("ex7/findClosestCentroids", "ex7/computeCentroids"),
        bench=BenchmarkSpec(
            PICTURE,
            sample=sample_picture,
            cost=compute_distortion,
            headline={"the picture": PICTURE},
        ),
    ),
    Function(
        "pca",
        "U S",
        lambda rng, s: (samples.sample_features(rng, s),),
        restrict_size=limit_null_space,
        summarise=normalise_signs,
        points={"principal components": 20},
        bench=BenchmarkSpec(
            FACES,
            max_scale=10,
            sample=sample_correlated_features,
            headline={"5,000 x 1,024": FACES},
        ),
    ),
    Function(
        "projectData",
        "Z",
        sample_projection,
        points={"projection": 10},
        bench=BenchmarkSpec(FACES, max_scale=10),
    ),
    Function(
        "recoverData",
        "X_rec",
        sample_recovery,
        points={"recovery": 10},
        bench=BenchmarkSpec(FACES, max_scale=10),
    ),
]

DRIVERS = [
    Driver(
        "ex7",
        published={
            "idx": Published("1 3 2"),
            "centroids_1": Published("2.428301 3.157924 5.813503 2.633656 7.119387 3.616684"),
        },
        learner_tolerances={"distortion": 0.6},
    ),
    Driver(
        "ex7_pca",
        published={
            "U1": Published("-0.707107 -0.707107"),
            "Z": Published("1.481274"),
            "X_rec": Published("-1.047419 -1.047419"),
        },
    ),
]
