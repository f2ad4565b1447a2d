"""Build the worker's job for a recorded call: its arguments, and the functions that it may call."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from mlclass._core.octave import Handle
from mlclass._core.source.statements import normalise_name
from mlclass.parity.evaluation import shift_indices
from mlclass.parity.project import worker
from mlclass.parity.project.context import ProjectContext
from mlclass.parity.project.conventions import (
    Conventions,
    convert_value,
    get_rank,
    has_integer_entries,
    match_parameters,
)
from mlclass.parity.project.functions import ProjectFunction
from mlclass.parity.project.handles import UntranslatableError, build_function, translate_handle
from mlclass.parity.project.port_process import CallbackTarget
from mlclass.parity.project.ports import PortFunction
from mlclass.parity.project.recording import RecordedCall
from mlclass.parity.project.worker import Callback, Deferred, Job

GENERATOR_PARAMETERS = frozenset({"rng", "generator"})  # a port may take one, and Octave does not


@dataclass(frozen=True)
class Binding:
    """A .m `function`, its `port` if it has one, and the `conventions` that the port follows."""

    function: ProjectFunction
    port: PortFunction | None
    conventions: Conventions
    is_right: bool = False


class JobBuilder:
    """Builds the job for `call`, and collects the `targets` of its callbacks.

    `get_binding` says how another function is ported. A handle calls a port only if that is right.
    """

    def __init__(
        self,
        context: ProjectContext,
        binding: Binding,
        call: RecordedCall,
        get_binding: Callable[[ProjectFunction], Binding],
    ) -> None:
        self.context, self.binding, self.call = context, binding, call
        self.get_binding = get_binding
        self.targets: list[CallbackTarget] = []

    def build_job(self, substitutes: Sequence[Binding] = ()) -> Job:
        """Return the job. Octave stands in for the `substitutes`, which are the first targets."""
        function, port = self.binding.function, self.binding.port
        assert port
        replacements = {
            (callee.port or callee.function).name: self._register_function(callee)
            for callee in substitutes
        }
        arguments = tuple(map(self._convert_argument, range(len(self.call.arguments))))
        variables = {name: self._convert(v) for name, v in self.call.global_variables.items()}
        unmatched = [name for name in port.required_parameters if name not in function.parameters]
        extras = {name: variables[name] for name in unmatched if name in variables}
        extras |= {n: Deferred(worker.build_generator) for n in GENERATOR_PARAMETERS & {*unmatched}}
        matches = match_parameters(port, function.parameters, extras)
        keywords = (
            list(map(matches.get, function.parameters[: len(arguments)])) if matches else None
        )
        return Job(port, arguments, self.call.directory, keywords, extras, variables, replacements)

    def _convert(self, value: Any) -> Any:
        return convert_value(value, self.binding.conventions, self._convert_function)

    def _convert_argument(self, position: int) -> Any:
        function, conventions = self.binding.function, self.binding.conventions
        value, name = self.call.arguments[position], "".join(function.parameters[position:][:1])
        min_rank = self.context.get_max_rank(function, position) if conventions.keeps_rank else 0
        if min_rank and name[:1].isupper():  # as a matrix is named, however few its columns
            min_rank = 2
        if name in conventions.indices:
            value = shift_indices(value, -1)
        is_index = (function, name) in self.context.index_groups and has_integer_entries(value)
        if name in conventions.indices or (is_index and (value >= 1).all()):
            conventions = replace(conventions, has_integer_arrays=True, integers="int")
        return convert_value(value, conventions, self._convert_function, min_rank)

    def _find_function(self, name: str) -> ProjectFunction | None:
        files = self.call.driver, self.binding.function.file
        return next(filter(None, (self.context.project.resolve_name(name, f) for f in files)), None)

    def _convert_function(self, value: str | Handle) -> Any:
        """Return the callable for a handle, or for a string that names a project's function."""
        if isinstance(value, str):
            if not self._find_function(value):
                return value
            function = self._convert_function(Handle(f"@{value}"))
            return Deferred(worker.build_function_name, value, function)
        return Deferred(worker.attach_handle, self._convert_handle(value), value)

    def _convert_handle(self, value: Handle) -> Deferred:
        conventions = self.binding.conventions
        names = (f.name for f in self.context.project.functions if f.name in value.source)
        callees = {name: callee for name in names if (callee := self._find_function(name))}
        handles = {name for name, item in value.variables.items() if isinstance(item, Handle)}
        try:
            code = translate_handle(
                value.source, {*value.variables} - handles, {*callees, *handles}
            )
        except UntranslatableError:
            code = ""
        if conventions.has_octave_handles or not code:
            wrapped = value.source.removeprefix("@").partition(")")[2].partition("(")[0].strip()
            callee = callees.get(wrapped or value.source.removeprefix("@"))
            return self._register_handle(value, self._count_outputs(callee) if callee else 1)
        values = {name: self._build_callee(f) for name, f in callees.items() if f"v_{name}" in code}
        values |= {name: self._convert(item) for name, item in value.variables.items()}
        return Deferred(build_function, code, values, conventions.has_single_output_handles)

    def _build_callee(self, function: ProjectFunction) -> Deferred:
        binding = self.get_binding(function)
        if (
            binding.is_right
            and binding.port
            and not match_parameters(binding.port, function.parameters)
        ):
            return Deferred(worker.load_port, binding.port)
        return self._register_function(Binding(function, None, self.binding.conventions))

    def _count_outputs(self, function: ProjectFunction) -> int:
        declared = self.context.get_function_settings(function).nout
        counts = [len(call.outputs) for call in self.context.calls[function].sample]
        return max(counts, default=len(function.outputs)) if declared is None else declared

    def _register_handle(self, handle: Handle, nout: int) -> Deferred:
        """Register `handle`. It gets vectors in the orientation of this call's own."""
        conventions = self.binding.conventions

        def convert_arguments(callback: Callback) -> tuple[Any, ...]:
            return tuple(_orient_vector(value, self.call.arguments) for value in callback.arguments)

        nout = 1 if conventions.has_single_output_handles else nout
        convert_outputs = partial(_convert_outputs, conventions, ())
        return self._register(CallbackTarget(handle, nout, convert_arguments, convert_outputs))

    def _register_function(self, callee: Binding) -> Deferred:
        """Register the .m function of `callee`, to be called as its port would be."""
        function, conventions = callee.function, callee.conventions
        sample = self.context.calls[function].sample
        matches = match_parameters(callee.port, function.parameters) if callee.port else None

        def convert_arguments(callback: Callback) -> tuple[Any, ...]:
            values = _order_arguments(callback, callee, matches)
            names = [*function.parameters, *[""] * len(values)]
            return tuple(
                _orient_vector(
                    shift_indices(value, 1) if names[k] in conventions.indices else value,
                    [other for call in sample for other in call.arguments[k : k + 1]],
                )
                for k, value in enumerate(values)
            )

        convert_outputs = partial(_convert_outputs, conventions, function.outputs)
        handle, nout = Handle(f"@{function.name}"), self._count_outputs(function)
        return self._register(CallbackTarget(handle, nout, convert_arguments, convert_outputs))

    def _register(self, target: CallbackTarget) -> Deferred:
        self.targets.append(target)
        return Deferred(worker.build_callback, len(self.targets) - 1)


