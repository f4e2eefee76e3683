"""The devices that were asked longest ago, whether or not their answers arrived.

Yang et al., Scheduling Policies for Federated Learning in Wireless Networks, 2020.
"""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

from flocate.learning.arrays import Generator
from flocate.protocol.fleet import Device


@dataclass
class RoundRobin:
    def __post_init__(self) -> None:
        self._asked: dict[str, int] = {}
        self._round = 0

    def choose(
        self, devices: Sequence[Device], count: int, heard: Collection[str], rng: Generator
    ) -> list[Device]:
        self._round += 1
        # Neighbours in name are often neighbours on the site, so ties are broken by chance.
        shuffled = [devices[i] for i in rng.permutation(len(devices))]
        chosen = sorted(shuffled, key=lambda device: self._asked.get(device.name, 0))[:count]
        self._asked.update({device.name: self._round for device in chosen})
        return chosen
