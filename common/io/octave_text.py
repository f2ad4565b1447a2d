"""Parse Octave's text format, which `save` writes by default, regardless of the extension.

Each variable is a few `# key: value` lines (name, type, size), followed by its values. Malformed
input raises ValueError, and no array is allocated before its size has been checked.
"""

import math
import re
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
lazy from scipy.sparse import coo_array

from mlclass.common.io.limits import check_element_count
from mlclass.common.io.variables import UnsupportedValue, expand_variables

KEYWORD_PATTERN = re.compile(r"\s*[#%] (\w+): ?(.*)\n")
VARIABLE_START_PATTERN = re.compile(r"\n[#%] name: ")
DENSE_TYPE_PATTERN = re.compile(
    r"(?:(float|bool|u?int(?:8|16|32|64)) )?(?:scalar|matrix)|(bool)|null_matrix"
)
RANGE_TOLERANCE = 3 * math.ulp(1)  # relative rounding error allowed at a range's limit


def parse_octave_text(text: str) -> dict[str, Any]:
    """Return the variables in `text` as arrays, str, dict (struct) or object arrays (cell)."""
    parser = _Parser(text)
    variables = {}
    while parser.seek_variable():
        name, variables[name] = parser.read_variable()
    return expand_variables(variables)


@dataclass(frozen=True)
class _Range:
    """Octave's base:step:limit, with the `shape` and `toarray` of a sparse array."""

    base: float
    limit: float
    step: float

    @property
    def shape(self) -> tuple[int, int]:
        if self.step == 0:  # a constant row, whose limit is its length
            return 1, max(int(self.limit), 0)
        count = max(math.floor((self.limit - self.base) / self.step * (1 + RANGE_TOLERANCE)) + 1, 0)
        next_value = self.base + count * self.step
        return 1, count + math.isclose(next_value, self.limit, rel_tol=RANGE_TOLERANCE)

    def toarray(self) -> np.ndarray:
        row = np.full(self.shape, self.base)
        row[0, 1:] += self.step * np.arange(1, row.size)  # the step of a single element may be Inf
        return row.clip(*sorted((self.base, self.limit)), out=row)


def _build_sparse_array(
    values: np.ndarray, rows: np.ndarray, columns: np.ndarray, shape: tuple[int, ...]
) -> Any:
    """Return a sparse array of `shape` with `values` at the 1-based `rows` and `columns`."""
    indices = np.array([rows, columns])
    if not np.isfinite(indices).all() or (indices % 1).any() or (indices > max(shape)).any():
        raise ValueError(f"an index is not an integer within the shape {shape}")
    return coo_array((values, tuple(indices.clip(0).astype(int) - 1)), shape)


