"""Weights as short integers: down to the devices, and their updates back up through a sum.

Updates are summed modulo the word, so one device's may wrap as long as the group's total does not.
Each layer's step is set from the last total's peak, and a checksum shows when that was too tight.
"""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from flocate.learning.arrays import Array, Generator, Weights
from flocate.learning.compressions import Compression
from flocate.protocol.fleet import Layout, Vector

_LARGEST_CODE = 2.0**30


def generator(*keys: object) -> Generator:
    """The same stream for the same keys, on any machine."""
    return np.random.default_rng(
        int.from_bytes(hashlib.sha256(repr(keys).encode()).digest(), "big")
    )


def shrink(weights: Weights, bits: int) -> tuple[list[Array], list[float]]:
    """Each layer in words of at least a byte, and what one unit of it is worth."""
    width = max(bits // 8, 1)
    top = min(2 ** (8 * width - 1), 2**24) - 1
    scales = [float(np.abs(layer).max()) / top or 1.0 for layer in weights]
    pairs = zip(weights, scales, strict=True)
    return [np.rint(layer / scale).astype(f"<i{width}") for layer, scale in pairs], scales


def expand(words: Sequence[Array], scales: Sequence[float]) -> Weights:
    return [layer.astype(np.float32) * scale for layer, scale in zip(words, scales, strict=True)]


def headroom(compression: Compression) -> float:
    """How far above the expected peak to set a limit. Long words can afford more."""
    return max(1.5, 2.0 ** (compression.bits // 2 - 3))


@dataclass(frozen=True, eq=False)
class Packing:
    compression: Compression
    shapes: Sequence[tuple[int, ...]]
    limits: Sequence[float]  # per layer: the largest total that its words can hold
    seed: int

    @property
    def layout(self) -> Layout:
        """The codes, then each layer's checksum."""
        codes, bits = int(self._ends[-1] + self._ends[-1] % 2), self.compression.bits
        return (codes // 2, 1) if bits == 4 else (codes, bits // 8), (len(self.shapes), 8)

    def encode(self, update: Weights, factor: float, sender: str) -> Vector:
        layers = [u.ravel() * (factor / step) for u, step in zip(update, self.steps, strict=True)]
        values = np.concatenate([*layers, np.zeros(self._ends[-1] % 2)], dtype=np.float32)
        if not np.isfinite(values).all():
            raise ValueError("training diverged, so the recipe needs a lower rate")
        np.clip(values, -_LARGEST_CODE, _LARGEST_CODE, out=values)
        codes = self.compression.encode(values, generator(self.seed, sender)).astype(np.int32)
        words = codes[::2] + 16 * codes[1::2] if self.compression.bits == 4 else codes
        return [words, self._checksums(codes)]

    def decode(self, total: Vector, senders: Sequence[str]) -> tuple[Weights, Array]:
        """The summed update, and which of its layers have wrapped and so are worthless."""
        codes = total[0]
        if self.compression.bits == 4:
            low = (codes + np.int8(8) & 15) - 8
            codes = np.column_stack([low, (codes - low) >> 4]).ravel()
        rngs = [generator(self.seed, sender) for sender in senders]
        values = self.compression.decode(codes.astype(np.float32), rngs)
        layers = zip(np.split(values, self._ends), self.shapes, self.steps, strict=False)
        update = [layer.reshape(shape) * step for layer, shape, step in layers]
        return update, self._checksums(codes) != total[1]

    @property
    def _ends(self) -> Array:
        return np.cumsum([np.prod(shape) for shape in self.shapes])

    @property
    def steps(self) -> list[float]:
        return [limit / (2 ** (self.compression.bits - 1) - 1) for limit in self.limits]

    def _checksums(self, codes: Array) -> Array:
        return np.array([layer.sum(dtype=np.int64) for layer in np.split(codes, self._ends)[:-1]])
