"""Recordings: each takes one device's scans, says where they were heard, and saves them."""

import math
import secrets
import threading
import time
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace

from flocate.errors import FlocateError
from flocate.scans.scan import Scan
from flocate_agent.store import SurveyStore
from flocate_agent.surveying.trajectory import Pose, Spot, Trajectory

MAX_SCANS = 10_000  # at one spot, or waiting for their pose
MAX_POSES = 100_000  # held while their scans are awaited: a quarter of an hour at 100 Hz
WAYPOINTS_SHOWN = 200
WAYPOINT_GAP_SECONDS = 120.0  # nobody keeps a steady pace for longer
# Android allows four scans in two minutes. Later than that, the surveyor has probably left.
PATIENCE_SECONDS = 150.0


@dataclass(frozen=True)
class Stand(Spot):
    """Record so many scans at one spot."""

    scans: int = 5
    device: str | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.room is None and self.x is None:
            raise FlocateError("A survey needs to know where you are. Give a room or a position.")
        if not 1 <= self.scans <= MAX_SCANS:
            raise FlocateError(f"{self.scans} scans cannot be taken. Ask for 1 to {MAX_SCANS:,}.")


@dataclass(frozen=True)
class Waypoint(Spot):
    """The surveyor is passing this position now."""

    device: str | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.x is None:
            raise FlocateError("A waypoint is a position. Give its x and y.")


@dataclass(frozen=True)
class Poses:
    """The next of a robot's poses."""

    poses: tuple[Pose, ...] = ()
    max_gap: float = 2.0  # seconds between two poses, past which tracking counts as lost
    last: bool = False
    device: str | None = None

    def __post_init__(self) -> None:
        if not self.max_gap > 0:
            raise FlocateError("The longest gap must be more than 0 seconds. Try 2.")


@dataclass
class Progress:
    kind: str  # stand, walk or poses
    label: str
    id: str  # what its scans share as their `walk`
    wanted: int | None = None
    saved: int = 0
    waiting: int = 0  # heard since the last waypoint or pose
    skipped: int = 0  # heard in a gap
    active: bool = True
    error: str | None = None
    visit: int | None = None  # in the store, once a scan is saved
    spot: Spot | None = None  # where the surveyor stands, or the last waypoint
    waypoints: tuple[tuple[float | None, float | None], ...] = ()  # the latest, on that level


class _Recording:
    def __init__(self, kind: str, label: str, max_gap: float = 0.0) -> None:
        self.progress = Progress(kind, label, secrets.token_hex(4))
        self.started = time.time()
        self.last_heard = time.monotonic()
        self.stand: Stand | None = None
        # A person may tap a waypoint late; only a robot's jump means that it was lost.
        self.trajectory = Trajectory(max_gap, math.inf) if kind == "walk" else Trajectory(max_gap)
        self.waiting: deque[Scan] = deque()
        self.passed: deque[Scan] = deque(maxlen=MAX_SCANS if kind == "walk" else 0)
        self.poses_ended = self.scans_ended = False

    def placed(self) -> list[Scan]:
        """Take the waiting scans whose time the trajectory has reached."""
        scans = []
        while self.waiting and (
            (self.waiting[0].time or 0) <= self.trajectory.end or len(self.waiting) > MAX_SCANS
        ):
            self.passed.append(scan := self.waiting.popleft())
            if spot := self.trajectory.at(scan.time or 0):
                scans.append(spot.label(scan))
            else:
                self.progress.skipped += 1
        self.progress.waiting = len(self.waiting)
        return scans

    def show_waypoints(self) -> None:
        *_, last = poses = self.trajectory.poses[-WAYPOINTS_SHOWN:]
        here = [p for p in poses if (p.building, p.floor) == (last.building, last.floor)]
        self.progress.spot, self.progress.waypoints = last, tuple((p.x, p.y) for p in here)

    @property
    def complete(self) -> bool:
        if self.stand:
            return self.progress.saved >= self.stand.scans
        return self.poses_ended and (self.scans_ended or bool(self.waiting))


