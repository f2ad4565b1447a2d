"""What the calls that a learner's scripts made show of how a function is meant to be called.

The grader repeats such a call with other numbers: the same containers, layouts and further
arguments, around test data that exposes faults, as the course's zeros and ones do not.
"""

from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cache
from numbers import Real
from typing import Any

import numpy as np
lazy import pandas as pd

from mlclass._core.execution.recorded_calls import RecordedCall, get_shape
from mlclass.grader.model import hypothesis_costs
from mlclass.grader.model.cases import RoleValues
from mlclass.grader.model.input_adapters import (
    COURSE_ADAPTER,
    Array,
    Convention,
    FixedSize,
    InputAdapter,
)
from mlclass.grader.model.task import Binding
from mlclass.grader.results import ConventionCode

type Form = Mapping[str, Hashable]  # by trait; a trait that cannot be told is left out
type Container = tuple[str, tuple[Hashable, ...]]  # a type's name, and any column labels

CONTAINER_NAMES = frozendict(
    matrix=ConventionCode.NUMPY_MATRIX,
    DataFrame="pandas objects",
    Series="pandas objects",
    list="lists",
)
SIZE_NOUNS = frozendict(n="features", hidden="hidden units", labels="labels", m="examples")
MAX_RECORDED_WIDTH = 1100  # bounds the cost of a test case; the course's faces have 1,024 pixels


def is_numeric(value: Any) -> bool:
    """Return whether `value` is an array, a pandas object or nested lists, of numbers only."""
    if isinstance(value, list):
        return bool(value) and all(
            isinstance(item, Real) or (isinstance(item, list) and is_numeric(item))
            for item in value
        )
    return hasattr(value, "shape") and np.asarray(value).dtype.kind in "biuf"


def describe_form(value: Any) -> Form:
    """Return the traits of `value` that a convention decides, whatever its size and container."""
    if isinstance(value, dict):
        return {"structure": "mapping"}
    if not is_numeric(value):
        return {"structure": "sequence"} if isinstance(value, list | tuple | np.ndarray) else {}
    try:
        array = np.asarray(value)
    except ValueError:  # lists of unequal lengths
        return {"structure": "sequence"}
    form: dict[str, Hashable] = {"structure": "array"}
    if array.size > 1:
        form["layout"] = tuple(length == 1 for length in array.shape)
    if array.size == max(array.shape, default=0):
        labels = np.unique(array)
        if len(labels) > 1 and labels[0] in (0, 1) and (np.diff(labels) == 1).all():
            form["first_label"] = float(labels[0])
    return form


def describe_roles(values: RoleValues, example_axis: int | None) -> dict[str, Form]:
    """Return the form of each of `values`. X has its examples along `example_axis`, if known."""
    forms = {role: describe_form(value) for role, value in values.items()}
    if "X" in forms and example_axis is not None:
        forms["X"] = {**forms["X"], "example_axis": example_axis}
    return forms


def get_recorded_roles(binding: Binding, call: RecordedCall) -> RoleValues:
    """Return the value that each role of `binding` had in `call`."""
    values = call.variables
    return {role: values[name] for name, role in binding.roles.items() if name in values}


def find_example_axis(roles: RoleValues) -> int | None:
    """Return the axis of the recorded X in `roles` that has the examples, if that is evident."""
    shape, y_shape = (get_shape(roles.get(role)) for role in "Xy")
    if len(shape) != 2 or shape[0] == shape[1]:
        return None
    if (count := max(y_shape, default=0)) in shape:
        return shape.index(count)
    return 0 if shape[0] > shape[1] else None  # a sample of the digits is wider than it is long


@cache
def list_recorded_forms(binding: Binding) -> dict[str, list[Form]]:
    """Return the forms that the learner's scripts passed for each role of `binding`."""
    forms: dict[str, list[Form]] = {}
    for call in binding.candidate.recorded_calls:
        roles = get_recorded_roles(binding, call)
        for role, form in describe_roles(roles, find_example_axis(roles)).items():
            forms.setdefault(role, []).append(form)
    return {role: [*filter(None, forms[role])] for role in forms if any(forms[role])}


def count_contradictions(binding: Binding, roles: RoleValues) -> int:
    """Return how many traits of the test data `roles` differ from the nearest recorded form."""
    recorded = list_recorded_forms(binding)
    shape = np.shape(roles["X"]) if "X" in recorded else ()
    axis = int(shape[0] < shape[1]) if len(shape) == 2 else None
    forms = describe_roles({role: roles[role] for role in recorded if role in roles}, axis)
    return sum(
        min(
            sum(form[trait] != other[trait] for trait in form.keys() & other.keys())
            for other in recorded[role]
        )
        for role, form in forms.items()
    )


