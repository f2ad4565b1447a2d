"""Treat each entry of a tuple or a dict that a function is passed as a parameter of its own.

A learner may bundle arguments, as in `cost(theta, (X, y))` or `descend(X, y, {"alpha": 0.01})`.
A recorded call shows the entries. They are named `data[0]` and `settings[alpha]`, are bound like
any other parameter, and are bundled again for each call.
"""

import ast
import pickle
from collections.abc import Mapping
from dataclasses import dataclass, fields, replace
from functools import cache, cached_property
from typing import Any

from mlclass._core.execution.recorded_calls import RecordedCall
from mlclass.grader.discovery.call_sites import CallSite
from mlclass.grader.discovery.candidates import Candidate

type Bundle = tuple[Any, ...] | list[Any] | dict[str, Any]

MAX_ENTRY_COUNT = 7  # a longer sequence or dict is data


@dataclass(frozen=True, eq=False, kw_only=True)
class UnbundledCandidate(Candidate):
    """`original`, with the entries of the recorded `bundles` in place of those parameters."""

    original: Candidate
    bundles: Mapping[str, Bundle]

    @cached_property
    def parameters(self) -> dict[str, ast.expr | None]:
        parameters: dict[str, ast.expr | None] = {}
        for name, default in self.original.parameters.items():
            is_bundle = name in self.bundles
            parameters |= (
                dict.fromkeys(name_entries(name, self.bundles[name]))
                if is_bundle
                else {name: default}
            )
        return parameters

    def find_arguments(self, parameter: str) -> list[tuple[ast.expr, CallSite]]:  # type: ignore[override]
        name, _, key = parameter.rstrip("]").partition("[")
        arguments = self.original.find_arguments(name)
        if not key:
            return arguments
        return [
            (argument.elts[int(key)], site)
            for argument, site in arguments
            if isinstance(argument, ast.Tuple | ast.List) and key.isdigit()
            if int(key) < len(argument.elts)
        ]

    def find_uses(self, parameter: str) -> list[ast.AST]:  # type: ignore[override]
        return self.original.find_uses(parameter.partition("[")[0])

    def bundle_arguments(self, arguments: Mapping[str, Any]) -> dict[str, Any]:
        """Return `arguments`, which are by entry, under the parameters of the function itself."""
        bundled = {name: value for name, value in arguments.items() if "[" not in name}
        for name, bundle in self.bundles.items():
            values = [arguments[entry] for entry in name_entries(name, bundle)]
            is_mapping = isinstance(bundle, dict)
            bundled[name] = dict(zip(bundle, values, strict=True)) if is_mapping else tuple(values)
        return bundled


def name_entries(name: str, bundle: Bundle) -> dict[str, Any]:
    """Return the entries of `bundle`, the value of the parameter `name`, under their own names."""
    items = bundle.items() if isinstance(bundle, dict) else enumerate(bundle)
    return {f"{name}[{key}]": value for key, value in items}


def is_bundle(value: Any) -> bool:
    """Return whether `value` is a short tuple, a short list of arrays, or a dict with few names."""
    if type(value) not in (tuple, list, dict) or not 0 < len(value) <= MAX_ENTRY_COUNT:
        return False
    if isinstance(value, dict):
        return all(isinstance(key, str) for key in value)
    return isinstance(value, tuple) or any(hasattr(item, "shape") and item.shape for item in value)


@cache
def unbundle_candidate(candidate: Candidate) -> UnbundledCandidate | None:
    """Return `candidate` with the bundles of its first recorded call unbundled, if it has any."""
    call = next(iter(candidate.recorded_calls), None)
    values = call.variables if call else {}
    bundles = {name: values[name] for name in candidate.parameters if is_bundle(values.get(name))}
    if not (call and bundles):
        return None
    attributes = {field.name: getattr(candidate, field.name) for field in fields(candidate)}
    attributes["recorded_calls"] = [unbundle_call(call, bundles)]
    return UnbundledCandidate(**attributes, original=candidate, bundles=bundles)


def unbundle_call(call: RecordedCall, bundles: Mapping[str, Bundle]) -> RecordedCall:
    """Return `call` with the entries of `bundles` as further arguments."""
    arguments = dict(call.values.arguments)
    for name, bundle in bundles.items():
        arguments |= name_entries(name, bundle)
    return replace(call, pickled_arguments=pickle.dumps((arguments, call.values.free_variables)))
