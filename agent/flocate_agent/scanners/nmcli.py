"""nmcli: a quality that inverts to dBm, no ages, and a rescan that can fail silently."""

import math
import re
import time
from typing import NamedTuple

from flocate.scans.names import bssid
from flocate.scans.quality import from_nmcli
from flocate_agent.config import Scanning
from flocate_agent.scanners import programs
from flocate_agent.scanners.readings import Reading, mhz_of, ssid_text
from flocate_agent.scanners.scanner import UnusableError
from flocate_agent.scanners.tool import Tool

FIELDS = "IN-USE,BSSID,FREQ,SIGNAL,SSID-HEX"


class _Layout(NamedTuple):
    """Which column holds what. The first always says whether the network is in use."""

    bssid: int
    channel: int  # its number, or MHz
    signal: int
    ssid: int
    hexadecimal: bool = False


# Terse output has no header, so the number of columns tells the layouts apart.
_LAYOUTS = {
    5: _Layout(1, 2, 3, 4, hexadecimal=True),  # FIELDS
    9: _Layout(1, 4, 6, 2),  # nmcli's default
    10: _Layout(2, 5, 6, 1),  # node-wifi's
}
_COLUMN = re.compile(r"((?:[^\\:]|\\.?)*):")
_NUMBER = re.compile(r"\d{1,4}(?!\d)")


class Nmcli(Tool):
    name = program = "nmcli"
    advice = "Check that `nmcli general permissions` allows wifi.scan, or install iw."
    saved_by = f"nmcli -t -f {FIELDS} device wifi list"

    def __init__(self, settings: Scanning) -> None:
        super().__init__(settings)
        self._rescanned = -math.inf  # when the last rescan began

    @staticmethod
    def parse(text: str) -> list[Reading]:
        return [reading for line in text.split("\n") if (reading := _row(line))]

    def look(self, since: float | None) -> list[Reading]:
        if self._rescanned == -math.inf:
            self._require_permission()
        # A vanished access point stays listed until two scans in a row have missed it.
        if since is not None and self._rescanned < since:
            self._rescan()
        return self._rescan()

    def _rescan(self) -> list[Reading]:
        began = time.time()
        request = ["device", "wifi", "list", "ifname", self.interface, "--rescan", "yes"]
        readings = self.parse(_ask("-f", FIELDS, *request))
        self._rescanned = began
        return readings

    def _require_permission(self) -> None:
        """Without it, nmcli prints its cache and reports no error."""
        if re.search(r"\.wifi\.scan:(no|auth)", _ask("general", "permissions")):
            raise UnusableError(
                "NetworkManager lets only a local desktop session scan. "
                "Run firmware-config/install.sh, whose service scans with iw."
            )


def _ask(*request: str) -> str:
    output = programs.run("nmcli", "-t", *request)
    if output.status:
        raise UnusableError(
            f"nmcli failed: {output.complaint}. Start NetworkManager, or set scanning.interface."
        )
    return output.text


def _row(line: str) -> Reading | None:
    # The space ends a stray backslash, which would otherwise escape the closing colon.
    columns = [re.sub(r"\\(.)", r"\1", c) for c in _COLUMN.findall(line + " :")]
    if not (layout := _LAYOUTS.get(len(columns))):
        return None
    name, quality = bssid(columns[layout.bssid]), _NUMBER.match(columns[layout.signal])
    if not (name and quality):
        return None
    ssid = columns[layout.ssid]
    if layout.hexadecimal:
        ssid = ssid_text(bytes.fromhex("".join(re.findall(r"[0-9A-Fa-f]{2}", ssid))))
    channel = int(match[0]) if (match := _NUMBER.match(columns[layout.channel])) else 0
    return Reading(
        name,
        from_nmcli(int(quality[0])),
        ssid,
        mhz=channel if channel > 1000 else mhz_of(channel) if channel else None,
        # The connected network's quality is overwritten every few seconds, on another scale.
        off_scale=columns[0].strip() in ("*", "yes"),
    )
