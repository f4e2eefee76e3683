"""Plain data as bytes: JSON, with bytes and arrays carried after it rather than inside it.

    4 bytes, little-endian: the JSON's length | the JSON | the attachments, end to end

In the JSON, {"$": [dtype, shape]} stands for the next attachment; bytes have the dtype "bytes".
"""

import json
import math
from typing import Any

import numpy as np

from flocate.errors import FlocateError

_DTYPES = {"|b1", "|i1", "|u1", "<i2", "<u2", "<i4", "<u4", "<i8", "<u8", "<f2", "<f4", "<f8"}


def pack(data: Any) -> bytes:
    attachments: list[Any] = []

    def attach(value: Any) -> Any:
        if isinstance(value, np.generic):
            return value.item()
        if isinstance(value, bytes):
            attachments.append(value)
            return {"$": ["bytes", [len(value)]]}
        if isinstance(value, np.ndarray) and value.dtype.str in _DTYPES:
            attachments.append(np.ascontiguousarray(value))
            return {"$": [value.dtype.str, value.shape]}
        raise TypeError(f"cannot pack {type(value).__name__}")

    text = json.dumps(data, default=attach, separators=(",", ":")).encode()
    return b"".join([len(text).to_bytes(4, "little"), text, *attachments])


def unpack(packed: bytes | memoryview) -> Any:
    """The inverse of `pack`; tuples come back as lists, and arrays are read-only."""
    view = memoryview(packed)
    offset = 4 + int.from_bytes(view[:4], "little")

    def detach(entry: dict[str, Any]) -> Any:
        nonlocal offset
        match entry.get("$"):
            case [str(dtype), list(shape)] if len(entry) == 1:
                pass
            case _:
                return entry
        if len(shape) > 8 or any(type(size) is not int or size < 0 for size in shape):
            raise ValueError("bad shape")
        if dtype != "bytes" and dtype not in _DTYPES:
            raise ValueError("bad dtype")
        start = offset
        offset += math.prod(shape) * (1 if dtype == "bytes" else int(dtype[2]))
        if dtype == "bytes":
            return bytes(view[start:offset])
        return np.frombuffer(view[start:offset], dtype).reshape(shape)

    try:
        data = json.loads(bytes(view[4:offset]), object_hook=detach)
        if offset != len(view):
            raise ValueError("wrong length")
    except (ValueError, TypeError, RecursionError) as error:
        raise FlocateError(f"damaged data ({error}). Fetch or restore a good copy.") from None
    return data
