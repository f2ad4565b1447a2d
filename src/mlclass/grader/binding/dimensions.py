"""The dimensions of a calling convention that apply to any task. A task adds its own."""

import ast
import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from mlclass.grader.binding.recorded import (
    build_container_adapter,
    has_returned,
    list_recorded_containers,
    list_recorded_sizes,
    mark_contradicted,
    restrict_dimensions,
)
from mlclass.grader.model.cases import RoleValues
from mlclass.grader.model.input_adapters import (
    COURSE_ADAPTER,
    OUTPUTS_IN_VARIABLES,
    READS_STALE_GLOBAL,
    REQUIRES_MATRIX,
    Convention,
    InputAdapter,
    build_size_adapters,
    map_roles,
    to_column,
)
from mlclass.grader.model.task import Binding, DimensionFactory
from mlclass.grader.results import ConventionCode, make_diagnostic

PANDAS_ATTRIBUTES = re.compile(
    r"i?loc|ix|values|columns|as_matrix|to_numpy|apply|iterrows|sub|mul|div|drop|insert"
)
PANDAS_CONSTRUCTORS = {"read_csv", "read_table", "DataFrame"}
MATRIX_CONSTRUCTORS = {"mat", "matrix", "asmatrix"}
ARRAY_SOURCES = {"values", "to_numpy", "as_matrix", "array", "asarray", "loadtxt", "genfromtxt"}


def list_dimensions(
    binding: Binding, convert: Callable[[Convention], RoleValues]
) -> list[list[InputAdapter]]:
    """Return the adapters of each dimension of `binding`, in the order in which they apply.

    `convert(convention)` returns test data in that convention, to compare with recorded calls.
    """
    factories = (vary_problem_size, *binding.task.parameters.dimensions, vary_vector_shape)
    dimensions = [dimension for factory in factories for dimension in factory(binding)]
    if binding.candidate.recorded_calls:
        dimensions = list(restrict_dimensions(binding, dimensions, convert))
    return [*dimensions, list_containers(binding), *vary_side_effects(binding)]


def vary_problem_size(binding: Binding) -> Iterator[list[InputAdapter]]:
    """Yield a dimension each for the iteration count, the example count and the other sizes."""
    sizes = [*binding.task.parameters.fixed_sizes, *list_recorded_sizes(binding)]
    adapters = build_size_adapters(
        sizes, binding.candidate.features, binding.get_recorded_arrays("X")
    )
    cheapest_last = sorted(adapters, key=lambda adapter: -adapter.cost)
    remaining = list({frozenset(adapter.settings): adapter for adapter in cheapest_last}.values())
    for name in ("steps", "m"):
        adapters = [adapter for adapter in remaining if name in dict(adapter.settings)]
        remaining = [adapter for adapter in remaining if adapter not in adapters]
        yield [COURSE_ADAPTER, *adapters]
    yield [COURSE_ADAPTER, *remaining]


def vary_vector_shape(binding: Binding) -> Iterator[list[InputAdapter]]:
    """Yield 1-D, column and row for each vector. y and yval vary together, as do X1 and X2."""
    values, groups = binding.task.main_case.roles, defaultdict(list)
    for role in sorted(binding.bound_roles):
        if isinstance(values.get(role), np.ndarray) and values[role].ndim == 1:
            groups[re.sub(r"(val|test|\d)$", "", role)].append(role)
    for group in groups.values():
        is_per_example = len(values[group[0]]) == values.get("m")
        to_rows = map_roles(lambda vector: to_column(vector).T, *group)
        yield [
            COURSE_ADAPTER,
            InputAdapter(f"{group[0]} as a column", map_roles(to_column, *group), is_benign=True),
            InputAdapter(f"{group[0]} as a row", to_rows, cost=4 if is_per_example else 2),
        ]