def _order_arguments(
    callback: Callback, callee: Binding, matches: Mapping[str, str] | None
) -> list[Any]:
    """Return the arguments of `callback`, a call of the port of `callee`, in Octave's order."""
    parameters = callee.function.parameters
    port_parameters = (callee.port and callee.port.parameters) or parameters
    named = dict(zip(port_parameters, callback.arguments, strict=False)) | callback.keywords
    if matches:
        return [named.get(matches.get(name, "")) for name in parameters]
    by_name = {normalise_name(name): value for name, value in callback.keywords.items()}
    remaining = map(normalise_name, port_parameters[len(callback.arguments) :])
    values = [*callback.arguments, *(by_name[name] for name in remaining if name in by_name)]
    return values if "varargin" in parameters else values[: len(parameters)]


def _orient_vector(value: Any, examples: Sequence[Any]) -> Any:
    """Return `value`, as a row if it is 1-D and the vector of `examples` most like it is a row."""
    if not (isinstance(value, np.ndarray) and value.ndim == 1):
        return value
    vectors = (example for example in examples if get_rank(example) == 1)
    model = min(vectors, key=lambda vector: vector.size != value.size, default=None)
    return value[None] if model is not None and len(model) == 1 else value


def _convert_outputs(conventions: Conventions, names: Sequence[str], outputs: Sequence[Any]) -> Any:
    """Return what a port with `conventions` would, given Octave's `outputs` and their `names`."""
    values = []
    for name, output in zip([*names, *[""] * len(outputs)], outputs, strict=False):
        is_index = name in conventions.indices
        own = replace(conventions, has_integer_arrays=is_index)
        values.append(
            convert_value(shift_indices(output, -1) if is_index else output, own, lambda v: v)
        )
    return values[0] if len(values) == 1 else tuple(values) or None
