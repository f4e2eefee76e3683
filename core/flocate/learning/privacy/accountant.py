"""Gaussian differential privacy, which composes exactly.

Dong, Roth and Su, Gaussian Differential Privacy, 2022. A sum of vectors no longer than 1, with
noise of deviation σ, is μ-GDP for μ = 1/σ, and the squares of μ add up. So μ² is what is spent.
"""

import math


def delta(spent: float, epsilon: float) -> float:
    """Corollary 2.13 of the paper."""
    mu = math.sqrt(spent)
    return _below(mu / 2 - epsilon / mu) - math.exp(epsilon) * _below(-mu / 2 - epsilon / mu)


def allowance(epsilon: float, most_delta: float) -> float:
    """The most that can be spent within (ε, δ)."""
    low, high = 1e-9, 1e4
    for _ in range(60):
        middle = math.sqrt(low * high)
        low, high = (middle, high) if delta(middle, epsilon) <= most_delta else (low, middle)
    return low


def threshold(deviation: float, keys: int, most_delta: float) -> float:
    """What a key's noisy count must exceed, if `keys` of them may owe their existence to one unit.

    Wilkins et al., Exact Privacy Analysis of the Gaussian Sparse Histogram Mechanism, 2022, in the
    simple form that adds this δ to the noise's.
    """
    from statistics import NormalDist  # not at the top: devices never need it, and it takes 1 MB

    return 1 - deviation * NormalDist().inv_cdf(most_delta / keys)


def _below(z: float) -> float:
    return math.erfc(-z / math.sqrt(2)) / 2
