"""Prove, without calling it, that a function of two arguments only forwards them to another.

A function forwards (x1, x2) if it is a `functools.partial` that binds only keywords, or if its
bytecode is exactly one call `target(x1, x2, ...)` whose result it returns. The target and the
other arguments must be constants or variables, attributes of modules, or items of built-in
sequences, none of which runs code when it is read. Any other instruction ends the proof.
"""

import dis
import functools
import inspect
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from types import CodeType, FunctionType, ModuleType
from typing import Any

import numpy as np

X1, X2 = object(), object()  # symbols for the two forwarded arguments
MAX_DEPTH = 8  # of nested wrappers; it ends the analysis of a recursive one
# These instructions change no value on the stack, if the NULL that precedes a call is not modelled.
IGNORED_INSTRUCTIONS = frozenset({"COPY_FREE_VARS", "NOP", "PUSH_NULL", "RESUME"})


@dataclass(frozen=True)
class Call:
    """The call function(*args, **kwargs), in which X1 and X2 represent the forwarded arguments."""

    function: Any
    args: tuple[Any, ...]
    kwargs: Mapping[str, Any]

    def bind_arguments(self) -> dict[str, Any]:
        """Return the value of each parameter. Raises TypeError if the call is invalid."""
        signature = inspect.signature(self.function, follow_wrapped=False)
        bound = signature.bind(*self.args, **self.kwargs)
        bound.apply_defaults()
        return bound.arguments


class NotForwardingError(Exception):
    """A function does something other than forward its arguments."""


def resolve_forwarding(function: Any, targets: Collection[Callable[..., Any]]) -> Call | None:
    """Return the call of one of `targets` that function(X1, X2) is proved to equal, or None.

    Variables are read now, so the result is valid only until one of them is reassigned.
    """
    call = Call(function, (X1, X2), {})
    try:
        for _ in range(MAX_DEPTH):
            if any(call.function is target for target in targets):
                return call
            call = _inline_call(call)
    except NotForwardingError, LookupError, TypeError, ValueError:
        pass  # an error in the function itself is raised when it is called as written
    return None


def _inline_call(call: Call) -> Call:
    """Return the one call that `call` makes and returns. Raises NotForwardingError otherwise."""
    function = call.function
    if type(function) is functools.partial and not function.args:
        return Call(function.func, call.args, {**function.keywords, **call.kwargs})
    if type(function) is not FunctionType or hasattr(function, "__signature__"):
        raise NotForwardingError
    instructions = _get_instructions(function.__code__)
    match instructions:
        case [*loads, ("CALL" | "CALL_KW" as call_name, _), ("RETURN_VALUE", _)]:
            stack = _evaluate_loads(loads, function, call.bind_arguments())
        case _:
            raise NotForwardingError
    names = stack.pop() if call_name == "CALL_KW" else ()
    target, *values = stack
    if len(values) != instructions[-2][1]:
        raise NotForwardingError
    split = len(values) - len(names)
    return Call(target, tuple(values[:split]), dict(zip(names, values[split:], strict=True)))


@functools.lru_cache(maxsize=64)
def _get_instructions(code: CodeType) -> tuple[tuple[str, Any], ...]:
    """Return the name and the argument of each instruction of `code` that has an effect."""
    return tuple(
        (item.opname, item.argrepr if item.opname == "BINARY_OP" else item.argval)
        for item in dis.get_instructions(code)
        if item.opname not in IGNORED_INSTRUCTIONS
    )


def _evaluate_loads(
    instructions: list[tuple[str, Any]], function: FunctionType, arguments: Mapping[str, Any]
) -> list[Any]:
    """Return the stack after `instructions` of `function`, whose parameters hold `arguments`."""
    cells = dict(zip(function.__code__.co_freevars, function.__closure__ or (), strict=True))
    stack: list[Any] = []
    for instruction in instructions:
        match instruction:
            case "LOAD_CONST" | "LOAD_SMALL_INT", value:
                stack.append(value)
            case "LOAD_FAST" | "LOAD_FAST_BORROW", name:
                stack.append(arguments[name])
            case "LOAD_FAST_LOAD_FAST" | "LOAD_FAST_BORROW_LOAD_FAST_BORROW", names:
                stack.extend(arguments[name] for name in names)
            case "LOAD_DEREF", name:
                stack.append(cells[name].cell_contents)
            case "LOAD_GLOBAL", name:
                stack.append(function.__globals__[name])
            case "LOAD_ATTR", name if type(stack[-1]) is ModuleType:
                stack.append(vars(stack.pop())[name])
            case "BINARY_OP", "[]" if type(stack[-2]) in (list, tuple, np.ndarray):
                index = stack.pop()
                if not isinstance(index, int | np.integer):
                    raise NotForwardingError
                stack.append(stack.pop()[index])
            case _:
                raise NotForwardingError
    return stack
