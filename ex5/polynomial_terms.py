import math

import numpy as np

from mlclass.common.validation import Array, Features, Size, constraint, validate_arguments

MAX_ENTRIES = 2**30  # 8 GB


@constraint
def require_terms_within_limit(X: Array, degree: int) -> None:
    m, n = len(X), X[0].size
    count = math.comb(n + degree, degree) - 1
    if count * m > MAX_ENTRIES:
        raise ValueError(
            f"degree {degree} makes {count:,} terms of {n} features, too many for {m:,} rows "
            f"(the limit is {MAX_ENTRIES:,} entries): lower the degree"
        )


@validate_arguments(require_terms_within_limit, X="m, n")
def polynomial_terms(X: Features, degree: Size) -> Array:
    """Every product of the columns of X up to this total degree: a, b, a², ab, b², a³, ...

    X is (m, n); the result is (m, C(n + degree, degree) - 1), without ones. One column gives
    polyFeatures, and two give mapFeature less its ones.

    Octave trap: find goes down columns, and np.nonzero along rows.
    """
    X = X.reshape(len(X), -1)
    n = X.shape[1]
    terms = []
    newest = np.ones((len(X), 1))
    last_factor = np.array([0])
    for _ in range(degree):
        # Extend each term only by its last factor or a later one, so that none comes twice
        parent, last_factor = np.nonzero(np.arange(n) >= last_factor[:, None])
        newest = newest[:, parent] * X[:, last_factor]
        terms.append(newest)
    return np.hstack(terms)
