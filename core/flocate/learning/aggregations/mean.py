"""The weighted mean, as in FedAvg (McMahan et al., 2017)."""

from dataclasses import dataclass

from flocate.learning.arrays import Array


@dataclass
class Mean:
    def combine(self, updates: Array, shares: Array) -> Array:
        mean: Array = (shares / shares.sum()) @ updates
        return mean
