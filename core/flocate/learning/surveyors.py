"""Who holds which scans, when one file has to play a whole fleet."""

from collections import defaultdict
from collections.abc import Hashable, Sequence

import numpy as np

from flocate.model.geometry import split as split_points
from flocate.model.statistics import place_of
from flocate.protocol.consent import Consent
from flocate.scans.scan import Scan

AREAS = 8
UNNAMED = "unnamed"


def split(scans: Sequence[Scan]) -> dict[str, list[Scan]]:
    """One survey for each surveyor; or, if too few are named to form a group, for each area."""
    if len({scan.device for scan in scans} - {None}) < Consent.min_group:
        return by_area(scans, AREAS)
    surveys = defaultdict(list)
    for scan in scans:
        surveys[scan.device or UNNAMED].append(scan)
    return dict(sorted(surveys.items()))


def by_area(scans: Sequence[Scan], count: int) -> dict[str, list[Scan]]:
    """Neighbouring places stay together. With few places, some of the surveys are empty."""
    levels: dict[Hashable, dict[Hashable, list[Scan]]] = defaultdict(lambda: defaultdict(list))
    for scan in scans:
        place = place_of(scan)
        spot = scan.room if scan.x is None else (place.column, place.row)
        levels[scan.building, scan.floor][spot].append(scan)
    share = -(-sum(map(len, levels.values())) // count)
    ordered = []
    for level in sorted(levels, key=repr):
        places = list(levels[level].values())
        xy = np.array([(place[0].x or 0, place[0].y or 0) for place in places])
        ordered += [places[i] for group in split_points(xy, share) for i in group]
    names = [f"area-{number + 1:0{len(str(count))}}" for number in range(count)]
    surveys: dict[str, list[Scan]] = {name: [] for name in names}
    for number, own in enumerate(ordered):
        surveys[names[number * count // len(ordered)]] += own
    return surveys