def restrict_dimensions(
    binding: Binding,
    dimensions: Sequence[list[InputAdapter]],
    convert: Callable[[Convention], RoleValues],
) -> Iterator[list[InputAdapter]]:
    """Yield each of `dimensions` without the adapters that the recorded calls contradict.

    `convert(convention)` returns the test data in that convention. An adapter is compared with the
    others of its dimension, while every other dimension has its first. The best fitting become the
    cheapest. A benign one stays, at a cost: if the function is right under it, the call is wrong.
    """
    defaults = tuple(adapters[0] for adapters in dimensions)
    for index, adapters in enumerate(dimensions):
        # A bare size, or a call for each row, leaves no trace in the converted data.
        comparable = [
            adapter
            for adapter in adapters
            if (adapter.name or not adapter.settings) and not adapter.unbatched_roles
        ]
        counts = {
            adapter: count_contradictions(
                binding, convert((*defaults[:index], adapter, *defaults[index + 1 :]))
            )
            for adapter in (comparable if len(comparable) > 1 else ())
        }
        yield list(reprice_adapters(adapters, counts, has_returned(binding)))


def reprice_adapters(
    adapters: list[InputAdapter],
    contradiction_counts: Mapping[InputAdapter, int],
    is_conclusive: bool,
) -> Iterator[InputAdapter]:
    """Yield those of `adapters` that their `contradiction_counts` allow, at their new costs.

    All are allowed unless `is_conclusive`.
    """
    minimum = min(contradiction_counts.values(), default=0)
    fitting = [adapter for adapter, count in contradiction_counts.items() if count == minimum]
    for adapter in adapters:
        if adapter not in contradiction_counts or len(fitting) == len(contradiction_counts):
            yield adapter
        elif adapter in fitting:
            yield replace(adapter, cost=adapter.cost - min(other.cost for other in fitting))
        elif adapter.is_benign or adapter is adapters[0] or not is_conclusive:
            yield mark_contradicted(adapter)


def has_returned(binding: Binding) -> bool:
    """Return whether any recorded call of `binding` returned. One that raised may be at fault."""
    return any(not call.exception for call in binding.candidate.recorded_calls)


def mark_contradicted(adapter: InputAdapter) -> InputAdapter:
    cost = adapter.cost + hypothesis_costs.CONTRADICTED_ADAPTER
    return replace(adapter, cost=cost, is_contradicted=True)


def list_recorded_containers(binding: Binding) -> list[InputAdapter]:
    """Return an adapter for each combination of containers in the recorded calls of `binding`."""
    adapters: dict[Hashable, InputAdapter] = {}
    for call in binding.candidate.recorded_calls:
        containers = frozendict(
            {
                role: (type(value).__name__, tuple(getattr(value, "columns", ())))
                for role, value in get_recorded_roles(binding, call).items()
                if type(value).__name__ in CONTAINER_NAMES and is_numeric(value)
                if isinstance(binding.task.main_case.roles.get(role), np.ndarray) or role == "table"
            }
        )
        adapters[containers] = build_container_adapter(containers) if containers else COURSE_ADAPTER
    return list(adapters.values())


def build_container_adapter(containers: Mapping[str, Container]) -> InputAdapter:
    """Return the adapter that puts each role of `containers` into its container."""

    def convert_roles(roles: RoleValues) -> RoleValues:
        return {
            role: wrap_array(roles[role], *container)
            for role, container in containers.items()
            if isinstance(roles[role], np.ndarray)
        }

    type_names = {type_name for type_name, _ in containers.values()}
    name = next(name for type_name, name in CONTAINER_NAMES.items() if type_name in type_names)
    return InputAdapter(name, convert_roles, cost=0)


def wrap_array(array: Array, type_name: str, labels: Sequence[Hashable] = ()) -> Any:
    """Return `array` in the container `type_name`. A DataFrame has the `labels` if they fit."""
    if type_name == "matrix":
        return np.asmatrix(array)
    if type_name == "list":
        return array.tolist()
    if array.ndim == 1:
        return pd.Series(array)
    return pd.DataFrame(array, columns=list(labels) if len(labels) == array.shape[1] else None)


def list_recorded_sizes(binding: Binding) -> Iterator[FixedSize]:
    """Yield the sizes of the first call of `binding` that returned, which it may hard-code."""
    candidate = binding.candidate
    call = next((call for call in candidate.recorded_calls if not call.exception), None)
    roles = get_recorded_roles(binding, call) if call else {}
    if not call or len(get_shape(roles.get("X"))) != 2 or not is_numeric(roles["X"]):
        return
    X, is_transposed = np.asarray(roles["X"]), find_example_axis(roles) == 1
    m, n = call.subsampled_length or len(X), X.shape[1]
    if is_transposed:
        X, m, n = X.T, n, m
    n -= int((X[:, :1] == 1).all())
    sizes = {"n": n} | binding.task.parameters.infer_sizes(roles, n)
    if 0 < n <= MAX_RECORDED_WIDTH:
        # Column labels and recorded constants have one size, as a literal does.
        is_indicated = (
            hasattr(roles["X"], "columns")
            or any(map(is_numeric, binding.constants.values()))
            or candidate.features.has_literal(*(size + 1 for size in sizes.values() if size > 2))
        )
        cost = 2 if is_indicated else hypothesis_costs.LAST_RESORT_COST
        yield FixedSize(describe_sizes(sizes), sizes, cost=cost, is_recorded=True)
    if m > 2:
        yield FixedSize(describe_sizes({"m": m}), {"m": m}, [m], cost=1)


def describe_sizes(sizes: Mapping[str, int]) -> str:
    return ", ".join(
        f"{size} {SIZE_NOUNS[name].removesuffix('s' if size == 1 else '')}"
        for name, size in sizes.items()
    )
