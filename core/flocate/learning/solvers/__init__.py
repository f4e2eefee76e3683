"""How a device turns its scans into an update."""

from collections.abc import Callable
from typing import Protocol

from flocate.learning.arrays import Weights

Gradient = Callable[[Weights], Weights]  # of the loss, on the next batch


class Solver(Protocol):
    def update(self, start: Weights, gradient: Gradient, steps: int) -> Weights:
        """The change to the weights, calling `gradient` once for each step."""

    def divisor(self, steps: int) -> float:
        """A device divides its update by this; the coordinator multiplies by its weighted mean."""
