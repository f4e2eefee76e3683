"""FedAvg: take the mean update as it is.

McMahan et al., Communication-Efficient Learning of Deep Networks from Decentralized Data, 2017.
"""

from dataclasses import dataclass

from flocate.learning.arrays import Weights
from flocate.learning.parts import check


@dataclass
class FedAvg:
    rate: float = 1.0

    def __post_init__(self) -> None:
        check(self.rate > 0, "rate must be above 0")

    def step(self, update: Weights) -> Weights:
        return [self.rate * layer for layer in update]
