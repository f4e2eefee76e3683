"""Any devices, each as likely as the next.

Yang et al., Scheduling Policies for Federated Learning in Wireless Networks, 2020.
"""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

from flocate.learning.arrays import Generator
from flocate.protocol.fleet import Device


@dataclass
class Random:
    def choose(
        self, devices: Sequence[Device], count: int, heard: Collection[str], rng: Generator
    ) -> list[Device]:
        return [devices[i] for i in rng.permutation(len(devices))[:count]]
