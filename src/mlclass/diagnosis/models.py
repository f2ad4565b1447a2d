"""The course's three models, and the tree ensemble that estimates the achievable error.

Each `fit_` function returns a theta for each of `lambdas`. `K` is the class count, or 0.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn import ensemble
from sklearn.linear_model import LogisticRegression, Ridge

from mlclass.common import add_ones
from mlclass.ex2 import costFunctionReg, sigmoid
from mlclass.ex4 import train_network
from mlclass.ex5 import trainLinearReg

MAX_REFERENCE_ROWS = 30_000  # bounds the time to fit the trees
MAX_BOOSTING_SIZE = 300  # columns x classes; boosting grows a tree for each class
MIN_LOGISTIC_LAMBDA = 1e-8  # at 0, the cost of separable classes has no minimum
MAX_NEWTON_FEATURES, MAX_NEWTON_ITERATIONS = 150, 100
COST_RTOL = 1e-12  # a smaller increase of the cost is rounding error
SATURATED_LOGIT = 30  # the intercept for a class that has all of the training rows, or none
HIDDEN_UNITS, NETWORK_ITERATIONS = 25, 200


def fit_linear(X: np.ndarray, y: np.ndarray, lambdas: Sequence[float], K: int, seed: int) -> list:
    """Fit regularised linear regression, as in exercise 5."""
    # Ridge shares its work among the λs, and is fast with more features than rows.
    prefers_ridge = len(lambdas) > 1 or X.shape[1] > len(X)
    alphas = [lambda_ for lambda_ in lambdas if lambda_ and prefers_ridge]
    thetas = {}
    if alphas:
        ridge = Ridge(np.array(alphas)).fit(X[:, 1:], np.tile(y[:, None], len(alphas)))
        thetas = dict(zip(alphas, np.c_[ridge.intercept_, np.atleast_2d(ridge.coef_)], strict=True))
    return [
        thetas[lambda_] if lambda_ in thetas else trainLinearReg(X, y, lambda_)
        for lambda_ in lambdas
    ]


def fit_logistic(X: np.ndarray, y: np.ndarray, lambdas: Sequence[float], K: int, seed: int) -> list:
    """Fit one theta for two classes, as in exercise 2, or one-vs-all, as in exercise 3."""
    labels = [2] if K == 2 else range(1, K + 1)
    thetas = np.zeros((len(lambdas), len(labels), X.shape[1]))
    fit_path = _fit_by_newton if X.shape[1] < MAX_NEWTON_FEATURES else _fit_without_hessian
    order = np.argsort(lambdas)[::-1]  # each fit starts from that of the next larger λ
    path = np.maximum(lambdas, MIN_LOGISTIC_LAMBDA)[order]
    # A search needs less precision than the final fit.
    tolerance = 1e-4 if len(lambdas) > 1 else 1e-10 if X.size < 2e5 else 1e-6
    for k, label in enumerate(labels):
        is_label = y == label
        if is_label.all() or not is_label.any():
            thetas[:, k, 0] = SATURATED_LOGIT if is_label.any() else -SATURATED_LOGIT
        else:
            thetas[order, k] = list(fit_path(X, is_label * 1.0, path, tolerance))
    return list(thetas[:, 0] if K == 2 else thetas)


def _fit_by_newton(
    X: np.ndarray, y: np.ndarray, lambdas: np.ndarray, tolerance: float
) -> Iterator[np.ndarray]:
    """Yield a theta for each of `lambdas`, at which no entry of the gradient exceeds `tolerance`.

    scikit-learn has this method too, but its overhead is many times the work of a small fit.
    """
    theta = np.zeros(X.shape[1])
    for lambda_ in lambdas:
        penalty = np.diag(np.r_[MIN_LOGISTIC_LAMBDA, np.full(len(theta) - 1, lambda_)])
        J, grad = costFunctionReg(theta, X, y, lambda_)
        for _ in range(MAX_NEWTON_ITERATIONS):
            h = sigmoid(X @ theta)
            weighted = X * np.sqrt(h * (1 - h))[:, None]
            step = np.linalg.solve(weighted.T @ weighted + penalty, len(y) * grad)
            limit = J * (1 + COST_RTOL)
            J, grad = costFunctionReg(theta - step, X, y, lambda_)
            while J > limit:
                step /= 2
                J, grad = costFunctionReg(theta - step, X, y, lambda_)
            theta = theta - step
            if np.abs(grad).max() <= tolerance:
                break
        yield theta


def _fit_without_hessian(
    X: np.ndarray, y: np.ndarray, lambdas: np.ndarray, tolerance: float
) -> Iterator[np.ndarray]:
    """Like `_fit_by_newton`, for so many features that the Hessian is too slow to form."""
    solver, inputs = "lbfgs" if len(lambdas) > 1 else "newton-cg", np.ascontiguousarray(X[:, 1:])
    model = LogisticRegression(solver=solver, tol=tolerance, max_iter=300, warm_start=True)
    for lambda_ in lambdas:
        model.alpha = lambda_
        model.fit(inputs, y)
        yield np.r_[model.intercept_, model.coef_[0]]


def fit_network(X: np.ndarray, y: np.ndarray, lambdas: Sequence[float], K: int, seed: int) -> list:
    """Fit a network with one hidden layer, as in exercise 4."""
    options: dict[str, Any] = {"max_iter": NETWORK_ITERATIONS, "seed": seed}
    return [train_network(X[:, 1:], y, HIDDEN_UNITS, K, value, **options)[0] for value in lambdas]


def compute_logistic_h(X: np.ndarray, theta: np.ndarray) -> np.ndarray:
    """Return the (m, K) class scores of logistic regression."""
    z = X @ theta.T
    return sigmoid(np.c_[-z, z] if z.ndim == 1 else z)


def compute_network_h(X: np.ndarray, theta: list[np.ndarray]) -> np.ndarray:
    """Return the (m, K) activations of the output layer."""
    return sigmoid(add_ones(sigmoid(X @ theta[0].T)) @ theta[1].T)


@dataclass(frozen=True)
class ModelSpec:
    fit: Callable[..., list]
    compute_h: Callable[[np.ndarray, Any], np.ndarray]  # (m,) for a quantity, (m, K) for classes
    lambdas: tuple[float, ...]  # the search grid
    degree_lookahead: int  # how many degrees beyond the best one are tried
    max_search_cost: float  # of one degree, in rows x features²


MODELS = frozendict(
    linear=ModelSpec(fit_linear, np.matmul, (0, 1e-3, 0.01, 0.1, 0.3, 1, 3, 10, 30, 100), 3, 5e9),
    logistic=ModelSpec(fit_logistic, compute_logistic_h, (0.01, 0.1, 1, 3, 10, 30, 300), 2, 1.2e9),
    network=ModelSpec(fit_network, compute_network_h, (0.01, 0.1, 0.3, 1, 3, 10), 0, 0),
)


def run_reference_model(
    Z: np.ndarray, y: np.ndarray, train: np.ndarray, val: np.ndarray, K: int
) -> tuple[str, np.ndarray]:
    """Fit trees to the rows `train` of `Z` and `y`. Return their name, and h for the rows `val`."""
    X, y = Z[train[:MAX_REFERENCE_ROWS]], y[train[:MAX_REFERENCE_ROWS]]
    m, task = len(y), "Classifier" if K else "Regressor"
    if Z.shape[1] * (K if K > 2 else 1) <= MAX_BOOSTING_SIZE:
        min_class_count = np.unique(y, return_counts=True)[1].min() if K else m
        name = "boosted trees"
        model = getattr(ensemble, f"HistGradientBoosting{task}")(
            learning_rate=0.1 if m > 200 else 0.25,
            max_iter=100 if m > 200 else 15,
            min_samples_leaf=min(m // 30 + 1, 20),
            l2_regularization=1,
            early_stopping=bool(m > 500 and min_class_count >= 10),
            random_state=0,
        )
    else:
        name = "randomised trees"
        model = getattr(ensemble, f"ExtraTrees{task}")(max_features="sqrt", random_state=0)
    model.fit(X, y)
    if not K:
        return name, model.predict(Z[val])
    # A class without a training row has no column of probabilities.
    h = model.predict_proba(Z[val])[:, : len(model.classes_)]
    return name, h @ np.eye(K)[model.classes_.astype(int) - 1]
