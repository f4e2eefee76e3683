"""Take one scan, and print the access points that were heard, strongest first.

  flocate scan
  flocate scan --scanner nmcli --json
  flocate scan --scanner iw --from saved.txt

Cached readings, moving hotspots and networks whose name ends in _nomap are left out. If the
agent is running, the scan is its latest, unless you name a scanner.
"""

import argparse
from pathlib import Path

from flocate.errors import FlocateError
from flocate.scans.log import format_line
from flocate.scans.scan import Scan
from flocate.text import printable
from flocate_agent import config, running
from flocate_agent.home import device_folder
from flocate_agent.scanners import open_scanner
from flocate_agent.scanners.attached import Attached
from flocate_agent.scanners.saved import read_saved
from flocate_cli.options import add_home


def configure(parser: argparse.ArgumentParser) -> None:
    names = [name for name in config.SCANNERS if name != "find3"]
    parser.add_argument(
        "--scanner",
        choices=names,
        metavar="NAME",
        help=f"one of {', '.join(names)} (default: as in agent.yaml, or auto)",
    )
    parser.add_argument(
        "--from",
        dest="source",
        type=Path,
        metavar="FILE",
        help="read the tool's saved output instead, judging age by its newest row",
    )
    parser.add_argument("--json", action="store_true", help="print one scan-log line")
    add_home(parser)


def run(args: argparse.Namespace) -> None:
    scan = _take(device_folder(args.home), args.scanner, args.source)
    print(format_line(scan) if args.json else _table(scan))


def _take(folder: Path, name: str | None, source: Path | None) -> Scan:
    settings = config.load(folder)
    if source and name == "stdin":
        raise FlocateError("The stdin scanner reads no file. Use --scanner replay with --from.")
    if source and name != "replay":
        return read_saved(source, name or "auto", settings.scanning.ignore)
    if not name and (agent := running.attach(folder)):
        return Attached(agent).scan()
    try:
        return open_scanner(settings, name, source).scan()
    except EOFError:
        raise FlocateError("The input holds no scan. Give it a scan-log line.") from None


def _table(scan: Scan) -> str:
    lines = [f"{'access point':<17}  {'dBm':>5}  {'MHz':>4}"]
    for name, dbm in sorted(scan.rss.items(), key=lambda item: -item[1]):
        shown = printable(name)
        lines.append(f"{shown:<17}  {dbm:>5g}  {(scan.freq or {}).get(name, ''):>4}".rstrip())
    return "\n".join(lines)
