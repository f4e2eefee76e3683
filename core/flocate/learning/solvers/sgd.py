"""Plain stochastic gradient descent, as in FedAvg (McMahan et al., 2017)."""

from dataclasses import dataclass

from flocate.learning.arrays import Weights
from flocate.learning.parts import check
from flocate.learning.solvers import Gradient


@dataclass
class Sgd:
    rate: float = 0.3

    def __post_init__(self) -> None:
        check(self.rate > 0, "rate must be above 0")

    def update(self, start: Weights, gradient: Gradient, steps: int) -> Weights:
        weights = [layer.copy() for layer in start]
        for _ in range(steps):
            for layer, slope in zip(weights, gradient(weights), strict=True):
                slope *= self.rate
                layer -= slope
        for layer, origin in zip(weights, start, strict=True):
            layer -= origin
        return weights

    def divisor(self, steps: int) -> float:
        return 1.0
