"""wpa_cli: true dBm, for anyone who may use wpa_supplicant's control socket."""

import os
import re
import time

from flocate.scans.names import bssid
from flocate_agent.scanners import programs
from flocate_agent.scanners.readings import Reading, signed, unescaped
from flocate_agent.scanners.scanner import ScanError, UnusableError
from flocate_agent.scanners.tool import BusyError, Tool

FIELDS = "MASK=0x421287"  # id, bssid, freq, level, age, ssid, separators and update_idx
POLL = 0.4  # seconds between looks at the table while a scan runs
MOST_PAGES = 50  # of about 35 rows; the table holds 200 unless configured otherwise

_SEPARATOR = re.compile(r"^(?:====|####)$", re.MULTILINE)
_FIELD = re.compile(r"^(\w+)=(.*)", re.MULTILINE)
_ROW = re.compile(r"^([^\t\n]*)\t(\d+)\t(-?\d+)\t[^\t\n]*\t?(.*)", re.MULTILINE)
_ID = re.compile(r"^id=(\d{1,10})$", re.MULTILINE)


class WpaCli(Tool):
    name = program = "wpa_cli"
    advice = "Restart wpa_supplicant, or set scanning.scanner to another tool."
    saved_by = "wpa_cli scan_results"
    dates_rows = picks_channels = True

    @staticmethod
    def parse(text: str) -> list[Reading]:
        """Reads the replies to both `bss` and `scan_results`."""
        records = [dict(_FIELD.findall(record)) for record in _SEPARATOR.split(text)]
        for row in _ROW.findall(text):
            records.append(dict(zip(("bssid", "freq", "level", "ssid"), row, strict=True)))
        return [
            Reading(
                name,
                signed(level),
                unescaped(record.get("ssid", ""), letters=True),
                mhz=_number(record, "freq") or None,
                age=_number(record, "age"),
                stamp=_number(record, "update_idx"),
            )
            for record in records
            if (name := bssid(record.get("bssid", "")))
            and (level := _number(record, "level")) is not None
        ]

    def look(self, since: float | None) -> list[Reading]:
        # Ages are whole seconds, too coarse to tell this scan from the last; update_idx can.
        before = max((row.stamp or 0 for row in self._table()), default=0)
        channels = [f"freq={','.join(self.frequencies)}"] if self.frequencies else []
        reply = self._ask("scan", "TYPE=ONLY", "only_new=1", *channels).strip()  # never roam
        if reply == "FAIL-BUSY":
            raise BusyError("wpa_supplicant stays busy. Try again once WiFi has settled.")
        if reply != "OK":
            raise UnusableError(
                f"wpa_supplicant will not scan on {self.interface}. "
                "Run `sudo rfkill unblock wifi`, and check scanning.channels."
            )
        deadline = time.monotonic() + programs.TIMEOUT
        while time.monotonic() < deadline:
            time.sleep(POLL)
            if any((row.stamp or 0) > before for row in self._table()):
                # Once more, in case the scan ended between two pages.
                return [row for row in self._table() if (row.stamp or 0) > before]
        raise ScanError(
            f"wpa_supplicant heard nothing in {programs.TIMEOUT:g} s. "
            "Check that WiFi is on and in range."
        )

    def _table(self) -> list[Reading]:
        """A reply is cut silently at 4 kB, so ask again from the last id until the end mark."""
        readings, first = [], 0
        for _ in range(MOST_PAGES):
            page = self._ask("bss", f"RANGE={first}-", FIELDS)
            readings += self.parse(page)
            ids = _ID.findall(page)
            if not ids or page.rstrip().endswith("\n####"):
                break
            first = int(ids[-1]) + 1
        return readings

    def _ask(self, *request: str) -> str:
        # Replies come to a socket in /tmp, which wpa_supplicant cannot see inside a service.
        folder = os.environ.get("RUNTIME_DIRECTORY")
        options = ["-s", folder] if folder else []
        output = programs.run("wpa_cli", *options, "-i", self.interface, *request)
        if "Permission denied" in output.errors:
            raise UnusableError(
                "You may not use wpa_supplicant's socket. "
                "Run `sudo usermod -aG netdev $USER` and log in again."
            )
        if output.status:
            raise UnusableError(
                f"wpa_supplicant does not answer for {self.interface}. "
                "Start it, or set scanning.interface."
            )
        return output.text


def _number(record: dict[str, str], key: str) -> int | None:
    value = record.get(key, "").strip()
    return int(value) if re.fullmatch(r"-?\d{1,10}", value) else None
