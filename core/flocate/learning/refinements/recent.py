"""H-FedTLLoc across time: the global model, trained on with the latest months' scans alone.

Cheng et al., Providing Location Information at Edge Networks, 2022, section III.
"""

from dataclasses import dataclass

from flocate.learning.parts import check
from flocate.learning.questions import Selection
from flocate.model.statistics import Statistics


@dataclass
class Recent:
    rounds: int = 20
    months: int = 1  # of those in which anything was surveyed
    reveals = ()

    def __post_init__(self) -> None:
        check(self.rounds > 0 and self.months > 0, "rounds and months must be 1 or more")

    def selections(self, statistics: Statistics, twin: bytes) -> list[Selection]:
        months = sorted({place.month or 0 for place in statistics.places})
        return [Selection(since=months[-self.months])] if len(months) > self.months else []
