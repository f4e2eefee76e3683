"""What the commands that use the device's radio share."""

import argparse
import signal
import sys
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from flocate.errors import FlocateError
from flocate.text import printable
from flocate_cli.progress import Progress

if TYPE_CHECKING:
    from flocate_agent.config import Config


def add_scanner_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--scanner",
        metavar="NAME",
        help="iw, wpa_cli, nmcli, iwlist, termux, netsh, stdin, or find3 for no radio"
        " (default: as agent.yaml says, or the first that works)",
    )
    parser.add_argument(
        "--from",
        dest="source",
        type=Path,
        metavar="SCANS",
        help="play this file's scans as if the radio were hearing them",
    )


def load_config(folder: Path, args: argparse.Namespace) -> "Config":
    """agent.yaml, with the command line's choice of scanner."""
    from flocate_agent.config import load

    config = load(folder)
    scanning = config.scanning
    if args.source:
        args.source.open().close()  # the service would wait for a missing file to appear
        scanning = replace(scanning, scanner="replay", source=str(args.source))
    return replace(config, scanning=replace(scanning, scanner=args.scanner or scanning.scanner))


def require_own_radio(config: "Config", args: argparse.Namespace) -> None:
    if args.device not in (None, config.name) or config.scanning.scanner == "find3":
        raise FlocateError("Phones send their scans to the agent. Start `flocate agent` first.")


def end_on_sigterm() -> None:
    """Make SIGTERM unwind the program as Ctrl-C does."""
    signal.signal(signal.SIGTERM, signal.default_int_handler)


class Complaints:
    """Says what is wrong on standard error, once for as long as it stays wrong."""

    def __init__(self) -> None:
        self._last: str | None = None

    def __call__(self, problem: str | None) -> None:
        gist = problem and "".join(letter for letter in problem if not letter.isdigit())
        if problem and gist != self._last:
            wipe = "\r\x1b[K" if sys.stderr.isatty() else ""
            print(f"{wipe}flocate: {printable(problem)}", file=sys.stderr, flush=True)
        self._last = gist


def refresh_model(folder: Path) -> None:
    """Retrain if the device is alone and its survey has changed."""
    from contextlib import closing

    from flocate_agent import training
    from flocate_agent.plans import PlanStore
    from flocate_agent.store import SurveyStore

    with SurveyStore(folder) as store, closing(PlanStore(folder)) as plans:
        if training.stale(store, plans):
            with Progress() as show:
                show("training", 0, 1)
                next(training.retrain(store, plans), None)  # the radio map: nobody waits for more
