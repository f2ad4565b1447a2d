"""Helpers for writing the decorators of a course function."""

import functools
import inspect
from collections.abc import Callable
from typing import Any


def wrap_body(body: Callable[..., Any], *, propagates_nan: str = "") -> Callable[[Any], Any]:
    """Return `functools.wraps(body)`, extended to add the wrapper's keywords to the signature.

    `validate_arguments` passes the positional parameters of `body` by position, and so must other
    callers. `propagates_nan` lists the parameters in which a NaN or Inf always makes the result
    non-finite or raises NonFiniteError, or is "*" for all. Those are scanned only in that event.
    """

    def decorate(wrapper: Any) -> Any:
        signature = inspect.signature(body)
        keywords = [
            parameter
            for name, parameter in inspect.signature(wrapper).parameters.items()
            if parameter.kind is parameter.KEYWORD_ONLY and name not in signature.parameters
        ]
        functools.update_wrapper(wrapper, body)
        wrapper.__signature__ = signature.replace(
            parameters=[*signature.parameters.values(), *keywords]
        )
        names = signature.parameters if propagates_nan == "*" else propagates_nan.split()
        wrapper.propagates_nan = {*names, *getattr(body, "propagates_nan", ())}
        return wrapper

    return decorate


def find_parameter_index(body: Callable[..., Any], name: str) -> int | None:
    """Return the index of the parameter `name` of `body`, or None if there is none."""
    names = list(inspect.signature(body).parameters)
    return names.index(name) if name in names else None
