"""The old-library layer for calls: accept the arguments that older libraries accepted.

An adapter takes the installed function, and then the arguments of the user's call. Wherever it can,
it first tries the call as written, so current code runs unchanged.
"""

import builtins
import inspect
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cache, partial
from pathlib import Path
from typing import Any

import numpy as np
lazy from sklearn.multiclass import OneVsRestClassifier

from mlclass._core.execution.memoised_calls import call_memoised
from mlclass._core.execution.old_libraries import (
    SCALAR_CONVERSION_ADVICE,
    convert_index,
    record_use,
)

HOOK = "__old_calls__"  # the hook object is this module

type Adapter = Callable[..., Any]

# The current name of each changed parameter of an estimator, or "" if it changed no prediction
ESTIMATOR_PARAMETERS = frozendict(
    sparse="sparse_output", n_iter="max_iter", n_jobs="", precompute_distances="", iid=""
)
ONE_VS_REST_ADVICE = (
    "Newer scikit-learn's LogisticRegression fits no one-vs-rest model. "
    "Wrap it in OneVsRestClassifier, without multi_class."
)
DISPATCHER_TYPE = type(np.sum)
MAX_CHECKED_TEXT_BYTES = 1_000_000  # of a file whose encoding is checked


def adapt_function(function: Any, name: str) -> Any:
    """Return what is called in place of `function`, which the user's code calls as `name`."""
    if type(function) is DISPATCHER_TYPE or function is np.array:  # often in an inner loop
        return _adapt_numpy_function(function, name)
    owner = getattr(function, "__self__", None)
    module = getattr(function, "__module__", None) or type(owner).__module__
    library = str(module).partition(".")[0]
    if library == "sklearn" and isinstance(function, type):
        return partial(_construct_estimator, function)
    adapter = ADAPTERS.get(library, {}).get(name)
    return partial(adapter, function) if adapter else function


@cache
def _adapt_numpy_function(function: Callable[..., Any], name: str) -> Any:
    adapter = ADAPTERS["numpy"].get(name)
    return partial(adapter, function) if adapter else function


# NumPy and SciPy


def _truncate_sizes(function: Callable[..., Any], *args: Any, **options: Any) -> Any:
    try:
        return function(*args, **options)
    except TypeError as error:
        if "float" not in str(error):
            raise
    first = FIRST_SIZE_POSITIONS.get(function.__name__, 0)
    if isinstance(getattr(function, "__self__", None), np.ndarray):
        first = 0
    sizes = {key: convert_index(options[key]) for key in options.keys() & {"shape", "size", "num"}}
    result = function(*args[:first], *map(convert_index, args[first:]), **options | sizes)
    record_use(f"Newer NumPy's {function.__name__} needs an integer size. Write // or int(...).")
    return result


def _convert_order(flatten: Callable[..., Any], *args: Any, **options: Any) -> Any:
    if args and isinstance(args[0], int):
        record_use('Newer NumPy\'s flatten takes a letter. Write "F" for 1, and "C" for 0.')
        return flatten("F" if args[0] else "C")
    return flatten(*args, **options)


def _flatten_x0(function: Callable[..., Any], *args: Any, **options: Any) -> Any:
    if np.ndim(options.get("x0", args[1] if args[1:] else 0)) > 1:
        record_use("Newer SciPy's minimize needs a 1-D start vector. Write np.ravel(x0).")
        if args[1:]:
            args = (args[0], np.ravel(args[1]), *args[2:])
        else:
            options["x0"] = np.ravel(options["x0"])
    return function(*args, **options)


def _allow_ragged(function: Callable[..., Any], *args: Any, **options: Any) -> Any:
    try:
        return function(*args, **options)
    except ValueError:
        if len(args) != 1 or options or not isinstance(args[0], list | tuple):
            raise
    ragged = function(*args, dtype=object)
    record_use("Newer NumPy makes no array from parts of unequal shapes. Keep them in a list.")
    return ragged


