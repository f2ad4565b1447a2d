from mlclass.common.acceleration import evaluate_in_blocks
from mlclass.common.validation import Matrix, Vector, validate_arguments


@validate_arguments(X="m, n + 1", y="m", theta="n + 1")
@evaluate_in_blocks
def computeCost(X: Matrix, y: Vector, theta: Vector) -> float:
    """The cost of a linear fit: J = ‖Xθ - y‖² / 2m.

    X is (m, n + 1), with its column of ones; y is (m,); theta is (n + 1,).

    Octave trap: a flat X @ theta minus a column y broadcasts to m x m, without an error.
    """
    m = len(y)
    errors = X @ theta - y
    J = errors @ errors / (2 * m)
    return J


computeCostMulti = computeCost  # vectorised code is the same for any number of features
