"""Skip a repeated call of scikit-learn whose effect depends only on its arguments.

Each call spends 1 to 2 ms on validation. A search over 1,000 thresholds scores at most one new
vector of predictions for each example, and every patch of a grid search fits mostly the same SVMs.
"""

import pickle
from collections.abc import Callable
from typing import Any

import numpy as np
lazy from sklearn.utils import check_random_state

METRIC_NAMES = frozenset({"accuracy_score", "f1_score", "precision_score", "recall_score"})
MAX_ARRAY_BYTES, MAX_RESULT_COUNT = 10_000, 5000  # these bound the memory for the results

_results: dict[tuple[Any, bytes], bytes] = {}


def call_memoised(function: Callable[..., Any], *args: Any, **options: Any) -> Any:
    """Return `function(*args, **options)`, for a function or a bound method of scikit-learn's.

    If the call repeats an earlier one, an estimator gets the attributes that it had after that one.
    """
    estimator = getattr(function, "__self__", None)
    if not (
        _is_deterministic(function, estimator) and all(map(_is_small, [*args, *options.values()]))
    ):
        return function(*args, **options)
    attributes = getattr(estimator, "__dict__", {})
    try:
        key = getattr(function, "__func__", function), pickle.dumps((attributes, args, options))
    except pickle.PicklingError, AttributeError, TypeError:  # of an attribute that the user added
        return function(*args, **options)
    is_fit = function.__name__ == "fit"
    if key not in _results:
        result = function(*args, **options)
        if len(_results) >= MAX_RESULT_COUNT:
            return result
        _results[key] = pickle.dumps((attributes, None) if is_fit else ({}, result))
    elif is_fit:  # it draws a seed that it does not use, and later samples depend on that draw
        check_random_state(attributes["random_state"]).randint(np.iinfo("i").max)
    fitted_attributes, result = pickle.loads(_results[key])
    attributes.update(fitted_attributes)
    return estimator if is_fit else result


def _is_deterministic(function: Callable[..., Any], estimator: Any) -> bool:
    """Return whether `function` is a metric, or a method of an SVC that calls no user code."""
    if estimator is None:
        return getattr(function, "__name__", "") in METRIC_NAMES
    cls = type(estimator)
    if (cls.__module__, cls.__name__) != ("sklearn.svm._classes", "SVC"):
        return False
    has_builtin_kernel = isinstance(estimator.kernel, str)
    has_probabilities = getattr(estimator, "probability", False) is True
    return has_builtin_kernel and not has_probabilities and _is_small(estimator.random_state)


def _is_small(value: Any) -> bool:
    """Return whether `value` is None, a scalar or a small numeric array."""
    if type(value) is np.ndarray:
        return value.dtype.kind in "biuf" and value.nbytes <= MAX_ARRAY_BYTES
    return value is None or type(value) in (bool, int, float, str)
