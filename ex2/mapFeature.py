import numpy as np

from mlclass.common.validation import Array, Size, Vector, validate_arguments


@validate_arguments(X1="m", X2="m")
def mapFeature(X1: Vector, X2: Vector, *, degree: Size = 6) -> Array:
    """Every product of powers of a = X1 and b = X2 up to `degree`: 1, a, b, a², ab, b², ... b⁶.

    X1 and X2 are (m,) or two numbers. The result is (m, 28) at degree 6, ones included.

    Octave trap: [out, terms] grows a matrix there. Here, gather the columns in a list.
    """
    terms = [np.ones(len(X1))]
    out = terms
    for _ in range(degree):
        # One degree higher: a times each term, then b times the last
        terms = [X1 * term for term in terms] + [X2 * terms[-1]]
        out = out + terms
    return np.array(out).T
