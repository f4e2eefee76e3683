"""Every device alike, as robust aggregation assumes (Yin et al., 2018)."""

from dataclasses import dataclass

import numpy as np

from flocate.learning.arrays import Array
from flocate.learning.examples import Examples
from flocate.learning.weightings.scans import Scans


@dataclass
class Equal(Scans):
    def tally(self, examples: Examples) -> Array:
        return np.array([1])
