"""iwlist: the last resort. Without privilege it prints the cache, and does not say so."""

import os
import re
import sys
from pathlib import Path

from flocate.scans.names import bssid
from flocate.scans.quality import from_iwlist, from_percent
from flocate_agent.config import Scanning
from flocate_agent.scanners import programs
from flocate_agent.scanners.readings import Reading, mhz_of, signed, unescaped
from flocate_agent.scanners.scanner import UnusableError
from flocate_agent.scanners.tool import BusyError, Tool

CAP_NET_ADMIN = 1 << 12

_RECORD = re.compile(r"^[ \t]*Cell \d+ - Address: (\S*)", re.MULTILINE)
_SSID = re.compile(r'^[ \t]*ESSID:"(.*)"', re.MULTILINE)
_LEVEL = re.compile(r"Signal level[=:] ?(-?\d{1,3})(?:/(\d{1,3}))?")
_QUALITY = re.compile(r"Quality[=:] ?(\d{1,2})/70")
_FREQ = re.compile(r"Frequency[=:] ?(\d(?:\.\d{1,4})?) GHz")
_CHANNEL = re.compile(r"Channel[=: ](\d{1,3})")
_AGE = re.compile(r"Last beacon: (\d{1,12})ms ago")


class Iwlist(Tool):
    name = program = "iwlist"
    advice = "iwlist starts scans only with CAP_NET_ADMIN: run firmware-config/install.sh."
    saved_by = "iwlist wlan0 scan"

    def __init__(self, settings: Scanning) -> None:
        super().__init__(settings)
        self.starts_scans = is_privileged()

    @staticmethod
    def parse(text: str) -> list[Reading]:
        parts = _RECORD.split(text)
        readings = []
        for address, record in zip(parts[1::2], parts[2::2], strict=True):
            ssid = _SSID.search(record)
            body = _SSID.sub("", record)  # an SSID may itself read "Signal level=-1"
            name, dbm, age = bssid(address), _dbm(body), _AGE.search(body)
            if name and dbm is not None:
                text = unescaped(ssid[1]) if ssid else ""
                readings.append(Reading(name, dbm, text, _mhz(body), age and int(age[1]) / 1000))
        return readings

    def look(self, since: float | None) -> list[Reading]:
        output = programs.run("iwlist", self.interface, "scan")
        if "busy" in output.errors or "temporarily unavailable" in output.errors:
            raise BusyError(
                f"{self.interface} stays busy with another scan. Stop the other program that scans."
            )
        if output.status or (output.errors.strip() and not output.text.strip()):
            raise UnusableError(
                f"iwlist failed: {output.complaint}. Install iw, or set scanning.interface."
            )
        if not (readings := self.parse(output.text)) and not self.starts_scans:
            raise UnusableError(f"The system has no scan to show. {self.advice}")
        return readings


def is_privileged() -> bool:
    """Whether the programs that this process starts may start a scan."""
    if sys.platform != "linux":
        return False
    ambient = re.search(r"CapAmb:\s*(\w+)", Path("/proc/self/status").read_text())
    return os.geteuid() == 0 or bool(ambient and int(ambient[1], 16) & CAP_NET_ADMIN)


def _dbm(body: str) -> float | None:
    if level := _LEVEL.search(body):
        value, scale = int(level[1]), int(level[2] or 0)
        if not scale:
            return signed(value)
        return from_iwlist(value) if scale == 70 else from_percent(100 * value / scale)
    quality = _QUALITY.search(body)
    return from_iwlist(int(quality[1])) if quality else None


def _mhz(body: str) -> int | None:
    if freq := _FREQ.search(body):
        return round(float(freq[1]) * 1000)
    channel = _CHANNEL.search(body)
    return mhz_of(int(channel[1])) if channel else None
