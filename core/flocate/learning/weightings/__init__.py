"""How much each device's update counts.

Before training, the devices' tallies are summed. Each device then works out its own share from
that total, so the coordinator never learns one device's weight.
"""

from typing import Protocol

from flocate.learning.arrays import Array
from flocate.learning.examples import Examples
from flocate.learning.frame import Frame


class Weighting(Protocol):
    def words(self, frame: Frame) -> int:
        """The length of a tally."""

    def tally(self, examples: Examples) -> Array:
        """Whole numbers, none negative. It is called only for a device that has scans."""

    def share(self, tally: Array, total: Array) -> float:
        """One device's weight; all shares add up to 1. The total is never less than the tally."""
