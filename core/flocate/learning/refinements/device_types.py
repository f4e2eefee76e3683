"""H-FedTLLoc across devices: the global model, trained on by the devices of each type.

Cheng et al., Providing Location Information at Edge Networks, 2022, section III.
"""

from collections import Counter
from dataclasses import dataclass

from flocate.learning.parts import check
from flocate.learning.questions import Selection
from flocate.model.statistics import Statistics


@dataclass
class DeviceTypes:
    rounds: int = 20
    types: int = 8  # the most that get a variant; those with most scans come first
    reveals = ("device-type",)

    def __post_init__(self) -> None:
        check(self.rounds > 0 and self.types > 0, "rounds and types must be 1 or more")

    def selections(self, statistics: Statistics, twin: bytes) -> list[Selection]:
        scans: Counter[str | None] = Counter()
        for place, count in zip(statistics.places, statistics.place_sums[:, 0], strict=True):
            scans[place.device_type] += int(count)
        # Without held-back scans of its own, a type's variant could never be shown to be better.
        testable = {place.device_type for place in statistics.places if place.held_back} - {None}
        kinds = [kind for kind, _ in scans.most_common() if kind in testable and len(scans) > 1]
        return [Selection(device_type=kind) for kind in kinds[: self.types]]
