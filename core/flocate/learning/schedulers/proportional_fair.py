"""The devices whose links are fastest now, each against the average rate that it has been given.

Yang et al., Scheduling Policies for Federated Learning in Wireless Networks, 2020.
"""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from math import inf

from flocate.learning.arrays import Generator
from flocate.protocol.fleet import Device

_MEMORY = 0.9  # of the average, per round


@dataclass
class ProportionalFair:
    def __post_init__(self) -> None:
        self._served: dict[str, float] = {}

    def choose(
        self, devices: Sequence[Device], count: int, heard: Collection[str], rng: Generator
    ) -> list[Device]:
        def merit(device: Device) -> float:
            served = self._served.get(device.name, 0.0)
            # Asking a device is how its link first gets measured.
            return device.bytes_per_second / served if device.bytes_per_second and served else inf

        shuffled = [devices[i] for i in rng.permutation(len(devices))]
        chosen = sorted(shuffled, key=merit, reverse=True)[:count]
        self._served = {name: _MEMORY * served for name, served in self._served.items()}
        for device in chosen:
            rate = device.bytes_per_second or 0.0
            before = self._served.get(device.name) or rate * count / len(devices)
            self._served[device.name] = before + (1 - _MEMORY) * rate
        return chosen
