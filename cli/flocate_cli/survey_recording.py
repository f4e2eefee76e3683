"""`flocate survey` while it records: through the running agent, or with a radio of its own."""

import argparse
import sys
import threading
import time
from collections import deque
from collections.abc import Iterator
from contextlib import ExitStack, closing, suppress
from dataclasses import asdict
from itertools import chain, repeat
from typing import Generic, TypeVar

from flocate.errors import FlocateError
from flocate.text import printable
from flocate_agent import running
from flocate_agent.home import device_folder
from flocate_agent.store import SurveyStore
from flocate_agent.surveying.recorder import Poses, Progress, Recorder, Stand, Waypoint
from flocate_agent.surveying.trajectory import Spot, read_poses
from flocate_cli import device, progress
from flocate_cli.survey_editing import conclude, parse_point

POLL_SECONDS = 0.05
ROOM_SCANS = 10
POSES_AT_ONCE = 2000
LONGEST_LINE = 10_000

T = TypeVar("T")
Order = Stand | Waypoint | Poses
_ACTIONS = {Stand: "stand", Waypoint: "waypoint", Poses: "poses"}
_ADRIFT = (
    "No scan was heard between two positions. Give them for longer, closer together, and on this"
    " device's clock."
)


class _Attached:
    def __init__(self, agent: running.Client, name: str | None) -> None:
        state = agent.get("api/state")
        only = state["devices"][0] if len(state["devices"]) == 1 else state["device"]
        self._agent, self._name = agent, name or only

    def send(self, order: Order) -> Progress:
        body = asdict(order) | {"device": self._name}
        return Progress(**self._agent.post(f"api/survey/{_ACTIONS[type(order)]}", body))

    def look(self) -> tuple[Progress, str | None]:
        state = self._agent.get("api/state")
        return Progress(**state["recordings"][self._name]), state["problems"].get(self._name)

    def stop(self) -> None:
        self._agent.post("api/survey/stop", {"device": self._name})


class _Alone:
    def __init__(self, args: argparse.Namespace, stack: ExitStack) -> None:
        from flocate_agent.radio import Radio
        from flocate_agent.scanners import open_scanner

        folder = device_folder(args.home)
        config = device.load_config(folder, args)
        device.require_own_radio(config, args)
        if config.scanning.scanner == "stdin" and (args.walk or args.poses == "-"):
            raise FlocateError("Standard input cannot carry both. Give --poses a file or a pipe.")
        scanner = open_scanner(config)
        self._name, self._started = config.name, False
        self._recorder = Recorder(stack.enter_context(SurveyStore(folder)), config.name)
        self._radio = stack.enter_context(closing(Radio(config, lambda: scanner, self._recorder)))

    def send(self, order: Order) -> Progress:
        sent: Progress = getattr(self._recorder, _ACTIONS[type(order)])(order)
        if not self._started:
            self._started = True
            self._radio.start()
        return sent

    def look(self) -> tuple[Progress, str | None]:
        return self._recorder.progress()[self._name], self._radio.problem

    def stop(self) -> None:
        self._recorder.stop()


class _Reader(threading.Thread, Generic[T]):
    """Gathers lines that come at their own pace, so that progress shows in between."""

    def __init__(self, items: Iterator[T]) -> None:
        super().__init__(daemon=True)
        self.error: Exception | None = None
        self._items, self._queue = items, deque[T]()
        self.start()

    def run(self) -> None:
        try:
            for item in self._items:
                self._queue.append(item)
                while len(self._queue) > 10 * POSES_AT_ONCE:
                    time.sleep(POLL_SECONDS)
        except (FlocateError, OSError) as error:
            self.error = error

    def take(self, most: int) -> tuple[list[T], bool]:
        """What has come, and whether that is all."""
        ended = not self.is_alive()
        items = [self._queue.popleft() for _ in range(min(most, len(self._queue)))]
        return items, ended and not self._queue


