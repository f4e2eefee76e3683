"""How the coordinator applies a round's update."""

from typing import Protocol

from flocate.learning.arrays import Weights


class Optimiser(Protocol):
    def step(self, update: Weights) -> Weights:
        """What to add to the weights, given the devices' aggregated change to them."""
