"""Resuming a run. A recipe is deterministic, so replaying its totals puts it back where it was."""

from collections.abc import Callable, Sequence
from typing import Any

from flocate import wire
from flocate.protocol.fleet import GROUP_SIZE, Device, Question, Total
from flocate.protocol.messages import digest
from flocate.records import to_plain
from flocate_coordinator.rounds.fleet import LiveFleet
from flocate_coordinator.state import SiteState

MAX_BYTES = 64_000_000  # a longer run resumes from where this much of it ends
ATTEMPTS = 5  # at a question that every group fails, before the recipe is told


class JournalledFleet:
    """`before` runs ahead of each real question: it may wait for devices, or end the run."""

    def __init__(self, fleet: LiveFleet, state: SiteState, before: Callable[[], None]) -> None:
        self._fleet, self._state, self._before = fleet, state, before
        self._step = self._bytes = 0
        self.reject, self.progress = fleet.reject, fleet.progress

    def devices(self) -> Sequence[Device]:
        if (replayed := self._replay("devices")) is not None:
            return [Device(**fields) for fields in replayed]
        self._before()
        devices = self._fleet.devices()
        self._record("devices", to_plain(devices))
        return devices

    def ask(
        self, question: Question, names: Sequence[str] | None = None, group_size: int = GROUP_SIZE
    ) -> list[Total]:
        key = digest(wire.pack([to_plain(question), names and list(names), group_size]))
        if (replayed := self._replay(key)) is not None:
            return [Total(tuple(members), [s.copy() for s in v]) for members, v in replayed]
        for _ in range(ATTEMPTS):
            self._before()
            if (totals := self._fleet.ask(question, names, group_size)) or self._fleet.refused:
                break
        self._record(key, [(total.members, total.vector) for total in totals])
        return totals

    def _replay(self, key: str) -> Any:
        self._step += 1
        rows = self._state.query("SELECT key, value FROM journal WHERE step = ?", self._step)
        if rows and rows[0][0] == key:
            self._bytes += len(rows[0][1])
            return wire.unpack(rows[0][1])
        if rows:
            self._state.query("DELETE FROM journal WHERE step >= ?", self._step)
        return None

    def _record(self, key: str, value: Any) -> None:
        packed = wire.pack(value)
        self._bytes += len(packed)
        if self._bytes <= MAX_BYTES:
            self._state.query("INSERT INTO journal VALUES (?, ?, ?)", self._step, key, packed)


def clear(state: SiteState) -> None:
    state.query("DELETE FROM journal")
