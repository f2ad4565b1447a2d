import numpy as np
from sklearn.metrics import f1_score
from sklearn.svm import SVC

from mlclass._core.execution.memoised_calls import call_memoised

X = np.random.default_rng(0).normal(size=(12, 2))
y = (X[:, 0] > 0).astype(int)


def test_score_follows_a_modified_argument():
    predictions = y.copy()
    assert call_memoised(f1_score, y, predictions) == 1
    predictions[:] = 1
    assert call_memoised(f1_score, y, predictions) == f1_score(y, predictions) < 1


def test_repeated_fit_has_the_effects_of_a_plain_one(monkeypatch):
    def fit_and_sample(C, call):
        np.random.seed(0)
        model = call(SVC(C=C).fit, X, y)
        return call(model.decision_function, X).tolist(), np.random.rand()

    expected = [fit_and_sample(C, lambda method, *args: method(*args)) for C in (1, 9)]
    assert [fit_and_sample(C, call_memoised) for C in (1, 9)] == expected
    monkeypatch.delattr("sklearn.svm._base.BaseLibSVM._dense_fit")
    assert [fit_and_sample(C, call_memoised) for C in (1, 9)] == expected


def test_kernel_function_is_called_for_each_fit():
    calls = []
    for _ in range(2):
        call_memoised(SVC(kernel=lambda A, B: calls.append(A) or A @ B.T).fit, X, y)
    assert len(calls) == 2
