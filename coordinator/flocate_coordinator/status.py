"""What a site is doing, for `flocate status` and the dashboard.

The running coordinator leaves a report in the site's state, which any process can then read.
"""

import time
from collections import Counter
from dataclasses import dataclass, field, replace
from typing import Any

from flocate import wire
from flocate_coordinator.enrolment.registry import Registry
from flocate_coordinator.state import ERRORS, Release, SiteState

REPORT_SECONDS = 5  # at most this long between the reports of an idle coordinator
# Fitting a large site keeps the coordinator from reporting, so only a longer silence means it died.
SILENT_SECONDS = 60


@dataclass(frozen=True)
class DeviceStatus:
    name: str
    role: str
    revoked: bool = False
    online: bool = False
    last_seen: float | None = None  # Unix seconds
    software: str | None = None
    release: int | None = None  # the one that it runs, if that is still kept
    remark: str | None = None  # why it is not training, or not up to date


@dataclass(frozen=True)
class Report:
    time: float = 0  # 0 once the coordinator has stopped
    stage: str = ""  # empty while idle
    done: int = 0
    steps: int = 0
    waiting: list[str] = field(default_factory=list)  # for what, and what the choices are
    bytes_up: int = 0
    bytes_down: int = 0
    devices: dict[str, DeviceStatus] = field(default_factory=dict)  # by id
    dashboard: str = ""  # its link


@dataclass(frozen=True)
class Status:
    running: bool
    stage: str
    done: int
    steps: int
    waiting: list[str]
    scans: int
    bytes_up: int
    bytes_down: int
    current: int | None
    releases: list[Release]
    devices: list[DeviceStatus]


def snapshot(state: SiteState, registry: Registry) -> Status:
    report = state.get(Report) or Report()
    running = abs(time.time() - report.time) < SILENT_SECONDS
    devices = []
    for enrolled in sorted(registry.devices(), key=lambda each: each.name):
        seen = report.devices.get(enrolled.id) or DeviceStatus(enrolled.name, enrolled.role)
        online = seen.online and running and not enrolled.revoked
        devices.append(replace(seen, online=online, revoked=enrolled.revoked))
    if not running:
        stopped = "The coordinator is not running. Start it with `flocate serve`."
        report = replace(report, stage="", done=0, steps=0, waiting=[stopped])
    return Status(
        running,
        report.stage,
        report.done,
        report.steps,
        report.waiting,
        state.committed().scans,
        report.bytes_up,
        report.bytes_down,
        state.current().release,
        state.releases(),
        devices,
    )


def coverage(state: SiteState) -> Counter[tuple[Any, ...]]:
    """Scans by (building, floor, column, row, room); it changes with `committed().revision`."""
    statistics = state.statistics()
    scans: Counter[tuple[Any, ...]] = Counter()
    for place, count in zip(statistics.places, statistics.place_sums[:, 0].tolist(), strict=True):
        scans[place.building, place.floor, place.column, place.row, place.room] += count
    return scans


def held_back_errors(state: SiteState) -> Any:
    """The current release's `Candidate.errors`, as plain data."""
    packed = state.file(state.current().release, ERRORS)
    return wire.unpack(packed) if packed else []
