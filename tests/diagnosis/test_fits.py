"""The fits are scikit-learn's on the same split, and the test rows do not affect them."""

import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.multiclass import OneVsRestClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import PolynomialFeatures, StandardScaler

from mlclass.diagnosis import diagnose


def make_table(m, n, classes=0):
    rng = np.random.default_rng(1)
    X = rng.normal(size=(m, n))
    y = X[:, 0] + X[:, 1] ** 2 + rng.normal(size=m)
    if classes:
        y = np.digitize(y, np.quantile(y, np.arange(1, classes) / classes))
    return X * rng.uniform(1, 100, n) + 2000, y


def fit_scikit_learn(result, X, y):
    train = result.rows["train"]
    # StandardScaler divides by m where the course divides by m - 1, which rescales lambda.
    alpha = result.lambda_ * len(train) / (len(train) - 1)
    if result.model == "linear":
        estimator = Ridge(alpha)
    else:
        estimator = OneVsRestClassifier(
            LogisticRegression(alpha=alpha, solver="newton-cg", tol=1e-12)
        )
    terms = PolynomialFeatures(result.degree, include_bias=False)
    return make_pipeline(StandardScaler(), terms, StandardScaler(), estimator).fit(
        X[train], y[train]
    )


@pytest.mark.parametrize(("m", "n", "degree"), [(200, 3, None), (200, 2, 5), (30, 50, 1)])
def test_linear(m, n, degree):
    X, y = make_table(m, n)
    result = diagnose(np.c_[X, y], degree=degree, lambda_=0.3)
    h = fit_scikit_learn(result, X, y).predict(X)
    np.testing.assert_allclose(result.predict(X), h, atol=1e-8)
    for subset, rows in result.rows.items():
        assert getattr(result, f"error_{subset}") == pytest.approx(np.mean((h - y)[rows] ** 2) / 2)


@pytest.mark.parametrize(
    ("m", "n", "classes"), [(200, 3, 2), (200, 2, 3), (30, 50, 2), (30, 160, 2)]
)
def test_logistic(m, n, classes):
    X, y = make_table(m, n, classes)
    result = diagnose(np.c_[X, y])
    expected = fit_scikit_learn(result, X, y)
    scores = result.features(X) @ result.theta.T
    np.testing.assert_allclose(scores, expected.decision_function(X), atol=1e-6)
    test = result.rows["test"]
    assert result.error_test == pytest.approx(1 - expected.score(X[test], y[test]))


def test_a_large_table_is_searched_on_a_sample_and_fitted_in_full():
    X, y = make_table(20_000, 2)
    result = diagnose(np.c_[X, y])
    assert (result.degree, result.splits) == (2, 1)
    np.testing.assert_allclose(
        result.predict(X), fit_scikit_learn(result, X, y).predict(X), atol=1e-8
    )


def test_the_split_is_seeded_and_the_test_rows_change_only_the_test_error():
    data = np.column_stack(make_table(100, 2))
    result = diagnose(data, seed=3)
    assert [len(rows) for rows in result.rows.values()] == [60, 20, 20]
    assert sorted(np.concatenate(list(result.rows.values()))) == list(range(100))
    assert set(diagnose(data, seed=4).rows["test"]) != set(result.rows["test"])

    data[result.rows["test"]] *= 7
    before, after = result.to_dict(), diagnose(data, seed=3).to_dict()
    assert [key for key in before if before[key] != after[key]] == ["error_test"]
