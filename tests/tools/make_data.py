"""Write the bundled stand-ins for the course's data: seeded synthetic sets, and network weights."""

import numpy as np
from scipy.io import savemat

from mlclass.common.datasets import BUNDLED, DATASETS, load_dataset
from mlclass.ex2 import sigmoid
from mlclass.ex4 import train_network

Generator = np.random.Generator


def profits(rng: Generator) -> np.ndarray:
    """A noisy line, with many small cities and a few large ones."""
    population = 5 + rng.gamma(0.9, 3.8, 97)
    return np.column_stack([population, -3.5 + 1.15 * population + rng.normal(0, 2.6, 97)])


def houses(rng: Generator) -> np.ndarray:
    """Two correlated features, one a thousand times the size of the other."""
    area = np.round(rng.lognormal(7.55, 0.36, 47))
    bedrooms = np.round(1.9 + area / 1600 + rng.normal(0, 0.6, 47)).clip(1, 5)
    price = 80_000 + 140 * area - 6000 * bedrooms + rng.normal(0, 55_000, 47)
    return np.column_stack([area, bedrooms, np.round(price, -2)])


def admissions(rng: Generator) -> np.ndarray:
    """Two classes that a line nearly separates, on unscaled features."""
    scores = rng.uniform(30, 100, (100, 2))
    return np.column_stack([scores, rng.random(100) < sigmoid(scores @ [0.19, 0.18] - 23)])


def microchips(rng: Generator) -> np.ndarray:
    """A tilted oval inside a ring, with overlap: no line will do, and degree 6 overfits."""
    radius, angle = 1.1 * np.sqrt(rng.random(118)), rng.uniform(0, 2 * np.pi, 118)
    u, v = radius * np.cos(angle), radius * np.sin(angle)
    passed = rng.random(118) < sigmoid(11 * (0.76 - radius))
    return np.column_stack([0.1 + 0.9 * u - 0.2 * v, 0.2 + 0.85 * v - 0.15 * u, passed])


def dam(rng: Generator) -> dict[str, np.ndarray]:
    """A curve seen at 12 points: a line underfits, and degree 8 overfits unless regularised."""
    sets = {}
    for suffix, m in ("", 12), ("val", 21), ("test", 21):
        x = rng.uniform(-48, 42, (m, 1))
        sets["X" + suffix] = x
        sets["y" + suffix] = 1.5 + 6 * np.exp(x / 20) + rng.normal(0, 2, x.shape)
    return sets


if __name__ == "__main__":
    for name, make, columns in (
        ("ex1data1.txt", profits, "population (10,000s), profit ($10,000s)"),
        ("ex1data2.txt", houses, "area (sq ft), bedrooms, price ($)"),
        ("ex2data1.txt", admissions, "exam 1, exam 2, admitted"),
        ("ex2data2.txt", microchips, "test 1, test 2, accepted"),
    ):
        table = make(np.random.default_rng(1))
        header = f"Synthetic data, not the course's: {columns}"
        np.savetxt(BUNDLED / DATASETS[name].bundled, table, "%.6g", ",", header=header)
    # Twelve points vary a lot. With this seed the curves fit the course's axes.
    savemat(BUNDLED / DATASETS["ex5data1.mat"].bundled, dam(np.random.default_rng(10592)))

    digits = load_dataset("ex4data1.mat")
    (Theta1, Theta2), _ = train_network(digits["X"], digits["y"], 25, 10, 1.0, max_iter=70)
    savemat(BUNDLED / DATASETS["ex4weights.mat"].bundled, {"Theta1": Theta1, "Theta2": Theta2})
