"""What training costs, in the four measures of FedTune.

Zhang et al., Federated Learning Hyper-Parameter Tuning for Edge Computing, 2023. They are counted,
not clocked, so a seed gives them again. A sum has no maximum, so each device marks its time in a
histogram, and the slowest is the last mark.
"""

import math
from dataclasses import astuple, dataclass

import numpy as np

from flocate.learning.arrays import Array

FLOPS_PER_WEIGHT = 6  # per scan: a multiplication and an addition, once forward and twice back
NOMINAL_FLOPS = 1e9  # a second, on a device whose speed is 1
NOMINAL_BYTES = 1e6  # a second, on a link that has not been measured

_BINS_PER_DOUBLING = 8
TIME_BINS = 24 * _BINS_PER_DOUBLING


@dataclass(frozen=True)
class Costs:
    computation_time: float = 0.0  # seconds: each round's slowest device
    transmission_time: float = 0.0  # seconds: each round's slowest link, both ways
    computation_load: float = 0.0  # floating-point operations, on all devices
    transmission_load: float = 0.0  # bytes, to and from all devices

    def __add__(self, other: "Costs") -> "Costs":
        return Costs(*(a + b for a, b in zip(astuple(self), astuple(other), strict=True)))

    def __sub__(self, other: "Costs") -> "Costs":
        return self + Costs(*(-cost for cost in astuple(other)))


def mark(work: float) -> Array:
    """A device's histogram, for its scans processed over its speed."""
    histogram = np.zeros(TIME_BINS, np.int64)
    histogram[min(round(_BINS_PER_DOUBLING * math.log2(max(work, 1))), TIME_BINS - 1)] = 1
    return histogram


def slowest(histogram: Array) -> float:
    marked = np.flatnonzero(histogram)
    return float(2 ** (marked[-1] / _BINS_PER_DOUBLING)) if len(marked) else 0.0
