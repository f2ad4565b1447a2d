"""Emulate the library versions of the course's time, and record each use that depends on that.

The calls whose arguments have changed are in old_calls.py. A hook first tries the installed
behaviour wherever it can, so current code runs unchanged. Each emulation adds to `outdated_uses`,
from which a report says what to write now.
"""

import importlib
import math
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from types import ModuleType
from typing import Any, NamedTuple

import numpy as np
lazy import pandas as pd

from mlclass._core.execution import images
from mlclass._core.execution.compiler import USER_MODULE_MARKER

HOOK = "__old_libraries__"  # the hook object is this module

# The current name of each removed attribute.
RENAMED = {
    "mat": "asmatrix", "float": "float64", "float_": "float64", "int": "int64", "object": "object_",
    "asfarray": "asarray", "product": "prod", "round_": "round", "row_stack": "vstack",
    "alltrue": "all", "Inf": "inf", "infty": "inf", "NaN": "nan", "as_matrix": "to_numpy",
    "ix": "loc", "iteritems": "items", "pinv2": "pinv", "NAN": "nan", "Infinity": "inf",
    "PINF": "inf", "complex": "complex128", "complex_": "complex128", "cfloat": "complex128",
    "str": "str_", "string_": "bytes_", "unicode_": "str_", "sometrue": "any",
    "cumproduct": "cumprod", "trapz": "trapezoid", "cumtrapz": "cumulative_trapezoid",
    "simps": "simpson", "applymap": "map", "get_values": "to_numpy", "iterkeys": "keys",
    "itervalues": "values", "has_key": "__contains__",
}  # fmt: skip
# For each attribute that was removed without a new name: what to write, and its old value.
NUMPY_REMOVED: dict[str, tuple[str, Any]] = {
    "asscalar": ("x.item()", lambda x: x.item()),
    "math": ("the math module", math),
    "in1d": ("np.isin(np.ravel(a), b)", lambda a, b, **options: np.isin(np.ravel(a), b, **options)),
    "NINF": ("-np.inf", -math.inf),
    "hold": ("nothing", lambda *args: None),
}
REMOVED: dict[str, tuple[str, Any]] = {
    **NUMPY_REMOVED,
    "imread": ("imageio.imread", images.read_pixels),
    "imsave": ("imageio.imwrite", images.discard_image),
    "toimage": ("PIL.Image.fromarray", images.convert_to_image),
}
# The current name of each module that has moved
MOVED_MODULES = {
    **dict.fromkeys(["sklearn.cross_validation", "sklearn.grid_search"], "sklearn.model_selection"),
    "sklearn.externals.joblib": "joblib",
}
# An editor often imports one of NumPy's functions from these, which have been reorganised.
NUMPY_INTERNALS = ("numpy.core", "numpy.lib")
LIBRARIES = {
    "numpy": "NumPy", "scipy": "SciPy", "pandas": "pandas", "sklearn": "scikit-learn",
    "matplotlib": "Matplotlib",
}  # fmt: skip
SCALAR_CONVERSION_ADVICE = (
    "Newer NumPy no longer takes a one-element array as a number. Write .item() after the value."
)
FLOAT_INDEX_ADVICE = "Newer NumPy takes no float as an index. Write // or int(...)."
UNSIGNED_ADVICE = (
    "Newer NumPy mixes no negative integer with an unsigned array. Write .astype(int) after it."
)
READ_ONLY_ADVICE = (
    "Newer pandas gives a read-only array for .values. Write .to_numpy(copy=True) instead."
)
# What `from scipy import *` gave beside NumPy's own names, each with its module in NumPy.
SCIPY_EXPORTS = {"fft": "fft", "ifft": "fft", "rand": "random", "randn": "random"}


class OutdatedUse(NamedTuple):
    file: str
    line: int
    advice: str


outdated_uses: dict[OutdatedUse, None] = {}  # an ordered set, since the caller last cleared it


def record_use(advice: str) -> None:
    frame = sys._getframe()
    while frame.f_back and USER_MODULE_MARKER not in frame.f_globals:
        frame = frame.f_back
    outdated_uses[OutdatedUse(frame.f_code.co_filename, frame.f_lineno, advice)] = None


