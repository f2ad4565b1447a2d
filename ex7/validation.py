"""Exercise 7's constraints between arguments, other than their shapes."""

from mlclass.common.validation import Array, Constraint, constraint, format_count, reject_non_finite

MAX_MAGNITUDE = 1e150  # a sum of 1e7 squares of twice this is still finite


@constraint
def require_enough_examples(X: Array, K: int) -> None:
    if len(X) < K:
        raise ValueError(
            f"X has {format_count(len(X), 'row')}, too few for K = {K} clusters: "
            "each needs an example"
        )


@constraint
def require_example_per_centroid(X: Array, initial_centroids: Array) -> None:
    require_enough_examples.validate(X, len(initial_centroids))


@constraint
def require_enough_components(U: Array, K: int) -> None:
    if U.shape[1] < K:
        raise ValueError(
            f"K is {K}, but U has only {format_count(U.shape[1], 'column')}: each is one component"
        )


def require_finite_squares(name: str) -> Constraint:
    """Return a Constraint: the squares of matrix `name` do not overflow, and so cannot tie."""

    def validate(X: Array) -> None:
        if max(X.max(), -X.min()) > MAX_MAGNITUDE:
            reject_non_finite({name: X})
            raise ValueError(f"{name} has numbers too large to square: scale the features first")

    return Constraint(validate, [name])
