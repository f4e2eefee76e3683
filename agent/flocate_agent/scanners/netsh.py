"""netsh: Windows' list, in the user's language, with a quality and no ages."""

import ctypes
import re
import sys
import time
from typing import Any

from flocate.scans.names import bssid
from flocate.scans.quality import from_percent
from flocate_agent.scanners import programs
from flocate_agent.scanners.readings import Reading, mhz_of
from flocate_agent.scanners.scanner import UnusableError
from flocate_agent.scanners.tool import Tool

SCAN_SECONDS = 4.0  # within which a certified driver finishes a scan

# Labels are translated and may be garbled, so a line is known by its value and its position.
_NETWORK = re.compile(r"^SSID\W\d+[^:\n]{0,40}:[ \xa0]?(.*)", re.MULTILINE)
_RECORD = re.compile(r"^[ \t]*BSSIDD?\W\d+[^:\n]{0,40}:\W?(\S*)", re.MULTILINE)
_SIGNAL = re.compile(r":[^\w\n%]{0,3}(?:(\d{1,3})\W?%|%(\d{1,3}))")  # the first: a later is load
_CHANNEL = re.compile(r":[^\w\n]{0,3}(\d{1,3})[^\w\n%]{0,40}$", re.MULTILINE)
_SIX_GHZ = re.compile(r":[^\w\n]{0,3}6\W?(GHz|ГГц)")


class Netsh(Tool):
    name = program = "netsh"
    advice = "Open the list of WiFi networks on the taskbar, which makes Windows scan."
    saved_by = "netsh wlan show networks mode=bssid"

    @staticmethod
    def parse(text: str) -> list[Reading]:
        networks = _NETWORK.split(text)
        readings = []
        for ssid, block in zip(networks[1::2], networks[2::2], strict=True):
            records = _RECORD.split(block)
            for address, body in zip(records[1::2], records[2::2], strict=True):
                name, signal = bssid(address), _SIGNAL.search(body)
                if name and signal:
                    dbm = from_percent(int(signal[1] or signal[2]))
                    readings.append(Reading(name, dbm, ssid.strip(), _mhz(body[signal.end() :])))
        return readings

    def look(self, since: float | None) -> list[Reading]:
        self.starts_scans = sys.platform == "win32" and start_scan(ctypes.WinDLL("wlanapi"))
        if self.starts_scans:
            time.sleep(SCAN_SECONDS)
        adapter = [f"interface={self.settings.interface}"] if self.settings.interface else []
        output = programs.run("netsh", "wlan", "show", "networks", *adapter, "mode=bssid")
        if "ms-settings:privacy-location" in output.text or "location permission" in output.text:
            raise UnusableError(
                "Windows hides WiFi networks from this program. Under Settings > Privacy & "
                "security > Location, let desktop apps use it; elevation does not help."
            )
        if output.status:
            raise UnusableError(f"netsh failed: {output.complaint}. Check that WiFi is on.")
        return self.parse(output.text)


def _mhz(body: str) -> int | None:
    if not (channel := _CHANNEL.search(body)):
        return None
    # The band comes before the channel; one named after it is a co-located access point's.
    return mhz_of(int(channel[1]), six_ghz=bool(_SIX_GHZ.search(body, 0, channel.start())))


def start_scan(wlanapi: Any) -> bool:
    """Ask every adapter to scan, which netsh cannot, and Windows may not do for minutes."""
    version, handle, adapters = ctypes.c_uint32(), ctypes.c_void_p(), ctypes.c_void_p()
    if wlanapi.WlanOpenHandle(2, None, ctypes.pointer(version), ctypes.pointer(handle)):
        return False
    try:
        if wlanapi.WlanEnumInterfaces(handle, None, ctypes.pointer(adapters)) or not adapters.value:
            return False
        # WLAN_INTERFACE_INFO_LIST: a count, an index, then entries that each begin with a GUID.
        count = ctypes.c_uint32.from_address(adapters.value).value
        guids = [ctypes.c_void_p(adapters.value + 8 + 532 * index) for index in range(count)]
        errors = [wlanapi.WlanScan(handle, guid, None, None, None) for guid in guids]
        wlanapi.WlanFreeMemory(adapters)
        return 0 in errors
    finally:
        wlanapi.WlanCloseHandle(handle, None)
