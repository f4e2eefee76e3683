"""The devices whose links are fastest now, each against its own average.

Yang et al., Scheduling Policies for Federated Learning in Wireless Networks, 2020.
"""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

from flocate.learning.arrays import Generator
from flocate.protocol.fleet import Device

_MEMORY = 0.9  # of a link's average, per round


@dataclass
class ProportionalFair:
    def __post_init__(self) -> None:
        self._average: dict[str, float] = {}

    def choose(
        self, devices: Sequence[Device], count: int, heard: Collection[str], rng: Generator
    ) -> list[Device]:
        merit = {}
        for device in devices:
            if not (rate := device.bytes_per_second):
                merit[device.name] = float("inf")  # asking it is how its link gets measured
                continue
            average = self._average.get(device.name, rate)
            merit[device.name] = rate / average
            self._average[device.name] = _MEMORY * average + (1 - _MEMORY) * rate
        shuffled = [devices[i] for i in rng.permutation(len(devices))]
        return sorted(shuffled, key=lambda device: -merit[device.name])[:count]
