"""By the number of scans, as in FedAvg (McMahan et al., 2017)."""

from dataclasses import dataclass

import numpy as np

from flocate.learning.arrays import Array
from flocate.learning.examples import Examples
from flocate.learning.frame import Frame


@dataclass
class Scans:
    def words(self, frame: Frame) -> int:
        return 1

    def tally(self, examples: Examples) -> Array:
        return np.array([len(examples)])

    def share(self, tally: Array, total: Array) -> float:
        return float(tally[0] / total[0])
