"""Record scans at a known place, and look after the survey.

    flocate survey --room kitchen          stand, or stroll, in a room
    flocate survey --at 12.5,3 --floor 2   stand at a position, in metres
    flocate survey --walk --floor 2        type X,Y as you pass each waypoint
    robot | flocate survey --poses -       follow a robot's timed poses
    flocate survey                         use the page, in a browser
    flocate survey --list                  see what is covered, and where to go next

It uses the agent's radio if `flocate agent` is running, and scans by itself if not. A device that
has joined no site retrains afterwards.
"""

import argparse
import re
from pathlib import Path

from flocate.errors import FlocateError
from flocate_cli import device, options
from flocate_cli.commands import agent

_EDITS = ("list", "undo", "rename", "delete", "relabel", "align")


def configure(parser: argparse.ArgumentParser) -> None:
    parser._negative_number_matcher = re.compile(r"-\.?\d")  # -3,4 is a position, not an option
    add = parser.add_argument_group("where").add_argument
    add("--room", type=str.strip, metavar="NAME")
    add("--floor", type=int, metavar="N")
    add("--building", type=str.strip, metavar="NAME")

    add = parser.add_argument_group("what to do").add_mutually_exclusive_group().add_argument
    add("--at", metavar="X,Y", help="stand at this position")
    add("--walk", action="store_true", help="read waypoints from standard input")
    add("--poses", metavar="FILE", help="place scans by these timed poses; - is standard input")
    add("--list", action="store_true", help="show the rooms, levels and latest visits")
    add("--undo", action="store_true", help="delete the latest visit or import")
    add("--rename", type=str.strip, metavar="NAME", help="give --room this name")
    add("--delete", action="store_true", help="delete a --room, --floor, --building or --visit")
    add("--relabel", type=Path, metavar="FILE", help="move a robot's scans to corrected poses")
    add(
        "--align",
        nargs="+",
        metavar="X,Y=X,Y",
        help="bring positions from before joining into the site's frame: two or more points as"
        " SURVEY=SITE, or `same` if the frames are one",
    )

    details = parser.add_argument_group("details")
    add = details.add_argument
    add("--scans", type=int, metavar="N", help="how many (default: 10 in a room, 5 at a position)")
    add("--device", metavar="NAME", help="record this FIND3 phone's scans")
    add("--visit", type=int, metavar="N", help="the visit to delete or align, as --list numbers it")
    add("--max-gap", type=float, default=2.0, metavar="S", help="between poses (default: 2 s)")
    add("--onto-floor", type=int, metavar="N", help="the site's number for the aligned floor")
    add("--onto-building", metavar="NAME", help="the site's name for the aligned building")
    agent.add_page_options(details)
    device.add_scanner_options(parser)
    options.add_home(parser)


def run(args: argparse.Namespace) -> None:
    if edit := next((e for e in _EDITS if getattr(args, e) not in (None, False)), None):
        from flocate_cli.survey_editing import edit_survey

        edit_survey(edit, args)
    elif args.walk or any(value is not None for value in (args.room, args.at, args.poses)):
        from flocate_cli.survey_recording import record

        record(args)
    elif any(value is not None for value in (args.floor, args.building, args.scans, args.visit)):
        raise FlocateError("A survey needs to know where you are. Give --room NAME or --at X,Y.")
    else:
        agent.run(args)
