"""Vectors as they travel, and the masks that hide them (Bonawitz et al., CCS 2017)."""

from typing import Any

import numpy as np
from cryptography.hazmat.primitives.asymmetric.x25519 import X25519PrivateKey
from cryptography.hazmat.primitives.ciphers import Cipher, algorithms, modes
from numpy.typing import NDArray

from flocate.protocol.fleet import Layout, Vector, wrap
from flocate.protocol.identity import agree

# No device builds an answer larger than this, whoever asks.
MAX_VECTOR_BYTES = 120_000_000

# Every vector ends in zeros. If they do not total zero, some mask was not taken off.
_CHECK_BYTES = 16


def size_of(layout: Layout) -> int:
    return sum(words * width for words, width in layout) + _CHECK_BYTES


def usable(layout: Layout) -> bool:
    sound = all(words >= 0 and width in (1, 2, 4, 8) for words, width in layout)
    return sound and size_of(layout) <= MAX_VECTOR_BYTES


def encode(vector: Vector, layout: Layout) -> bytes:
    return b"".join([*(segment.tobytes() for segment in wrap(vector, layout)), bytes(_CHECK_BYTES)])


class Words:
    """An encoded vector, to which others are added word by word, wrapping at each word's width."""

    def __init__(self, layout: Layout, encoded: bytes | None = None) -> None:
        self._layout = (*layout, (_CHECK_BYTES, 1))
        self._buffer = bytearray(encoded or size_of(layout))
        self._segments = self._cut(self._buffer)

    def __bytes__(self) -> bytes:
        return bytes(self._buffer)

    def add(self, encoded: bytes, sign: int = 1) -> None:
        for segment, other in zip(self._segments, self._cut(encoded), strict=True):
            (np.add if sign > 0 else np.subtract)(segment, other, out=segment)

    def mask(self, seed: bytes, sign: int = 1) -> None:
        stream = Cipher(algorithms.AES(seed), modes.CTR(bytes(16))).encryptor()
        self.add(stream.update(bytes(len(self._buffer))), sign)

    def vector(self) -> Vector | None:
        """The words, or None if the closing zeros are not zero."""
        *vector, check = self._segments
        return None if check.any() else vector

    def _cut(self, buffer: bytes | bytearray) -> list[NDArray[np.integer[Any]]]:
        segments, offset = [], 0
        for words, width in self._layout:
            segments.append(np.frombuffer(buffer, f"<i{width}", words, offset))
            offset += words * width
        return segments


def pair_seed(private: X25519PrivateKey, public: bytes, task_digest: bytes) -> bytes:
    """Bound to the whole task, so masks only cancel between devices asked the same thing."""
    return agree(private, public, b"flocate mask" + task_digest)


def pair_sign(own_seat: int, other_seat: int) -> int:
    return 1 if own_seat < other_seat else -1
