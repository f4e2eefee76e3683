"""Steadier fixes, from one device's scans in the order that it took them.

Consecutive scans err alike, so a filter can take little off the error. What it can do is stop a
still device from flickering: a level or a room is kept until enough evidence has built up against
it (after Page's cumulative sum test), and the position is smoothed by a scalar Kalman filter.
"""

import math
from collections import deque
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Generic, TypeVar

import numpy as np
from numpy.typing import NDArray

from flocate.fix import Fix
from flocate.locator import Estimate, Locator
from flocate.scans.scan import Scan

USUAL_GAP_SECONDS = 3.0  # between scans that carry no time
FORGET_SECONDS = 300.0  # after such a silence the device could be anywhere
SPARSE_SECONDS = 30.0  # scans this far apart need half as much evidence for a move

# Evidence is the log of the odds against what is held. One scan's is capped, since the model can
# be sure and wrong: at the usual pace, a move takes two clear scans or three unclear ones.
MOST_EVIDENCE = 3.0
ENOUGH_EVIDENCE = 5.0
MOST_DISSENTS = 3

# A still device's signals drift, and a move makes them leap. Without a recent leap an unclear scan
# counts for little: a slow robot changes room once it is well inside.
LEAP_DB = 6.0  # the mean change of a signal, since either of the last two scans
MOST_CHANGE_DB = 12.0  # so that one missed beacon is no leap
SILENT_DBM = -95.0
STILL_WEIGHT = 0.05

WALKING_SPEED = 1.4  # metres a second
JITTER_SHARE = 0.2  # of the radius: the part of the error that changes from scan to scan

Level = tuple[str | None, int | None]
T = TypeVar("T")


class _Held(Generic[T]):
    """A level or a room, and the case against it."""

    def __init__(self, value: T) -> None:
        self.value = value
        self._evidence, self._dissents = 0.0, 0
        self._just_changed = False

    def weigh(self, seen: T, chance: Callable[[T], float], seconds: float, moving: bool) -> bool:
        """Whether the held value now agrees with what this scan saw."""
        # A move may not be over when it is first believed, so the next scan can still amend it.
        loose, self._just_changed = self._just_changed and moving, False
        if seen != self.value and not loose:
            odds = (chance(seen) + 1e-9) / (chance(self.value) + 1e-9)
            evidence = min(max(math.log(odds), 0.0), MOST_EVIDENCE)
            self._evidence += evidence if moving else evidence * STILL_WEIGHT
            self._dissents += moving or evidence == MOST_EVIDENCE
            enough = ENOUGH_EVIDENCE / (1 + seconds / SPARSE_SECONDS)
            if self._evidence < enough and self._dissents < MOST_DISSENTS:
                return False
            self._just_changed = True
        self.value, self._evidence, self._dissents = seen, 0.0, 0
        return True


class Tracker:
    """Follows one device. It remembers names and metres, so the model may change under it."""

    def __init__(self) -> None:
        self._last: Fix | None = None
        self._rooms: list[str | None] = []
        self._signals: deque[Mapping[str, float]] = deque(maxlen=2)
        self._since_leap = MOST_DISSENTS  # scans
        self._level, self._room = _Held[Level]((None, None)), _Held[str | None](None)
        self._variance = 0.0  # of the smoothed position, in square metres
        self._trusted = False  # whether what is held is more than a guess

    def update(self, locator: Locator, scan: Scan) -> Fix:
        estimate = locator.estimate(scan.rss, scan.bands)
        fix = replace(estimate.fix, time=scan.time, device=scan.device)
        if fix.status == "unknown":
            return fix
        leap = any(_leapt(before, scan.rss) for before in self._signals)
        self._since_leap = 0 if leap else self._since_leap + 1
        self._signals.append(dict(scan.rss))
        self._last, self._rooms = self._follow(locator, estimate, fix), locator.rooms
        return replace(self._last)

    def _follow(self, locator: Locator, estimate: Estimate, fix: Fix) -> Fix:
        last, level, seconds = self._last, (fix.building, fix.floor), USUAL_GAP_SECONDS
        if last and last.time is not None and fix.time is not None:
            seconds = fix.time - last.time
        if (
            last is None
            or not 0 <= seconds < FORGET_SECONDS
            or (fix.status == "ok" and not self._trusted)
            or locator.rooms != self._rooms  # one was surveyed, renamed or deleted
        ):
            return self._start_at(fix)

        moving = self._since_leap < MOST_DISSENTS
        on_level = _chances(estimate, estimate.level, locator.levels)
        in_room = _chances(estimate, estimate.room, locator.rooms)
        as_before = replace(last, status=fix.status, time=fix.time, release=fix.release)
        if not self._level.weigh(level, on_level, seconds, moving):
            return as_before
        if level != (last.building, last.floor):
            return self._start_at(fix)
        agreed = self._room.weigh(fix.room, in_room, seconds, moving)
        if (fix.x is None) != (last.x is None):  # one of the two rooms has no coordinates
            return self._start_at(fix) if agreed else as_before
        if agreed and fix.room != last.room:
            self._trusted = fix.status == "ok"
        fix.room = self._room.value
        self._smooth(fix, last, seconds)
        if fix.latitude is not None and fix.x is not None and fix.y is not None:
            placed = estimate.level[~np.isnan(estimate.xy[:, 0])].tolist()
            number = next(number for number in placed if locator.levels[number] == level)
            fix.latitude, fix.longitude = locator.to_globe(number, fix.x, fix.y) or (None, None)
        return fix

    def _start_at(self, fix: Fix) -> Fix:
        self._level, self._room = _Held((fix.building, fix.floor)), _Held(fix.room)
        self._variance, self._trusted = _jitter(fix), fix.status == "ok"
        return fix

    def _smooth(self, fix: Fix, last: Fix, seconds: float) -> None:
        if fix.x is None or fix.y is None or last.x is None or last.y is None:
            return
        # Timestamps may be whole seconds, and a step longer than the radius is a real one.
        step = math.hypot(fix.x - last.x, fix.y - last.y)
        reach = max(WALKING_SPEED * max(seconds, 1.0), step - (fix.radius or 0))
        prior = self._variance + reach**2
        gain = prior / (prior + _jitter(fix))
        self._variance = (1 - gain) * prior
        fix.x, fix.y = last.x + gain * (fix.x - last.x), last.y + gain * (fix.y - last.y)


def _leapt(before: Mapping[str, float], after: Mapping[str, float]) -> bool:
    aps = before.keys() | after.keys()
    changes = (abs(after.get(ap, SILENT_DBM) - before.get(ap, SILENT_DBM)) for ap in aps)
    return sum(min(change, MOST_CHANGE_DB) for change in changes) > len(aps) * LEAP_DB


def _jitter(fix: Fix) -> float:
    return (JITTER_SHARE * (fix.radius or 0)) ** 2


def _chances(
    estimate: Estimate, numbers: NDArray[np.intp], names: Sequence[T]
) -> Callable[[T], float]:
    """The probability of a level or a room, given each cell's number for it."""

    def chance(wanted: T) -> float:
        cells = [names[number] == wanted for number in numbers.tolist()]
        return float(estimate.probabilities[cells].sum())

    return chance
