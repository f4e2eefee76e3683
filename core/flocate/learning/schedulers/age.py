"""The devices whose last answer to arrive is oldest, leaning to those that tend to get through.

Yang et al., Age-Based Scheduling Scheme for Federated Learning in Mobile Edge Networks, 2020.
Age alone would give every place to the devices that can never be heard, so a device's merit is
the age that asking it is expected to remove.
"""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass

from flocate.learning.arrays import Generator
from flocate.protocol.fleet import Device


@dataclass
class Age:
    def __post_init__(self) -> None:
        self._age: Counter[str] = Counter()
        self._asked: Counter[str] = Counter()
        self._heard: Counter[str] = Counter()

    def choose(
        self, devices: Sequence[Device], count: int, heard: Collection[str], rng: Generator
    ) -> list[Device]:
        self._heard.update(heard)
        for name in heard:
            self._age[name] = 0
        self._age.update(device.name for device in devices)

        def merit(device: Device) -> float:
            name = device.name
            return self._age[name] * (self._heard[name] + 1) / (self._asked[name] + 1)

        shuffled = [devices[i] for i in rng.permutation(len(devices))]
        chosen = sorted(shuffled, key=merit, reverse=True)[:count]
        self._asked.update(device.name for device in chosen)
        return chosen
