from mlclass.common.acceleration import reuse_prefilter, stop_at_fixed_point
from mlclass.common.validation import Array, Callback, Integers, Matrix, Size, validate_arguments
from mlclass.ex7.computeCentroids import computeCentroids
from mlclass.ex7.findClosestCentroids import findClosestCentroids
from mlclass.ex7.plotProgresskMeans import plotProgresskMeans
from mlclass.ex7.validation import require_example_per_centroid, require_finite_squares


@validate_arguments(
    require_example_per_centroid, require_finite_squares("X"), X="m, n", initial_centroids="K, n"
)
@reuse_prefilter
@stop_at_fixed_point
def runkMeans(
    X: Matrix,
    initial_centroids: Matrix,
    max_iters: Size,
    plot_progress: bool = False,
    *,
    findClosestCentroids: Callback = findClosestCentroids,
    computeCentroids: Callback = computeCentroids,
) -> tuple[Array, Integers]:
    """Run max_iters rounds of k-means. Returns the centroids and idx.

    X is (m, n), the centroids are (K, n), and idx is (m,), from 1 to K. idx is from before the
    last move: findClosestCentroids gives the final one. plot_progress draws each round.
    To run your own two steps, pass them by name.

    Beyond the course: once no centroid moves, the remaining rounds are skipped. They would change
    nothing.

    Octave trap: `previous = centroids` makes no copy here, so the move must make a new array.
    """
    K = len(initial_centroids)
    centroids = initial_centroids
    for i in range(1, max_iters + 1):
        # Assign, then move
        previous = centroids
        idx = findClosestCentroids(X, centroids)
        centroids = computeCentroids(X, idx, K)
        if plot_progress:
            plotProgresskMeans(X, centroids, previous, idx, K, i)
    return centroids, idx
