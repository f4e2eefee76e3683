"""How an update becomes integers that can be summed under masks."""

from collections.abc import Sequence
from typing import Protocol

from flocate.learning.arrays import Array, Generator

BITS = (4, 8, 16, 32)


class Compression(Protocol):
    bits: int  # per weight; one of BITS

    def encode(self, values: Array, rng: Generator) -> Array:
        """Whole numbers, as floats, for a flat array that is in units of the quantizer's step."""

    def decode(self, total: Array, rngs: Sequence[Generator]) -> Array:
        """The values' sum, from the sum of their codes and a copy of each sender's `rng`."""