def _allow_iterator(function: Callable[..., Any], *args: Any, **options: Any) -> Any:
    if not args or isinstance(args[0], np.ndarray) or not isinstance(args[0], Iterator):
        return function(*args, **options)
    record_use(f"Newer NumPy's {function.__name__} takes no generator. Put it in square brackets.")
    return sum(args[0]) if function is np.sum else function(list(args[0]), *args[1:], **options)


def _reduce_columns(function: Callable[..., Any], *args: Any, **options: Any) -> Any:
    if args and type(args[0]) is np.ndarray:
        return function(*args, **options)
    if len(args) != 1 or options or type(args[0]).__name__ != "DataFrame":
        return _allow_iterator(function, *args, **options)
    name = function.__name__
    record_use(f"Newer pandas takes np.{name} over the whole table, not each column. Write axis=0.")
    return function(*args, axis=0)


def _convert_scalars(function: Callable[..., Any], *args: Any) -> Any:
    try:
        return function(*args)
    except TypeError:
        if not any(isinstance(item, np.ndarray) and item.size == 1 for item in args):
            raise
    result = function(*(np.asarray(item).item() for item in args))
    record_use(SCALAR_CONVERSION_ADVICE)
    return result


# pandas and scikit-learn


def _name_axis(method: Callable[..., Any], *args: Any, **options: Any) -> Any:
    if len(args) == 2 and "axis" not in options:
        record_use(f"Newer pandas takes the axis of {method.__name__} by name. Write axis=.")
        return method(args[0], axis=args[1], **options)
    return method(*args, **options)


def _construct_estimator(cls: type, *args: Any, **options: Any) -> Any:
    with suppress(TypeError):
        return cls(*args, **options)
    parameters, name = inspect.signature(cls).parameters, cls.__name__
    if name == "SVC" and args:  # its parameters have kept their order
        record_use(f"Newer scikit-learn takes the arguments of {name} by name. Write C=, kernel=.")
        args, options = (), dict(zip(parameters, args, strict=False)) | options
    changes = dict(ESTIMATOR_PARAMETERS)
    if name == "LinearRegression":
        changes["normalize"] = ""
    if options.get("multi_class") != "ovr":
        changes["multi_class"] = ""
    elif name == "LogisticRegression":
        record_use(ONE_VS_REST_ADVICE)
        del options["multi_class"]
        estimator = _construct_estimator(cls, *args, **options)
        estimator.fit = partial(_fit_one_vs_rest, estimator)
        return estimator
    if options.get("penalty") == "l2":
        changes["penalty"] = ""
    for old in [key for key in options if key in changes and key not in parameters]:
        value = options.pop(old)
        if new := changes[old]:
            options[new] = value
            record_use(f"Newer scikit-learn has renamed {old}. Write {new} instead.")
        else:
            record_use(f"Newer scikit-learn's {name} has no parameter {old}. Leave it out.")
    return cls(*args, **options)


def _allow_multiclass(fit: Callable[..., Any], *args: Any, **options: Any) -> Any:
    try:
        return _convert_matrices(fit, *args, **options)
    except ValueError as error:
        if "'liblinear' solver does not support multiclass" not in str(error):
            raise
    record_use(ONE_VS_REST_ADVICE)
    return _fit_one_vs_rest(getattr(fit, "__self__", None), *args, **options)


def _fit_one_vs_rest(estimator: Any, X: Any, y: Any) -> Any:
    """Give the logistic regression `estimator` the results of one fit for each class."""
    ensemble = OneVsRestClassifier(estimator).fit(np.asarray(X), np.ravel(y))
    for name in "coef_", "intercept_", "n_iter_":
        setattr(estimator, name, np.concatenate([getattr(e, name) for e in ensemble.estimators_]))
    for name in "classes_", "n_features_in_", "predict_proba":
        setattr(estimator, name, getattr(ensemble, name))
    return estimator


