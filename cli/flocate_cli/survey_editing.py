"""`flocate survey` when it lists or changes what is recorded. A running agent notices by itself."""

import argparse
import time
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import Any

from flocate.errors import FlocateError
from flocate.scans.scan import Scan
from flocate.site import Level, check_name, check_position
from flocate.text import printable
from flocate_agent import running
from flocate_agent.home import device_folder
from flocate_agent.plans import PlanStore
from flocate_agent.store import SQUARE_METRES, SurveyStore
from flocate_agent.surveying import frames
from flocate_agent.surveying.coverage import Coverage, LevelKey
from flocate_agent.surveying.trajectory import Spot, Trajectory, read_poses
from flocate_cli import device
from flocate_cli.progress import Progress

VISITS_SHOWN = 10


def edit_survey(edit: str, args: argparse.Namespace) -> None:
    folder = device_folder(args.home)
    with SurveyStore(folder) as store:
        if edit == "list":
            _list(store)
            return
        change = {
            "undo": _undo,
            "rename": _rename,
            "delete": _delete,
            "relabel": _relabel,
            "align": _align,
        }[edit]
        print(printable(change(store, args)), flush=True)
    conclude(folder)


def conclude(folder: Path) -> None:
    """After a change: see that the model follows, and say what comes next."""
    agent = running.attach(folder)
    if agent:
        with Progress() as show:
            while not (state := agent.get("api/state"))["model_is_current"]:
                if state["training_problem"]:
                    raise FlocateError(state["training_problem"])
                show("training", 0, 1)
                time.sleep(0.1)
    else:
        device.refresh_model(folder)
    with SurveyStore(folder) as store, closing(PlanStore(folder)) as plans:
        coverage = Coverage(store, plans.site())
        if plans.editable:
            news = "The model is up to date." if coverage.scans else ""
        elif store.setting("withdrawn"):
            news = "The survey is withdrawn. `flocate withdraw --undo` offers it to the site."
        else:
            news = "The agent tells the site." if agent else "Run `flocate agent` to tell the site."
    print(printable(f"{news} {_next(coverage)}".strip()))


def parse_point(text: str) -> complex:
    try:
        x, y = map(float, text.split(",") if "," in text else text.split())
    except ValueError:
        raise FlocateError(
            f"{text.strip()[:40]!r} is no position. Write X,Y in metres, as in 12.5,3."
        ) from None
    check_position(x, y)
    return complex(x, y)


def _next(coverage: Coverage) -> str:
    held_back = coverage.unaligned.total()
    return frames.notice(held_back) if held_back else coverage.advice() or ""


def _list(store: SurveyStore) -> None:
    with closing(PlanStore(store.folder)) as plans:
        coverage = Coverage(store, plans.site())

    def area(level: LevelKey) -> float:
        return len(coverage.squares(level)) * SQUARE_METRES**2

    tables = {
        "Rooms": sorted(coverage.rooms.items()),
        "Levels": [
            (f"{Level(*level).label}, {area(level):,.0f} m² covered", scans)
            for level, scans in coverage.levels.items()
            if level != (None, None) or area(level)
        ],
        "Latest visits": [
            (f"{v.id}: {v.label}, {time.strftime('%d %b %H:%M', time.localtime(v.time))}", v.scans)
            for v in store.visits(VISITS_SHOWN)
        ],
    }
    for title, rows in tables.items():
        if rows:
            print(title, *(printable(f"{n:>8,} scans  {name}") for name, n in rows), sep="\n")
    print(printable(_next(coverage) or "The survey has no gap that can be seen from here."))


def _undo(store: SurveyStore, args: argparse.Namespace) -> str:
    if _chosen(args):
        raise FlocateError("--undo takes back the latest visit. To choose another, use --delete.")
    visit = store.undo()
    return f"Deleted the {visit.scans:,} scans of visit {visit.id} ({visit.label})."


def _rename(store: SurveyStore, args: argparse.Namespace) -> str:
    if list(_chosen(args)) != ["room"]:
        raise FlocateError("Renaming takes one room and no more: --room OLD --rename NEW.")
    check_name(args.rename, "room")
    return f"Renamed {_some(store.rename(args.room, args.rename)):,} scans to {args.rename}."


def _delete(store: SurveyStore, args: argparse.Namespace) -> str:
    if not _chosen(args):
        raise FlocateError("Say what to delete, with --room, --floor, --building or --visit.")
    return f"Deleted {_some(store.delete(**_chosen(args))):,} scans."


def _relabel(store: SurveyStore, args: argparse.Namespace) -> str:
    trajectory, unplaced = Trajectory(args.max_gap), 0
    with args.relabel.open(encoding="utf-8-sig", errors="replace") as lines:
        poses = read_poses(lines, Spot(args.building, args.floor), str(args.relabel))
        trajectory.extend(sorted(poses, key=lambda pose: pose.time))

    def place(scan: Scan) -> Scan | None:
        nonlocal unplaced
        if (spot := trajectory.at(scan.time or 0)) is None:
            unplaced += trajectory.start <= (scan.time or 0) <= trajectory.end
            return None
        return replace(scan, **{name: v for name, v in vars(spot).items() if v is not None})

    drives = [visit.id for visit in store.visits() if visit.kind == "poses"]
    chosen = drives if args.visit is None else [args.visit]
    moved = sum(store.move(place, visit=visit) for visit in chosen)
    if not moved:
        raise FlocateError(
            f"No scan of a --poses survey falls within {args.relabel}. Check that its times are"
            " Unix seconds."
        )
    left = f" {unplaced:,} fell in its gaps, and stay where they were." if unplaced else ""
    return f"Moved {moved:,} scans to the corrected poses.{left}"


def _align(store: SurveyStore, args: argparse.Namespace) -> str:
    same = args.align == ["same"]
    transform = frames.Transform([] if same else [_pair(text) for text in args.align])
    onto = {"floor": args.onto_floor, "building": args.onto_building}
    Level(args.onto_building, args.onto_floor).check()
    chosen = _chosen(args)
    if "visit" in chosen:
        batches = [chosen]
    else:
        keys = ("frame", "building", "floor")
        levels = [dict(zip(keys, level, strict=True)) for level in frames.unaligned(store)]
        batches = [level for level in levels if level.items() >= chosen.items()]
    if not batches:
        raise FlocateError("No such scans are held back. To move others, name their --visit.")
    if len(batches) > 1 and (not same or args.onto_floor is not None):
        raise FlocateError("Each level has its own points. Name one, with --floor and --building.")

    def place(scan: Scan) -> Scan | None:
        moved = transform.apply(scan)
        return moved and replace(moved, **{k: v for k, v in onto.items() if v is not None})

    return f"Aligned {_some(sum(store.move(place, **batch) for batch in batches)):,} scans."


def _pair(text: str) -> frames.Pair:
    ours, equals, theirs = text.partition("=")
    if not equals:
        raise FlocateError(f"{text!r} is no pair of points. Write X,Y=X,Y, or `same`.")
    return parse_point(ours), parse_point(theirs)


def _chosen(args: argparse.Namespace) -> dict[str, Any]:
    names = ("visit", "room", "building", "floor")
    return {name: value for name in names if (value := getattr(args, name)) is not None}


def _some(scans: int) -> int:
    if not scans:
        raise FlocateError("The survey has no such scans. `flocate survey --list` shows its own.")
    return scans
