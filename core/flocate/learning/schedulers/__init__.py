"""Which devices take part in a round, when a recipe limits its `participants`."""

from collections.abc import Collection, Sequence
from typing import Protocol

from flocate.learning.arrays import Generator
from flocate.protocol.fleet import Device


class Scheduler(Protocol):
    def choose(
        self, devices: Sequence[Device], count: int, heard: Collection[str], rng: Generator
    ) -> list[Device]:
        """`count` of the devices. `heard` names those whose answers arrived in the last round."""
