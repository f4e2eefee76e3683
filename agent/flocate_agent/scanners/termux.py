"""Termux:API: reads the list that Android keeps, and cannot start a scan."""

import json
import math
import sys
import time
from dataclasses import replace
from typing import Any

from flocate.scans.names import bssid
from flocate_agent.config import Scanning
from flocate_agent.scanners import programs
from flocate_agent.scanners.freshness import JITTER, SWEEP
from flocate_agent.scanners.readings import Reading
from flocate_agent.scanners.scanner import ScanError, UnusableError
from flocate_agent.scanners.tool import Tool

_LOCATION = "Turn on Settings > Location, and allow Termux:API to use it all the time."


class Termux(Tool):
    name = "termux"
    program = saved_by = "termux-wifi-scaninfo"
    advice = (
        "Termux cannot start scans: keep Android's Wi-Fi settings or a WiFi analyser open in "
        "split screen, or use a FIND3 scanner app."
    )
    starts_scans = False
    dates_rows = True

    def __init__(self, settings: Scanning) -> None:
        super().__init__(settings)
        self._stamp = -1  # the newest row seen, in microseconds since boot
        self._asked = -math.inf

    @staticmethod
    def parse(text: str) -> list[Reading]:
        """Ages count from the newest row."""
        try:
            reply = json.loads(text)
        except (ValueError, RecursionError):
            reply = None
        if isinstance(reply, dict) and {"error", "API_ERROR"} & reply.keys():
            raise UnusableError(f"Android refuses to list WiFi networks. {_LOCATION}")
        if not isinstance(reply, list):
            raise ScanError(
                "That is not a list from termux-wifi-scaninfo. "
                "Install Termux:API from the same store as Termux."
            )
        rows = [row for row in reply if isinstance(row, dict) and _whole(row, "rssi") is not None]
        newest = max((_whole(row, "timestamp") or 0 for row in rows), default=0)
        return [
            Reading(
                bssid(str(row.get("bssid"))) or "",
                row["rssi"],
                str(row.get("ssid") or "").strip("\0"),
                mhz=_whole(row, "frequency_mhz"),
                age=None if (stamp := _whole(row, "timestamp")) is None else (newest - stamp) / 1e6,
                stamp=stamp,
            )
            for row in rows
        ]

    def look(self, since: float | None) -> list[Reading]:
        asked_before, self._asked = self._asked, boot_seconds()
        try:
            readings = self.parse(programs.run(self.program).text)
        except programs.HungError:
            raise UnusableError(
                "termux-wifi-scaninfo hangs. Install the Termux:API app from the same store as "
                "Termux, and exempt both from battery optimisation."
            ) from None
        if not readings:
            raise ScanError(f"Android lists no WiFi networks. {_LOCATION}")
        seen, newest = self._stamp, max(reading.stamp or 0 for reading in readings)
        now = boot_seconds()
        age = now - newest / 1e6
        if newest <= seen:
            old = f", which is {age:.0f} s old" if age >= 1 else ""
            raise self.freshness.stale(f"Android gave the same cached scan again{old}")
        self._stamp = newest
        # Should Android's clock not be ours, the scan is known only to follow our last look.
        longest = now - asked_before + SWEEP
        if not -JITTER <= age <= longest:
            if seen < 0 and since is not None:
                raise self.freshness.stale("Android's last scan is of unknown age")
            age = 0 if seen < 0 else now - asked_before
        return [
            replace(reading, age=reading.age + max(age, 0))
            for reading in readings
            if reading.age is not None and (reading.stamp or 0) > seen
        ]


def boot_seconds() -> float:
    """Android's own clock, which runs on while the phone sleeps."""
    if sys.platform == "win32" or sys.platform == "darwin":
        return time.monotonic()
    return time.clock_gettime(time.CLOCK_BOOTTIME)


def _whole(row: dict[str, Any], key: str) -> int | None:
    value = row.get(key)
    return value if type(value) is int and abs(value) < 1 << 63 else None
