"""How Octave's values reach a port: the default conventions, and their alternatives."""

import math
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import product
from types import SimpleNamespace
from typing import Any

import numpy as np

from mlclass._core.comparison.arrays import MAX_EXACT_INTEGER, is_real_valued
from mlclass._core.octave import Handle
from mlclass._core.source.statements import normalise_name
from mlclass.parity.project.ports import PortFunction
from mlclass.parity.project.settings import FunctionSettings

MAX_ALTERNATIVES = 24  # bounds the calls spent on a function that fails under every convention


@dataclass(frozen=True)
class Conventions:
    """The form of a port's arguments. The first three fields are those of `FunctionSettings`."""

    vectors: str = "1d"
    integers: str = "int"
    structs: str = "dict"
    indices: frozenset[str] = frozenset()  # the parameters that count from 0
    keeps_rank: bool = False  # a 1 x n matrix stays 2-D, and a vector of one entry stays an array
    has_integer_arrays: bool = False  # for every array of integers, and not only for indices
    has_none: bool = False  # in place of []
    has_single_output_handles: bool = False
    has_octave_handles: bool = False  # none is translated to Python

    @classmethod
    def from_settings(cls, settings: FunctionSettings) -> Conventions:
        """Return the conventions that `settings` declare."""
        indices = frozenset(settings.indices)
        return cls(settings.vectors, settings.integers, settings.structs, indices)

    def find_changes(self, base: Conventions) -> dict[str, Any]:
        """Return the fields that differ from those of `base`."""
        return {name: value for name, value in vars(self).items() if value != vars(base)[name]}


def convert_value(
    value: Any, conventions: Conventions, convert_function: Callable[[Any], Any], min_rank: int = 0
) -> Any:
    """Return Octave's `value` as a port gets it, with at least `min_rank` axes if it is numeric.

    `convert_function` converts handles, and strings, which may name functions.
    """

    def convert(member: Any) -> Any:
        return convert_value(member, conventions, convert_function)

    if isinstance(value, str | Handle):
        return convert_function(value)
    if isinstance(value, Mapping):
        members = {name: convert(member) for name, member in value.items()}
        return members if conventions.structs == "dict" else SimpleNamespace(members)
    if hasattr(value, "tocsr"):
        return value.tocsr()
    if value.dtype == object:
        rows = [[convert(item) for item in row.flat] for row in value]
        return rows if get_rank(value) > 1 else [item for row in rows for item in row]
    return _convert_array(value, conventions, min_rank)


def _convert_array(array: np.ndarray, conventions: Conventions, min_rank: int) -> Any:
    if array.shape == (0, 0) and conventions.has_none:
        return None
    if (rank := max(get_rank(array), min_rank)) == 0:
        scalar = array.flat[0]
        if array.dtype != float or conventions.integers == "float":
            return scalar.item() if array.dtype.kind in "bc" else scalar
        is_negative_zero = scalar == 0 and math.copysign(1, scalar) < 0
        is_integer = scalar.is_integer() and abs(scalar) < MAX_EXACT_INTEGER
        return int(scalar) if is_integer and not is_negative_zero else float(scalar)
    if conventions.has_integer_arrays and has_integer_entries(array):
        array = array.astype(int)
    return np.array(
        array.ravel() if rank == 1 and conventions.vectors == "1d" else array, order="C"
    )


def get_rank(value: Any) -> int:
    """Return 0 for a scalar or a value that is no array, 1 for a vector or [], and otherwise 2."""
    if not isinstance(value, np.ndarray) or value.size == 1:
        return 0
    return 1 if value.ndim == 2 and (1 in value.shape or value.shape == (0, 0)) else 2


def has_integer_entries(value: Any) -> bool:
    """Return whether `value` is an array of doubles that are all integers."""
    is_double = isinstance(value, np.ndarray) and value.dtype == float
    return is_double and bool(np.isfinite(value).all()) and not is_real_valued(value)


def list_alternatives(
    base: Conventions, arguments: Sequence[Any], index_parameters: frozenset[str]
) -> list[Conventions]:
    """Return the other conventions that would change `arguments`, the nearest to `base` first."""

    def has_any(predicate: Callable[[Any], Any]) -> bool:
        return any(map(predicate, arguments))

    has_handles = has_any(lambda value: isinstance(value, Handle | str))
    options: dict[str, tuple[Any, bool]] = {
        "has_octave_handles": (True, has_handles),
        "has_single_output_handles": (True, has_handles),
        "keeps_rank": (True, True),
        "indices": (base.indices | index_parameters, True),
        "vectors": ("2d", has_any(lambda value: get_rank(value) == 1)),
        "has_integer_arrays": (True, has_any(lambda v: get_rank(v) and has_integer_entries(v))),
        "structs": ("namespace", has_any(lambda value: isinstance(value, Mapping))),
        "has_none": (True, has_any(lambda value: getattr(value, "shape", ()) == (0, 0))),
        "integers": ("float", has_any(lambda value: getattr(value, "shape", ()) == (1, 1))),
    }
    choices = [[{name: value}, {}] for name, (value, applies) in options.items() if applies]
    merged = ({k: v for part in parts for k, v in part.items()} for parts in product(*choices))
    alternatives = dict.fromkeys(replace(base, **changes) for changes in sorted(merged, key=len))
    return [other for other in alternatives if other != base][:MAX_ALTERNATIVES]


def match_parameters(
    port: PortFunction, parameters: Sequence[str], supplied: Collection[str] = ()
) -> dict[str, str] | None:
    """Return the parameter of `port` for each of Octave's `parameters` that has one.

    The result is None if arguments go by position, as they do unless the names say otherwise.
    `supplied` are parameters of `port` that get their values elsewhere.
    """
    names = {normalise_name(name): name for name in port.parameters or () if name not in supplied}
    matches = {p: names[normalise_name(p)] for p in parameters if normalise_name(p) in names}
    is_in_order = [*matches.values()] == [*(port.parameters or ())][: len(parameters)]
    has_required = port.required_parameters <= {*matches.values(), *supplied}
    is_complete = len(matches) in (len(parameters), len(names))
    return matches if matches and has_required and is_complete and not is_in_order else None
