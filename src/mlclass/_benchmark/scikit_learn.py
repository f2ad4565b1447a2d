"""The workloads in scikit-learn, each by the fastest method that we know of there.

Each `prepare_` function takes mlclass's compared values and a workload's arguments. It returns the
call to time, and a function that converts that call's result to the course's outputs.
"""

import warnings
from bisect import bisect_left
from collections.abc import Callable
from typing import Any

import numpy as np
from scipy.sparse import csr_matrix
from scipy.spatial.distance import cdist
from sklearn import config_context
from sklearn._loss import HalfBinomialLoss
from sklearn.cluster import KMeans
from sklearn.decomposition import PCA
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.linear_model._linear_loss import LinearModelLoss
from sklearn.neural_network import MLPClassifier
from sklearn.preprocessing import PolynomialFeatures, StandardScaler
from sklearn.svm import SVC
from sklearn.utils._openmp_helpers import _openmp_effective_n_threads

from mlclass._course.ex3 import compute_one_vs_all_cost
from mlclass._course.ex6 import GRID_VALUES
from mlclass.common.validation import Array
from mlclass.ex4 import train_network
from mlclass.ex5.validationCurve import LAMBDAS

type Peer = tuple[Callable[[], Any], Callable[[Any], tuple[Any, ...]]]

EXTRA_ITERATIONS = 14  # L-BFGS needs about as many iterations as fmincg does
# Above this, the kernel matrix takes gigabytes, and sparse rows are the next fastest input.
MAX_PRECOMPUTED_ROWS = 10_000


def convert_to_tuple(outputs: Any) -> tuple[Any, ...]:
    return outputs if isinstance(outputs, tuple) else (outputs,)


def prepare_normal_equation(_: Any, X: Array, y: Array) -> Peer:
    return lambda: Ridge(0, fit_intercept=False, copy_X=False).fit(X, y).coef_, convert_to_tuple


def prepare_standardisation(_: Any, X: Array) -> Peer:
    scaler, bessel = StandardScaler(), np.sqrt(len(X) / (len(X) - 1))
    return lambda: scaler.fit_transform(X), lambda Z: (
        Z / bessel,
        scaler.mean_,
        scaler.scale_ * bessel,
    )


def prepare_feature_map(_: Any, X1: Array, X2: Array) -> Peer:
    X = np.column_stack([X1, X2])
    return lambda: PolynomialFeatures(6, order="F").fit_transform(X), convert_to_tuple


def prepare_logistic_cost(_: Any, theta: Array, X: Array, y: Array, lambda_: float) -> Peer:
    """The private routine under LogisticRegression. It keeps its intercept last."""
    loss = LinearModelLoss(HalfBinomialLoss(), fit_intercept=True)
    coef, X = np.roll(theta, -1), X[:, 1:].copy()
    return (
        lambda: loss.loss_gradient(
            coef, X, y, l2_reg_strength=lambda_ / len(y), n_threads=_openmp_effective_n_threads()
        ),
        lambda result: (result[0], np.roll(result[1], 1)),
    )


def fit_ridge(X: Array, y: Array, lambda_: float) -> Array:
    fit = Ridge(lambda_).fit(X[:, 1:], y)
    return np.append(fit.intercept_, fit.coef_)


def compute_errors(
    X: Array, y: Array, Xval: Array, yval: Array, lambda_: float
) -> tuple[float, float]:
    theta = fit_ridge(X, y, lambda_)
    return np.mean((X @ theta - y) ** 2) / 2, np.mean((Xval @ theta - yval) ** 2) / 2


def prepare_linear_training(_: Any, *args: Any) -> Peer:
    return lambda: fit_ridge(*args), convert_to_tuple


def prepare_learning_curve(_: Any, X: Array, y: Array, *rest: Any) -> Peer:
    sizes = range(1, len(y) + 1)
    return lambda: [compute_errors(X[:i], y[:i], *rest) for i in sizes], lambda e: tuple(
        np.transpose(e)
    )


def prepare_validation_curve(_: Any, X: Array, y: Array, Xval: Array, yval: Array) -> Peer:
    return (
        lambda: [compute_errors(X, y, Xval, yval, lambda_) for lambda_ in LAMBDAS],
        lambda e: (np.array(LAMBDAS), *np.transpose(e)),
    )


def bind_equal_cost_iterations(
    train: Callable[[int], Any],
    cost: Callable[[Any], float],
    expected: float,
    fmincg_iterations: int,
) -> Any:
    """Return a call of `train` with the fewest iterations whose `cost` reaches `expected`."""

    def train_quietly(max_iter: int) -> Any:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", ConvergenceWarning)
            return train(max_iter)

    iteration_count = 1 + bisect_left(
        range(1, fmincg_iterations + EXTRA_ITERATIONS),
        True,
        key=lambda k: cost(train_quietly(k)) <= expected,
    )
    return lambda: train_quietly(iteration_count)


