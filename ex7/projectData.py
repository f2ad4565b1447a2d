from mlclass.common.validation import Array, Matrix, Rows, Size, validate_arguments
from mlclass.ex7.validation import require_enough_components


@validate_arguments(require_enough_components, X="m, n", U="n, components")
def projectData(X: Rows, U: Matrix, K: Size) -> Array:
    """Each example's coordinates along the first K components: zᵢₖ = xᵢ · uₖ.

    X is (m, n), U is (n, n) with a component in each column, and the result is (m, K).

    Octave trap: U(:, 1:K) is U[:, :K]. U[:, 1:K] drops the first component, and U[:K] takes rows.
    """
    U_reduce = U[:, :K]
    Z = X @ U_reduce
    return Z
