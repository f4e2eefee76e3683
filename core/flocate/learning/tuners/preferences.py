"""How much an operator minds each of the four costs."""

from dataclasses import dataclass

import numpy as np

from flocate.learning.arrays import Array
from flocate.learning.parts import check


@dataclass
class Preferences:
    """FedTune's α, β, γ and δ. Only their ratios matter."""

    computation_time: float = 1.0
    transmission_time: float = 1.0
    computation_load: float = 1.0
    transmission_load: float = 1.0

    def shares(self) -> Array:
        times = self.computation_time, self.transmission_time
        given = np.array([*times, self.computation_load, self.transmission_load])
        check(given.min() >= 0 and given.sum() > 0, "no preference may be negative, nor all zero")
        shares: Array = given / given.sum()
        return shares
