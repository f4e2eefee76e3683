"""Each weight's mean over the groups, without the highest and lowest `trim` of them.

Yin et al., Byzantine-Robust Distributed Learning: Towards Optimal Statistical Rates, 2018.
"""

import math
from dataclasses import dataclass

import numpy as np

from flocate.learning.arrays import Array
from flocate.learning.parts import check


@dataclass
class TrimmedMean:
    trim: float = 0.2

    def __post_init__(self) -> None:
        check(0 <= self.trim < 0.5, "trim must be from 0 to under 0.5")

    def combine(self, updates: Array, shares: Array) -> Array:
        groups = len(updates)
        cut = min(math.ceil(self.trim * groups), (groups - 1) // 2)
        mean: Array = np.sort(updates, axis=0)[cut : groups - cut].mean(axis=0)
        return mean
