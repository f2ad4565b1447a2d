"""The validation decorator: converts and checks a course function's arguments, once per call."""

import functools
import inspect
import math
import sys
import warnings
from collections.abc import Callable, Mapping
from typing import Annotated, Any, TypeAliasType, Union, cast, get_args, get_origin, overload

import numpy as np

from mlclass.common.validation.constraints import Constraint
from mlclass.common.validation.converters import FLOAT, IN_VALIDATED_CALL, Reals, Weights
from mlclass.common.validation.shapes import ShapeSpec


class NonFiniteError(ValueError):
    """A calculation produced NaN or Inf. `validate_arguments` names the argument that held one."""


@overload
def validate_arguments[F: Callable[..., Any]](
    *constraints: Constraint, **shapes: str
) -> Callable[[F], F]: ...
@overload
def validate_arguments[F: Callable[..., Any]](function: F, /) -> F: ...
def validate_arguments(*constraints: Any, **shapes: str) -> Any:
    """Return a decorator that converts each argument by its annotation, and validates them all.

    `shapes` names each array's dimensions, as in X="m, n + 1", y="m". A dimension may be a
    parameter, such as K. `constraints` validate any other relation. Only the outermost call is
    validated, so course functions call each other at no extra cost.
    """
    if constraints and not isinstance(constraints[0], Constraint):  # used without parentheses
        return _add_validation(constraints[0], (), ShapeSpec({}))
    return functools.partial(_add_validation, constraints=constraints, shapes=ShapeSpec(shapes))


def _add_validation[F: Callable[..., Any]](
    function: F, constraints: tuple[Constraint, ...], shapes: ShapeSpec
) -> F:
    # inspect.signature evaluates the annotations, and Axes imports Matplotlib: defer it to a call.
    code = inspect.unwrap(function).__code__
    parameters = code.co_varnames[: code.co_argcount + code.co_kwonlyargcount]
    names = set(shapes.axes_by_name).union(*(constraint.names for constraint in constraints))
    if unknown := names.difference(parameters):
        raise TypeError(f"{function.__name__} has no parameter {min(unknown)} to check")
    get_validator = functools.cache(lambda: _Validator(function, constraints, shapes))

    @functools.wraps(function)
    def call_validated(*args: Any, **kwargs: Any) -> Any:
        if IN_VALIDATED_CALL.get():
            return function(*args, **kwargs)
        token = IN_VALIDATED_CALL.set(True)
        try:
            return get_validator().call(args, kwargs)
        finally:
            IN_VALIDATED_CALL.reset(token)

    return cast(F, call_validated)