def record(args: argparse.Namespace) -> None:
    folder, orders = device_folder(args.home), _orders(args)
    agent = None if args.scanner or args.source else running.attach(folder)
    device.end_on_sigterm()
    with ExitStack() as stack:
        station = _Attached(agent, args.device) if agent else _Alone(args, stack)
        done, problem = _watch(station, orders)
    skipped = f" {done.skipped:,} more fell in gaps, and were left out." if done.skipped else ""
    if done.saved:
        where = {"stand": "at" if args.at else "in"}.get(done.kind, "along")
        print(printable(f"Saved {done.saved:,} scans {where} {done.label}.{skipped}"), flush=True)
        conclude(folder)
    if done.error:
        raise FlocateError(printable(done.error))
    if not done.saved and done.kind == "stand":
        raise FlocateError(printable(f"No scan was saved. {problem or 'Give it more time.'}"))
    if not done.saved:
        raise FlocateError(_ADRIFT)


def _watch(
    station: _Attached | _Alone, orders: Iterator[Order | None]
) -> tuple[Progress, str | None]:
    """Send the orders as they come, and show progress until the recording ends."""
    ours: str | None = None  # the recording's id
    complain = device.Complaints()
    with ExitStack() as unfinished, suppress(KeyboardInterrupt), progress.Progress() as show:
        for order in orders:
            if order and (sent := station.send(order)) and not ours:
                ours = sent.id
                unfinished.callback(station.stop)
            if ours:
                now, problem = station.look()
                if now.id != ours or not now.active:
                    unfinished.pop_all()
                    break
                adrift = now.kind == "poses" and not now.saved and now.waiting + now.skipped > 10
                complain(
                    _ADRIFT if adrift else problem and f"{problem} Still trying; Ctrl-C stops."
                )
                if now.kind != "walk":
                    steps = now.wanted or now.saved + now.waiting
                    show(printable(f"{now.label}: scans"), now.saved, steps)
                elif order and sys.stdin.isatty():  # a bar would wipe out what is being typed
                    print(f"  {now.saved:,} scans placed", file=sys.stderr)
            time.sleep(0 if order else POLL_SECONDS)
    if not ours:
        raise FlocateError("No position was given, so nothing was recorded. See --help.")
    now, problem = station.look()
    if now.id != ours:
        raise FlocateError("Another survey took over the radio. The scans so far are kept.")
    return now, problem


def _orders(args: argparse.Namespace) -> Iterator[Order | None]:
    """What to tell the recorder, with None for each moment at which there is nothing."""
    level = Spot(args.building, args.floor, room=args.room)
    if args.poses:
        return _pose_orders(args, level)
    if args.walk:
        return _waypoint_orders(level)
    at = None if args.at is None else parse_point(args.at)
    x, y = (None, None) if at is None else (at.real, at.imag)
    scans = (ROOM_SCANS if at is None else Stand.scans) if args.scans is None else args.scans
    return chain([Stand(args.building, args.floor, x, y, args.room, scans)], repeat(None))


def _pose_orders(args: argparse.Namespace, level: Spot) -> Iterator[Order | None]:
    reader = _Reader(read_poses(_lines(args.poses), level, args.poses))
    ended = False
    while not ended:
        poses, ended = reader.take(POSES_AT_ONCE)
        if poses or (ended and not reader.error):
            yield Poses(tuple(poses), args.max_gap, last=ended and not reader.error)
        yield None
    if reader.error:
        raise reader.error
    yield from repeat(None)


def _waypoint_orders(level: Spot) -> Iterator[Order | None]:
    def waypoints() -> Iterator[Waypoint]:
        for line in filter(str.strip, _lines("-")):
            try:
                at = parse_point(line)
                yield Waypoint(level.building, level.floor, at.real, at.imag, level.room)
            except FlocateError as error:  # a slip must not end the walk
                print(f"flocate: {error}", file=sys.stderr)

    if sys.stdin.isatty():
        print("Type X,Y, and press Enter as you pass that point. Ctrl-D ends the walk.")
    reader, ended = _Reader(waypoints()), False
    while not ended:
        taken, ended = reader.take(1)
        yield taken[0] if taken else None


def _lines(name: str) -> Iterator[str]:
    # Not sys.stdin: Python cannot shut down while another thread is reading that.
    source = 0 if name == "-" else name
    with open(source, encoding="utf-8-sig", errors="replace") as file:  # noqa: PTH123
        yield from iter(lambda: file.readline(LONGEST_LINE), "")
