"""Steadier fixes, from one device's scans in the order that it took them.

Consecutive scans err alike, so a filter can take little off the error. What it can do is stop a
still device from flickering: a level or a room is kept until enough evidence has built up against
it (Page's cumulative sum test, 1954), and the position is smoothed by a scalar Kalman filter.
"""

import math
from collections.abc import Callable
from dataclasses import replace
from typing import Generic, TypeVar

import numpy as np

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

WALKING_SPEED = 1.4  # metres a second
JITTER_SHARE = 0.15  # of the radius: the part of the error that changes from scan to scan

Level = tuple[str | None, int | None]
T = TypeVar("T")


class _Held(Generic[T]):
    """A level or a room, and the case against it."""

    def __init__(self, value: T) -> None:
        self.value = value
        self._evidence, self._dissents = 0.0, 0

    def weigh(self, seen: T, chance: Callable[[T], float], seconds: float) -> bool:
        """Whether the held value now agrees with what this scan saw."""
        if seen != self.value:
            odds = (chance(seen) + 1e-9) / (chance(self.value) + 1e-9)
            self._evidence += min(max(math.log(odds), 0.0), MOST_EVIDENCE)
            self._dissents += 1
            enough = ENOUGH_EVIDENCE / (1 + seconds / SPARSE_SECONDS)
            if self._evidence < enough and self._dissents < MOST_DISSENTS:
                return False
        self.value, self._evidence, self._dissents = seen, 0.0, 0
        return True


class Tracker:
    """Follows one device. It remembers names and metres, so the model may change under it."""

    def __init__(self) -> None:
        self._last: Fix | None = None
        self._level = _Held[Level]((None, None))
        self._room = _Held[str | None](None)
        self._variance = 0.0  # of the smoothed position, in square metres
        self._trusted = False  # whether an `ok` scan has borne out what is held

    def update(self, locator: Locator, scan: Scan) -> Fix:
        estimate = locator.estimate(scan.rss, scan.bands)
        fix = replace(estimate.fix, time=scan.time, device=scan.device)
        if fix.status != "unknown":
            self._last = fix = self._follow(locator, estimate, fix)
        return fix

    def _follow(self, locator: Locator, estimate: Estimate, fix: Fix) -> Fix:
        last, level, seconds = self._last, (fix.building, fix.floor), USUAL_GAP_SECONDS
        if last and last.time is not None and fix.time is not None:
            seconds = fix.time - last.time
        forgotten = not 0 <= seconds < FORGET_SECONDS
        if last is None or forgotten or (fix.status == "ok" and not self._trusted):
            return self._start_at(fix)

        def on_level(wanted: Level) -> float:
            return _chance(estimate, estimate.level, locator.levels, wanted)

        def in_room(wanted: str | None) -> float:
            return _chance(estimate, estimate.room, locator.rooms, wanted)

        if not self._level.weigh(level, on_level, seconds):
            return replace(last, status=fix.status, time=fix.time, release=fix.release)
        if level != (last.building, last.floor):
            return self._start_at(fix)
        renamed = self._room.value != fix.room and self._room.value not in locator.rooms
        if renamed:
            self._room = _Held(fix.room)
        if not self._room.weigh(fix.room, in_room, seconds):
            if (fix.x is None) != (last.x is None):  # one of the two rooms has no coordinates
                return replace(last, status=fix.status, time=fix.time, release=fix.release)
        elif fix.room != last.room:
            self._trusted = fix.status == "ok"
        fix.room = self._room.value
        self._smooth(fix, last, seconds)
        if fix.latitude is not None and fix.x is not None and fix.y is not None:
            layer = int(estimate.level[_placed_on(estimate, locator, level)])
            fix.latitude, fix.longitude = locator.to_globe(layer, fix.x, fix.y) or (None, None)
        return fix

    def _start_at(self, fix: Fix) -> Fix:
        self._level, self._room = _Held((fix.building, fix.floor)), _Held(fix.room)
        self._variance, self._trusted = _jitter(fix), fix.status == "ok"
        return fix

    def _smooth(self, fix: Fix, last: Fix, seconds: float) -> None:
        if fix.x is None or fix.y is None or last.x is None or last.y is None:
            self._variance = _jitter(fix)
            return
        # Timestamps may be whole seconds, and a step longer than the radius is a real one.
        step = math.hypot(fix.x - last.x, fix.y - last.y)
        reach = max(WALKING_SPEED * max(seconds, 1.0), step - (fix.radius or 0))
        prior = self._variance + reach**2
        gain = prior / (prior + _jitter(fix))
        self._variance = (1 - gain) * prior
        fix.x, fix.y = last.x + gain * (fix.x - last.x), last.y + gain * (fix.y - last.y)


def _jitter(fix: Fix) -> float:
    return (JITTER_SHARE * (fix.radius or 0)) ** 2


def _chance(estimate: Estimate, index: np.ndarray, names: list[T], wanted: T) -> float:
    numbers = [number for number, name in enumerate(names) if name == wanted]
    return float(sum(estimate.probabilities[index == number].sum() for number in numbers))


def _placed_on(estimate: Estimate, locator: Locator, level: Level) -> int:
    """A cell of this level that has coordinates."""
    return next(
        cell
        for cell, number in enumerate(estimate.level.tolist())
        if locator.levels[number] == level and not math.isnan(estimate.xy[cell, 0])
    )
