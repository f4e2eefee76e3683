"""Where scans come from: one module per WiFi tool, behind `Scanner`."""

from pathlib import Path

from flocate.errors import FlocateError
from flocate_agent.config import Config
from flocate_agent.scanners.scanner import ScanError, Scanner, StaleError, UnusableError

__all__ = ["ScanError", "Scanner", "StaleError", "UnusableError", "open_scanner"]


def open_scanner(config: Config, name: str | None = None, source: Path | None = None) -> Scanner:
    """The configured scanner, unless `name` picks another. `source` is the file to replay."""
    scanning = config.scanning
    name = name or ("replay" if source else scanning.scanner)
    if name == "stdin":
        from flocate_agent.scanners.logs import Lines

        # Not sys.stdin, whose lock would abort Python's exit while a thread waits for a line.
        return Lines(open(0, "rb", closefd=False))
    if name == "replay":
        from flocate_agent.scanners.logs import Replay

        if not (path := source or scanning.source):
            raise FlocateError("There is nothing to replay. Set scanning.source in agent.yaml.")
        return Replay(Path(path).expanduser(), scanning.interval)
    from flocate_agent.scanners.automatic import TOOLS, Automatic

    if name == "auto":
        return Automatic(scanning)
    if name not in TOOLS:
        raise FlocateError(
            f"{name} is no scanner on this device. Choose auto, {', '.join(TOOLS)}, replay or "
            "stdin; FIND3 apps send their scans to `flocate agent`."
        )
    return TOOLS[name](scanning)