def list_containers(binding: Binding) -> list[InputAdapter]:
    """Return the containers of the recorded calls or, without any, those that the code suggests."""
    adapters = list_recorded_containers(binding)
    others = [COURSE_ADAPTER] if has_returned(binding) else list_suggested_containers(binding)
    if adapters:
        adapters += [mark_contradicted(other) for other in others if other not in adapters]
    adapters = adapters or others
    has_matrices = any(adapter.name == ConventionCode.NUMPY_MATRIX for adapter in adapters)
    if has_matrices or not binding.candidate.features.has_operation("Mult|Pow"):
        return adapters
    matrices = list_container_adapters(binding, "matrix")
    return [*adapters, *(replace(adapter, defect=REQUIRES_MATRIX) for adapter in matrices)]


def list_suggested_containers(binding: Binding) -> list[InputAdapter]:
    """Return the plain array, and any container that the code around `binding` creates or uses."""
    candidate, adapters = binding.candidate, [COURSE_ADAPTER]
    uses_matrices = candidate.features.has_operation("I|A1?|getA")  # only a matrix has these
    if uses_matrices or candidate.context_calls & MATRIX_CONSTRUCTORS:
        adapters += list_container_adapters(binding, "matrix")
    if expects_pandas(binding):
        adapters += list_container_adapters(binding, "DataFrame")
    return adapters


def list_container_adapters(binding: Binding, type_name: str) -> list[InputAdapter]:
    """Return adapters that put the data of `binding` into `type_name`, and then other arguments."""
    roles = frozenset(binding.bound_roles)
    data = frozenset(role for role in roles if re.match("X|y|table", role)) or roles
    groups = [roles, data] if type_name == "matrix" else [data, data - {"X"} or data]
    literals = binding.candidate.features.literals  # its strings may be column labels
    labels = tuple(dict.fromkeys(value for value in literals if isinstance(value, str)))
    return [
        replace(build_container_adapter(dict.fromkeys(group, (type_name, labels))), cost=2)
        for group in dict.fromkeys(groups)
        if group
    ]


def expects_pandas(binding: Binding) -> bool:
    """Return whether the code of `binding` indicates pandas arguments.

    It takes evidence, since X.mean() is per column on a DataFrame and a mistake on an array.
    """
    candidate = binding.candidate
    if candidate.features.has_operation("i?loc|values") or any(
        isinstance(node, ast.Attribute) and PANDAS_ATTRIBUTES.fullmatch(node.attr)
        for name in binding.roles
        for node in candidate.find_uses(name)
    ):
        return True
    if any(re.match("df|dataframe", name.lower()) for name in binding.parameter_roles):
        return True
    uses_pandas = candidate.context_calls & PANDAS_CONSTRUCTORS
    if not (uses_pandas and candidate.features.has_operation("mean")):
        return False
    return not any(
        site.find_argument_operations(argument) & ARRAY_SOURCES
        for name in binding.parameter_roles
        for argument, site in candidate.find_arguments(name)
    )


def vary_side_effects(binding: Binding) -> Iterator[list[InputAdapter]]:
    """Yield whether it reads a global in place of an argument, and where its outputs are."""
    candidate = binding.candidate
    if binding.duplicate_globals:  # under the course's adapter, they hold other numbers
        yield [COURSE_ADAPTER, READS_STALE_GLOBAL]
    if candidate.owner or candidate.features.has_operation("Global"):
        if candidate.returns_value:
            yield [COURSE_ADAPTER, OUTPUTS_IN_VARIABLES]
        else:
            yield [OUTPUTS_IN_VARIABLES]
    elif not candidate.returns_value:
        is_procedure = candidate.call_sites or candidate.features.has_operation("plot|plt")
        if is_procedure and not any(site.uses_result for site in candidate.call_sites):
            yield [OUTPUTS_IN_VARIABLES]


def make_unbatched_dimension(
    *roles: str, applies_to: Callable[[Binding], Any] = lambda binding: True
) -> DimensionFactory:
    """Return the dimension for a function that may take one example of `roles` at a time."""

    def vary_batching(binding: Binding) -> Iterator[list[InputAdapter]]:
        if applies_to(binding) and set(roles) & set(binding.parameter_roles.values()):
            note = make_diagnostic("unbatched")
            yield [
                COURSE_ADAPTER,
                InputAdapter("one example at a time", note=note, cost=3, unbatched_roles=roles),
            ]

    return vary_batching
