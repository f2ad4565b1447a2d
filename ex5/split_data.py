import numpy as np

from mlclass.common.validation import (
    Array,
    Features,
    NonNegatives,
    Seed,
    Vector,
    validate_arguments,
)


@validate_arguments(X="m, n", y="m")
def split_data(
    X: Features, y: Vector, *, fractions: NonNegatives = (0.6, 0.2, 0.2), seed: Seed = 0
) -> tuple[Array, ...]:
    """Shuffle the examples and cut them into X, y, Xval, yval, Xtest, ytest.

    X is (m, n) and y is (m,). With fractions=(0.7, 0.3) there are two sets and four outputs.

    Octave trap: randperm(m) counts from 1, and rng.permutation(m) from 0.
    """
    m = len(y)
    if abs(sum(fractions) - 1) > 1e-9:
        raise ValueError(f"fractions add up to {sum(fractions):g}, but must add up to 1")
    cuts = np.floor(m * np.cumsum(fractions) + 0.5 + 1e-9).astype(int)  # halves round up
    sets = np.split(np.random.default_rng(seed).permutation(m), cuts[:-1])
    if not all(map(len, sets)):
        raise ValueError(f"X has {m} rows, too few to give each of the {len(sets)} sets one")
    return tuple(part for rows in sets for part in (X.take(rows, axis=0), y[rows]))