def get_attribute(owner: Any, name: str) -> Any:
    """Return the attribute `name` of `owner`, as the old version of its library had it."""
    is_module = isinstance(owner, ModuleType)
    module_name = owner.__name__ if is_module else type(owner).__module__
    library = "Python" if isinstance(owner, dict) else LIBRARIES.get(module_name.partition(".")[0])
    if library is None or hasattr(owner, name):
        return getattr(owner, name)
    value: Any
    if library == "pandas" and name == "append":
        replacement, value = "pd.concat", partial(_append_rows, owner)
    elif module_name == "matplotlib.contour" and name == "collections":
        replacement, value = "the contour set itself", [owner]
    elif module_name == "matplotlib.cm" and name == "get_cmap":
        replacement, value = "plt.get_cmap", importlib.import_module("matplotlib.pyplot").get_cmap
    elif moved := MOVED_MODULES.get(f"{module_name}.{name}"):
        replacement, value = moved, importlib.import_module(moved)
    elif is_module and name in REMOVED:
        replacement, value = REMOVED[name]
    elif module_name == "scipy" and hasattr(np, name):
        replacement, value = f"numpy.{name}", getattr(np, name)
    elif hasattr(owner, RENAMED.get(name, name)):
        replacement, value = RENAMED[name], getattr(owner, RENAMED[name])
    else:
        return getattr(owner, name)
    record_use(f"Newer {library} has removed {name}. Write {replacement} instead.")
    return value


def _append_rows(table: Any, rows: Any, **options: Any) -> Any:
    if table.ndim == 2 and isinstance(rows, dict | pd.Series):
        rows = pd.DataFrame([rows])
    return pd.concat([table, *(rows if isinstance(rows, list) else [rows])], **options)


def import_attribute(module_name: str, name: str) -> Any:
    """Return what `from module_name import name` gave in the old version of the library."""
    if moved := MOVED_MODULES.get(module_name):
        record_use(f"Newer scikit-learn has removed {module_name}. Write {moved} instead.")
    elif module_name.startswith(NUMPY_INTERNALS) and hasattr(np, name):
        with suppress(ImportError, AttributeError):
            return getattr(importlib.import_module(module_name), name)
        record_use(f"Newer NumPy has no {name} in {module_name}. Import it from numpy instead.")
        moved = "numpy"
    try:
        module = importlib.__import__(moved or module_name, fromlist=[name])  # or its submodule
        return get_attribute(module, name)
    except AttributeError as error:
        raise ImportError(f"cannot import name {name!r} from {module_name!r}") from error


def resolve_name(name: str, evaluate: Callable[[], Any]) -> Any:
    """Return `evaluate()`, the variable `name`, or else what an old `import *` bound it to."""
    try:
        return evaluate()
    except NameError:
        if name in SCIPY_EXPORTS:
            return _get_scipy_export(name)
        if hasattr(np, name):
            record_use(f"Newer SciPy has removed {name}. Write numpy.{name} instead.")
        elif name not in NUMPY_REMOVED and not hasattr(np, RENAMED.get(name, name)):
            raise
        return get_attribute(np, name)


def resolve_fft(function: Any) -> Any:
    """Return what is called in `fft(x)`, given the value of `fft`. SciPy's has become a module."""
    is_module = isinstance(function, ModuleType) and function.__name__ == "scipy.fft"
    return _get_scipy_export("fft") if is_module else function


def _get_scipy_export(name: str) -> Any:
    module = SCIPY_EXPORTS[name]
    record_use(f"Newer SciPy has no function {name}. Write numpy.{module}.{name} instead.")
    return getattr(getattr(np, module), name)


def convert_index(index: Any) -> Any:
    """Return `index`, an index or a shape, with each float truncated as NumPy did before 1.12."""
    if isinstance(index, tuple | list):
        return type(index)(map(convert_index, index))
    if isinstance(index, slice):
        return slice(*map(convert_index, (index.start, index.stop, index.step)))
    return int(index) if isinstance(index, float | np.floating) and math.isfinite(index) else index


