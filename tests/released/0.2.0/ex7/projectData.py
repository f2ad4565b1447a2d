import numpy as np


def projectData(X, U, K):
    """Each example's coordinates along the first K components: zᵢₖ = xᵢ · uₖ.

    X is (m, n), U is (n, n) with a component in each column, and the result is (m, K).

    Octave trap: U(:, 1:K) is U[:, :K]. U[:, 1:K] drops the first component, and U[:K] takes rows.
    """
    # Replace the next line with your code, ending in: return Z
    raise NotImplementedError("projectData")
