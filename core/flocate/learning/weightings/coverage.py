"""By the cells that a device has surveyed, each cell shared out among all who surveyed it.

Cheng et al., Providing Location Information at Edge Networks (section VI-B), ask for a weight
that allows for overlap between devices. This is flocate's answer.
"""

from dataclasses import dataclass

import numpy as np

from flocate.learning.arrays import Array
from flocate.learning.examples import Examples
from flocate.learning.frame import Frame
from flocate.model.geometry import nearest


@dataclass
class Coverage:
    def words(self, frame: Frame) -> int:
        return len(frame.cells)

    def tally(self, examples: Examples) -> Array:
        frame = examples.frame
        covered = np.zeros(len(frame.cells), np.int64)
        for layer, (_, own) in enumerate(frame.cells.by_layer()):
            if len(xy := examples.xy[examples.layer == layer]):
                covered[own[nearest(xy, frame.spots[own])[0]]] = 1
        return covered

    def share(self, tally: Array, total: Array) -> float:
        return float((tally[total > 0] / total[total > 0]).mean())
