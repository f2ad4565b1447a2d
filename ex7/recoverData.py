from mlclass.common.validation import Array, Matrix, Rows, Size, validate_arguments
from mlclass.ex7.validation import require_enough_components


@validate_arguments(require_enough_components, Z="m, K")
def recoverData(Z: Rows, U: Matrix, K: Size) -> Array:
    """Go back from coordinates to the original features: xᵢ ≈ Σₖ zᵢₖ uₖ.

    Z is (m, K), U is (n, n) with a component in each column, and the result is (m, n).

    Octave trap: with K = 1, U[:, 0] is flat and .T does nothing to it. U[:, :K] stays a matrix.
    """
    U_reduce = U[:, :K]
    X_rec = Z @ U_reduce.T
    return X_rec
