"""Add scans from files to this device's survey.

Takes scan logs, wide and long tables, FIND3 dumps and whereami folders, gzipped or not. Importing a
file again adds nothing, and `flocate survey --undo` takes the last file back out.
"""

import argparse
from pathlib import Path

from flocate.errors import FlocateError
from flocate_agent.home import device_folder
from flocate_agent.store import SurveyStore
from flocate_cli import options, scan_files
from flocate_cli.progress import Progress


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("files", type=Path, nargs="+", metavar="SCANS", help="files, or a folder")
    options.add_home(parser)
    scan_files.add_options(parser)


def run(args: argparse.Namespace) -> None:
    # Every file is read first, so that a bad one leaves the survey as it was.
    files = [(path, scan_files.read(path, args)) for path in args.files]
    with SurveyStore(device_folder(args.home)) as store, Progress() as progress:
        unlabelled = 0
        for path, scans in files:
            result = store.add(scan_files.counted(scans, "importing", progress), label=path.name)
            unlabelled += result.unlabelled
            if result.unlabelled == len(scans) and len(files) == 1:
                break
            parts = [f"added {result.added:,} of {len(scans):,} scans"]
            if result.duplicates:
                parts.append(f"{result.duplicates:,} were in the survey already")
            if result.unlabelled:
                parts.append(f"{result.unlabelled:,} have neither a room nor a position")
            progress.say(f"{path}: {'; '.join(parts)}.")
        if unlabelled == sum(len(scans) for _, scans in files):
            raise FlocateError(
                f"No scan in {args.files[0]} says where it was taken. Give each a room, or x and "
                "y; in a table, --column HEADING=room names the column."
            )
        progress.say(f"The survey has {len(store):,} scans.")
