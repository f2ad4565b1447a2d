"""Serialise Python values for Octave, and deserialise Octave's.

A MAT file costs about 0.1 ms for each array in it, and corrupts logicals, non-ASCII text and empty
arrays. So a whole batch is sent as a few arrays of doubles, which list every value's kind, rank,
shape and entries. A container's entries are the 1-based indices of its children, which follow it
in the same list. m_files/mlclass_pack.m and mlclass_unpack.m are the Octave side.
"""

import dataclasses
import math
import os
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
lazy from scipy.sparse import coo_array

from mlclass._core.comparison.conversion import (
    MAX_DENSE_SIZE,
    StructArray,
    to_array,
    to_cell,
    to_struct,
)

INTEGER_KINDS = ("int8", "int16", "int32", "int64", "uint8", "uint16", "uint32", "uint64")
# A kind is sent as its 1-based index in this tuple. Each request includes the tuple.
KINDS = (
    *("double", "single", "logical", "char", "cell", "struct", "complex", "sparse"),
    *("function_handle", "struct_array", *INTEGER_KINDS),
)
KIND_CODES = frozendict((kind, code) for code, kind in enumerate(KINDS, 1))
MAX_BATCH_ENTRIES = 250_000_000  # doubles in the 2 GB that a MAT file can hold

type PackedValues = dict[str, np.ndarray]


@dataclass(frozen=True)
class Handle:
    """Octave `source` that is passed as a function handle: Handle("@(t) sum(t.^2)").

    Calling it in Python calls `python`: Handle("@(t) sum(t.^2)", lambda t: t @ t).
    `variables` are those that an anonymous function captures, by name.
    """

    source: str
    python: Callable[..., Any] | None = dataclasses.field(default=None, compare=False, repr=False)
    variables: Mapping[str, Any] = dataclasses.field(
        default=frozendict(), compare=False, repr=False, kw_only=True
    )
    is_function_handle: ClassVar[bool] = True  # so `to_struct` does not convert this dataclass

    def __post_init__(self) -> None:
        if not (isinstance(self.source, str) and self.source.startswith("@")):
            raise ValueError(f"a Handle is text such as '@(t) t.^2' or '@sin', not {self.source!r}")

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        if self.python is None:
            raise TypeError(
                f"give the Handle a Python counterpart: Handle({self.source!r}, lambda ...)"
            )
        return self.python(*args, **kwargs)


def has_sized_integer_dtype(array: np.ndarray) -> bool:
    """Return whether `array` is sent as integers. int64, NumPy's default, is sent as double."""
    return array.dtype.kind in "iu" and array.dtype.name != "int64"


def pack(values: Iterable[Any]) -> PackedValues:
    """Return a serialised copy of `values`. Raises TypeError if Octave has no equivalent type."""
    queue = list(values)
    kinds, ranks, shapes, entries = [], [], list[int](), [np.empty(0)]

    def enqueue(*children: Any) -> np.ndarray:
        queue.extend(children)
        return np.arange(len(queue) - len(children), len(queue)) + 1

    for value in queue:  # grows as containers enqueue their children
        kind, array = _encode_value(value, enqueue)
        shape = array.shape if array.ndim > 1 else (array.size, 1)
        kinds.append(KIND_CODES[kind])
        ranks.append(len(shape))
        shapes.extend(shape)
        entries.append(array)
    sizes = [array.size for array in entries[1:]]
    if sum(sizes) > MAX_BATCH_ENTRIES:
        raise ValueError("the cases hold more than 2 GB of numbers: send them in several calls")
    return {
        "kinds": np.array(kinds, dtype=float),
        "ranks": np.array(ranks, dtype=float),
        "shapes": np.array(shapes, dtype=float),
        "sizes": np.array(sizes, dtype=float),
        "entries": np.concatenate([array.ravel("F") for array in entries], dtype=float),
    }


def _encode_value(value: Any, enqueue: Callable[..., np.ndarray]) -> tuple[str, np.ndarray]:
    """Return the kind and entries of `value`. `enqueue` adds children and returns their indices."""
    if type(value) is np.ndarray and value.dtype == float:
        return "double", value
    if isinstance(value, str | os.PathLike):
        text = np.frombuffer(os.fspath(value).encode(errors="surrogateescape"), np.uint8)
        return "char", text.reshape(min(text.size, 1), text.size)
    if isinstance(value, Handle):
        return "function_handle", enqueue(value.source, value.variables or None)
    if (struct := to_struct(value)) is not None:
        return "struct", enqueue(_get_field_names(struct), tuple(struct.values()))
    if hasattr(value, "tocoo"):
        coo = value.tocoo(copy=True)
        coo.sum_duplicates()
        # Octave's sparse matrices are logical, double or complex.
        data = coo.data if coo.dtype.kind == "b" else coo.data * np.float64(1)
        return "sparse", enqueue(coo.row + 1.0, coo.col + 1.0, data, *coo.shape)
    if isinstance(value, np.ma.MaskedArray):
        raise TypeError("Octave has no masked arrays: use .filled(np.nan)")
    return _encode_array(to_array(value), enqueue)


