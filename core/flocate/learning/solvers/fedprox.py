"""FedProx: a pull back to the round's starting weights keeps unlike devices together.

Li et al., Federated Optimization in Heterogeneous Networks, 2020.
"""

from dataclasses import dataclass

from flocate.learning.arrays import Weights
from flocate.learning.parts import check
from flocate.learning.solvers import Gradient
from flocate.learning.solvers.sgd import Sgd


@dataclass
class FedProx(Sgd):
    mu: float = 0.01

    def __post_init__(self) -> None:
        super().__post_init__()
        check(self.mu >= 0, "mu must be 0 or more")

    def update(self, start: Weights, gradient: Gradient, steps: int) -> Weights:
        def pulled(weights: Weights) -> Weights:
            layers = zip(gradient(weights), weights, start, strict=True)
            return [slope + self.mu * (layer - origin) for slope, layer, origin in layers]

        return super().update(start, pulled, steps)
