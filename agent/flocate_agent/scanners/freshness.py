"""Every tool can print its cache. This keeps what is new, so that no reading counts twice."""

import math
import time
from collections.abc import Sequence
from dataclasses import replace

from flocate.scans.scan import Scan, band_of
from flocate_agent.scanners.readings import Reading, usable
from flocate_agent.scanners.scanner import StaleError

SWEEP = 5.0  # seconds that a radio takes over all channels: older rows belong to another scan
OLDEST = 30.0  # seconds after which a scan no longer says where the device is
JITTER = 0.5  # seconds by which two reckonings of one reading's age can differ


class Freshness:
    """The memory of one radio. `advice` says how to make that radio scan again."""

    def __init__(self, advice: str = "Switch off Wi-Fi scan throttling in Developer options."):
        self._advice = advice
        self._signals: set[tuple[str, float]] = set()
        self._newest = -math.inf
        self._bands: set[int] = set()

    def accept(self, scan: Scan, since: float | None = None, ignore: Sequence[str] = ()) -> Scan:
        """A scan that another program took, such as a phone's app, less what is unusable."""
        freq = scan.freq or {}
        rows = [Reading(name, dbm, mhz=freq.get(name)) for name, dbm in scan.rss.items()]
        readings = usable(rows, ignore)
        self.require_change(readings)
        heard = time.time() if scan.time is None else scan.time
        fresh = self.sift(readings, heard, earliest=heard, since=since)
        return replace(scan, rss=fresh.rss, time=heard)

    def require_change(self, readings: Sequence[Reading]) -> None:
        """For rows with no trustworthy age: a list with no new value in it is the old one."""
        before, self._signals = self._signals, {(r.bssid, r.dbm) for r in readings}
        if self._signals <= before:
            raise self.stale("The system gave the same cached scan again")

    def sift(
        self,
        readings: Sequence[Reading],
        now: float,
        earliest: float = -math.inf,
        since: float | None = None,
        started: bool = False,
    ) -> Scan:
        """The new readings, as a scan. Ages count back from `now`.

        Nothing new was heard before `earliest`, which is when the scan began if we `started` it.
        """
        # A radio that has ever heard a band can hear it; silence on any other proves nothing.
        self._bands |= {band_of(reading.mhz) for reading in readings if reading.mhz}
        if all(reading.age is None for reading in readings):
            first, last = earliest, now
            kept, heard = list(readings), (earliest + now) / 2 if started else now
        else:
            kept = self._unseen(readings, now, earliest if started else None, since)
            times = [now - (reading.age or 0) for reading in kept]
            first, last, heard = min(times), max(times), sum(times) / len(times)
        self._newest = last
        # Half a scan would pass for a whole one in which the other channels were silent.
        if since is not None and first < since:
            raise self.stale("The last scan may have begun before you were in place")
        # The last entry for a BSSID wins: its newest, then its strongest.
        best = {r.bssid: r for r in sorted(kept, key=lambda r: (-(r.age or 0), r.dbm))}
        return Scan(
            {name: best[name].dbm for name in sorted(best)},
            time=heard,
            freq={name: mhz for name in sorted(best) if (mhz := best[name].mhz)} or None,
            bands=tuple(sorted(self._bands)) or None,
        )

    def stale(self, cause: str) -> StaleError:
        return StaleError(f"{cause}. {self._advice}")

    def _unseen(
        self, readings: Sequence[Reading], now: float, began: float | None, since: float | None
    ) -> list[Reading]:
        youngest = min(reading.age for reading in readings if reading.age is not None)
        if youngest > OLDEST:
            raise self.stale(f"The system's last scan is {youngest:.0f} s old")
        given = self._newest if self._newest <= now else -math.inf  # unless the clock stepped back
        floor = max(now - youngest - SWEEP, given + JITTER)
        if began is not None:
            floor = min(began, max(floor, -math.inf if since is None else since))
        kept = [r for r in readings if r.age is not None and now - r.age >= floor]
        if not kept:
            raise self.stale("The system gave only cached readings")
        return kept


def latest_sweep(readings: Sequence[Reading]) -> Scan:
    """Saved output as a scan. Its time is unknown, so ages count from its newest row."""
    youngest = min((r.age for r in readings if r.age is not None), default=0.0)
    aged = [r if r.age is None else replace(r, age=r.age - youngest) for r in readings]
    return replace(Freshness().sift(aged, now=0.0), time=None)
