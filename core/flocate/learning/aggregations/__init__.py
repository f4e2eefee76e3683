"""How the coordinator combines the groups' updates. With groups of one, they are the devices'."""

from typing import Protocol

from flocate.learning.arrays import Array


class Aggregation(Protocol):
    def combine(self, updates: Array, shares: Array) -> Array:
        """One layer's update, from each group's mean (groups, size) and its weight (groups,)."""
