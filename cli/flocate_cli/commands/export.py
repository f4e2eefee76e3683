"""Write this device's survey to a file.

A name that ends in .csv or .tsv gives a wide table, and any other a scan log; add .gz to compress.

To let a trusted machine train for a weak device, export with --hand-over and import there. Repeat
after each survey: the other machine adds only what is new.
"""

import argparse
import sys
from pathlib import Path

from flocate.errors import FlocateError
from flocate.scans.log import format_line, write_scans
from flocate.scans.table_writer import write_table
from flocate_agent.home import device_folder, membership_of
from flocate_agent.store import SurveyStore
from flocate_cli import options, scan_files
from flocate_cli.progress import Progress

_DELIMITERS = {".csv": ",", ".tsv": "\t"}


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "file", type=Path, nargs="?", metavar="FILE", help="default: a scan log on standard output"
    )
    which = parser.add_mutually_exclusive_group()
    which.add_argument(
        "--hand-over",
        action="store_true",
        help="another device will offer this survey to the site, so this one stops; the scans stay "
        "here, and `flocate withdraw --undo` offers them again",
    )
    which.add_argument(
        "--all", action="store_true", help="include positions that are not in the site's frame"
    )
    options.add_home(parser)


def run(args: argparse.Namespace) -> None:
    folder = device_folder(args.home)
    path = None if args.file in (None, Path("-"), Path("/dev/stdout")) else args.file
    suffix = Path(path.name.lower().removesuffix(".gz")).suffix if path else ""
    if path and (suffix in (".xlsx", ".xls", ".ods") or (path.exists() and not path.is_file())):
        raise FlocateError(f"Cannot export to {path}. Name a file that ends in .jsonl or .csv.")

    with SurveyStore(folder) as store, Progress() as progress:
        if not len(store):
            raise FlocateError("The survey is empty. Add to it with `flocate survey` or `import`.")
        scans = list(store.scans()) if args.all else store.usable_scans()
        if not scans:
            raise FlocateError("No position is in the site's frame. Give --all to export them.")
        if not path:
            sys.stdout.writelines(format_line(scan) + "\n" for scan in scans)
            sys.stdout.flush()
        elif suffix in _DELIMITERS:
            write_table(path, scans, _DELIMITERS[suffix])
        else:
            write_scans(path, scan_files.counted(scans, "exporting", progress))

        report = [f"Wrote {len(scans):,} scans to {path}."] if path else []
        if (left_out := len(store) - len(scans)) > 0:
            report.append(f"Left out {left_out:,} that are not in the site's frame (see --all).")
        if args.hand_over:
            store.set("withdrawn", 1)
            report.append("This device no longer offers its survey to a site.")
        if membership_of(folder) and args.hand_over:
            report.append("Keep `flocate agent` running until its next round, to tell the site.")
        elif membership_of(folder) and not store.setting("withdrawn"):
            report.append("Before another member imports them, export with --hand-over.")
    for line in report:
        print(line, file=sys.stdout if path else sys.stderr)
