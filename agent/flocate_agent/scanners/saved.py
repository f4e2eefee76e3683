"""A tool's saved output, read as one scan."""

import codecs
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from flocate.errors import FlocateError
from flocate.scans.scan import Scan
from flocate_agent.scanners.automatic import TOOLS
from flocate_agent.scanners.freshness import latest_sweep
from flocate_agent.scanners.readings import usable
from flocate_agent.scanners.scanner import ScanError

LARGEST = 8 << 20  # bytes; iw prints 4 kB for each of the kernel's 1,000 entries at most


def read_saved(path: Path, name: str = "auto", ignore: Sequence[str] = ()) -> Scan:
    """With `auto`, the tool is whichever can read the file."""
    with path.open("rb") as file:
        content = file.read(LARGEST + 1)
    if len(content) > LARGEST:
        raise FlocateError(f"{path} is over {LARGEST >> 20} MB. Save the output of one scan.")
    by_powershell = content.startswith(codecs.BOM_UTF16_LE)
    text = content.decode("utf-16" if by_powershell else "utf-8-sig", "replace")
    text = text.replace("\r\n", "\n")
    if name != "auto":
        if not (readings := TOOLS[name].parse(text)):
            raise FlocateError(
                f"{path} lists no access point with a BSSID and a signal. "
                f"Save the output of `{TOOLS[name].saved_by}`."
            )
        return latest_sweep(usable(readings, ignore))
    for tool in TOOLS.values():
        readings = []
        with suppress(ScanError):
            readings = tool.parse(text)
        if readings:
            return latest_sweep(usable(readings, ignore))
    raise FlocateError(
        f"{path} lists no access point with a BSSID and a signal. "
        "Name the tool that wrote it with --scanner, or `replay` for a scan log."
    )
