"""A device's answer to a Test: how models do on its held-back scans.

Scans of one place err together, so models are compared place by place, not scan by scan.
"""

import math
from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from flocate.fix import Fix
from flocate.learning.questions import Test, area_of
from flocate.locator import Locator
from flocate.model.calibration import tally
from flocate.model.package import Model
from flocate.model.statistics import Place
from flocate.protocol.fleet import Vector
from flocate.scans.scan import Scan

SCANS_PER_PLACE = 6  # more say little that is new
MAX_RIVALS = 4

# A scan's loss is its error, with these charges, in metres.
WORST_ERROR = 50.0  # also charged for giving no position
WRONG_LEVEL = 10.0
WRONG_ROOM = 3.0
WORST_LOSS = WORST_ERROR + WRONG_LEVEL + WRONG_ROOM

Outcomes = list[tuple[Scan, Fix]]


def mark(test: Test, held_back: Sequence[tuple[Scan, Place]]) -> Vector:
    if len(test.rivals) > MAX_RIVALS:
        raise ValueError(f"it compares no more than {MAX_RIVALS} models")
    areas = {area: number for number, area in enumerate(test.areas)}
    by_place: dict[Place, list[Scan]] = defaultdict(list)
    for scan, place in held_back:
        if area_of(place) in areas:
            by_place[place].append(scan)
    samples = {
        place: scans[:: math.ceil(len(scans) / SCANS_PER_PLACE)]
        for place, scans in by_place.items()
    }
    if not samples:
        return [np.zeros(words, np.int64) for words, _ in test.layout]

    # One model is open at a time, to keep a small device's memory low.
    locator = Model.from_bytes(test.model).locator()
    scores = tally(locator, [scan for scans in by_place.values() for scan in scans])
    ours = _locate(locator, samples)
    del locator
    by_area = np.zeros((len(test.areas), 3))
    for place, outcomes in ours.items():
        for scan, fix in outcomes:
            by_area[areas[area_of(place)]] += 1, 100 * _error(scan, fix), _right(scan, fix)

    since = test.compare_since or 0
    recent = {place: scans for place, scans in samples.items() if (place.month or 0) >= since}
    by_rival = np.zeros((len(test.rivals), 4))
    for sums, rival in zip(by_rival, test.rivals, strict=True):
        for place, outcomes in _locate(Model.from_bytes(rival).locator(), recent).items():
            theirs = _centimetres_lost(outcomes)
            excess = _centimetres_lost(ours[place]) - theirs
            sums += 1, theirs, excess, excess**2
    return [scores, np.rint(by_area).ravel(), by_rival.ravel()]


def _locate(locator: Locator, samples: dict[Place, list[Scan]]) -> dict[Place, Outcomes]:
    return {
        place: [(scan, locator.locate(scan.rss, scan.bands)) for scan in scans]
        for place, scans in samples.items()
    }


def _centimetres_lost(outcomes: Outcomes) -> int:
    return round(100 * sum(_loss(*outcome) for outcome in outcomes) / len(outcomes))


def _error(scan: Scan, fix: Fix) -> float:
    if scan.x is None or scan.y is None:
        return 0.0
    if fix.x is None or fix.y is None:
        return WORST_ERROR
    return min(math.hypot(fix.x - scan.x, fix.y - scan.y), WORST_ERROR)


def _right(scan: Scan, fix: Fix) -> bool:
    """On the right level; or, for a scan without coordinates, in the right room."""
    if scan.x is None:
        return scan.room == fix.room
    return fix.status != "unknown" and (scan.building, scan.floor) == (fix.building, fix.floor)


def _loss(scan: Scan, fix: Fix) -> float:
    wrong_level = (scan.building, scan.floor) != (fix.building, fix.floor)
    wrong_room = scan.room is not None and scan.room != fix.room
    return _error(scan, fix) + WRONG_LEVEL * wrong_level + WRONG_ROOM * wrong_room
