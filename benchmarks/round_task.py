"""What both sides of `benchmarks.round` do in a round, and the check that they did it."""

import statistics
import time
from collections.abc import Callable

import numpy as np

DEVICES = 18
SHAPES = [(520, 64), (64,), (64, 1860), (1860,)]  # a network of UJI's size: 617 kB as floats
RATE = 0.01

Weights = list[np.ndarray]


def first_weights() -> Weights:
    rng = np.random.default_rng(0)
    return [rng.uniform(-1, 1, shape).astype(np.float32) for shape in SHAPES]


def update(weights: Weights, device: int) -> Weights:
    """In place of training, which would cost both sides the same. Each device's is different."""
    return [layer * np.float32(-RATE * (device + 1) / DEVICES) for layer in weights]


def time_rounds(
    one_round: Callable[[Weights], Weights], weights: Weights, rounds: int = 30
) -> float:
    """The median seconds from one set of weights to the next, after a round to warm up."""
    seconds = []
    for _ in range(rounds + 1):
        began = time.perf_counter()
        after = one_round(weights)
        seconds.append(time.perf_counter() - began)
        before = weights[0].astype(float)
        shrunk = 1 - (after[0] * before).sum() / (before * before).sum()
        mean = RATE * (DEVICES + 1) / 2 / DEVICES
        assert abs(shrunk / mean - 1) < 0.004, "this is not the mean of every device's update"
        weights = after
    return statistics.median(seconds[1:])
