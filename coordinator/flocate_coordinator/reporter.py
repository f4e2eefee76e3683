"""Telling the operator, and each device, what the site is waiting for and what the choices are."""

import logging
import time
from dataclasses import replace

from flocate.protocol.fleet import GROUP_SIZE
from flocate_coordinator.coordinator import Coordinator, Run
from flocate_coordinator.rounds import groups
from flocate_coordinator.rounds.roll import STRIKES_TO_BAR, Entry
from flocate_coordinator.status import REPORT_SECONDS, DeviceStatus, Report

LOOK_SECONDS = 1
RECONNECT_SECONDS = 20  # after a restart, before missing devices are worth a line in the log

log = logging.getLogger(__name__)


class Reporter:
    def __init__(self, coordinator: Coordinator, dashboard: str = "") -> None:
        self._board, self._fleet = coordinator.board, coordinator.fleet
        self._state, self._dashboard = coordinator.board.state, dashboard
        self._report = self._state.get(Report) or Report()
        self._looked = self._began = self._board.port.now()
        self._logged: set[str] = set()

    def __enter__(self) -> "Reporter":
        self._board.on_chores = self._look
        self._write(replace(self._describe([], {}), time=time.time()))
        return self

    def __exit__(self, *_: object) -> None:
        self._write(replace(self._report, time=0))

    def _look(self) -> None:
        now = self._board.port.now()
        if now - self._looked < LOOK_SECONDS:
            return
        self._looked = now
        ready = self._fleet.ready()
        placed = {
            entry.enrolled.id for group in groups.divide(ready, GROUP_SIZE) for entry in group
        }
        left_out = [entry for entry in ready if entry.enrolled.id not in placed]
        notes = {entry.enrolled.id: _too_few(entry, len(ready)) for entry in left_out}
        self._board.courier.set_notes(notes)

        report = self._describe(self._waiting(ready, left_out), notes)
        if now - self._began > RECONNECT_SECONDS:
            for sentence in set(report.waiting) - self._logged:
                log.info("%s", sentence)
            self._logged = set(report.waiting)
        if report != self._report or abs(time.time() - report.time) > REPORT_SECONDS:
            self._write(replace(report, time=time.time()))

    def _write(self, report: Report) -> None:
        self._report = report
        self._state.put(report)

    def _waiting(self, ready: list[Entry], left_out: list[Entry]) -> list[str]:
        entries, waiting = self._board.roll.entries.values(), []
        if not entries:
            waiting.append("Waiting for a device to join. Invite one with `flocate invite NAME`.")
        elif not ready:
            waiting.append("Waiting for a device that can train. Run `flocate agent` on one.")
        elif left_out:
            waiting.append(f"{_names(left_out)}: {_too_few(left_out[0], len(ready))}")
        elif not self._state.committed().scans and not self._fleet.stage[0]:
            waiting.append(
                "Waiting for a survey. Run `flocate survey` on a device, or use its page."
            )
        if stuck := [e for e in entries if e.most_strikes >= STRIKES_TO_BAR]:
            waiting.append(
                f"One of {_names(stuck)} spoils every total, and they are too few to tell which. "
                "Bring another device online, revoke one, or run `flocate rebuild`."
            )
        run = self._state.get(Run)
        return [*waiting, run.outcome] if run and run.outcome else waiting

    def _describe(self, waiting: list[str], notes: dict[str, str]) -> Report:
        releases = dict(self._state.query("SELECT sha256, release FROM files"))
        devices = {
            device: self._device(entry, releases, device in notes)
            for device, entry in self._board.roll.entries.items()
        }
        stage, traffic = self._fleet.stage, self._board.traffic()
        return Report(self._report.time, *stage, waiting, *traffic, devices, self._dashboard)

    def _device(self, entry: Entry, releases: dict[str, int], left_out: bool) -> DeviceStatus:
        enrolled, hello, now = entry.enrolled, entry.hello, self._board.port.now()
        if not hello or entry.heard is None:
            known = self._report.devices.get(enrolled.id)
            known = known or DeviceStatus(enrolled.name, enrolled.role)
            return replace(known, online=False, remark=entry.remark)
        remarks = [
            hello.problem,
            now < entry.barred_until and "left out for spoiling totals; consider revoking it",
            now < entry.benched_until and "left out for missing deadlines",
            hello.obstacle,
            left_out and "waiting for more devices",
            entry.remark,
        ]
        return DeviceStatus(
            enrolled.name,
            enrolled.role,
            online=entry.online,
            last_seen=float(round(time.time() - (now - entry.heard))),
            software=hello.software,
            release=None if hello.problem else releases.get(hello.model or ""),
            remark=next((remark for remark in remarks if remark), None),
        )


def _too_few(entry: Entry, ready: int) -> str:
    return (
        f"Waiting for {groups.min_group(entry)} devices to be online together, so that masks can "
        f"hide each one's survey; {ready} can train now. Bring more online, or let the coordinator "
        "see this device's sums alone: run `flocate join --trust-coordinator` on it."
    )


def _names(entries: list[Entry]) -> str:
    names = [repr(entry.enrolled.name) for entry in entries]
    return ", ".join(names[:5]) + (f" and {len(names) - 5} more" if len(names) > 5 else "")