class _Validator:
    """The validation of one function's calls, precomputed from its signature."""

    def __init__(
        self, function: Callable[..., Any], constraints: tuple[Constraint, ...], shapes: ShapeSpec
    ) -> None:
        self.function, self.constraints, self.shapes = function, constraints, shapes
        self.signature = inspect.signature(function)
        parameters = self.signature.parameters.values()
        self.converters = {p.name: _find_converter(p.annotation) for p in parameters}
        self.optional = {p.name for p in parameters if p.default is None}
        self.positional = [p.name for p in parameters if p.kind is p.POSITIONAL_OR_KEYWORD]
        # Scanning a large X for NaN costs half a gradient, so skip arguments that propagate it.
        skipped = getattr(function, "propagates_nan", ())
        self.scanned = [
            p.name for p in parameters if p.name not in skipped and p.annotation is not Reals
        ]
        self.weights_name = next((p.name for p in parameters if p.annotation is Weights), "")
        outputs = get_args(self.signature.return_annotation)
        self.weights_output = outputs.index(Weights) if Weights in outputs else None

    @np.errstate(all="ignore")  # as in Octave, exp(1000) is Inf without a warning
    def call(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        """Return the function's result for the validated `args` and `kwargs`."""
        if kwargs or len(args) != len(self.positional):
            try:
                arguments = self.signature.bind(*args, **kwargs).arguments
            except TypeError:
                return inspect.unwrap(self.function)(*args, **kwargs)  # raises Python's TypeError
        else:
            arguments = dict(zip(self.positional, args))  # noqa: B905
        values = self.convert_arguments(arguments)

        try:
            if kwargs or len(values) != len(args):
                bound = inspect.BoundArguments(self.signature, values)
                result = self.function(*bound.args, **bound.kwargs)
            else:
                result = self.function(*values.values())
        except NonFiniteError:
            reject_non_finite(values)
            raise
        if not _is_finite(result):
            reject_non_finite(values)

        if type(result) is not tuple:
            return _unbox_scalar(result)
        outputs = list(map(_unbox_scalar, result))
        if (index := self.weights_output) is not None:
            outputs[index] = outputs[index].reshape(np.shape(arguments[self.weights_name])).copy()
        return tuple(outputs)

    def convert_arguments(self, arguments: Mapping[str, Any]) -> dict[str, Any]:
        """Return `arguments` converted and validated, without the optional ones that are None."""
        values = {
            name: convert(name, value) if (convert := self.converters[name]) else value
            for name, value in arguments.items()
            if value is not None or name not in self.optional
        }
        self.shapes.validate(values, arguments)
        for constraint in self.constraints:
            constraint.apply(values)
        if not all(map(_is_finite, map(values.get, self.scanned))):
            reject_non_finite(values)
        return values


def require_finite[Value](value: Value) -> Value:
    """Return `value`, or raise NonFiniteError if it holds NaN or Inf."""
    if not _is_finite(value):
        raise NonFiniteError(
            "the numbers are too large or too small for float64: scale the features first"
        )
    return value


def reject_non_finite(values: dict[str, Any]) -> None:
    """Raise ValueError with the name and index of the first NaN or Inf in `values`, if any."""
    for name, value in values.items():
        if isinstance(value, list):
            reject_non_finite({f"{name}[{i}]": item for i, item in enumerate(value)})
        elif getattr(value, "dtype", None) is FLOAT and not np.isfinite(value).all():
            index = np.unravel_index(np.isfinite(value).argmin(), value.shape)
            subscript = f"[{', '.join(map(str, index))}]" if index else ""
            kind = "NaN" if np.isnan(value[index]) else "Inf"
            cause = "a missing value, or a division by zero" if kind == "NaN" else "an overflow"
            raise ValueError(
                f"{name}{subscript} is {kind}, but every value must be finite: was there {cause}?"
            ) from None


def warn_at_caller(message: str, category: type[Warning] = RuntimeWarning) -> None:
    """Issue `message` as a `category` warning at the first frame outside mlclass and NumPy."""
    frame, level = sys._getframe(), 1
    while frame.f_back and frame.f_globals.get("__name__", "").startswith(("mlclass.", "numpy.")):
        frame, level = frame.f_back, level + 1
    warnings.warn(message, category, stacklevel=level)


def _unbox_scalar(value: Any) -> Any:
    return float(value) if type(value) is np.float64 else value


def _is_finite(value: Any) -> bool:
    # One NaN or Inf makes the sum non-finite, and a sum needs no temporary array.
    if type(value) is np.ndarray:
        return value.dtype is not FLOAT or math.isfinite(np.add.reduce(value, None))
    if isinstance(value, float):
        return math.isfinite(value)
    return not isinstance(value, tuple | list) or all(map(_is_finite, value))


def _find_converter(annotation: Any) -> Callable[[str, Any], Any] | None:
    """Return the converter in an `annotation` such as `Vector` or `Vector | None`, if any."""
    if isinstance(annotation, TypeAliasType):
        return _find_converter(annotation.__value__)
    if get_origin(annotation) is Annotated:
        return annotation.__metadata__[0]
    if get_origin(annotation) is Union:
        return next(filter(None, map(_find_converter, get_args(annotation))), None)
    return None
