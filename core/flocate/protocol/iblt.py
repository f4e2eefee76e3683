"""An invertible Bloom lookup table (Goodrich and Mitzenmacher, Allerton 2011).

It is linear, so devices' tables can be masked and summed, and the total peels into the union of
their keys. A bucket is a row of 64-bit words that hold 56 bits each, so that one key from up to
127 devices cannot wrap. The first word is a checksum, whose lowest byte counts; the key follows.
"""

import hashlib
from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

LIMB_BYTES = 7
_HASHES = 4


def shape(keys: int, key_bytes: int) -> tuple[int, int]:
    """Room for this many keys; `key_bytes` is a multiple of LIMB_BYTES."""
    buckets = _HASHES * int((1.4 * keys + 100) / _HASHES + 1) if keys else 0
    return buckets, 1 + key_bytes // LIMB_BYTES


def insert(keys: Iterable[bytes], size: tuple[int, int], salt: bytes) -> NDArray[np.int64]:
    """A table of these keys, each padded with zeros to the table's width."""
    table = np.zeros(size, np.int64)
    width = (size[1] - 1) * LIMB_BYTES
    padded = b"".join(key.ljust(width, b"\0") for key in keys)
    if padded and size[0]:
        rows, buckets = _spread(np.frombuffer(padded, np.uint8).reshape(-1, width), size[0], salt)
        np.add.at(table, buckets, rows[:, None])
    return table


def peel(total: NDArray[np.int64], salt: bytes) -> list[bytes] | None:
    """The padded keys in a sum of tables, or None if it is overfull or no such sum."""
    table = total.copy()
    found: set[bytes] = set()
    changed = np.arange(len(table))
    while len(changed):
        counts = np.maximum(table[changed, :1] & 0xFF, 1)
        single, rest = np.divmod(table[changed], counts)
        likely = ~rest.any(axis=1) & (single[:, 0] & 0xFF == 1)
        single, counts, changed = single[likely], counts[likely], changed[likely]
        limbs = np.ascontiguousarray(single[:, 1:]).view(np.uint8).reshape(-1, 8)
        keys = limbs[:, :LIMB_BYTES].reshape(len(single), (table.shape[1] - 1) * LIMB_BYTES)
        rows, buckets = _spread(keys, len(table), salt)
        pure = (rows == single).all(axis=1) & (buckets == changed[:, None]).any(axis=1)
        fresh = {keys[i].tobytes(): i for i in np.flatnonzero(pure)}
        # A key comes out once and empties a bucket, which bounds the work that a liar can cause.
        if found & fresh.keys() or len(found) > len(table):
            return None
        found.update(fresh)
        taken = np.array(list(fresh.values()), np.intp)
        np.subtract.at(table, buckets[taken], (rows[taken] * counts[taken])[:, None])
        changed = np.unique(buckets[taken])
    return None if table.any() else sorted(found)


def _spread(
    keys: NDArray[np.uint8], buckets: int, salt: bytes
) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """Each key's row of words, and its bucket in each quarter of the table."""
    digests = b"".join(hashlib.sha256(salt + key.tobytes()).digest() for key in keys)
    hashes = np.frombuffer(digests, "<u4").reshape(-1, 8).astype(np.int64)
    limbs = np.zeros((len(keys), keys.shape[1] // LIMB_BYTES, 8), np.uint8)
    limbs[:, :, :LIMB_BYTES] = keys.reshape(*limbs.shape[:2], LIMB_BYTES)
    checksum = (hashes[:, 4] << 24) | (hashes[:, 5] & 0xFFFF00) | 1
    quarter = buckets // _HASHES
    return (
        np.column_stack([checksum, limbs.view("<i8")[:, :, 0]]),
        hashes[:, :_HASHES] % quarter + quarter * np.arange(_HASHES),
    )
