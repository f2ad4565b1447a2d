from mlclass.common.figures import current_axes
from mlclass.common.validation import Matrix, Size, Vector, require_labels, validate_arguments
from mlclass.ex7.drawLine import drawLine
from mlclass.ex7.plotDataPoints import plotDataPoints


@validate_arguments(
    require_labels("idx", "K"), X="m, n", centroids="K, n", previous="K, n", idx="m"
)
def plotProgresskMeans(
    X: Matrix, centroids: Matrix, previous: Matrix, idx: Vector, K: Size, i: Size
) -> None:
    """Add round i of k-means to the current figure: the clusters, and each centroid's move.

    X is (m, n), centroids and previous are (K, n), and idx is (m,), from 1 to K.

    Octave trap: there is no `hold on`. Rounds add to one figure until you open another.
    """
    plotDataPoints(X, idx, K)
    current_axes().plot(centroids[:, 0], centroids[:, 1], "kx", markersize=9, markeredgewidth=2)
    for k in range(K):
        drawLine(previous[k], centroids[k], "k-")
    current_axes().set_title(f"Round {i}")
