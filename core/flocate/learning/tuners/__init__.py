"""Online tuning of how many devices take part in a round, and how many passes they make."""

from typing import NamedTuple, Protocol

from flocate.learning.costs import Costs


class Effort(NamedTuple):
    participants: int
    passes: float


class Tuner(Protocol):
    def adjust(self, effort: Effort, costs: Costs, accuracy: float) -> Effort:
        """The next round's effort, given the last one's, what it cost, and the accuracy after it.

        Accuracy runs from 0 to 1. The loop keeps the answer within what the fleet can do.
        """
