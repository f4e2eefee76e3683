"""Round up or down by chance, so that the sum is unbiased.

Alistarh et al., QSGD: Communication-Efficient SGD via Gradient Quantization and Encoding, 2017.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from flocate.learning.arrays import Array, Generator
from flocate.learning.compressions import BITS
from flocate.learning.parts import check


@dataclass
class Stochastic:
    bits: int = 8

    def __post_init__(self) -> None:
        check(self.bits in BITS, f"bits must be one of {BITS}")

    def encode(self, values: Array, rng: Generator) -> Array:
        codes: Array = np.floor(values + rng.random(len(values), np.float32))
        return codes

    def decode(self, total: Array, rngs: Sequence[Generator]) -> Array:
        return total
