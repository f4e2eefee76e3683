"""By the area of the convex hull of a device's positions, added over its levels.

Cheng et al., Federated Learning-Based Localization with Heterogeneous Fingerprint Database, 2022.
"""

from dataclasses import dataclass

import numpy as np

from flocate.learning.arrays import Array
from flocate.learning.examples import Examples
from flocate.learning.weightings.scans import Scans


@dataclass
class Hull(Scans):
    def tally(self, examples: Examples) -> Array:
        layers = np.unique(examples.layer)
        areas = [hull_area(examples.xy[examples.layer == layer]) for layer in layers]
        return np.array([1 + round(sum(areas))])  # a straight corridor must still count


def hull_area(points: Array) -> float:
    """Andrew's monotone chain (1979), then the shoelace formula."""
    ordered = np.unique(points[:, 0] + 1j * points[:, 1].astype(float)).tolist()
    outline: list[complex] = []
    for side in (ordered, ordered[::-1]):
        chain: list[complex] = []
        for point in side:
            while len(chain) > 1 and _cross(chain[-1] - chain[-2], point - chain[-2]) <= 0:
                chain.pop()
            chain.append(point)
        outline += chain[:-1]
    return sum(map(_cross, outline, outline[1:] + outline[:1])) / 2


def _cross(a: complex, b: complex) -> float:
    return (a.conjugate() * b).imag
