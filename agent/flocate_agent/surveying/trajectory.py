"""Where something was at each moment, from a few timed positions."""

import json
import math
from bisect import bisect_left
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

from flocate.errors import FlocateError
from flocate.scans.scan import Scan
from flocate.site import Level, check_name, check_position

MAX_SPEED = 5.0  # metres a second; a faster step is a jump in tracking, or a slip of the finger
JITTER_METRES = 1.0  # a step this short is believed, however quick


@dataclass(frozen=True)
class Spot:
    """Where the surveyor says that they are."""

    building: str | None = None
    floor: int | None = None
    x: float | None = None
    y: float | None = None
    room: str | None = None

    def __post_init__(self) -> None:
        Level(self.building, self.floor).check()
        if self.room is not None:
            check_name(self.room, "room")
        if self.x is not None and self.y is not None:
            check_position(self.x, self.y)
        elif self.x is not None or self.y is not None:
            raise FlocateError("A position has both x and y. Give the two, in metres.")

    def label(self, scan: Scan) -> Scan:
        return replace(
            scan, building=self.building, floor=self.floor, x=self.x, y=self.y, room=self.room
        )


@dataclass(frozen=True)
class Pose(Spot):
    """A spot at a moment. Without a position, it says that tracking was lost."""

    time: float = 0.0


class Trajectory:
    """Straight lines at a steady pace, between poses that are close enough to be joined."""

    def __init__(self, max_gap: float, max_speed: float = MAX_SPEED) -> None:
        self._max_gap, self._max_speed = max_gap, max_speed
        self.poses: list[Pose] = []

    @property
    def start(self) -> float:
        return self.poses[0].time if self.poses else math.inf

    @property
    def end(self) -> float:
        return self.poses[-1].time if self.poses else -math.inf

    def extend(self, poses: Iterable[Pose]) -> None:
        """A pose that is out of order is passed over."""
        for pose in poses:
            if pose.time > self.end:
                self.poses.append(pose)

    def at(self, time: float) -> Spot | None:
        """None before the start, after the end, and in a gap."""
        index = bisect_left(self.poses, time, key=lambda pose: pose.time)
        if index == len(self.poses):
            return None
        after = self.poses[index]
        if after.time == time:
            return None if after.x is None else after
        before = self.poses[index - 1]
        if index == 0 or before.x is None or before.y is None or after.x is None or after.y is None:
            return None
        seconds, across, up = after.time - before.time, after.x - before.x, after.y - before.y
        if (
            seconds > self._max_gap
            or (before.building, before.floor) != (after.building, after.floor)
            or math.hypot(across, up) > JITTER_METRES + self._max_speed * seconds
        ):
            return None
        share = (time - before.time) / seconds
        return replace(
            before if share < 0.5 else after,
            x=round(before.x + share * across, 3),
            y=round(before.y + share * up, 3),
        )


def read_poses(lines: Iterable[str], level: Spot, source: str) -> Iterator[Pose]:
    """Lines of JSON, or of `time x y ...` as in a TUM trajectory. `level` fills in the rest."""
    for number, line in enumerate(lines, 1):
        text = line.strip()
        if not text or text.lower().lstrip('"').startswith(("#", "time")):
            continue
        try:
            yield _pose(text, level)
        except (ValueError, TypeError, KeyError, OverflowError, RecursionError, FlocateError):
            raise FlocateError(
                f"{source}, line {number}: this is no pose. Write Unix seconds, x and y, as"
                ' `1700000000.5 3.2 4.1` or {"time": 1700000000.5, "x": 3.2, "y": 4.1}.'
            ) from None


def _pose(text: str, level: Spot) -> Pose:
    if text.startswith("{"):
        fields = json.loads(text)
    else:
        words = text.replace(",", ".").split(";") if ";" in text else text.replace(",", " ").split()
        fields = dict(zip(("time", "x", "y"), words[:3], strict=True))
    time, x, y = (math.nan if fields[k] is None else float(fields[k]) for k in ("time", "x", "y"))
    building, floor = fields.get("building", level.building), fields.get("floor", level.floor)
    room = fields.get("room", level.room)
    if not 0 <= time < 1e11 or type(floor) not in (int, type(None)):
        raise ValueError
    if not all(isinstance(name, str | None) for name in (building, room)):
        raise ValueError
    if math.isnan(x + y):
        return Pose(time=time)
    return Pose(building, floor, x, y, room, time)
