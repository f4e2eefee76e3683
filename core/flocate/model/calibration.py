"""The radius, the `uncertain` threshold and the score, from scans that a model has not seen.

A tally is a vector of counts and sums, so a site can add up its devices' tallies unseen.
"""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from flocate.scans.scan import Scan

if TYPE_CHECKING:
    from flocate.locator import Locator

COVERAGE = 0.9
FALSE_ALARMS = 0.02  # the share of held-back scans called uncertain
FEWEST_SCANS = 30  # with fewer held back, the defaults stand
LARGEST_ERROR_METRES = 1000

_RATIO_EDGES = np.geomspace(0.25, 16, 64)  # of the error to the spread
_FIT_EDGES = np.linspace(0, 1, 101)
_SUMS = 7  # scans, located, centimetres, with a level, level right, with a room, room right
TALLY_WORDS = _SUMS + len(_RATIO_EDGES) + len(_FIT_EDGES)

Tally = NDArray[np.integer[Any]]


@dataclass(frozen=True)
class Calibration:
    radius_factor: float = 2.0  # the radius is this times a fix's spread
    least_fit: float = 0.4  # a fix that fits worse is uncertain

    @staticmethod
    def from_tally(total: Tally) -> "Calibration":
        ratios, fits = np.split(total[_SUMS:], [len(_RATIO_EDGES)])
        default = Calibration()
        return Calibration(
            _quantile(ratios, _RATIO_EDGES, COVERAGE, default.radius_factor),
            _quantile(fits, _FIT_EDGES, FALSE_ALARMS, default.least_fit),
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
        scans, located, centimetres, levels, right_levels, rooms, right_rooms = total[
            :_SUMS
        ].tolist()
        return Score(
            scans,
            centimetres / located / 100 if located else None,
            right_levels / levels if levels else None,
            right_rooms / rooms if rooms else None,
        )


def tally(locator: "Locator", scans: Iterable[Scan]) -> NDArray[np.int64]:
    """TALLY_WORDS counts and sums, none negative, of how the locator does on labelled scans."""
    sums = np.zeros(_SUMS, np.int64)
    ratios, fits = [], []
    for scan in scans:
        fix, spread, fit = locator.assess(scan.rss, scan.bands)
        error = None
        if fix.x is not None and fix.y is not None and scan.x is not None and scan.y is not None:
            error = min(math.hypot(fix.x - scan.x, fix.y - scan.y), LARGEST_ERROR_METRES)
            ratios.append(error / spread)
        if fix.status != "unknown":
            fits.append(fit)
        has_level = scan.building is not None or scan.floor is not None
        has_room = scan.room is not None
        sums += (
            1,
            error is not None,
            round(100 * (error or 0)),
            has_level,
            has_level and (fix.building, fix.floor) == (scan.building, scan.floor),
            has_room,
            has_room and fix.room == scan.room,
        )
    return np.concatenate([sums, _histogram(ratios, _RATIO_EDGES), _histogram(fits, _FIT_EDGES)])


def _histogram(values: list[float], edges: NDArray[np.float64]) -> NDArray[np.intp]:
    """Bin i ends at edge i; the last bin also takes all beyond it."""
    return np.bincount(np.searchsorted(edges[:-1], values), minlength=len(edges))


def _quantile(counts: Tally, edges: NDArray[np.float64], share: float, default: float) -> float:
    if counts.sum() < FEWEST_SCANS:
        return default
    return round(float(np.interp(share * counts.sum(), np.cumsum(counts), edges)), 4)
