"""Error figures and hit rates. No labelled scan is left out for being hard."""

import math
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import TypeVar

import numpy as np

from flocate.fix import Fix
from flocate.scans.scan import Scan

Key = TypeVar("Key", bound=Hashable)
_Outcome = tuple[Scan, Fix, float | None]


@dataclass(frozen=True)
class Accuracy:
    """Errors are 2-D, in metres. A figure is None if no scan has the label that it needs."""

    scans: int
    unplaced: int  # scans with coordinates that got none; see `errors_of`
    mean: float | None
    median: float | None
    p75: float | None
    p95: float | None
    floor_rate: float | None  # building and floor both right
    room_rate: float | None
    radius_rate: float | None  # the true position lies within the fix's radius
    ok_rate: float | None  # the status is "ok"

    def summary(self) -> str:
        errors = {"mean": self.mean, "median": self.median, "75th": self.p75, "95th": self.p95}
        rates = {
            "floor right": self.floor_rate,
            "room right": self.room_rate,
            "within the radius": self.radius_rate,
        }
        parts = [f"{name} {value:.2f} m" for name, value in errors.items() if value is not None]
        parts += [f"{name} {value:.1%}" for name, value in rates.items() if value is not None]
        if self.unplaced:
            parts.append(f"no position for {self.unplaced:,}")
        return f"{self.scans:,} scans: {', '.join(parts) or 'no labels to score'}"


def errors_of(scans: Sequence[Scan], fixes: Sequence[Fix]) -> list[float | None]:
    """Each scan's error, on the right floor or not; None for a scan without coordinates.

    Giving no position must never pay. Such a scan is charged the worst error of any other, or its
    distance from the middle of all the scans if that is more. If no scan got a position, there is
    nothing to measure.
    """
    truths = [_position(scan) for scan in scans]
    errors = [
        math.dist(truth, guess) if truth and guess else None
        for truth, guess in zip(truths, map(_position, fixes), strict=True)
    ]
    worst = max((error for error in errors if error is not None), default=None)
    if worst is None:
        return errors
    middle = [fmean(axis) for axis in zip(*filter(None, truths), strict=True)]
    return [
        max(worst, math.dist(truth, middle)) if truth and error is None else error
        for truth, error in zip(truths, errors, strict=True)
    ]


def measure(scans: Sequence[Scan], fixes: Sequence[Fix]) -> Accuracy:
    return _figures(list(zip(scans, fixes, errors_of(scans, fixes), strict=True)))


def measure_by(
    key: Callable[[Scan], Key], scans: Sequence[Scan], fixes: Sequence[Fix]
) -> dict[Key, Accuracy]:
    """The figures of each group of scans with the same key."""
    groups: dict[Key, list[_Outcome]] = defaultdict(list)
    for outcome in zip(scans, fixes, errors_of(scans, fixes), strict=True):
        groups[key(outcome[0])].append(outcome)
    return {name: _figures(outcomes) for name, outcomes in groups.items()}


def same_level(scan: Scan, fix: Fix) -> bool:
    """Whether the fix agrees with as much of the level as the scan states."""
    return scan.building in (None, fix.building) and scan.floor in (None, fix.floor)


def level_name(building: str | None, floor: int | None) -> str:
    parts = {"building": building, "floor": floor}
    return ", ".join(f"{k} {v}" for k, v in parts.items() if v is not None) or "no floor given"


def level_order(level: tuple[str | None, int | None]) -> tuple[int, str, int]:
    """A sort key that puts building 2 before building 10."""
    building, floor = level
    return len(building or ""), building or "", floor or 0


def _figures(outcomes: list[_Outcome]) -> Accuracy:
    errors = [error for _, _, error in outcomes if error is not None]
    median, p75, p95 = np.percentile(errors, [50, 75, 95]).tolist() if errors else [None] * 3
    covered = [
        fix.radius is not None and error <= fix.radius
        for _, fix, error in outcomes
        if error is not None
    ]
    return Accuracy(
        scans=len(outcomes),
        unplaced=sum(scan.x is not None and fix.x is None for scan, fix, _ in outcomes),
        mean=fmean(errors) if errors else None,
        median=median,
        p75=p75,
        p95=p95,
        floor_rate=_rate(
            same_level(scan, fix)
            for scan, fix, _ in outcomes
            if (scan.building, scan.floor) != (None, None)
        ),
        room_rate=_rate(scan.room == fix.room for scan, fix, _ in outcomes if scan.room),
        radius_rate=_rate(covered) if any(fix.radius for _, fix, _ in outcomes) else None,
        ok_rate=_rate(fix.status == "ok" for _, fix, _ in outcomes),
    )


def _position(at: Scan | Fix) -> tuple[float, float] | None:
    return None if at.x is None or at.y is None else (at.x, at.y)


def _rate(hits: Iterable[bool]) -> float | None:
    counted = list(hits)
    return sum(counted) / len(counted) if counted else None
