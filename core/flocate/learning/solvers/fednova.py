"""FedNova: average the update per step, so that a device with more steps does not pull harder.

Wang et al., Tackling the Objective Inconsistency Problem in Heterogeneous Federated
Optimization, 2020.
"""

from dataclasses import dataclass

from flocate.learning.solvers.sgd import Sgd


@dataclass
class FedNova(Sgd):
    def divisor(self, steps: int) -> float:
        return float(steps)
