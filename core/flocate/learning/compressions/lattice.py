"""UVeQFed: pairs of weights go to the nearest point of a hexagonal lattice, with a dither that the
coordinator takes off again.

Shlezinger et al., UVeQFed: Universal Vector Quantization for Federated Learning, 2021. Lattice
points add up to lattice points, so it works under masks. The paper's entropy coding does not, and
is left out.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from flocate.learning.arrays import Array, Generator
from flocate.learning.compressions import BITS
from flocate.learning.parts import check

# Rows span the lattice, scaled so that a point's cell has the area of a scalar quantizer's, 1.
_BASIS = np.array([[1, 0], [0.5, 0.75**0.5]], np.float32) / np.float32(0.75**0.25)
_INVERSE = np.linalg.inv(_BASIS)
_CORNERS = np.array([[0, 0], [0, 1], [1, 0], [1, 1]], np.float32)


@dataclass
class Lattice:
    bits: int = 8

    def __post_init__(self) -> None:
        check(self.bits in BITS, f"bits must be one of {BITS}")

    def encode(self, values: Array, rng: Generator) -> Array:
        wanted = values.reshape(-1, 2) @ _INVERSE + _dither(len(values), rng)
        below = np.floor(wanted)
        # The nearest point is a corner of the rhombus that holds the wanted one.
        misses = ((wanted - below) @ _BASIS)[:, None] - _CORNERS @ _BASIS
        codes: Array = below + _CORNERS[(misses**2).sum(axis=2).argmin(axis=1)]
        return codes.ravel()

    def decode(self, total: Array, rngs: Sequence[Generator]) -> Array:
        dither = sum(_dither(len(total), rng) for rng in rngs)
        values: Array = (total.reshape(-1, 2) - dither) @ _BASIS
        return values.ravel()


def _dither(size: int, rng: Generator) -> Array:
    """Uniform over one rhombus of the lattice, which is as good as over one hexagon."""
    return rng.random((size // 2, 2), np.float32) - np.float32(0.5)
