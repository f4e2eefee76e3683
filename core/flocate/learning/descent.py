"""One round's work on one set of scans: a device's own, or those drawn from the map."""

from dataclasses import dataclass

from flocate.learning.arrays import Generator, Weights
from flocate.learning.examples import Examples
from flocate.learning.networks import Network
from flocate.learning.solvers import Solver


@dataclass(frozen=True)
class Descent:
    network: Network
    solver: Solver
    augment: bool

    def update(
        self, weights: Weights, examples: Examples, steps: int, batch: int, rng: Generator
    ) -> Weights:
        batches = examples.batches(batch, self.augment, rng)

        def gradient(at: Weights) -> Weights:
            return self.network.gradient(at, examples.frame, next(batches), None)

        return self.solver.update(weights, gradient, steps)
