"""Read and write the MAT files that oct2py exchanges: level 5, uncompressed, in native byte order.

These stand in for SciPy's `loadmat` and `savemat`, whose import takes three times as long as
NumPy's. They cover only what values.py leaves in a message: real arrays, ASCII text, cells and
structs. tests/octave/test_transport.py holds them to SciPy's results.
"""

import math
import struct
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import IO, Any

import numpy as np

HEADER = b"MATLAB 5.0 MAT-file".ljust(124) + struct.pack("=HH", 0x0100, 0x4D49)
# From MathWorks' "MAT-File Format": the types of a data element, and the classes of an array.
INT8, INT32, UINT32, DOUBLE, MATRIX, UTF8 = 1, 5, 6, 9, 14, 16
CELL_CLASS, STRUCT_CLASS, CHAR_CLASS, DOUBLE_CLASS = 1, 2, 4, 6
DTYPES = frozendict({
    1: "i1", 2: "u1", 3: "i2", 4: "u2", 5: "i4", 6: "u4", 7: "f4", 9: "f8", 12: "i8", 13: "u8",
    16: "u1", 17: "u2", 18: "u4",
})  # fmt: skip
FIELD_NAME_LENGTH = 64


def savemat(stream: IO[bytes], variables: Mapping[str, Any], **_options: Any) -> None:
    """Write `variables` to `stream`. A 1-D array becomes a column."""
    stream.write(HEADER)
    for name, value in variables.items():
        stream.writelines(_encode_array(value, name))


def loadmat(path: str, **_options: Any) -> dict[str, Any]:
    """Return the variables in the file at `path`, with structs as record arrays."""
    contents = memoryview(np.fromfile(Path(path), np.uint8).data)
    return dict(_decode_array(data) for _, data in _split_elements(contents[len(HEADER) :]))


def _encode_element(data_type: int, *chunks: bytes) -> list[bytes]:
    size = sum(map(len, chunks))
    return [struct.pack("=II", data_type, size), *chunks, bytes(-size % 8)]


def _encode_array(value: Any, name: str = "") -> list[bytes]:
    shape: tuple[int, ...]
    if isinstance(value, Mapping):
        array_class, shape = STRUCT_CLASS, (1, 1)
        names = (key.encode().ljust(FIELD_NAME_LENGTH, b"\0") for key in value)
        body = [struct.pack("=Ii", 4 << 16 | INT32, FIELD_NAME_LENGTH)]  # a small element
        body += _encode_element(INT8, *names)
        body += [chunk for field in value.values() for chunk in _encode_array(field)]
    elif isinstance(value, str):
        array_class, shape = CHAR_CLASS, (min(len(value), 1), len(value))
        body = _encode_element(UTF8, value.encode("ascii"))
    else:
        array = np.asarray(value)
        shape = array.shape if array.ndim > 1 else (array.size, min(array.size, 1))
        if array.dtype == object:
            array_class = CELL_CLASS
            body = [chunk for item in array.ravel("F") for chunk in _encode_array(item)]
        else:
            array_class = DOUBLE_CLASS
            body = _encode_element(DOUBLE, array.astype(float, copy=False).tobytes("F"))
    return _encode_element(
        MATRIX,
        *_encode_element(UINT32, struct.pack("=II", array_class, 0)),
        *_encode_element(INT32, np.array(shape, np.int32).tobytes()),
        *_encode_element(INT8, name.encode()),
        *body,
    )


def _split_elements(data: memoryview) -> Iterator[tuple[int, memoryview]]:
    """Yield the type and the contents of each data element in `data`."""
    offset = 0
    while offset < len(data):
        data_type, size = struct.unpack_from("=II", data, offset)
        if small_size := data_type >> 16:  # up to four bytes share a word with their tag
            yield data_type & 0xFFFF, data[offset + 4 : offset + 4 + small_size]
            offset += 8
        else:
            yield data_type, data[offset + 8 : offset + 8 + size]
            offset += 8 + size + -size % 8


def _decode_array(data: memoryview) -> tuple[str, np.ndarray]:
    """Return the name and the value of the array whose element contains `data`."""
    (_, flags), (_, dimensions), (_, name), *body = _split_elements(data)
    array_class, shape = flags.cast("I")[0] & 0xFF, dimensions.cast("i").tolist()
    array: np.ndarray
    if array_class == CELL_CLASS:
        array = np.fromiter((_decode_array(item)[1] for _, item in body), object)
    elif array_class == STRUCT_CLASS:
        (_, length), (_, names), *fields = body
        keys = np.frombuffer(names, f"S{length.cast('i')[0]}").astype(str).tolist()
        array = np.empty(math.prod(shape), [(key, object) for key in keys])
        for index, (_, field) in enumerate(fields):
            array[keys[index % len(keys)]][index // len(keys)] = _decode_array(field)[1]
    else:
        data_type, entries = body[0]
        array = np.frombuffer(entries, DTYPES[data_type])
        if array_class == CHAR_CLASS:
            text = array.tobytes().decode(f"utf-{8 * array.itemsize}", "replace")
            return bytes(name).decode(), np.array([text] if text else [], str)
        array = array.astype(float, copy=False)  # integer values may be stored in a narrower type
    return bytes(name).decode(), array.reshape(shape, order="F")
