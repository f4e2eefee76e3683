"""The radius, the `uncertain` threshold and the score, from scans that a model has not seen.

A tally is a vector of counts and sums, so a site can add up its devices' tallies unseen.
"""

import math
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from flocate.locator import Locator
from flocate.model.statistics import Place, place_of
from flocate.scans.scan import Scan

COVERAGE = 0.9  # the share of held-back scans within the radius
FALSE_ALARMS = 0.03  # the share of held-back scans called uncertain
# Held-back scans are as fresh as the survey. Without this limit, a tidy survey would call every
# scan uncertain once a few access points had changed.
STRICTEST_FIT = 0.42
SCANS_PER_PLACE = 8  # a place surveyed for an hour must not speak for the whole site
FEWEST_SCANS = 30  # with fewer held back, the defaults stand
LARGEST_ERROR_METRES = 100

# A scan adds ONE to each count, and at most as much in centimetres, so that the noise of
# differential privacy weighs the same on every word.
ONE = 100 * LARGEST_ERROR_METRES
SCAN_NORM = 3 * ONE  # the most that one scan's tally can be long: it touches nine words

_RATIO_EDGES = np.geomspace(0.4, 16, 96)  # of the error to the spread
_FIT_EDGES = np.linspace(0, 1, 101)
_SUMS = 7  # scans, located, centimetres, with a level, level right, with a room, room right
TALLY_WORDS = _SUMS + len(_RATIO_EDGES) + len(_FIT_EDGES)

Tally = NDArray[np.integer[Any]]


@dataclass(frozen=True)
class Calibration:
    radius_factor: float = 2.0  # the radius is this times a fix's spread
    least_fit: float = STRICTEST_FIT  # a fix that fits worse is uncertain

    @staticmethod
    def from_tally(total: Tally) -> "Calibration":
        ratios, fits = np.split(total[_SUMS:], [len(_RATIO_EDGES)])
        default = Calibration()
        return Calibration(
            _quantile(ratios, _RATIO_EDGES, COVERAGE, default.radius_factor),
            min(_quantile(fits, _FIT_EDGES, FALSE_ALARMS, default.least_fit), STRICTEST_FIT),
        )


@dataclass(frozen=True)
class Score:
    """A figure is None if no held-back scan has the label that it needs."""

    scans: int
    mean_error: float | None  # metres
    level_rate: float | None
    room_rate: float | None

    @staticmethod
    def from_tally(total: Tally) -> "Score":
        scans, located, error, levels, right_levels, rooms, right_rooms = total[:_SUMS].tolist()
        error_share = _share(error, located)
        return Score(
            round(scans / ONE),
            error_share and error_share * LARGEST_ERROR_METRES,
            _share(right_levels, levels),
            _share(right_rooms, rooms),
        )


def tally(locator: Locator, scans: Iterable[Scan]) -> NDArray[np.int64]:
    """TALLY_WORDS counts and sums, none negative, of how the locator does on labelled scans."""
    sums = np.zeros(_SUMS)
    ratios, fits = [], []
    known_rooms = set(locator.rooms) - {None}  # a room held back whole is no fair test
    for scan in _thinned(scans):
        fix, spread, fit = locator.assess(scan.rss, scan.bands)
        error = None
        if fix.x is not None and fix.y is not None and scan.x is not None and scan.y is not None:
            error = min(math.hypot(fix.x - scan.x, fix.y - scan.y), LARGEST_ERROR_METRES)
            ratios.append(error / spread)
        if fix.status != "unknown":
            fits.append(fit)
        has_level = scan.building is not None or scan.floor is not None
        has_room = scan.room in known_rooms
        sums += (
            1,
            error is not None,
            (error or 0) / LARGEST_ERROR_METRES,
            has_level,
            has_level and (fix.building, fix.floor) == (scan.building, scan.floor),
            has_room,
            has_room and fix.room == scan.room,
        )
    words = np.concatenate([sums, _histogram(ratios, _RATIO_EDGES), _histogram(fits, _FIT_EDGES)])
    return np.rint(words * ONE).astype(np.int64)


def _thinned(scans: Iterable[Scan]) -> list[Scan]:
    by_place: defaultdict[Place, list[Scan]] = defaultdict(list)
    for scan in scans:
        by_place[place_of(scan)].append(scan)
    return [s for own in by_place.values() for s in own[:: math.ceil(len(own) / SCANS_PER_PLACE)]]


def _histogram(values: list[float], edges: NDArray[np.float64]) -> NDArray[np.intp]:
    """Bin i ends at edge i; the last bin also takes all beyond it."""
    return np.bincount(np.searchsorted(edges[:-1], values), minlength=len(edges))


def _quantile(counts: Tally, edges: NDArray[np.float64], share: float, default: float) -> float:
    if counts.sum() < FEWEST_SCANS * ONE:
        return default
    running = np.maximum.accumulate(np.cumsum(counts))  # noisy counts may be negative
    return round(float(np.interp(share * counts.sum(), running, edges)), 4)


def _share(part: int, whole: int) -> float | None:
    return min(max(part / whole, 0.0), 1.0) if whole >= ONE else None
