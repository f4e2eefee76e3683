"""What the WiFi tools share: ask for a listing, retry while it is busy, keep what is fresh."""

import math
import time
from abc import ABC, abstractmethod
from pathlib import Path
from typing import ClassVar

from flocate.scans.scan import Scan
from flocate_agent.config import Scanning
from flocate_agent.scanners.freshness import Freshness
from flocate_agent.scanners.readings import Reading, mhz_of, usable
from flocate_agent.scanners.scanner import ScanError, StaleError

PAUSES = (0.25, 0.5, 1.0, 2.0, 3.0)  # seconds before each retry: together, longer than most scans
INTERFACES = Path("/sys/class/net")


class BusyError(ScanError):
    """Another program is using the radio."""


class Tool(ABC):
    name: str
    program: ClassVar[str]
    advice: ClassVar[str]  # what to do when it gives only its cache
    saved_by: ClassVar[str]  # the command whose output `parse` reads
    starts_scans = True  # otherwise it only reads what the system has heard
    dates_rows: ClassVar[bool] = False  # whether its ages can be relied on
    picks_channels: ClassVar[bool] = False

    def __init__(self, settings: Scanning) -> None:
        self.interval = settings.interval
        self.settings = settings
        self.freshness = Freshness(self.advice)
        self._last_look = -math.inf

    @staticmethod
    @abstractmethod
    def parse(text: str) -> list[Reading]:
        """Every row that has an address and a signal, in order. A bad row costs only itself."""

    @abstractmethod
    def look(self, since: float | None) -> list[Reading]:
        """Scan if the tool can, and list what the system has heard."""

    def scan(self, since: float | None = None) -> Scan:
        for pause in PAUSES:
            try:
                return self._attempt(since)
            except (BusyError, StaleError):
                time.sleep(pause)
        return self._attempt(since)

    def _attempt(self, since: float | None) -> Scan:
        began = time.time()
        rows = self.look(since)
        now = time.time()
        earliest = began if self.starts_scans else self._last_look
        self._last_look = began
        readings = usable(rows, self.settings.ignore)
        if not self.dates_rows:
            self.freshness.require_change(readings)
        return self.freshness.sift(readings, now, earliest, since, self.starts_scans)

    @property
    def interface(self) -> str:
        """Looked up each time, since an adapter can appear after start-up."""
        adapters = sorted(link.parent.name for link in INTERFACES.glob("*/phy80211"))
        return self.settings.interface or next(iter(adapters), "wlan0")

    @property
    def frequencies(self) -> list[str]:
        return [str(c if c > 1000 else mhz_of(c)) for c in self.settings.channels]
