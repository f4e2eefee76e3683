"""FedAdagrad: Adagrad on the mean update. Reddi et al., Adaptive Federated Optimization, 2021."""

from dataclasses import dataclass

import numpy as np

from flocate.learning.arrays import Weights
from flocate.learning.parts import check


@dataclass
class FedAdagrad:
    rate: float = 0.1
    tau: float = 1e-3

    def __post_init__(self) -> None:
        check(self.rate > 0 and self.tau > 0, "rate and tau must be above 0")
        self._squares: Weights = []

    def step(self, update: Weights) -> Weights:
        self._squares = self._squares or [np.zeros_like(layer) for layer in update]
        for layer, square in zip(update, self._squares, strict=True):
            square += layer * layer
        return [
            self.rate * layer / (np.sqrt(square) + self.tau)
            for layer, square in zip(update, self._squares, strict=True)
        ]
