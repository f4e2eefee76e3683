"""whereami's folder: ROOM.txt for each room, with a JSON object of "SSID BSSID": quality a line."""

from pathlib import Path

from flocate.errors import FlocateError
from flocate.scans.builder import Builder
from flocate.scans.lines import MAX_SCANS, open_lines
from flocate.scans.names import bssid
from flocate.scans.values import json_object


def read(folder: Path, builder: Builder) -> None:
    rooms = sorted(path for path in folder.glob("[!.]*.txt") if path.name != "current.loc.txt")
    if not rooms:
        raise FlocateError(f"{folder} is a folder, and not whereami's. Name a file of scans.")
    if not builder.options.quality:
        raise FlocateError(
            f"{folder}: whereami does not record the scale of its signals. Name the scanner that "
            "it used: --quality nmcli, iwlist, netsh, termux or macos."
        )
    for path in rooms:
        with open_lines(path, builder.options.encoding) as lines:
            lines.allow(MAX_SCANS - len(builder.scans))
            for line in filter(str.strip, lines):
                heard = {}
                for key, quality in json_object(line).items():
                    ssid, _, address = key.rpartition(" ")
                    if bssid(address) and not ssid.endswith("_nomap"):
                        heard[address] = quality
                builder.add(builder.readings(heard), {"room": path.stem})
