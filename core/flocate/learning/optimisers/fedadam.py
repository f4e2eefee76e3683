"""FedAdam: Adam on the mean update. Reddi et al., Adaptive Federated Optimization, 2021."""

from dataclasses import dataclass

import numpy as np

from flocate.learning.arrays import Weights
from flocate.learning.parts import check


@dataclass
class FedAdam:
    rate: float = 0.03
    beta1: float = 0.8
    beta2: float = 0.99
    tau: float = 1e-5

    def __post_init__(self) -> None:
        check(self.rate > 0 and self.tau > 0, "rate and tau must be above 0")
        check(0 <= self.beta1 < 1 and 0 <= self.beta2 < 1, "each beta must be from 0 to under 1")
        self._moments: list[tuple[np.ndarray, np.ndarray]] = []
        self._steps = 0

    def step(self, update: Weights) -> Weights:
        self._moments = self._moments or [(np.zeros_like(u), np.zeros_like(u)) for u in update]
        self._steps += 1
        # Adam's correction of the moments' start at zero, which matters over so few rounds.
        rate = self.rate * (1 - self.beta2**self._steps) ** 0.5 / (1 - self.beta1**self._steps)
        for layer, (mean, square) in zip(update, self._moments, strict=True):
            mean += (1 - self.beta1) * (layer - mean)
            square += (1 - self.beta2) * (layer * layer - square)
        return [rate * mean / (np.sqrt(square) + self.tau) for mean, square in self._moments]