def _has_float_index(container: Any, index: Any) -> bool:
    """Return whether `index` holds a float that `container` once accepted."""
    parts = index if isinstance(index, tuple) else (index,)
    bounds = (b for p in parts for b in ((p.start, p.stop) if isinstance(p, slice) else (p,)))
    accepted = float | np.floating if isinstance(container, np.ndarray) else np.floating
    is_sequence = isinstance(container, np.ndarray | list)
    return is_sequence and any(isinstance(b, accepted) and math.isfinite(b) for b in bounds)


def get_item(container: Any, index: Any) -> Any:
    """Return `container[index]`, even if an array's `index` holds a float."""
    try:
        return container[index]
    except IndexError, TypeError:
        if not _has_float_index(container, index):
            raise
    item = container[convert_index(index)]
    record_use(FLOAT_INDEX_ADVICE)
    return item


def multiply(left: Any, right: Any) -> Any:
    """Return `left * right`, even for a negative integer and an unsigned array."""
    try:
        return left * right
    except OverflowError:
        product = np.asanyarray(left, np.int64) * np.asanyarray(right, np.int64)
    record_use(UNSIGNED_ADVICE)
    return product


def convert_series(value: Any) -> Any:
    """Return what replaces `value` in `value[:, np.newaxis]`."""
    if type(value).__name__ != "Series":
        return value
    record_use("Newer pandas gives a Series no second axis. Write .to_numpy() before the brackets.")
    return value.to_numpy()


def divide(numerator: Any, denominator: Any) -> Any:
    """Return `numerator / denominator` as in Python 2, which floors a quotient of integers."""
    are_integers = all(np.asarray(item).dtype.kind in "biu" for item in (numerator, denominator))
    return numerator // denominator if are_integers else numerator / denominator


def convert_scalar(convert: Callable[[Any], Any], value: Any) -> Any:
    """Return `convert(value)`, where `convert` is float or int, even for a one-element array."""
    try:
        return convert(value)
    except TypeError:
        if getattr(value, "size", 0) != 1:
            raise
        record_use(SCALAR_CONVERSION_ADVICE)
        return convert(np.asarray(value).item())


def format_values(template: str, values: Any) -> str:
    """Return `template % values`, with each one-element array as a number if that is needed."""
    try:
        return template % values
    except TypeError:
        items = values if isinstance(values, tuple) else (values,)
        if not any(isinstance(item, np.ndarray) and item.size == 1 for item in items):
            raise
    text = template % tuple(v.item() if getattr(v, "size", 0) == 1 else v for v in items)
    record_use(SCALAR_CONVERSION_ADVICE)
    return text


def make_writable(array: Any) -> bool:
    """Return whether `array` was a read-only view of a writable array, and is now writable."""
    is_view = isinstance(array, np.ndarray) and isinstance(array.base, np.ndarray)
    if not is_view or array.flags.writeable or 0 in array.strides or "pandas" not in sys.modules:
        return False
    if not array.base.flags.writeable:
        return False
    array.flags.writeable = True
    record_use(READ_ONLY_ADVICE)
    return True


class AssignmentTarget:
    """Replaces `array` in `array[index] = value`, and accepts a one-element array as a scalar."""

    def __init__(self, array: Any) -> None:
        make_writable(array)
        self.array = array

    def __getitem__(self, index: Any) -> Any:
        return get_item(self.array, index)

    def __setitem__(self, index: Any, value: Any) -> None:
        try:
            self.array[index] = value
        except (IndexError, TypeError, ValueError) as error:
            is_scalar = getattr(value, "size", 0) == 1 and not isinstance(value, np.generic)
            if is_scalar and not isinstance(error, IndexError):
                self.array[index] = np.asarray(value).item()
                record_use(SCALAR_CONVERSION_ADVICE)
            elif _has_float_index(self.array, index):
                self[convert_index(index)] = value
                record_use(FLOAT_INDEX_ADVICE)
            else:
                raise