class _Parser:
    """A recursive-descent parser. Each `read_` method consumes text from `offset` on."""

    def __init__(self, text: str) -> None:
        self.text, self.offset = f"\n{text}\n", 0

    def seek_variable(self) -> bool:
        """Advance to the next variable, and return whether there is one."""
        match = VARIABLE_START_PATTERN.search(self.text, max(self.offset - 1, 0))
        self.offset = match.start() if match else len(self.text)
        return bool(match)

    def read_variable(self) -> tuple[str, Any]:
        """Return the next variable's name and value."""
        name, type_name = self.read_keyword("name"), self.read_keyword("type")
        if name is None or type_name is None:
            raise ValueError("the file is truncated")
        try:
            return name, self.read_value(type_name.removeprefix("global "))
        except (ValueError, IndexError, OverflowError) as error:
            raise ValueError(f"variable {name}: {error}") from None

    def read_value(self, type_name: str) -> Any:
        """Return a value of the Octave type `type_name`."""
        if match := DENSE_TYPE_PATTERN.fullmatch(type_name):
            dtype = "float32" if match[1] == "float" else match[1] or match[2] or "float64"
            return self.read_dense_array(dtype, is_scalar="matrix" not in type_name)
        if type_name.endswith("string") and (row_count := self.read_keyword("elements")):
            rows = [self.read_string() for _ in range(int(row_count))]
            return np.array(rows) if len(rows) > 1 else "".join(rows)
        match type_name:
            case "range" | "double_range":
                self.read_line()  # "# base, limit, increment"
                value = _Range(*self.read_numbers(3).tolist())
                check_element_count(value.shape[1])
                return value
            case "lazy_index":  # the result of find
                return self.read_variable()[1]
            case "diagonal matrix" | "float diagonal matrix":
                return self.read_diagonal("float32" if "float" in type_name else "float64")
            case "permutation matrix":
                return self.read_permutation()
            case "sparse matrix" | "sparse bool matrix":
                return self.read_sparse_array(bool if "bool" in type_name else float)
            case "cell":
                return self.read_cell_array()
            case "scalar struct" | "struct":
                return self.read_struct(is_scalar=type_name == "scalar struct")
        self.skip_value()
        return UnsupportedValue(type_name)

    def read_dense_array(self, dtype: str, is_scalar: bool) -> np.ndarray:
        shape, order = ((1, 1), None) if is_scalar else self.read_shape()
        values = self.read_numbers(math.prod(shape), dtype if "int" in dtype else "float64")
        return values.reshape(shape, order=order).astype(dtype, copy=False)

    def read_diagonal(self, dtype: str) -> Any:
        shape, _ = self.read_shape()
        values = self.read_numbers(min(shape), dtype)
        indices = np.arange(1, len(values) + 1)
        return _build_sparse_array(values, indices, indices, shape)

    def read_permutation(self) -> Any:
        size, is_by_column = self.read_count("size"), self.read_keyword("orient") == "c"
        rows, columns = self.read_numbers(size), np.arange(1, size + 1)
        if not is_by_column:
            rows, columns = columns, rows
        return _build_sparse_array(np.ones(size), rows, columns, (size, size))

    def read_sparse_array(self, dtype: type) -> Any:
        nonzero_count, (shape, _) = self.read_count("nnz"), self.read_shape()
        rows, columns, values = self.read_numbers(3 * nonzero_count).reshape(-1, 3).T
        return _build_sparse_array(values.astype(dtype), rows, columns, shape)

    def read_cell_array(self) -> np.ndarray:
        shape, _ = self.read_shape()
        items = (self.read_variable()[1] for _ in range(math.prod(shape)))
        return np.fromiter(items, object).reshape(shape, order="F")

    def read_struct(self, is_scalar: bool) -> Any:
        self.read_shape()
        fields = dict(self.read_variable() for _ in range(self.read_count("length")))
        if is_scalar or not fields:
            return fields
        if not all(isinstance(cells, np.ndarray) for cells in fields.values()):
            raise ValueError("a field of the struct array is not a cell array")
        dtype = [(name, object) for name in fields]
        return np.asarray(np.rec.fromarrays(list(fields.values()), dtype))

    def skip_value(self) -> None:
        """Skip a value of an unsupported type, and the variables that it has captured."""
        match = re.search(r"[#%] length: (\d+)\s*$", self.read_block())
        for _ in range(int(match[1]) if match else 0):
            self.read_variable()

    def read_keyword(self, keyword: str) -> str | None:
        """Return the value of the next line if it is `# keyword: value`, and otherwise None."""
        match = KEYWORD_PATTERN.match(self.text, self.offset)
        if not match or match[1] != keyword:
            return None
        self.offset = match.end()
        return match[2]

    def read_count(self, keyword: str) -> int:
        """Return the non-negative integer of the required line `# keyword: count`."""
        value = self.read_keyword(keyword)
        if value is None:
            raise ValueError(f"its '{keyword}' line is missing")
        if int(value) < 0:
            raise ValueError(f"its '{keyword}' is negative: {value}")
        return int(value)

    def read_shape(self) -> tuple[tuple[int, ...], Literal["C", "F"]]:
        """Return a shape and its element order: row-major after `rows`, else column-major."""
        if self.read_keyword("ndims") is None:
            return (self.read_count("rows"), self.read_count("columns")), "C"
        shape = tuple(map(int, self.read_line().split()))
        if len(shape) < 2 or min(shape) < 0:
            raise ValueError(f"its dimensions are invalid: {shape}")
        return shape, "F"

    def read_line(self) -> str:
        start, self.offset = self.offset, self.text.index("\n", self.offset) + 1
        return self.text[start : self.offset]

    def read_block(self) -> str:
        """Return the text up to the next variable."""
        start = self.offset
        self.seek_variable()
        return self.text[start : self.offset]

    def read_numbers(self, expected_count: int, dtype: str = "float64") -> np.ndarray:
        """Return the next block as a 1-D array of `dtype`, which has `expected_count` elements."""
        block = self.read_block().replace("NA", "NaN").strip()
        try:
            if "int" in dtype:  # np.fromstring wraps an integer that is out of range
                values = np.fromiter(map(int, block.split()), dtype)
            else:
                values = np.fromstring(block, dtype, sep=" ")
        except ValueError, OverflowError:
            raise ValueError(f"it contains a value that is not a valid {dtype}") from None
        if len(values) != expected_count:
            raise ValueError(f"it has {len(values)} numbers, expected {expected_count}")
        return values

    def read_string(self) -> str:
        """Return one row of characters, which may contain newlines."""
        byte_count = self.read_count("length")
        row = self.text[self.offset : self.offset + byte_count].encode()[:byte_count].decode()
        self.offset += len(row)
        if self.offset >= len(self.text):
            raise ValueError(f"its text is shorter than its length, {byte_count}")
        return row
