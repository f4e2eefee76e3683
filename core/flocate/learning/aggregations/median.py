"""Each weight's median over the groups. It ignores their shares, since a liar chooses its own.

Yin et al., Byzantine-Robust Distributed Learning: Towards Optimal Statistical Rates, 2018.
"""

from dataclasses import dataclass

import numpy as np

from flocate.learning.arrays import Array


@dataclass
class Median:
    def combine(self, updates: Array, shares: Array) -> Array:
        median: Array = np.median(updates, axis=0)
        return median