def _encode_array(array: np.ndarray, enqueue: Callable[..., np.ndarray]) -> tuple[str, np.ndarray]:
    if isinstance(array, StructArray):
        structs = np.atleast_2d(array)
        names = _get_field_names(structs.flat[0])
        fields = tuple(struct[name] for struct in structs.ravel("F") for name in names)
        return "struct_array", enqueue(names, fields, structs.shape)
    if array.dtype.kind == "O":
        cell = np.atleast_2d(array)
        return "cell", enqueue(*cell.flat).reshape(cell.shape)
    if array.dtype.kind == "c":
        return "complex", enqueue(array.real, array.imag)
    if array.dtype.kind == "b":
        return "logical", array
    if array.dtype.name == "uint64":  # bit for bit, since a double cannot represent every value
        return "uint64", array.astype(np.uint64).view(float)
    if has_sized_integer_dtype(array):
        return array.dtype.name, array
    return ("single" if array.dtype == np.float32 else "double"), array


def _get_field_names(struct: Mapping[Any, Any]) -> tuple[str, ...]:
    if not all(isinstance(key, str) for key in struct):
        raise TypeError(f"a struct's field names must be strings, but this dict has {list(struct)}")
    return tuple(struct)


def unpack(packed: Mapping[str, Any], max_dense_size: int = MAX_DENSE_SIZE) -> list[Any]:
    """Return the values serialised in `packed`, followed by their nested values.

    A sparse matrix with at most `max_dense_size` entries becomes dense.
    """
    kinds, ranks, shapes = (
        np.ravel(packed[name]).astype(int).tolist() for name in ("kinds", "ranks", "shapes")
    )
    entries = np.ravel(packed["entries"])
    values: list[Any] = []
    shape_offset = entry_offset = 0
    for rank in ranks:
        shape = shapes[shape_offset : shape_offset + rank]
        size = math.prod(shape)
        values.append(entries[entry_offset : entry_offset + size].reshape(shape, order="F"))
        shape_offset += rank
        entry_offset += size
    for index in reversed(range(len(values))):  # children before their parents
        if kinds[index] != KIND_CODES["double"]:
            kind = KINDS[kinds[index] - 1]
            values[index] = _decode_value(kind, values[index], values)
            if kind == "sparse" and math.prod(values[index].shape) <= max_dense_size:
                values[index] = values[index].toarray()
    return values


def _decode_value(kind: str, array: np.ndarray, values: list[Any]) -> Any:
    """Return the value of `kind` whose entries are `array`. Its children are in `values`."""
    if kind == "char":
        if array.size == 0:
            return ""
        lines = np.moveaxis(array.astype(np.uint8), 1, -1).reshape(-1, array.shape[1])
        rows = [line.tobytes().decode(errors="replace") for line in lines]
        return rows[0] if len(rows) == 1 else to_cell(rows)[:, None]
    if kind in ("int64", "uint64"):  # sent bit for bit
        return array.view(kind)
    if kind not in ("cell", "struct", "struct_array", "complex", "sparse", "function_handle"):
        return array.astype(bool if kind == "logical" else kind)
    return _decode_container(kind, [values[int(index) - 1] for index in array.flat], array.shape)


def _decode_container(kind: str, children: list[Any], shape: tuple[int, ...]) -> Any:
    if kind == "function_handle":
        return Handle("@" + children[0].removeprefix("@"), variables=children[1])
    if kind == "struct":
        return dict(zip(children[0].flat, children[1].flat, strict=True))
    if kind == "sparse":
        rows, columns, matrix_shape = (child.ravel().astype(int) for child in children[:3])
        return coo_array((children[3].ravel(), (rows - 1, columns - 1)), tuple(matrix_shape))
    if kind == "complex":
        number = children[0].astype(np.result_type(children[0], np.complex64))
        number.imag = children[1]  # 1j * Inf would put NaN in the real part
        return number
    cell = to_cell(children).reshape(shape)
    return cell.view(StructArray) if kind == "struct_array" else cell
