"""Write the bundled data of exercises 7 and 8: a photograph, and seeded synthetic sets.

pip install --no-deps scikit-image==0.26.0
python tests/tools/make_data_ex7_ex8.py
"""

from importlib.metadata import distribution

import numpy as np
from PIL import Image
from scipy.io import savemat

from mlclass.common.datasets import BUNDLED, DATASETS

Generator = np.random.Generator
Variables = dict[str, np.ndarray]

MOVIES, USERS, RATINGS = 1682, 236, 35_000  # a quarter of the course's users, to train quickly
# A title shows its genre, so that a reader can see whether a recommendation makes sense.
GENRES = [
    ["Starship {}", "The Moons of {}", "Orbit over {}", "Robots of {}"],
    ["A Wedding in {}", "Love Letters from {}", "Sweethearts of {}", "A Kiss in {}"],
    ["Murder at {}", "The {} Heist", "Inspector {}", "The {} Alibi"],
    ["The Ghost of {}", "Nightmare at {}", "The {} Curse", "Crypt of {}"],
]
STARTS = "Brel Cav Dorn Esk Fen Grov Hul Jask Kelv Lorr Mirv Nesk Orv Prel Quen Tarv"
ENDINGS = "bray dune fold lisk mere nath quay rith stow vane wick zar"
# The driver's new user likes these films, which we make space films, and not those, romances.
LIKED, DISLIKED = [1, 12, 54, 64, 69, 183, 226, 355], [7, 66, 98]


def photograph() -> Variables:
    """Chelsea the cat, by Stefan van der Walt (CC0): the middle square, at 128 x 128."""
    file = distribution("scikit-image").locate_file("skimage/data/chelsea.png")
    with Image.open(str(file)) as image:
        small = image.resize((128, 128), Image.Resampling.LANCZOS, box=(90, 0, 390, 300))
    return {"A": np.asarray(small)}


def slanted_cloud(rng: Generator) -> Variables:
    """Two features that mostly rise together."""
    return {"X": rng.multivariate_normal([4, 5], [[1.4, 0.95], [0.95, 1.0]], 50)}


def three_clusters(rng: Generator) -> Variables:
    """Placed so that the driver's starting centroids take several rounds to find them."""
    centres = np.repeat([[1.8, 4.8], [3.2, 1.0], [6.1, 3.2]], 100, axis=0)
    return {"X": rng.permutation(centres + rng.normal(0, [0.85, 0.45], (300, 2)))}


def servers(rng: Generator, mu: np.ndarray, sigma: np.ndarray, m: int, faulty: int) -> Variables:
    """Normal readings, of which the last few are pushed outwards by 1.5 to 5 deviations."""
    y = np.arange(m)[:, None] >= m - faulty
    z = rng.normal(size=(m, len(mu)))
    z += y * z * rng.uniform(1.5, 5, (m, 1)) / np.linalg.norm(z, axis=1, keepdims=True)
    return {"X": mu + sigma * z, "y": y * 1.0}


def monitored(rng: Generator, mu: np.ndarray, sigma: np.ndarray, m: int, m_val: int) -> Variables:
    train, val = servers(rng, mu, sigma, m, m // 40), servers(rng, mu, sigma, m_val, 10)
    return {"X": train["X"].round(2), "Xval": val["X"].round(2), "yval": val["y"]}


def tastes(rng: Generator, genre: np.ndarray) -> Variables:
    """Ten features: a film's quality, its genre (four), and five that matter little."""
    X = np.column_stack(
        [rng.normal(3.2, 0.15, MOVIES), np.eye(4)[genre], rng.normal(0, 0.3, (MOVIES, 5))]
    )
    Theta = np.column_stack(
        [rng.normal(1, 0.05, USERS), rng.normal(0, 0.9, (USERS, 4)), rng.normal(0, 0.4, (USERS, 5))]
    )
    sizes = {"num_users": USERS, "num_movies": MOVIES, "num_features": 10}
    return {"X": X.round(2), "Theta": Theta.round(2)} | {
        name: np.array(float(size)) for name, size in sizes.items()
    }


def ratings(rng: Generator, X: np.ndarray, Theta: np.ndarray) -> Variables:
    """Noisy whole stars, more of them for early films and from keen users."""
    chance = np.outer(1 / (np.arange(MOVIES) + 3000), rng.lognormal(0, 0.7, USERS))
    chance[:5, :4] *= 6  # the corner on which the driver tries the cost
    R = np.zeros((MOVIES, USERS), bool)
    R.flat[rng.choice(R.size, RATINGS, replace=False, p=chance.ravel() / chance.sum())] = True
    stars = np.rint(X @ Theta.T + rng.normal(0, 0.5, R.shape)).clip(1, 5)
    return {"Y": stars * R, "R": R}


def titles(rng: Generator, genre: np.ndarray) -> str:
    """Each title has a made-up name of its own."""
    names = [a + b + c for a in STARTS.split() for b in "aeiou" for c in ENDINGS.split()]
    unused = [iter(rng.permutation(names)) for _ in GENRES]
    return "".join(
        f"{i} {rng.choice(GENRES[g]).format(next(unused[g]))}\n" for i, g in enumerate(genre, 1)
    )


if __name__ == "__main__":
    rng = np.random.default_rng(1)
    genre = rng.integers(0, len(GENRES), MOVIES)
    genre[np.subtract(LIKED, 1)], genre[np.subtract(DISLIKED, 1)] = 0, 1
    params = tastes(rng, genre)
    for name, variables in {
        "ex8_movieParams.mat": params,
        "ex8_movies.mat": ratings(rng, params["X"], params["Theta"]),
        "ex8data1.mat": monitored(rng, np.array([14.0, 16]), np.array([1.3, 1.1]), 307, 307),
        "ex8data2.mat": monitored(rng, rng.uniform(-12, 12, 11), rng.uniform(4, 8, 11), 1000, 100),
        "ex7data1.mat": slanted_cloud(rng),
        "ex7data2.mat": three_clusters(rng),
        "bird_small.mat": photograph(),
    }.items():
        savemat(BUNDLED / DATASETS[name].bundled, variables, do_compression=True)
    (BUNDLED / DATASETS["movie_ids.txt"].bundled).write_bytes(titles(rng, genre).encode())