def _convert_matrices(method: Callable[..., Any], *args: Any, **options: Any) -> Any:
    if any(isinstance(argument, np.matrix) for argument in args):
        with suppress(TypeError):
            return method(*args, **options)
        record_use("Newer scikit-learn takes no np.matrix. Write np.asarray(X).")
    arrays = (np.asarray(a) if isinstance(a, np.matrix) else a for a in args)
    return call_memoised(method, *arrays, **options)


def _allow_one_example(method: Callable[..., Any], *args: Any, **options: Any) -> Any:
    feature_count = getattr(getattr(method, "__self__", None), "n_features_in_", None)
    if len(args) == 1 and np.ndim(args[0]) < 2 and np.size(args[0]) == feature_count:
        record_use("Newer scikit-learn needs one example as a row. Write np.reshape(x, (1, -1)).")
        args = (np.reshape(np.asarray(args[0]), (1, -1)),)
    return _convert_matrices(method, *args, **options)


# Matplotlib and Python


def _add_projected_axes(gca: Callable[..., Any], **options: Any) -> Any:
    if not options:
        return gca()
    record_use("Newer Matplotlib's gca takes no projection. Write add_subplot instead.")
    return gca().figure.add_subplot(**options)


def _open_legacy_text(function: Callable[..., Any], *args: Any, **options: Any) -> Any:
    mode = options.get("mode", args[1] if args[1:] else "r")
    if function is builtins.open and args and mode in ("r", "rt", "rU") and not args[2:]:
        if mode == "rU":
            record_use('Newer Python has no mode "U". Write "r" instead.')
            args, options = args[:1], options | {"mode": "r"}
        if "encoding" not in options and "errors" not in options and not _is_utf8(args[0]):
            record_use('Newer Python reads text as UTF-8. For this file, write encoding="latin-1".')
            options["encoding"] = "latin-1"
    return function(*args, **options)


def _is_utf8(file: Any) -> bool:
    """Return False only if `file` is a small file that UTF-8 cannot decode."""
    try:
        if Path(file).is_file() and Path(file).stat().st_size <= MAX_CHECKED_TEXT_BYTES:
            Path(file).read_bytes().decode()
    except (OSError, TypeError, ValueError) as error:
        return not isinstance(error, UnicodeDecodeError)
    return True


def _assign(names: str, adapter: Adapter) -> dict[str, Adapter]:
    return dict.fromkeys(names.split(), adapter)


# The position of the first argument that is a size, where it is not 0
FIRST_SIZE_POSITIONS = frozendict(reshape=1, tile=1, repeat=1, linspace=2, logspace=2)
# By the top-level module of a function or method, and then by its name
ADAPTERS: frozendict[str, dict[str, Adapter]] = frozendict(
    numpy={
        **_assign("zeros ones empty eye identity rand randn", _truncate_sizes),
        **dict.fromkeys(FIRST_SIZE_POSITIONS, _truncate_sizes),
        **_assign("array asarray", _allow_ragged),
        **_assign("hstack vstack column_stack", _allow_iterator),
        **_assign("mean sum", _reduce_columns),
        "flatten": _convert_order,
    },
    scipy={"minimize": _flatten_x0},
    pandas=_assign("drop concat", _name_axis),
    sklearn={
        "fit": _allow_multiclass,
        **_assign("fit_predict fit_transform score train_test_split", _convert_matrices),
        **_assign("accuracy_score f1_score precision_score recall_score", _convert_matrices),
        **_assign("classification_report confusion_matrix mean_squared_error", _convert_matrices),
        **_assign("predict predict_proba decision_function transform", _allow_one_example),
    },
    matplotlib={"gca": _add_projected_axes},
    math=_assign("exp log log10 pow sqrt floor ceil", _convert_scalars),
    _io={"open": _open_legacy_text},
)
_ADAPTED_NAMES = frozenset(name for adapters in ADAPTERS.values() for name in adapters)
_CLASS_NAME = re.compile(r"[A-Z]\w\w+")


def may_be_adapted(name: str) -> bool:
    """Return whether a function that is called as `name` may have an adapter."""
    return name in _ADAPTED_NAMES or bool(_CLASS_NAME.fullmatch(name))
