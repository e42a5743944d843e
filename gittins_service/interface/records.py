"""The binary form of a batch's JSON object: one record in NumPy's .npy format.

A field has the JSON field's name, and is a number or an array. `policy` holds its JSON text, and
`source` a name's place in `SOURCES`.
"""

import io
from collections.abc import Mapping
from functools import lru_cache
from typing import Any, get_args

import numpy as np
from numpy.lib import format as npy

from ..core.results import SourceName

RECORD_TYPE = "application/x-npy"
SOURCES: tuple[str, ...] = get_args(SourceName)

_LENGTH = slice(8, 10)  # the bytes that give the header's length
_ONE_RECORD = "it must hold one whole record, of shape (), with named fields"


def to_record(fields: Mapping[str, Any]) -> bytes:
    """Fields that are None are left out."""
    arrays = {
        name: np.asarray(part, order="C") for name, part in fields.items() if part is not None
    }
    header = _header(*[(name, array.dtype, array.shape) for name, array in arrays.items()])
    return b"".join([header, *[array.reshape(-1).data for array in arrays.values()]])


def from_record(content: bytes) -> dict[str, Any]:
    """Raises ValueError. Unlike np.load, it takes no memory on the header's word alone."""
    start = _LENGTH.stop + int.from_bytes(content[_LENGTH], "little")
    layout = _layout(content[:start])
    if layout.itemsize != len(content) - start:
        raise ValueError(_ONE_RECORD)
    record = np.frombuffer(content, layout, 1, start)
    return {name: _plain(name, record[name][0, ...]) for name in layout.names}


@lru_cache(maxsize=64)  # a header takes longer than a thousand lookups
def _header(*layout: tuple[str, Any, tuple[int, ...]]) -> bytes:
    header, descr = io.BytesIO(), np.dtype([*layout]).descr
    npy.write_array_header_1_0(header, {"descr": descr, "fortran_order": False, "shape": ()})
    return header.getvalue()


@lru_cache(maxsize=64)
def _layout(header: bytes) -> Any:
    stream = io.BytesIO(header)
    try:
        npy.read_magic(stream)
        shape, _, layout = npy.read_array_header_1_0(stream)
    except Exception as error:  # the header is a Python literal, which can fail in many ways
        raise ValueError(str(error)) from None
    if shape != () or not layout.names:
        raise ValueError(_ONE_RECORD)
    return layout


def _plain(name: str, part: Any) -> Any:
    if part.dtype.kind == "U" and not part.ndim:  # NumPy itself does not check the characters
        return part.astype(part.dtype.newbyteorder("<")).tobytes().decode("utf-32-le").rstrip("\0")
    if part.dtype.kind not in "biufS":  # a record inside it could hide an array of any shape
        raise ValueError(f"its field {name!r} must hold plain numbers")
    return part.copy() if part.ndim else part.item()