def prepare_one_vs_all(
    expected: list[float],
    X: Array,
    y: Array,
    num_labels: int,
    lambda_: float,
    fmincg_iterations: int = 50,
) -> Peer:
    def train(max_iter: int) -> Array:
        model = LogisticRegression(alpha=lambda_, max_iter=max_iter, tol=0)
        fits = (model.fit(X, y == c) for c in range(1, num_labels + 1))
        return np.array([np.append(fit.intercept_, fit.coef_) for fit in fits])

    def cost(all_theta: Array) -> float:
        return compute_one_vs_all_cost((all_theta,), X, y, num_labels, lambda_)

    return bind_equal_cost_iterations(train, cost, expected[0], fmincg_iterations), convert_to_tuple


def prepare_network(
    expected: list[float],
    X: Array,
    y: Array,
    hidden: int,
    K: int,
    lambda_: float,
    fmincg_iterations: int,
    _: Any,
) -> Peer:
    Y = y[:, None] == np.arange(1, K + 1)  # given a matrix, it uses the course's cost, no softmax

    def train(max_iter: int) -> float:
        options = {"solver": "lbfgs", "alpha": lambda_, "max_iter": max_iter, "random_state": 0}
        return MLPClassifier([hidden], "logistic", **options).fit(X, Y).loss_

    return bind_equal_cost_iterations(train, float, expected[0], fmincg_iterations), lambda J: (
        None,
        [J],
    )


def prepare_mlclass_lbfgs(expected: list[float], *args: Any) -> Callable[[], Any]:
    *problem, fmincg_iterations, start = args

    def train(max_iter: int) -> Any:
        return train_network(*problem, max_iter=max_iter, initial_nn_params=start, solver="lbfgs")

    iteration_count = 1 + int(
        np.argmax(train(fmincg_iterations + EXTRA_ITERATIONS)[1] <= expected[0])
    )
    return lambda: train(iteration_count)


def prepare_k_means(_: Any, X: Array, start: Array, max_iters: int) -> Peer:
    """Lloyd's algorithm, which here is twice as fast as Elkan's."""
    model = KMeans(len(start), init=start, n_init=1, max_iter=max_iters, tol=0)
    return lambda: model.fit(X), lambda fit: (fit.cluster_centers_, fit.labels_ + 1)


def prepare_pca(_: Any, X: Array) -> Peer:
    """X is centred already. Its variances are over m - 1."""
    model, bessel = PCA(svd_solver="covariance_eigh"), (len(X) - 1) / len(X)
    return lambda: model.fit(X), lambda fit: (
        fit.components_.T,
        np.diag(fit.explained_variance_ * bessel),
    )


def prepare_spam_svm(_: Any, X: Array, y: Array, C: float, kernel: Any) -> Peer:
    """libsvm is fastest on a precomputed kernel. LinearSVC penalises b, so it does not apply."""

    def train() -> SVC:
        with config_context(assume_finite=True):
            if len(X) > MAX_PRECOMPUTED_ROWS:
                return SVC(C=C, kernel="linear", cache_size=1000).fit(csr_matrix(X), y)
            X_float32 = X.astype(np.float32)  # exact for 0s and 1s
            return SVC(C=C, kernel="precomputed").fit(X_float32 @ X_float32.T, y)

    def convert_model(svc: SVC) -> tuple[Any, ...]:
        beta = csr_matrix(svc.dual_coef_).toarray().ravel()
        return ({"alphas": abs(beta), "w": beta @ X[svc.support_]},)

    return train, convert_model


def prepare_grid_search(_: Any, X: Array, y: Array, Xval: Array, yval: Array) -> Peer:
    def search() -> Array:
        squares = cdist(np.vstack([X, Xval]), X, "sqeuclidean")
        errors = np.zeros((8, 8))
        with config_context(assume_finite=True, skip_parameter_validation=True):
            for j, sigma in enumerate(GRID_VALUES):
                K, Kval = np.split(np.exp(np.maximum(squares / (-2 * sigma**2), -300)), [len(X)])
                for i, C in enumerate(GRID_VALUES):
                    svc = SVC(C=C, kernel="precomputed").fit(K, y)
                    errors[i, j] = np.sum(svc.predict(Kval) != yval)
        return errors

    return search, lambda errors: tuple(
        np.take(GRID_VALUES, np.argwhere(errors == errors.min())[0])
    )


PEERS: dict[str, Callable[..., Peer]] = {
    "normalEqn": prepare_normal_equation,
    "featureNormalize": prepare_standardisation,
    "mapFeature": prepare_feature_map,
    "costFunctionReg": prepare_logistic_cost,
    "lrCostFunction": prepare_logistic_cost,
    "oneVsAll": prepare_one_vs_all,
    "train_network": prepare_network,
    "trainLinearReg": prepare_linear_training,
    "learningCurve": prepare_learning_curve,
    "validationCurve": prepare_validation_curve,
    "svmTrain": prepare_spam_svm,
    "dataset3Params": prepare_grid_search,
    "runkMeans": prepare_k_means,
    "pca": prepare_pca,
}
