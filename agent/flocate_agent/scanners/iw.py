"""iw: true dBm, an age for each row, and a cache that can be flushed. Needs CAP_NET_ADMIN."""

import errno
import re
import time

from flocate.scans.names import bssid
from flocate.scans.quality import from_percent
from flocate_agent.config import Scanning
from flocate_agent.scanners import programs
from flocate_agent.scanners.readings import Reading, unescaped
from flocate_agent.scanners.scanner import ScanError, UnusableError
from flocate_agent.scanners.tool import BusyError, Tool

SLACK = 3.0  # seconds beyond twice the last scan's length, after which iw is taken to hang

# Only a record's first line starts in column 0: "BSS Load:" and its like are indented.
_RECORD = re.compile(r"^BSS ([0-9A-Za-z:]{11,17})(?![0-9A-Za-z:])", re.MULTILINE)
# The fraction is a C remainder, so -71.5 is printed as -71.-50.
_SIGNAL = re.compile(r"^[ \t]+signal: (?:(-?\d{1,3})\.-?(\d\d) dBm|(\d{1,3})/100)", re.MULTILINE)
_FREQ = re.compile(r"^[ \t]+freq: (\d{4})\b", re.MULTILINE)
_AGE = re.compile(r"^[ \t]+last seen: (\d{1,12}) ms ago", re.MULTILINE)
_SSID = re.compile(r"^[ \t]+SSID: (.+)", re.MULTILINE)


class Iw(Tool):
    name = program = "iw"
    advice = "Turn WiFi off and on, or set scanning.scanner to another tool."
    saved_by = "iw dev wlan0 scan"
    dates_rows = picks_channels = True

    def __init__(self, settings: Scanning) -> None:
        super().__init__(settings)
        self._patience: float | None = None  # seconds; None is as long as any tool gets

    @staticmethod
    def parse(text: str) -> list[Reading]:
        parts = _RECORD.split(text)
        readings = []
        for address, body in zip(parts[1::2], parts[2::2], strict=True):
            name, signal = bssid(address), _SIGNAL.search(body)
            if not (name and signal):
                continue
            freq, age = _FREQ.search(body), _AGE.search(body)
            whole, hundredths, percent = signal.groups()
            readings.append(
                Reading(
                    name,
                    from_percent(int(percent)) if percent else float(f"{whole}.{hundredths}"),
                    max(map(unescaped, _SSID.findall(body)), key=len, default=""),
                    mhz=int(freq[1]) if freq else None,
                    age=int(age[1]) / 1000 if age else None,
                )
            )
        return readings

    def look(self, since: float | None) -> list[Reading]:
        output = self._scan()
        if output.status:
            raise self._failure(output)
        if output.text.startswith("scan aborted!"):  # with status 0, and then the cache
            raise BusyError("The driver keeps aborting the scan. Try again once WiFi has settled.")
        return self.parse(output.text)

    def _scan(self) -> programs.Output:
        """Now and then iw never ends, though its scan has. Asking again costs less than waiting."""
        channels = ["freq", *self.frequencies] if self.frequencies else []
        request = ["dev", self.interface, "scan", "flush", *channels]
        patience, self._patience = self._patience, None
        began = time.monotonic()
        try:
            output = programs.run("iw", *request, timeout=patience)
        except programs.HungError as error:
            if patience is None:
                raise
            raise BusyError(str(error)) from None
        if output.status == 0:
            self._patience = min(2 * (time.monotonic() - began) + SLACK, programs.TIMEOUT)
        return output

    def _failure(self, output: programs.Output) -> ScanError:
        adapter = self.interface
        match 256 - output.status:
            case errno.EBUSY:
                return BusyError(
                    f"{adapter} stays busy with another scan. Stop the other program that scans."
                )
            case errno.EPERM:
                return UnusableError(
                    "iw may not scan without CAP_NET_ADMIN. "
                    "Run firmware-config/install.sh, whose service has it."
                )
            case errno.ENODEV:
                return UnusableError(
                    f"There is no WiFi adapter {adapter}. "
                    "Plug one in, or set scanning.interface to one that `iw dev` lists."
                )
            case errno.ENETDOWN:
                return UnusableError(
                    f"{adapter} is down. "
                    f"Run `sudo rfkill unblock wifi; sudo ip link set {adapter} up`."
                )
            case errno.EINVAL if self.frequencies:
                return ScanError(f"{adapter} lacks one of scanning.channels. Correct that list.")
        return UnusableError(f"iw failed: {output.complaint}. Choose another adapter or scanner.")
