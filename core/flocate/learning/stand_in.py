"""A surveyor who is never offline: the coordinator itself, with scans drawn from the radio map."""

from functools import cached_property

import numpy as np

from flocate.learning.arrays import Generator, Weights
from flocate.learning.descent import Descent
from flocate.learning.examples import Batch, Examples
from flocate.learning.frame import Frame
from flocate.model.radiomap import RadioMap

BATCH = 256
POOL = 8 * BATCH  # scans drawn at a time
PROBES = 1024
NEAR_METRES = 10.0


class StandIn:
    def __init__(self, descent: Descent, radio_map: RadioMap, frame: Frame, rng: Generator) -> None:
        self._descent, self._map, self._frame, self._rng = descent, radio_map, frame, rng
        self._steps_left = 0

    def update(self, weights: Weights, steps: int = 1) -> Weights:
        if self._steps_left <= 0:
            self._pool = Examples.drawn(self._map, self._frame, POOL, self._rng)
            self._steps_left = POOL // BATCH
        self._steps_left -= steps
        return self._descent.update(weights, self._pool, steps, BATCH, self._rng)

    def accuracy(self, weights: Weights) -> float:
        """The share of a fixed set of drawn scans that are placed on their level, and near."""
        layer, xy = self._descent.network.predict(weights, self._frame, self._probes.inputs)
        near = np.hypot(*(xy - self._probes.xy).T) <= NEAR_METRES
        return float(np.mean(near & (layer == self._probes.layer)))

    @cached_property
    def _probes(self) -> Batch:
        drawn = Examples.drawn(self._map, self._frame, PROBES, self._rng)
        return drawn.batch(np.arange(len(drawn)))
