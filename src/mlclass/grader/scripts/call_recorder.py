"""Record a few varied calls of each of the learner's functions, while a script is traced."""

import inspect
import pickle
import sys
from collections import defaultdict
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from types import CodeType, FrameType, ModuleType
from typing import Any

import numpy as np

from mlclass._core.execution.compiler import USER_MODULE_MARKER
from mlclass._core.execution.recorded_calls import (
    RecordedCall,
    convert_value,
    find_subsampled_length,
)
from mlclass._core.execution.stubs import is_stub
from mlclass._core.source.statements import StatementTable
from mlclass._core.tracer.python_recorder import RecordedFrame, Recorder

MAX_RECORDED_CALLS = 4  # of one function by one script


class CallRecorder(Recorder):
    """Also passes a call to `emit` as it ends, unless its signature is that of an earlier one."""

    def __init__(
        self,
        get_statements: Callable[[str], StatementTable | None],
        emit: Callable[[RecordedCall], None],
    ) -> None:
        super().__init__(get_statements)
        self._emit = emit
        self._exception_name = ""  # while a frame is being unwound
        self._signatures: dict[tuple[str, int], set[object]] = defaultdict(set)
        self._pending_calls: dict[FrameType, RecordedCall] = {}

    def enter_frame(self, frame: FrameType, statements: StatementTable) -> None:
        if self.stack and statements:
            with suppress(pickle.PicklingError, TypeError):  # a table may hold any object
                self._begin_call(frame, _get_function_id(frame, statements))
        super().enter_frame(frame, statements)

    def exit_frame(self, recorded: RecordedFrame, result: Any) -> None:
        if call := self._pending_calls.pop(recorded.frame, None):
            if self._exception_name:
                call = replace(call, exception=self._exception_name)
            else:
                with suppress(pickle.PicklingError, TypeError):
                    value = convert_value(result, call.subsampled_length)
                    call = replace(call, pickled_result=pickle.dumps(value))
            self._emit(call)
        super().exit_frame(recorded, result)

    def _on_unwind(self, code: CodeType, offset: int, error: BaseException) -> None:
        if self.stack and self.stack[-1].code is code and self.stack[-1].frame is sys._getframe(1):
            self._exception_name = type(error).__name__
            self.exit_frame(self.stack[-1], None)
            self._exception_name = ""

    def _begin_call(self, frame: FrameType, function_id: str) -> None:
        signatures = self._signatures[function_id, frame.f_code.co_firstlineno]
        if len(signatures) >= MAX_RECORDED_CALLS:
            return
        arguments, free_variables = _read_inputs(frame)
        if (signature := tuple(map(_summarise_argument, arguments.values()))) in signatures:
            return
        signatures.add(signature)
        length = find_subsampled_length([*arguments.values(), *free_variables.values()])
        inputs = [
            {name: convert_value(value, length) for name, value in variables.items()}
            for variables in (arguments, free_variables)
        ]
        caller = self.stack[-1]
        self._pending_calls[frame] = RecordedCall(
            function_id,
            frame.f_code.co_firstlineno,
            pickle.dumps(inputs),
            caller_id=_get_function_id(caller.frame, caller.statements) if self.stack[1:] else "",
            is_from_optimiser=caller.is_optimising,
            subsampled_length=length,
        )


def _get_function_id(frame: FrameType, statements: StatementTable) -> str:
    name = frame.f_code.co_qualname.rpartition("<locals>.")[2]
    return f"{next(iter(statements.values())).file}:{name}"


def _read_inputs(frame: FrameType) -> tuple[dict[str, Any], dict[str, Any]]:
    """Return the arguments of `frame`, which has just begun, and the outer data that it names."""
    code, arguments = frame.f_code, dict(frame.f_locals)
    outer = _find_globals(code, frame.f_globals, set())
    if code.co_flags & inspect.CO_VARARGS:
        varargs = arguments.pop(code.co_varnames[code.co_argcount + code.co_kwonlyargcount])
        arguments |= {f"*{index}": value for index, value in enumerate(varargs)}
    outer |= {name: arguments.pop(name) for name in code.co_freevars if name in arguments}
    attributes = getattr(arguments.pop("self", None), "__dict__", {})
    arguments |= {f"self.{name}": value for name, value in attributes.items()}
    return arguments, {
        name: value
        for name, value in outer.items()
        if not (callable(value) or isinstance(value, ModuleType) or is_stub(value))
        if not name.startswith("__")
    }


def _find_globals(
    code: CodeType, namespace: dict[str, Any], visited: set[CodeType]
) -> dict[str, Any]:
    """Return the globals that `code` names in `namespace`, and those of the functions it calls."""
    visited.add(code)
    values = {name: namespace[name] for name in code.co_names if name in namespace}
    callees = [(inner, namespace) for inner in code.co_consts if isinstance(inner, CodeType)]
    callees += [
        (value.__code__, value.__globals__)
        for value in values.values()
        if inspect.isfunction(value) and USER_MODULE_MARKER in value.__globals__
    ]
    for callee, callee_namespace in callees:
        if callee not in visited:
            values = _find_globals(callee, callee_namespace, visited) | values
    return values


def _summarise_argument(value: Any) -> object:
    """Return the part of a call's signature for `value`: its type, shape, and whether it is 0."""
    if isinstance(value, np.ndarray) and value.dtype.kind in "biuf":
        return type(value), value.shape, bool(value.flat[:100].any())
    if isinstance(value, int | float | np.number):
        return bool(value)
    return type(value), np.shape(value) if hasattr(value, "iloc") else None
