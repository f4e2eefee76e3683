"""Say where this device is, after each scan.

With `flocate agent` running, the fixes are the agent's, FIND3 phones' included. Without it, this
scans by itself.

    flocate locate
    flocate locate --json --count 1
    flocate locate --model model.npz --replay scans.jsonl --no-track --json
"""

import argparse
import json
import sys
import time
from collections.abc import Callable, Iterator
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Any
from urllib.parse import urlencode

from flocate.errors import FlocateError
from flocate.fix import Fix
from flocate.scans.scan import Scan
from flocate_agent import running
from flocate_agent.home import device_folder, frame_of, membership_of
from flocate_agent.models import model_in_use
from flocate_agent.positioning.lines import json_line, readable_line
from flocate_cli import device, options, scan_files

if TYPE_CHECKING:
    from flocate_agent.config import Config


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--model", type=Path, metavar="FILE", help="the model to use (default: this device's)")
    add("--replay", type=Path, metavar="SCANS", help="locate every scan of this file, at once")
    add("--no-track", action="store_true", help="judge each scan by itself")
    add("--json", action="store_true", help="print each fix as a line of JSON")
    add("--count", type=int, metavar="N", help="stop after so many fixes")
    add("--device", metavar="NAME", help="only this device's fixes, such as a FIND3 phone's")
    device.add_scanner_options(parser)
    options.add_home(parser)
    scan_files.add_options(parser)


def run(args: argparse.Namespace) -> None:
    if args.count is not None and args.count < 1:
        raise FlocateError("--count must be 1 or more. Leave it out to keep going.")
    device.end_on_sigterm()
    devices = set()
    for fix in islice(_fixes(args), args.count):
        devices.add(fix.device)
        line = json_line(fix) if args.json else readable_line(fix, with_device=len(devices) > 1)
        sys.stdout.write(line + "\n")
        if not args.replay:
            sys.stdout.flush()


def _fixes(args: argparse.Namespace) -> Iterator[Fix]:
    folder = device_folder(args.home)
    agent = None if args.replay or args.scanner or args.source else running.attach(folder)
    if agent and not args.model and not args.no_track:
        return (Fix(**fields) for fields in _follow(agent, "fixes", args))
    if args.replay:
        scans = (s for s in scan_files.read(args.replay, args) if args.device in (None, s.device))
        return map(_positioning(args, not args.no_track, live=False), scans)
    config = device.load_config(folder, args)
    locate = _positioning(args, config.track and not args.no_track, live=True)
    if agent:
        return (locate(Scan(**fields)) for fields in _follow(agent, "scans", args))
    device.require_own_radio(config, args)
    return map(locate, _scan(config))


def _positioning(args: argparse.Namespace, track: bool, live: bool) -> Callable[[Scan], Fix]:
    """Opens the model now, and while scanning takes up each new one."""
    from flocate_agent.positioning.positioner import Positioner

    folder, positioner = device_folder(args.home), Positioner(track)

    def model() -> Path:
        if args.model:
            return Path(args.model)
        if path := model_in_use(folder, frame_of(membership := membership_of(folder))):
            return path
        raise FlocateError(
            "The site has sent no model yet. Run `flocate agent`, which says what it waits for."
            if membership
            else "There is no model yet. Survey first: `flocate survey --room kitchen`."
        )

    def locate(scan: Scan) -> Fix:
        try:
            positioner.use(model())
            complain(None)
        except (FlocateError, OSError) as error:
            complain(f"{error} The last model stays in use.")
        return positioner.fix(scan)

    complain = device.Complaints()
    if not args.model and (folder / "survey.db").exists() and not running.attach(folder):
        try:
            device.refresh_model(folder)
        except (FlocateError, OSError) as error:  # a full disk need not stop the fixes
            complain(f"The model could not be brought up to date: {error}")
    positioner.use(model())
    return locate if live else positioner.fix


def _scan(config: "Config") -> Iterator[Scan]:
    from flocate_agent.radio import RETRY_SECONDS, signed
    from flocate_agent.scanners import ScanError, UnusableError, open_scanner

    scanner, complain = open_scanner(config), device.Complaints()
    while True:
        try:
            yield signed(scanner.scan(), config)
            complain(None)
        except UnusableError:
            raise
        except ScanError as error:
            complain(str(error))
            time.sleep(0 if scanner.name == "stdin" else RETRY_SECONDS)
        except EOFError:
            return
        time.sleep(scanner.interval)


def _follow(agent: running.Client, stream: str, args: argparse.Namespace) -> Iterator[Any]:
    complain, state = device.Complaints(), agent.get("api/state")
    while stream == "fixes" and not state["has_model"]:
        if state["model_is_current"] or state["training_problem"]:
            raise FlocateError(" ".join(state["status"]))
        complain("Waiting for the first model, which is being trained.")
        time.sleep(0.1)
        state = agent.get("api/state")
    query = urlencode({"device": args.device} if args.device else {})
    for line in agent.follow(f"api/{stream}?{query}"):
        if line.strip():
            yield json.loads(line)
            continue
        state = agent.get("api/state")
        name = args.device or state["device"]
        absent = name not in state["devices"] and (args.device or not state["devices"])
        waiting = f"Waiting for scans from {args.device or 'a FIND3 app'}."
        complain(waiting if absent else state["problems"].get(name))