class Recorder:
    """Holds one recording for each device. `device` is the one meant when none is named."""

    def __init__(self, store: SurveyStore, device: str) -> None:
        self._store, self._device = store, device
        self._recordings: dict[str, _Recording] = {}
        self._lock = threading.RLock()

    def stand(self, stand: Stand) -> Progress:
        recording = _Recording("stand", stand.room or f"{stand.x:.1f}, {stand.y:.1f}")
        recording.stand, recording.progress.spot = stand, stand
        recording.progress.wanted = stand.scans
        with self._lock:
            self._recordings[stand.device or self._device] = recording
        return replace(recording.progress)

    def waypoint(self, waypoint: Waypoint) -> Progress:
        here = (waypoint.building, waypoint.floor, waypoint.x, waypoint.y, waypoint.room)
        with self._following("walk", waypoint.device, WAYPOINT_GAP_SECONDS) as recording:
            recording.trajectory.extend([Pose(*here, time.time())])
            recording.show_waypoints()
        return replace(recording.progress)

    def back(self, device: str | None = None) -> Progress:
        """Take back a walk's last waypoint. The scans that it placed wait for the next one."""
        with self._lock:
            recording = self._active(device)
            if not recording or recording.progress.kind != "walk":
                raise FlocateError("No walk is going on. To take back a finished one, use undo.")
            progress, poses = recording.progress, recording.trajectory.poses
            if len(poses) == 1:
                progress.active = False
                return replace(progress)
            end = poses[-2].time
            deleted = self._store.delete(after=end, visit=progress.visit) if progress.visit else 0
            poses.pop()
            progress.saved -= deleted
            progress.skipped += deleted
            while recording.passed and (recording.passed[-1].time or 0) > end:
                recording.waiting.appendleft(recording.passed.pop())
                progress.skipped -= 1
            progress.waiting = len(recording.waiting)
            recording.show_waypoints()
            return replace(progress)

    def poses(self, poses: Poses) -> Progress:
        with self._following("poses", poses.device, poses.max_gap) as recording:
            del recording.trajectory.poses[:-MAX_POSES]
            recording.trajectory.extend(poses.poses)
            recording.poses_ended = poses.last
        return replace(recording.progress)

    def stop(self, device: str | None = None, error: str | None = None) -> None:
        with self._lock:
            if recording := self._active(device):
                recording.progress.active, recording.progress.error = False, error

    def progress(self) -> dict[str, Progress]:
        """Each device's latest recording."""
        with self._lock:
            for device in self._recordings:
                self._active(device)
            return {name: replace(one.progress) for name, one in self._recordings.items()}

    def since(self, device: str | None = None) -> float | None:
        """While a device stands at a spot, the time before which its readings are not of it."""
        with self._lock:
            recording = self._active(device)
            return recording.started if recording and recording.stand else None

    def busy(self, device: str | None = None) -> bool:
        with self._lock:
            return self._active(device) is not None

    def heard(self, scan: Scan, began: float) -> None:
        """Offer a scan, none of whose readings is older than `began`."""
        with self._lock:
            if not (recording := self._active(scan.device)):
                return
            if not recording.stand:
                recording.waiting.append(scan)
                self._save(recording, recording.placed())
            elif began >= recording.started:
                self._save(recording, [recording.stand.label(scan)])
            recording.last_heard = time.monotonic()

    def scans_ended(self) -> None:
        """This device's own scanner has no more to give."""
        with self._lock:
            if (recording := self._active(None)) and not recording.stand:
                recording.scans_ended = True
                self._save(recording, [])
            else:
                self.stop()

    @contextmanager
    def _following(self, kind: str, device: str | None, max_gap: float) -> Iterator[_Recording]:
        with self._lock:
            recording = self._active(device)
            if not recording or recording.progress.kind != kind:
                recording = _Recording(kind, "a walk" if kind == "walk" else "a drive", max_gap)
                self._recordings[device or self._device] = recording
            yield recording
            self._save(recording, recording.placed())

    def _active(self, device: str | None) -> _Recording | None:
        recording = self._recordings.get(device or self._device)
        if not recording or not recording.progress.active:
            return None
        if time.monotonic() - recording.last_heard < PATIENCE_SECONDS:
            return recording
        recording.progress.active = False
        recording.progress.error = (
            f"No fresh scan came for {PATIENCE_SECONDS:.0f} s, so the recording has ended."
            " Run `flocate doctor`."
        )
        return None

    def _save(self, recording: _Recording, scans: list[Scan]) -> None:
        progress = recording.progress
        if scans:
            scans = [replace(scan, walk=progress.id) for scan in scans]
            try:
                added = self._store.add(scans, progress.label, progress.kind, progress.visit)
            except FlocateError as error:
                progress.active, progress.error = False, str(error)
                return
            progress.visit = added.visit
            progress.saved += added.added
        progress.active = not recording.complete
