import numpy as np

from mlclass.common.validation import Array, Matrix, Vector, validate_arguments
from mlclass.ex1.extensions import stabilise_normal_equation


@validate_arguments(X="m, n + 1", y="m")
@stabilise_normal_equation
def normalEqn(X: Matrix, y: Vector) -> Array:
    """The least-squares theta in one step: θ = (XᵀX)⁻¹ Xᵀy.

    X is (m, n + 1), with its column of ones; y is (m,); theta is (n + 1,). Where many thetas fit
    equally well, this is the shortest.

    Beyond the course: the keyword `lambda_` makes it (XᵀX + λL)⁻¹ Xᵀy, where L is the identity
    less its first entry. Where forming XᵀX would lose digits, the same theta is found by QR.

    Octave trap: `*` and `** -1` work entry by entry here. Write @ and np.linalg.pinv.
    """
    theta = np.linalg.pinv(X.T @ X) @ X.T @ y
    return theta
