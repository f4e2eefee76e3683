"""The coordinator's one loop over messages: check who sent each, and pass it on."""

import logging
from collections.abc import Callable
from contextlib import suppress

from flocate import wire
from flocate.errors import FlocateError
from flocate.fix import Fix
from flocate.protocol import messages, sparse
from flocate.protocol.identity import Identity
from flocate.protocol.messages import Answer, Decline, Hello, Offer, Partial, Reveal, Sighting
from flocate.protocol.summer import Summer
from flocate.records import from_plain
from flocate_coordinator.enrolment.registry import Registry
from flocate_coordinator.rounds.courier import Courier
from flocate_coordinator.rounds.delegation import Delegation
from flocate_coordinator.rounds.port import CONNECTED, Port
from flocate_coordinator.rounds.roll import Entry, Roll
from flocate_coordinator.state import SiteState

CHORE_SECONDS = 0.2  # how soon a revocation, a rollback or a new plan is noticed
MAX_SMALL_MESSAGE = 16_000  # bytes of anything but a step of a task under way

log = logging.getLogger(__name__)


class Switchboard:
    def __init__(self, identity: Identity, registry: Registry, state: SiteState, port: Port):
        self.identity, self.state, self.port = identity, state, port
        self.roll = Roll(port.now())
        self.roll.enrol(registry.devices())
        self.courier = Courier(identity, state, self.roll, port)
        self.summers: dict[bytes, Summer | Delegation] = {}  # by task
        self.fixes: dict[str, tuple[Fix, float]] = {}  # by device name, with when each came
        self.on_chores: Callable[[], None] = lambda: None
        self._registry = registry
        self._sightings: dict[str, tuple[bytes, int]] = {}
        self._chores_due = port.now()
        self._earlier = max(((r.bytes_up, r.bytes_down) for r in state.releases()), default=(0, 0))

    def traffic(self) -> tuple[int, int]:
        """Bytes up from devices and down to them, since the site began."""
        up, down = self.port.traffic()
        return self._earlier[0] + up, self._earlier[1] + down

    def pause(self) -> None:
        """Handle messages for a moment."""
        until = self.port.now() + CHORE_SECONDS
        while self.port.now() < until:
            self.wait()

    def wait(self) -> None:
        """Handle one message, or a short silence."""
        self._flush()
        if any(summer.outcome for summer in self.summers.values()):
            return
        wake_at = min([self._chores_due, *(summer.wake_at for summer in self.summers.values())])
        received = self.port.receive(wake_at - self.port.now())
        now = self.port.now()
        if received:
            self._take(*received, now)
        else:  # deadlines pass only once everything that has come is read
            for summer in self.summers.values():
                summer.tick(now)
        if now >= self._chores_due:
            self._chores(now, caught_up=not received)
        self._flush()

    def _flush(self) -> None:
        for summer in self.summers.values():
            if summer.closing and summer.task.question.kind == sparse.VALUES:
                self.state.put(summer.closing)
            summer.closing = None
            while summer.outbox:
                receivers, data = summer.outbox.pop(0)
                self.port.send(receivers, data, len(receivers) > 1 and self._are_all(receivers))

    def _are_all(self, receivers: list[str]) -> bool:
        """Whether one broadcast would reach these devices, and cost no other its download."""
        return set(receivers) == {
            entry.enrolled.id
            for entry in self.roll.present()
            if entry.hello and entry.hello.obstacle != messages.DOWNLOAD_ONLY
        }

    def _chores(self, now: float, caught_up: bool) -> None:
        self._chores_due = now + CHORE_SECONDS
        self._read_registry(now)
        if self.state.changed():
            self.courier.refresh()
        if caught_up:
            self.roll.expire(now)
        self.on_chores()
        self.courier.work(now)

    def _read_registry(self, now: float) -> None:
        if self._registry.changed():
            for device in self.roll.enrol(self._registry.devices()):
                self._lose(device, now)
            names = {entry.enrolled.name for entry in self.roll.entries.values()}
            self.fixes = {name: seen for name, seen in self.fixes.items() if name in names}

    def _take(self, sender: str, data: bytes, now: float) -> None:
        if (sender, data) == CONNECTED:
            self.port.call()
            return
        if sender not in self.roll.entries:
            self._read_registry(now)
        if not (entry := self.roll.entries.get(sender)):
            return
        if data == messages.GONE:
            entry.online = False
            self._lose(sender, now)
            self.port.send([sender], messages.CALL)  # the hint may be late, and the device back
            return
        try:
            message = messages.decode(data, entry.enrolled.public)
        except FlocateError as error:
            if isinstance(error, messages.OtherVersionError):
                entry.remark = str(error)
            log.debug("%r: %s", entry.enrolled.name, error)
            return
        entry.heard = now
        match message:
            case Answer() | Partial() | Offer() | Reveal():
                self._pass_on(sender, message, now)
            case _ if len(data) > MAX_SMALL_MESSAGE:
                return
            case Decline():
                self._pass_on(sender, message, now)
            case Hello():
                self._greet(entry, message, now)
            case Sighting():
                self._sight(entry, message, now)

    def _pass_on(self, sender: str, message: messages.Step | Partial, now: float) -> None:
        if summer := self.summers.get(message.task):
            summer.receive(sender, message, now)

    def _lose(self, device: str, now: float) -> None:
        for summer in self.summers.values():
            summer.lose(device, now)

    def _greet(self, entry: Entry, hello: Hello, now: float) -> None:
        device = entry.enrolled.id
        self.roll.greet(entry, hello, now)
        for summer in self.summers.values():
            seats = dict(zip(summer.task.ids, summer.task.seats, strict=True))
            if device in seats and seats[device].boot != hello.boot:
                summer.lose(device, now)
            elif hello.note is None:
                summer.remind(device)
        self.courier.greeted(entry)
        self.courier.work(now)

    def _sight(self, entry: Entry, sighting: Sighting, now: float) -> None:
        enrolled = entry.enrolled
        boot, number = self._sightings.get(enrolled.id, (b"", 0))
        if not entry.hello or sighting.boot != entry.hello.boot:
            return
        if sighting.boot == boot and sighting.number <= number:
            return
        self._sightings[enrolled.id] = (sighting.boot, sighting.number)
        with suppress(FlocateError):
            packed = self.identity.unseal(enrolled.public, sighting.sealed, b"fix") or b""
            self.fixes[enrolled.name] = (from_plain(wire.unpack(packed), Fix, "a fix"), now)
