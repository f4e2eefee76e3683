"""More rounds after the main ones, on some of the scans. See `flocate.learning.run`.

What they give is released only if held-back places show a clear gain. A selection by device type
gives a variant for devices of that type, and any other a new candidate for all.
"""

from typing import Protocol

from flocate.learning.questions import Disclosure, Selection
from flocate.model.statistics import Statistics


class Refinement(Protocol):
    rounds: int
    reveals: tuple[Disclosure, ...]

    def selections(self, statistics: Statistics, twin: bytes) -> list[Selection]:
        """The sets of scans to refine on, one by one. `twin` is the model so far."""
