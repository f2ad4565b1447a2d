"""Parse MATLAB's binary formats, which Octave writes with -v4, -v6 and -v7."""

import io
import struct
import warnings
import zlib
from typing import Any

import numpy as np
lazy from scipy.io import loadmat

from mlclass.common.imports import defer_numpy_tools
from mlclass.common.io import limits
from mlclass.common.io.variables import check_total_size, expand_variables, iterate_nested_values

HEADER_BYTES = 128
COMPRESSED_TYPE_CODE = 15


def parse_matlab(data: bytes) -> dict[str, Any]:
    """Return the variables in `data`, with the types that Octave would give them."""
    defer_numpy_tools()
    size, max_size = _compute_decompressed_size(data), 8 * limits.MAX_ELEMENTS + 1_000_000
    if size > max_size:
        raise ValueError(
            f"it decompresses to {size / 1e9:.1f} GB, and the limit is {max_size / 1e9:.0f} GB"
        )
    if size > limits.MAX_ELEMENTS:  # MATLAB stores small doubles as bytes: count before conversion
        check_total_size(_load_variables(data, mat_dtype=False))
    with warnings.catch_warnings(record=True, action="always") as caught:
        variables = _load_variables(data, mat_dtype=True)
    if caught:  # mat_dtype discards imaginary parts
        for name, value in _load_variables(data, mat_dtype=False).items():
            if any(map(np.iscomplexobj, iterate_nested_values(value))):
                variables[name] = value
    return expand_variables(variables)


def _load_variables(data: bytes, mat_dtype: bool) -> dict[str, Any]:
    try:
        variables = loadmat(io.BytesIO(data), mat_dtype=mat_dtype, spmatrix=False)
    except MemoryError:
        raise
    except Exception as error:  # SciPy raises many types for a corrupt file
        raise ValueError(f"this .mat file cannot be read: {error}") from None
    return {name: value for name, value in variables.items() if not name.startswith("__")}


def _compute_decompressed_size(data: bytes) -> int:
    """Sum the sizes in the variables' (type, size) tags. A compressed variable nests its tag."""
    tag = struct.Struct("<II" if data[126:HEADER_BYTES] == b"IM" else ">II")
    offset, total_size = HEADER_BYTES, 0
    while data.startswith(b"MATLAB") and offset + tag.size <= len(data):
        type_code, size = tag.unpack_from(data, offset)
        offset += tag.size
        try:
            if type_code == COMPRESSED_TYPE_CODE:
                inner_tag = zlib.decompressobj().decompress(data[offset : offset + 999], tag.size)
                total_size += tag.unpack(inner_tag)[1]
        except zlib.error, struct.error:
            raise ValueError("this .mat file cannot be read: it is corrupt or truncated") from None
        offset += size
    return max(total_size, len(data))
