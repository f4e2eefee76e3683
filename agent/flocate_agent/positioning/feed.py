"""The latest fixes, in memory, for whoever wants to look or to follow."""

import threading
import time
from collections import deque
from collections.abc import Generator

from flocate.fix import Fix
from flocate.scans.scan import Scan

BACKLOG = 256  # scans by which a follower may fall behind before it loses some
RECENT_SECONDS = 10.0  # a new follower starts from any fix as young as this
HEARTBEAT_SECONDS = 1.0


class Feed:
    """A fix that is older than `lifetime` seconds no longer says where its device is."""

    def __init__(self, lifetime: float) -> None:
        self.lifetime = lifetime
        self._latest: dict[str | None, tuple[float, Scan, Fix]] = {}
        self._backlog: deque[tuple[Scan, Fix]] = deque(maxlen=BACKLOG)
        self._count = 0
        self._changed = threading.Condition()

    def put(self, scan: Scan, fix: Fix) -> None:
        with self._changed:
            self._latest[fix.device] = (time.monotonic(), scan, fix)
            self._backlog.append((scan, fix))
            self._count += 1
            self._changed.notify_all()

    def latest(self) -> dict[str | None, tuple[Fix, float]]:
        """Each device's fix, and its age in seconds."""
        now = time.monotonic()
        return {
            device: (fix, now - at)
            for device, (at, _, fix) in self._latest.copy().items()
            if now - at < self.lifetime
        }

    def follow(self, release: int | None) -> Generator[tuple[Scan, Fix] | None, None, None]:
        """Every scan with its fix from now on, and None each second that there is none.

        It starts with the recent fixes, unless an earlier model than `release` gave them.
        """
        with self._changed:
            seen, recent = self._count, time.monotonic() - RECENT_SECONDS
            new = [
                (scan, fix)
                for at, scan, fix in self._latest.values()
                if at > recent and fix.release == release
            ]
        while True:
            yield from new
            if not new:
                yield None
            with self._changed:
                if self._count == seen:
                    self._changed.wait(HEARTBEAT_SECONDS)
                new = list(self._backlog)[seen - self._count :] if self._count > seen else []
                seen = self._count
