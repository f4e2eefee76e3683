"""A simulated radio uplink, for a LocalFleet: path loss, fading, interference and a threshold.

The model of Yang et al., Scheduling Policies for Federated Learning in Wireless Networks, 2020.
An answer arrives if its SINR is over the threshold. Distances are in cell radii.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from flocate.learning.local import LocalFleet
from flocate.protocol.fleet import Device, Question
from flocate.scans.scan import Scan

_FARTHEST = 8.0  # interferers beyond this add too little to count


@dataclass(frozen=True)
class Uplink:
    threshold_db: float = 0.0
    path_loss: float = 3.8  # the exponent
    interferers: float = 1.0  # on a channel, for each cell's worth of area outside ours
    noise_db: float = -10.0  # against the mean signal from the cell's edge
    bandwidth_hz: float = 1e6


class WirelessFleet(LocalFleet):
    """Each call of `devices` starts a new slot: the links fade afresh, and are measured."""

    def __init__(
        self, surveys: Mapping[str, Sequence[Scan]], uplink: Uplink, seed: int = 0
    ) -> None:
        super().__init__(surveys, seed=seed)
        self._uplink, self._channel = uplink, np.random.default_rng([seed, 1])
        self._distance = np.sqrt(self._channel.uniform(0.01, 1, len(surveys)))
        self.arrived = 0  # updates
        self.devices()

    def devices(self) -> Sequence[Device]:
        link, rng, count = self._uplink, self._channel, len(self.learners)
        signal = rng.exponential(size=count) * self._distance**-link.path_loss
        others = rng.poisson(link.interferers * (_FARTHEST**2 - 1), count)
        apart = np.sqrt(rng.uniform(1, _FARTHEST**2, others.sum()))
        heard = rng.exponential(size=len(apart)) * apart**-link.path_loss
        interference = np.bincount(np.repeat(np.arange(count), others), heard, count)
        noise = 10 ** (link.noise_db / 10)
        self._sinr = dict(zip(self.learners, signal / (interference + noise), strict=True))
        # A device can measure its own fading beforehand, but not who will send in other cells.
        rates = link.bandwidth_hz / 8 * np.log2(1 + signal / noise)
        measured = zip(super().devices(), rates.tolist(), strict=True)
        return [replace(device, bytes_per_second=rate) for device, rate in measured]

    def reach(self, question: Question, names: Sequence[str]) -> list[str]:
        """Only updates are long enough to be lost: short answers are sent until they arrive."""
        if question.kind != "train":
            return list(names)
        heard = [
            name for name in names if self._sinr[name] > 10 ** (self._uplink.threshold_db / 10)
        ]
        self.arrived += len(heard)
        return heard
